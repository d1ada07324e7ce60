#include "api/arrow/import.h"

#include "api/arrow/export.h"
#include "base/calendar.h"
#include "base/decimal.h"

#include <math.h>

enum { VIEW_BYTES = 16, VIEW_INLINE_BYTES = 12 };

/* The slots of an array that a column is made of: a run of them, or a list. */
typedef struct {
    size_t count;
    int64_t start;
    const int64_t *list;
    uint64_t *live; /* A clear bit is a NULL, whose slot means nothing. */
} Slots;

/* One array on its way into one column. */
typedef struct {
    Arena *arena;
    const ArrowReader *reader;
    const struct ArrowArray *array;
    const Demand *demand;
    Slots slots;
    Error *err;
} Reading;

static Status read_slots(Reading reading, Column *out);

/* Counts from the start of the array's buffers. */
static ALWAYS_INLINE int64_t slot_of(const Reading *r, size_t row) {
    return r->array->offset + (r->slots.list ? r->slots.list[row] : r->slots.start + (int64_t)row);
}

/* Arrow does not promise alignment, so values are read by memcpy. */
static ALWAYS_INLINE const char *value_at(const Reading *r, size_t row, size_t size) {
    return (const char *)r->array->buffers[1] + (size_t)slot_of(r, row) * size;
}

static ALWAYS_INLINE int128 integer_at(const ArrowReader *reader, const void *values, int64_t at) {
#define LOAD(T) (*(T *)memcpy(&(T){0}, (const char *)values + (size_t)at * sizeof(T), sizeof(T)))
    switch (reader->width) {
    case 1: return reader->is_unsigned ? (int128)LOAD(uint8_t) : LOAD(int8_t);
    case 2: return reader->is_unsigned ? (int128)LOAD(uint16_t) : LOAD(int16_t);
    case 4: return reader->is_unsigned ? (int128)LOAD(uint32_t) : LOAD(int32_t);
    case 8: return reader->is_unsigned ? (int128)LOAD(uint64_t) : LOAD(int64_t);
    case 16: return LOAD(int128);
    default: break;
    }
    at *= 2;
    int128 low = LOAD(int128);
    at++;
    /* What needs the high half is too large for any DECIMAL, and so is this. */
    return LOAD(int128) == -(low < 0) ? low : DECIMAL_POWERS[DECIMAL_MAX_DIGITS];
#undef LOAD
}

static bool bit_at(const void *bits, int64_t at) {
    return ((const uint8_t *)bits)[at / 8] >> (at % 8) & 1;
}

static COLD Status refuse_value(const Reading *r, size_t row, const char *why) {
    error_describe(r->err, ERR_DATA, NO_SPAN, "the value does not fit %s: %s",
                   type_name(r->reader->type).text, why);
    error_hint(r->err, "round or convert it before it is handed over");
    error_at_row(r->err, row);
    return ERR_DATA;
}

static COLD Status refuse_slot(const Reading *r, size_t row) {
    error_describe(r->err, ERR_DATA, NO_SPAN, "an Arrow offset or index points outside its array");
    error_at_row(r->err, row);
    return ERR_DATA;
}

/* Checks the slots, and takes the array's NULLs out of the live ones. */
static Status find_live(Reading *r) {
    const struct ArrowArray *array = r->array;
    Slots *slots = &r->slots;
    if (slots->list || slots->start < 0 || slots->start + (int64_t)slots->count > array->length)
        FOR_EACH_BIT (row, slots->live, slots->count)
            if ((uint64_t)(slot_of(r, row) - array->offset) >= (uint64_t)array->length)
                return refuse_slot(r, row);
    if (r->reader->layout == LAYOUT_RUNS || !array->null_count || !array->buffers[0]) return OK;
    uint64_t *live = bitmap_make(r->arena, slots->count, false);
    FOR_EACH_BIT (row, slots->live, slots->count)
        live[row / 64] |= (uint64_t)bit_at(array->buffers[0], slot_of(r, row)) << (row % 64);
    slots->live = bitmap_all(live, slots->count) ? NULL : live;
    return OK;
}

/* Values of a fixed size ---------------------------------------------------------------------- */

