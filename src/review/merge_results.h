/* Merges the work of several jobs onto a tree, one after the other. */
#pragma once

#include "git/shadow_repo.h"
#include "plan/run.h"

/*
 * `jobs` holds `const struct job *`. It stops at the first conflict, which `merge` then has.
 * Returns how many jobs merged cleanly before that, or -1 if git fails.
 */
int merge_results(const struct shadow_repo *repo, const char *start, const GPtrArray *jobs,
		  struct merge_result *merge, GError **err);
