#include "format/bad_records.h"

#include <inttypes.h>
#include <stdio.h>

struct Mishaps {
    Tally tally;
    char *first; /* Where the first happened, and why. */
};

BadRecords bad_records_open(const FormatSpec *spec, const Reporter *reporter, bool ignore) {
    return (BadRecords){
        .spec = *spec,
        .reporter = reporter,
        .ignore = ignore,
        .mishaps = NEW_ARRAY(Mishaps, spec->row->field_count + 1),
    };
}

static void report_total(const BadRecords *bad, size_t index) {
    const Mishaps *mishaps = &bad->mishaps[index];
    const Type *row = bad->spec.row;
    uint64_t count = mishaps->tally.count;
    if (index == row->field_count) {
        report_warning(bad->reporter, "table %s: %" PRIu64 " record%s skipped; the first: %s",
                       bad->spec.table, count, plural(count), mishaps->first);
    } else {
        report_warning(
            bad->reporter, "table %s: %" PRIu64 " value%s of `%s` set to NULL; the first: %s",
            bad->spec.table, count, plural(count), row->fields[index].name, mishaps->first);
    }
}

void bad_records_close(BadRecords *bad) {
    for (size_t i = 0; i <= bad->spec.row->field_count; i++) {
        if (bad->mishaps[i].first) report_total(bad, i);
        free(bad->mishaps[i].first);
    }
    free(bad->mishaps);
    buffer_free(&bad->blamed);
    buffer_free(&bad->reasons);
}

static void locate(Record record, Error *err) {
    error_describe(err, ERR_DATA, NO_SPAN, "%s: %s; the record is: %s",
                   origin_place(record.origin, record.position).text, err->message,
                   str_excerpt(record.bytes).text);
}

static Status stop(const BadRecords *bad, Record record, const char *way_on, Error *err) {
    Error cause = *err;
    locate(record, err);
    error_hint(err,
               "%s%s'%signore-parse-errors' = 'true' %s; or 'errors.table' = 'NAME' sends such "
               "records to a table",
               cause.hint, cause.hint[0] ? "; or " : "", bad->spec.prefix, way_on);
    return ERR_DATA;
}

static Status count(BadRecords *bad, Record record, size_t index, Error *err) {
    Uncounted *uncounted = bad->spec.uncounted;
    if (uncounted) {
        const char *cause = arena_cstr(uncounted->arena, str_of(err->message));
        LIST_PUSH(uncounted->arena, &uncounted->list, (Mishap){record, index, cause});
        return OK;
    }
    const char *outcome =
        index == bad->spec.row->field_count ? "skipped a record" : "set a value to NULL";
    Mishaps *mishaps = &bad->mishaps[index];
    bool whole = index == bad->spec.row->field_count;
    report_count(bad->reporter, whole ? RECORDS_SKIPPED : VALUES_NULLED, 1);
    if (!tally_add(&mishaps->tally)) return OK;
    locate(record, err);
    if (!mishaps->first) {
        size_t size = strlen(err->message) + 1;
        mishaps->first = memcpy(memory_alloc(size), err->message, size);
    }
    char subject[256];
    snprintf(subject, sizeof subject, "%zu %s", index, bad->spec.table);
    report_diagnosis(bad->reporter, DIAGNOSIS_BAD_RECORDS, subject, "%s (%" PRIu64 " so far): %s",
                     outcome, mishaps->tally.count, err->message);
    return OK;
}

typedef struct {
    Record record;
    size_t reason_at, reason_size; /* In BadRecords.reasons. */
} Blame;

static Status divert(BadRecords *bad, Record record, const Error *err) {
    Blame blame = {record, bad->reasons.size, strlen(err->message)};
    buffer_add_cstr(&bad->reasons, err->message);
    buffer_append(&bad->blamed, &blame, sizeof blame);
    return OK;
}

Status bad_record(BadRecords *bad, Record record, Error *err) {
    if (bad->spec.diverts) return divert(bad, record, err);
    if (!bad->ignore) return stop(bad, record, "skips such records and counts them", err);
    return count(bad, record, bad->spec.row->field_count, err);
}

Status bad_value(BadRecords *bad, Record record, size_t column, Error *err) {
    if (!bad->ignore && bad->spec.diverts) return divert(bad, record, err);
    if (!bad->ignore) return stop(bad, record, "reads such values as NULL and counts them", err);
    return count(bad, record, column, err);
}

