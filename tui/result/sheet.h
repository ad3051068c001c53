/*
 * The sheet of a job that needs a person: its evidence, then its diff, under one cursor.
 * sheet.c keeps it current and moves about in it, render.c lays out the evidence,
 * decide.c has the decisions, and edit.c a person's own changes to the result.
 */
#pragma once

#include "review/evidence.h"
#include "tui/result/patch.h"
#include "tui/selection.h"

struct result_sheet {
	struct view view;
	char *id;
	const struct evidence *evidence; /* NULL while there is none */
	guint changes;			 /* of the run, when that was asked for */
	bool asking;
	bool stale;    /* someone else changed the result while it was shown */
	bool amending; /* the person is changing it, so a change is no surprise */
	bool amended;  /* their change has ended, and the next evidence will show it */

	struct patch *patch;
	char *patch_key; /* which diff it is, or is about to be */
	bool last_round;

	struct richtext *doc; /* NULL when it is to be laid out again */
	bool in_diff;
	int cursor;	    /* a line of the doc, or a row of the patch */
	int first;	    /* the first position in the only box, or in the left one */
	int first_on_right; /* the first row of a diff that has its own box */
	int page;	    /* the height of a box */
	int shift;	    /* cells of the diff that are out of sight on the left */
};

struct result_sheet *result_sheet_of(const struct app *app);
/* Asks for whatever is missing or out of date. */
void result_sheet_refresh(struct app *app, struct view *view);

void result_sheet_render(struct richtext *doc, const struct app *app,
			 const struct result_sheet *sheet);

extern const struct keymap result_keys, result_edit_keys;

/* Whether the cursor is on a row of the diff. */
bool result_sheet_in_file(const struct result_sheet *sheet);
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
const cJSON *result_comment(const struct app *app, const struct result_sheet *sheet, guint row);
