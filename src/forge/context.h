/* An open sync: its repository, its state and its outcomes, and the steps that every task needs. */
#pragma once

#include "forge/binding.h"
#include "forge/issue_cache.h"
#include "forge/pending.h"
#include "forge/sync_outcome.h"

struct sync_caller {
	struct observer observer;
	const struct workspace *workspace;
	/* Saves changes that came from issues, as one step to undo. It may refuse them. */
	bool (*commit)(const struct sync_caller *caller, struct transaction *t, const char *label,
		       GError **err);
	bool dry_run; /* nothing is written on either side */
};

enum sync_mode {
	SYNC_PULL,     /* takes the issue's changes */
	SYNC_BOTH,     /* also sends the task's */
	SYNC_PUSH,     /* also finds or makes an issue, and completes its anchor and labels */
	SYNC_PUSH_NEW, /* the same, but ignores an issue that already has the task's anchor */
};

struct sync {
	const struct sync_caller *caller;
	struct forge_repository *repository;
	struct forge_client *client;
	int lock;
	struct issue_cache *cache;
	struct pending_writes *pending;
	GPtrArray *outcomes; /* without the tasks that sync_all() found in step */
	int in_step;	     /* the number of those tasks */
	bool listed;	     /* sync_list() has been called */
	char *list_problem;  /* why the list could not be read, or NULL */
};

/* A board has one open sync at a time, so this waits for any other to end. */
struct sync *sync_open(const struct sync_caller *caller, GError **err);
/* Saves the issue cache. */
bool sync_finish(struct sync *sync, GError **err);
void sync_free(struct sync *sync);
AUTOPTR(Sync, sync, sync_free)

/* The sync owns the result. */
struct sync_outcome *sync_add_outcome(struct sync *sync, const struct task *task);
/* Whether the binding is to the configured repository. */
bool sync_owns_binding(const struct sync *sync, const struct binding *binding);
/* Puts the binding to `issue` in the task's `remote`. */
void sync_store_binding(const struct sync *sync, struct board *board, const struct task *task,
			const struct issue *issue, const struct synced_fields *base);
/* The task that is bound to this issue, or NULL. */
const struct task *sync_bound_task(const struct sync *sync, const struct board *board,
				   gint64 number);
/* Refreshes the issue cache, unless this sync has already read the list that far back. */
bool sync_list(struct sync *sync, gint64 reach, GError **err);
/*
 * Returns a reference to a board to change. That is the transaction's board or, in a dry run, a
 * copy that is never saved.
 */
struct board *sync_begin(const struct sync *sync, struct transaction *t, GError **err);
