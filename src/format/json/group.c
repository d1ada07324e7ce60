#include "format/json/group.h"

static size_t count_tracks(const JsonNode *row) {
    size_t count = row->child_count;
    for (size_t i = 0; i < row->child_count; i++)
        if (row->children[i].keys) count += count_tracks(&row->children[i]);
    return count;
}

static void add_tracks(JsonGroup *group, const JsonNode *row, const JsonTrack *parent) {
    for (size_t i = 0; i < row->child_count; i++) {
        JsonTrack *track = group->tracks_end++;
        *track = (JsonTrack){
            .place = &row->keys->places[i + 1], .node = &row->children[i], .parent = parent};
        if (track->node->keys) add_tracks(group, track->node, track);
        track->inner = (size_t)(group->tracks_end - track) - 1;
    }
}

JsonGroup *json_group_open(JsonReader *reader) {
    if (reader->fail_on_missing_field) return NULL;
    JsonGroup *group = ARENA_NEW(&reader->nodes, JsonGroup);
    group->reader = reader;
    group->tracks = group->tracks_end =
        ARENA_ARRAY(&reader->nodes, JsonTrack, count_tracks(&reader->root));
    add_tracks(group, &reader->root, NULL);
    group->scan = SIMD_PICK(json_group_scan);
    group->convert_track = SIMD_PICK(json_convert_track);
    return group;
}

void json_group_close(JsonGroup *group) {
    for (size_t i = 0; group && i < group->shape_count; i++) {
        buffer_free(&group->shapes[i]->shape.literals);
        buffer_free(&group->shapes[i]->spots);
    }
}

void json_group_learn(JsonGroup *group, size_t line, JsonKnownShape *known) {
    if (!json_shape_learn(&known->shape, &group->reader->walk.index, group->lines[line],
                          &group->starts, line))
        return;
    known->spots.size = 0;
    for (JsonTrack *track = group->tracks; track < group->tracks_end; track++) {
        if (!(track->present >> line & 1)) continue;
        size_t stretch = known->shape.stretch_count - 1;
        while (group->starts.of[stretch][line] > track->colons[line]) stretch--;
        JsonSpot spot = {track, (uint32_t)stretch,
                         track->colons[line] - group->starts.of[stretch][line]};
        buffer_add(&known->spots, (Str){(const char *)&spot, sizeof spot});
    }
}

/* `objects` are the lines that have the object in which the track's key belongs. */
static void note_absences(JsonGroup *group, const JsonTrack *track, JsonLineSet objects) {
    JsonLineSet absent = objects & ~track->present;
    if (!absent) return;
    JsonReader *reader = group->reader;
    size_t line = (size_t)__builtin_ctzll(absent);
    const JsonToken *object = track->parent
                                  ? reader->walk.index.tokens + track->parent->colons[line] + 1
                                  : group->lines[line];
    json_count_absences(reader, track->parent ? track->parent->node : &reader->root, track->node,
                        object, (size_t)__builtin_popcountll(absent));
}

JsonLineSet json_group_convert(JsonGroup *group, size_t count, Arena *arena, Column *column,
                               size_t first_row, Error *err) {
    JsonReader *reader = group->reader;
    json_reader_begin(reader, NULL, arena, err);
    group->first_row = first_row;
    JsonLineSet all = UINT64_MAX >> (JSON_GROUP_LINES - count);
    JsonLineSet failed = 0;
    reader->root.objects += count;
    json_set_valid(column, first_row, all);
    for (JsonTrack *track = group->tracks; track < group->tracks_end; track++) {
        const JsonTrack *parent = track->parent;
        track->column = &(parent ? parent->column : column)->children[track->node->field];
        note_absences(group, track, parent ? parent->objects : all);
        track->objects = 0;
        track->failed =
            track->present & all ? group->convert_track(group, track, track->present & all) : 0;
        failed |= track->failed;
    }
    return failed;
}

Status json_group_finish(JsonGroup *group, size_t line, const Record *record) {
    JsonReader *reader = group->reader;
    reader->record = record;
    for (JsonTrack *track = group->tracks; track < group->tracks_end; track++)
        if (track->failed >> line & 1)
            TRY(json_read_after(reader, track->node,
                                reader->walk.index.tokens + track->colons[line], track->column,
                                group->first_row + line));
    return OK;
}
