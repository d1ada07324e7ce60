/* export_schema.c: SQL types as Arrow's. */
#include "api/arrow/export.h"
#include "api/rows.h"

/* A consumer may move a child out, so each node owns its memory. */
static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    arena_free(schema->private_data);
    free(schema->private_data);
    schema->release = NULL;
}

static const char *format_of(Arena *arena, const Type *type) {
    static const char *const spellings[] = {
        [TYPE_NULL] = "n",
        [TYPE_BOOLEAN] = "b",
        [TYPE_TINYINT] = "c",
        [TYPE_SMALLINT] = "s",
        [TYPE_INT] = "i",
        [TYPE_BIGINT] = "l",
        [TYPE_FLOAT] = "f",
        [TYPE_DOUBLE] = "g",
        [TYPE_CHAR] = "u",
        [TYPE_VARCHAR] = "u",
        [TYPE_BINARY] = "z",
        [TYPE_VARBINARY] = "z",
        [TYPE_DATE] = "tdD",
        [TYPE_TIME] = "ttm",
        [TYPE_INTERVAL_MONTHS] = "tin",
        [TYPE_INTERVAL_MILLIS] = "tDm",
        [TYPE_ARRAY] = "+l",
        [TYPE_MAP] = "+m",
        [TYPE_MULTISET] = "+m",
        [TYPE_ROW] = "+s",
    };
    if (type->kind == TYPE_DECIMAL)
        return arena_printf(arena, "d:%d,%d", type->precision, type->scale);
    if (!type_is_timestamp(type)) return spellings[type->kind];
    return arena_printf(arena, "ts%c:%s", "mun"[(type->precision > 3) + (type->precision > 6)],
                        type -> kind == TYPE_TIMESTAMP_LTZ ? "UTC" : "");
}

static void start_node(const Type *type, const char *name, bool nullable, size_t child_count,
                       struct ArrowSchema *out) {
    Arena *arena = NEW(Arena);
    *out = (struct ArrowSchema){.format = format_of(arena, type),
                                .name = arena_cstr(arena, str_of(name)),
                                .flags = nullable ? ARROW_FLAG_NULLABLE : 0,
                                .n_children = (int64_t)child_count,
                                .children = ARENA_ARRAY(arena, struct ArrowSchema *, child_count),
                                .release = release_schema,
                                .private_data = arena};
    for (size_t i = 0; i < child_count; i++)
        out->children[i] = ARENA_NEW(arena, struct ArrowSchema);
}

static void describe(const Type *type, const char *name, bool nullable, struct ArrowSchema *out) {
    start_node(type, name, nullable, type_storage(type) == STORAGE_RANGE ? 1 : type->field_count,
               out);
    if (type->kind == TYPE_ROW) {
        for (size_t i = 0; i < type->field_count; i++)
            describe(type->fields[i].type, type->fields[i].name, true, out->children[i]);
    } else if (type->kind == TYPE_ARRAY) {
        describe(type->fields[0].type, "item", true, out->children[0]);
    } else if (type_is_nested(type)) {
        struct ArrowSchema *entries = out->children[0];
        start_node(&(Type){.kind = TYPE_ROW}, "entries", false, 2, entries);
        describe(type->fields[0].type, "key", false, entries->children[0]);
        describe(type->fields[1].type, "value", true, entries->children[1]);
    }
}

void export_schema(const ResultShape *shape, struct ArrowSchema *out) {
    Arena arena = {0};
    describe(shape->updates ? with_change_field(&arena, shape->row) : shape->row, "", false, out);
    arena_free(&arena);
}
