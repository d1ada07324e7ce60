/* path.h: JSON paths, in the dialect that Flink takes from Jayway's JsonPath.
 *
 *   [strict|lax] $ .key ['key'] [2] [-1] [0,2] [1:3] .* [*] ..key .length()
 *   [?(@.a > 1 && (@.b == 'x' || !@.c))]
 */
#pragma once

#include "base/error.h"
#include "function/json/document.h"

typedef struct JsonStep JsonStep;

typedef struct {
    const JsonStep *steps;
    size_t root_operands; /* Those in its filters that start with $. */
    bool malformed;       /* Every use of it is an error, for ON ERROR to deal with. */
    bool lax;
    bool plural; /* It gives a list of any length, rather than one value or none. */
} JsonPath;

/* Fails only for what Flink would run and weir cannot. Keeps views of the padded `text`. */
MUST_USE Status json_path_compile(Arena *arena, Str text, JsonPath *out, Error *err);

/* Set `arena` and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    LIST(const JsonNode *) nodes;
    bool missed; /* The part of the path that names one place led nowhere. */
    size_t visits_left;
} JsonMatches;

/* Steps such as [0,0] and ..* multiply, so a search may make only so many visits to values. */
enum { JSON_PATH_VISITS = 10000000, JSON_PATH_VISITS_PER_VALUE = 100 };

/* False if it needs more. */
MUST_USE bool json_path_find(const JsonPath *path, const JsonNode *root, JsonMatches *matches);
