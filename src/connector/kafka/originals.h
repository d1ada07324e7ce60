/* originals.h: keeps Kafka records whole for an errors table. */
#pragma once

#include "connector/kafka/config.h"
#include "connector/kafka/record.h"
#include "format/format.h"

/* `records` must have keys and headers. */

/* The record of each row, given its index. */
const Original *const *originals_of_rows(Arena *arena, const Partition *partition,
                                         const Records *records, const int64_t *indices,
                                         size_t rows);
/* Those of the first `count` records whose key or value was rejected, each once, by offset. */
Rejections originals_rejected(Arena *arena, const Partition *partition, const Records *records,
                              size_t count, Rejections keys, Rejections values);
