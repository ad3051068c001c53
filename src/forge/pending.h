/*
 * Writes to issues that may be unfinished. A pending write is saved before its request is sent, and
 * dropped once the task's binding shows what came of it. Tasks are named by their binding_key().
 */
#pragma once

#include "forge/merge.h"

struct pending_write {
	gint64 number; /* 0 for a new issue */
	gint64 after;  /* a new issue's number will be greater than this */
	struct sent_fields sent;
};

/* The pending writes to one repository. Hold sync's lock while this is open. */
struct pending_writes;

/* `issues_url` names the repository. Both arguments must outlive the result. */
struct pending_writes *pending_open(const struct workspace *workspace, const char *issues_url);
void pending_free(struct pending_writes *pending);

/* False if the task has none. Otherwise the caller clears `out->sent.marks`. */
bool pending_read(const struct pending_writes *pending, const char *key, struct pending_write *out);
bool pending_save(struct pending_writes *pending, const char *key,
		  const struct pending_write *entry, GError **err);
/* Drops the task's pending write to any repository, and returns whether there was one. */
bool pending_drop(const struct workspace *workspace, const char *key);
