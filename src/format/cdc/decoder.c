/* Turns the event that the json decoder has walked into rows, as its Dialect says.
 *
 * Values go straight from the text into the columns. An event gives all of its rows or none, in one
 * batch, so neither a batch boundary nor a checkpoint can fall inside it.
 */
#include "base/json_escape.h"
#include "format/cdc/dialect.h"
#include "format/cdc/members.h"
#include "format/json/envelope.h"

typedef struct {
    const Member *member;
    const MetadataSource *source;
    JsonNode *node;
} MetadataReader;

/* A place where the event may lie, and its members there. */
typedef struct {
    const Member *operation, *new_rows, *old_rows;
    JsonNode *new_node, *old_node;
    LIST(MetadataReader) metadata;
} Event;

/* Runs of events share a table, so the pattern is matched only when the name changes. */
typedef struct {
    const Member *member;
    const NamePattern *pattern;
    Buffer name;
    bool admits;
} Filter;

typedef struct {
    JsonEnvelope base;
    JsonReader *reader;
    const Dialect *dialect;
    const Member *wrapper; /* Or NULL. */
    Event bare, wrapped;
    Filter *filters;
    size_t filter_count;
} CdcDecoder;

static const char *text_of(const CdcDecoder *decoder) {
    return decoder->reader->walk.index.text;
}

/* Like all that study_record calls, this gives only the cause: store_record adds the place. */
static COLD Status refuse_member(const CdcDecoder *decoder, const Member *member,
                                 const char *wanted) {
    Error *err = decoder->reader->err;
    if (member_start(member, text_of(decoder)) != 'n')
        return error_set(err, ERR_DATA, NO_SPAN, "the event's \"%s\" is not %s", member->name,
                         wanted);
    return error_set(err, ERR_DATA, NO_SPAN, "the %s event has no \"%s\"",
                     decoder->reader->bad->spec.format->name, member->name);
}

static ALWAYS_INLINE Status read_name(const CdcDecoder *decoder, const Member *member, Str *out) {
    JsonReader *reader = decoder->reader;
    if (UNLIKELY(member_start(member, text_of(decoder)) != '"'))
        return refuse_member(decoder, member, "a string");
    *out = json_unquote(json_scalar(text_of(decoder), member_token(member)));
    if (UNLIKELY(reader->walk.index.has_escapes)) *out = json_unescape_into(&reader->scratch, *out);
    return OK;
}

static Status apply_filters(const CdcDecoder *decoder, bool *admitted) {
    *admitted = true;
    for (size_t i = 0; i < decoder->filter_count && *admitted; i++) {
        Filter *filter = &decoder->filters[i];
        Str name = STR("");
        TRY(read_name(decoder, filter->member, &name));
        if (!str_equal(name, buffer_view(&filter->name))) {
            filter->name.size = 0;
            buffer_add(&filter->name, name);
            filter->admits = name_pattern_matches(filter->pattern, name);
        }
        *admitted = filter->admits;
    }
    return OK;
}

static Status find_effect(const CdcDecoder *decoder, const Event *event, Effect *out) {
    Str name = STR("");
    TRY(read_name(decoder, event->operation, &name));
    const Operation *operation = dialect_operation(decoder->dialect, name);
    *out = operation->effect;
    if (LIKELY(*out != EFFECT_UNUSABLE)) return OK;
    return dialect_refuse(decoder->dialect, operation, name, decoder->reader->err);
}

/* How many objects the member's array holds; SIZE_MAX if it holds anything else. */
static size_t count_objects(const char *text, const Member *member) {
    if (member_start(member, text) != '[') return SIZE_MAX;
    const JsonToken *token = member_token(member) + 1;
    if (*json_after(text, token) == ']') return 0;
    size_t count = 0;
    for (; text[*token] != ']'; token = json_skip(text, token), count++)
        if (*json_after(text, token) != '{') return SIZE_MAX;
    return count;
}

static ALWAYS_INLINE Status count_rows(const CdcDecoder *decoder, const Member *member,
                                       size_t *out) {
    if (decoder->dialect->has_many_rows) {
        *out = count_objects(text_of(decoder), member);
        return *out != SIZE_MAX ? OK : refuse_member(decoder, member, "an array of objects");
    }
    *out = 1;
    return member_start(member, text_of(decoder)) == '{'
               ? OK
               : refuse_member(decoder, member, "an object");
}

/* What a record asks for, once it is known to be sound. */
typedef struct {
    const Event *event;
    bool uses_new, uses_old;
    ChangeKind new_kind, old_kind;
    size_t count; /* Of rows in the database. */
} Work;

