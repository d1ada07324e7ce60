#include "runtime/job_identity.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/job_folder.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

enum { LONGEST_FOLDER_STEM = 80 };

/* Hashes what the job reads and writes, in a way that survives any edit of the query between. */
static uint64_t hash_tables(Arena *arena, const JobPlan *plan, bool sinks_only) {
    StringList identities = {0};
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->kind == &PLAN_SINK ? !node->sink.takes_errors
                                     : node->kind == &PLAN_SCAN && !sinks_only)
            LIST_PUSH(arena, &identities,
                      arena_printf(arena, "%s %s", node->kind == &PLAN_SINK ? "to" : "from",
                                   plan_node_table(node)->facts.identity));
    }
    strings_sort_distinct(&identities);
    Buffer joined = {0};
    for (size_t i = 0; i < identities.count; i++)
        buffer_put_str(&joined, str_of(identities.items[i]));
    uint64_t hash = hash_bytes(buffer_view(&joined));
    buffer_free(&joined);
    return hash;
}

/* The user's name as one folder's name. A name that had to change gets a hash, to stay distinct. */
static const char *folder_stem(Arena *arena, const char *name) {
    char *stem = arena_cstr(arena, (Str){name, strnlen(name, LONGEST_FOLDER_STEM)});
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && (*c != '.' || c == stem)) *c = '_';
    if (strcmp(stem, name) == 0) return stem;
    return arena_printf(arena, "%s-%08" PRIx32, stem, (uint32_t)hash_bytes(str_of(name)));
}

static const char *pipeline_name(const JobPlan *plan) {
    const char *name = plan->settings->pipeline_name;
    return name && *name ? name : NULL;
}

static bool writes_to(const JobPlan *plan, const char *identity) {
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->kind == &PLAN_SINK && strcmp(node->sink.table.facts.identity, identity) == 0)
            return true;
    }
    return false;
}

/* The newest that opens, else an empty one. Damage is for recovery to report. */
static Checkpoint peek_checkpoint(Arena *arena, const char *folder) {
    Error unread;
    CheckpointFiles files;
    if (job_folder_list(arena, folder, &files, &unread) != OK) return (Checkpoint){0};
    for (size_t i = 0; i < files.count; i++) {
        Checkpoint checkpoint;
        const char *path = job_folder_path(arena, folder, files.items[i]);
        if (checkpoint_read(arena, path, &checkpoint, &unread) == OK) return checkpoint;
    }
    return (Checkpoint){0};
}

static bool holds_a_sink_of(Arena *arena, const char *folder, const JobPlan *plan) {
    SavedTables sinks = peek_checkpoint(arena, folder).sinks;
    for (size_t i = 0; i < sinks.count; i++)
        if (writes_to(plan, sinks.items[i].identity)) return true;
    return false;
}

/* Jobs that share a name are told apart by their sinks. A job stays in the folder that it has when
 * an edit of the script gives it a namesake, or takes one away. */
static const char *choose_folder(Arena *arena, const char *root, const JobPlan *plan,
                                 bool name_is_shared) {
    if (!pipeline_name(plan))
        return arena_printf(arena, "%s/job-%016" PRIx64, root, hash_tables(arena, plan, false));
    const char *plain = path_join(arena, root, folder_stem(arena, pipeline_name(plan)));
    const char *by_sinks =
        arena_printf(arena, "%s-%08" PRIx32, plain, (uint32_t)hash_tables(arena, plan, true));
    if (access(by_sinks, F_OK) == 0) return by_sinks;
    return !name_is_shared || holds_a_sink_of(arena, plain, plan) ? plain : by_sinks;
}

/* With a NULL `keeps`, every job that reads a table counts. */
static bool shares_name(const Job *jobs, const bool *keeps, size_t count, size_t index) {
    const char *name = pipeline_name(jobs[index].plan);
    for (size_t i = 0; name && i < count; i++) {
        const char *other = pipeline_name(jobs[i].plan);
        if (i != index && (keeps ? keeps[i] : !jobs[i].plan->is_description) && other &&
            strcmp(name, other) == 0)
            return true;
    }
    return false;
}

const char *job_portable_name(Arena *arena, const Job *jobs, size_t count, size_t index) {
    const JobPlan *plan = jobs[index].plan;
    if (!pipeline_name(plan))
        return arena_printf(arena, "%016" PRIx64, hash_tables(arena, plan, false));
    const char *stem = folder_stem(arena, pipeline_name(plan));
    if (!shares_name(jobs, NULL, count, index)) return stem;
    return arena_printf(arena, "%s-%08" PRIx32, stem, (uint32_t)hash_tables(arena, plan, true));
}

typedef LIST(Job *) Twins;

static const char *numbered_folder(Arena *arena, const char *first, size_t index) {
    return index ? arena_printf(arena, "%s.%zu", first, index + 1) : first;
}

/* Jobs of one identity use FOLDER, FOLDER.2 and so on. A statement that is unchanged goes back to
 * its own, wherever it now stands in the script; the others take those that are left, in order. */
static void deal_folders(Arena *arena, const char *first, Twins twins) {
    StringList left = {0};
    for (size_t index = 0;; index++) {
        const char *folder = numbered_folder(arena, first, index);
        if (index >= twins.count && access(folder, F_OK) != 0) break;
        int64_t statement_hash = peek_checkpoint(arena, folder).statement_hash;
        size_t at = 0;
        while (at < twins.count &&
               (twins.items[at]->folder || twins.items[at]->statement_hash != statement_hash))
            at++;
        if (at < twins.count) {
            twins.items[at]->folder = folder;
        } else {
            LIST_PUSH(arena, &left, folder);
        }
    }
    for (size_t at = 0, next = 0; at < twins.count && next < left.count; at++)
        if (!twins.items[at]->folder) twins.items[at]->folder = left.items[next++];
}

Status jobs_assign_folders(Arena *arena, Job *jobs, const bool *keeps, size_t count, Error *err) {
    const char **wanted = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        if (!keeps[i]) continue;
        const char *root = NULL;
        TRY(job_folder_root(arena, jobs[i].plan->settings->checkpoint_dir, &root, err));
        wanted[i] = choose_folder(arena, root, jobs[i].plan, shares_name(jobs, keeps, count, i));
    }
    for (size_t i = 0; i < count; i++) {
        if (!wanted[i] || jobs[i].folder) continue;
        Twins twins = {0};
        for (size_t k = i; k < count; k++)
            if (wanted[k] && strcmp(wanted[k], wanted[i]) == 0) LIST_PUSH(arena, &twins, &jobs[k]);
        deal_folders(arena, wanted[i], twins);
    }
    return OK;
}
