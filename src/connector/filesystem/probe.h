/* probe.h: whether a table's files could be read, or its folder written. It opens no file. */
#pragma once

#include "connector/connector.h"

MUST_USE Status file_probe(const void *config, const TableSpec *table,
                           const ConnectorContext *context, Error *err);
