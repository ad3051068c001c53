/*
 * Finds state that a workspace has lost by being restored from a backup or moved to another disk.
 * Such a workspace cannot be told from a copy or a clone, so only a person gives the state back.
 */
#pragma once

#include "board/workspace.h"

/* The state that was last set aside at this path. It may be NULL. The caller frees. */
char *adoption_find_by_path(const struct workspace *workspace);

/* A notice that names `adopt` if the board's plans have their journals elsewhere, or else NULL. */
char *adoption_offer(const struct workspace *workspace);

/* With no `folder`, takes what the above find. `told` says what was done. */
bool adoption_take(const struct workspace *workspace, const char *folder, GString *told,
		   GError **err);
