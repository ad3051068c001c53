/* Writes bubblewrap's command line. No other file knows its options. */
#pragma once

#include "sandbox/mount.h"

#include <sys/types.h>

#define BWRAP_PROGRAM "bwrap"

/* Bubblewrap must be started with these open; see limits/watcher.h. */
#define BWRAP_FILTER_FD 20 /* it reads the filter of system calls from this */
#define BWRAP_STATUS_FD 21 /* and writes lines of JSON to this */

/* With BWRAP_NETWORK_SERVED it needs these too; see network/gateway.h. */
#define BWRAP_INFO_FD 8	 /* it names the sandbox's first process on this */
#define BWRAP_BLOCK_FD 9 /* and starts the command only when it can read from this */

enum bwrap_network {
	BWRAP_NETWORK_OWN,
	BWRAP_NETWORK_SERVED, /* its own, in which a gateway listens */
	BWRAP_NETWORK_SHARED,
};

/* The id of the sandbox's first process, from the start of what was written there; or 0. */
pid_t bwrap_first_process(const char *status);
/* The same from the other end of BWRAP_INFO_FD, for which it waits. */
pid_t bwrap_read_first_process(int info);

/* What a person can do when bubblewrap does not start on this machine. The caller frees. */
char *bwrap_remedy(void);

/* Adds all that goes before the command to run. `start_folder`, in the sandbox, may be NULL. */
void bwrap_add_arguments(GStrvBuilder *argv, const struct mount_list *mounts,
			 enum bwrap_network network, const char *start_folder);
