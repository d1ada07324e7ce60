/* unpack.h: records become rows: the key's columns, the value's, then the metadata. */
#pragma once

#include "connector/kafka/config.h"
#include "connector/kafka/originals.h"

typedef struct Unpacker Unpacker;

Unpacker *unpacker_open(const KafkaConfig *config, const Demand *demand, const Reporter *reporter);
/* Reports the totals of tombstones and missing keys. Accepts NULL. */
void unpacker_close(Unpacker *unpacker);
/* A decoder that waits for a server gives up once this is set. */
void unpacker_heed(Unpacker *unpacker, const _Atomic bool *stopping);
WantedParts unpacker_needs(const Unpacker *unpacker);
/* The batch is valid until the next call, and holds the rows before a bad record. */
MUST_USE Status unpacker_read(Unpacker *unpacker, const Partition *partition, const Origin *origin,
                              const Records *records, Batch *out, Rejections *rejected, Error *err);
