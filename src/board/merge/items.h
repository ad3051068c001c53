/* Decides which tasks, plans and rules stay in a merge, and makes the text of each. */
#pragma once

#include "board/merge/matching.h"

struct item_merge {
	struct matching lists[LIST_COUNT];
	const char *indent; /* the line break and spaces before a member of an item */
	GString *remarks;
	bool renumbered;
};

/* Call it once all items are added. It fills in every match. */
void items_merge(struct item_merge *merge);
/* Adds a remark for each struct lost_value. */
void items_remark_lost(GString *remarks, const char *owner, const GArray *lost);
