/*
 * Checked changes to tasks. `fields` is an object with the store's own key names. Title, status,
 * priority, tags, assignee, notes, dependsOn, due, defer and parent are checked; any other member
 * is stored as it is, and null removes it. A failure may leave the board half changed, so do not
 * save it then.
 */
#pragma once

#include "board/board.h"

#define EDIT_ORDER_STEP 1000 /* between the orders of two tasks that follow each other */
#define EDIT_MAX_TITLE 4096
#define EDIT_MAX_NOTES (4 << 20)

/* Returns the id that a new task will get after `skip` others are added. The caller frees it. */
char *edit_next_id(const struct board *board, gint64 skip);

const struct task *edit_add(struct board *board, const cJSON *fields, GError **err);
/*
 * The same for adding many: it parses no row, and changes `fields`, in which no name may be
 * repeated. Returns the new id, which the caller frees.
 */
char *edit_add_row(struct board *board, cJSON *fields, GError **err);
/* Also takes removeTags and removeDependsOn. */
const struct task *edit_change(struct board *board, const char *id, const cJSON *fields,
			       GError **err);
const struct task *edit_comment(struct board *board, const char *id, const char *by,
				const char *text, GError **err);
/* Stores fields without checking them, and without counting as an update of the task. */
void edit_store(struct board *board, const char *id, const cJSON *fields);
/* Also takes the ids out of other tasks' dependencies, and leaves their subtasks without a parent.
 */
bool edit_remove(struct board *board, const char *const *ids, GError **err);
/*
 * Gives a new id to a row that is set aside. Returns NULL for any other row, or for a non-object.
 */
const struct task *edit_adopt(struct board *board, size_t row);
/* Gives a row of its own to each task that shares this one (see merge/joined_rows.h), but the last.
 */
void edit_separate(struct board *board, size_t row);
/* Puts a task in a column, before the task `before` or, if that is NULL, at the end. */
bool edit_place(struct board *board, const char *id, enum status status, const char *before,
		GError **err);

/*
 * Refuses with ERR_CONFLICT unless the task is still at `rev`. Given `base`, the values that
 * `fields` had at that rev, it refuses only if one of those very fields has changed since.
 */
bool edit_check_rev(const struct task *task, const char *rev, const cJSON *fields,
		    const cJSON *base, GError **err);
/* Refuses a cycle through the task, with its path. */
bool edit_check_cycle(const struct board *board, const char *id, GError **err);
