/*
 * Operations, run off the interface's thread.
 *
 * Changes run one at a time, in the order asked. One whose operation has a preview shows at once:
 * `app->board` is then a fork, until an overview that has the saved change arrives.
 */
#pragma once

#include "tui/app.h"

struct op_outcome {
	const char *op;
	const cJSON *args, *context;
	const struct reply *reply;
	const GError *error; /* NULL on success */
};

struct op_request {
	const char *op;
	cJSON *args;	/* taken; may be NULL */
	cJSON *context; /* taken, for `done`; may be NULL */
	/*
	 * Called later, on the interface's thread, even if every view has closed. Without it only a
	 * failure is shown.
	 */
	void (*done)(struct app *app, const struct op_outcome *outcome);
	bool quiet; /* it only reads for a view, so nobody is told of it or waits for it */
};

struct op_queue *op_queue_new(struct app *app);
/* Cancels slow work, waits for all, and fails if one of the last changes did. */
bool op_queue_finish(struct app *app, GError **err);

/* Fails, with no call of `done`, if the board is read-only or the preview refuses. */
bool op_queue_change(struct app *app, struct op_request request, GError **err);
/* Does the same, and shows a refusal in the status line. */
bool op_queue_try(struct app *app, struct op_request request);
/* For slow work, which runs beside any other. Unless quiet, it waits for changes to be saved. */
void op_queue_start(struct app *app, struct op_request request);
void op_queue_cancel(struct app *app);

/* Call when `app->overview` is new. */
void op_queue_follow(struct app *app);
/* Whether slow work that a person waits for is running. */
bool op_queue_is_busy(const struct app *app);
/* A `why_not` for what must not run beside slow work. */
const char *why_not_idle(const struct app *app);
/* The age and progress of work that is taking a while, or NULL; the caller frees. */
char *op_queue_describe(const struct app *app);

/* A `done` that shows the reply or the error: in the status line, or if long in a pager. */
void op_queue_show_reply(struct app *app, const struct op_outcome *outcome);
