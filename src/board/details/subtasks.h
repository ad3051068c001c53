/* Tasks that name another as their `parent`. None of these functions parses a task. */
#pragma once

#include "board/board.h"

/* Only the direct subtasks count. */
struct progress {
	guint done, total;
};

/* The positions, as guint, of the direct subtasks of `id`, in the order of the file. */
GArray *subtasks_rows(const struct board *board, const char *id);
struct progress subtasks_progress(const struct board *board, const char *id);
/* Maps the id of each parent, borrowed from the board, to its `struct progress`. */
GHashTable *subtasks_all_progress(const struct board *board);

/* Whether following parents from `id` leads back to it. */
bool subtasks_is_own_ancestor(const struct board *board, const char *id);