static bool can_be_shared(const Reading *r) {
    const ArrowReader *reader = r->reader;
    bool in_millis = reader->per_second == 1000 && reader->type->kind != TYPE_DATE &&
                     reader->type->kind != TYPE_TIME && type_storage(reader->type) == STORAGE_I64;
    bool is_same =
        reader->layout == LAYOUT_PLAIN || (reader->layout == LAYOUT_INTEGERS && in_millis);
    if (!is_same || r->slots.list) return false;
    /* Kernels may read past the last value, so the end of an array is copied. */
    int64_t after = r->array->length - r->slots.start - (int64_t)r->slots.count;
    return after * (int64_t)reader->width >= READ_PADDING &&
           (uintptr_t)value_at(r, 0, reader->width) % reader->width == 0;
}

static void read_plain(const Reading *r, Column *out) {
    size_t size = r->reader->width;
    if (!r->slots.list && !out->validity) {
        memcpy(out->values, value_at(r, 0, size), out->rows * size);
        return;
    }
    FOR_EACH_VALID (row, out)
        memcpy((char *)out->values + row * size, value_at(r, row, size), size);
}

/* These give why a value does not fit, or NULL. */

static const char *put_timestamp(Column *out, size_t row, int64_t value, int64_t per_second) {
    Timestamp time = {0};
    if (per_second == 1000000000) {
        time = (Timestamp){floor_div(value, 1000000), (int32_t)floor_mod(value, 1000000)};
    } else if (per_second == 1000000) {
        time = (Timestamp){floor_div(value, 1000), (int32_t)floor_mod(value, 1000) * 1000};
    } else if (__builtin_mul_overflow(value, per_second == 1 ? 1000 : 1, &time.millis)) {
        return "it is out of range";
    }
    int precision = out->type->precision;
    if (precision < 3) time.millis -= floor_mod(time.millis, (int64_t)POWERS_OF_TEN[3 - precision]);
    if (precision > 3) time.nanos -= time.nanos % (int32_t)POWERS_OF_TEN[9 - precision];
    timestamp_put(out, row, time);
    return NULL;
}

static const char *put_integer(const ArrowReader *reader, Column *out, size_t row, int128 value) {
    const Type *type = out->type;
    if (type_is_timestamp(type)) return put_timestamp(out, row, (int64_t)value, reader->per_second);
    if (type->kind == TYPE_DECIMAL) {
        COLUMN_VALUES(int128, out)[row] = value;
        return decimal_fits(value, type->precision) ? NULL : "it has too many digits";
    }
    if (type->kind == TYPE_DATE) {
        if ((int64_t)value % MILLIS_PER_DAY) return "it is not a whole day";
        value = (int64_t)value / MILLIS_PER_DAY;
    } else if (reader->per_second > 1000) {
        if ((int64_t)value % (reader->per_second / 1000)) return "it is finer than a millisecond";
        value = (int64_t)value / (reader->per_second / 1000);
    } else if (reader->per_second == 1) {
        value *= 1000;
    }
    if (type->kind == TYPE_TIME && (value < 0 || value >= MILLIS_PER_DAY))
        return "it is outside the day";
    bool fits;
    switch (type_storage(type)) {
    case STORAGE_I16: fits = (COLUMN_VALUES(int16_t, out)[row] = (int16_t)value) == value; break;
    case STORAGE_I32: fits = (COLUMN_VALUES(int32_t, out)[row] = (int32_t)value) == value; break;
    default: fits = (COLUMN_VALUES(int64_t, out)[row] = (int64_t)value) == value;
    }
    return fits ? NULL : "it is out of range";
}

static float float_of_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return half >> 15 ? -size : size;
}

static const char *put_value(const Reading *r, Column *out, size_t row) {
    const void *values = r->array->buffers[1];
    switch (r->reader->layout) {
    case LAYOUT_BITS: COLUMN_VALUES(uint8_t, out)[row] = bit_at(values, slot_of(r, row)); break;
    case LAYOUT_HALVES:
        COLUMN_VALUES(float, out)
        [row] = float_of_half((uint16_t)integer_at(r->reader, values, slot_of(r, row)));
        break;
    case LAYOUT_DAY_TIMES: {
        int32_t parts[2];
        memcpy(parts, value_at(r, row, sizeof parts), sizeof parts);
        COLUMN_VALUES(int64_t, out)[row] = parts[0] * MILLIS_PER_DAY + parts[1];
        break;
    }
    case LAYOUT_MONTH_DAY_NANOS: {
        ArrowInterval interval;
        memcpy(&interval, value_at(r, row, sizeof interval), sizeof interval);
        COLUMN_VALUES(int32_t, out)[row] = interval.months;
        return interval.days || interval.nanos ? "it has days or time, as a duration may" : NULL;
    }
    default:
        return put_integer(r->reader, out, row, integer_at(r->reader, values, slot_of(r, row)));
    }
    return NULL;
}

