#include "format/cells.h"

#include "base/plain_digits.h"

#include <math.h>

enum { GROUP_DIGITS = 8, MAX_GROUPS = 3, LANE_GROUPS = SIMD_LANE_BYTES / GROUP_DIGITS };

#define GROUP_LIMIT UINT64_C(100000000)
#define LANE_OF(T) T __attribute__((vector_size(SIMD_LANE_BYTES)))

typedef struct {
    FieldWriter *writer;
    const Column *column;
    size_t first, count;
    Arena *arena;
    Str *cells;
    /* The rows that are left to the writer. */
    size_t other_count;
    uint8_t others[CELLS_MAX_ROWS + 1];
} Work;

/* Numbers as they will be spelt, with a zero where the point goes. */
typedef struct {
    uint64_t digits[CELLS_MAX_ROWS];
    uint8_t places[CELLS_MAX_ROWS]; /* After the point. */
    bool negative[CELLS_MAX_ROWS];
} Numerals;

/* How one and a half, and one, are shown. */
typedef enum {
    POINT_NONE,     /* For whole numbers. */
    POINT_FIXED,    /* 1.50, 1.00 */
    POINT_TRIMMED,  /* 1.5, 1.0 */
    POINT_OPTIONAL, /* 1.5, 1 */
} PointStyle;

static uint64_t *groups_alloc(Work *work, size_t count) {
    uint64_t *groups = arena_alloc(work->arena, (count + LANE_GROUPS) * sizeof *groups);
    memset(groups + count, 0, LANE_GROUPS * sizeof *groups);
    return groups;
}

/* Turns each value below 10^8 into its eight characters. */
static void spell_groups(uint64_t *groups, size_t count) {
    typedef LANE_OF(uint64_t) Eights;
    typedef LANE_OF(uint32_t) Fours;
    typedef LANE_OF(uint16_t) Pairs;
    /* From the table, or the compiler would build each product from shifts, which is slower. */
    const uint16_t ten = (uint16_t)POWERS_OF_TEN[1], hundred = (uint16_t)POWERS_OF_TEN[2];
    for (size_t i = 0; i < count; i += LANE_GROUPS) {
        Fours value;
        memcpy(&value, groups + i, sizeof value);
        Fours upper = value / 10000;
        Pairs fours = (Pairs)((Eights)upper | (Eights)(value - upper * 10000) << 32);
        Pairs hundreds = fours / 100;
        Pairs pairs = hundreds | (Pairs)((Fours)(fours - hundreds * hundred) << 16);
        Pairs tens = pairs / 10;
        Pairs text = tens | (pairs - tens * ten) << 8 | 0x3030;
        memcpy(groups + i, &text, sizeof text);
    }
}

static ALWAYS_INLINE char *spell_in(Work *work, const uint64_t *restrict digits, size_t width) {
    const size_t count = work->count;
    uint64_t *groups = groups_alloc(work, count * width);
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = digits[i];
        for (size_t k = width - 1; k > 0; k--, rest /= GROUP_LIMIT)
            groups[i * width + k] = rest % GROUP_LIMIT;
        groups[i * width] = rest;
    }
    spell_groups(groups, count * width);
    return (char *)groups;
}

/* Spells them in slots of one size, right-aligned, with room for a sign before the longest. */
static char *spell_numerals(Work *work, const Numerals *numerals, size_t most_places,
                            size_t *slot_size) {
    uint64_t bound = POWERS_OF_TEN[MIN(most_places + 1, COUNT_OF(POWERS_OF_TEN) - 1)];
    for (size_t i = 0; i < work->count; i++) bound |= numerals->digits[i];
    size_t width = bound < GROUP_LIMIT / 10 ? 1 : bound < GROUP_LIMIT * GROUP_LIMIT / 10 ? 2 : 3;
    *slot_size = width * GROUP_DIGITS;
    return width == 1   ? spell_in(work, numerals->digits, 1)
           : width == 2 ? spell_in(work, numerals->digits, 2)
                        : spell_in(work, numerals->digits, MAX_GROUPS);
}

/* Inlined with a constant `style`. */
static ALWAYS_INLINE void write_numerals(Work *work, const Numerals *numerals, size_t most_places,
                                         PointStyle style) {
    size_t slot_size;
    char *slot = spell_numerals(work, numerals, most_places, &slot_size);
    const size_t size = slot_size;
    const uint32_t live = (UINT32_C(1) << size) - 1;
    Str *cells = work->cells;
    for (size_t i = 0, count = work->count; i < count; i++, slot += size) {
        uint32_t significant = ~simd_mask(simd_equal(simd_load(slot), '0')) & live;
        size_t point = style == POINT_NONE ? size : size - 1 - numerals->places[i];
        significant |= UINT32_C(1) << (point - 1) % 32;
        size_t start = (size_t)__builtin_ctz(significant), end = size;
        if (style == POINT_TRIMMED) significant |= UINT32_C(2) << point % 32;
        if (style >= POINT_TRIMMED) end = 32 - (size_t)__builtin_clz(significant);
        if (style != POINT_NONE) slot[point] = '.';
        slot[start - 1] = '-';
        start -= numerals->negative[i];
        cells[i] = (Str){slot + start, end - start};
    }
}

