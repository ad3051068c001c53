/*
 * Removes what plans leave behind, keepDays after they have ended. Journals and answers stay, and
 * so does all of an open plan or of Chat, which never ends. Any process may do this, beside any
 * other.
 */
#pragma once

#include "board/workspace.h"

enum pruning {
	PRUNE_SPENT, /* saved work stays if some of it never landed, or undo may need it */
	PRUNE_ALL,   /* also caches and, if the disk is full, copies that nothing runs in */
};

/* Says in `told` what became of each plan. It waits for git to repack the shadow repository. */
bool prune(const struct workspace *workspace, enum pruning pruning, GString *told, GError **err);
/* True once a week, from a week after the first call. */
bool prune_is_due(const struct workspace *workspace);
