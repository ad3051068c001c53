/* The inside of a board, for the three files that implement board.h. */
#pragma once

#include "board/board.h"

#define MAX_INDENT 8

struct row {
	struct span text; /* none when removed */
	const char *id;	  /* NULL when set aside */
	const char *gap;  /* where the row before it ended in the same text, or NULL */
	_Atomic(const struct task *) task;
	guint before; /* 1 + the position that it is saved before, or 0 for its own */
	bool independent;
};

struct board {
	atomic_int refs;
	GPtrArray *texts; /* the GBytes that spans point into */
	GString *header;  /* the file with an empty list of tasks */
	GArray *rows;
	GStringChunk *ids;
	GHashTable *index; /* id -> 1 + row */
	GPtrArray *notices;
	char *read_only;
	gint64 last_number;
	double last_order;
	struct span status_spelling[STATUS_COUNT], priority_spelling[PRIORITY_COUNT];
	struct layout {
		char indents[4][3 + 3 * MAX_INDENT];
		struct span lead,
			tail; /* the white space before the first row and after the last */
	} layout;
	GPtrArray *changes;
	GHashTable *changed; /* id or member -> its change */
};

static inline struct row *row_at(const struct board *board, size_t row)
{
	return &g_array_index(board->rows, struct row, row);
}

/* A board without a header, with room for that many rows. */
struct board *rows_new_board(size_t rows);
/* The row with exactly this id, even if it is removed; or NULL. */
struct row *rows_find(const struct board *board, const char *id);
/* The row's id must be in board->ids already. */
void rows_append(struct board *board, const struct row *row);
