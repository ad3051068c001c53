/*
 * Merges two boards that come from a common one. Only its history does I/O. Rows that are the same
 * in all three are never parsed.
 */
#pragma once

#include "board/merge/copies.h"

struct merge_order {
	const struct board *boards[VERSION_COUNT];
	gint64 issued[LIST_COUNT];	     /* new ids also exceed these */
	const struct board_history *history; /* or NULL */
};

struct merged_board {
	GString *text;
	GString *remarks; /* for the person, a line each */
	bool renumbered;
};

void board_merge(const struct merge_order *order, struct merged_board *merged);
void merged_board_clear(struct merged_board *merged);
AUTOCLEAR(MergedBoard, merged_board, merged_board_clear)
