#include "base/option.h"

#include "base/number_text.h"
#include "base/remarks.h"
#include "base/secrets.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_distinct(StringList *strings) {
    if (!strings->count) return;
    qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
    size_t kept = 1;
    for (size_t i = 1; i < strings->count; i++)
        if (strcmp(strings->items[kept - 1], strings->items[i]) != 0)
            strings->items[kept++] = strings->items[i];
    strings->count = kept;
}

Property *properties_find(const Properties *properties, const char *key) {
    for (size_t i = 0; i < properties->pairs.count; i++)
        if (strcmp(properties->pairs.items[i].key, key) == 0) return &properties->pairs.items[i];
    return NULL;
}

void properties_set(Arena *arena, Properties *properties, Property property) {
    Property *old = properties_find(properties, property.key);
    if (old) {
        *old = property;
    } else {
        LIST_PUSH(arena, &properties->pairs, property);
    }
}

bool properties_remove(Properties *properties, const char *key) {
    Property *old = properties_find(properties, key);
    if (!old) return false;
    const Property *last = &properties->pairs.items[--properties->pairs.count];
    memmove(old, old + 1, (size_t)(last - old) * sizeof *old);
    return true;
}

Property *properties_take(Arena *arena, Properties *properties, const char *key) {
    LIST_PUSH(arena, &properties->known, key);
    Property *property = properties_find(properties, key);
    if (property) property->used = true;
    return property;
}

Properties properties_copy(Arena *arena, const Properties *properties) {
    Properties copy = {.span = properties->span};
    for (size_t i = 0; i < properties->pairs.count; i++) {
        Property property = properties->pairs.items[i];
        property.used = false;
        LIST_PUSH(arena, &copy.pairs, property);
    }
    return copy;
}

Span properties_span(const Properties *properties, const char *key) {
    const Property *property = properties_find(properties, key);
    return property ? property->value_span : properties->span;
}

/* A key that lacks only its prefix, such as 'field-delimiter' for 'csv.field-delimiter'. */
static const char *known_with_prefix(const Properties *properties, const char *key) {
    for (size_t i = 0; i < properties->known.count; i++) {
        const char *known = properties->known.items[i];
        for (const char *dot = strchr(known, '.'); dot; dot = strchr(dot + 1, '.'))
            if (strcmp(dot + 1, key) == 0) return known;
    }
    return NULL;
}

/* Whether a review has taken the mistake, so that a table's other options are to be checked too. */
static bool is_forgiven(const Properties *properties, const Error *err) {
    Remarks *remarks = remarks_of(properties->span);
    if (!remarks || remarks->lets_options_fail) return false;
    remarks_add_mistake(remarks, err);
    return true;
}

Status properties_check_used(const Properties *properties, const char *owner, Error *err) {
    for (size_t i = 0; i < properties->pairs.count; i++) {
        const Property *property = &properties->pairs.items[i];
        if (property->used) continue;
        error_describe(err, ERR_SQL, property->key_span, "'%s' is not an option of %s",
                       property->key, owner);
        Nearest nearest = {.wanted = property->key};
        for (size_t k = 0; k < properties->known.count; k++)
            nearest_offer(&nearest, properties->known.items[k]);
        const char *prefixed = known_with_prefix(properties, property->key);
        if (prefixed || nearest.best)
            error_hint(err, "did you mean '%s'?", prefixed ? prefixed : nearest.best);
        if (!is_forgiven(properties, err)) return ERR_SQL;
    }
    return OK;
}

bool property_is_secret(Str key) {
    const Str marks = STR("pass pasw psw pwd secret token jaas credential private authorization "
                          "user-info user.info api-key api.key apikey access-key access.key "
                          "accesskey account-key account.key accountkey service-key "
                          "keystore.key key.pem redis.url confluent.properties");
    for (Str rest = marks, mark; str_split(&rest, ' ', &mark);)
        for (size_t at = 0; at + mark.size <= key.size; at++)
            if (str_equal_nocase((Str){key.data + at, mark.size}, mark)) return true;
    return str_equal_nocase(key, STR("sig")) || str_equal_nocase(key, STR("auth")); /* In URLs. */
}

typedef struct {
    const char *names; /* Separated by spaces. */
    int64_t times, per;
} Unit;

static const Unit no_units[] = {{0}};
static const Unit time_units[] = {
    {"ns nano nanos nanosecond nanoseconds", 1, 1000000},
    {"µs micro micros microsecond microseconds", 1, 1000},
    {"ms milli millis millisecond milliseconds", 1, 1},
    {"s sec secs second seconds", 1000, 1},
    {"m min mins minute minutes", 60000, 1},
    {"h hour hours", 3600000, 1},
    {"d day days", 86400000, 1},
    {0},
};
static const Unit size_units[] = {
    {"b bytes", 1, 1},
    {"k kb kibibytes", 1 << 10, 1},
    {"m mb mebibytes", 1 << 20, 1},
    {"g gb gibibytes", 1 << 30, 1},
    {"t tb tebibytes", INT64_C(1) << 40, 1},
    {0},
};

static bool parse_quantity(const char *text, const Unit *units, int64_t *out) {
    char *end = NULL;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (errno || end == text || (*out < 0 && units != no_units)) return false;
    Str suffix = str_trim(str_of(end));
    if (!suffix.size) return true;
    for (const Unit *unit = units; unit->names; unit++) {
        Str name;
        for (Str names = str_of(unit->names); str_split(&names, ' ', &name);)
            if (str_equal_nocase(name, suffix))
                return !__builtin_mul_overflow(*out / unit->per, unit->times, out);
    }
    return false;
}