static Status read_values(const Reading *r, Column *out) {
    FOR_EACH_VALID (row, out) {
        const char *fault = put_value(r, out, row);
        if (UNLIKELY(fault)) return refuse_value(r, row, fault);
    }
    return OK;
}

/* Strings ------------------------------------------------------------------------------------- */

/* Bytes [start, end) of a buffer of `size`. Those too near its end to be padded are copied. */
static ALWAYS_INLINE bool find_bytes(const Reading *r, const char *buffer, int64_t size,
                                     int64_t start, int64_t end, Str *out) {
    if (UNLIKELY(start < 0 || end < start || end > size || (!buffer && end))) return false;
    *out = (Str){buffer ? buffer + start : "", (size_t)(end - start)};
    if (UNLIKELY(!buffer || size - end < READ_PADDING)) *out = arena_str(r->arena, *out);
    return true;
}

static bool find_view(const Reading *r, size_t row, Str *out) {
    const struct ArrowArray *array = r->array;
    struct {
        int32_t size, prefix, buffer, start;
    } view;
    memcpy(&view, value_at(r, row, VIEW_BYTES), VIEW_BYTES);
    if (view.size <= VIEW_INLINE_BYTES) {
        int64_t start = slot_of(r, row) * VIEW_BYTES + (int64_t)sizeof view.size;
        return find_bytes(r, array->buffers[1], (array->offset + array->length) * VIEW_BYTES, start,
                          start + view.size, out);
    }
    const void *sizes = array->buffers[array->n_buffers - 1];
    if (view.buffer < 0 || view.buffer >= array->n_buffers - 3 || !sizes) return false;
    int64_t size = (int64_t)integer_at(&(ArrowReader){.width = 8}, sizes, view.buffer);
    return find_bytes(r, array->buffers[2 + view.buffer], size, view.start,
                      (int64_t)view.start + view.size, out);
}

/* Where a string's bytes or a list's items start. */
static ALWAYS_INLINE int64_t offset_at(const Reading *r, int64_t slot) {
    ArrowLayout layout = r->reader->layout;
    if (layout == LAYOUT_FIXED_BYTES || layout == LAYOUT_FIXED_LISTS)
        return slot * (int64_t)r->reader->width;
    return (int64_t)integer_at(r->reader, r->array->buffers[1], slot);
}

static Status read_strings(const Reading *r, Column *out) {
    Str *texts = out->values;
    if (r->reader->layout == LAYOUT_BYTE_VIEWS) {
        FOR_EACH_VALID (row, out)
            if (!find_view(r, row, &texts[row])) return refuse_slot(r, row);
        return OK;
    }
    const char *bytes = r->array->buffers[r->reader->layout == LAYOUT_BYTES ? 2 : 1];
    int64_t size = offset_at(r, r->array->offset + r->array->length);
    FOR_EACH_VALID (row, out) {
        int64_t slot = slot_of(r, row);
        if (!find_bytes(r, bytes, size, offset_at(r, slot), offset_at(r, slot + 1), &texts[row]))
            return refuse_slot(r, row);
    }
    return OK;
}

/* Arrays inside arrays ------------------------------------------------------------------------ */

static Reading child_of(const Reading *r, size_t index, Slots slots, const Demand *demand) {
    return (Reading){
        r->arena, &r->reader->children[index], r->array->children[index], demand, slots, r->err};
}

static Status read_structs(const Reading *r, Column *out) {
    Slots slots = r->slots;
    slots.start += r->array->offset;
    if (slots.list && r->array->offset) {
        int64_t *shifted = ARENA_ARRAY(r->arena, int64_t, slots.count);
        FOR_EACH_VALID (row, out) shifted[row] = slot_of(r, row);
        slots.list = shifted;
    }
    for (size_t i = 0; i < r->reader->child_count; i++) {
        const Demand *demand = demand_field(r->demand, i);
        if (!demand_needed(demand) ||
            read_slots(child_of(r, i, slots, demand), &out->children[i]) == OK)
            continue;
        error_context(r->err, "`%s`", out->type->fields[i].name);
        return ERR_DATA;
    }
    return OK;
}

