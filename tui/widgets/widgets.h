/* Small views that any action can open. */
#pragma once

#include "tui/app.h"

#define WHEEL_LINES 3

/* A line to type in, in the status line. */
struct question {
	const char *label;
	const char *text;    /* to start with; may be NULL */
	const char *example; /* a constant, shown while it is empty; may be NULL */
	const char *draft;   /* a constant: the key under which text that is left is kept */
	cJSON *context;	     /* taken, for `answered` */
	/*
	 * All optional. `answered` runs on Enter with text, once the prompt has closed; false opens
	 * it again. `typed` runs on every change, and with "" on Esc.
	 */
	bool (*answered)(struct app *app, const char *text, const cJSON *context);
	void (*typed)(struct app *app, const char *text);
	GPtrArray *(*words)(const struct app *app); /* borrowed texts that Tab completes to */
	/* Instead of `words`: the texts that can take the place of the last word, which it gets. */
	GPtrArray *(*last_words)(const struct app *app, const char *word);
	bool optional; /* an empty line is an answer too */
};
void prompt_open(struct app *app, const struct question *question);
/* The same for several lines, in a box. `answered` runs while it is open, and only on a change. */
void compose_open(struct app *app, const struct question *question);

/* For what cannot be undone. Only `y` runs `yes`. Takes `context`, which may be NULL. */
void confirm_open(struct app *app, const char *question,
		  void (*yes)(struct app *app, const cJSON *context), cJSON *context);

/* Plain text to scroll and search. */
void pager_open(struct app *app, const char *title, const char *text);
/* The same under a question, to which `y` agrees once the end of the text is shown. */
void pager_ask(struct app *app, const char *text, const char *question,
	       void (*yes)(struct app *app, const cJSON *context), cJSON *context);

/* The first member of a view that scrolls a doc, with `scroll_keys` among its keymaps. */
struct scroller {
	struct view view;
	struct richtext *doc; /* the view's to make, and to free */
	int first, page;
};
extern const struct keymap scroll_keys;
/* The doc in a box, answering to the wheel. */
void scroller_draw(struct app *app, struct scroller *scroller, struct rect rect, const char *title);
/* The width for a doc that is to be drawn in `rect`. */
int scroller_width(struct rect rect);

/* A target that puts the field's cursor under a click. */
void field_add_target(struct app *app, struct view *view);

extern const struct view_ops prompt_view, compose_view, confirm_view, pager_view;