static Status check_rows(const CdcDecoder *decoder, Work *work) {
    const Event *event = work->event;
    Error *err = decoder->reader->err;
    if (work->uses_new) TRY(count_rows(decoder, event->new_rows, &work->count));
    if (!work->uses_old) return OK;
    size_t old_count = 0;
    if (UNLIKELY(count_rows(decoder, event->old_rows, &old_count) != OK)) {
        error_hint(err, "%s", decoder->dialect->without_old);
        return ERR_DATA;
    }
    if (UNLIKELY(work->uses_new && old_count != work->count))
        return error_set(err, ERR_DATA, NO_SPAN,
                         "the event has %zu row%s in \"%s\" but %zu in \"%s\"", work->count,
                         plural(work->count), event->new_rows->name, old_count,
                         event->old_rows->name);
    work->count = old_count;
    return OK;
}

/* Says what is wrong with the record, if anything but a value is. It writes to no column. */
static Status study_record(const CdcDecoder *decoder, Work *work) {
    bool admitted = true;
    TRY(apply_filters(decoder, &admitted));
    if (!admitted) return OK;
    work->event = &decoder->bare;
    if (!member_token(decoder->bare.operation) && decoder->wrapper &&
        member_token(decoder->wrapper)) {
        char start = member_start(decoder->wrapper, text_of(decoder));
        if (start == 'n') return OK; /* A tombstone that was given a schema. */
        if (start != '{') return refuse_member(decoder, decoder->wrapper, "an object");
        work->event = &decoder->wrapped;
    }
    Effect effect = EFFECT_NONE;
    TRY(find_effect(decoder, work->event, &effect));
    if (effect == EFFECT_NONE) return OK;
    bool updates = effect == EFFECT_UPDATE;
    bool deletes_old = effect == EFFECT_DELETE && !decoder->dialect->old_is_partial;
    work->uses_new = !deletes_old;
    work->uses_old = updates || deletes_old;
    work->old_kind = updates ? CHANGE_UPDATE_BEFORE : CHANGE_DELETE;
    work->new_kind = updates                   ? CHANGE_UPDATE_AFTER
                     : effect == EFFECT_INSERT ? CHANGE_INSERT
                                               : CHANGE_DELETE;
    return check_rows(decoder, work);
}

static Status read_metadata(JsonReader *reader, const MetadataReader *metadata, Column *columns,
                            size_t row) {
    const Member *member = metadata->member;
    if (metadata->source->path[1] && member_start(member->parent, reader->walk.index.text) != '{')
        return OK;
    if (!member_token(member)) return OK;
    Column *column = &columns[metadata->node->column];
    TRY(json_read_after(reader, metadata->node, member_token(member), column, row));
    if (!metadata->source->in_seconds || !column_is_valid(column, row)) return OK;
    int64_t *time = &COLUMN_VALUES(int64_t, column)[row];
    if (LIKELY(!__builtin_mul_overflow(*time, 1000, time))) return OK;
    bitmap_clear(column->validity, row);
    error_describe(reader->err, ERR_DATA, NO_SPAN, "the event's \"%s\" is too large for a time",
                   member->name);
    return json_reject(reader, metadata->node);
}

/* Completes a row whose physical columns have been read. */
static ALWAYS_INLINE Status finish_row(JsonReader *reader, const Event *event, ChangeKind kind,
                                       JsonRows *rows) {
    for (size_t i = 0; i < event->metadata.count; i++)
        TRY(read_metadata(reader, &event->metadata.items[i], rows->row.children, rows->count));
    rows->changes[rows->count++] = kind;
    return OK;
}

/* Adds what one row of the database makes. Both nodes have been walked over its objects. */
static ALWAYS_INLINE Status add_rows(const CdcDecoder *decoder, const Work *work,
                                     const JsonToken *before_new, JsonRows *rows) {
    JsonReader *reader = decoder->reader;
    const Event *event = work->event;
    while (UNLIKELY(rows->capacity - rows->count < 2)) json_rows_grow(rows);
    if (work->uses_old) {
        JsonNode *base = decoder->dialect->old_is_partial ? event->new_node : NULL;
        TRY(json_read_patched(reader, event->old_node, base, &rows->row, rows->count));
        TRY(finish_row(reader, event, work->old_kind, rows));
    }
    if (!work->uses_new) return OK;
    TRY(json_read_after(reader, event->new_node, before_new, &rows->row, rows->count));
    return finish_row(reader, event, work->new_kind, rows);
}

/* The walk over the whole record could note the places of only one of these rows. */
static Status add_many_rows(const CdcDecoder *decoder, const Work *work, JsonRows *rows) {
    JsonReader *reader = decoder->reader;
    const Event *event = work->event;
    const JsonToken *before_new = member_token(event->new_rows) + 1;
    const JsonToken *before_old = work->uses_old ? member_token(event->old_rows) + 1 : NULL;
    for (size_t i = 0; i < work->count; i++) {
        const JsonToken *next =
            reader->walk_object(&reader->walk, event->new_node->keys, before_new + 1);
        if (before_old)
            before_old = reader->walk_object(&reader->walk, event->old_node->keys, before_old + 1);
        TRY(add_rows(decoder, work, before_new, rows));
        before_new = next;
    }
    return OK;
}

