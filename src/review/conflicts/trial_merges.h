/*
 * Merges that are made only to see whether they conflict. The answer depends on nothing but the
 * ids of the trees, so it is kept under those in the state folder, for every process.
 */
#pragma once

#include "git/shadow_repo.h"
#include "plan/run.h"

struct trial_merges;

/* The repository must outlive the result. */
struct trial_merges *trial_merges_new(const struct shadow_repo *repo);
/* Saves the answers that were asked for, and forgets all others. */
void trial_merges_free(struct trial_merges *trials);
AUTOPTR(TrialMerges, trial_merges, trial_merges_free)

/*
 * Merges the work of `jobs` into `tree`, in order. Returns the paths in which the last one
 * conflicts, or "" if it has none or an earlier one conflicts. The text is borrowed.
 */
const char *trial_merge(struct trial_merges *trials, const char *tree, const GPtrArray *jobs,
			GError **err);
/* Whether trial_merge() would answer without running git. */
bool trial_merge_is_known(const struct trial_merges *trials, const char *tree,
			  const GPtrArray *jobs);
