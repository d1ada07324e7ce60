#include "connector/kafka/split.h"

#include "connector/kafka/fetcher.h"

Partition *kafka_split_partition(Split *split) {
    return &((Feed *)split)->at;
}
