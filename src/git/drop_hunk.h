/* Takes one hunk out of the difference between two trees of the shadow repository. */
#pragma once

#include "git/shadow_repo.h"

/*
 * Returns `tree` with the lines of that hunk as they are in `base`, byte for byte. Hunks count from
 * 1 within their file, as shadow_patch() shows them, and `path` is the file's in `tree` unless it
 * is deleted. A rename and a new mode stay. A file that is new, deleted or of another type has one
 * hunk, which is its whole change.
 */
char *shadow_drop_hunk(const struct shadow_repo *repo, const char *base, const char *tree,
		       const char *path, guint number, GError **err);
