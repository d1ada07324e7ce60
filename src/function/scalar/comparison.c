/* comparison.c: = <> < <= > >=, and the functions that are made of them. */
#include "function/cast.h"
#include "function/families.h"
#include "function/scalar/equality.h"
#include "function/scalar/numbers.h"

#define RELATION(name) (&(const Relation){RELATION_##name})

static Relation relation_of(const void *data) {
    return *(const Relation *)data;
}

static bool is_order(Relation relation) {
    return relation != RELATION_EQUAL && relation != RELATION_UNEQUAL;
}

static bool is_exact(const Type *type) {
    return type_is_integer(type) || type->kind == TYPE_DECIMAL;
}

/* The type that text is read as when it meets `other`; NULL if it is not read as anything. */
static const Type *reading_of_text(const Type *other) {
    if (type_is_integer(other)) return &BIGINT_TYPE;
    if (other->kind == TYPE_DECIMAL) return &DOUBLE_TYPE;
    bool temporal = other->kind >= TYPE_DATE && other->kind <= TYPE_TIMESTAMP_LTZ;
    return temporal || type_is_floating(other) || other->kind == TYPE_BOOLEAN ? other : NULL;
}

static const Type *compared_as(Arena *arena, const Type *a, const Type *b) {
    const Type *common = cast_common_type(arena, a, b);
    if (common || type_is_text(a) == type_is_text(b)) return common;
    return reading_of_text(type_is_text(a) ? b : a);
}

/* Blames the argument at `index` for having `type`, which cannot meet `other`. */
static Status refuse_pair(const Binding *binding, size_t index, const Type *other, Error *err) {
    const Type *type = binding->args[index].type;
    error_describe(err, ERR_SQL, binding->span, "cannot compare %s with %s",
                   type_name(index ? other : type).text, type_name(index ? type : other).text);
    if (cast_is_possible(type, other))
        error_hint(err, "give them one type, as with CAST(%.*s AS %s)",
                   STR_ARGS(binding_spelling(binding, index)), type_name(other).text);
    return ERR_SQL;
}

/* Decimals meet at the finer scale, unless that takes more than 38 digits. */
static void align_decimals(Binding *binding) {
    const Type **types = binding->types;
    for (size_t i = 0; i < 2; i++) types[i] = type_as_decimal(binding->arena, types[i]);
    int scale = MAX(types[0]->scale, types[1]->scale);
    for (size_t i = 0; i < 2; i++) {
        int precision = types[i]->precision - types[i]->scale + scale;
        if (precision <= DECIMAL_MAX_DIGITS)
            types[i] = type_decimal(binding->arena, precision, scale);
    }
}

static bool has_nullable_field(const Type *type) {
    for (size_t i = 0; type->kind == TYPE_ROW && i < type->field_count; i++)
        if (!type->fields[i].type->not_null || has_nullable_field(type->fields[i].type))
            return true;
    return false;
}

static Status refuse_unordered(const Binding *binding, const Type *type, Error *err) {
    if (!type_is_nested(type)) return OK;
    return error_set(err, ERR_SQL, binding->span, "values of type %s have no order",
                     type_name(type).text);
}

static Status bind_pair(Binding *binding, Error *err) {
    const Type *a = binding->types[0], *b = binding->types[1];
    bool orders = is_order(relation_of(binding->data));
    if (is_exact(a) && is_exact(b) && !(type_is_integer(a) && type_is_integer(b))) {
        align_decimals(binding);
        return OK;
    }
    const Type *common = compared_as(binding->arena, a, b);
    /* Is '07' equal to 7? Flink will not guess either. */
    bool ambiguous =
        !orders && (type_is_text(a) ? type_is_number(b) : type_is_text(b) && type_is_number(a));
    if (!common || ambiguous) {
        size_t blamed = type_is_text(b) || b->kind == TYPE_DATE;
        return refuse_pair(binding, blamed, binding->types[!blamed], err);
    }
    if (orders) TRY(refuse_unordered(binding, common, err));
    if (has_nullable_field(common) && !(binding->flags & FN_NOT_NULL))
        binding->flags |= FN_NULLABLE;
    binding->types[0] = binding->types[1] = common;
    return OK;
}