static Status store_record(JsonEnvelope *base, JsonRows *rows) {
    const CdcDecoder *decoder = (CdcDecoder *)base;
    JsonReader *reader = decoder->reader;
    Work work = {0};
    if (UNLIKELY(study_record(decoder, &work) != OK))
        return bad_record(reader->bad, *reader->record, reader->err);
    if (!work.count) return OK;
    size_t first = rows->count;
    Status status = decoder->dialect->has_many_rows
                        ? add_many_rows(decoder, &work, rows)
                        : add_rows(decoder, &work, member_token(work.event->new_rows), rows);
    if (UNLIKELY(status != OK)) rows->count = first; /* The job stops, so no row reuses these. */
    return status;
}

static void plan_metadata(JsonReader *reader, const Demand *demand, Member *record, Member *object,
                          Event *event) {
    Arena *arena = &reader->nodes;
    const FormatSpec *spec = &reader->bad->spec;
    const Dialect *dialect = ((const CdcConfig *)spec->config)->dialect;
    for (size_t i = 0; i < spec->metadata.count; i++) {
        size_t column = spec->row->field_count - spec->metadata.count + i;
        if (!demand_needed(demand_field(demand, column))) continue;
        const MetadataSource *source = &dialect->sources[spec->metadata.items[i]];
        Member *member =
            member_child(arena, source->beside_event ? record : object, source->path[0]);
        if (source->path[1]) member = member_child(arena, member, source->path[1]);
        const Type *type = spec->row->fields[column].type;
        JsonNode *node =
            json_column_node(reader, column, type_is_timestamp(type) ? &BIGINT_TYPE : type);
        LIST_PUSH(arena, &event->metadata, (MetadataReader){member, source, node});
    }
}

/* For an event that is `object`, in `record`. */
static Event plan_event(const CdcDecoder *decoder, const Demand *demand, Member *record,
                        Member *object) {
    JsonReader *reader = decoder->reader;
    const Dialect *dialect = decoder->dialect;
    Member *new_rows = member_child(&reader->nodes, object, dialect->new_key);
    Member *old_rows = member_child(&reader->nodes, object, dialect->old_key);
    Event event = {
        .operation = member_child(&reader->nodes, object, dialect->operation_key),
        .new_rows = new_rows,
        .old_rows = old_rows,
        .new_node = json_row_node(reader, demand),
        .old_node = json_row_node(reader, demand),
    };
    new_rows->keys = event.new_node->keys;
    old_rows->keys = event.old_node->keys;
    plan_metadata(reader, demand, record, object, &event);
    return event;
}

static void release_decoder(void *resource) {
    CdcDecoder *decoder = resource;
    for (size_t i = 0; i < decoder->filter_count; i++) buffer_free(&decoder->filters[i].name);
    json_warn_of_absences(decoder->reader, decoder->bare.new_node);
    if (decoder->wrapper) json_warn_of_absences(decoder->reader, decoder->wrapped.new_node);
}

static JsonEnvelope *open_envelope(JsonReader *reader, const Demand *demand) {
    Arena *arena = &reader->nodes;
    const CdcConfig *config = reader->bad->spec.config;
    Member *record = ARENA_NEW(arena, Member);
    CdcDecoder *decoder = ARENA_NEW(arena, CdcDecoder);
    *decoder = (CdcDecoder){
        .base = {store_record},
        .reader = reader,
        .dialect = config->dialect,
        .filters = ARENA_ARRAY(arena, Filter, config->filters.count),
        .filter_count = config->filters.count,
    };
    for (size_t i = 0; i < config->filters.count; i++) {
        EventFilter filter = config->filters.items[i];
        decoder->filters[i] = (Filter){member_child(arena, record, filter.key), filter.pattern,
                                       .admits = name_pattern_matches(filter.pattern, STR(""))};
    }
    decoder->bare = plan_event(decoder, demand, record, record);
    if (config->dialect->wrapper_key) {
        Member *wrapper = member_child(arena, record, config->dialect->wrapper_key);
        decoder->wrapper = wrapper;
        decoder->wrapped = plan_event(decoder, demand, record, wrapper);
    }
    reader->keys = member_build_keys(arena, reader->keys->none, record);
    arena_defer(arena, release_decoder, decoder);
    return &decoder->base;
}

Decoder *cdc_open_decoder(const FormatSpec *spec, const Demand *demand, const Reporter *reporter) {
    return json_open_envelope_decoder(spec, demand, reporter, open_envelope);
}
