/* event_time.h: finds the field that best tells when each row happened, and how disordered it is.
 */
#pragma once

#include "plan/infer/inference.h"

typedef struct TimeCandidate TimeCandidate;
typedef LIST(TimeCandidate *) TimeCandidates;

TimeCandidates time_candidates(const Inference *inference, const Type *row);
/* Each file or partition has a watermark of its own, so only the order within one counts. */
void time_candidates_start_part(TimeCandidates candidates);
void time_candidates_see(TimeCandidates candidates, const Decoded *rows);
/* A topic without such a field has the timestamps of its records. */
EventTime time_candidates_choose(const Inference *inference, TimeCandidates candidates);
