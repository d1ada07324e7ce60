#include "connector/kafka/unpack.h"

#include "connector/kafka/options.h"
#include "format/bad_records.h"

#include <inttypes.h>

typedef struct {
    const RecordPart *part;
    Decoder *decoder;
    Demand demand;
} PartReader;

struct Unpacker {
    const KafkaConfig *config;
    const Reporter *reporter;
    Arena arena, scratch;
    PartReader key, value;
    bool *metadata_needed;
    WantedParts needs;
    uint64_t tombstones;
    Tally keyless;
};

static Demand column_demand(const Demand *demand, size_t column) {
    const Demand *field = demand_field(demand, column);
    return field ? *field : (Demand){.needed = demand_needed(demand)};
}

static void open_part(Unpacker *unpacker, PartReader *reader, const RecordPart *part,
                      const Demand *demand) {
    Demand *fields = ARENA_ARRAY(&unpacker->arena, Demand, part->columns.count);
    for (size_t i = 0; i < part->columns.count; i++)
        fields[i] = column_demand(demand, part->columns.items[i]);
    *reader = (PartReader){part, .demand = {.needed = true, .fields = fields}};
    reader->decoder =
        part->spec.format->open_decoder(&part->spec, &reader->demand, unpacker->reporter);
}

Unpacker *unpacker_open(const KafkaConfig *config, const Demand *demand, const Reporter *reporter) {
    Unpacker *unpacker = NEW(Unpacker);
    unpacker->config = config;
    unpacker->reporter = reporter;
    open_part(unpacker, &unpacker->value, &config->value, demand);
    if (config->key.spec.format) {
        /* Where the value has the key's columns too, it overwrites them; a tombstone has none. */
        static const Demand nothing = {.needed = false};
        open_part(unpacker, &unpacker->key, &config->key,
                  config->value_fields == INCLUDE_ALL && !config->upserts ? &nothing : demand);
        unpacker->needs.keys = true;
    }
    if (config->value.spec.diverts) unpacker->needs = (WantedParts){true, true, true};
    unpacker->metadata_needed = ARENA_ARRAY(&unpacker->arena, bool, config->metadata.count);
    for (size_t i = 0; i < config->metadata.count; i++) {
        size_t key = config->metadata.items[i];
        if (key >= META_OF_FORMAT || !column_demand(demand, config->row->field_count + i).needed)
            continue;
        unpacker->metadata_needed[i] = true;
        unpacker->needs.envelopes |=
            key != META_TOPIC && key != META_PARTITION && key != META_OFFSET;
        unpacker->needs.headers |= key == META_HEADERS || key == META_HEADER_LIST;
    }
    return unpacker;
}

void unpacker_close(Unpacker *unpacker) {
    if (!unpacker) return;
    const char *table = unpacker->config->table;
    if (unpacker->tombstones)
        report_note(unpacker->reporter, "table %s: skipped %" PRIu64 " tombstone%s in all", table,
                    unpacker->tombstones, plural(unpacker->tombstones));
    if (unpacker->keyless.count)
        report_warning(unpacker->reporter,
                       "table %s: %" PRIu64 " record%s in all had no usable key", table,
                       unpacker->keyless.count, plural(unpacker->keyless.count));
    if (unpacker->key.decoder) unpacker->key.decoder->close(unpacker->key.decoder);
    unpacker->value.decoder->close(unpacker->value.decoder);
    arena_free(&unpacker->scratch);
    arena_free(&unpacker->arena);
    free(unpacker);
}

void unpacker_heed(Unpacker *unpacker, const _Atomic bool *stopping) {
    if (unpacker->key.decoder) unpacker->key.decoder->stopping = stopping;
    unpacker->value.decoder->stopping = stopping;
}

WantedParts unpacker_needs(const Unpacker *unpacker) {
    return unpacker->needs;
}

/* One call's work. */
typedef struct {
    Unpacker *unpacker;
    Arena *arena;
    const Partition *partition;
    const Origin *origin;
    const Records *records;
    size_t sound_records; /* Those before a bad one, or fewer. */
    size_t rows;
    const int64_t *record_of; /* For each row. */
    const uint8_t *changes;
    Column *columns;
} Unpacking;

static Status decode(const Unpacking *work, const PartReader *reader, const Str *messages,
                     size_t count, Decoded *out, Error *err) {
    MessageInput input = {work->origin, messages, work->records->offsets, count};
    *out = (Decoded){0};
    return reader->decoder->read_messages(reader->decoder, &input, work->arena, out, err);
}

/* A format that makes a row of a null value, as `raw` does, leaves nothing to count. Nor does one
 * of changes, where a tombstone only repeats the delete before it. */
