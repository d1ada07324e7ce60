#include "format/avro/writer.h"

#include "format/avro/convert.h"
#include "format/avro/json_form.h"
#include "format/avro/mapping.h"
#include "format/avro/wire.h"

struct AvroWriter {
    const AvroSchema *schema;    /* No union. NULL for a field that has no column. */
    int64_t branch, null_branch; /* Which to choose, of the union around it; else -1. */
    const char *name;
    size_t field; /* Within a record: which child of the ROW it writes. */
    Str fallback; /* What to write if there is none. */
    const AvroWriter *children;
};

static Status plan(Arena *arena, const AvroSchema *schema, const Field *field, AvroWriter *writer,
                   Error *err);

static Status plan_record(Arena *arena, const Type *row, AvroWriter *writer, Error *err) {
    const AvroSchema *record = writer->schema;
    for (size_t i = 0; i < row->field_count; i++)
        if (!avro_find_field(record, row->fields[i].name))
            return error_set(err, ERR_SQL, NO_SPAN, "the record %s has no field for `%s`",
                             record->name, row->fields[i].name);
    AvroWriter *children = ARENA_ARRAY(arena, AvroWriter, record->count);
    writer->children = children;
    for (size_t i = 0; i < record->count; i++) {
        const AvroField *field = &record->fields[i];
        int index = type_find_field(row, field->name);
        if (index < 0 && !field->fallback)
            return error_set(err, ERR_SQL, NO_SPAN, "the field %s has no column and no default",
                             field->name);
        TRY(index < 0 ? avro_default_of(arena, field, &children[i].fallback, err)
                      : plan(arena, field->schema, &row->fields[index], &children[i], err));
        children[i].field = (size_t)MAX(index, 0);
    }
    return OK;
}

/* Whether every value of the type fits, which makes it the better branch of a union. */
static bool always_holds(const AvroSchema *schema, const Type *type) {
    return avro_holds(schema, type) && schema->kind != AVRO_ENUM && schema->kind != AVRO_FIXED &&
           (schema->kind != AVRO_INT || type->kind != TYPE_BIGINT);
}

static int64_t choose_branch(const AvroSchema *schema, const Type *type) {
    int64_t chosen = -1;
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->count; i++) {
        if (always_holds(schema->fields[i].schema, type)) return (int64_t)i;
        if (chosen < 0 && avro_holds(schema->fields[i].schema, type)) chosen = (int64_t)i;
    }
    return chosen;
}

static Status plan(Arena *arena, const AvroSchema *schema, const Field *field, AvroWriter *writer,
                   Error *err) {
    const Type *type = field->type;
    *writer = (AvroWriter){schema, choose_branch(schema, type), avro_null_branch(schema),
                           .name = field->name};
    if (writer->branch >= 0) writer->schema = schema = schema->fields[writer->branch].schema;
    if (!avro_holds(schema, type))
        return error_set(err, ERR_SQL, NO_SPAN, "`%s` is %s, which an Avro %s cannot hold",
                         field->name, type_name(type).text, avro_type_name(schema));
    if (type->kind == TYPE_ROW) return plan_record(arena, type, writer, err);
    if (!type_is_nested(type)) return OK;
    AvroWriter *item = ARENA_NEW(arena, AvroWriter);
    writer->children = item;
    Field element = {field->name, type->fields[type->field_count - 1].type};
    return plan(arena, schema->fields->schema, &element, item, err);
}

Status avro_plan_writer(Arena *arena, const AvroSchema *schema, const Type *row,
                        const AvroWriter **out, Error *err) {
    AvroWriter *writer = ARENA_NEW(arena, AvroWriter);
    *out = writer;
    return plan(arena, schema, &(Field){"the row", row}, writer, err);
}

static Status put(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                  Error *err);

static COLD Status refuse(const AvroWriter *writer, const char *what, Error *err) {
    return error_set(err, ERR_DATA, NO_SPAN, "`%s` has %s, which an Avro %s cannot hold",
                     writer->name, what, avro_type_name(writer->schema));
}

static Status put_record(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                         Error *err) {
    for (size_t i = 0; i < writer->schema->count; i++) {
        const AvroWriter *child = &writer->children[i];
        if (LIKELY(child->schema)) {
            TRY(put(child, &column->children[child->field], row, out, err));
        } else {
            buffer_add(out, child->fallback);
        }
    }
    return OK;
}

static Status put_collection(const AvroWriter *writer, const Column *column, size_t row,
                             Buffer *out, Error *err) {
    Range range = COLUMN_VALUES(Range, column)[row];
    bool is_map = writer->schema->kind == AVRO_MAP;
    if (range.count) avro_put_long(out, range.count);
    for (size_t i = range.start; i < (size_t)range.start + range.count; i++) {
        if (is_map) {
            if (!column_is_valid(column->children, i)) return refuse(writer, "a NULL key", err);
            avro_put_bytes(out, COLUMN_VALUES(Str, column->children)[i]);
        }
        TRY(put(writer->children, &column->children[is_map], i, out, err));
    }
    avro_put_long(out, 0);
    return OK;
}

static Status put_string(const AvroWriter *writer, Str value, Buffer *out, Error *err) {
    const AvroSchema *schema = writer->schema;
    if (schema->kind == AVRO_ENUM) {
        int64_t index = avro_find_symbol(schema, value);
        if (index < 0)
            return error_set(err, ERR_DATA, NO_SPAN, "`%s` is '%s', which the Avro enum %s lacks",
                             writer->name, str_excerpt(value).text, schema->name);
        avro_put_long(out, index);
    } else if (schema->kind == AVRO_FIXED) {
        if (value.size != schema->size) return refuse(writer, "a value of another size", err);
        buffer_add(out, value);
    } else {
        avro_put_bytes(out, value);
    }
    return OK;
}

static Status put_value(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                        Error *err) {
    const AvroSchema *schema = writer->schema;
    int64_t number = 0;
    switch (schema->kind) {
    case AVRO_BOOLEAN: buffer_add_char(out, COLUMN_VALUES(char, column)[row]); return OK;
    case AVRO_FLOAT:
        buffer_append(out, &COLUMN_VALUES(float, column)[row], sizeof(float));
        return OK;
    case AVRO_DOUBLE:
        buffer_append(out, &COLUMN_VALUES(double, column)[row], sizeof(double));
        return OK;
    case AVRO_RECORD: return put_record(writer, column, row, out, err);
    case AVRO_ARRAY:
    case AVRO_MAP: return put_collection(writer, column, row, out, err);
    case AVRO_INT:
    case AVRO_LONG:
        if (!avro_number_of(schema, column, row, &number)) break;
        avro_put_long(out, number);
        return OK;
    default:
        if (column->type->kind != TYPE_DECIMAL)
            return put_string(writer, COLUMN_VALUES(Str, column)[row], out, err);
        if (avro_decimal_put(out, schema, column->type, COLUMN_VALUES(int128, column)[row]))
            return OK;
    }
    return refuse(writer, "a value out of range", err);
}

static Status put(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                  Error *err) {
    if (!column_is_valid(column, row)) {
        if (UNLIKELY(writer->null_branch < 0)) return refuse(writer, "a NULL", err);
        avro_put_long(out, writer->null_branch);
        return OK;
    }
    if (writer->branch >= 0) avro_put_long(out, writer->branch);
    return put_value(writer, column, row, out, err);
}

Status avro_write(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                  Error *err) {
    Status status = put(writer, column, row, out, err);
    if (UNLIKELY(status != OK)) error_at_row(err, row);
    return status;
}
