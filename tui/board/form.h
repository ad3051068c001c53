/*
 * A task's fields as text to edit, and saving that text. An edit that is not saved is kept as a
 * draft.
 */
#pragma once

#include "tui/app.h"

#define FORM_VALUE_LINES 4 /* the most that the drawer gives to a field */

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
	enum role role; /* of its value; a status or priority has a role of its own */
	GPtrArray *(*complete)(const struct app *app, const char *word); /* see completion.h */
	const char *example; /* shown while its field is open and empty */
};

enum {
	FORM_ROW_TITLE,
	FORM_ROW_STATUS,
	FORM_ROW_PRIORITY,
	FORM_ROW_ASSIGNEE,
	FORM_ROW_TAGS,
	FORM_ROW_DUE,
	FORM_ROW_DEFER,
	FORM_ROW_PARENT,
	FORM_ROW_DEPENDS,
	FORM_ROW_NOTES,
	FORM_ROWS,
};
extern const struct form_row form_rows[FORM_ROWS];

/*
 * An edit of one field of a task. It remembers what it started from, so that saving it merges with
 * changes to other fields and is refused after a change to the same field.
 */
struct form_edit {
	char *id;   /* of the task */
	char *name; /* of the field */
	bool is_list;
	char *text;
	char *original; /* the text when the edit began */
	char *rev;	/* the task's revision when the edit began */
	cJSON *base;	/* the argument `base` of the operation `edit` */
};

struct form_draft {
	const char *text; /* borrowed; NULL if the field has no draft */
	bool conflict;	  /* its save was refused because someone else changed the field */
};

/* Returns the saved value of a field as text; the caller frees it. */
char *form_text(const struct task *task, int row);
enum text_shape form_shape(int row);
bool form_names_tasks(int row);
struct form_draft form_draft(const struct app *app, const struct task *task, int row);

/*
 * Begins an edit, or resumes the field's draft. A draft with a conflict keeps its text but starts
 * from the task as it is now, so that saving it replaces the other change.
 */
struct form_edit *form_begin(const struct app *app, const struct task *task, int row);
void form_edit_free(struct form_edit *edit);
AUTOPTR(FormEdit, form_edit, form_edit_free)

/* Keeps an edit as a draft and returns true, unless the edit changes nothing. */
bool form_keep(struct app *app, const struct form_edit *edit);
void form_discard(struct app *app, const struct task *task, int row);
/* If the save fails, now or later, this shows why and keeps the edit as a draft. */
bool form_save(struct app *app, const struct form_edit *edit, GError **err);
