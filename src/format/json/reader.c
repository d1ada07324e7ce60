#include "base/hash.h"
#include "format/json/config.h"
#include "format/json/node.h"

static ALWAYS_INLINE Status note_absence(JsonReader *reader, JsonNode *parent, JsonNode *node,
                                         const JsonToken *object) {
    if (UNLIKELY(reader->fail_on_missing_field)) return json_fail_missing(reader, node);
    json_count_absences(reader, parent, node, object, 1);
    return OK;
}

/* An object that will be read again must not stay half counted, or a key that all objects lack
 * would seem to have been in one. */
static COLD void uncount_object(JsonNode *node, const JsonNode *failed) {
    node->objects--;
    for (size_t i = 0; &node->children[i] < failed; i++)
        node->children[i].absences -= !node->keys->places[i + 1];
}

/* The last walk over `object` has filled the places of the node's keys. */
static ALWAYS_INLINE Status read_fields(JsonReader *reader, JsonNode *node, const JsonToken *object,
                                        Column *column, size_t row) {
    const JsonToken *const *place = node->keys->places + 1;
    node->objects++;
    for (JsonNode *child = node->children, *end = child + node->child_count; child < end;
         child++, place++) {
        Status status =
            *place ? json_read_after(reader, child, *place, &column->children[child->field], row)
                   : note_absence(reader, node, child, object);
        if (LIKELY(status == OK)) continue;
        if (!reader->record) uncount_object(node, child);
        return status;
    }
    return json_accept(column, row);
}

static Status read_row(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                       size_t row) {
    if (UNLIKELY(*value.start != '{')) return json_reject_kind(reader, node, value, "an object");
    return read_fields(reader, node, value.token + 1, column, row);
}

Status json_read_patched(JsonReader *reader, JsonNode *patch, JsonNode *base, Column *column,
                         size_t row) {
    for (size_t i = 0; i < patch->child_count; i++) {
        JsonNode *from = base && !patch->keys->places[i + 1] ? base : patch;
        JsonNode *child = &from->children[i];
        const JsonToken *place = from->keys->places[i + 1];
        if (place) TRY(json_read_after(reader, child, place, &column->children[child->field], row));
    }
    return json_accept(column, row);
}

/* A record has many of these, so the walk over the whole of it could not note their places. */
static Status read_row_in_collection(JsonReader *reader, JsonNode *node, JsonValue value,
                                     Column *column, size_t row) {
    if (*value.start == '{') reader->walk_object(&reader->walk, node->keys, value.token + 1);
    return read_row(reader, node, value, column, row);
}

static bool is_empty(const JsonReader *reader, JsonValue container) {
    return (*json_after(reader->walk.index.text, container.token + 1) | 0x20) == '}';
}

/* Gives the row `count` more rows of each child, all NULL, and returns the first. */
static size_t add_elements(JsonReader *reader, Column *column, size_t row, size_t count) {
    size_t first = column->children[0].rows;
    for (size_t i = 0; i < column->type->field_count; i++)
        column_resize(reader->arena, &column->children[i], first + count);
    COLUMN_VALUES(Range, column)[row] = (Range){(uint32_t)first, (uint32_t)count};
    return first;
}

/* `key_tokens` is 1 in an object, for the colon, and 0 in an array. */
static size_t count_elements(const JsonReader *reader, JsonValue container, size_t key_tokens) {
    const char *text = reader->walk.index.text;
    if (is_empty(reader, container)) return 0;
    const JsonToken *token = container.token + 1;
    size_t count = 1;
    while (text[*(token = json_skip(text, token + key_tokens))] == ',') count++;
    return count;
}

static Status read_array(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                         size_t row) {
    if (UNLIKELY(*value.start != '[')) return json_reject_kind(reader, node, value, "an array");
    size_t count = count_elements(reader, value, 0);
    size_t first = add_elements(reader, column, row, count);
    const JsonToken *token = value.token + 1;
    for (size_t i = 0; i < count; i++, token = json_skip(reader->walk.index.text, token))
        TRY(json_read_after(reader, node->children, token, column->children, first + i));
    return json_accept(column, row);
}

