/*
 * When a writer's work conflicts with a changed result below it, the conflicting files still hold
 * lines of the old result. They must not be handed in as the writer's own, so we keep a list of
 * those files until its worker has resolved them. An item of the list is "BLOB PATH".
 *
 * Conflicts with the checkout are listed too, as "- PATH". Such a file may stay as it is, unless it
 * has conflict markers.
 */
#pragma once

#include "git/shadow_repo.h"

enum conflict_source {
	CONFLICT_WITH_CHECKOUT,
	CONFLICT_WITH_OLD_WORK,
};

/* The list `earlier`, which may be NULL, and the conflicts of this merge onto `base`. */
char **conflicts_list(const struct shadow_repo *repo, const char *base,
		      const struct merge_result *merge, enum conflict_source source,
		      const char *const *earlier, GError **err);
/*
 * A file of the list that `tree` has unchanged or with conflict markers, or NULL. It is borrowed
 * from `files`, which are the changes that lead to `tree`. `list` may be NULL.
 */
const char *conflicts_find_unresolved(const struct shadow_repo *repo, const char *const *list,
				      const char *tree, const struct file_changes *files);
