/* The files of one of the user's commits, as a tree of the shadow repository. */
#pragma once

#include "git/shadow_repo.h"

/*
 * The snapshot that the workspace would give if `commit` were checked out with no edits, so with
 * the project's filters and line endings applied. Submodules are as they are now. A NULL commit
 * has no files. Hold the shadow repository's lock. The caller frees.
 */
char *committed_tree(const struct shadow_repo *repo, const char *commit, GError **err);
