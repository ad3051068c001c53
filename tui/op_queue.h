/*
 * Operations, run off the interface's thread.
 *
 * Changes run one at a time, in the order asked. One whose operation has a preview shows at once:
 * `app->board` is then a fork, until an overview that has the saved change arrives.
 */
#pragma once

#include "tui/app.h"

struct errand_end {
	const char *op;
	const cJSON *args, *context;
	const struct reply *reply;
	const GError *error; /* NULL on success */
};

struct request {
	const char *op;
	cJSON *args;	/* taken; may be NULL */
	cJSON *context; /* taken, for `done`; may be NULL */
	/*
	 * Called later, on the interface's thread, even if every view has closed. Without it only a
	 * failure is shown.
	 */
	void (*done)(struct app *app, const struct errand_end *outcome);
	bool quiet; /* it only reads for a view, so nobody is told of it or waits for it */
};

struct errands *errands_new(struct app *app);
/* Cancels slow work, waits for all, and fails if one of the last changes did. */
bool errands_finish(struct app *app, GError **err);

/* Fails, with no call of `done`, if the board is read-only or the preview refuses. */
bool errands_change(struct app *app, struct request request, GError **err);
/* The same, showing a refusal. */
bool errands_try(struct app *app, struct request request);
/* For slow work, which runs beside any other. Unless quiet, it waits for changes to be saved. */
void errands_start(struct app *app, struct request request);
void errands_cancel(struct app *app);

/* Call when `app->overview` is new. */
void errands_follow(struct app *app);
/* A `why_not` for what must not run beside slow work. */
const char *unless_idle(const struct app *app);
/* The age and progress of work that is taking a while, or NULL; the caller frees. */
char *errands_describe(const struct app *app);

/* A `done` that shows the reply or the error: in the status line, or if long in a pager. */
void errands_show_reply(struct app *app, const struct errand_end *outcome);