typedef enum { VERDICT_DIFFERENT, VERDICT_UNKNOWN, VERDICT_SAME } Verdict;

/* Two ROWs are equal as the AND of their fields' equalities would be. */
static Verdict verdict_on(const Column *a, const Column *b, size_t row) {
    if (!column_is_valid(a, row) || !column_is_valid(b, row)) return VERDICT_UNKNOWN;
    if (a->type->kind != TYPE_ROW)
        return values_equal((Value){a, row}, (Value){b, row}) ? VERDICT_SAME : VERDICT_DIFFERENT;
    Verdict verdict = VERDICT_SAME;
    for (size_t i = 0; i < a->type->field_count; i++) {
        Verdict field = verdict_on(&a->children[i], &b->children[i], row);
        verdict = MIN(verdict, field);
    }
    return verdict;
}

KERNEL(compare) {
    const Column *a = &call->args[0], *b = &call->args[1];
    Relation relation = relation_of(call->data);
    uint8_t *holds = out->values;
    if (a->type->kind != TYPE_ROW) {
        columns_compare(a, relation, b, call->active, holds);
        return OK;
    }
    FOR_EACH_ACTIVE (i, call) {
        Verdict verdict = verdict_on(a, b, i);
        holds[i] = (verdict == VERDICT_SAME) == (relation == RELATION_EQUAL);
        if (verdict == VERDICT_UNKNOWN) call_set_null(call, out, i);
    }
    return OK;
}

/* Whether both columns hold a value and it is the same, for each active row. */
static void find_matches(const Call *call, const Column *a, const Column *b, uint8_t *same) {
    size_t words = bitmap_words(call->rows);
    uint64_t *both = arena_alloc(call->scratch, words * sizeof *both);
    for (size_t i = 0; i < words; i++)
        both[i] = bitmap_word(call->active, i, call->rows) &
                  bitmap_word(a->validity, i, call->rows) & bitmap_word(b->validity, i, call->rows);
    columns_compare(a, RELATION_EQUAL, b, both, same);
    if (!a->validity && !b->validity) return;
    for (size_t i = 0; i < call->rows; i++) same[i] &= bitmap_get(both, i);
}

KERNEL(is_distinct) {
    const Column *a = &call->args[0], *b = &call->args[1];
    uint8_t *holds = out->values;
    bool negated = relation_of(call->data) == RELATION_UNEQUAL;
    find_matches(call, a, b, holds);
    FOR_EACH_ACTIVE (i, call)
        holds[i] = (holds[i] || (!column_is_valid(a, i) && !column_is_valid(b, i))) != negated;
    return OK;
}

/* NULLIF compares in a common type, but gives its first argument in its own. */
KERNEL(null_if) {
    Column compared;
    const Column *value = &call->args[0];
    const Type *type = call->data;
    uint64_t *kept = bitmap_make(call->scratch, call->rows, false);
    for (size_t i = 0; i < bitmap_words(call->rows); i++)
        kept[i] =
            bitmap_word(call->active, i, call->rows) & bitmap_word(value->validity, i, call->rows);
    TRY(cast_column(call->scratch, value, kept, type, CAST_IMPLICIT, call->rules, &compared, err));
    uint8_t *same = arena_alloc(call->scratch, call->rows);
    find_matches(call, &compared, &call->args[1], same);
    FOR_EACH_ACTIVE (i, call)
        if (same[i]) bitmap_clear(kept, i);
    *out = *value;
    out->validity = kept;
    return OK;
}

static Status bind_null_if(Binding *binding, Error *err) {
    binding->result = binding->types[0];
    TRY(bind_pair(binding, err));
    binding->data = binding->types[0];
    binding->types[0] = binding->result;
    return OK;
}

