#include "base/cgroup.h"

#include "base/files.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

typedef LIST(char *) Words;

/* Reads one limit from the folder of a cgroup: INT64_MAX if it sets none. */
typedef int64_t CgroupLimit(Arena *arena, const char *folder);

/* Files under /proc and /sys do not know their size, so they are read by the line. */
static Words read_lines(Arena *arena, const char *path) {
    Words lines = {0};
    FILE *file = fopen(path, "re");
    if (!file) return lines;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        LIST_PUSH(arena, &lines, arena_cstr(arena, (Str){line, strcspn(line, "\n")}));
    free(line);
    fclose(file);
    return lines;
}

static Words split(Arena *arena, const char *text, const char *separator) {
    Words words = {0};
    for (char *rest = arena_cstr(arena, str_of(text)); rest;)
        LIST_PUSH(arena, &words, strsep(&rest, separator));
    return words;
}

static bool lists(Arena *arena, const char *with_commas, const char *name) {
    return strstr(arena_printf(arena, ",%s,", with_commas), arena_printf(arena, ",%s,", name));
}

/* The first line of one of a cgroup's files, or "". */
static const char *cgroup_line(Arena *arena, const char *folder, const char *name) {
    Words lines = read_lines(arena, path_join(arena, folder, name));
    return lines.count ? lines.items[0] : "";
}

/* The process's cgroup in the hierarchy of a controller. That of version 2 is called "". */
static const char *own_cgroup(Arena *arena, Words memberships, const char *controller) {
    for (size_t i = 0; i < memberships.count; i++) {
        Words fields = split(arena, memberships.items[i], ":"); /* number:controllers:path */
        if (fields.count >= 3 && lists(arena, fields.items[1], controller))
            return memberships.items[i] + (fields.items[2] - fields.items[0]);
    }
    return NULL;
}

/* What `own_cgroup` calls the hierarchy that a line of mountinfo mounts, if it is of use. */
static const char *mounted_hierarchy(Arena *arena, Words mount, const char *controller) {
    enum { FEWEST_FIELDS = 10 };
    if (mount.count < FEWEST_FIELDS) return NULL;
    const char *type = mount.items[mount.count - 3], *options = mount.items[mount.count - 1];
    if (strcmp(type, "cgroup2") == 0) return "";
    return strcmp(type, "cgroup") == 0 && lists(arena, options, controller) ? controller : NULL;
}

static int64_t lowest_on_path(Arena *arena, const char *top, const char *path, CgroupLimit *limit) {
    int64_t lowest = limit(arena, top);
    Words steps = split(arena, path, "/");
    for (size_t i = 0; i < steps.count; i++) {
        if (!*steps.items[i]) continue;
        top = path_join(arena, top, steps.items[i]);
        int64_t own = limit(arena, top);
        lowest = MIN(lowest, own);
    }
    return lowest;
}

/* The lowest limit of the process's cgroups and those above them. `controller` is as in version 1:
 * "cpu", "memory". */
static int64_t cgroup_lowest(SystemRoot root, const char *controller, CgroupLimit *limit) {
    enum { MOUNTED_CGROUP = 3, MOUNT_POINT = 4 };
    Arena arena = {0};
    Words memberships = read_lines(&arena, path_join(&arena, root, "proc/self/cgroup"));
    Words mounts = read_lines(&arena, path_join(&arena, root, "proc/self/mountinfo"));
    int64_t lowest = INT64_MAX;
    for (size_t i = 0; i < mounts.count; i++) {
        Words mount = split(&arena, mounts.items[i], " ");
        const char *hierarchy = mounted_hierarchy(&arena, mount, controller);
        const char *path = hierarchy ? own_cgroup(&arena, memberships, hierarchy) : NULL;
        if (!path) continue;
        /* A container often has only its own cgroup mounted, and not those above it. */
        Str mounted = str_of(mount.items[MOUNTED_CGROUP]);
        if (str_starts_with(str_of(path), mounted)) path += mounted.size;
        const char *top = arena_printf(&arena, "%s%s", root, mount.items[MOUNT_POINT]);
        int64_t own = lowest_on_path(&arena, top, path, limit);
        lowest = MIN(lowest, own);
    }
    arena_free(&arena);
    return lowest;
}

static int64_t quota_in_cores(Arena *arena, const char *folder) {
    const char *both = cgroup_line(arena, folder, "cpu.max");
    if (!*both)
        both = arena_printf(arena, "%s %s", cgroup_line(arena, folder, "cpu.cfs_quota_us"),
                            cgroup_line(arena, folder, "cpu.cfs_period_us"));
    char *rest;
    int64_t quota = strtoll(both, &rest, 10), period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

int64_t cgroup_cores(SystemRoot root) {
    return cgroup_lowest(root, "cpu", quota_in_cores);
}

size_t cores_allowed(void) {
    cpu_set_t mask[8]; /* For as many cores as Linux supports. */
    int64_t cores =
        sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
    int64_t quota = cgroup_cores("");
    return (size_t)MIN(cores, quota);
}

static int64_t memory_limit(Arena *arena, const char *folder) {
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    int64_t lowest = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int64_t bytes = strtoll(cgroup_line(arena, folder, names[i]), NULL, 10);
        if (bytes > 0) lowest = MIN(lowest, bytes);
    }
    return lowest;
}

static size_t memory_allowed(SystemRoot root) {
    int64_t limit = cgroup_lowest(root, "memory", memory_limit);
    int64_t machine = sysconf(_SC_PHYS_PAGES) * getpagesize();
    return (size_t)MIN(limit, machine);
}

/* From a line such as "MemAvailable:  1024 kB". */
static size_t listed_bytes(Arena *arena, const char *path, const char *label, size_t otherwise) {
    Words lines = read_lines(arena, path);
    for (size_t i = 0; i < lines.count; i++)
        if (str_starts_with(str_of(lines.items[i]), str_of(label)))
            return strtoull(lines.items[i] + strlen(label), NULL, 10) << 10;
    return otherwise;
}

size_t memory_at_hand(SystemRoot root) {
    Arena arena = {0};
    size_t allowed = memory_allowed(root);
    size_t unused =
        listed_bytes(&arena, path_join(&arena, root, "proc/meminfo"), "MemAvailable:", allowed);
    size_t own = listed_bytes(&arena, path_join(&arena, root, "proc/self/status"), "RssAnon:", 0);
    arena_free(&arena);
    return MIN(allowed, unused + own);
}
