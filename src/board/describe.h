/* A task as text for a person to read. */
#pragma once

#include "board/board.h"

/*
 * Appends every field that has a value, the task's dependencies and dependents, and its notes. The
 * caller must clean the text before it goes to a terminal.
 */
void describe_task(GString *out, const struct board *board, const struct task *task);
/* Does the same for the entries of details/timeline.h. */
void describe_timeline(GString *out, const GArray *timeline);
