/*
 * When a writer's work conflicts with a changed result below it, the conflicting files still hold
 * lines of the old result. They must not be handed in as the writer's own, so we keep a list of
 * those files until its worker has resolved them. An item of the list is "BLOB PATH".
 *
 * Conflicts with the checkout are listed too, as "- PATH". Such a file may stay as it is, unless it
 * has conflict markers or a helper; see git/unresolved.h.
 */
#pragma once

#include "git/unresolved.h"

enum conflict_source {
	CONFLICT_WITH_CHECKOUT,
	CONFLICT_WITH_OLD_WORK,
};

/* The list `earlier`, which may be NULL, and the merge's conflicts among the files that it changes.
 */
char **conflicts_list(const struct file_changes *files, const struct merge_result *merge,
		      enum conflict_source source, const char *const *earlier);
/*
 * The conflicts that are left in `tree`, or else a file of the list that it has unchanged. `files`
 * are the changes that lead to `tree`. They and `list` may be NULL.
 */
struct unresolved conflicts_find_unresolved(const struct shadow_repo *repo, const char *const *list,
					    const char *tree, const struct file_changes *files);
