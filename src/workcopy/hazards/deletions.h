/* The files that the user's checkout has lost lately, by hand or by a commit, switch or reset. */
#pragma once

#include "git/shadow_repo.h"

struct deletion {
	char *path;
	gint64 latest; /* it was gone by this time, in nanoseconds */
};

/*
 * Returns an array of struct deletion, which the caller unrefs. It is NULL where git cannot tell,
 * as in a workspace with no repository or no reflog.
 */
GArray *deletions_find(const struct shadow_repo *repo);
/* When the folder that held `path`, or the nearest one above it, last changed. */
gint64 deletions_folder_time(const char *root, const char *path);
