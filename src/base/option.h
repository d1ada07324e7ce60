/* option.h: 'key' = 'value' pairs, and the tables that turn them into checked structs.
 *
 * One table of Option rows drives parsing, defaults, the hint for an unknown key and the reference
 * page, so the code that uses a configuration parses nothing.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *key, *value;
    Span key_span, value_span;
    bool used;
} Property;

/* The pairs of a WITH clause, a hint or a session, in the order written. A zeroed one is empty. */
typedef struct {
    LIST(Property) pairs;
    LIST(const char *) known; /* Keys that were asked for: the candidates for a misspelling. */
    Span span;                /* Where to point when a key is missing. */
} Properties;

/* Adds a pair, or replaces the one with that key. The strings are borrowed. */
void properties_set(Arena *arena, Properties *properties, Property property);
bool properties_remove(Properties *properties, const char *key);
Property *properties_find(const Properties *properties, const char *key); /* Or NULL. */
/* As properties_find, and counts the key as known and used. */
Property *properties_take(Arena *arena, Properties *properties, const char *key);
Properties properties_copy(Arena *arena, const Properties *properties); /* With nothing used. */
/* The place of a key's value, or of the whole clause when the key is not set. */
Span properties_span(const Properties *properties, const char *key);
/* Refuses the first pair that nobody used. `owner` completes "... is not an option of ". */
MUST_USE Status properties_check_used(const Properties *properties, const char *owner, Error *err);

/* Whether a key's value must never be shown: passwords, tokens, private keys, JAAS. */
bool property_is_secret(Str key);

typedef enum {
    OPTION_IGNORED, /* Accepted, and known to have no bearing on results. */
    OPTION_STRING,
    OPTION_BOOL,
    OPTION_INT,
    OPTION_DOUBLE,
    OPTION_DURATION,
    OPTION_BYTES,
    OPTION_CHOICE,
    OPTION_LIST,
} OptionKind;

typedef LIST(const char *) StringList;

void strings_sort_distinct(StringList *strings);

/* An option that is unset and has no fallback leaves its field as the caller initialised it. */
typedef struct {
    const char *key;   /* An ignored key that ends in '*' stands for every key with that start. */
    const char *alias; /* An older spelling. */
    OptionKind kind;
    size_t offset;
    const char *const *choices; /* NULL-terminated; matched in any case, '_' and '-' alike. */
    const char *fallback;
    bool required;
    bool ranged; /* Numbers must lie in [min, max]. */
    int64_t min, max;
    bool only_in_weir;       /* Flink has no such option. */
    const char *weir_choice; /* Or NULL: the one of the choices that Flink lacks. */
    const char *doc;
} Option;

/* The offset of a field, which must have the type that its kind of option writes. */
#define OPTION_FIELD(Config, field, T) _Generic(((Config *)0)->field, T : offsetof(Config, field))
#define OPT_STRING(C, field) .kind = OPTION_STRING, .offset = OPTION_FIELD(C, field, const char *)
#define OPT_BOOL(C, field) .kind = OPTION_BOOL, .offset = OPTION_FIELD(C, field, bool)
#define OPT_INT(C, field) .kind = OPTION_INT, .offset = OPTION_FIELD(C, field, int64_t)
#define OPT_DOUBLE(C, field) .kind = OPTION_DOUBLE, .offset = OPTION_FIELD(C, field, double)
/* "10 s" as milliseconds, and "128mb" as bytes. */
#define OPT_DURATION(C, field) .kind = OPTION_DURATION, .offset = OPTION_FIELD(C, field, int64_t)
#define OPT_BYTES(C, field) .kind = OPTION_BYTES, .offset = OPTION_FIELD(C, field, int64_t)
/* Separated by semicolons. */
#define OPT_LIST(C, field) .kind = OPTION_LIST, .offset = OPTION_FIELD(C, field, StringList)
/* The field is an int or an enum, and receives the index of the choice. */
#define OPT_CHOICE(C, field, ...)                                                                  \
    .kind = OPTION_CHOICE, .offset = offsetof(C, field), .choices = (const char *const[]) {        \
        __VA_ARGS__, NULL                                                                          \
    }
#define OPT_RANGE(low, high) .ranged = true, .min = (low), .max = (high)

/* Fills `config` from the keys "<prefix><key>" and marks them used. The table ends in {0}. */
MUST_USE Status options_parse(Arena *arena, const Option *options, const char *prefix,
                              Properties *properties, void *config, Error *err);
