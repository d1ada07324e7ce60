#include "format/avro/catalog.h"

#include "format/avro/registry.h"

#include <search.h>

struct CatalogedSchema {
    uint32_t id;
    Arena arena;
    const AvroStep *steps;
    char *problem; /* In place of those. */
};

static int by_id(const void *a, const void *b) {
    uint32_t left = ((const CatalogedSchema *)a)->id, right = ((const CatalogedSchema *)b)->id;
    return (left > right) - (left < right);
}

static void free_entry(void *any) {
    CatalogedSchema *entry = any;
    arena_free(&entry->arena);
    free(entry->problem);
    free(entry);
}

static Status fetch(SchemaCatalog *catalog, uint32_t id, CatalogedSchema **out, Error *err) {
    CatalogedSchema *entry = NEW(CatalogedSchema);
    entry->id = id;
    const AvroSchema *schema = NULL;
    bool exists = false;
    Status status = registry_fetch(catalog->http, &entry->arena, id, &schema, &exists, err);
    if (status == OK)
        status = avro_plan_steps(&entry->arena, schema, catalog->target, &entry->steps, err);
    if (status != OK && status != ERR_DATA) {
        free_entry(entry);
        return status;
    }
    if (status == ERR_DATA) {
        Buffer problem = {0};
        buffer_printf(&problem, "the record names the schema %u, but %s%s", id,
                      exists ? "that cannot be used: " : "", err->message);
        entry->problem = problem.data;
        arena_free(&entry->arena);
    }
    if (!tsearch(entry, &catalog->by_id, by_id)) memory_exhausted("schemas");
    if (!exists) LIST_PUSH(&catalog->scratch, &catalog->unknown, entry);
    *out = entry;
    return OK;
}

Status schema_catalog_find(SchemaCatalog *catalog, uint32_t id, const AvroStep **out, Error *err) {
    CatalogedSchema **found = tfind(&(CatalogedSchema){.id = id}, &catalog->by_id, by_id);
    CatalogedSchema *entry = found ? *found : NULL;
    if (!entry) TRY(fetch(catalog, id, &entry, err));
    if (entry->problem) return error_set(err, ERR_DATA, NO_SPAN, "%s", entry->problem);
    *out = entry->steps;
    return OK;
}

void schema_catalog_forget_unknown(SchemaCatalog *catalog) {
    for (size_t i = 0; i < catalog->unknown.count; i++) {
        tdelete(catalog->unknown.items[i], &catalog->by_id, by_id);
        free_entry(catalog->unknown.items[i]);
    }
    catalog->unknown.count = 0;
}

void schema_catalog_free(SchemaCatalog *catalog) {
    registry_http_close(catalog->http);
    tdestroy(catalog->by_id, free_entry);
    arena_free(&catalog->scratch);
}
