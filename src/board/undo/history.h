/*
 * The one ordered history of a board, from every terminal and model. It is a file of lines in the
 * folder `state` (a transaction's `history_dir`). Call these with the store's lock held.
 *
 * A change is a line with its rows as they were before and after. So is an undo, which also names
 * the change that it took back. To undo is to revert the newest change, and to redo is to revert
 * the newest undo, unless a new change has come after it.
 */
#pragma once

#include "board/board.h"

#define HISTORY_MAX_SIZE ((off_t)64 << 20) /* above this size the older half is dropped */

#define BY_USER "user"
#define BY_MODEL "model"
#define BY_CHECKS "checks" /* landed by `acceptance: checks` */

struct author {
	const char *label;   /* "edit T-3" */
	const char *by;	     /* one of the three above */
	const char *landing; /* the task whose result this accepted, or NULL */
	int attempt;	     /* the attempt that gave that result */
	bool moves_archive;  /* the rows that it removes or adds go to the archive, or come from it
			      */
};

enum history_direction {
	HISTORY_UNDO,
	HISTORY_REDO,
};

/* The result that a step accepted. */
struct accepted {
	const char *job; /* NULL if the step is no acceptance */
	int attempt;	 /* 0 if it is not known */
	/* Noted when the acceptance is undone, for doing it again; NULL if it changed no files. */
	const char *tree, *message;
};

/* A step that took a part out of a result, and so changed its tree, or that discarded all of it. */
struct dropped {
	const char *job; /* NULL for any other step */
	const char *before, *after;
	int discarded_attempt; /* whose result it was; 0 if only a part was dropped */
};

/* What an undo or a redo would revert. */
struct step {
	enum history_direction direction;
	const char *label; /* NULL if there is no such step */
	const char *by;
	gint64 terminal;
	const cJSON *changes; /* NULL if its line is damaged */
	struct accepted accepted;
	struct dropped dropped;
	bool moves_archive; /* as in struct author */
	gint64 key;
	cJSON *entry; /* the parsed line, which owns the texts above */
};

enum step_owner {
	OWNER_YOU,
	OWNER_OTHER_TERMINAL,
	OWNER_MODEL,
	OWNER_CHECKS,
	OWNER_UNKNOWN, /* of a damaged line */
};

/* One item of a list of changes, decoded. It borrows its texts from the list. */
struct recorded_change {
	const char *id, *member;   /* the row or the top-level member that changed */
	struct span before, after; /* JSON text; no span where there was or is none */
	/* These three say where a removed row was among the rows that stayed. */
	bool has_index;
	gint64 index;
	const char *follows; /* the id of the row before it, or NULL */
};

/* The file of the history. The caller frees. */
char *history_path(const char *state);

/* Encodes board_changes() as the list that the history stores. The caller frees it. */
cJSON *history_describe(const struct board *board);
/* The same, but it shares the texts of rows with the board, which must outlive it. */
cJSON *history_describe_sharing(const struct board *board);
struct recorded_change history_decode_change(const cJSON *item);
/* Applies such a list of changes to a board. */
void history_replay(struct board *board, const cJSON *changes);
/* Adds a step. It cuts `changes` down to what reverting needs, so they cannot be replayed later. */
bool history_add(const char *state, const struct author *author, cJSON *changes, GError **err);
/* Adds a step that changed a result and not the board. */
bool history_add_dropped(const char *state, const struct author *author,
			 const struct dropped *dropped, GError **err);
/* Removes the step that was just added, for a change that could not be saved. */
void history_drop_last(const char *state);

/*
 * Finds the step to undo or redo, reading no further back. Fails only if the file cannot be read.
 */
bool history_next(const char *state, enum history_direction direction, struct step *step,
		  GError **err);
/* Records that reverting the step made `changes`, which it cuts down as history_add() does. */
bool history_note_reverted(const char *state, const struct step *step, cJSON *changes,
			   GError **err);
/* Marks the step as dealt with, and leaves the board as it is. */
bool history_skip(const char *state, const struct step *step, GError **err);
/* The set of tasks whose acceptance is a step, undone or not. */
GHashTable *history_landings(const char *state, GError **err);

/* What one step did to one row. */
struct row_step {
	const struct task *before, *after; /* NULL where there was or is none */
	char *by;
	gint64 time; /* in ms; 0 if it is not recorded */
	bool is_undo, moves_archive;
};
/* Returns the struct row_step of a task, the oldest first. This alone needs no lock. */
GArray *history_of_row(const char *state, const char *id);

/* Whose change it is, as seen from this process. */
enum step_owner step_owner(const struct step *step);
void step_clear(struct step *step);
AUTOCLEAR(Step, step, step_clear)
