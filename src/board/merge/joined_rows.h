/*
 * Someone who keeps both halves of a conflict gets rows that hold several tasks: the members that
 * differ are repeated, and the others are there once.
 */
#pragma once

#include "board/board.h"

/* How many tasks a row holds, by its titles. */
guint joined_row_count(struct span row);
/* The row of one of those tasks. The caller frees. */
GString *joined_row_part(struct span row, guint part, const char *indent);
