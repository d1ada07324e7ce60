/* The two loops of a group: over its lines, and over the values of one key. */
#include "format/json/group.h"
#include "format/json/plain.h"

/* Costs count in what one line saves by fitting a shape. */
enum { COST_OF_LEARNING = 16, MOST_SPENT = 1024, LINES_UNTIL_RETRY = 8192 };

#define FOR_EACH_LINE(line, lines)                                                                 \
    for (JsonLineSet rest = (lines), line; rest && ((line) = (size_t)__builtin_ctzll(rest), true); \
         rest &= rest - 1)

static ALWAYS_INLINE const JsonToken *try_shape(JsonGroup *group, JsonKnownShape *known,
                                                size_t line) {
    JsonReader *reader = group->reader;
    const JsonToken *end = json_shape_match(&known->shape, &reader->walk, reader->keys->none,
                                            group->lines[line], &group->starts, line);
    if (LIKELY(end)) known->lines |= (JsonLineSet)1 << line;
    return end;
}

static ALWAYS_INLINE void blend(uint32_t *restrict colons, const uint32_t *restrict starts,
                                uint32_t token, const uint32_t *restrict chosen) {
    for (size_t i = 0; i < JSON_GROUP_LINES; i++)
        colons[i] ^= (colons[i] ^ (starts[i] + token)) & chosen[i];
}

/* Notes in the tracks where the lines that have fitted the shape have their keys. */
static void note_spots(JsonGroup *group, JsonKnownShape *known) {
    enum { FEW_LINES = 6 };
    JsonLineSet lines = known->lines;
    if (!lines) return;
    known->lines = 0;
    bool are_few = __builtin_popcountll(lines) <= FEW_LINES;
    uint32_t chosen[JSON_GROUP_LINES];
    if (!are_few)
        for (size_t i = 0; i < JSON_GROUP_LINES; i++) chosen[i] = (uint32_t) - (lines >> i & 1);
    const JsonSpot *spots = (const JsonSpot *)known->spots.data;
    for (size_t i = 0, count = known->spots.size / sizeof *spots; i < count; i++) {
        JsonSpot spot = spots[i];
        const uint32_t *starts = group->starts.of[spot.stretch];
        spot.track->present |= lines;
        if (are_few) {
            FOR_EACH_LINE(line, lines) spot.track->colons[line] = starts[line] + spot.token;
        } else {
            blend(spot.track->colons, starts, spot.token, chosen);
        }
    }
}

/* Room for one more shape, if need be that of the one that fits least often. */
static JsonKnownShape *spare_shape(JsonGroup *group) {
    if (group->shape_count < JSON_GROUP_SHAPES)
        group->shapes[group->shape_count++] = ARENA_NEW(&group->reader->nodes, JsonKnownShape);
    group->last_fit = group->shape_count - 1;
    note_spots(group, group->shapes[group->last_fit]);
    return group->shapes[group->last_fit];
}

static ALWAYS_INLINE const JsonToken *walk_line(JsonGroup *group, size_t line) {
    JsonWalk *walk = &group->reader->walk;
    const JsonToken *end = SIMD_NAME(json_walk)(walk, group->reader->keys, group->lines[line]);
    if (UNLIKELY(!end)) return NULL;
    const char *text = walk->index.text;
    const JsonToken *tokens = walk->index.tokens;
    JsonLineSet bit = (JsonLineSet)1 << line;
    for (JsonTrack *track = group->tracks, *last = group->tracks_end; track < last; track++) {
        const JsonToken *colon = *track->place;
        track->colons[line] = (uint32_t)(((uintptr_t)colon - (uintptr_t)tokens) / sizeof *colon);
        track->present |= colon ? bit : 0;
        /* The places inside a ROW are stale unless its value is an object. */
        if (track->inner && (!colon || text[colon[1]] != '{')) track += track->inner;
    }
    return end;
}

static NOINLINE const JsonToken *scan_other_line(JsonGroup *group, size_t line) {
    for (size_t i = 0; i < group->shape_count; i++) {
        JsonKnownShape *known = group->shapes[i];
        const JsonToken *end = i == group->last_fit ? NULL : try_shape(group, known, line);
        if (!end) continue;
        group->last_fit = i ? i - 1 : 0;
        group->shapes[i] = group->shapes[group->last_fit];
        group->shapes[group->last_fit] = known;
        group->spent += (int64_t)i; /* Those that were tried in vain. */
        return end;
    }
    const JsonToken *end = walk_line(group, line);
    if (end) json_group_learn(group, line, spare_shape(group));
    group->spent += COST_OF_LEARNING;
    return end;
}

