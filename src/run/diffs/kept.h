/*
 * The diffs of a plan's results, kept as files so that showing one needs no git. They are named by
 * what they compare, so none can be out of date. Any of them may be missing, and is then made
 * again. Any thread or process may call these.
 */
#pragma once

#include "git/shadow_repo.h"

struct kept_diff {
	const struct workspace *workspace;
	const char *journal;   /* the name of the plan's journal */
	const char *from, *to; /* trees of the shadow repository */
};

/* The path of a file with the patch and one more line feed, or NULL. This runs no program. */
char *kept_diff_find(const struct kept_diff *diff);
/* The same, but the file is made if it is missing. */
char *kept_diff_make(const struct kept_diff *diff, GError **err);
/* As shadow_patch(). It keeps nothing new, so that it also works on a full disk. */
bool kept_diff_print(const struct kept_diff *diff, const struct sink *sink, GError **err);
/* As shadow_changes(). */
struct file_changes *kept_diff_changes(const struct kept_diff *diff, const struct shadow_repo *repo,
				       GError **err);

/* A plan's last clean merge: `from` with the results that `key` names made `to`. */
void kept_merge_save(const struct kept_diff *merge, const char *key);
/* Gives its trees, which the caller frees. False if there is none, or it had another key. */
bool kept_merge_find(const struct workspace *workspace, const char *journal, const char *key,
		     char **from, char **to);
void kept_merge_forget(const struct workspace *workspace, const char *journal);
/* No ref holds those trees, so call this before the shadow repository is compacted. */
void kept_merges_forget(const struct workspace *workspace);

/* Removes the diffs of all plans that are finished. */
void kept_diffs_prune(const struct workspace *workspace);
