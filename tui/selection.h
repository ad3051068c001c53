/* The job or plan that a view is about: how it looks, and what can be done to it anywhere. */
#pragma once

#include "plan/gate.h"
#include "tui/op_queue.h"

/* All of it is borrowed until the next overview. A plain card has only an id. */
struct selection {
	const char *id;
	const struct plan_summary *plan;
	const struct job *job;
};

struct selection selection_named(const struct app *app, const char *id);
/* That of the focused view, which unless it says otherwise is the selected card. */
struct selection selection_of(const struct app *app);

enum role job_role(const struct job *job);
const char *job_mark(const struct job *job);
/* The caller frees these. What it is doing, or why it is not; never NULL. */
char *job_describe(const struct app *app, const struct plan_summary *plan, const struct job *job);
/* "9.1k" or "~41k cost 0.0213", with what a running job has spent so far; "" for nothing. */
char *job_spending(const struct app *app, const struct job *job);
/* The same without the cost, for a card or a narrow pane. */
char *job_tokens(const struct app *app, const struct job *job);
/* "P-1 running · 2/4 passed · 41k tokens" */
char *plan_describe(const struct plan_summary *plan);

/* job_actions.c */
extern const struct keymap job_keys;
/* Why the gate refuses that for the focused view's selection, or NULL. */
const char *why_cannot_decide(const struct app *app, enum decision decision);
/* Opens the sheet of a plan, or of a job. */
void selection_open(struct app *app, const struct selection *selection);
/* A `done` for a request whose context is typed text: if it fails, C-y brings that back. */
void keep_refused_text(struct app *app, const struct op_outcome *outcome);
