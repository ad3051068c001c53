/* Decides which tasks, plans and rules stay in a merge, and makes the text of each. */
#pragma once

#include "board/merge/copies.h"

struct item_merge {
	struct matching lists[LIST_COUNT];
	const struct board *const *boards;   /* by version */
	const struct board_history *history; /* or NULL */
	const char *indent; /* the line break and spaces before a member of an item */
	GString *remarks;
	bool renumbered;
};

/* Call it once all items are added. It fills in every match. */
void items_merge(struct item_merge *merge);
/* Adds a millisecond to the updatedAt of an item, or of a board's header. */
void item_advance_time(GString *row, const char *indent);
/* Adds a remark for each struct lost_value. */
void items_remark_lost(GString *remarks, const char *owner, const GArray *lost);
