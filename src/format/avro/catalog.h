/* catalog.h: one decoder's steps for each schema id, fetched when a message first names it. */
#pragma once

#include "format/avro/registry_http.h"
#include "format/avro/steps.h"

typedef struct CatalogedSchema CatalogedSchema;

/* The caller sets the first two. */
typedef struct {
    RegistryHttp *http; /* Owned. */
    const AvroTarget *target;
    void *by_id; /* A tsearch tree. */
    LIST(CatalogedSchema *) unknown;
    Arena scratch;
} SchemaCatalog;

/* ERR_DATA, with the cause alone, means that the id is bad. Any other failure is the registry's. */
MUST_USE Status schema_catalog_find(SchemaCatalog *catalog, uint32_t id, const AvroStep **out,
                                    Error *err);
/* An id that the registry did not know may be given out before the next messages are written. */
void schema_catalog_forget_unknown(SchemaCatalog *catalog);
void schema_catalog_free(SchemaCatalog *catalog);
