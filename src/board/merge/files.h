/* Merges the texts of a board's files. A version is NULL or empty where there was no file. */
#pragma once

#include "board/merge/merge.h"

/* `issued` and `history` are as in struct merge_order. It fails if a side is no board that we may
 * write. */
bool merge_board_texts(GBytes *const texts[VERSION_COUNT], const gint64 issued[LIST_COUNT],
		       const struct board_history *history, struct merged_board *merged,
		       GError **err);
void merge_archive_texts(GBytes *const texts[VERSION_COUNT], struct merged_board *merged);