static ALWAYS_INLINE size_t scan_lines(JsonGroup *group, size_t most, bool by_shape) {
    JsonReader *reader = group->reader;
    size_t line = 0;
    for (; line < most && reader->next_line; line++) {
        group->lines[line] = reader->next_line;
        const JsonToken *end = NULL;
        if (by_shape && LIKELY(group->shape_count))
            end = try_shape(group, group->shapes[group->last_fit], line);
        if (UNLIKELY(!end)) end = by_shape ? scan_other_line(group, line) : walk_line(group, line);
        if (UNLIKELY(!end || !json_end_line(reader, end))) {
            reader->next_line = NULL;
            break;
        }
        group->lines[line + 1] = end + 1;
    }
    return line;
}

size_t SIMD_NAME(json_group_scan)(JsonGroup *group, size_t most) {
    for (JsonTrack *track = group->tracks; track < group->tracks_end; track++) track->present = 0;
    bool by_shape = group->spent < MOST_SPENT;
    size_t count = by_shape ? scan_lines(group, most, true) : scan_lines(group, most, false);
    for (size_t i = 0; i < group->shape_count; i++) note_spots(group, group->shapes[i]);
    group->spent = MAX(group->spent - (int64_t)count, 0);
    if (by_shape && group->spent >= MOST_SPENT) group->spent += LINES_UNTIL_RETRY;
    return count;
}

/* Each of these loops returns the lines whose values it has left. */

static ALWAYS_INLINE JsonValue value_of(const char *text, const JsonToken *colon) {
    return (JsonValue){colon, json_after(text, colon)};
}

#define PLAIN_LOOP(name, T)                                                                        \
    static JsonLineSet convert_##name(const JsonGroup *group, const JsonTrack *track,              \
                                      JsonLineSet lines) {                                         \
        const char *text = group->reader->walk.index.text;                                         \
        const JsonToken *tokens = group->reader->walk.index.tokens;                                \
        JsonNode *node = track->node;                                                              \
        T(*slots) = COLUMN_VALUES(T, track->column) + group->first_row;                            \
        JsonLineSet left = 0;                                                                      \
        FOR_EACH_LINE(line, lines)                                                                 \
        if (UNLIKELY(!plain_##name(text, node, value_of(text, tokens + track->colons[line]),       \
                                   &slots[line])))                                                 \
            left |= (JsonLineSet)1 << line;                                                        \
        return left;                                                                               \
    }
JSON_PLAIN_KINDS(PLAIN_LOOP)

/* The tracks that follow have the members. */
static JsonLineSet convert_row(const JsonGroup *group, JsonTrack *track, JsonLineSet lines) {
    const JsonIndex *index = &group->reader->walk.index;
    JsonLineSet left = 0;
    FOR_EACH_LINE(line, lines)
    if (UNLIKELY(index->text[index->tokens[track->colons[line] + 1]] != '{'))
        left |= (JsonLineSet)1 << line;
    track->objects = lines & ~left;
    track->node->objects += (size_t)__builtin_popcountll(track->objects);
    return left;
}

static JsonLineSet convert_plain(const JsonGroup *group, JsonTrack *track, JsonLineSet lines) {
#define PLAIN_CASE(name, T)                                                                        \
    case JSON_PLAIN_##name: return convert_##name(group, track, lines);
    switch (track->node->plain) {
        JSON_PLAIN_KINDS(PLAIN_CASE)
    case JSON_NOT_PLAIN: break;
    }
    return track->node->keys ? convert_row(group, track, lines) : lines;
}

JsonLineSet SIMD_NAME(json_convert_track)(JsonGroup *group, JsonTrack *track, JsonLineSet lines) {
    JsonLineSet left = convert_plain(group, track, lines);
    json_set_valid(track->column, group->first_row, lines & ~left);
    JsonReader *reader = group->reader;
    JsonNode *node = track->node;
    JsonLineSet failed = 0;
    FOR_EACH_LINE(line, left) {
        JsonValue value =
            value_of(reader->walk.index.text, reader->walk.index.tokens + track->colons[line]);
        if (*value.start != 'n' &&
            node->read_other(reader, node, value, track->column, group->first_row + line) != OK)
            failed |= (JsonLineSet)1 << line;
    }
    return failed;
}
