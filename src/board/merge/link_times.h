/*
 * Plain git merges an edit that names T-4 with a merge that gave T-4 to another task, and sees no
 * conflict. So a row that gains a reference also records when the named task, plan or rule was
 * created, and whoever reads the board can tell which one was meant.
 */
#pragma once

#include "board/board.h"

/* Call it when an edit has changed the references of the row `id`, which was `old` before. */
void link_times_record(struct board *board, const char *id, struct span old);
/* Records every reference of a row that leaves the board, since merges no longer correct it. */
void link_times_record_all(const struct board *board, GString *row);
/* The id on the board of what a row means by `id`, or NULL if that is not there; the caller frees.
 */
char *link_times_find_target(const struct board *board, struct span row, const char *id);
/*
 * Gives each reference the id that its target has now, or removes it if the target is gone and its
 * id names another. Call it on a board that was just parsed; its changes are the corrections.
 */
void link_times_follow(struct board *board);