/* The entries of a map that is being read. The hash table holds an entry's number plus one. */
typedef struct {
    const JsonToken **colons;
    uint32_t *table;
    size_t mask, count;
} Entries;

/* The key has been read into keys[entries->count]. If it came before, its value is replaced. */
static void add_entry(Entries *entries, const Str *keys, const JsonToken *colon) {
    Str key = keys[entries->count];
    size_t slot = hash_bytes(key) & entries->mask;
    while (entries->table[slot] && !str_equal(keys[entries->table[slot] - 1], key))
        slot = (slot + 1) & entries->mask;
    if (!entries->table[slot]) entries->table[slot] = (uint32_t)++entries->count;
    entries->colons[entries->table[slot] - 1] = colon;
}

static Status read_map(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                       size_t row) {
    if (UNLIKELY(*value.start != '{')) return json_reject_kind(reader, node, value, "an object");
    size_t members = count_elements(reader, value, 1);
    size_t first = add_elements(reader, column, row, members);
    Column *keys = &column->children[0];
    Entries entries = {.mask = SIZE_MAX >> __builtin_clzll(2 * members + 1)};
    entries.table = ARENA_ARRAY(reader->arena, uint32_t, entries.mask + 1);
    entries.colons = arena_alloc(reader->arena, members * sizeof *entries.colons);
    const JsonToken *token = value.token + 1;
    for (size_t i = 0; i < members; i++, token = json_skip(reader->walk.index.text, token + 1)) {
        bitmap_clear(keys->validity, first + entries.count);
        TRY(json_read_after(reader, &node->children[0], token, keys, first + entries.count));
        if (!column_is_valid(keys, first + entries.count)) return OK;
        add_entry(&entries, COLUMN_VALUES(Str, keys) + first, token + 1);
    }
    COLUMN_VALUES(Range, column)[row].count = (uint32_t)entries.count;
    for (size_t i = 0; i < entries.count; i++)
        TRY(json_read_after(reader, &node->children[1], entries.colons[i], &column->children[1],
                            first + i));
    return json_accept(column, row);
}

static void build_node(JsonReader *reader, const JsonKeys *none, JsonNode *node,
                       const Demand *demand);

static void build_children(JsonReader *reader, const JsonKeys *none, JsonNode *node,
                           const Demand *demand) {
    const Type *type = node->type;
    bool is_row = type->kind == TYPE_ROW;
    node->children = ARENA_ARRAY(&reader->nodes, JsonNode, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        const Demand *wanted = is_row ? demand_field(demand, i) : NULL;
        if (!demand_needed(wanted)) continue;
        JsonNode *child = &node->children[node->child_count++];
        *child = (JsonNode){
            .field = i, .type = type->fields[i].type, .path = node->path, .column = node->column};
        if (!node->path) {
            child->path = type->fields[i].name;
            child->column = i;
        } else if (is_row) {
            child->path = arena_printf(&reader->nodes, "%s.%s", node->path, type->fields[i].name);
        }
        build_node(reader, none, child, wanted);
        if (!is_row && child->read == read_row) child->read = read_row_in_collection;
    }
}

static void build_keys(Arena *arena, const JsonKeys *none, JsonNode *node) {
    Str *names = ARENA_ARRAY(arena, Str, node->child_count);
    for (size_t i = 0; i < node->child_count; i++)
        names[i] = str_of(node->type->fields[node->children[i].field].name);
    node->keys = json_keys(arena, none, names, node->child_count);
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i].keys) node->keys->nested[i + 1] = node->children[i].keys;
}

