/*
 * Writes commits into the user's repository, without hooks. No branch moves, and neither the
 * checkout nor its index changes. A NULL parent stands for the time before any commit. Results are
 * whole ids, which the caller frees.
 */
#pragma once

#include "git/shadow_repo.h"

/* A commit to be made: the difference between two trees of the shadow repository. */
struct commit_step {
	const char *from, *to;
	const char *message;
};

/* A commit of one of the user's trees, by the user's identity, and signed if they sign. */
char *commit_object_write(const struct shadow_repo *repo, const char *tree, const char *parent,
			  const char *message, GError **err);
/*
 * A commit for each step, of which there must be one, each on top of the one before. It returns the
 * last. The project's filters and line endings apply. Hold the shadow repository's lock.
 */
char *commit_object_write_steps(const struct shadow_repo *repo, const char *parent,
				const struct commit_step *steps, guint count, GError **err);

/* As shadow_changes(), in the user's repository, with paths from its top. Either may be NULL. */
struct file_changes *commit_object_changes(const struct shadow_repo *repo, const char *from,
					   const char *to, GError **err);
/* Whatever the earlier checks have missed, no change gets into a commit unless it was accepted. */
bool commit_object_check_accepted(const struct shadow_repo *repo, const struct file_changes *made,
				  const struct file_changes *accepted, GError **err);
