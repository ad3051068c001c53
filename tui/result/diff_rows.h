/* Draws the rows of a diff view's patch. A long line of code takes several lines of the screen. */
#pragma once

#include "tui/result/diff_view.h"

/* The lines of the screen that the row takes at that width. */
int diff_row_height(const struct diff_view *diff, guint row, int width);
/* `rect` is as high as that, or lower at the end of a box. */
void diff_row_draw(const struct app *app, const struct diff_view *diff, guint row,
		   struct rect rect);
/* Draws a file's tick, path and counts, and takes the cells that it uses from `line`. */
void diff_file_draw(const struct diff_view *diff, guint place, enum role role, struct rect *line);
/* The cells that the row's code would take on one line, or 0 if it is no line of code. */
int diff_row_width(const struct diff_view *diff, guint row);
