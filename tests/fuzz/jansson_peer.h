/* jansson_peer.h: Jansson, as the independent judge of what weir makes of JSON. */
#pragma once

#include "column/column.h"
#include "fuzz.h"

#include <jansson.h>

typedef struct {
    json_t *value;     /* Lives as long as the arena. NULL if Jansson refuses the text. */
    bool is_malformed; /* It does, and not for one of the things that Flink lets pass. */
    bool has_more;     /* Something but white space follows the value. */
} Judgement;

/* Of the value that the text starts with. */
Judgement jansson_judge(Arena *arena, Str text);
/* Wherever the JSON has the very type of the column, expects its value there. */
void expect_as_jansson(const Column *column, size_t row, const json_t *json);
