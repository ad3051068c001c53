/* Styled text, wrapped to a width as it is added. Any text may be given; it is cleaned. */
#pragma once

#include "tui/term/draw.h"

struct doc {
	int width;
	GString *margin;    /* starts each new line; callers may change it */
	GString *text;	    /* the runs, each ending with a NUL */
	GArray *runs;	    /* stretches of text with one role */
	GArray *starts;	    /* for each line, the index of its first run */
	int column, indent; /* cells used on the last line, and by its margin */
	bool open;	    /* more text may go on the last line */
	bool spaced;	    /* a space is due before the next word */
};

struct doc *doc_new(int width);
void doc_free(struct doc *doc);
AUTOPTR(Doc, doc, doc_free)

/* Wraps between words. Spaces collapse, and a line feed ends the line. */
void doc_add(struct doc *doc, enum role role, const char *text);
void doc_format(struct doc *doc, enum role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Keeps spaces and tabs, and wraps after a space if one is near the edge. */
void doc_add_verbatim(struct doc *doc, enum role role, const char *text);
/* Ends the line, if one is open. */
void doc_break(struct doc *doc);
/* Ends the line and leaves one empty line, except at the start of the doc. */
void doc_gap(struct doc *doc);
/* Drops the lines after the first `height`, marking the cut. */
void doc_limit(struct doc *doc, int height);
/*
 * Adds GitHub's Markdown, starting on the open line. HTML is shown as text. Markdown's styles apply
 * only if `role` is ROLE_TEXT.
 */
void doc_add_markdown(struct doc *doc, enum role role, const char *markdown);

int doc_height(const struct doc *doc);
/* A line without its styles; the caller frees. */
char *doc_line(const struct doc *doc, int line);
void doc_draw(const struct doc *doc, struct rect rect, int first);
/* Brings `*first` into range and draws from there, with a scroll bar to the right of `rect`. */
void doc_draw_scrolled(const struct doc *doc, struct rect rect, int *first);
/* Draws each line centred in `rect`, as an empty view does. */
void doc_draw_centred(const struct doc *doc, struct rect rect);
/* Draws the message of an empty view: `state` says why it is empty, and the rest what to do. */
void doc_draw_notice(struct rect rect, const char *state, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
