#include "function/scalar/equality.h"

#include "base/hash.h"
#include "function/scalar/numbers.h"

#define COMPARE_LOOP(op)                                                                           \
    for (size_t i = 0; i < rows; i++) holds[i] = a[i] op b[i];                                     \
    break

#define COMPARE_FUNCTION(TAG, T)                                                                   \
    VECTORISED static void compare_##TAG(const T *a, Relation relation, const T *b, size_t rows,   \
                                         uint8_t *restrict holds) {                                \
        switch (relation) {                                                                        \
        case RELATION_EQUAL: COMPARE_LOOP(==);                                                     \
        case RELATION_UNEQUAL: COMPARE_LOOP(!=);                                                   \
        case RELATION_LESS: COMPARE_LOOP(<);                                                       \
        default: COMPARE_LOOP(<=);                                                                 \
        }                                                                                          \
    }
#define FOR_EACH_SCALAR(X) FOR_EACH_INTEGER(X) FOR_EACH_FLOATING(X) X(I128, int128)
FOR_EACH_SCALAR(COMPARE_FUNCTION)

static bool order_satisfies(int order, Relation relation) {
    if (relation == RELATION_LESS) return order < 0;
    if (relation == RELATION_AT_MOST) return order <= 0;
    return (order == 0) == (relation == RELATION_EQUAL);
}

static void compare_strings(const Column *a, Relation relation, const Column *b,
                            const uint64_t *active, uint8_t *restrict holds) {
    const Str *x = a->values, *y = b->values;
    bool negated = relation == RELATION_UNEQUAL;
    if (negated || relation == RELATION_EQUAL) {
        FOR_EACH_BIT (i, active, a->rows) holds[i] = text_equal(x[i], y[i]) != negated;
    } else {
        FOR_EACH_BIT (i, active, a->rows)
            holds[i] = order_satisfies(str_compare(x[i], y[i]), relation);
    }
}

void columns_compare(const Column *a, Relation relation, const Column *b, const uint64_t *active,
                     uint8_t *holds) {
    if (relation == RELATION_GREATER || relation == RELATION_AT_LEAST) {
        columns_compare(b, relation == RELATION_GREATER ? RELATION_LESS : RELATION_AT_MOST, a,
                        active, holds);
        return;
    }
    if (a->type->kind == TYPE_DECIMAL && a->type->scale != b->type->scale) {
        FOR_EACH_BIT (i, active, a->rows)
            holds[i] = order_satisfies(decimal_compare(exact_at(a, i), exact_at(b, i)), relation);
        return;
    }
#define COMPARE_CASE(TAG, T)                                                                       \
    case STORAGE_##TAG: compare_##TAG(a->values, relation, b->values, a->rows, holds); break;
    switch (type_storage(a->type)) {
        FOR_EACH_SCALAR(COMPARE_CASE)
    case STORAGE_STR: compare_strings(a, relation, b, active, holds); break;
    default:
        FOR_EACH_BIT (i, active, a->rows)
            holds[i] = values_equal((Value){a, i}, (Value){b, i}) == (relation == RELATION_EQUAL);
    }
}

static Str text_of(Value value) {
    return COLUMN_VALUES(Str, value.column)[value.row];
}

static Range range_of(Value value) {
    if (value.column->type->kind == TYPE_ROW) return (Range){value.row, 1};
    return COLUMN_VALUES(Range, value.column)[value.row];
}

static Value child_of(Value value, size_t field, size_t index) {
    return (Value){&value.column->children[field], range_of(value).start + index};
}

static bool is_unordered(const Type *type) {
    return type->kind == TYPE_MAP || type->kind == TYPE_MULTISET;
}

static bool maps_equal(Value a, Value b, size_t count) {
    Arena arena = {0};
    ValueSet keys = {0};
    value_set_reset(&keys, &arena, count);
    for (size_t k = 0; k < count; k++) value_set_add(&keys, child_of(b, 0, k), NULL);
    bool equal = true;
    for (size_t k = 0; k < count && equal; k++) {
        ptrdiff_t found = value_set_find(&keys, child_of(a, 0, k));
        equal = found != VALUE_ABSENT &&
                values_equal(child_of(a, 1, k),
                             (Value){&b.column->children[1], keys.values[found].row});
    }
    arena_free(&arena);
    return equal;
}

bool values_equal(Value a, Value b) {
    const Type *type = a.column->type;
    bool a_valid = column_is_valid(a.column, a.row), b_valid = column_is_valid(b.column, b.row);
    if (!a_valid || !b_valid) return a_valid == b_valid;
    if (type_is_text(type)) return text_equal(text_of(a), text_of(b));
    if (!type_is_nested(type)) return column_compare(a.column, a.row, b.column, b.row) == 0;
    size_t count = range_of(a).count;
    if (count != range_of(b).count) return false;
    if (is_unordered(type)) return maps_equal(a, b, count);
    for (size_t field = 0; field < type->field_count; field++)
        for (size_t k = 0; k < count; k++)
            if (!values_equal(child_of(a, field, k), child_of(b, field, k))) return false;
    return true;
}

