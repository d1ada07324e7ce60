/* probe.h: tries a Kafka table as a consumer without a group, which can create and fence nothing.
 */
#pragma once

#include "connector/connector.h"

MUST_USE Status kafka_probe(const void *config, const TableSpec *table,
                            const ConnectorContext *context, Error *err);
