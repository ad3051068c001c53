/* The drawer shows the selected task's fields on the right. Each is edited and saved by itself. */
#pragma once

#include "tui/app.h"
#include "tui/board/form.h"

struct drawer {
	struct view view;
	int row;			/* the selected field, as an index of form_rows */
	struct form_edit *edit;		/* NULL unless a field is being edited */
	const struct task *edited_task; /* kept during an edit, in case the task is removed */
	GPtrArray *suggestions;		/* for the word that is being typed, or NULL */
	int suggestion;			/* the one that Tab takes */

	/* The body is what scrolls below the fields: notes, comments, details and history. */
	struct richtext *body;
	const struct board *board; /* a reference to the one that `is_current` is about */
	char *body_key;		   /* says what `body` was laid out from */
	bool is_current;	   /* neither the board nor the history has changed since then */
	int first, page;    /* the first line of the body on screen, and how many lines fit */
	GArray *checkboxes; /* of struct checkbox: those in the saved notes */
	int checkbox;	    /* the one that the cursor is on, if it is on the screen */

	cJSON *history;	     /* the last reply of the operation `history`, or NULL */
	char *history_id;    /* the task that it is about */
	char *history_asked; /* the id and the rev for which it was last asked */
};

/* drawer_draw.c */
void drawer_draw(struct app *app, struct view *view, struct rect rect);

/* drawer_body.c */
void drawer_draw_body(struct app *app, struct drawer *drawer, const struct task *task,
		      struct rect rect);
void drawer_clear_body(struct drawer *drawer);
/* Goes to the next checkbox on the screen, or else scrolls. Returns false at the very top. */
bool drawer_step_body(struct drawer *drawer, int step);
/* The checkbox that the cursor is on, or NULL. */
const struct checkbox *drawer_checkbox(const struct drawer *drawer);
void drawer_tick(struct app *app, const struct checkbox *checkbox);

/* drawer_suggest.c */
/* Finds the suggestions for the word before the cursor. */
void drawer_suggest(const struct app *app, struct drawer *drawer);
/* Whether there is a suggestion that differs from what is typed. */
bool drawer_can_complete(const struct drawer *drawer);
void drawer_complete(struct drawer *drawer);
/* Takes their lines from the top of `space`. */
void drawer_draw_suggestions(const struct app *app, const struct drawer *drawer, struct rect *space,
			     int indent);