void bad_records_count(BadRecords *bad, MishapList list) {
    for (size_t i = 0; i < list.count; i++) {
        Error cause;
        error_describe(&cause, ERR_DATA, NO_SPAN, "%s", list.items[i].cause);
        count(bad, list.items[i].record, list.items[i].column, &cause);
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Records that share a line differ in where their bytes are. */
static int compare_places(int64_t position, Str bytes, int64_t other_position, Str other) {
    return position != other_position ? COMPARE(position, other_position)
                                      : COMPARE((uintptr_t)bytes.data, (uintptr_t)other.data);
}

static int compare_blames(const void *left, const void *right) {
    const Blame *a = left, *b = right;
    int order =
        compare_places(a->record.position, a->record.bytes, b->record.position, b->record.bytes);
    return order ? order : COMPARE(a->reason_at, b->reason_at);
}

/* The blamed records in order, each once, with its first reason. A decoder that goes by column
 * meets them in any order. */
static Rejections take_blamed(BadRecords *bad, bool one_per_position, Arena *arena) {
    Rejections all = {0};
    Blame *blames = (Blame *)bad->blamed.data;
    size_t count = bad->blamed.size / sizeof *blames;
    if (count) qsort(blames, count, sizeof *blames, compare_blames);
    for (size_t i = 0; i < count; i++) {
        Record record = blames[i].record;
        if (i && blames[i - 1].record.position == record.position &&
            (one_per_position || blames[i - 1].record.bytes.data == record.bytes.data))
            continue;
        Str reason = {bad->reasons.data + blames[i].reason_at, blames[i].reason_size};
        LIST_PUSH(arena, &all,
                  (Rejection){{.bytes = record.bytes}, record.position, arena_str(arena, reason)});
    }
    bad->blamed.size = bad->reasons.size = 0;
    return all;
}

/* Without `records`, rows go by their position alone. Gives those that stay. */
static Selection drop_rows(Decoded *decoded, size_t width, const Str *records, Rejections rejected,
                           Arena *arena) {
    uint32_t *rows = arena_alloc(arena, decoded->rows * sizeof *rows);
    Selection kept = {rows, 0};
    for (size_t row = 0, next = 0; row < decoded->rows; row++) {
        int order = 1;
        for (; next < rejected.count; next++) {
            const Rejection *other = &rejected.items[next];
            order = compare_places(decoded->positions[row],
                                   records ? records[row] : other->record.bytes, other->position,
                                   other->record.bytes);
            if (order <= 0) break;
        }
        if (order) rows[kept.count++] = (uint32_t)row;
    }
    if (kept.count == decoded->rows) return kept;
    for (size_t i = 0; i < width; i++)
        decoded->columns[i] = column_take(arena, &decoded->columns[i], NULL, kept);
    if (decoded->changes) decoded->changes = selection_gather(arena, decoded->changes, 1, kept);
    decoded->positions = selection_gather(arena, decoded->positions, sizeof(int64_t), kept);
    decoded->rows = kept.count;
    return kept;
}

void decoded_drop_messages(Decoded *decoded, size_t width, Rejections rejected, Arena *arena) {
    if (rejected.count) drop_rows(decoded, width, NULL, rejected, arena);
}

void bad_records_end_file(BadRecords *bad, const Str *records, Arena *arena, Decoded *out) {
    if (!bad->spec.diverts) return;
    out->rejected = take_blamed(bad, false, arena);
    Selection kept = drop_rows(out, bad->spec.row->field_count, records, out->rejected, arena);
    if (!records) return;
    Original *originals = arena_alloc(arena, kept.count * sizeof *originals);
    const Original **of_row = ARENA_ARRAY(arena, const Original *, kept.count);
    for (size_t row = 0; row < kept.count; row++) {
        originals[row] = (Original){.bytes = records[kept.rows[row]]};
        of_row[row] = &originals[row];
    }
    out->originals = of_row;
}

void bad_records_end_messages(BadRecords *bad, const MessageInput *in, Arena *arena, Decoded *out) {
    if (!bad->spec.diverts) return;
    out->rejected = take_blamed(bad, true, arena);
    for (size_t i = 0, message = 0; i < out->rejected.count; i++) {
        Rejection *rejection = &out->rejected.items[i];
        while (in->positions[message] != rejection->position) message++;
        rejection->position = (int64_t)message;
        rejection->record.bytes = in->messages[message];
    }
    decoded_drop_messages(out, bad->spec.row->field_count, out->rejected, arena);
}
