/*
 * The tokens that jobs have spent today, by local time, for maxDailyTokens. The value in the user's
 * own configuration caps the sum of all their workspaces, and any other caps this workspace's. Each
 * sum has a small file of its own, because the journals of plans that have ended are not read. Any
 * thread of any process may call these.
 */
#pragma once

#include "board/workspace.h"

/* Each is 0 where there is no cap. */
struct daily_cap {
	gint64 of_workspace, of_user;
};

/* Counts a request that has ended. */
bool daily_tokens_add(const struct workspace *workspace, gint64 tokens, GError **err);
/* Has each sum that is at its cap count from now. */
bool daily_tokens_lift(const struct workspace *workspace, GError **err);

struct daily_cap daily_tokens_cap(const struct config *config);
bool daily_tokens_reached(const struct workspace *workspace, struct daily_cap cap);
