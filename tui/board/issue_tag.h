/* How a card names the issue that it is bound to. */
#pragma once

#include "board/task.h"
#include "tui/term/theme.h"

/* "#12 in step" and its look, or NULL if it is not bound; the caller frees. */
char *issue_tag(const struct task *task, enum role *role);
