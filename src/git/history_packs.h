/*
 * The packs of the history (see history.h). They form a chain: each holds what one commit reaches
 * and the commit of the pack before it does not. When HEAD moves, the packs whose commits are no
 * longer in its history are removed, and one is added. Hold the history's lock.
 */
#pragma once

#include "git/git.h"

#define HISTORY_PACKS "packs" /* the folder that holds them, in `git->dir` */

struct wanted_history {
	const char *commit; /* HEAD's, or NULL */
	const char *tags;   /* the ids of the annotated tags in its history, a line each */
	const char *folder; /* the workspace's path from the top; see history_folder.h */
	bool is_partial; /* the user's repository is a partial clone, so objects may be missing */
	/* The output of `git ls-tree -r -z` for HEAD, and for the HEAD of the last update. */
	const GString *entries, *last_entries;
};

/* `git` runs in the history's git directory, with the user's objects as its alternates. */
bool history_packs_update(const struct git *git, const struct wanted_history *wanted, GError **err);
/* Whether one first pack can serve both HEAD and `commit`. `git` runs in the user's repository. */
bool history_packs_can_share(const struct git *git, const char *commit);
/* Appends the lines for packed-refs that the packs need. */
bool history_packs_add_replacements(const char *git_dir, GString *refs, GError **err);
/* As history_find_withheld(). This needs no lock. */
char *history_packs_find_withheld(const char *git_dir, const char *text);
/* Links them into `folder`, or copies them where there are no hard links. */
bool history_packs_link(const char *git_dir, const char *folder, GError **err);
