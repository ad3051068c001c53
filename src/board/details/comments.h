/* The `comments` of a task: a list of {"at", "by", "text"}, the oldest first. */
#pragma once

#include "board/task.h"

struct comment {
	char *at, *by; /* either may be NULL in a file that was edited by hand */
	char *text;
};

/* Decodes them into an array of struct comment. A lone text counts as a comment. */
GArray *comments_read(const struct task *task);
/* The task's list as it is stored, with one more comment that is made now. The caller frees. */
cJSON *comments_with_new(const struct task *task, const char *by, const char *text);
