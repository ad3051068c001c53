/* Syncs one task: finds its issue, merges the two, and has send.c write what is left. */
#pragma once

#include "forge/context.h"

struct task_sync {
	struct sync *sync;
	enum sync_mode mode;
	struct sync_outcome *outcome;
	const struct task *task; /* as it was last seen */
	char *key;
	struct issue *issue; /* as it was last seen; NULL until it is found or made */
	struct pending_write pending;
	bool has_pending;
	struct merge merge; /* the latest merge of the two */
};

/* Also adds an outcome for the task to the sync. */
void task_sync_init(struct task_sync *ts, struct sync *sync, const struct task *task,
		    enum sync_mode mode);
void task_sync_clear(struct task_sync *ts);
AUTOCLEAR(TaskSync, task_sync, task_sync_clear)

/* Fetches the issue, merges it into the task, binds the two if need be, and sends what is left. */
bool task_sync_with_issue(struct task_sync *ts, gint64 number, GError **err);
/* The same for an unbound task, with the issue that was made for it earlier or else a new one. */
bool task_sync_publish(struct task_sync *ts, GError **err);
