/* split.h: a Kafka source's splits, for a source that stands in front of it. */
#pragma once

#include "connector/kafka/position.h"
#include "connector/source.h"

/* Its `next` is what the source's snapshots hold. Set it only after the last poll. */
Partition *kafka_split_partition(Split *split);
