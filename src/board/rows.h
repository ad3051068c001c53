/* The inside of a board, for the files that implement board.h. */
#pragma once

#include "board/board.h"

#define MAX_INDENT 8
#define ROWS_IN_BLOCK 64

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
	struct row_outline {
		/* The offset of each field's value in `text`, or 0 if the row lacks the field. */
		guint starts[ROW_FIELD_COUNT];
		/* The text is ASCII and has only the escapes that JSON demands. */
		bool literal;
		bool has_link_times; /* see merge/link_times.h */
	} outline;
};

struct row_block {
	atomic_int refs;
	guint count;
	struct row rows[ROWS_IN_BLOCK];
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
	GPtrArray *blocks;	   /* of struct row_block; all but the last are full */
	size_t row_count;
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
		struct span lead;	 /* the white space before the first row */
		struct span member_lead; /* the white space before that row's first member */
		struct span tail;	 /* the white space after the last row */
	} layout;
	GPtrArray *changes;
	GHashTable *changed; /* id or member -> its change */
};

/* Other boards may share the row, so only its `task` may be set. See row_to_change(). */
static inline struct row *row_at(const struct board *board, size_t row)
{
	struct row_block *block = board->blocks->pdata[row / ROWS_IN_BLOCK];

	return &block->rows[row % ROWS_IN_BLOCK];
}

/* Returns the row with exactly this id, even if it is removed, or NULL. */
static inline struct row *row_find(const struct board *board, const char *id)
{
	const gssize index = board_position(board, id);

	if (index < 0)
		return NULL;
	return row_at(board, (size_t)index);
}

/* Makes a board without a header or an index. */
struct board *rows_new_board(void);
GPtrArray *row_blocks_new(void);
/* Gives a board without rows those of another. */
void rows_share(struct board *fork, const struct board *board);
/* Returns the row as this board's own. Pointers to rows that were taken before may be invalid. */
struct row *row_to_change(struct board *board, size_t row);
/* Adds a zeroed row, of which the same holds. */
struct row *rows_append(struct board *board);
/*
 * Reads a row's summary and outline again after its text has changed. Returns why a file with this
 * row could not be read, or NULL.
 */
const char *rows_skim(struct board *board, struct row *row);
/* The white space before a row's first member; no span if the row is no object. */
struct span row_member_lead(struct span row);
