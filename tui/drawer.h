/* The selected task's fields, on the right. drawer.c edits them, each saved by itself. */
#pragma once

#include "tui/app.h"

struct drawer {
	struct view view;
	int row;
	cJSON *edit;			/* while there is a field */
	const struct task *edited_task; /* what that edit began on, in case the task goes */
	struct doc *notes;		/* laid out for: */
	char *notes_key;
	int first, page;
};

/* drawer_draw.c */
void drawer_draw(struct app *app, struct view *view, struct rect rect);
