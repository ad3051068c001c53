/*
 * The sheet of a job that needs a person: its evidence, then its diff, under one cursor.
 * sheet.c keeps it current, render.c lays out the evidence,
 * decide.c has the decisions, and edit.c a person's own changes to the result.
 * It also shows all waiting results of a plan as one; whole.c leads from there to a task's.
 */
#pragma once

#include "review/evidence.h"
#include "tui/op_queue.h"
#include "tui/result/diff_view.h"
#include "tui/selection.h"

#define RESULT_NOT_COMPARED "it has not yet been compared with your checkout"

struct result_sheet {
	struct diff_view diff;
	char *id;
	bool is_whole; /* `id` is a plan's, and the sheet shows all of its waiting results */
	const struct evidence *evidence; /* NULL while there is none */
	char *asked_version; /* of the plan, when that was asked for; NULL to ask again */
	bool asking;
	bool is_provisional; /* the evidence is about the checkout as it was last seen */
	bool stale;	     /* someone else changed the result while it was shown */
	bool amending;	     /* the person is changing it, so a change is no surprise */
	bool amended;	     /* their change has ended, and the next evidence will show it */

	bool last_round;
};

struct result_sheet *result_sheet_of(const struct app *app);
/* Asks for whatever is missing or out of date. */
void result_sheet_refresh(struct app *app, struct view *view);

void result_sheet_render(struct richtext *doc, const struct app *app,
			 const struct result_sheet *sheet);

extern const struct keymap result_keys, result_try_keys, result_target_keys, result_edit_keys,
	result_whole_keys, result_pull_keys;

/* The task whose part of a plan's evidence has that line of the doc, or NULL. */
const char *result_sheet_task_of_line(const struct app *app, const struct result_sheet *sheet,
				      int line);
/* The last task of a whole plan that changes the file, or NULL. */
const char *result_sheet_writer(const struct result_sheet *sheet, const char *path);
/*
 * Whom a rejection goes to; the caller frees. In a whole plan, those are the writers of the files
 * with comments or, without comments, the task that the cursor is on.
 */
char **result_sheet_tasks_to_reject(const struct app *app, const struct result_sheet *sheet);

/* Whether it shows one of a task's tries, and not the task. */
bool result_sheet_shows_try(const struct app *app);
/* Whether the evidence has files outside the task's scopes. */
/* Whether the task was removed, or taken out of its plan, while its result was shown. */
bool result_sheet_lost_task(const struct app *app, const struct result_sheet *sheet);
bool result_sheet_has_outside(const struct result_sheet *sheet);

/* These say why an action of the sheet in focus is unavailable, or return NULL. */
const char *why_not_waiting(const struct app *app);
/* This and the next two refuse a whole plan, too. */
const char *why_not_try_to_accept(const struct app *app);
const char *why_not_in_review(const struct app *app);
const char *why_not_in_file(const struct app *app);
const char *why_not_landing(const struct app *app);
/* Only one change to the result runs at a time, and none until the last is on the screen. */
const char *why_not_settled(const struct app *app);

const char *why_not_acceptable(const struct app *app);
/* The same for a key that says where it lands, which needs a result with files. */
const char *why_not_placeable(const struct app *app);
/* For an acceptance that the commit-msg hook refused: shows its words, and offers to reword. */
void result_show_hook_refusal(struct app *app, const struct op_outcome *outcome);
/* The commit's message as it stands, and a change to it; an empty one restores the usual one. */
const char *result_message(const struct app *app);
bool result_reword(struct app *app, const char *text, const cJSON *context);
/* Accepts what the sheet shows, after a question if need be. It takes `more_args` for `accept`. */
void result_accept_shown(struct app *app, cJSON *more_args);

/* If the way to accept it is a push: the action, and what that does; else NULL. The caller frees.
 */
char *result_pull_effect(const struct app *app, const char **action);
/* After a refused `accept`: asks the person, if their yes would get past the refusal. */
void result_offer_remedy(struct app *app, const struct op_outcome *outcome,
			 void (*accept_again)(struct app *app, const cJSON *args));

/* For the sheet in focus: names the key that decides, if there is one. */
void result_draw_hint(const struct app *app, struct rect line);
/* What the person has written and not sent: {comments: [{path, line, code, text}], message}. */
const cJSON *result_draft(const struct app *app, const struct result_sheet *sheet);
/* The comment on a row of the patch, or NULL. */
const char *result_comment(const struct app *app, const struct diff_view *diff, guint row);
