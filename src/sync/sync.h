/*
 * Syncing tasks with issues. A call blocks on the network, but holds the store's lock only while
 * it merges, and merges with the task as it is at that moment.
 *
 * Open a sync, make one of the calls, finish it and read `outcomes`. What goes wrong with one task
 * is in its outcome and the others go on; a call itself fails only for what concerns them all.
 */
#pragma once

#include "sync/ledger.h"

struct sync_caller {
	struct observer observer;
	const struct workspace *workspace;
	/* Saves changes that came from issues, as one step to undo. It may refuse them. */
	bool (*commit)(const struct sync_caller *caller, struct transaction *t, const char *label,
		       GError **err);
	bool dry_run; /* reads, and writes nothing on either side */
};

enum sync_action {
	SYNC_MERGED,
	SYNC_CREATED,
	SYNC_BOUND, /* by request, or by finding its anchor */
	SYNC_IMPORTED,
};

struct outcome {
	char *id, *title;
	gint64 number; /* 0 without an issue */
	char *url;
	enum sync_action action;
	unsigned sent, received; /* bits of fields */
	unsigned unsent;	 /* what the issue still lacks */
	unsigned overruled;	 /* the conflicts that the issue won */
	cJSON *losers;		 /* by field name */
	GPtrArray *problems;
};

struct sync {
	const struct sync_caller *caller;
	struct site *site;
	struct client *client;
	struct ledger *ledger;
	GPtrArray *outcomes; /* without the tasks that sync_all() found in step */
	int in_step;
	bool listed;
	char *list_problem; /* why the list could not be read, or NULL */
};

struct sync *sync_open(const struct sync_caller *caller, GError **err);
bool sync_finish(struct sync *sync, GError **err);
void sync_free(struct sync *sync);
AUTOPTR(Sync, sync, sync_free)

enum sync_mode {
	SYNC_PULL,     /* takes the issue's changes */
	SYNC_BOTH,     /* also sends the task's */
	SYNC_PUSH,     /* also finds or makes an issue, and completes its anchor and labels */
	SYNC_PUSH_NEW, /* the same, but passes over an issue that has the task's anchor */
};

bool sync_tasks(struct sync *sync, const char *const *ids, enum sync_mode mode, GError **err);
bool sync_bind(struct sync *sync, const char *id, const char *issue, GError **err);
/* Every bound task, and those whose first push is unfinished. `reach` is as for the ledger. */
bool sync_all(struct sync *sync, gint64 reach, GError **err);
bool sync_import(struct sync *sync, GError **err);
