/* Styled text, wrapped to a width as it is added. Any text may be given; it is cleaned. */
#pragma once

#include "tui/draw.h"

struct doc {
	int width;
	GString *margin; /* starts each new line; callers may change it */
	GString *text;	 /* the runs, each ending with a NUL */
	GArray *runs, *starts;
	int column, indent; /* cells used on the last line, and by its margin */
	bool open;	    /* the last line takes more */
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
/* The same, and leaves one empty line, except at the start. */
void doc_gap(struct doc *doc);
/* Drops the lines after the first `height`, marking the cut. */
void doc_limit(struct doc *doc, int height);
/* GitHub's dialect, from the open line on. HTML is shown as text. Only ROLE_TEXT is restyled. */
void doc_add_markdown(struct doc *doc, enum role role, const char *markdown);

int doc_height(const struct doc *doc);
/* A line without its styles; the caller frees. */
char *doc_line(const struct doc *doc, int line);
void doc_draw(const struct doc *doc, struct rect rect, int first);
/* The same after bringing `*first` into range. A scroll bar goes in the column after `rect`. */
void doc_draw_scrolled(const struct doc *doc, struct rect rect, int *first);
/* Each line centred in `rect`: for empty states. */
void doc_draw_centred(const struct doc *doc, struct rect rect);
/* The usual empty state: how things stand, and what to do. */
void doc_draw_notice(struct rect rect, const char *state, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
