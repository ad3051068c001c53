/*
 * The .git that commands find in a copy. It has the user's history (see git/history.h), or where
 * that cannot be given, the copy's tree as its one commit. It is built in a folder of its own while
 * the files are made, and is then moved in, so no link that a worker left among them is followed.
 */
#pragma once

#include "base/log.h"
#include "sandbox/mount.h"
#include "workcopy/copy_index.h"

struct copy_git_order {
	const char *tree;
	const char *head; /* the commit to have as HEAD; NULL for the checkout's */
	enum staging staging;
	bool in_sandbox;	    /* whether the commands that will use it run there */
	struct job_log *log;	    /* is told if the history cannot be read; may be NULL */
	const struct event *cancel; /* may be NULL */
};

struct copy_git;

/* Starts to build it in the new folder `dir`. What the order points to must outlive it. */
struct copy_git *copy_git_start(const struct shadow_repo *repo, const char *dir,
				const struct copy_git_order *order);
/* Waits until it is built, and moves it into the copy at `path`. Call this only once. */
bool copy_git_install(struct copy_git *git, const char *path, GError **err);
void copy_git_free(struct copy_git *git);
AUTOPTR(CopyGit, copy_git, copy_git_free)

/* Whether the repository that `dir` is in is that of a copy, as a worker's command would ask. */
bool copy_git_encloses(const char *dir);

/* Shows the sandbox, read-only, the history that the .git of the copy at `path` refers to. */
void copy_git_add_mount(const char *path, struct mount_list *mounts);
/* The bytes on disk under a folder of copies, without the history that they share. */
gint64 copy_git_size_without_history(const char *folder);
