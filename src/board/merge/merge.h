/*
 * Merges two boards that come from a common one. There is no I/O here. Rows that are the same in
 * all three are never parsed.
 */
#pragma once

#include "board/board.h"
#include "board/merge/matching.h"

struct merge_order {
	const struct board *boards[VERSION_COUNT];
	gint64 issued[LIST_COUNT]; /* new ids also exceed these */
};

struct merged_board {
	GString *text;
	GString *remarks; /* for the person, a line each */
	bool renumbered;
};

void board_merge(const struct merge_order *order, struct merged_board *merged);
void merged_board_clear(struct merged_board *merged);
AUTOCLEAR(MergedBoard, merged_board, merged_board_clear)
