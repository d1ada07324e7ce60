/* errors_table.h: the options by which a source names a table for what goes wrong. */
#pragma once

#include "plan/bind/binder.h"
#include "plan/side_outputs.h"

/* Takes the options. `out` is NULL unless the table is to be scanned, and *out may stay NULL. */
MUST_USE Status bind_errors_table(Binder *binder, const CatalogEntry *source, TableUse use,
                                  Properties *options, const ErrorsTable **out, Error *err);
