#include "format/avro/steps.h"

#include "format/avro/json_form.h"
#include "format/avro/mapping.h"

/* Unions of named types could make the number of steps grow exponentially with a table's depth. */
enum { MAX_STEPS = 1 << 20 };
/* Each costs a comparison of all fields with all columns. */
enum { MAX_REPORTED_COLUMNS = 10 };

static const AvroSchema NOTHING = {AVRO_NULL, "null", .is_empty = true};

typedef struct {
    Arena *arena;
    const AvroTarget *target;
    size_t step_count, missing_count;
    Error *err;
} Planning;

/* Where a value goes. */
typedef struct {
    const Type *type;
    const Demand *demand;
    const AvroSchema *declared;
    const char *name;
    size_t column;
    int depth; /* How many ROWs it is inside. */
} Slot;

static Status plan(Planning *work, const AvroSchema *written, Slot slot, AvroStep *step);

static Status add_steps(Planning *work, AvroStep *parent, size_t count, AvroStep **out) {
    work->step_count += count;
    if (work->step_count > MAX_STEPS)
        return error_set(work->err, ERR_DATA, NO_SPAN,
                         "it has more than %d fields and branches to read", MAX_STEPS);
    parent->steps = *out = ARENA_ARRAY(work->arena, AvroStep, count);
    parent->count = count;
    return OK;
}

static bool has_alias(const AvroField *field, const char *name) {
    for (size_t i = 0; field && i < json_array_size(field->aliases); i++)
        if (str_equal(json_string_view(json_array_get(field->aliases, i)), str_of(name)))
            return true;
    return false;
}

static Slot field_slot(const Planning *work, Slot row, size_t index) {
    const Field *field = &row.type->fields[index];
    const AvroField *declared =
        avro_find_field(avro_branch_of_kind(row.declared, AVRO_RECORD), field->name);
    int depth = row.depth + 1;
    return (Slot){field->type,
                  demand_field(row.demand, index),
                  declared ? declared->schema : NULL,
                  field->name,
                  depth == work->target->column_depth ? index : row.column,
                  depth};
}

static const AvroField *written_field(const AvroSchema *written, const char *name,
                                      const AvroField *declared) {
    const AvroField *field = avro_find_field(written, name);
    for (size_t i = 0; !field && i < written->count; i++)
        if (has_alias(declared, written->fields[i].name)) field = &written->fields[i];
    return field;
}

/* A field that is missing is ordinary evolution, unless one that no column reads resembles it. */
static void report_missing(const Planning *work, const AvroSchema *written, const Type *row,
                           const char *name) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < written->count; i++) {
        const AvroField *field = &written->fields[i];
        if (type_find_field(row, field->name) >= 0) continue;
        nearest_offer(&nearest, field->name);
        if (!has_alias(field, name) && !str_equal_nocase(str_of(field->name), str_of(name)))
            continue;
        nearest.best = field->name;
        break;
    }
    const Reporter *reporter = work->target->reporter;
    const char *fact = arena_printf(
        work->arena, "table %s: `%s` is NULL, since the Avro record %s has no such field",
        work->target->table, name, str_excerpt(str_of(written->name)).text);
    if (nearest.best) {
        report_diagnosis(reporter, DIAGNOSIS_COLUMN_MISSPELT, name, "%s; did you mean `%s`?", fact,
                         str_excerpt(str_of(nearest.best)).text);
    } else {
        report_diagnosis(reporter, DIAGNOSIS_COLUMN_ABSENT, name, "%s", fact);
    }
}

static Status plan_missing(Planning *work, const AvroField *declared, Slot slot, AvroStep *step) {
    *step = (AvroStep){STEP_MISFIT, .schema = &NOTHING, .column = slot.column, .name = slot.name,
                       .problem = "is NOT NULL, but the record's schema has no such field"};
    if (!declared || !declared->fallback) return OK;
    step->kind = STEP_DEFAULT;
    TRY(avro_default_of(work->arena, declared, &step->fallback, work->err));
    AvroStep *inner = NULL;
    TRY(add_steps(work, step, 1, &inner));
    return plan(work, declared->schema, slot, inner);
}

static Status plan_record(Planning *work, const AvroSchema *written, Slot row, AvroStep *step) {
    AvroStep *steps = NULL;
    TRY(add_steps(work, step, written->count + row.type->field_count, &steps));
    step->kind = STEP_RECORD;
    step->count = written->count;
    const AvroSchema *declared_record = avro_branch_of_kind(row.declared, AVRO_RECORD);
    for (size_t i = 0; i < row.type->field_count; i++) {
        Slot slot = field_slot(work, row, i);
        if (!demand_needed(slot.demand)) continue;
        const AvroField *declared = avro_find_field(declared_record, slot.name);
        const AvroField *field = written_field(written, slot.name, declared);
        AvroStep *own = field ? &steps[field - written->fields] : &steps[step->count];
        if (field && own->schema)
            return error_set(work->err, ERR_DATA, NO_SPAN,
                             "two columns read the field %s, one by an alias", field->name);
        if (field) {
            TRY(plan(work, field->schema, slot, own));
        } else if (slot.type->not_null || (declared && declared->fallback)) {
            step->count++;
            TRY(plan_missing(work, declared, slot, own));
        } else {
            if (work->missing_count++ < MAX_REPORTED_COLUMNS)
                report_missing(work, written, row.type, slot.name);
            continue;
        }
        own->field = (uint32_t)i;
    }
    for (size_t i = 0; i < written->count; i++)
        if (!steps[i].schema) TRY(plan(work, written->fields[i].schema, (Slot){0}, &steps[i]));
    return OK;
}

