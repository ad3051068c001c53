/* Writes bubblewrap's command line. No other file knows its options. */
#pragma once

#include "base/network.h"
#include "sandbox/mount.h"

#define BWRAP_PROGRAM "bwrap"

/* Adds all that goes before the command to run. `start_folder`, in the sandbox, may be NULL. */
void bwrap_add_arguments(GStrvBuilder *argv, const struct mount_list *mounts,
			 struct network_policy network, const char *start_folder);
