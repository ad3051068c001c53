/*
 * A task's fields as text to edit, and saving that text.
 *
 * An edit is an object with the task's "id", the field's "name", its "text", and the "rev" and
 * "base" that it started from, so that the save merges with changes to other fields and refuses
 * one to the same. An edit that is not saved is a draft; one that was refused has "conflict".
 */
#pragma once

#include "tui/app.h"

enum form_kind {
	FORM_LINE,
	FORM_CHOICE,
	FORM_LIST,
	FORM_NOTES,
};

struct form_row {
	const char *name; /* in the store */
	const char *label;
	enum form_kind kind;
	enum role role;
};

enum {
	FORM_ROW_TITLE,
	FORM_ROW_STATUS,
	FORM_ROW_PRIORITY,
	FORM_ROW_ASSIGNEE,
	FORM_ROW_TAGS,
	FORM_ROW_DEPENDS,
	FORM_ROW_NOTES,
	FORM_ROWS,
};
extern const struct form_row form_rows[FORM_ROWS];

/* The saved value; the caller frees. */
char *form_text(const struct task *task, int row);
const cJSON *form_draft(const struct app *app, const struct task *task, int row);
/* From the draft, if there is one. After a conflict, from the task as it now stands. */
cJSON *form_begin(const struct app *app, const struct task *task, int row);
/* Keeps it as a draft, unless it changes nothing. Returns whether it did. */
bool form_keep(struct app *app, const cJSON *edit);
void form_discard(struct app *app, const struct task *task, int row);
/* If this fails, now or later, it says why and the edit becomes a draft. */
bool form_save(struct app *app, const cJSON *edit, GError **err);
