/* prepare.h: does the work that needs no order before a batch has its turn.
 *
 * That is its event time, the filters and projections that follow the scan, and the encoding for a
 * file sink after those. Workers have copies of them. At its turn the batch goes through the real
 * operators as any other does, and each finds its result waiting. Whatever failed, or was cut up on
 * the way, is computed again there.
 */
#pragma once

#include "runtime/pipeline.h"

/* Lets the sources of a pipeline, which are open, have their batches prepared. */
void prepare_enable(Pipeline *pipeline);

/* Around the push of the batch that was prepared. Both accept NULL. */
void prepared_supply(PreparedBatch *prepared, const Batch *batch);
void prepared_withdraw(const PreparedBatch *prepared);
