/* quiet.h: why a Kafka source may have nothing to read. */
#pragma once

#include "connector/kafka/config.h"
#include "connector/kafka/position.h"

/* For Source.why_quiet. The partitions have their starts and their ends. */
const char *start_why_quiet(Arena *arena, const KafkaConfig *config,
                            const PartitionList *partitions, bool resumes);
