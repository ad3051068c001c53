/*
 * A rebase, a cherry-pick or a squash can give both sides of a merge a task that their common
 * version lacks. If one side then removes it, three versions show only a new task of the other
 * side. The versions in between show what happened.
 */
#pragma once

#include "board/merge/matching.h"

#include "board/board.h"

/* What one commit did to the board's file. These are names for board_history's read(). */
struct board_step {
	char *before, *after;
};

enum history_reach {
	HISTORY_OWN, /* the commits that the other side lacks */
	HISTORY_ALL,
};

/* The commits behind the two sides of a merge. What cannot be read counts as not there. */
struct board_history {
	/* False if none of the side's own commits adds or removes a line with one of the times. */
	bool (*may_mention)(const struct board_history *history, enum version side,
			    const GPtrArray *times);
	/* An array of struct board_step, for the commits after that time. */
	GArray *(*steps)(const struct board_history *history, enum version side,
			 enum history_reach reach, gint64 since);
	struct board *(*read)(const struct board_history *history, const char *name);
};

/*
 * Call it once each match's `stays` is set. It marks `removed_as_copy` the items that only one side
 * has, and that the other side had in the very same state and has removed.
 */
void copies_find_removed(struct matching lists[LIST_COUNT],
			 const struct board *const boards[VERSION_COUNT],
			 const struct board_history *history);
