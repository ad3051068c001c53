/* What a sync did for one task. */
#pragma once

#include "forge/merge.h"

enum sync_action {
	SYNC_MERGED,
	SYNC_CREATED,
	SYNC_BOUND, /* by request, or by finding the task's anchor */
	SYNC_IMPORTED,
};

struct sync_outcome {
	char *id, *title;
	gint64 number;	  /* 0 without an issue */
	gint64 duplicate; /* the issue that we made and closed again, or 0 */
	char *url;
	enum sync_action action;
	/* These are bits of fields. */
	unsigned sent, received;
	unsigned unsent;      /* the changes that the issue still lacks */
	unsigned overruled;   /* the conflicts that the issue won */
	unsigned overwritten; /* the conflicts with an edit that came while we wrote */
	struct conflict_values conflicts;
	GPtrArray *problems;
};

struct sync_outcome *sync_outcome_new(const struct task *task);
void sync_outcome_free(struct sync_outcome *outcome);

void sync_outcome_problem(struct sync_outcome *outcome, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Adds what the merge received, and its conflicts. */
void sync_outcome_add_merge(struct sync_outcome *outcome, const struct merge *merge);
