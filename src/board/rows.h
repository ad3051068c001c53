/* The inside of a board, for the files that implement board.h. */
#pragma once

#include "board/board.h"

#define MAX_INDENT 8

/* The members that are read without the rest of their row. */
enum row_field {
	ROW_TITLE,
	ROW_NOTES,
	ROW_TAGS,
	ROW_ASSIGNEE,
	ROW_DEPENDS_ON,
	ROW_FIELD_COUNT
};

struct row {
	struct span text; /* none when removed */
	struct gist gist; /* without an id when set aside */
	const char *gap;  /* where the row before it ended in the same text, or NULL */
	_Atomic(const struct task *) task;
	guint before; /* 1 + the position that it is saved before, or 0 for its own */
	struct row_outline {
		guint starts[ROW_FIELD_COUNT]; /* of each value in `text`, or 0 */
		bool literal; /* the text is ASCII, with only the escapes that JSON demands */
	} outline;
};

struct board {
	atomic_int refs;
	GPtrArray *texts; /* the GBytes that rows point into, which forks share */
	size_t patches;	  /* about how many of their bytes were added since the parsing */
	GString *header;  /* the file with an empty list of tasks */
	GArray *rows;
	GStringChunk *ids; /* of tasks and plans; one of `texts` owns it */
	/* id -> 1 + row, for the rows that were parsed, which forks share, and for later ones */
	GHashTable *index, *added;
	GPtrArray *notices;
	char *read_only;
	gint64 last_number;
	double last_order;
	struct span status_spelling[STATUS_COUNT], priority_spelling[PRIORITY_COUNT];
	struct file_layout {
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

/* A board without a header or an index, with room for that many rows. */
struct board *rows_new_board(size_t rows);
/* Sets what a row says of its text, once that has changed. */
void rows_skim(struct board *board, struct row *row);