uint64_t text_hash(Str text) {
    if (text.size > 2 * sizeof(uint64_t)) return hash_bytes(text);
    uint64_t first = text_first_word(text);
    uint64_t second = text_first_word(str_from(text, MIN(text.size, sizeof first)));
    uint128 product = (uint128)(first ^ 0x9e3779b97f4a7c15U) * (second ^ 0xc2b2ae3d27d4eb4fU);
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93U >> 32;
}

static uint64_t hash_floating(double number) {
    number = number != number ? 0 : number + 0.0; /* Every NaN is alike, as are 0.0 and -0.0. */
    return hash_bytes((Str){(const char *)&number, sizeof number});
}

static uint64_t hash_value(Value value) {
    const Column *column = value.column;
    if (!column_is_valid(column, value.row)) return 0;
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) return text_hash(text_of(value));
    if (storage == STORAGE_F32) return hash_floating(COLUMN_VALUES(float, column)[value.row]);
    if (storage == STORAGE_F64) return hash_floating(COLUMN_VALUES(double, column)[value.row]);
    if (!type_is_nested(column->type)) {
        size_t size = storage_size(storage);
        return hash_bytes((Str){(const char *)column->values + value.row * size, size});
    }
    uint64_t hash = 0, weight = is_unordered(column->type) ? 1 : 31;
    for (size_t field = 0; field < column->type->field_count; field++)
        for (size_t k = 0; k < range_of(value).count; k++)
            hash = hash * weight + hash_value(child_of(value, field, k));
    return hash;
}

void value_set_reset(ValueSet *set, Arena *arena, size_t most) {
    set->count = 0;
    /* A small set is sparse, since a collision costs more than clearing the slots does. */
    for (set->slot_count = 128; set->slot_count < most * 2;) set->slot_count *= 2;
    if (set->slot_count > set->room) {
        set->room = set->slot_count;
        set->slots = arena_alloc(arena, set->room * sizeof *set->slots);
        set->values = arena_alloc(arena, set->room / 2 * sizeof *set->values);
    }
    memset(set->slots, 0, set->slot_count * sizeof *set->slots);
}

static bool is_some_text(Value value) {
    return type_is_text(value.column->type) && column_is_valid(value.column, value.row);
}

static ALWAYS_INLINE uint32_t *find_slot(const ValueSet *set, Value value) {
    for (uint64_t hash = is_some_text(value) ? text_hash(text_of(value)) : hash_value(value);;
         hash++) {
        uint32_t *slot = &set->slots[hash & (set->slot_count - 1)];
        if (!*slot || values_equal(set->values[*slot - 1], value)) return slot;
    }
}

ptrdiff_t values_find(const Column *values, Range range, Value wanted) {
    size_t end = (size_t)range.start + range.count;
    if (is_some_text(wanted)) {
        const Str *texts = values->values;
        for (size_t k = range.start; k < end; k++)
            if (column_is_valid(values, k) && text_equal(texts[k], text_of(wanted)))
                return (ptrdiff_t)k;
    } else {
        for (size_t k = range.start; k < end; k++)
            if (values_equal((Value){values, k}, wanted)) return (ptrdiff_t)k;
    }
    return VALUE_ABSENT;
}

ptrdiff_t value_set_find(const ValueSet *set, Value value) {
    return (ptrdiff_t)*find_slot(set, value) - 1;
}

bool value_set_add(ValueSet *set, Value value, size_t *number) {
    uint32_t *slot = find_slot(set, value);
    bool is_new = !*slot;
    if (is_new) {
        set->values[set->count++] = value;
        *slot = (uint32_t)set->count;
    }
    if (number) *number = *slot - 1;
    return is_new;
}

typedef struct {
    Str text;
    bool crowded; /* A string that belongs here lies further on. */
} TextSlot;

struct TextSet {
    TextSlot *slots;
    size_t mask, longest;
};

/* A free slot holds one of the strings too, so that a probe need not tell it from the others. */
const TextSet *text_set_make(Arena *arena, const Str *texts, size_t count) {
    TextSet set = {.mask = 63};
    while (set.mask < count * 4) set.mask += set.mask + 1;
    set.slots = ARENA_ARRAY(arena, TextSlot, set.mask + 1);
    for (size_t i = 0; i < count; i++) {
        size_t at = text_hash(texts[i]) & set.mask;
        for (; set.slots[at].text.data && !text_equal(set.slots[at].text, texts[i]);
             at = (at + 1) & set.mask)
            set.slots[at].crowded = true;
        set.slots[at].text = texts[i];
        set.longest = MAX(set.longest, texts[i].size);
    }
    for (size_t at = 0; at <= set.mask; at++)
        if (!set.slots[at].text.data) set.slots[at].text = texts[0];
    return arena_copy(arena, &set, sizeof set);
}

void text_set_probe(const TextSet *set, const Column *texts, const uint64_t *active,
                    uint8_t *restrict found) {
    FOR_EACH_BIT (i, active, texts->rows) {
        Str text = COLUMN_VALUES(Str, texts)[i];
        size_t at = text_hash((Str){text.data, MIN(text.size, set->longest)}) & set->mask;
        while (UNLIKELY(set->slots[at].crowded) && !text_equal(text, set->slots[at].text))
            at = (at + 1) & set->mask;
        found[i] = text_equal(text, set->slots[at].text);
    }
}
