/* The inside of a board, for the files that implement board.h. */
#pragma once

#include "board/board.h"

#define MAX_INDENT 8

/* The members that can be read without parsing the rest of their row. */
enum row_field {
	ROW_TITLE,
	ROW_NOTES,
	ROW_TAGS,
	ROW_ASSIGNEE,
	ROW_DEPENDS_ON,
	ROW_DONE_AT,
	ROW_FIELD_COUNT
};

struct row {
	struct span text;	    /* empty once the row is removed */
	struct row_summary summary; /* has no id if the row is set aside */
	/* Where the previous row ended in the same text, or NULL. */
	const char *gap;
	_Atomic(const struct task *) task;
	/* The row is saved before the row with index `before - 1`. With 0 it stays where it is. */
	guint before;
	/* The places in `texts` of the last two texts that this board, not a fork, put; or 0. */
	guint text_place, earlier_place;
	struct row_outline {
		/* The offset of each field's value in `text`, or 0 if the row lacks the field. */
		guint starts[ROW_FIELD_COUNT];
		/* The text is ASCII and has only the escapes that JSON demands. */
		bool literal;
		bool has_link_times; /* see merge/link_times.h */
	} outline;
};

struct board {
	atomic_int refs;
	GPtrArray *texts; /* the GBytes that rows point into, which forks share; some may be NULL */
	/* Roughly how many bytes were added to `texts` since the file was parsed. */
	size_t patches;
	GBytes *block; /* where the rows of a large change go next, or NULL */
	size_t block_used;
	struct key_cache put_keys; /* for rows_skim(); it points into `texts` */
	GString *header;	   /* the file with an empty list of tasks */
	GArray *rows;
	GStringChunk *ids; /* the ids of tasks and plans; owned by one of `texts` */
	/*
	 * Both map an id to its row's index plus 1. Forks share `index`, which has the parsed rows.
	 */
	GHashTable *index, *added;
	GPtrArray *notices;
	char *read_only;
	bool has_link_times; /* a row of the parsed text has them */
	gint64 last_number;
	double last_order;
	struct span status_spelling[STATUS_COUNT], priority_spelling[PRIORITY_COUNT];
	struct file_layout {
		char indents[4][3 + 3 * MAX_INDENT];
		struct span lead; /* the white space before the first row */
		struct span tail; /* the white space after the last row */
	} layout;
	GPtrArray *changes;
	GHashTable *changed; /* id or member -> its change */
};

static inline struct row *row_at(const struct board *board, size_t row)
{
	return &g_array_index(board->rows, struct row, row);
}

/* Returns the row with exactly this id, even if it is removed, or NULL. */
static inline struct row *row_find(const struct board *board, const char *id)
{
	const gssize index = board_position(board, id);

	if (index < 0)
		return NULL;
	return row_at(board, (size_t)index);
}

/* Makes a board without a header or an index, with room for that many rows. */
struct board *rows_new_board(size_t rows);
/* Reads a row's summary and outline again after its text has changed. */
void rows_skim(struct board *board, struct row *row);