static void count_tombstones(const Unpacking *work, const Decoded *values) {
    Unpacker *unpacker = work->unpacker;
    if (unpacker->config->upserts || unpacker->config->value.spec.format->holds_changes) return;
    size_t row = 0;
    for (size_t i = 0; i < work->records->count; i++) {
        if (LIKELY(work->records->values[i].data)) continue;
        while (row < values->rows && (size_t)values->positions[row] < i) row++;
        if (row < values->rows && (size_t)values->positions[row] == i) continue;
        report_count(unpacker->reporter, RECORDS_TOMBSTONES, 1);
        if (unpacker->tombstones++) continue;
        report_diagnosis(unpacker->reporter, DIAGNOSIS_TOMBSTONES, unpacker->config->table,
                         "%s is a tombstone (it has no value); the 'kafka' connector skips these, "
                         "where 'upsert-kafka' takes them as deletes",
                         origin_place(work->origin, work->records->offsets[i]).text);
    }
}

static void note_keyless(const Unpacking *work, size_t record, const char *outcome) {
    Unpacker *unpacker = work->unpacker;
    if (tally_add(&unpacker->keyless))
        report_warning(unpacker->reporter, "%s has no usable key, so %s",
                       origin_place(work->origin, work->records->offsets[record]).text, outcome);
}

/* For each row of the batch, a row of what was decoded. */
typedef struct {
    LIST(uint32_t) rows;
    LIST(uint32_t) gaps; /* The batch's rows that have none, and are NULL. */
} Picks;

typedef struct {
    Picks keys, values;
    LIST(int64_t) records;
} Pairs;

static void pick(Arena *arena, Picks *picks, Range rows, uint32_t index) {
    if (!rows.count) LIST_PUSH(arena, &picks->gaps, (uint32_t)picks->rows.count);
    LIST_PUSH(arena, &picks->rows, rows.count ? rows.start + index : 0);
}

/* The rows of a record, given those of the one before. */
static Range next_rows(const Decoded *decoded, Range before, size_t record) {
    Range rows = {before.start + before.count, 0};
    while (rows.start + rows.count < decoded->rows &&
           (size_t)decoded->positions[rows.start + rows.count] == record)
        rows.count++;
    return rows;
}

static bool is_delete(const Unpacking *work, size_t record) {
    return work->unpacker->config->upserts && !work->records->values[record].data;
}

static bool needs_key(const Unpacking *work, size_t record) {
    return work->unpacker->config->value_fields != INCLUDE_ALL || is_delete(work, record);
}

/* The bad keys, and those of the upserts that would be skipped for want of one. */
static Rejections reject_keyless(const Unpacking *work, const Decoded *keys) {
    Rejections all = {0};
    Range rows = {0};
    for (size_t record = 0, bad = 0; record < work->sound_records; record++) {
        rows = next_rows(keys, rows, record);
        Rejection keyless = {.position = (int64_t)record, .reason = STR("it is missing")};
        if (bad < keys->rejected.count && keys->rejected.items[bad].position == (int64_t)record) {
            LIST_PUSH(work->arena, &all, keys->rejected.items[bad++]);
        } else if (!rows.count && needs_key(work, record)) {
            LIST_PUSH(work->arena, &all, keyless);
        }
    }
    return all;
}

/* Whether a record whose key gives no row is of use all the same. */
static bool does_without_key(const Unpacking *work, size_t record) {
    const KafkaConfig *config = work->unpacker->config;
    if (!needs_key(work, record)) return true;
    if (config->upserts && config->value.spec.diverts) return false;
    note_keyless(work, record, config->upserts ? "it is skipped" : "its key columns are NULL");
    return !config->upserts;
}

/* Pairs each row of a record's value with each row of its key. One that has none gives NULLs. */
static Pairs pair_rows(const Unpacking *work, const Decoded *keys, const Decoded *values) {
    Pairs pairs = {0};
    Range key_rows = {0}, value_rows = {0};
    for (size_t record = 0; record < work->sound_records; record++) {
        key_rows = next_rows(keys, key_rows, record);
        value_rows = next_rows(values, value_rows, record);
        if (!value_rows.count && !is_delete(work, record)) continue;
        if (!key_rows.count && !does_without_key(work, record)) continue;
        for (uint32_t value = 0; value < MAX(value_rows.count, 1); value++) {
            for (uint32_t key = 0; key < MAX(key_rows.count, 1); key++) {
                pick(work->arena, &pairs.keys, key_rows, key);
                pick(work->arena, &pairs.values, value_rows, value);
                LIST_PUSH(work->arena, &pairs.records, (int64_t)record);
            }
        }
    }
    return pairs;
}

