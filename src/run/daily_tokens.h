/*
 * The tokens that all jobs of a board have spent today, by local time, for maxDailyTokens. The sum
 * has a small file of its own, because the journals of plans that have ended are not read. Any
 * thread of any process may call these.
 */
#pragma once

#include "board/workspace.h"

/* Counts a request that has ended. */
bool daily_tokens_add(const struct workspace *workspace, gint64 tokens, GError **err);
/* Has maxDailyTokens count from now. */
bool daily_tokens_lift(const struct workspace *workspace, GError **err);

/* The value of maxDailyTokens, or 0 if it is not set. */
gint64 daily_tokens_cap(const struct config *config);
/* False if `cap` is 0. */
bool daily_tokens_reached(const struct workspace *workspace, gint64 cap);