static void build_node(JsonReader *reader, const JsonKeys *none, JsonNode *node,
                       const Demand *demand) {
    if (!type_is_nested(node->type)) {
        const FormatSpec *spec = &reader->bad->spec;
        const JsonConfig *config = spec->config;
        node->text = field_reader(node->type, spec->rules);
        field_reader_spell(&node->text, config->spelling, (SpellingClues){0}, spec->prefix);
        json_pick_scalar_reader(node);
        return;
    }
    build_children(reader, none, node, demand);
    if (node->type->kind == TYPE_ROW) {
        node->read = read_row;
        build_keys(&reader->nodes, none, node);
    } else {
        node->read = node->type->kind == TYPE_ARRAY ? read_array : read_map;
    }
    node->read_other = node->read;
}

static void build_row(JsonReader *reader, const JsonKeys *none, JsonNode *node,
                      const Demand *demand) {
    const FormatSpec *spec = &reader->bad->spec;
    node->type =
        type_row(&reader->nodes, spec->row->fields, spec->row->field_count - spec->metadata.count);
    build_node(reader, none, node, demand);
}

JsonNode *json_row_node(JsonReader *reader, const Demand *demand) {
    JsonNode *node = ARENA_NEW(&reader->nodes, JsonNode);
    build_row(reader, reader->keys->none, node, demand);
    return node;
}

JsonNode *json_column_node(JsonReader *reader, size_t column, const Type *type) {
    JsonNode *node = ARENA_NEW(&reader->nodes, JsonNode);
    *node = (JsonNode){
        .type = type, .path = reader->bad->spec.row->fields[column].name, .column = column};
    build_node(reader, reader->keys->none, node, NULL);
    return node;
}

JsonReader *json_reader_open(BadRecords *bad, const Demand *demand, bool fail_on_missing_field) {
    JsonReader *reader = NEW(JsonReader);
    reader->index_text = json_pick_indexer();
    reader->walk_object = SIMD_PICK(json_walk);
    reader->bad = bad;
    reader->fail_on_missing_field = fail_on_missing_field;
    build_row(reader, json_keys_none(&reader->nodes), &reader->root, demand);
    reader->keys = reader->root.keys;
    return reader;
}

void json_reader_close(JsonReader *reader) {
    json_warn_of_absences(reader, &reader->root);
    free(reader->walk.index.tokens);
    buffer_free(&reader->walk.unescaped_key);
    buffer_free(&reader->scratch);
    buffer_free(&reader->compacted);
    arena_free(&reader->nodes);
    free(reader);
}

static COLD JsonScan describe_failure(const JsonWalk *walk) {
    const JsonIndex *index = &walk->index;
    if (walk->failed_at < index->tokens + index->count)
        return (JsonScan){.end = *walk->failed_at, .problem = walk->problem};
    if (index->problem) return (JsonScan){.end = index->end, .problem = index->problem};
    return (JsonScan){
        .end = index->end, .problem = "the object is not closed", .is_cut_short = true};
}

JsonScan json_reader_scan(JsonReader *reader, Str text, bool stop_at_newline) {
    JsonWalk *walk = &reader->walk;
    reader->index_text(&walk->index, text, stop_at_newline ? JSON_ONE_LINE : JSON_WHOLE_TEXT);
    reader->object = walk->index.tokens;
    const JsonToken *end = reader->walk_object(walk, reader->keys, reader->object);
    return LIKELY(end) ? (JsonScan){.end = end[-1] + 1} : describe_failure(walk);
}

void json_reader_begin_lines(JsonReader *reader, Str text) {
    reader->index_text(&reader->walk.index, text, JSON_MANY_LINES);
    reader->next_line = reader->walk.index.count ? reader->walk.index.tokens : NULL;
}

JsonLine json_reader_scan_line(JsonReader *reader) {
    const JsonToken *object = reader->object = reader->next_line;
    if (!object) return (JsonLine){0};
    const JsonToken *end = reader->walk_object(&reader->walk, reader->keys, object);
    if (!end || !json_end_line(reader, end)) return (JsonLine){0};
    return json_line_between(object, end);
}

Status json_reader_store(JsonReader *reader, const Record *record, Arena *arena, Column *column,
                         size_t row, Error *err) {
    json_reader_begin(reader, record, arena, err);
    return read_fields(reader, &reader->root, reader->object, column, row);
}