static Column take_picks(Arena *arena, const PartReader *reader, const Decoded *decoded,
                         size_t field, const Picks *picks) {
    size_t rows = picks->rows.count;
    if (!decoded->rows)
        return column_nulls(arena, reader->part->spec.row->fields[field].type, rows);
    Column column = column_take(arena, &decoded->columns[field], &reader->demand.fields[field],
                                (Selection){picks->rows.items, rows});
    if (picks->gaps.count && !column.validity) column.validity = bitmap_make(arena, rows, true);
    for (size_t i = 0; i < picks->gaps.count; i++)
        bitmap_clear(column.validity, picks->gaps.items[i]);
    return column;
}

/* A column that both parts hold: the value's, and the key's where that is NULL. */
static Column prefer_value(Arena *arena, const Column *value, const Column *key,
                           const Demand *demand) {
    if (bitmap_all(value->validity, value->rows)) return *value;
    Column column = column_builder(arena, key->type, demand, key->rows);
    column_resize(arena, &column, key->rows);
    for (size_t row = 0; row < key->rows; row++)
        column_set_from(arena, &column, row, column_is_valid(value, row) ? value : key, row);
    return column;
}

static const uint8_t *changes_of(const Unpacking *work, const Decoded *values, const Picks *picks) {
    if (values->changes)
        return selection_gather(work->arena, values->changes, 1,
                                (Selection){picks->rows.items, work->rows});
    if (!work->unpacker->config->upserts) return NULL;
    uint8_t *changes = arena_alloc(work->arena, work->rows);
    for (size_t row = 0; row < work->rows; row++)
        changes[row] =
            is_delete(work, (size_t)work->record_of[row]) ? CHANGE_DELETE : CHANGE_UPDATE_AFTER;
    return changes;
}

static void join_keys(Unpacking *work, const Decoded *keys, const Decoded *values) {
    Arena *arena = work->arena;
    const PartReader *key = &work->unpacker->key, *value = &work->unpacker->value;
    Pairs pairs = pair_rows(work, keys, values);
    work->rows = pairs.records.count;
    work->record_of = pairs.records.items;
    if (!work->rows) return;
    work->changes = changes_of(work, values, &pairs.values);
    for (size_t i = 0; i < value->part->columns.count; i++)
        if (value->demand.fields[i].needed)
            work->columns[value->part->columns.items[i]] =
                take_picks(arena, value, values, i, &pairs.values);
    for (size_t i = 0; i < key->part->columns.count; i++) {
        if (!key->demand.fields[i].needed) continue;
        Column *column = &work->columns[key->part->columns.items[i]];
        Column of_key = take_picks(arena, key, keys, i, &pairs.keys);
        *column = column_is_absent(column)
                      ? of_key
                      : prefer_value(arena, column, &of_key, &key->demand.fields[i]);
    }
}

static const Envelope *envelope_of(const Unpacking *work, size_t row) {
    return &work->records->envelopes[work->record_of[row]];
}

/* A header that a later one of the same name overrules. */
static bool is_overruled(const Envelope *envelope, size_t index) {
    for (size_t i = index + 1; i < envelope->header_count; i++)
        if (str_equal(envelope->headers[i].name, envelope->headers[index].name)) return true;
    return false;
}

static void fill_headers(const Unpacking *work, Column *column, bool as_map) {
    Arena *arena = work->arena;
    size_t room = 0;
    for (size_t row = 0; row < work->rows; row++) room += envelope_of(work, row)->header_count;
    Column *pair = ARENA_ARRAY(arena, Column, 2);
    pair[0] = column_flat(arena, &STRING_TYPE, room);
    pair[1] = column_flat(arena, &BYTES_TYPE, room);
    pair[1].validity = bitmap_make(arena, room, true);

    uint32_t count = 0;
    for (size_t row = 0; row < work->rows; row++) {
        const Envelope *envelope = envelope_of(work, row);
        uint32_t start = count;
        for (size_t i = 0; i < envelope->header_count; i++) {
            if (as_map && is_overruled(envelope, i)) continue;
            COLUMN_VALUES(Str, &pair[0])[count] = envelope->headers[i].name;
            COLUMN_VALUES(Str, &pair[1])[count] = envelope->headers[i].value;
            bitmap_put(pair[1].validity, count++, envelope->headers[i].value.data);
        }
        COLUMN_VALUES(Range, column)[row] = (Range){start, count - start};
    }
    pair[0].rows = pair[1].rows = count;
    Column element = {.type = column->type->fields[0].type, .rows = count, .children = pair};
    column->children = as_map ? pair : arena_copy(arena, &element, sizeof element);
}

