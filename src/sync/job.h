/* Syncing one task: what the files of this folder share. */
#pragma once

#include "sync/binding.h"
#include "sync/sync.h"

struct job {
	struct sync *sync;
	enum sync_mode mode;
	struct outcome *outcome;
	const struct task *task; /* as it was last seen */
	char *key;
	struct issue *issue; /* likewise */
	struct intent intent;
	bool intended;
	struct merge merge; /* the last one */
};

/* Adds an outcome for the task to the sync. */
struct outcome *outcome_add(struct sync *sync, const struct task *task);
void outcome_free(struct outcome *outcome);

void job_init(struct job *job, struct sync *sync, const struct task *task, enum sync_mode mode);
void job_clear(struct job *job);
AUTOCLEAR(Job, job, job_clear)

/* Records a problem that does not end the job. */
void job_problem(struct job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Fetches the issue by number. */
bool job_fetch(struct job *job, gint64 number, GError **err);
/* Merges the fetched issue into the task, which it binds if need be, and sends what is left. */
bool job_reconcile(struct job *job, GError **err);
/* Finds the issue that was made for the task, or else makes it, and reconciles. */
bool job_publish(struct job *job, GError **err);

/* Saves the intent to make the issue like `card`. */
bool job_intend(struct job *job, const struct card *card, GError **err);
/* Leaves job->issue NULL in a dry run, or with a problem recorded if the texts do not fit. */
bool job_create(struct job *job, GError **err);
/* Sends what the last merge left outgoing. False if a write failed, and so may be half done. */
bool job_send(struct job *job);

/* Whether the binding is to the configured repository. */
bool sync_is_here(const struct sync *sync, const struct binding *binding);
/* Puts the binding to `issue` in the task's `remote`. */
void sync_store_binding(const struct sync *sync, struct board *board, const struct task *task,
			const struct issue *issue, const struct card *base);
/* The task that is bound to this issue, or NULL. */
const struct task *sync_holder(const struct sync *sync, const struct board *board, gint64 number);
/* Refreshes the ledger, unless this sync has done so that far. */
bool sync_list(struct sync *sync, gint64 reach, GError **err);
/* A reference to a board to change: the transaction's, or in a dry run a copy that is never saved.
 */
struct board *sync_begin(const struct sync *sync, struct transaction *t, GError **err);
