/*
 * The archive is a file beside the board, with a task or a plan on each line. Nothing but these
 * functions reads it, so its size costs no time elsewhere.
 *
 * Lines are added before the board is saved without their tasks, and a line does not count while
 * its task is on the board. So neither a crash nor a merge can lose a task or show it twice. Hold
 * the store's lock to change it.
 */
#pragma once

#include "board/store.h"

/* The caller frees. */
char *archive_path(const char *board_path);

/* Adds the rows and plans that the transaction has removed. */
bool archive_add_removed(const struct transaction *t, GError **err);
/* Removes the lines of all that is on the board. */
bool archive_drop_returned(const char *board_path, const struct board *board, GError **err);
/*
 * The archived tasks as a board. Two clones may have archived different tasks under one id; the
 * second is then called T-4.2.
 */
struct board *archive_read(const char *board_path, const struct board *board, GError **err);
