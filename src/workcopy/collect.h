/* Stores what a worker or a person made of a copy's files as a tree of the shadow repository. */
#pragma once

#include "git/shadow_repo.h"

/*
 * Returns the tree, which the caller frees. `path` is the copy's directory, as in files.h.
 * `copy_ignored` is the setup's list, or NULL; what was copied in by it is no part of the tree.
 * `ignored` takes copies of the first new paths that were left out because git ignores them.
 */
char *collect_tree(const struct shadow_repo *repo, const char *path, char *const *copy_ignored,
		   GPtrArray *ignored, GError **err);

/*
 * A new set of the files and folders of the copy that git ignores or that came from outside its
 * tree, with no slash at their ends. It changes nothing, so the copy's commands may be running.
 */
GHashTable *collect_ignored(const struct shadow_repo *repo, const char *path,
			    char *const *copy_ignored, const struct event *cancel, GError **err);