static ALWAYS_INLINE void note_other(Work *work, size_t *count, size_t i, bool is_other) {
    work->others[*count] = (uint8_t)i;
    *count += is_other;
}

static ALWAYS_INLINE uint64_t magnitude_of(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

#define INTEGER_CELLS(name, T)                                                                     \
    static void name(Work *work) {                                                                 \
        const T *values = COLUMN_VALUES(T, work->column) + work->first;                            \
        Numerals numerals = {0};                                                                   \
        for (size_t i = 0; i < work->count; i++) {                                                 \
            numerals.digits[i] = magnitude_of(values[i]);                                          \
            numerals.negative[i] = values[i] < 0;                                                  \
        }                                                                                          \
        write_numerals(work, &numerals, 0, POINT_NONE);                                            \
    }
INTEGER_CELLS(write_tinyints, int8_t)
INTEGER_CELLS(write_smallints, int16_t)
INTEGER_CELLS(write_ints, int32_t)
INTEGER_CELLS(write_bigints, int64_t)

/* Moves the whole part of digits / 10^places up by one digit. */
static ALWAYS_INLINE uint64_t with_gap(uint64_t digits, uint64_t whole, size_t places) {
    return digits + 9 * whole * POWERS_OF_TEN[places];
}

#define FLOATING_CELLS(name, T, absolute, find_digits)                                             \
    static void name(Work *work) {                                                                 \
        const T *values = COLUMN_VALUES(T, work->column) + work->first;                            \
        Numerals numerals = {0};                                                                   \
        size_t others = 0, most_places = 0;                                                        \
        for (size_t i = 0, count = work->count; i < count; i++) {                                  \
            T magnitude = absolute(values[i]);                                                     \
            if (UNLIKELY(!is_plain(magnitude))) {                                                  \
                note_other(work, &others, i, true);                                                \
                magnitude = 1;                                                                     \
            }                                                                                      \
            Shortest number = find_digits(magnitude);                                              \
            /* A FLOAT from 2^23 on has no fraction, and is shown with one. */                     \
            if (UNLIKELY(!number.exponent)) number = (Shortest){number.digits * 10, -1};           \
            size_t places = (size_t)-number.exponent;                                              \
            numerals.digits[i] = with_gap(number.digits, (uint32_t)magnitude, places);             \
            numerals.places[i] = (uint8_t)places;                                                  \
            numerals.negative[i] = values[i] < 0;                                                  \
            most_places = MAX(most_places, places);                                                \
        }                                                                                          \
        work->other_count = others;                                                                \
        write_numerals(work, &numerals, most_places, POINT_TRIMMED);                               \
    }
FLOATING_CELLS(write_floats, float, fabsf, plain_float_digits)
FLOATING_CELLS(write_doubles, double, fabs, plain_double_digits)

/* Takes those of up to 18 digits that have no exponent in the writer's style. */
static void write_decimals(Work *work) {
    enum { MAX_DIGITS = 18, PLAIN_PLACES = 6 };
    const int128 *values = COLUMN_VALUES(int128, work->column) + work->first;
    const DecimalStyle style = work->writer->style.decimals;
    const size_t scale = (size_t)work->column->type->scale, places = MIN(scale, MAX_DIGITS);
    const uint64_t limit = scale > places ? 0 : POWERS_OF_TEN[MAX_DIGITS];
    const uint64_t least = places <= PLAIN_PLACES || style == DECIMALS_PLAIN
                               ? 0
                               : POWERS_OF_TEN[places - PLAIN_PLACES];
    Numerals numerals = {0};
    size_t others = 0;
    for (size_t i = 0, count = work->count; i < count; i++) {
        int64_t narrow = (int64_t)values[i];
        uint64_t magnitude = magnitude_of(narrow);
        uint64_t whole = magnitude / POWERS_OF_TEN[places];
        bool ends_in_tens = style == DECIMALS_STRIPPED && whole &&
                            magnitude == whole / 10 * 10 * POWERS_OF_TEN[places];
        note_other(work, &others, i,
                   (narrow != values[i]) | (magnitude >= limit) | (magnitude < least) |
                       ends_in_tens);
        numerals.digits[i] = places ? with_gap(magnitude, whole, places) : magnitude;
        numerals.places[i] = (uint8_t)places;
        numerals.negative[i] = narrow < 0;
    }
    work->other_count = others;
    if (!places) {
        write_numerals(work, &numerals, 0, POINT_NONE);
    } else if (style == DECIMALS_STRIPPED) {
        write_numerals(work, &numerals, places, POINT_OPTIONAL);
    } else {
        write_numerals(work, &numerals, places, POINT_FIXED);
    }
}

/* Those of whole milliseconds are three groups: yyyy0MM0 dd0HH0mm 0ss0SSS0. */
static void write_timestamps(Work *work) {
    enum { SLOT_BYTES = MAX_GROUPS * GROUP_DIGITS };
    const size_t count = work->count;
    const Column column = *work->column;
    uint64_t *groups = groups_alloc(work, count * MAX_GROUPS);
    size_t others = 0;
    uint64_t midnight = 0;
    CivilDate date = {1970, 1, 1};
    for (size_t i = 0; i < count; i++) {
        Timestamp value = timestamp_at(&column, work->first + i);
        if (UNLIKELY((uint64_t)value.millis - midnight >= MILLIS_PER_DAY)) {
            int64_t days = floor_div(value.millis, MILLIS_PER_DAY);
            midnight = (uint64_t)days * MILLIS_PER_DAY;
            date = civil_from_days(MAX(MIN(days, INT32_MAX), INT32_MIN));
        }
        note_other(work, &others, i, value.nanos | ((uint32_t)date.year > 9999));
        uint32_t millis = (uint32_t)((uint64_t)value.millis - midnight);
        uint32_t seconds = millis / 1000, minutes = seconds / 60;
        groups[MAX_GROUPS * i] = (uint32_t)date.year * 10000 + (uint32_t)date.month * 10;
        groups[MAX_GROUPS * i + 1] = (uint32_t)date.day * 1000000 + minutes / 60 * 940 + minutes;
        groups[MAX_GROUPS * i + 2] = (seconds - minutes * 60) * 100000 + millis % 1000 * 10;
    }
    work->other_count = others;
    spell_groups(groups, count * MAX_GROUPS);
    char marks[SIMD_BYTES] = "0000-00-00 00:00:00.0000";
    if (work->writer->style.iso_timestamps) marks[sizeof "2024-02-29" - 1] = 'T';
    uint64_t flips[MAX_GROUPS];
    memcpy(flips, marks, sizeof flips);
    const size_t has_zone = column.type->kind == TYPE_TIMESTAMP_LTZ;
    Str *cells = work->cells;
    for (size_t i = 0; i < count; i++, groups += MAX_GROUPS) {
        /* The last byte of the seconds, or of the fraction if that is not zero. */
        uint64_t significant = (groups[2] & UINT64_C(0x0f0f0f0f0f0f0f0f)) | 1 << 16;
        size_t size = SLOT_BYTES - (size_t)__builtin_clzll(significant) / 8;
        for (size_t k = 0; k < MAX_GROUPS; k++)
            groups[k] ^= flips[k] ^ UINT64_C(0x3030303030303030);
        ((char *)groups)[size] = 'Z';
        cells[i] = (Str){(char *)groups, size + has_zone};
    }
}

static void write_singly(Work *work, size_t i) {
    char *text = arena_alloc(work->arena, FIELD_TEXT_MAX), *end = text;
    if (column_is_valid(work->column, work->first + i))
        end = work->writer->write(work->writer, text, work->column, work->first + i);
    work->cells[i] = (Str){text, (size_t)(end - text)};
}

const Str *SIMD_NAME(cells_write)(FieldWriter *writer, const Column *column, Range rows,
                                  Arena *arena) {
    static void (*const by_kind[TYPE_ROW + 1])(Work *) = {
        [TYPE_TINYINT] = write_tinyints,
        [TYPE_SMALLINT] = write_smallints,
        [TYPE_INT] = write_ints,
        [TYPE_BIGINT] = write_bigints,
        [TYPE_FLOAT] = write_floats,
        [TYPE_DOUBLE] = write_doubles,
        [TYPE_DECIMAL] = write_decimals,
        [TYPE_TIMESTAMP] = write_timestamps,
        [TYPE_TIMESTAMP_LTZ] = write_timestamps,
    };
    assert(rows.count <= CELLS_MAX_ROWS);
    Work work = {writer,     column, rows.start,
                 rows.count, arena,  .cells = arena_alloc(arena, rows.count * sizeof(Str))};
    if (by_kind[column->type->kind]) {
        by_kind[column->type->kind](&work);
        for (size_t i = 0; i < work.other_count; i++) write_singly(&work, work.others[i]);
    } else {
        for (size_t i = 0; i < work.count; i++) write_singly(&work, i);
    }
    return work.cells;
}
