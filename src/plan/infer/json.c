/* json.c: the narrowest type that holds all the values found at each place of the records. */
#include "plan/infer/guess.h"
#include "plan/infer/inference.h"

#include <jansson.h>
#include <math.h>

/* An object with more keys than this, of which few recur, is keyed by data. */
enum { MOST_FIELDS_OF_ROW = 50 };

enum { MOST_WIDE_INTEGERS = 100 }; /* In a record, since each means parsing it again. */

typedef LIST(json_t *) Values;

typedef struct {
    const char *key;
    Values values;
} Member;

typedef LIST(Member) Members;

typedef struct {
    Inference *inference;
    Arena *arena;
    Guesser guesser;
    json_t *documents; /* Owns all the values. */
    bool has_iso_times, has_unusable_keys;
} Study;

/* Jansson refuses an integer beyond 64 bits. Only its size matters here, so it is rewritten in
 * place as a real: 123456 as 1234e2. */
static json_t *load(char *text, size_t size, json_error_t *flaw) {
    for (size_t tries = 0;; tries++) {
        json_t *value = json_loadb(text, size, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, flaw);
        if (value || json_error_code(flaw) != json_error_numeric_overflow ||
            tries == MOST_WIDE_INTEGERS)
            return value;
        text[flaw->position - 2] = 'e';
        text[flaw->position - 1] = '2';
    }
}

/* Objects one after another, perhaps in an array. After a broken one, the next line is tried. */
static void read_objects(Study *study, Str piece, Values *out) {
    char *at = arena_cstr(study->arena, piece), *end = at + piece.size;
    while (at && (at = memchr(at, '{', (size_t)(end - at)))) {
        json_error_t flaw;
        json_t *object = load(at, (size_t)(end - at), &flaw);
        at = object ? at + flaw.position : memmem(at, (size_t)(end - at), "\n{", 2);
        if (!object) continue;
        json_array_append_new(study->documents, object);
        LIST_PUSH(study->arena, out, object);
    }
}

/* In the order in which the keys first come. */
static Members members_of(Study *study, Values objects) {
    Members members = {0};
    json_t *places = json_object();
    for (size_t i = 0; i < objects.count; i++) {
        const char *key;
        json_t *value;
        json_object_foreach(objects.items[i], key, value) {
            const json_t *known = json_object_get(places, key);
            size_t place = known ? (size_t)json_integer_value(known) : members.count;
            if (place >= members.count) {
                json_object_set_new_nocheck(places, key, json_integer((json_int_t)place));
                LIST_PUSH(study->arena, &members,
                          (Member){.key = arena_cstr(study->arena, str_of(key))});
            }
            Member *member = &members.items[place];
            LIST_PUSH(study->arena, &member->values, value);
        }
    }
    json_decref(places);
    return members;
}

static const Type *type_of(Study *study, Values values, size_t depth);

static const Type *row_of(Study *study, Members members, size_t depth) {
    LIST(Field) fields = {0};
    for (size_t i = 0; i < members.count; i++) {
        const Member *member = &members.items[i];
        if (!is_usable_name(str_of(member->key)) || fields.count == INFER_MAX_COLUMNS) {
            study->has_unusable_keys = true;
            continue;
        }
        LIST_PUSH(study->arena, &fields,
                  (Field){member->key, type_of(study, member->values, depth + 1)});
    }
    return fields.count ? type_row(study->arena, fields.items, fields.count) : NULL;
}

static const Type *type_of_objects(Study *study, Values objects, size_t depth) {
    Members members = members_of(study, objects);
    Values all = {0};
    bool are_names = members.count > 0;
    for (size_t i = 0; i < members.count; i++) {
        are_names &= is_usable_name(str_of(members.items[i].key));
        for (size_t k = 0; k < members.items[i].values.count; k++)
            LIST_PUSH(study->arena, &all, members.items[i].values.items[k]);
    }
    bool keys_recur = 4 * all.count >= members.count * objects.count;
    if (are_names && members.count <= (keys_recur ? INFER_MAX_COLUMNS : MOST_FIELDS_OF_ROW))
        return row_of(study, members, depth);
    return type_map(study->arena, &STRING_TYPE, type_of(study, all, depth + 1));
}

static const Type *type_of_arrays(Study *study, Values arrays, size_t depth) {
    Values elements = {0};
    for (size_t i = 0; i < arrays.count; i++)
        for (size_t k = 0; k < json_array_size(arrays.items[i]); k++)
            LIST_PUSH(study->arena, &elements, json_array_get(arrays.items[i], k));
    return type_array(study->arena, type_of(study, elements, depth + 1));
}

