/* Syncs one task: finds its issue, merges the two, and has send.c write what is left. */
#pragma once

#include "sync/context.h"

struct job {
	struct sync *sync;
	enum sync_mode mode;
	struct outcome *outcome;
	const struct task *task; /* as it was last seen */
	char *key;
	struct issue *issue; /* as it was last seen; NULL until it is found or made */
	struct pending_write pending;
	bool has_pending;
	struct merge merge; /* the latest merge of the two */
};

/* Also adds an outcome for the task to the sync. */
void job_init(struct job *job, struct sync *sync, const struct task *task, enum sync_mode mode);
void job_clear(struct job *job);
AUTOCLEAR(Job, job, job_clear)

/* Fetches the issue, merges it into the task, binds the two if need be, and sends what is left. */
bool job_with_issue(struct job *job, gint64 number, GError **err);
/* The same for an unbound task, with the issue that was made for it earlier or else a new one. */
bool job_publish(struct job *job, GError **err);
