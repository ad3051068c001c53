/* What a job needs of its run, copied so that the slow part of its start can go on without it. */
#pragma once

#include "review/start_tree.h"

struct job_snapshot {
	struct job job;
	const struct plan *plan;
	GArray *dependencies; /* of struct job */
	GArray *pending;      /* of struct job: work that waits in review, and that it is to see */
	struct start_point start;
	char *const *copy_ignored; /* what its copy gets beside the tree, or NULL */
	gint64 budget;		   /* in tokens; 0 for an agent, and until it starts */

	/* These are NULL unless it is a reviewer or an advisor. */
	GArray *judged;	     /* of struct job: all whose work it judges */
	struct job *planner; /* its plan's, if that has one */
	char *diff;	     /* this and `files` are set by review_inputs.h */
	struct file_changes *files;
};

struct job_snapshot *job_snapshot_new(const struct run *run, const struct job *job);
void job_snapshot_free(struct job_snapshot *source);
AUTOPTR(JobSnapshot, job_snapshot, job_snapshot_free)
