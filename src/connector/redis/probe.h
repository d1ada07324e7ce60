/* probe.h: connects to a table's Redis and logs in. It touches no key. */
#pragma once

#include "connector/connector.h"

MUST_USE Status redis_probe(const void *config, const TableSpec *table,
                            const ConnectorContext *context, Error *err);
