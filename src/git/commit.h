/*
 * Committing files that were just written to the checkout, without hooks.
 *
 * The commit is built on one parent and compared with the accepted changes. The branch is then
 * moved only if it is still at that parent; if it has moved, the commit is built again. What the
 * user has staged stays staged and out of the commit. Hold the shadow repository's lock.
 */
#pragma once

#include "git/commit_object.h"

struct commit_order {
	const struct file_changes *changes;
	const char *message;
	const char *branch; /* that was checked out before the files were written; may be NULL */
	const char *head;   /* its commit then; NULL if it had none */
	/* Commits that come before it, each with a part of `changes`. The branch still moves once.
	 */
	const struct commit_step *earlier;
	guint earlier_count;
};

/*
 * The short id of the commit. If the branch holds the changes already, as after a landing that was
 * cut off, it is the commit that has them. On failure the repository is as it was, and the message
 * completes "not committed, since".
 */
char *commit_changes(const struct shadow_repo *repo, const struct commit_order *order,
		     GError **err);
/* Removes the lock and the draft of the index, if a commit that was cut off has left them. */
void commit_remove_leftovers(const struct shadow_repo *repo);