/* Sets each row's range, and lists the slots of the items. */
static Status find_items(const Reading *r, Column *out, Slots *items) {
    LIST(int64_t) list = {0};
    bool is_run = true;
    FOR_EACH_VALID (row, out) {
        int64_t slot = slot_of(r, row), start = offset_at(r, slot);
        int128 end = r->reader->layout == LAYOUT_LIST_VIEWS
                         ? start + integer_at(r->reader, r->array->buffers[2], slot)
                         : offset_at(r, slot + 1);
        if (start < 0 || end < start || end > r->array->children[0]->length)
            return refuse_slot(r, row);
        if (list.count + (size_t)(end - start) > INT32_MAX)
            return refuse_value(r, row, "its batch has more than 2^31 items");
        COLUMN_VALUES(Range, out)[row] = (Range){(uint32_t)list.count, (uint32_t)(end - start)};
        is_run &= !list.count || list.items[list.count - 1] + 1 == start;
        for (int64_t item = start; item < end; item++) LIST_PUSH(r->arena, &list, item);
    }
    *items = (Slots){list.count, list.count ? list.items[0] : 0, is_run ? NULL : list.items, NULL};
    return OK;
}

static Status read_lists(const Reading *r, Column *out) {
    Slots slots = {0};
    Column items;
    TRY(find_items(r, out, &slots));
    if (read_slots(child_of(r, 0, slots, NULL), &items) != OK) {
        size_t item = r->err->row;
        FOR_EACH_VALID (row, out)
            if (COLUMN_VALUES(Range, out)[row].start <= item) error_at_row(r->err, row);
        return ERR_DATA;
    }
    for (size_t i = 0; i < out->type->field_count; i++)
        out->children[i] = out->type->kind == TYPE_MAP ? column_field(r->arena, &items, i) : items;
    return OK;
}

/* The first run that ends after a slot. */
static int64_t run_of(const Reading *r, int64_t slot) {
    const struct ArrowArray *ends = r->array->children[0];
    int64_t low = 0, high = ends->length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (integer_at(r->reader->children, ends->buffers[1], ends->offset + middle) > slot) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* A dictionary and runs both stand for slots of another array. */
static Status read_encoded(const Reading *r, Column *out) {
    bool has_runs = r->reader->layout == LAYOUT_RUNS;
    int64_t *list = ARENA_ARRAY(r->arena, int64_t, r->slots.count);
    FOR_EACH_BIT (row, r->slots.live, r->slots.count)
        list[row] = has_runs
                        ? run_of(r, slot_of(r, row))
                        : (int64_t)integer_at(r->reader, r->array->buffers[1], slot_of(r, row));
    ArrowReader values = r->reader->children[has_runs];
    values.type = r->reader->type;
    Reading inner = *r;
    inner.reader = &values;
    inner.array = has_runs ? r->array->children[1] : r->array->dictionary;
    inner.slots.list = list;
    return read_slots(inner, out);
}

static Status read_slots(Reading reading, Column *out) {
    const Reading *r = &reading;
    const Type *type = r->reader->type;
    ArrowLayout layout = r->reader->layout;
    if (layout != LAYOUT_NULL) TRY(find_live(&reading));
    if (layout == LAYOUT_NULL || !bitmap_any(r->slots.live, r->slots.count)) {
        *out = column_nulls(r->arena, type, r->slots.count);
        return OK;
    }
    if (layout == LAYOUT_DICTIONARY || layout == LAYOUT_RUNS) return read_encoded(r, out);
    if (can_be_shared(r)) {
        *out = (Column){.type = type,
                        .rows = r->slots.count,
                        .values = (void *)value_at(r, 0, r->reader->width),
                        .validity = r->slots.live};
        return OK;
    }
    *out = column_flat(r->arena, type, r->slots.count);
    out->validity = r->slots.live;
    switch (type_storage(type)) {
    case STORAGE_STR: return read_strings(r, out);
    case STORAGE_RANGE: return read_lists(r, out);
    case STORAGE_ROW: return read_structs(r, out);
    default: break;
    }
    if (layout != LAYOUT_PLAIN) return read_values(r, out);
    read_plain(r, out);
    return OK;
}

Status arrow_read(Arena *arena, const ArrowReader *reader, const struct ArrowArray *array,
                  size_t start, size_t count, const Demand *demand, Column *out, Error *err) {
    Slots slots = {.count = count, .start = (int64_t)start};
    return read_slots((Reading){arena, reader, array, demand, slots, err}, out);
}