static const Type *type_of_strings(Study *study, Values strings) {
    Guess guess = GUESS_IN_QUOTES;
    for (size_t i = 0; i < strings.count && guess.ruled_out + 1 != 1U << GUESS_COUNT; i++) {
        Str text = {json_string_value(strings.items[i]), json_string_length(strings.items[i])};
        guess_see(&study->guesser, &guess, arena_str(study->arena, text));
    }
    const Type *type = guess_type(&study->guesser, &guess);
    study->has_iso_times |= type_is_timestamp(type) && guess.has_iso_mark;
    return type;
}

static const Type *type_of_numbers(Study *study, Values numbers) {
    bool all_integers = true, all_whole = true;
    double largest = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        double value = json_number_value(numbers.items[i]);
        all_integers &= json_is_integer(numbers.items[i]);
        all_whole &= value == trunc(value);
        largest = fmax(largest, fabs(value));
    }
    if (all_integers) return &BIGINT_TYPE;
    bool is_wide = all_whole && largest >= 0x1p63 && largest < 1e37;
    return is_wide ? study->guesser.readers[GUESS_WIDE_INTEGER].type : &DOUBLE_TYPE;
}

static json_type kind_of(const json_t *value) {
    return json_is_number(value)    ? JSON_REAL
           : json_is_boolean(value) ? JSON_TRUE
                                    : json_typeof(value);
}

/* A STRING takes any value, as its text. */
static const Type *type_of(Study *study, Values values, size_t depth) {
    Values present = {0};
    for (size_t i = 0; i < values.count; i++) {
        if (json_is_null(values.items[i])) continue;
        LIST_PUSH(study->arena, &present, values.items[i]);
        if (kind_of(values.items[i]) != kind_of(present.items[0])) return &STRING_TYPE;
    }
    if (!present.count || depth > INFER_MAX_DEPTH) return &STRING_TYPE;
    switch (kind_of(present.items[0])) {
    case JSON_OBJECT: return type_of_objects(study, present, depth);
    case JSON_ARRAY: return type_of_arrays(study, present, depth);
    case JSON_STRING: return type_of_strings(study, present);
    case JSON_REAL: return type_of_numbers(study, present);
    default: return &BOOLEAN_TYPE;
    }
}

/* If most of the records are Debezium's events, it gives the rows in them. */
static Values unwrap_events(Study *study, Values records) {
    Values rows = {0};
    size_t events = 0, wrapped = 0;
    for (size_t i = 0; i < records.count; i++) {
        json_t *payload = json_object_get(records.items[i], "payload");
        json_t *event = json_object_get(records.items[i], "op") ? records.items[i] : payload;
        json_t *images[] = {json_object_get(event, "after"), json_object_get(event, "before")};
        if (json_string_length(json_object_get(event, "op")) != 1 || (!images[0] && !images[1]))
            continue;
        events++;
        wrapped += event == payload;
        for (size_t k = 0; k < COUNT_OF(images); k++)
            if (json_is_object(images[k])) LIST_PUSH(study->arena, &rows, images[k]);
    }
    if (2 * events <= records.count || !rows.count) return records;
    study->inference->format = "debezium-json";
    if (wrapped) suggest_option(study->inference, "schema-include", "true");
    return rows;
}

Status infer_json(Inference *inference) {
    Arena *arena = inference->arena;
    Study study = {inference, arena,
                   guesser_make(arena, inference->request->rules, (SpellingOptions){0}),
                   .documents = json_array()};
    Values records = {0};
    for (size_t p = 0; p < inference->parts.count; p++) {
        const SamplePart *part = &inference->parts.items[p];
        for (size_t i = 0; i < part->pieces.count; i++)
            read_objects(&study, part->pieces.items[i], &records);
    }
    const Property *asked = properties_find(&inference->request->options, "format");
    if (!asked || strcmp(asked->value, "json") != 0) records = unwrap_events(&study, records);
    const Type *row = row_of(&study, members_of(&study, records), 0);
    for (size_t i = 0; row && i < row->field_count; i++)
        LIST_PUSH(arena, &inference->columns, row->fields[i]);
    json_decref(study.documents);
    if (study.has_iso_times) suggest_option(inference, "timestamp-format.standard", "ISO-8601");
    if (study.has_unusable_keys)
        report_warning(inference->request->reporter,
                       "some keys have no column: they are empty, hold control "
                       "characters, or come after the first %d",
                       INFER_MAX_COLUMNS);
    return OK;
}
