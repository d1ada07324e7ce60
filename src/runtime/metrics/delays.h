/* delays.h: how long records take from their Kafka timestamp to processing and to delivery.
 *
 * Each poll that has timestamps gets a ticket, and each sink is followed to the ticket up to which
 * it has delivered. A poll's samples wait until all sinks have passed its ticket. If too many wait,
 * neighbours are merged, so memory is bounded however rare the commits are.
 */
#pragma once

#include "base/buffer.h"
#include "runtime/metrics/histogram.h"
#include "runtime/pipeline.h"

/* Of a split, a source or a job. What is added to one is added to those that it is part of. */
typedef struct Delays Delays;

Delays *delays_new(Delays *part_of);
void delays_free(Delays *delays);                              /* Accepts NULL. */
weir_delays delays_read(const Delays *delays, int64_t now_ms); /* Likewise. */

/* Follows the sinks of one open pipeline. */
typedef struct Deliveries Deliveries;

Deliveries *deliveries_new(const Pipeline *pipeline);
void deliveries_free(Deliveries *deliveries); /* What still waits is forgotten. Accepts NULL. */

/* Some records of a split have just been through the operators. */
void deliveries_expect(Deliveries *deliveries, Delays *split, const Stamps *stamps);
/* Takes in what the sinks have delivered. `flushed`: they have just been told to pass all on.
 * Returns how soon it is worth asking again, or INT64_MAX. */
int64_t deliveries_check(Deliveries *deliveries, bool flushed);
void deliveries_note_barrier(Deliveries *deliveries); /* The sinks have prepared. */
void deliveries_note_commit(Deliveries *deliveries);
