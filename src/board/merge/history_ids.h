/* Lets what this clone has saved follow renumbered tasks. */
#pragma once

#include "board/merge/renumbering.h"

/*
 * Rewrites the history in the folder `state`. `last_saved` is the board as our last save left it,
 * which says whose ids the history uses. Hold the store's lock.
 */
bool history_follow_ids(const char *state, const struct renumberings *renumberings,
			const struct board *last_saved, GError **err);
