/* named_zone.h: zones that a function's argument or a date's text names. */
#pragma once

#include "base/zone.h"
#include "function/text/memo.h"

/* Also takes Java's old short ids, such as PST. NULL if there is no such zone. */
const Zone *named_zone_load(Arena *arena, Str name);

typedef struct {
    const Zone *zone;
    ZoneCache cache;
} NamedZone;

/* Looks up the names of one batch. Set `memo` and leave the rest zeroed. */
typedef struct {
    Memo *memo;
    Str last_name;
    NamedZone *last;
} ZoneFinder;

/* NULL if there is no such zone. The result lasts until the finder's next. */
NamedZone *named_zone_find(ZoneFinder *finder, const Call *call, Str name);