VECTORISED static void add_hits(uint8_t *restrict found, const uint8_t *hits, size_t rows) {
    for (size_t i = 0; i < rows; i++) found[i] |= hits[i];
}

KERNEL(in_constants) {
    uint8_t *found = memset(out->values, 0, call->rows);
    uint8_t *hits = arena_alloc(call->scratch, call->rows);
    for (size_t k = 1; k < call->arg_count; k++) {
        columns_compare(&call->args[0], RELATION_EQUAL, &call->args[k], call->active, hits);
        add_hits(found, hits, call->rows);
    }
    return OK;
}

KERNEL(in_anything) {
    FOR_EACH_ACTIVE (i, call) {
        Verdict best = VERDICT_DIFFERENT;
        for (size_t k = 1; k < call->arg_count && best != VERDICT_SAME; k++) {
            Verdict verdict = verdict_on(&call->args[0], &call->args[k], i);
            best = MAX(best, verdict);
        }
        COLUMN_VALUES(uint8_t, out)[i] = best == VERDICT_SAME;
        if (best == VERDICT_UNKNOWN) call_set_null(call, out, i);
    }
    return OK;
}

KERNEL(in_set) {
    FOR_EACH_ACTIVE (i, call) COLUMN_VALUES(uint8_t, out)
    [i] = value_set_find(call->data, (Value){&call->args[0], i}) != VALUE_ABSENT;
    return OK;
}

KERNEL(in_texts) {
    text_set_probe(call->data, &call->args[0], call->active, out->values);
    return OK;
}

static void bind_constant_texts(Binding *binding, size_t count) {
    Str *texts = ARENA_ARRAY(binding->arena, Str, count);
    for (size_t k = 0; k < count; k++)
        texts[k] = *COLUMN_VALUES(Str, binding_constant(binding, k + 1));
    binding->data = text_set_make(binding->arena, texts, count);
    binding->kernel = in_texts;
    binding->kernel_arg_count = 1;
}

/* Up to here, a pass over the batch per candidate beats a hash per row. */
enum { SHORT_LIST = 48 };

static void bind_constant_candidates(Binding *binding) {
    size_t count = binding->arg_count - 1;
    if (type_storage(binding->types[0]) == STORAGE_STR) {
        bind_constant_texts(binding, count);
        return;
    }
    if (count <= SHORT_LIST) return;
    ValueSet *set = ARENA_NEW(binding->arena, ValueSet);
    value_set_reset(set, binding->arena, count);
    for (size_t k = 1; k <= count; k++)
        value_set_add(set, (Value){binding_constant(binding, k), 0}, NULL);
    binding->data = set;
    binding->kernel = in_set;
    binding->kernel_arg_count = 1;
}

static Status bind_in(Binding *binding, Error *err) {
    const Type *common = binding->types[0];
    for (size_t k = 1; k < binding->arg_count; k++) {
        /* Flink looks for text among numbers as text. */
        bool as_text = type_is_text(binding->types[0]) && type_is_number(binding->types[k]);
        const Type *wider =
            as_text ? &STRING_TYPE : compared_as(binding->arena, common, binding->types[k]);
        if (!wider) return refuse_pair(binding, k, common, err);
        common = wider;
    }
    bool plain = common->kind != TYPE_ROW; /* No candidate is, or holds, a NULL. */
    for (size_t k = 0; k < binding->arg_count; k++) {
        binding->types[k] = common;
        plain &= k == 0 || binding_constant(binding, k);
    }
    if (has_nullable_field(common)) binding->flags |= FN_NULLABLE;
    if (plain) {
        bind_constant_candidates(binding);
    } else {
        binding->flags |= FN_SEES_NULLS;
        binding->kernel = in_anything;
    }
    return OK;
}

