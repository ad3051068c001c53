/*
 * The way out when the disk of the state folder is full. Even stopping a task writes a record, so
 * a scheduler keeps a little space in reserve for the operations that free more:
 *
 *	const bool full = space_make_room(workspace);
 *	... stop or remove ...
 *	if (full)
 *		space_free_copies(workspace, SPACE_OF_REMOVED, told);
 */
#pragma once

#include "board/workspace.h"

/* Makes the reserve, if it is missing and there is room for it. */
void space_reserve(const struct workspace *workspace);
/* Removes what is only kept for speed: spare copies and cached diffs. */
void space_drop_caches(const struct workspace *workspace);
/* Whether the disk was full. If so, the reserve and the caches have been given up. */
bool space_make_room(const struct workspace *workspace);

enum space_scope {
	SPACE_OF_REMOVED, /* the copies of tasks that were removed */
	SPACE_OF_IDLE,	  /* the copies of all tasks that are not running */
};

/*
 * Removes writers' copies, the largest first, until the disk is no longer full. The work in each
 * is saved if it fits. `told` names what was removed, and what still takes the space.
 */
void space_free_copies(const struct workspace *workspace, enum space_scope scope, GString *told);