static Status plan_collection(Planning *work, const AvroSchema *written, Slot slot,
                              AvroStep *step) {
    static const AvroSchema KEY = {AVRO_STRING, .name = "string"};
    const Type *type = slot.type;
    const AvroSchema *declared = avro_branch_of_kind(slot.declared, written->kind);
    AvroStep *steps = NULL;
    TRY(add_steps(work, step, type->field_count, &steps));
    step->kind = STEP_COLLECTION;
    slot.demand = NULL;
    slot.declared = declared ? declared->fields->schema : NULL;
    for (size_t i = 0; i < type->field_count; i++) {
        slot.type = type->fields[i].type;
        TRY(plan(work, i + 1 < type->field_count ? &KEY : written->fields->schema, slot,
                 &steps[i]));
    }
    return OK;
}

static Status plan_union(Planning *work, const AvroSchema *written, Slot slot, AvroStep *step) {
    AvroStep *steps = NULL;
    TRY(add_steps(work, step, written->count, &steps));
    step->kind = STEP_UNION;
    for (size_t i = 0; i < written->count; i++)
        TRY(plan(work, written->fields[i].schema, slot, &steps[i]));
    return OK;
}

/* A symbol that the declared enum lacks becomes its default, if it has one. */
static const Str *resolve_symbols(Planning *work, const AvroSchema *written, Slot slot) {
    const AvroSchema *declared = avro_branch_of_kind(slot.declared, AVRO_ENUM);
    if (!declared || !declared->default_symbol.data) return written->symbols;
    Str *symbols = arena_copy(work->arena, written->symbols, written->count * sizeof *symbols);
    for (size_t i = 0; i < written->count; i++)
        if (avro_find_symbol(declared, symbols[i]) < 0) symbols[i] = declared->default_symbol;
    return symbols;
}

static StepKind number_step(const AvroSchema *written, const Type *type) {
    if (type->kind == TYPE_INT || type->kind == TYPE_DATE) return STEP_INT32;
    bool is_millis = type_is_timestamp(type) && type->precision <= 3 && written->per_milli == 1;
    return type->kind == TYPE_BIGINT || is_millis ? STEP_INT64 : STEP_NUMBER;
}

static StepKind scalar_step(const AvroSchema *written, const Type *type) {
    switch (written->kind) {
    case AVRO_BOOLEAN: return STEP_BOOLEAN;
    case AVRO_INT:
    case AVRO_LONG: return number_step(written, type);
    case AVRO_FLOAT: return type->kind == TYPE_FLOAT ? STEP_FLOAT : STEP_FLOAT_AS_DOUBLE;
    case AVRO_DOUBLE: return STEP_DOUBLE;
    case AVRO_ENUM: return STEP_ENUM;
    default:
        return type->kind == TYPE_DECIMAL ? STEP_DECIMAL
               : type_is_text(type)       ? STEP_TEXT
                                          : STEP_BYTES;
    }
}

static StepKind skipping_step(const AvroSchema *written) {
    if (written->kind == AVRO_INT || written->kind == AVRO_LONG) return STEP_SKIP_NUMBER;
    if (written->kind == AVRO_BYTES || written->kind == AVRO_STRING) return STEP_SKIP_BYTES;
    return STEP_SKIP;
}

static const char *describe_misfit(Arena *arena, const AvroSchema *written, Slot slot) {
    Excerpt found = str_excerpt(str_of(avro_type_name(written)));
    if (!slot.depth) return arena_printf(arena, "is an Avro %s, not a record", found.text);
    return arena_printf(arena, "is declared %s, but the record holds an Avro %s there",
                        type_name(slot.type).text, found.text);
}

/* A slot without a type takes nothing. */
static Status plan(Planning *work, const AvroSchema *written, Slot slot, AvroStep *step) {
    *step = (AvroStep){.column = slot.column, .name = slot.name};
    int64_t null_branch = avro_null_branch(written);
    if (null_branch >= 0 && written->count == 2) {
        step->is_optional = true;
        step->null_byte = (uint8_t)(2 * null_branch);
        written = written->fields[!null_branch].schema;
    }
    step->schema = written;
    if (!slot.type || written->kind == AVRO_NULL) {
        step->kind = skipping_step(written);
        return OK;
    }
    if (written->kind == AVRO_UNION) return plan_union(work, written, slot, step);
    if (!avro_reads_as(written, slot.type)) {
        step->kind = STEP_MISFIT;
        step->problem = describe_misfit(work->arena, written, slot);
        return OK;
    }
    if (written->kind == AVRO_RECORD) return plan_record(work, written, slot, step);
    if (written->kind >= AVRO_ARRAY) return plan_collection(work, written, slot, step);
    if (written->kind == AVRO_ENUM) step->symbols = resolve_symbols(work, written, slot);
    step->kind = scalar_step(written, slot.type);
    return OK;
}

/* Keys are often a bare string or number, which can only be meant for the one column. */
static const AvroSchema *as_record(Arena *arena, const AvroSchema *written, const Type *row) {
    if (row->field_count != 1 || avro_branch_of_kind(written, AVRO_RECORD)) return written;
    AvroField field = {row->fields->name, .schema = written};
    AvroSchema record = {AVRO_RECORD, written->name, .is_empty = written->is_empty, .count = 1,
                         .fields = arena_copy(arena, &field, sizeof field)};
    return arena_copy(arena, &record, sizeof record);
}

Status avro_plan_steps(Arena *arena, const AvroSchema *written, const AvroTarget *target,
                       const AvroStep **out, Error *err) {
    AvroStep *root = ARENA_NEW(arena, AvroStep);
    *out = root;
    Slot slot = {target->row, target->demand, target->declared, .column = NO_COLUMN};
    return plan(&(Planning){arena, target, .err = err}, as_record(arena, written, target->row),
                slot, root);
}
