/* deserialiser.h: a Kafka source whose records a program's callback turns into rows.
 *
 * It stands in front of the Kafka connector, which reads raw bytes and metadata. Being a source,
 * and not a step after one, it gives each partition a watermark by the callback's rows.
 */
#pragma once

#include "connector/connector.h"
#include "weir/stream.h"

/* The TableSpec.context. The table has the callback's columns, then the record's timestamp. */
typedef struct {
    weir_status (*on_record)(void *context, const weir_record *record, weir_out *out);
    void *context;
    const char *who;
} Deserialiser;

extern const Connector deserialising_connector;
