/* probe.h: logs in once, and compares a table's declaration with the database's catalog. */
#pragma once

#include "connector/connector.h"

MUST_USE Status jdbc_probe(const void *config, const TableSpec *table,
                           const ConnectorContext *context, Error *err);
