/*
 * Sync's files in the state folder. They belong to the board and not to the workspace, so that
 * workspaces which share a board take turns and finish each other's writes.
 */
#pragma once

#include "base/file.h"
#include "forge/client.h"

/* The path of the file whose name is `prefix` followed by `name`. The caller frees. */
char *sync_state_path(const struct workspace *workspace, const char *prefix, const char *name);

/* Waits until no other sync of this board runs. Returns the lock's descriptor, or -1. */
int sync_state_lock(const struct workspace *workspace, const struct observer *observer,
		    GError **err);