static bool same_choice(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        bool both_dashes = strchr("-_", *a) && strchr("-_", *b);
        if (!both_dashes && tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
    }
    return *a == *b;
}

static Status refuse(const Property *property, const char *expected, Error *err) {
    Str shown = str_of(property->value);
    if (secrets_in_option(str_of(property->key), shown)) shown = STR(SECRET_MASK);
    return error_set(err, ERR_SQL, property->value_span, "'%s' must be %s, not '%s'", property->key,
                     expected, str_excerpt(shown).text);
}

static Status parse_choice(const Option *option, const Property *property, int *out, Error *err) {
    for (*out = 0; option->choices[*out]; ++*out)
        if (same_choice(option->choices[*out], property->value)) return OK;
    Buffer expected = {0};
    for (const char *const *choice = option->choices; *choice; choice++) {
        const char *separator = choice == option->choices ? "" : choice[1] ? ", " : " or ";
        buffer_printf(&expected, "%s'%s'", separator, *choice);
    }
    Status status = refuse(property, buffer_cstr(&expected), err);
    buffer_free(&expected);
    return status;
}

static Status parse_number(Arena *arena, const Option *option, const Property *property,
                           const Unit *units, const char *expected, int64_t *out, Error *err) {
    if (!parse_quantity(property->value, units, out)) return refuse(property, expected, err);
    if (!option->ranged || (*out >= option->min && *out <= option->max)) return OK;
    const char *unit = units == time_units ? " ms" : units == size_units ? " bytes" : "";
    return refuse(property,
                  *out < option->min
                      ? arena_printf(arena, "at least %" PRId64 "%s", option->min, unit)
                      : arena_printf(arena, "at most %" PRId64 "%s", option->max, unit),
                  err);
}

static Status parse_value(Arena *arena, const Option *option, const Property *property, void *field,
                          Error *err) {
    Str text = str_trim(str_of(property->value));
    switch (option->kind) {
    case OPTION_IGNORED: break;
    case OPTION_STRING: *(const char **)field = property->value; break;
    case OPTION_BOOL:
        *(bool *)field = str_equal_nocase(text, STR("true"));
        if (!*(bool *)field && !str_equal_nocase(text, STR("false")))
            return refuse(property, "'true' or 'false'", err);
        break;
    case OPTION_INT:
        return parse_number(arena, option, property, no_units, "a whole number", field, err);
    case OPTION_DURATION:
        return parse_number(arena, option, property, time_units,
                            "a duration such as '500 ms', '10 s' or '5 min'", field, err);
    case OPTION_BYTES:
        return parse_number(arena, option, property, size_units, "a size such as '64kb' or '128mb'",
                            field, err);
    case OPTION_DOUBLE: {
        if (double_parse(text, field) != PARSE_OK) return refuse(property, "a number", err);
        double value = *(double *)field;
        if (option->ranged && !(value >= (double)option->min && value <= (double)option->max))
            return refuse(
                property,
                arena_printf(arena, "from %" PRId64 " to %" PRId64, option->min, option->max), err);
        break;
    }
    case OPTION_CHOICE: return parse_choice(option, property, field, err);
    case OPTION_LIST: {
        StringList list = {0};
        for (Str item; str_split(&text, ';', &item);)
            if (str_trim(item).size) LIST_PUSH(arena, &list, arena_cstr(arena, str_trim(item)));
        *(StringList *)field = list;
        break;
    }
    }
    return OK;
}

static void use_family(Properties *properties, Str start) {
    for (size_t i = 0; i < properties->pairs.count; i++) {
        Property *property = &properties->pairs.items[i];
        if (str_starts_with(str_of(property->key), start)) property->used = true;
    }
}

static void remark_if_unportable(const Option *option, const Property *property) {
    if (option->only_in_weir)
        remark_unportable(property->key_span, NULL, "'%s' is an option of weir's own",
                          property->key);
    if (option->weir_choice && same_choice(option->weir_choice, property->value))
        remark_unportable(property->value_span, NULL, "'%s' is a value of weir's own",
                          option->weir_choice);
}

/* Under review, a bad value counts as none. */
static bool is_forgiven_value(Arena *arena, const Option *option, const Property *property,
                              const Properties *properties, Error *err) {
    if (!remarks_of(properties->span) || option->required) return false;
    union {
        int64_t number;
        StringList list;
    } field;
    return parse_value(arena, option, property, &field, err) != OK && is_forgiven(properties, err);
}

Status options_parse(Arena *arena, const Option *options, const char *prefix,
                     Properties *properties, void *config, Error *err) {
    for (const Option *option = options; option->key; option++) {
        const char *key = arena_printf(arena, "%s%s", prefix, option->key);
        if (key[strlen(key) - 1] == '*') {
            use_family(properties, (Str){key, strlen(key) - 1});
            continue;
        }
        const Property *property = properties_take(arena, properties, key);
        if (option->alias) {
            const char *alias = arena_printf(arena, "%s%s", prefix, option->alias);
            const Property *older = properties_take(arena, properties, alias);
            if (!property) property = older;
        }
        if (!property && option->required) {
            error_describe(err, ERR_SQL, properties->span, "the option '%s' is required", key);
            if (option->doc) error_hint(err, "'%s': %s", key, option->doc);
            return ERR_SQL;
        }
        if (property) remark_if_unportable(option, property);
        if (property && is_forgiven_value(arena, option, property, properties, err))
            property = NULL;
        Property fallback = {.key = key, .value = option->fallback};
        if (!property && option->fallback) property = &fallback;
        if (property)
            TRY(parse_value(arena, option, property, (char *)config + option->offset, err));
    }
    return OK;
}
