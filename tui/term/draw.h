/*
 * Drawing in cells. Any text may be given: it is cleaned, measured as curses measures it, and
 * cut with an ellipsis between characters.
 */
#pragma once

#include "tui/term/theme.h"

struct rect {
	int x, y, w, h;
};

/* These cut a piece off `from` and return it. The piece is smaller if `from` has too little. */
struct rect rect_take_top(struct rect *from, int height);
struct rect rect_take_bottom(struct rect *from, int height);
struct rect rect_take_left(struct rect *from, int width);
struct rect rect_take_right(struct rect *from, int width);
struct rect rect_inset(struct rect rect, int x, int y);
struct rect rect_centre(struct rect within, int width, int height);
bool rect_contains(struct rect rect, int x, int y);

/* Starts an empty frame and returns the whole screen. */
struct rect draw_begin(void);
/* Shows the terminal's cursor there in this frame. */
void draw_cursor(int x, int y);
void draw_end(void);

int draw_width(const char *text);
/* These write on the first row of `line`, and take the cells that they use from it. */
void draw_text(struct rect *line, enum role role, const char *text);
void draw_format(struct rect *line, enum role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void draw_right(struct rect *line, enum role role, const char *text);
/* Fills `rect` with `cell`, a text that is one cell wide. */
void draw_fill(struct rect rect, enum role role, const char *cell);

/* Draws a scroll bar for `total` rows that are shown from `first`, unless they all fit. */
void draw_scroll_bar(struct rect column, int first, int total);

enum box {
	BOX_LIGHT,
	BOX_HEAVY, /* marks the focus, also where there is no colour */
};

/* Draws a border and returns the area inside it, which is not cleared. `title` may be NULL. */
struct rect draw_box(struct rect rect, enum box box, enum role role, const char *title);
/* Draws a box in the colour of a panel with or without the focus. */
struct rect draw_panel(struct rect rect, enum box box, const char *title);
