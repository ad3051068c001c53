/*
 * The index of a copy's .git that has the user's history. It holds HEAD's files and what is staged,
 * so that whatever else differs in the copy shows as not committed.
 */
#pragma once

#include "git/history.h"

enum staging {
	/* As just before a commit. A check that asks git for the files then misses no new one. */
	STAGE_EVERYTHING,
	STAGE_AS_CHECKOUT, /* only the paths that the user has staged */
};

/* What must change in an index of the copy's tree. */
struct index_changes;

/* This needs none of the copy's files. */
struct index_changes *index_changes_find(const struct shadow_repo *repo,
					 const struct history *history, const char *tree,
					 enum staging staging, GError **err);
/* `git` runs in the copy's files. `tree_index` describes them and is left as it is. */
bool index_changes_apply(const struct index_changes *changes, const struct git *git,
			 const char *tree_index, GError **err);
void index_changes_free(struct index_changes *changes);
AUTOPTR(IndexChanges, index_changes, index_changes_free)