static void fill_timestamp_types(const Unpacking *work, Column *column) {
    const Str names[] = {
        [RD_KAFKA_TIMESTAMP_NOT_AVAILABLE] = arena_str(work->arena, STR("NoTimestampType")),
        [RD_KAFKA_TIMESTAMP_CREATE_TIME] = arena_str(work->arena, STR("CreateTime")),
        [RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME] = arena_str(work->arena, STR("LogAppendTime")),
    };
    for (size_t row = 0; row < work->rows; row++)
        COLUMN_VALUES(Str, column)[row] = names[envelope_of(work, row)->timestamp_type];
}

static Column metadata_column(const Unpacking *work, MetadataKey key, const int64_t *offsets) {
    size_t rows = work->rows;
    Column column = column_flat(work->arena, kafka_metadata[key].type, rows);
    int32_t *numbers = column.values;
    switch (key) {
    case META_TOPIC: {
        Str topic = arena_str(work->arena, str_of(work->partition->topic));
        for (size_t row = 0; row < rows; row++) COLUMN_VALUES(Str, &column)[row] = topic;
        break;
    }
    case META_PARTITION:
        for (size_t row = 0; row < rows; row++) numbers[row] = work->partition->id;
        break;
    case META_OFFSET: memcpy(column.values, offsets, rows * sizeof *offsets); break;
    case META_TIMESTAMP:
        for (size_t row = 0; row < rows; row++)
            COLUMN_VALUES(int64_t, &column)[row] = envelope_of(work, row)->timestamp_ms;
        break;
    case META_TIMESTAMP_TYPE: fill_timestamp_types(work, &column); break;
    case META_HEADERS: fill_headers(work, &column, true); break;
    case META_HEADER_LIST: fill_headers(work, &column, false); break;
    case META_LEADER_EPOCH:
        column.validity = bitmap_make(work->arena, rows, true);
        for (size_t row = 0; row < rows; row++) {
            numbers[row] = envelope_of(work, row)->leader_epoch;
            bitmap_put(column.validity, row, numbers[row] >= 0);
        }
        break;
    }
    return column;
}

static Batch assemble(Unpacking *work, const Decoded *keys, const Decoded *values) {
    const KafkaConfig *config = work->unpacker->config;
    size_t physical = config->row->field_count, count = physical + config->metadata.count;
    work->columns = ARENA_ARRAY(work->arena, Column, count);
    work->rows = values->rows;
    work->record_of = values->positions;
    work->changes = values->changes;
    for (size_t i = 0; values->rows && i < config->value.columns.count; i++)
        work->columns[config->value.columns.items[i]] = values->columns[i];
    if (keys) join_keys(work, keys, values);
    if (!work->rows) return (Batch){0};

    int64_t *offsets = arena_alloc(work->arena, work->rows * sizeof *offsets);
    for (size_t row = 0; row < work->rows; row++)
        offsets[row] = work->records->offsets[work->record_of[row]];
    for (size_t i = 0; i < config->metadata.count; i++)
        if (work->unpacker->metadata_needed[i])
            work->columns[physical + i] =
                metadata_column(work, (MetadataKey)config->metadata.items[i], offsets);
    return (Batch){work->rows,    count,        work->columns,
                   work->changes, work->origin, .positions = offsets};
}

/* How many records there are up to the last that gave a row. */
static size_t records_with_rows(const Decoded *decoded) {
    return decoded->rows ? (size_t)decoded->positions[decoded->rows - 1] + 1 : 0;
}

Status unpacker_read(Unpacker *unpacker, const Partition *partition, const Origin *origin,
                     const Records *records, Batch *out, Rejections *rejected, Error *err) {
    arena_reset(&unpacker->scratch);
    Unpacking work = {unpacker, &unpacker->scratch, partition, origin, .records = records};
    Decoded keys = {0}, values;
    bool has_key = unpacker->key.decoder;
    Status status = OK;
    size_t count = records->count;
    if (has_key) status = decode(&work, &unpacker->key, records->keys, count, &keys, err);
    if (status != OK) {
        error_context(err, "cannot read a record's key");
        count = records_with_rows(&keys);
    }
    Error value_error;
    if (decode(&work, &unpacker->value, records->values, count, &values, &value_error) != OK) {
        *err = value_error;
        status = err->status;
        count = records_with_rows(&values);
    }
    work.sound_records = count;
    if (status == OK) count_tombstones(&work, &values);
    if (unpacker->config->upserts && unpacker->config->value.spec.diverts)
        keys.rejected = reject_keyless(&work, &keys);
    decoded_drop_messages(&values, unpacker->value.part->columns.count, keys.rejected, work.arena);
    *out = assemble(&work, has_key ? &keys : NULL, &values);
    if (!unpacker->config->value.spec.diverts) return status;
    out->originals = originals_of_rows(work.arena, partition, records, work.record_of, out->rows);
    *rejected =
        originals_rejected(work.arena, partition, records, count, keys.rejected, values.rejected);
    return status;
}
