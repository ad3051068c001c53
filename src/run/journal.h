/*
 * A plan's journal: an append-only file in the state folder, which is the truth about its run.
 * Any process may append, under the file's lock, and all of them follow it:
 *
 *	if (!journal_lock(journal, err))
 *		return false;
 *	... look at journal->run, which is now up to date ...
 *	ok = journal_append(journal, &record, FILE_DURABLE, err);
 *	journal_unlock(journal);
 *
 * Finished journals move to plans/closed, so that starting up never reads them. Reading or
 * appending may move `run->jobs`. One thread at a time may use a journal.
 */
#pragma once

#include "base/file.h"
#include "board/workspace.h"
#include "plan/record.h"

struct journal {
	const struct workspace *workspace;
	struct run *run;
	off_t offset;
	int lines;
	int lock;
	bool open;	  /* it was in plans/open when last read */
	struct stat file; /* as it was when last read */
	bool damaged;	  /* a line is no record; `run->problem` names it */
	/* The file was rewritten or deleted, so `run` has a problem that a new reading lacks. */
	bool outdated, deleted;
};

enum journal_outcome {
	JOURNAL_DONE,
	JOURNAL_BUSY, /* another holds the lock; no error is set */
	JOURNAL_FAILED,
};

/* The names of those in plans/open, and in plans/closed. */
char **journal_open_names(const struct workspace *workspace);
char **journal_closed_names(const struct workspace *workspace);
char *journal_closed_path(const struct workspace *workspace, const char *name);
bool journal_exists(const struct workspace *workspace, const char *name);

/* Reads it. It need not exist yet. */
struct journal *journal_new(const struct workspace *workspace, const char *name);
void journal_free(struct journal *journal);

/* Applies what others have appended. */
void journal_read(struct journal *journal);
bool journal_lock(struct journal *journal, GError **err);
/* Waits for the lock no longer than file_lock_within() does. */
enum journal_outcome journal_lock_within(struct journal *journal, int patience_ms, GError **err);
void journal_unlock(struct journal *journal);
/* Writes the record, and applies it by reading it back. It locks by itself if need be. */
bool journal_append(struct journal *journal, const struct record *record,
		    enum durability durability, GError **err);
/*
 * Appends a record that holds whatever the run's state is, such as a running job's usage, to a
 * journal that exists. It reads nothing, so any thread may call it.
 */
enum journal_outcome journal_post(const struct workspace *workspace, const char *name,
				  const struct record *record, int patience_ms, GError **err);
/*
 * For a journal whose run has a problem, so that nothing can be appended. It puts the journal of a
 * discarded plan in its place, and returns the path of a copy of the old one; the caller frees.
 */
char *journal_discard_unusable(const struct journal *journal, GError **err);
struct record_editor {
	void (*edit)(const struct record_editor *editor, cJSON *record);
};
/*
 * Writes a journal that the caller has locked anew, as `name`, with each stored record edited.
 * Under its old name, if that is another, it leaves a discarded plan. Free it afterwards.
 */
bool journal_rewrite(const struct journal *journal, const char *name,
		     const struct record_editor *editor, GError **err);
/*
 * The run that such a rewrite would give the plan `id`, but with the journal's present name. It
 * changes no file. The caller frees.
 */
struct run *journal_read_edited(const struct journal *journal, const char *id,
				const struct record_editor *editor);
/* The size of an open journal's file, or -1. */
off_t journal_size(const struct workspace *workspace, const char *name);
/*
 * Makes all that was appended durable, closes the journal if its run is finished, and removes the
 * agent homes of conversations that are over. While another keeps the lock, it leaves those two to
 * whoever settles the journal next.
 */
void journal_settle(struct journal *journal);

/* Where a job's log is, and the stem for the files of its present conversation. */
char *journal_log_path(const struct workspace *workspace, const char *name, const char *job);
char *journal_conversation_path(const struct workspace *workspace, const char *name,
				const struct job *job);
/* The name of a writer's copy; the caller frees. */
char *job_copy_name(const char *journal, const struct job *job);
/* Whether an entry of the folder "copies" is a writer's copy. */
bool is_writers_copy(const char *name);
