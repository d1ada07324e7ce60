/* feed.h: the feeds that wait for a job, whose senders must not wait for one that never comes. */
#pragma once

#include "connector/program/inlet.h"
#include "plan/planner.h"

typedef LIST(Inlet *) FeedList;

/* Takes those that the jobs read out of `waiting`. */
FeedList feeds_claim(Arena *arena, FeedList *waiting, JobList jobs);
/* Shuts those that no job has opened, and empties the list. */
void feeds_abandon(FeedList *feeds);
