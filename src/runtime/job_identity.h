/* job_identity.h: which folder of checkpoints is a job's, from one edit of a script to the next. */
#pragma once

#include "runtime/job.h"

/* Sets Job.folder wherever `keeps` is true. Reads folders, and makes none. */
MUST_USE Status jobs_assign_folders(Arena *arena, Job *jobs, const bool *keeps, size_t count,
                                    Error *err);

/* A name for one of a script's jobs that is the same on every machine, and fit for a topic. */
const char *job_portable_name(Arena *arena, const Job *jobs, size_t count, size_t index);
