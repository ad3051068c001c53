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
/* Every notice about a row that is set aside contains these words. */
#define BOARD_SET_ASIDE "is set aside"

struct board;

/* Takes a reference to `text`, which must be followed by a NUL. The error gives line and column. */
struct board *board_parse(GBytes *text, GError **err);
struct board *board_new(void);
/* Makes a copy that may be changed. It shares rows, text and tasks, so it is cheap. */
struct board *board_fork(const struct board *board);
/*
 * Makes a fork that equals what board_parse() would make of board_serialize(), so that a saved
 * board need not be parsed again. Returns NULL if rows were removed or moved, if the board has
 * notices, or if so much replaced text has piled up that parsing is better.
 */
struct board *board_as_saved(const struct board *board);
const struct board *board_ref(const struct board *board);
void board_unref(const struct board *board);
typedef const struct board Board;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_unref)
AUTOPTR(NewBoard, board, board_unref)

/* Shares the tasks of `older` whose rows are unchanged, so that they are not parsed again. */
void board_inherit(struct board *board, const struct board *older);

/* Rows in file order; board_at() is NULL for one that is removed or set aside. */
size_t board_rows(const struct board *board);
const struct task *board_at(const struct board *board, size_t row);

/* A summary of a row, which is known without parsing it. Use it to choose the rows to parse. */
struct row_summary {
	const char *id;
	const char *plan;   /* or NULL */
	const char *parent; /* or NULL */
	double order;
	int due, defer; /* as in details/day.h */
	enum status status;
	enum priority priority;
	bool has_former_ids;
};
/* Returns NULL for a row that is removed or set aside. Any change to the board ends its life. */
const struct row_summary *board_row_summary(const struct board *board, size_t row);
/* Takes an id in its normal spelling. Returns NULL if there is no such task. */
const struct row_summary *board_find_summary(const struct board *board, const char *id);
/* A number that grows with a row's doneAt, or 0 if it has none. */
gint64 board_done_rank(const struct board *board, size_t row);
/* The ids that a row depends on, or NULL if it names none. Free with g_strfreev(). */
char **board_dependencies(const struct board *board, size_t row);
/* The tags of a row, never NULL. Free with g_strfreev(). */
char **board_tags(const struct board *board, size_t row);
/* The assignee of a row, or NULL. The caller frees it. */
char *board_assignee(const struct board *board, size_t row);
/* Whether task_folded() of the task in that row holds the word, which is not empty. */
bool board_row_contains(const struct board *board, size_t row, const char *folded);
/* Folds the text of unfinished tasks in advance, so that the first search is quick. */
void board_prepare_search(const struct board *board);

/* These accept every spelling of an id that id_normal() accepts. */
const struct task *board_find(const struct board *board, const char *id);
const struct task *board_require(const struct board *board, const char *id, GError **err);
/* The task that once had this id; NULL if none or several had. It looks at every row. */
const struct task *board_find_by_former_id(const struct board *board, const char *id);
/* The row's own JSON text. */
struct span board_row_text(const struct board *board, const char *id);
/* The text of the row at an index, even if it is set aside. A removed row has none. */
struct span board_text_at(const struct board *board, size_t row);
/* The id in that position, even if its row is removed; NULL for one that is set aside. */
const char *board_id_at(const struct board *board, size_t row);
/* The position of an id, or -1. */
gssize board_position(const struct board *board, const char *id);

/* A message for each row that got a default or was set aside. The list ends with NULL. */
const char *const *board_notices(const struct board *board);
/* Why this version must not save it, or NULL. */
const char *board_read_only(const struct board *board);

/* The text of the file with an empty list of tasks. */
struct span board_header(const struct board *board);
/* A top-level member other than `tasks`, as JSON text or as a tree that the caller frees. */
struct span board_member_text(const struct board *board, const char *name);
cJSON *board_member(const struct board *board, const char *name);

/* The ways to change a board without checks; edit.h has the checked ones. */

/* Replaces, adds or (with no text) removes a row. */
void board_put_row(struct board *board, const char *id, struct span text);
/* Frees the task that was parsed from a row. It is parsed again when it is next used. */
void board_forget_task(struct board *board, size_t row);
/* Frees the text that the row's last change replaced, of which no span may be in use. */
void board_forget_earlier_text(struct board *board, size_t row);
/* Makes the newly added row `id` be saved before the row that now has the index `row`. */
void board_save_before(struct board *board, const char *id, size_t row);
/* Whether that was called, so that the rows are not in the order in which they are saved. */
bool board_is_out_of_order(const struct board *board);
/* Makes a row that is set aside the task `id`, which must be new. board_put_row() must follow. */
void board_adopt_row(struct board *board, size_t row, const char *id);
/* Replaces, adds or (with no text) removes a top-level member. */
void board_put_member_text(struct board *board, const char *name, struct span text);
/* Does the same with a tree. An empty list also removes the member. */
void board_put_member(struct board *board, const char *name, const cJSON *value);

/* The greatest task number seen or issued. New ids exceed it. */
gint64 board_last_number(const struct board *board);
void board_raise_last_number(struct board *board, gint64 number);
double board_last_order(const struct board *board);
/* How the file itself spells a status or priority, as JSON, if any row has that value. */
struct span board_status_spelling(const struct board *board, enum status status);
struct span board_priority_spelling(const struct board *board, enum priority priority);
/* The file's line break, and its indent for `depth` (at most 3) levels. */
const char *board_indent(const struct board *board, int depth);

/* A row or a top-level member that was changed since the board was parsed or forked. */
struct change {
	char *id, *member;    /* exactly one of the two is set */
	char *before, *after; /* JSON text, or NULL where there was or is none */
	const char *problem;  /* why a file with `after` could not be read, or NULL */
};
const GPtrArray *board_changes(const struct board *board);

/* The text of the whole file, as spans that are valid until the board changes or is freed. */
GArray *board_serialize(const struct board *board);
