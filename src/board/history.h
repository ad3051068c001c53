/*
 * Undo. Each change is a line in the folder `state` (a transaction's `memory`) with the rows as
 * they were before and after.
 * Call these with the store's lock held.
 */
#pragma once

#include "board/board.h"

#define HISTORY_MAX_SIZE ((off_t)64 << 20) /* above it, the older half goes */

struct author {
	const char *label;   /* "edit T-3" */
	const char *by;	     /* "user" or "model" */
	const char *session; /* the open interface that made it, or NULL */
	const char *landing; /* the task whose accepted work this brought into the checkout */
};

struct step {
	cJSON *entry;
	const char *label, *landing;
	gint64 key;
};

/* board_changes() as a list; the caller frees. */
cJSON *history_describe(const struct board *board);
/* Makes those changes again. */
void history_replay(struct board *board, const cJSON *changes);
/* Cuts `changes` down to what undoing needs, after which they cannot be replayed. */
bool history_add(const char *state, const struct author *author, cJSON *changes, GError **err);

/*
 * The newest change by `author->by` that is not undone. An interface, which began at `since`,
 * passes over what others did while it was open.
 */
bool history_last(const char *state, const struct author *author, gint64 since, struct step *step,
		  GError **err);
/* The set of tasks whose acceptance is a step, undone or not. */
GHashTable *history_landings(const char *state, GError **err);
/* Takes the step back field by field; ERR_CONFLICT if one of them has changed again since. */
bool history_revert(struct board *board, const struct step *step, GError **err);
/* Marks it as dealt with, so that the next undo takes the step before. */
bool history_retire(const char *state, const struct step *step, GError **err);
void step_clear(struct step *step);
AUTOCLEAR(Step, step, step_clear)
