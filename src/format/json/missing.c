/* Fields that objects lack. One that they all lack, while they have a key much like it, is most
 * likely misspelt, and would otherwise be NULL for ever without a word. */
#include "base/json_escape.h"
#include "format/json/node.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    OBJECTS_BEFORE_WARNING = 256,
    LONGEST_KEY_COMPARED = 128,
    KEYS_COMPARED = 1024,
};

Status json_fail_missing(JsonReader *reader, const JsonNode *node) {
    const Record *record = reader->record;
    error_describe(reader->err, ERR_DATA, NO_SPAN,
                   "%s: the field `%s` is missing; the record is: %s",
                   origin_place(record->origin, record->position).text, node->path,
                   str_excerpt(record->bytes).text);
    error_hint(reader->err, "without '%sfail-on-missing-field', a missing field is NULL",
               reader->bad->spec.prefix);
    return ERR_DATA;
}

static bool is_joiner(char c) {
    return c == '_' || c == '-' || c == ' ';
}

/* As userId and user_id do. */
static bool differ_only_in_style(Str a, Str b) {
    for (;; a = str_from(a, 1), b = str_from(b, 1)) {
        while (a.size && is_joiner(a.data[0])) a = str_from(a, 1);
        while (b.size && is_joiner(b.data[0])) b = str_from(b, 1);
        if (!a.size || !b.size) return a.size == b.size;
        if (!str_equal_nocase((Str){a.data, 1}, (Str){b.data, 1})) return false;
    }
}

/* As address1 and address2 do, which are two fields. */
static bool differ_in_a_digit(const char *a, const char *b) {
    for (; *a && *a == *b; a++) b++;
    return isdigit((unsigned char)*a) && isdigit((unsigned char)*b);
}

static bool looks_alike(const char *name, const char *key) {
    if (differ_in_a_digit(name, key)) return false;
    Nearest nearest = {.wanted = name};
    if (strlen(name) > 3) nearest_offer(&nearest, key);
    return (nearest.best && nearest.distance <= 1) ||
           differ_only_in_style(str_of(name), str_of(key));
}

static void find_lookalike(JsonReader *reader, const JsonNode *parent, JsonNode *node,
                           const JsonToken *token) {
    const char *text = reader->walk.index.text;
    const char *name = parent->type->fields[node->field].name;
    for (size_t i = 0; i < KEYS_COMPARED && text[*token] != '}' && text[token[1]] == ':'; i++) {
        Str key = json_unescape_into(&reader->scratch, json_unquote(json_scalar(text, token)));
        token = json_skip(text, token + 1);
        if (key.size > LONGEST_KEY_COMPARED || json_keys_search(parent->keys, key)) continue;
        char spelling[LONGEST_KEY_COMPARED + 1] = {0};
        memcpy(spelling, key.data, key.size);
        if (type_find_field(parent->type, spelling) >= 0) continue;
        if (!node->unused_key)
            node->unused_key = arena_printf(&reader->nodes, "%s", str_excerpt(key).text);
        if (!looks_alike(name, spelling)) continue;
        node->lookalike = arena_printf(&reader->nodes, "%s", str_excerpt(key).text);
        return;
    }
}

static bool lacks_every_field(const JsonNode *parent) {
    for (size_t i = 0; i < parent->child_count; i++)
        if (parent->children[i].absences != parent->objects) return false;
    return parent->child_count > 1;
}

static void warn(JsonReader *reader, const JsonNode *parent, JsonNode *node) {
    if (!node->unused_key || node->has_warned || node->absences != parent->objects) return;
    if (!node->lookalike && parent->objects < OBJECTS_BEFORE_WARNING &&
        (node != parent->children || !lacks_every_field(parent)))
        return;
    node->has_warned = true;
    if (!node->lookalike) {
        report_diagnosis(reader->bad->reporter, DIAGNOSIS_COLUMN_ABSENT, node->path,
                         "table %s: `%s` is NULL in the first %" PRIu64 " records, which lack that "
                         "key but have others, such as `%s`; if it is one of those, name the "
                         "column after it",
                         reader->bad->spec.table, node->path, parent->objects, node->unused_key);
        return;
    }
    report_diagnosis(reader->bad->reporter, DIAGNOSIS_COLUMN_MISSPELT, node->path,
                     "table %s: `%s` has appeared in none of %" PRIu64
                     " record%s and is NULL, while "
                     "the unused key `%s` has; keys must match in spelling and case",
                     reader->bad->spec.table, node->path, parent->objects, plural(parent->objects),
                     node->lookalike);
}

void json_study_absence(JsonReader *reader, const JsonNode *parent, JsonNode *node,
                        const JsonToken *object) {
    if (!node->lookalike) find_lookalike(reader, parent, node, object);
    if (node->absences >= OBJECTS_BEFORE_WARNING) warn(reader, parent, node);
}

void json_warn_of_absences(JsonReader *reader, JsonNode *parent) {
    for (size_t i = 0; i < parent->child_count; i++) {
        warn(reader, parent, &parent->children[i]);
        json_warn_of_absences(reader, &parent->children[i]);
    }
}
