/*
 * The sheet of a job that needs a person: its evidence, then its diff, under one cursor.
 * sheet.c keeps it current, render.c lays out the evidence,
 * decide.c has the decisions, and edit.c a person's own changes to the result.
 */
#pragma once

#include "review/evidence.h"
#include "tui/result/diff_view.h"
#include "tui/selection.h"

struct result_sheet {
	struct diff_view diff;
	char *id;
	const struct evidence *evidence; /* NULL while there is none */
	guint changes;			 /* of the run, when that was asked for */
	bool asking;
	bool stale;    /* someone else changed the result while it was shown */
	bool amending; /* the person is changing it, so a change is no surprise */
	bool amended;  /* their change has ended, and the next evidence will show it */

	bool last_round;
};

struct result_sheet *result_sheet_of(const struct app *app);
/* Asks for whatever is missing or out of date. */
void result_sheet_refresh(struct app *app, struct view *view);

void result_sheet_render(struct richtext *doc, const struct app *app,
			 const struct result_sheet *sheet);

extern const struct keymap result_keys, result_edit_keys;

/* Whether the evidence has files outside the task's scopes. */
bool result_sheet_has_outside(const struct result_sheet *sheet);

/* These say why an action of the sheet in focus is unavailable, or return NULL. */
const char *why_not_in_review(const struct app *app);
const char *why_not_in_file(const struct app *app);
const char *why_not_landing(const struct app *app);
/* Only one change to the result runs at a time, and none until the last is on the screen. */
const char *why_not_settled(const struct app *app);

/* For the sheet in focus: names the key that decides, if there is one. */
void result_draw_hint(const struct app *app, struct rect line);
/* What the person has written and not sent: {comments: [{path, line, code, text}], message}. */
const cJSON *result_draft(const struct app *app, const struct result_sheet *sheet);
/* The comment on a row of the patch, or NULL. */
const char *result_comment(const struct app *app, const struct diff_view *diff, guint row);
