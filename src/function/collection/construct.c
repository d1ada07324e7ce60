/* construct.c: ARRAY[...], MAP[...] and ROW(...), and the subscripts that take them apart. */
#include "function/cast.h"
#include "function/collection/lists.h"
#include "function/families.h"

/* Casts every `step`th argument from `first` to their common type. */
static Status unify(Binding *binding, size_t first, size_t step, const Type **common, Error *err) {
    bool not_null = true;
    *common = NULL;
    for (size_t i = first; i < binding->arg_count; i += step) {
        TRY(binding_widen(binding, i, common, err));
        not_null &= binding->args[i].type->not_null;
    }
    *common = type_with_not_null(binding->arena, *common, not_null);
    for (size_t i = first; i < binding->arg_count; i += step) binding->types[i] = *common;
    return OK;
}

static Status bind_array(Binding *binding, Error *err) {
    const Type *element;
    TRY(unify(binding, 0, 1, &element, err));
    binding->result = type_array(binding->arena, element);
    return OK;
}

KERNEL(make_array) {
    lists_begin(call, out);
    FOR_EACH_ACTIVE (i, call) {
        list_start(out, i);
        for (size_t k = 0; k < call->arg_count; k++)
            list_add(call, out, i, (Value){&call->args[k], i});
    }
    return OK;
}

static Status bind_map(Binding *binding, Error *err) {
    if (binding->arg_count % 2)
        return error_set(err, ERR_SQL, binding->span, "the last key of this MAP has no value");
    const Type *key, *value;
    TRY(unify(binding, 0, 2, &key, err));
    TRY(unify(binding, 1, 2, &value, err));
    binding->result = type_map(binding->arena, key, value);
    return OK;
}

KERNEL(make_map) {
    MapBuilder builder = map_builder(call, out);
    FOR_EACH_ACTIVE (i, call) {
        map_start(&builder, i, call->arg_count / 2);
        for (size_t k = 0; k < call->arg_count; k += 2)
            map_put(&builder, (Value){&call->args[k], i}, (Value){&call->args[k + 1], i});
    }
    return OK;
}

static Status bind_row(Binding *binding, Error *err) {
    (void)err;
    Field *fields = ARENA_ARRAY(binding->arena, Field, binding->arg_count);
    for (size_t i = 0; i < binding->arg_count; i++)
        fields[i] = (Field){arena_printf(binding->arena, "EXPR$%zu", i), binding->types[i]};
    binding->result = type_row(binding->arena, fields, binding->arg_count);
    return OK;
}

KERNEL(make_row) {
    memcpy(out->children, call->args, call->arg_count * sizeof(Column));
    return OK;
}

static Status bind_array_item(Binding *binding, Error *err) {
    binding->result = element_type(binding->types[0]);
    const Column *index = binding_constant(binding, 1);
    if (!index || *COLUMN_VALUES(int64_t, index) >= 1) return OK;
    error_describe(err, ERR_SQL, binding->args[1].span, "an array has no element %lld",
                   (long long)*COLUMN_VALUES(int64_t, index));
    error_hint(err, "the first element is [1]");
    return ERR_SQL;
}

static uint32_t choose_element(const Call *call, size_t row) {
    Range array = CALL_ARG(Range, call, 0)[row];
    int64_t index = CALL_ARG(int64_t, call, 1)[row];
    return index >= 1 && index <= array.count ? array.start + (uint32_t)index - 1 : PICK_NONE;
}

KERNEL(array_item) {
    pick_rows(call, &call->args[0].children[0], choose_element, out);
    return OK;
}

static Status bind_map_item(Binding *binding, Error *err) {
    const Type *map = binding->types[0];
    const Type *key = map->fields[0].type;
    binding->result = map->fields[1].type;
    if (type_is_text(key) && type_is_text(binding->types[1])) return OK;
    TRY(binding_widen(binding, 1, &key, err));
    if (map->kind == TYPE_MAP) binding->types[0] = type_map(binding->arena, key, binding->result);
    binding->types[1] = binding->types[0]->fields[0].type;
    return OK;
}

