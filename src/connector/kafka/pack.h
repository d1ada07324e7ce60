/* pack.h: rows become records: a key, a value, and the metadata that the table writes. */
#pragma once

#include "connector/kafka/config.h"
#include "connector/kafka/record.h"

typedef struct Packer Packer;

Packer *packer_open(const KafkaConfig *config, const ConnectorContext *context);
void packer_close(Packer *packer);
/* One record per row, valid as long as the batch and until the next call. A failure names its row.
 */
MUST_USE Status packer_write(Packer *packer, const Batch *in, const Outgoing **out, Error *err);
