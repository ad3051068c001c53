/* Runs git, on our own git directory or in the user's checkout. */
#pragma once

#include "base/process.h"

struct git {
	const char *cwd;
	/* Our own git directory, where the user's configuration has no effect; NULL for theirs. */
	const char *dir;
	const char *work_tree; /* with `dir` */
	const char *index;
	struct span input;
	const struct sink *sink; /* takes the output instead */
	int *status;		 /* takes the exit status; 1 is then no failure */
	const char *alternates;	 /* another folder of objects to read */
	const struct event *cancel;
	gint64 time_limit; /* ms; 0 for none */
	/* A folder that git keeps locked while it runs, for git_await_writers(). It may be NULL. */
	const char *writer_lock;
};

/*
 * A git goes on when the process that started it is killed, and may yet replace an index or move a
 * branch. This waits for each git that has this `writer_lock`, but no longer than half a minute.
 */
void git_await_writers(const char *writer_lock);

/* These return the output, which the caller frees. The error holds what git said. */
GString *git_run(const struct git *git, GError **err, ...) G_GNUC_NULL_TERMINATED;
GString *git_runv(const struct git *git, const char *const *args, GError **err);

/* Starts git as a child to talk to, as process_start() does. */
bool git_open(const struct git *git, const char *const *args, struct process *process,
	      GError **err);

/* Runs git on a thread. What `git` points to must stay valid until one of the next two is called.
 */
struct git_async *git_start(const struct git *git, const char *const *args);
GString *git_finish(struct git_async *async, GError **err);
/* Waits for it, and drops its output and its error. */
void git_abandon(struct git_async *async);

/* `how` is --add, --force-remove or --chmod, and `paths` a list of items, which may be empty. */
bool git_update_index(struct git git, const char *how, const GString *paths, GError **err);

/* An index's time tells git which files may have changed as it was written, so a copy keeps it. */
bool git_copy_index(const char *from, const char *to, GError **err);
bool git_save_index(const char *path, struct span content, struct timespec time, GError **err);
/*
 * These are for an index of our own that no git is using. The first removes the lock that a killed
 * git left. The second removes the index too.
 */
void git_unlock_index(const char *path);
void git_forget_index(const char *path);

/* Turns an output, which it takes, into its first line. NULL gives NULL. */
char *git_line(GString *output);
/* Frees an output, and returns whether there was one, that is, whether git succeeded. */
bool git_ok(GString *output);

/* Walks the NUL-terminated items of an output: `for (const char *s = NULL; git_next(out, &s);)` */
bool git_next(const GString *output, const char **item);
/* Appends an item and its NUL. */
void git_add_item(GString *list, const char *item);
