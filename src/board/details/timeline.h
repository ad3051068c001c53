/*
 * What happened to one task. Its creation and its comments are in its row, so every clone has
 * them. Changes come from the undo history, which has only those that were made in this clone.
 */
#pragma once

#include "board/task.h"

enum timeline_kind {
	TIMELINE_CHANGE,
	TIMELINE_COMMENT,
};

struct timeline_entry {
	enum timeline_kind kind;
	char *at, *by; /* either may be NULL */
	bool is_own;   /* the user of this clone did it, and `by` is only BY_USER */
	char *text;    /* a comment, or a line such as "status todo -> done" */
};

/*
 * Returns struct timeline_entry, the oldest first. `history_dir` is as in history.h. The store's
 * lock is not needed.
 */
GArray *timeline_read(const struct task *task, const char *history_dir);
/* [{kind, at, by, text}], where `kind` is "change" or "comment". The caller frees. */
cJSON *timeline_json(const GArray *timeline);
