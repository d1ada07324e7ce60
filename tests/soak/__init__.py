"""A long run of stateful Kafka jobs under faults."""
