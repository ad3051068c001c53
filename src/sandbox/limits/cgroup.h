/* A cgroup of version 2 for one sandbox, in which the kernel itself holds memory and processes. */
#pragma once

#include "sandbox/limits/order.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/*
 * Makes one beside our own, and returns its folder, which the caller frees. `membership` is the
 * text of /proc/self/cgroup. It returns NULL unless the cgroup above ours was delegated to this
 * user, with the controllers of memory and processes. The order's defaults must be filled in.
 */
char *cgroup_make(const char *mount, const char *membership, const struct limit_order *order);
/* Moves the calling process into it. */
bool cgroup_enter(const char *folder);
bool cgroup_ran_out_of_memory(const char *folder);
bool cgroup_ran_out_of_processes(const char *folder);
