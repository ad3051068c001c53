/*
 * What a job's work stands on. That is the checkout, unless its plan has a base, or its earlier
 * rounds or its dependencies were accepted to a branch that the checkout has not taken in.
 */
#pragma once

#include "git/shadow_repo.h"
#include "plan/record.h"

/*
 * The tree that stands in for `snapshot` for this job, with all accepted work that it depends on.
 * A NULL job stands for the whole plan. It may take the shadow repository's lock. The caller frees.
 */
char *start_tree(const struct shadow_repo *repo, const struct run *run, const struct job *job,
		 const char *snapshot, GError **err);
/* The branch that this tree is the tip of, or NULL. It may take that lock too. */
const char *start_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job);

/* What has landed of the job and of all that it depends on, oldest first: const struct landing. */
GPtrArray *landings_below(const struct run *run, const struct job *job);
/* Whether a landing on a branch is in a commit with this tree, by a merge or as the same change. */
bool landing_is_in(const struct shadow_repo *repo, const struct landing *landed, const char *commit,
		   const char *tree);
