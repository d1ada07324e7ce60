/* cgroup.h: how much of the machine this process may use. Both versions of cgroups are read. */
#pragma once

#include "base/arena.h"

/* Where to look: "" for this process, or a folder that has a proc/self and mounts of its own. */
typedef const char *SystemRoot;

/* Reads one limit from the folder of a cgroup: INT64_MAX if it sets none. */
typedef int64_t CgroupLimit(Arena *arena, const char *folder);

/* The lowest limit of the process's cgroups and those above them. `controller` is as in version 1:
 * "cpu", "memory". */
int64_t cgroup_lowest(SystemRoot root, const char *controller, CgroupLimit *limit);
/* The first line of one of a cgroup's files, or "". */
const char *cgroup_line(Arena *arena, const char *folder, const char *name);

/* The CPU quota in cores, rounded up; INT64_MAX without one. */
int64_t cgroup_cores(SystemRoot root);
/* The cores that the affinity mask and the quota allow. */
size_t cores_allowed(void);
/* The bytes that the cgroups allow, and that the machine's other processes leave just now. */
size_t memory_at_hand(SystemRoot root);
