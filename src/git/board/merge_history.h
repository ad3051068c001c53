/* The commits behind the board's two sides, in the merge or the rebase that git has under way. */
#pragma once

#include "board/merge/copies.h"

struct merge_history {
	struct board_history history;
	char *folder, *file;
	char *commits[VERSION_COUNT]; /* of the two sides */
	GBytes *const *texts;
};

enum merge_stage {
	MERGE_IN_DRIVER, /* git has started us as its merge driver */
	MERGE_STOPPED,	 /* git has stopped at a conflict */
};

/*
 * `path` is the board, and `texts`, which it borrows, are the versions to merge. It fails outside
 * a merge or a rebase. So a cherry-pick or a revert brings what the person asked for.
 */
bool merge_history_open(struct merge_history *history, const char *path, enum merge_stage stage,
			GBytes *const texts[VERSION_COUNT]);
void merge_history_clear(struct merge_history *history);
AUTOCLEAR(MergeHistory, merge_history, merge_history_clear)
