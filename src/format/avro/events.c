#include "format/avro/events.h"

#include "format/cdc/dialect.h"

enum { BEFORE, AFTER, OPERATION, EVENT_FIELDS };

const Type *event_type(Arena *arena, const Type *row) {
    row = type_with_not_null(arena, row, false);
    Field fields[] = {{"before", row}, {"after", row}, {"op", &STRING_TYPE}};
    return type_with_not_null(arena, type_row(arena, fields, EVENT_FIELDS), false);
}

Demand event_demand(Arena *arena, Demand of_row) {
    Demand fields[] = {of_row, of_row, {.needed = true}};
    return (Demand){.needed = true, .fields = arena_copy(arena, fields, sizeof fields)};
}

static Str operation_name(const Column *events, size_t index) {
    return COLUMN_VALUES(Str, &events->children[OPERATION])[index];
}

static const Operation *operation_of(const Column *events, size_t index) {
    return dialect_operation(&debezium_dialect, operation_name(events, index));
}

static bool uses(Effect effect, size_t side) {
    return effect == EFFECT_UPDATE || effect == (side == BEFORE ? EFFECT_DELETE : EFFECT_INSERT);
}

Status event_check(const Column *events, size_t index, Error *err) {
    if (!column_is_valid(&events->children[OPERATION], index))
        return error_set(err, ERR_DATA, NO_SPAN, "the Debezium event has no \"op\"");
    const Operation *operation = operation_of(events, index);
    if (operation->effect == EFFECT_UNUSABLE)
        return dialect_refuse(&debezium_dialect, operation, operation_name(events, index), err);
    for (size_t side = BEFORE; side <= AFTER; side++) {
        if (!uses(operation->effect, side) || column_is_valid(&events->children[side], index))
            continue;
        error_describe(err, ERR_DATA, NO_SPAN, "the Debezium event has no \"%s\"",
                       events->type->fields[side].name);
        if (side == BEFORE) error_hint(err, "%s", debezium_dialect.without_old);
        return ERR_DATA;
    }
    return OK;
}

void events_unfold(Arena *arena, const Column *events, const Demand *demand, Decoded *decoded) {
    static const uint8_t changes[][2] = {
        [EFFECT_INSERT] = {[AFTER] = CHANGE_INSERT},
        [EFFECT_UPDATE] = {CHANGE_UPDATE_BEFORE, CHANGE_UPDATE_AFTER},
        [EFFECT_DELETE] = {CHANGE_DELETE},
    };
    size_t room = 2 * decoded->rows;
    Column rows =
        column_builder(arena, events->type->fields[AFTER].type, &demand->fields[AFTER], room);
    Decoded out = {.columns = rows.children,
                   .changes = arena_alloc(arena, room),
                   .positions = arena_alloc(arena, room * sizeof(int64_t))};
    for (size_t i = 0; i < decoded->rows; i++) {
        Effect effect = operation_of(events, i)->effect;
        for (size_t side = BEFORE; side <= AFTER; side++) {
            if (!uses(effect, side)) continue;
            column_set_from(arena, &rows, out.rows, &events->children[side], i);
            out.changes[out.rows] = changes[effect][side];
            out.positions[out.rows++] = decoded->positions[i];
        }
    }
    column_resize(arena, &rows, out.rows);
    *decoded = out;
}

Column events_of(Arena *arena, const Type *event, const Batch *in) {
    Column events = column_flat(arena, event, in->rows), *parts = events.children;
    for (size_t side = BEFORE; side <= AFTER; side++)
        parts[side] = (Column){event->fields[side].type, in->rows,
                               .validity = bitmap_make(arena, in->rows, false),
                               .children = (Column *)in->columns};
    parts[OPERATION] = column_flat(arena, &STRING_TYPE, in->rows);
    for (size_t row = 0; row < in->rows; row++) {
        bool retracts = change_retracts(batch_change(in, row));
        bitmap_set(parts[retracts ? BEFORE : AFTER].validity, row);
        COLUMN_VALUES(Str, &parts[OPERATION])[row] = retracts ? STR("d") : STR("c");
    }
    return events;
}
