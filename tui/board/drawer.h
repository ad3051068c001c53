/* The drawer shows the selected task's fields on the right. Each is edited and saved by itself. */
#pragma once

#include "tui/app.h"
#include "tui/board/form.h"

struct drawer {
	struct view view;
	int row;			/* the selected field, as an index of form_rows */
	struct form_edit *edit;		/* NULL unless a field is being edited */
	const struct task *edited_task; /* kept during an edit, in case the task is removed */
	struct richtext *notes;
	char *notes_key; /* says what `notes` was laid out from */
	int first, page; /* the first line of the notes on screen, and how many lines fit */
};

/* drawer_draw.c */
void drawer_draw(struct app *app, struct view *view, struct rect rect);