static uint32_t choose_by_key(const Call *call, size_t row) {
    const Column *keys = &call->args[0].children[0];
    ptrdiff_t found =
        values_find(keys, CALL_ARG(Range, call, 0)[row], (Value){&call->args[1], row});
    return found == VALUE_ABSENT ? PICK_NONE : (uint32_t)found;
}

KERNEL(map_item) {
    pick_rows(call, &call->args[0].children[1], choose_by_key, out);
    return OK;
}

static Status bind_row_item(Binding *binding, Error *err) {
    const Type *row = binding->types[0];
    const Column *subscript = binding_constant(binding, 1);
    int64_t field = -1;
    if (subscript && type_is_text(subscript->type)) {
        field = type_find_field(row, arena_cstr(binding->arena, *COLUMN_VALUES(Str, subscript)));
    } else if (subscript) {
        field = (int64_t)*COLUMN_VALUES(int32_t, subscript) - 1;
    }
    if (field < 0 || (size_t)field >= row->field_count)
        return error_set(err, ERR_SQL, binding->args[1].span,
                         "the subscript must be the constant name or number of a field of %s",
                         type_name(row).text);
    binding->result = row->fields[field].type;
    if (!binding->result->not_null) binding->flags |= FN_NULLABLE;
    binding->data = arena_copy(binding->arena, &field, sizeof field);
    return OK;
}

KERNEL(row_item) {
    *out = column_field(call->scratch, &call->args[0], (size_t) * (const int64_t *)call->data);
    return OK;
}

KERNEL(cardinality) {
    const Range *lists = CALL_ARG(Range, call, 0);
    for (size_t i = 0; i < call->rows; i++)
        COLUMN_VALUES(int32_t, out)[i] = (int32_t)lists[i].count;
    return OK;
}

const Function construct_functions[] = {
    {.name = "ARRAY",
     .signature = "(element: any, ...) -> an ARRAY",
     .bind = bind_array,
     .kernel = make_array,
     .flags = FN_SEES_NULLS | FN_NOT_NULL,
     .doc = "An array of the arguments, in their common type.",
     .example = {"ARRAY[1, 2.5]", "[1.0, 2.5]"}},
    {.name = "MAP",
     .signature = "(key: any, value: any, ...) -> a MAP",
     .bind = bind_map,
     .kernel = make_map,
     .flags = FN_SEES_NULLS | FN_NOT_NULL,
     .doc = "A map of keys and values in turn. Of two equal keys the later counts.",
     .example = {"MAP['a', 1, 'a', 2]", "{a=2}"}},
    {.name = "ROW",
     .signature = "(field: any, ...) -> a ROW",
     .bind = bind_row,
     .kernel = make_row,
     .flags = FN_SEES_NULLS | FN_NOT_NULL,
     .doc = "A row of the arguments.",
     .example = {"ROW(1, 'a')", "(1, a)"}},
    {.name = "ITEM",
     .signature = "(array, index: BIGINT) -> the element's type",
     .bind = bind_array_item,
     .kernel = array_item,
     .flags = FN_NULLABLE,
     .doc = "The element at an index counted from 1, or NULL.",
     .example = {"ARRAY['a', 'b'][2]", "b"}},
    {.name = "ITEM",
     .signature = "(map|multiset, key: any) -> the value's type",
     .bind = bind_map_item,
     .kernel = map_item,
     .flags = FN_NULLABLE,
     .doc = "The value of a key, or NULL.",
     .example = {"MAP['a', 1]['b']", "NULL"}},
    {.name = "ITEM",
     .signature = "(row, field: INT|STRING) -> the field's type",
     .bind = bind_row_item,
     .kernel = row_item,
     .doc = "A field, by its name or its number counted from 1.",
     .example = {"ROW(7, 'a')[1]", "7"}},
    {.name = "CARDINALITY",
     .signature = "(array|map|multiset) -> INT",
     .kernel = cardinality,
     .doc = "The number of elements or entries.",
     .example = {"CARDINALITY(ARRAY[5, 5])", "2"}},
    {0},
};
