/*
 * A document, and after it the diff between two trees, under one cursor. diff_view.c fetches the
 * diff and moves about in it, and diff_draw.c draws it.
 *
 * A view that shows a diff has `struct diff_view` as its first member and `diff_keys` among its
 * keymaps. It says which diff with diff_view_show(), and calls diff_view_clear() when it closes.
 */
#pragma once

#include "tui/result/counterparts.h"
#include "tui/result/diff_ticks.h"

struct diff_source {
	const char *id; /* of the task or plan that it belongs to */
	/*
	 * Trees of the shadow repository. Without `from`, it is the diff of that task's result.
	 * Without `to`, there is no diff.
	 */
	const char *from, *to;
	bool last_round; /* without `from`: only what changed since the round before */
	/* Optional: called if the diff cannot be made, after the cause has been shown. */
	hook_fn *failed;
};

struct diff_view {
	struct view view;
	struct richtext *doc; /* the owner makes it, and frees it to have it laid out again */
	/* Optional: a text to show beside a row of the patch, or NULL. */
	const char *(*note)(const struct app *app, const struct diff_view *diff, guint row);

	bool is_held; /* the owner is not ready, so the diff counts as still being made */

	char *key;	     /* which diff it is, or is about to be; NULL if there is none */
	struct patch *patch; /* NULL until it has been made */
	hook_fn *failed;
	struct diff_ticks ticks;
	struct counterparts *counterparts;

	bool in_diff;
	int cursor;	    /* a line of the doc, or a row of the patch */
	int first;	    /* the first position in the only box, or in the left one */
	int first_on_right; /* the first row of a diff that has its own box */
	int page;	    /* the positions in sight */
	int shift;	    /* cells of the diff that are out of sight on the left */
	int measured;	    /* how many rows, from the first, `widest` covers */
	int widest;	    /* the cells of the longest line of code among those */
};

extern const struct keymap diff_keys;

/* Asks for the diff, unless it is the one that is shown already. The source is copied. */
void diff_view_show(struct app *app, struct diff_view *diff, const struct diff_source *source);
void diff_view_clear(struct diff_view *diff);

/* Whether a diff has been asked for and is not on the screen yet. */
bool diff_view_is_pending(const struct diff_view *diff);
/* Whether the cursor is on a row of the diff. */
bool diff_view_in_file(const struct diff_view *diff);

/* Positions count the doc's lines and then the patch's rows. */
int diff_view_lines(const struct diff_view *diff);
int diff_view_rows(const struct diff_view *diff);
int diff_view_position(const struct diff_view *diff);
void diff_view_go_to(struct diff_view *diff, int position);
/* Puts the cursor on a row of the patch, and that at the top of its box. */
void diff_view_show_row(struct diff_view *diff, int row);
/* Whether the doc and the diff each have a box when they are drawn in `rect`. */
bool diff_view_is_split(const struct diff_view *diff, struct rect rect);

/* diff_draw.c */
/* The width that `doc` must have before the view is drawn in `rect`. */
int diff_view_doc_width(const struct diff_view *diff, struct rect rect);
/* Returns the part of the bottom border in which the owner may draw a hint. */
struct rect diff_view_draw(struct app *app, struct diff_view *diff, struct rect rect,
			   const char *title);
