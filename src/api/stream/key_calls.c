/* key_calls.c: what the callbacks of a process function do with their key's state and timers. */
#include "api/stream/process.h"
#include "base/clock.h"

static_assert(sizeof(weir_entry) == sizeof(MapEntry), "a map's entries are lent as they are");

weir_row weir_key_row(weir_key *key) {
    if (!key) return (weir_row){0};
    return caller_lend(&key->caller, key->spec->key_type,
                       keys_decode(&key->keys, &key->caller.call_arena, key->entry));
}

int64_t weir_now(weir_key *key, weir_clock clock) {
    if (!key) return WEIR_NO_TIME;
    return clock == WEIR_EVENT_TIME ? key->base.watermark : clock_wall_ms();
}

static Clock clock_of(weir_clock clock) {
    return clock == WEIR_EVENT_TIME ? CLOCK_OF_EVENTS : CLOCK_OF_WALL;
}

void weir_timer_set(weir_key *key, weir_clock clock, int64_t time) {
    if (!key) return;
    if (!key->spec->function.on_timer) {
        rows_mistake(&key->caller.rows, "weir_timer_set: the function has no .on_timer");
    } else if (time == WEIR_NO_TIME) {
        rows_mistake(&key->caller.rows, "weir_timer_set: the time is WEIR_NO_TIME");
    } else {
        key->timers_set++;
        keys_set_timer(&key->keys, key->entry, clock_of(clock), time);
    }
}

void weir_timer_cancel(weir_key *key, weir_clock clock, int64_t time) {
    if (key) keys_cancel_timer(&key->keys, key->entry, clock_of(clock), time);
}

/* NULL after a mistake. */
static const StateSlot *slot_at(weir_key *key, size_t state, const char *call) {
    if (!key) return NULL;
    if (state < key->spec->slots.count) return &key->spec->slots.items[state];
    rows_mistake(&key->caller.rows, "%s: there is no state %zu among the %zu of .states", call,
                 state, key->spec->slots.count);
    return NULL;
}

/* Zero after a mistake. `size` is the largest that the call was given. */
static Ref cell_at(weir_key *key, size_t state, CellKind kind, size_t size, const char *call) {
    static const char *const kinds[] = {"WEIR_VALUE", "WEIR_LIST", "WEIR_MAP"};
    const StateSlot *slot = slot_at(key, state, call);
    if (!slot) return 0;
    if (slot->kind != kind) {
        rows_mistake(&key->caller.rows, "%s: the state `%s` is a %s", call, slot->name,
                     kinds[slot->kind]);
    } else if (size > CELL_MAX_BYTES) {
        rows_mistake(&key->caller.rows, "%s: %zu bytes are more than the limit of 1 GiB", call,
                     size);
    } else {
        return keys_value(key->entry) + slot->offset;
    }
    return 0;
}

static weir_text lent(Str bytes) {
    return (weir_text){bytes.data, bytes.size};
}

weir_text weir_value_get(weir_key *key, size_t state) {
    Ref cell = cell_at(key, state, CELL_VALUE, 0, __func__);
    return lent(cell ? value_cell_get(key->keys.heap, cell) : (Str){0});
}

void weir_value_set(weir_key *key, size_t state, weir_text value) {
    Ref cell = cell_at(key, state, CELL_VALUE, value.size, __func__);
    if (cell && value.data) value_cell_set(key->keys.heap, cell, str_of_text(value));
    if (cell && !value.data) value_cell_clear(key->keys.heap, cell);
}

void *weir_value_edit(weir_key *key, size_t state, size_t size) {
    Ref cell = cell_at(key, state, CELL_VALUE, size, __func__);
    if (!key || size > CELL_MAX_BYTES) return NULL;
    Str held = cell ? value_cell_get(key->keys.heap, cell) : (Str){0};
    if (cell && (!held.data || held.size == size))
        return value_cell_edit(key->keys.heap, cell, size);
    if (cell && rows_mistake(&key->caller.rows, "weir_value_edit: `%s` holds %zu bytes, not %zu",
                             key->spec->slots.items[state].name, held.size, size))
        error_hint(key->caller.rows.error, "read an older layout with weir_value_get, and replace "
                                           "it with weir_value_set");
    return arena_zeroed(&key->caller.call_arena, size);
}

void weir_list_add(weir_key *key, size_t state, weir_text item) {
    Ref cell = cell_at(key, state, CELL_LIST, item.size, __func__);
    if (cell) list_cell_add(key->keys.heap, cell, str_of_text(item));
}

size_t weir_list_count(weir_key *key, size_t state) {
    Ref cell = cell_at(key, state, CELL_LIST, 0, __func__);
    return cell ? list_cell_count(key->keys.heap, cell) : 0;
}

weir_text weir_list_get(weir_key *key, size_t state, size_t index) {
    Ref cell = cell_at(key, state, CELL_LIST, 0, __func__);
    return lent(cell ? list_cell_get(key->keys.heap, cell, index) : (Str){0});
}

static MapCell map_of(weir_key *key, Ref cell) {
    return (MapCell){key->keys.heap, key->map_type, cell, &key->caller.call_arena};
}

void weir_map_put(weir_key *key, size_t state, weir_text name, weir_text value) {
    Ref cell = cell_at(key, state, CELL_MAP, MAX(name.size, value.size), __func__);
    if (cell) map_cell_put(map_of(key, cell), str_of_text(name), str_of_text(value));
}

weir_text weir_map_get(weir_key *key, size_t state, weir_text name) {
    Ref cell = cell_at(key, state, CELL_MAP, name.size, __func__);
    return lent(cell ? map_cell_get(map_of(key, cell), str_of_text(name)) : (Str){0});
}

void weir_map_remove(weir_key *key, size_t state, weir_text name) {
    Ref cell = cell_at(key, state, CELL_MAP, name.size, __func__);
    if (cell) map_cell_remove(map_of(key, cell), str_of_text(name));
}

size_t weir_map_entries(weir_key *key, size_t state, const weir_entry **entries) {
    Ref cell = cell_at(key, state, CELL_MAP, 0, __func__);
    if (entries) *entries = cell ? (const weir_entry *)map_cell_copy(map_of(key, cell)) : NULL;
    return cell ? map_cell_count(map_of(key, cell)) : 0;
}

void weir_clear(weir_key *key, size_t state) {
    const StateSlot *slot = slot_at(key, state, __func__);
    if (!slot) return;
    Ref cell = keys_value(key->entry) + slot->offset;
    switch (slot->kind) {
    case CELL_VALUE: value_cell_clear(key->keys.heap, cell); break;
    case CELL_LIST: list_cell_clear(key->keys.heap, cell); break;
    case CELL_MAP: map_cell_clear(map_of(key, cell)); break;
    }
}
