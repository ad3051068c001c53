/* A task as text for a person to read. */
#pragma once

#include "board/board.h"

/* Every field that has a value, the tasks before and after it, and its notes. Not cleaned. */
void describe_task(GString *out, const struct board *board, const struct task *task);
