/* Styled text, wrapped to a width as it is added. Any text may be given; it is cleaned. */
#pragma once

#include "tui/term/draw.h"

struct richtext {
	int width;
	GString *margin;    /* starts each new line; callers may change it */
	GString *text;	    /* the runs, each ending with a NUL */
	GArray *runs;	    /* stretches of text with one role */
	GArray *starts;	    /* for each line, the index of its first run */
	int column, indent; /* cells used on the last line, and by its margin */
	bool open;	    /* more text may go on the last line */
	bool spaced;	    /* a space is due before the next word */
};

struct richtext *richtext_new(int width);
void richtext_free(struct richtext *doc);
AUTOPTR(RichText, richtext, richtext_free)

/* Wraps between words. Spaces collapse, and a line feed ends the line. */
void richtext_add(struct richtext *doc, enum role role, const char *text);
void richtext_format(struct richtext *doc, enum role role, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Keeps spaces and tabs, and wraps after a space if one is near the edge. */
void richtext_add_verbatim(struct richtext *doc, enum role role, const char *text);
/* Starts a line, unless one is open. */
void richtext_open(struct richtext *doc);
/* Ends the line, if one is open. */
void richtext_break(struct richtext *doc);
/* Ends the line and leaves one empty line, except at the start of the doc. */
void richtext_gap(struct richtext *doc);
/* Drops the lines after the first `height`, marking the cut. */
void richtext_limit(struct richtext *doc, int height);
/*
 * Drops the lines after the first `height`, and cuts the last of those so that `spare` cells are
 * free on it. What is dropped is continued on that line as far as it fits. The line stays open.
 */
void richtext_shorten(struct richtext *doc, int height, int spare);
/*
 * Adds GitHub's Markdown, starting on the open line. HTML is shown as text. Markdown's styles apply
 * only if `role` is ROLE_TEXT.
 */
void richtext_add_markdown(struct richtext *doc, enum role role, const char *markdown);

/* A checkbox of a task list in Markdown. */
struct checkbox {
	int line;      /* of the doc */
	size_t offset; /* of the character between its brackets, in text_clean() of the Markdown */
};
/* As richtext_add_markdown(), and appends a struct checkbox to `checkboxes` for each. */
void richtext_add_checklist(struct richtext *doc, const char *markdown, GArray *checkboxes);

int richtext_height(const struct richtext *doc);
/* A line without its styles; the caller frees. */
char *richtext_line(const struct richtext *doc, int line);
void richtext_draw(const struct richtext *doc, struct rect rect, int first);
/* Draws from the first line, all in `role` unless that is ROLE_TEXT. */
void richtext_draw_in(const struct richtext *doc, struct rect rect, enum role role);
/* Brings `*first` into range and draws from there, with a scroll bar to the right of `rect`. */
void richtext_draw_scrolled(const struct richtext *doc, struct rect rect, int *first);
/* Draws each line centred in `rect`, as an empty view does. */
void richtext_draw_centred(const struct richtext *doc, struct rect rect);
/* Draws the message of an empty view: `state` says why it is empty, and the rest what to do. */
void richtext_draw_notice(struct rect rect, const char *state, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
