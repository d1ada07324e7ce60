/* group.h: up to 64 lines into as many rows, a column at a time.
 *
 * The lines are first scanned, which notes where each has each wanted key. Each column is then
 * converted in one loop that knows its type. A value that is bad, or calls for a warning, is left
 * until last, so that these are still reported in the order of the text.
 */
#pragma once

#include "format/json/node.h"
#include "format/json/shape.h"

enum { JSON_GROUP_SHAPES = 16 };

/* Sets the bits of `word`, moved up to start at `first`. */
static inline void json_set_valid(Column *column, size_t first, uint64_t word) {
    uint64_t *at = &column->validity[first / 64];
    uint64_t beyond = word >> 1 >> (63 - first % 64);
    at[0] |= word << first % 64;
    if (beyond) at[1] |= beyond;
}

/* A bit for each line of the group. */
typedef uint64_t JsonLineSet;

/* A wanted key that is not inside a collection. Those of a ROW follow it. */
typedef struct JsonTrack JsonTrack;
struct JsonTrack {
    JsonLineSet present;
    uint32_t colons[JSON_GROUP_LINES]; /* In the lines that have it: its index among the tokens. */
    const JsonToken *const *place;     /* Where a walk notes it. */
    size_t inner;                      /* How many tracks lie inside it. */
    JsonNode *node;
    const JsonTrack *parent; /* NULL for a column of the table. */
    Column *column;
    JsonLineSet objects; /* Of a ROW: where its value is one. */
    JsonLineSet failed;
};

/* Where the lines of one shape have a key. */
typedef struct {
    JsonTrack *track;
    uint32_t stretch, token;
} JsonSpot;

typedef struct {
    JsonShape shape;
    Buffer spots;      /* Of JsonSpot. */
    JsonLineSet lines; /* Those that fit, and are not yet noted in the tracks. */
} JsonKnownShape;

typedef struct JsonGroup JsonGroup;
struct JsonGroup {
    JsonReader *reader;
    JsonTrack *tracks, *tracks_end;
    size_t first_row;
    const JsonToken *lines[JSON_GROUP_LINES + 1]; /* The first token of each, and after the last. */
    JsonKnownShape *shapes[JSON_GROUP_SHAPES];    /* Those that fit more often move to the front. */
    size_t shape_count, last_fit;
    JsonStarts starts;
    /* What shapes have cost beyond what they saved. Past a limit, lines are walked. */
    int64_t spent;
    /* Scans up to `most` of the lines that json_reader_begin_lines has indexed, and counts them. */
    size_t (*scan)(JsonGroup *group, size_t most);
    JsonLineSet (*convert_track)(JsonGroup *group, JsonTrack *track, JsonLineSet lines);
};

/* NULL if the reader must see each line on its own. The group lives in the reader's arena. */
JsonGroup *json_group_open(JsonReader *reader);
void json_group_close(JsonGroup *group);

static inline JsonLine json_group_line(const JsonGroup *group, size_t line) {
    return json_line_between(group->lines[line], group->lines[line + 1] - 1);
}

static inline const char *json_group_line_start(const JsonGroup *group, size_t line) {
    return group->reader->walk.index.text + *group->lines[line];
}

/* Converts the first `count` of the lines just scanned into the rows from `first_row`, as
 * json_reader_store would. Returns those that must then be given to json_group_finish, in order. */
JsonLineSet json_group_convert(JsonGroup *group, size_t count, Arena *arena, Column *column,
                               size_t first_row, Error *err);
MUST_USE Status json_group_finish(JsonGroup *group, size_t line, const Record *record);

/* For group.c and group_simd.c alone. */

SIMD_DECLARE(size_t, json_group_scan, (JsonGroup * group, size_t most));
/* Returns the lines whose values failed. */
SIMD_DECLARE(JsonLineSet, json_convert_track,
             (JsonGroup * group, JsonTrack *track, JsonLineSet lines));
/* Takes the shape of the line that was just walked. */
void json_group_learn(JsonGroup *group, size_t line, JsonKnownShape *known);
