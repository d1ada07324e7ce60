/* array.c: functions of arrays. Among elements, NULL is a value like any other. */
#include "function/collection/lists.h"
#include "function/collection/sort.h"
#include "function/families.h"
#include "function/text/text.h"

static Range array_at(const Call *call, size_t index, size_t row) {
    return CALL_ARG(Range, call, index)[row];
}

static Value element_at(const Call *call, size_t index, size_t child_row) {
    return (Value){&call->args[index].children[0], child_row};
}

static bool is_null(Value value) {
    return !column_is_valid(value.column, value.row);
}

/* Gives the array's elements and the second argument one type. Only the array passes on its NULL.
 */
static Status bind_with_element(Binding *binding, Error *err) {
    const Type *element = element_type(binding->types[0]);
    bool not_null = element->not_null;
    TRY(binding_widen(binding, 1, &element, err));
    binding->types[1] = element;
    binding->types[0] =
        type_array(binding->arena, type_with_not_null(binding->arena, element, not_null));
    if (!binding->result) binding->result = binding->types[0];
    if ((binding->flags & FN_SEES_NULLS) && binding->args[0].type->not_null)
        binding->flags |= FN_NOT_NULL;
    return OK;
}

static Status bind_adding_element(Binding *binding, Error *err) {
    TRY(bind_with_element(binding, err));
    bool not_null = element_type(binding->result)->not_null && binding->args[1].type->not_null;
    binding->result =
        type_array(binding->arena, type_with_not_null(binding->arena, binding->types[1], not_null));
    binding->flags &= ~(unsigned)FN_NOT_NULL;
    return OK;
}

static Status bind_element_result(Binding *binding, Error *err) {
    (void)err;
    binding->result = element_type(binding->types[0]);
    return OK;
}

/* The position of the second argument in the first, counted from 1; or 0. */
static int32_t position_in(const Call *call, size_t row) {
    Range array = array_at(call, 0, row);
    ptrdiff_t found = values_find(call->args[0].children, array, (Value){&call->args[1], row});
    return found == VALUE_ABSENT ? 0 : (int32_t)(found - array.start) + 1;
}

KERNEL(contains) {
    out->validity = call->args[0].validity;
    FOR_EACH_ACTIVE (i, call)
        COLUMN_VALUES(uint8_t, out)[i] = column_is_valid(out, i) && position_in(call, i);
    return OK;
}

KERNEL(position) {
    FOR_EACH_ACTIVE (i, call) COLUMN_VALUES(int32_t, out)[i] = position_in(call, i);
    return OK;
}

/* The array that is being made, and room to work in. */
typedef struct {
    const Call *call;
    Column *out;
    size_t row;
    ValueSet seen, other;
} Making;

typedef struct {
    void (*make)(Making *making);
} Recipe;

/* Runs a recipe for each row whose first argument is not NULL. */
KERNEL(make_arrays) {
    Making making = {.call = call, .out = out};
    lists_begin(call, out);
    out->validity = call->args[0].validity;
    FOR_EACH_ACTIVE (i, call) {
        if (!column_is_valid(out, i)) continue;
        making.row = i;
        list_start(out, i);
        ((const Recipe *)call->data)->make(&making);
    }
    return OK;
}

static void add(Making *making, Value element) {
    list_add(making->call, making->out, making->row, element);
}

static void add_all(Making *making, size_t index) {
    FOR_EACH_IN (k, array_at(making->call, index, making->row))
        add(making, element_at(making->call, index, k));
}

static Value second_argument(const Making *making) {
    return (Value){&making->call->args[1], making->row};
}

static void append(Making *making) {
    add_all(making, 0);
    add(making, second_argument(making));
}

static void prepend(Making *making) {
    add(making, second_argument(making));
    add_all(making, 0);
}

static void concatenate(Making *making) {
    for (size_t index = 0; index < making->call->arg_count; index++) add_all(making, index);
}

static void remove_equal(Making *making) {
    FOR_EACH_IN (k, array_at(making->call, 0, making->row))
        if (!values_equal(element_at(making->call, 0, k), second_argument(making)))
            add(making, element_at(making->call, 0, k));
}

static void reverse(Making *making) {
    Range array = array_at(making->call, 0, making->row);
    for (size_t k = array.count; k-- > 0;)
        add(making, element_at(making->call, 0, array.start + k));
}

static void add_if_new(Making *making, Value element) {
    if (value_set_add(&making->seen, element, NULL)) add(making, element);
}

static void unite(Making *making) {
    const Call *call = making->call;
    size_t total = 0;
    for (size_t index = 0; index < call->arg_count; index++)
        total += array_at(call, index, making->row).count;
    value_set_reset(&making->seen, call->scratch, total);
    for (size_t index = 0; index < call->arg_count; index++)
        FOR_EACH_IN (k, array_at(call, index, making->row))
            add_if_new(making, element_at(call, index, k));
}

