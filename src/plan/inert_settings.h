/* inert_settings.h: Flink's settings that a script may keep, although weir does nothing with them.
 */
#pragma once

#include "base/option.h"

/* Marks them as used. Refuses one whose value would change Flink's results. */
MUST_USE Status inert_settings_accept(Arena *arena, Properties *properties, Error *err);
