/* The files that a job starts from: a snapshot, and the waiting results that it stands on. */
#pragma once

#include "git/shadow_repo.h"
#include "scheduler/job_snapshot.h"

/*
 * Merges the snapshot's pending results into the tree `snapshot`, or into what stands in for that;
 * see review/start_tree.h. ERR_CONFLICT if one of them conflicts; the message then says whose
 * worker can merge.
 */
char *stack_base_tree(const struct job_snapshot *source, const struct shadow_repo *repo,
		      const char *snapshot, GError **err);
/* Whether the merge has a conflict in this file. */
bool merge_conflicts_in(const struct merge_result *merge, const char *path);
