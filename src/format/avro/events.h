/* events.h: Debezium's envelope, as a ROW of `before`, `after` and `op`. */
#pragma once

#include "format/format.h"

const Type *event_type(Arena *arena, const Type *row);
/* For an event whose rows have this demand. */
Demand event_demand(Arena *arena, Demand of_row);

/* Refuses, with the cause alone, an event that cannot be turned into changes. */
MUST_USE Status event_check(const Column *events, size_t index, Error *err);
/* Turns the events that a decoder gave, all of them checked, into their rows. */
void events_unfold(Arena *arena, const Column *events, const Demand *demand, Decoded *decoded);

/* One event per row: an update is a delete and an insert, as in Flink. */
Column events_of(Arena *arena, const Type *event, const Batch *in);
