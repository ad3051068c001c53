/*
 * The content of a store, as rows indexed by byte span. A row becomes a task on first use, and
 * is written back as it was unless it was changed.
 *
 * A `const struct board *` never changes and any thread may read it; what it returns lives as
 * long as it does. Only the maker of a board (by board_parse() or board_fork()) may change it,
 * before sharing it; that ends the life of the changed task's earlier pointer.
 */
#pragma once

#include "board/task.h"

#define BOARD_VERSION 1
#define BOARD_SET_ASIDE "is set aside" /* in each notice about such a row */

struct board;

/* Takes a reference to `text`, which must be followed by a NUL. The error gives line and column. */
struct board *board_parse(GBytes *text, GError **err);
struct board *board_new(void);
/* A copy to change. It shares text and tasks, so it is cheap. */
struct board *board_fork(const struct board *board);
/*
 * A fork that stands for the text of board_parts() as board_parse() would, so that a save need not
 * be parsed back. NULL if rows were removed or moved, or after so many changes that it pays to.
 */
struct board *board_as_saved(const struct board *board);
const struct board *board_ref(const struct board *board);
void board_unref(const struct board *board);
typedef const struct board Board;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_unref)
AUTOPTR(NewBoard, board, board_unref)

/* Takes over the tasks of `older` whose rows are the same, so that they need no second reading. */
void board_inherit(struct board *board, const struct board *older);

/* Rows in file order; board_at() is NULL for one that is removed or set aside. */
size_t board_rows(const struct board *board);
const struct task *board_at(const struct board *board, size_t row);

/* What is known of a task without reading its row. Walk these, and read only the rows needed. */
struct gist {
	const char *id;
	const char *plan; /* or NULL */
	double order;
	enum status status;
	enum priority priority;
};
/* NULL where board_at() is. */
const struct gist *board_gist(const struct board *board, size_t row);
/* The ids that a row depends on, or NULL if it names none. Free with g_strfreev(). */
char **board_dependencies(const struct board *board, size_t row);
/* Likewise, but never NULL. */
char **board_tags(const struct board *board, size_t row);
/* NULL if it has none; the caller frees. */
char *board_assignee(const struct board *board, size_t row);
/* Whether task_folded() of the task in that row holds the word, which is not empty. */
bool board_holds(const struct board *board, size_t row, const char *folded);
/* Does ahead of time what board_holds() would have to, except for tasks that are done. */
void board_prepare_search(const struct board *board);

/* Takes any spelling that id_normal() does. */
const struct task *board_find(const struct board *board, const char *id);
const struct task *board_require(const struct board *board, const char *id, GError **err);
/* The row's own JSON text. */
struct span board_row_text(const struct board *board, const char *id);
/* The same by position, for rows that are set aside too; none for one that is removed. */
struct span board_text_at(const struct board *board, size_t row);
/* The id in that position, even if its row is removed; NULL for one that is set aside. */
const char *board_id_at(const struct board *board, size_t row);
/* The position of an id, or -1. */
gssize board_position(const struct board *board, const char *id);

/* Rows that got defaults or were set aside, each with its line; NULL-terminated. */
const char *const *board_notices(const struct board *board);
/* Why this version must not save it, or NULL. */
const char *board_read_only(const struct board *board);

/* A top-level member other than `tasks`, as JSON text or as a tree that the caller frees. */
struct span board_member_text(const struct board *board, const char *name);
cJSON *board_member(const struct board *board, const char *name);

/* The ways to change a board without checks; edit.h has the checked ones. */

/* Replaces, adds or (with no text) removes a row. */
void board_put_row(struct board *board, const char *id, struct span text);
/* Has a row that was just added written before the one now in position `row`. */
void board_save_before(struct board *board, const char *id, size_t row);
/* Makes a row that is set aside the task `id`, which must be new. board_put_row() must follow. */
void board_adopt_row(struct board *board, size_t row, const char *id);
/* Replaces, adds or (with no text) removes a top-level member. */
void board_put_member_text(struct board *board, const char *name, struct span text);
/* The same from a tree; an empty list removes it too. */
void board_put_member(struct board *board, const char *name, const cJSON *value);

/* The greatest task number seen or issued. New ids exceed it. */
gint64 board_last_number(const struct board *board);
void board_raise_last_number(struct board *board, gint64 number);
double board_last_order(const struct board *board);
/* The file's own JSON for these, if it has any. */
struct span board_status_spelling(const struct board *board, enum status status);
struct span board_priority_spelling(const struct board *board, enum priority priority);
/* The file's line break, and its indent for `depth` (at most 3) levels. */
const char *board_indent(const struct board *board, int depth);

/* What was put since the board was made: rows by id, and members by name. */
struct change {
	char *id, *member;    /* one of the two */
	char *before, *after; /* JSON text, or NULL where there was or is none */
};
const GPtrArray *board_changes(const struct board *board);

/* The whole file, as spans that live until the board changes or goes. */
GArray *board_parts(const struct board *board);