static void keep_by_membership(Making *making, bool member) {
    const Call *call = making->call;
    Range first = array_at(call, 0, making->row), second = array_at(call, 1, making->row);
    value_set_reset(&making->seen, call->scratch, first.count);
    value_set_reset(&making->other, call->scratch, second.count);
    FOR_EACH_IN (k, second) value_set_add(&making->other, element_at(call, 1, k), NULL);
    FOR_EACH_IN (k, first)
        if ((value_set_find(&making->other, element_at(call, 0, k)) != VALUE_ABSENT) == member)
            add_if_new(making, element_at(call, 0, k));
}

static void intersect(Making *making) {
    keep_by_membership(making, true);
}

static void except(Making *making) {
    keep_by_membership(making, false);
}

static bool flag_or(const Making *making, size_t index, bool fallback) {
    const Call *call = making->call;
    return index < call->arg_count ? CALL_ARG(uint8_t, call, index)[making->row] : fallback;
}

static void sort(Making *making) {
    const Call *call = making->call;
    Range array = array_at(call, 0, making->row);
    ElementOrder order = {.elements = &call->args[0].children[0],
                          .ascending = flag_or(making, 1, true)};
    order.nulls_first = flag_or(making, 2, order.ascending);
    const uint32_t *rows = elements_sort(call->scratch, &order, array);
    for (size_t k = 0; k < array.count; k++) add(making, element_at(call, 0, rows[k]));
}

KERNEL(slice) {
    out->children = call->args[0].children;
    FOR_EACH_ACTIVE (i, call) {
        Range array = array_at(call, 0, i);
        int64_t count = array.count;
        int64_t first = int_arg_or(call, 1, i, 1), last = int_arg_or(call, 2, i, count);
        first = first < 0 ? first + count + 1 : first;
        last = last < 0 ? last + count + 1 : MAX(last, 1);
        first = MAX(first, 1);
        last = MIN(last, count);
        COLUMN_VALUES(Range, out)
        [i] = first <= last ? (Range){array.start + first - 1, last - first + 1} : (Range){0};
    }
    return OK;
}

static uint32_t choose_extreme(const Call *call, size_t row) {
    const Column *elements = &call->args[0].children[0];
    int sign = *(const int *)call->data;
    uint32_t best = PICK_NONE;
    FOR_EACH_IN (k, array_at(call, 0, row))
        if (column_is_valid(elements, k) &&
            (best == PICK_NONE || column_compare(elements, k, elements, best) * (int64_t)sign > 0))
            best = (uint32_t)k;
    return best;
}

KERNEL(extreme) {
    pick_rows(call, &call->args[0].children[0], choose_extreme, out);
    return OK;
}

static uint32_t choose_first(const Call *call, size_t row) {
    Range array = array_at(call, 0, row);
    return array.count ? array.start : PICK_NONE;
}

KERNEL(only_element) {
    FOR_EACH_ACTIVE (i, call) {
        uint32_t count = array_at(call, 0, i).count;
        if (count <= 1) continue;
        Status status = call_fail(err, i, "ELEMENT takes at most one element, but got %u", count);
        error_hint(err, "the subscript [1] gives the first of any number");
        return status;
    }
    pick_rows(call, &call->args[0].children[0], choose_first, out);
    return OK;
}

WRITING_KERNEL(join) {
    size_t written = 0;
    FOR_EACH_IN (k, array_at(call, 0, row)) {
        Value element = element_at(call, 0, k);
        if ((is_null(element) && call->arg_count < 3) || out->size > TEXT_MAX_BYTES) continue;
        if (written++) text_add(out, text_arg(call, 1, row));
        text_add(out,
                 is_null(element) ? text_arg(call, 2, row) : COLUMN_VALUES(Str, element.column)[k]);
    }
    return true;
}

static Status bind_join(Binding *binding, Error *err) {
    if (type_is_text(element_type(binding->types[0]))) return OK;
    error_describe(err, ERR_SQL, binding->args[0].span, "ARRAY_JOIN takes strings, not %s",
                   type_name(element_type(binding->types[0])).text);
    error_hint(err, "write CAST(%.*s AS ARRAY<STRING>)", STR_ARGS(binding_spelling(binding, 0)));
    return ERR_SQL;
}

#define RECIPE(function)                                                                           \
    .kernel = make_arrays, .data = &(const Recipe) {                                               \
        function                                                                                   \
    }

