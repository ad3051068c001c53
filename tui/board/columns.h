/* How the board's columns share the width of the screen. Empty ones give up theirs. */
#pragma once

#include "tui/board/card_list.h"

/* Returns 1, 2 or STATUS_COUNT. */
int columns_that_fit(const struct card_list *cards, int width);
/* Shares `room` among the columns from `first` up to `end`, and sets their `widths`. */
void columns_share_width(const struct card_list *cards, int first, int end, int room,
			 int widths[STATUS_COUNT]);
