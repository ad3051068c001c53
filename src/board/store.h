/*
 * The board's file. Any thread may read; a change is a transaction:
 *
 *	g_auto(Transaction) t = { 0 };
 *	if (!store_begin(store, &t, err) || !edit_add(t.board, fields, err))
 *		return false;
 *	return store_commit(&t, &author, err);
 *
 * store_begin() takes the kernel's lock on the file's real folder and reads the file again.
 * store_commit() writes beside it, syncs, renames and syncs the folder; until it succeeds the
 * file is as it was. The lock is held until the transaction is cleared.
 */
#pragma once

#include "base/file.h"
#include "board/cache.h"
#include "board/undo/history.h"

struct store;

struct transaction {
	struct store *store;
	struct board *board;	    /* read it, but do not change it, once a commit was tried */
	const struct board *before; /* the file as it was, or NULL if there was none */
	char *path;		    /* with symlinks resolved */
	char *history_dir;	    /* the folder with this file's history and last good copy */
	int lock, folder_lock;	    /* see file_lock_public() */
	int worktrees_lock;	    /* see issued_lock() */
	/* Removes the backup that the last save replaced. */
	struct file_removal old_backup;
};

/* `root` is the workspace, and `state` its private folder. A NULL `path` is a store that awaits
 * trust. */
struct store *store_new(const char *path, const char *root, const char *state);
void store_free(struct store *store);
/* Where the file really is, or NULL; the caller frees. */
char *store_real_path(const struct store *store);

/*
 * A reference to the board as it is now; the same one again while the file has not changed.
 * A missing file is an empty board, and a damaged one an error with line, column and next step.
 */
const struct board *store_read(struct store *store, GError **err);

/* Takes only the locks, for a caller that replaces a file which may not be a board now. */
bool store_lock(struct store *store, struct transaction *t, GError **err);
/* Whether the file holds the markers of a merge conflict. */
bool store_is_in_conflict(const struct store *store);
bool store_begin(struct store *store, struct transaction *t, GError **err);
/* Without an author the change cannot be undone. A board with no changes is not written. */
bool store_commit(struct transaction *t, const struct author *author, GError **err);
void transaction_clear(struct transaction *t);
AUTOCLEAR(Transaction, transaction, transaction_clear)

/* The board as our last save left it, whatever has happened to the file since. */
struct board *store_last_good(struct store *store, GError **err);
/*
 * Puts that board in place of a damaged or missing file. Returns the path under which the damaged
 * file is kept, or "" if there was none.
 */
char *store_restore(struct store *store, GError **err);

/* See issued.h. */
gint64 store_issued(const struct store *store, char letter);
bool store_note_issued(const struct store *store, char letter, gint64 number, GError **err);
