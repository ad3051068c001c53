/* Works out the change that a reviewer or an advisor is to judge. */
#pragma once

#include "git/shadow_repo.h"
#include "scheduler/job_snapshot.h"

/*
 * Sets the snapshot's `diff` and `files`, unless they are set or the job judges nothing. `tree`
 * holds the work that is judged, whether or not that has landed.
 */
bool review_inputs_find_change(struct job_snapshot *source, const struct shadow_repo *repo,
			       const char *tree, GError **err);
/* The tree of the job's copy: `tree`, with the diff as a file if that is too long for a brief. */
char *review_inputs_tree(struct job_snapshot *source, const struct shadow_repo *repo,
			 const char *tree, GError **err);
