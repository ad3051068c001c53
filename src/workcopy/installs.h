/* Notices that the user has installed something, which can change how a check ends on a tree. */
#pragma once

#include "base/copy_setup.h"
#include "board/workspace.h"

/* One look at the folders of packages that copies get from the checkout. */
struct installs_seen {
	guint64 signature; /* an install in any of them changes it */
	gint64 time;	   /* of the look, as in file_times.h */
};

/* `setup` may be NULL. This starts no process. */
struct installs_seen installs_look(const struct workspace *workspace,
				   const struct copy_setup *setup);
/*
 * Whether a program on PATH, or a package in a place that data/caches.yaml lists, is newer than
 * `time`. This may read thousands of folders.
 */
bool installs_outside_since(gint64 time);
