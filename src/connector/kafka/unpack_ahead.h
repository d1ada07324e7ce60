/* unpack_ahead.h: has the crew unpack the runs that wait in a fetcher.
 *
 * A run with anything to count or report, such as a skipped record, is left to the source's own
 * unpacker. So are short runs, such as a job gets while it keeps up with its topic.
 */
#pragma once

#include "connector/kafka/fetcher.h"
#include "connector/kafka/unpack.h"

typedef struct UnpackAhead UnpackAhead;

UnpackAhead *unpack_ahead_open(const Source *source, const KafkaConfig *config,
                               const Demand *demand, const ConnectorContext *context,
                               Fetcher *fetcher);
void unpack_ahead_close(UnpackAhead *ahead); /* Before the fetcher's. Accepts NULL. */

/* Call it with every run that the fetcher hands out. If true, *out has what unpacker_read would
 * give for those records, until the next call. */
bool unpack_ahead_take(UnpackAhead *ahead, const Records *records, Polled *out);
