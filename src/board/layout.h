/* Gives text from another version of a board's file the line breaks and indentation of this one. */
#pragma once

#include "board/board.h"

/* Whether a row of one board can go into the other as it is. */
bool layout_is_same(const struct board *a, const struct board *b);
/* Whether a row has several lines, and was laid out for a file of another style. */
bool layout_is_foreign(const struct board *board, struct span row);
/*
 * Changes only the white space of the checked value in `text`, which stands `depth` levels deep in
 * the file. If the board's rows are not laid out as we write them, only its line ends change.
 */
void layout_apply(const struct board *board, GString *text, int depth);
