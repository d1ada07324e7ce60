/* cgroup.h: how much of the machine this process may use. Both versions of cgroups are read. */
#pragma once

#include "base/arena.h"

/* Where to look: "" for this process, or a folder that has a proc/self and mounts of its own. */
typedef const char *SystemRoot;

/* The CPU quota in cores, rounded up; INT64_MAX without one. */
int64_t cgroup_cores(SystemRoot root);
/* The cores that the affinity mask and the quota allow. */
size_t cores_allowed(void);
/* The bytes that the cgroups allow, and that the machine's other processes leave just now. */
size_t memory_at_hand(SystemRoot root);
