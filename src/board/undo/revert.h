/* Reverts a list of changes, as history_describe() makes it, on a board. */
#pragma once

#include "board/board.h"

/*
 * Works field by field, and fails with ERR_CONFLICT if one of them has changed again since. What
 * is already as it was before is left alone, so the board may end up with no changes at all.
 */
bool revert_changes(struct board *board, const cJSON *changes, GError **err);
/* The same list with before and after exchanged; the caller frees. */
cJSON *revert_describe(const cJSON *changes);
