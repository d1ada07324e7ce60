/* dialect.h: how one tool lays out its change events. */
#pragma once

#include "format/json/config.h"
#include "format/name_pattern.h"

typedef enum { EFFECT_INSERT, EFFECT_UPDATE, EFFECT_DELETE, EFFECT_NONE, EFFECT_UNUSABLE } Effect;

typedef struct {
    const char *names[7]; /* NULL after the last. */
    Effect effect;
    const char *why_unusable;
} Operation;

/* Where the value of a Metadata row lies. A timestamp counts milliseconds, or else seconds. */
typedef struct {
    const char *path[2]; /* A member of the event, then perhaps a member of that. */
    bool beside_event;   /* It is a member of the record, even when the event is wrapped. */
    bool in_seconds;
} MetadataSource;

typedef struct {
    const char *operation_key, *new_key, *old_key;
    const char *wrapper_key;     /* The event may lie under this member. Or NULL. */
    const Operation *operations; /* The usual ones first; the last has no names. */
    bool has_many_rows;          /* The new and the old rows are arrays, of one length. */
    /* An old row has only the columns that changed, and a deleted one lies under new_key. */
    bool old_is_partial;
    const char *without_old;       /* The hint for an event that lacks its old row. */
    const MetadataSource *sources; /* Parallel to Format.metadata. */
    JsonWrapper wrappers[2];       /* To write an insert, and a delete. An update is both. */
} Dialect;

/* Admits the events in which the member `key` matches. */
typedef struct {
    const char *key;
    const NamePattern *pattern;
} EventFilter;

typedef struct {
    JsonConfig json;
    const Dialect *dialect;
    LIST(EventFilter) filters;
} CdcConfig;

/* What dialects have in common. */
#define EMPTIES_TABLE "removes all rows of a table without listing them"
#define NEEDS_FULL_BINLOG "in MySQL, set binlog_row_image to FULL"
extern const Type COLUMN_NAMES_TYPE;

extern const Dialect debezium_dialect; /* Its events also come as Avro. */

static ALWAYS_INLINE bool operation_is_named(const char *known, Str name) {
    size_t same = 0;
    while (same < name.size && known[same] && known[same] == name.data[same]) same++;
    return same == name.size && !known[same];
}

static ALWAYS_INLINE const Operation *dialect_operation(const Dialect *dialect, Str name) {
    static const Operation unknown = {{NULL}, EFFECT_UNUSABLE, "has no known meaning"};
    for (const Operation *operation = dialect->operations; *operation->names; operation++)
        for (const char *const *known = operation->names; *known; known++)
            if (operation_is_named(*known, name)) return operation;
    return &unknown;
}

/* Gives the cause for an event with EFFECT_UNUSABLE. */
COLD Status dialect_refuse(const Dialect *dialect, const Operation *operation, Str name,
                           Error *err);

/* Completes the configuration, and checks it as that of the json format. */
MUST_USE Status cdc_check(Arena *arena, const FormatSpec *spec, const Dialect *dialect,
                          CdcConfig *config, const Properties *properties, Error *err);

/* The configuration starts with a CdcConfig. */
Decoder *cdc_open_decoder(const FormatSpec *spec, const Demand *demand, const Reporter *reporter);