KERNEL(extreme) {
    size_t size = storage_size(type_storage(out->type));
    uint8_t *better = arena_alloc(call->scratch, call->rows);
    char *best = memcpy(out->values, call->args[0].values, call->rows * size);
    for (size_t k = 1; k < call->arg_count; k++) {
        columns_compare(&call->args[k], relation_of(call->data), out, call->active, better);
        FOR_EACH_ACTIVE (i, call)
            if (better[i]) memcpy(best + i * size, CALL_ARG(char, call, k) + i * size, size);
    }
    return OK;
}

static Status bind_extreme(Binding *binding, Error *err) {
    binding_prefer_instants(binding);
    return refuse_unordered(binding, binding->result, err);
}

#define COMPARISON(symbol, relation)                                                               \
    .name = symbol, .signature = "(any, any) -> BOOLEAN", .data = RELATION(relation),              \
    .bind = bind_pair

const Function comparison_functions[] = {
    {COMPARISON("=", EQUAL), .kernel = compare,
     .doc =
         "Equality. Numbers compare by value, and text that meets a date or time is read as one.",
     .example = {"1 = 1.0", "TRUE"}},
    {COMPARISON("<>", UNEQUAL), .kernel = compare, .doc = "Inequality.",
     .example = {"'a' <> 'a '", "TRUE"}},
    {COMPARISON("<", LESS), .kernel = compare, .doc = "Less than. Strings compare byte by byte.",
     .example = {"'10' < '9'", "TRUE"}},
    {COMPARISON("<=", AT_MOST), .kernel = compare, .doc = "Less than or equal to.",
     .example = {"2 <= 2", "TRUE"}},
    {COMPARISON(">", GREATER), .kernel = compare, .doc = "Greater than.",
     .example = {"DATE '2024-03-01' > '2024-02-29'", "TRUE"}},
    {COMPARISON(">=", AT_LEAST), .kernel = compare, .doc = "Greater than or equal to.",
     .example = {"1 >= 2", "FALSE"}},
    {COMPARISON("IS DISTINCT FROM", UNEQUAL), .kernel = is_distinct,
     .flags = FN_SEES_NULLS | FN_NOT_NULL, .doc = "Inequality that takes NULL for a value.",
     .example = {"1 IS DISTINCT FROM CAST(NULL AS INT)", "TRUE"}},
    {COMPARISON("IS NOT DISTINCT FROM", EQUAL), .kernel = is_distinct,
     .flags = FN_SEES_NULLS | FN_NOT_NULL, .doc = "Equality that takes NULL for a value.",
     .example = {"CAST(NULL AS INT) IS NOT DISTINCT FROM CAST(NULL AS INT)", "TRUE"}},
    {.name = "IN",
     .signature = "(value: any, candidate: any, ...) -> BOOLEAN",
     .bind = bind_in,
     .kernel = in_constants,
     .doc = "Whether a candidate equals the value; NULL if none does and one is NULL.",
     .example = {"2 IN (1, 2, 3)", "TRUE"}},
    {.name = "NULLIF",
     .signature = "(value: any, any) -> the value's type",
     .data = RELATION(EQUAL),
     .bind = bind_null_if,
     .kernel = null_if,
     .flags = FN_SEES_NULLS | FN_NULLABLE,
     .doc = "The value, or NULL if the two are equal.",
     .example = {"NULLIF(0, 0)", "NULL"}},
    {.name = "GREATEST",
     .signature = "(T, ...) -> T",
     .data = RELATION(GREATER),
     .bind = bind_extreme,
     .kernel = extreme,
     .doc = "The greatest argument; NULL if any is NULL.",
     .example = {"GREATEST(1, 2.5, 2)", "2.5"}},
    {.name = "LEAST",
     .signature = "(T, ...) -> T",
     .data = RELATION(LESS),
     .bind = bind_extreme,
     .kernel = extreme,
     .doc = "The least argument; NULL if any is NULL.",
     .example = {"LEAST('pear', 'apple')", "apple"}},
    {0},
};