const Function array_functions[] = {
    {.name = "ARRAY_CONTAINS",
     .signature = "(array, element: any) -> BOOLEAN",
     .bind = bind_with_element,
     .kernel = contains,
     .flags = FN_SEES_NULLS,
     .doc = "Whether the array holds the element, which may be NULL.",
     .example = {"ARRAY_CONTAINS(ARRAY[1, 2], 2)", "TRUE"}},
    {.name = "ARRAY_POSITION",
     .signature = "(array, element: any) -> INT",
     .bind = bind_with_element,
     .kernel = position,
     .doc = "Where the element first occurs, counted from 1; 0 if it does not.",
     .example = {"ARRAY_POSITION(ARRAY[5, 7], 7)", "2"}},
    {.name = "ARRAY_APPEND",
     .signature = "(array, element: any) -> an ARRAY",
     .bind = bind_adding_element,
     RECIPE(append),
     .flags = FN_SEES_NULLS,
     .doc = "With the element added at the end.",
     .example = {"ARRAY_APPEND(ARRAY[1], 2)", "[1, 2]"}},
    {.name = "ARRAY_PREPEND",
     .signature = "(array, element: any) -> an ARRAY",
     .bind = bind_adding_element,
     RECIPE(prepend),
     .flags = FN_SEES_NULLS,
     .doc = "With the element added in front.",
     .example = {"ARRAY_PREPEND(ARRAY[1], 2)", "[2, 1]"}},
    {.name = "ARRAY_REMOVE",
     .signature = "(array, element: any) -> an ARRAY",
     .bind = bind_with_element,
     RECIPE(remove_equal),
     .flags = FN_SEES_NULLS,
     .doc = "Without any occurrence of the element.",
     .example = {"ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", "[2]"}},
    {.name = "ARRAY_CONCAT",
     .signature = "(T: array, ...) -> T",
     RECIPE(concatenate),
     .doc = "The arrays, joined.",
     .example = {"ARRAY_CONCAT(ARRAY[1], ARRAY[1, 2])", "[1, 1, 2]"}},
    {.name = "ARRAY_REVERSE",
     .signature = "(T: array) -> T",
     RECIPE(reverse),
     .doc = "In reverse order.",
     .example = {"ARRAY_REVERSE(ARRAY[1, 2])", "[2, 1]"}},
    {.name = "ARRAY_DISTINCT",
     .signature = "(T: array) -> T",
     RECIPE(unite),
     .doc = "The first occurrence of each element.",
     .example = {"ARRAY_DISTINCT(ARRAY[2, 1, 2])", "[2, 1]"}},
    {.name = "ARRAY_UNION",
     .signature = "(T: array, T: array) -> T",
     RECIPE(unite),
     .doc = "The distinct elements of both.",
     .example = {"ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3])", "[1, 2, 3]"}},
    {.name = "ARRAY_INTERSECT",
     .signature = "(T: array, T: array) -> T",
     RECIPE(intersect),
     .doc = "The distinct elements of the first that are in the second.",
     .example = {"ARRAY_INTERSECT(ARRAY[1, 2], ARRAY[2, 3])", "[2]"}},
    {.name = "ARRAY_EXCEPT",
     .signature = "(T: array, T: array) -> T",
     RECIPE(except),
     .doc = "The distinct elements of the first that are not in the second.",
     .example = {"ARRAY_EXCEPT(ARRAY[1, 2], ARRAY[2, 3])", "[1]"}},
    {.name = "ARRAY_SORT",
     .signature = "(T: array, [ascending: BOOLEAN, nulls_first: BOOLEAN]) -> T",
     RECIPE(sort),
     .doc = "In order. By default it ascends, and NULL counts as the least value.",
     .example = {"ARRAY_SORT(ARRAY[2, 3, 1], FALSE)", "[3, 2, 1]"}},
    {.name = "ARRAY_SLICE",
     .signature = "(T: array, first: INT, [last: INT]) -> T",
     .kernel = slice,
     .doc = "The elements between two positions, both included. Negative ones count from the end.",
     .example = {"ARRAY_SLICE(ARRAY[1, 2, 3, 4], 2, -2)", "[2, 3]"}},
    {.name = "ARRAY_MIN",
     .signature = "(array) -> the element's type",
     .bind = bind_element_result,
     .kernel = extreme,
     .data = &(const int){-1},
     .flags = FN_NULLABLE,
     .doc = "The least element that is not NULL.",
     .example = {"ARRAY_MIN(ARRAY[2, 1])", "1"}},
    {.name = "ARRAY_MAX",
     .signature = "(array) -> the element's type",
     .bind = bind_element_result,
     .kernel = extreme,
     .data = &(const int){1},
     .flags = FN_NULLABLE,
     .doc = "The greatest element that is not NULL.",
     .example = {"ARRAY_MAX(ARRAY[2, 1])", "2"}},
    {.name = "ELEMENT",
     .signature = "(array) -> the element's type",
     .bind = bind_element_result,
     .kernel = only_element,
     .flags = FN_NULLABLE,
     .doc = "The only element, or NULL if there is none. More than one stops the job.",
     .example = {"ELEMENT(ARRAY[9])", "9"}},
    {.name = "ARRAY_JOIN",
     .signature = "(array, separator: STRING, [for_null: STRING]) -> STRING",
     .bind = bind_join,
     .kernel = join,
     .doc = "The strings, joined. A NULL is skipped unless there is text to stand for it.",
     .example = {"ARRAY_JOIN(ARRAY['a', 'b'], '-')", "a-b"}},
    {0},
};
