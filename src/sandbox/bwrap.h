/* Writes bubblewrap's command line. No other file knows its options. */
#pragma once

#include "base/network.h"
#include "sandbox/mount.h"

#include <sys/types.h>

#define BWRAP_PROGRAM "bwrap"

/* Bubblewrap must be started with these open; see limits/watcher.h. */
#define BWRAP_FILTER_FD 20 /* it reads the filter of system calls from this */
#define BWRAP_STATUS_FD 21 /* and writes lines of JSON to this */

/* The id of the sandbox's first process, from the start of what was written there; or 0. */
pid_t bwrap_first_process(const char *status);

/* Adds all that goes before the command to run. `start_folder`, in the sandbox, may be NULL. */
void bwrap_add_arguments(GStrvBuilder *argv, const struct mount_list *mounts,
			 struct network_policy network, const char *start_folder);
