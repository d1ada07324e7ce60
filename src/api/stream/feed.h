/* feed.h: streams of rows that the program has, or will send. */
#pragma once

#include "api/stream/stream.h"
#include "connector/program/inlet.h"

/* Makes a stream of the batches that will be put into *inlet, whose columns are those of `row`. */
MUST_USE Status stream_from_inlet(const Step *step, weir_stream *stream, const Type *row,
                                  const weir_feed_source *source, Inlet **inlet);
