/*
 * Where a large ignored folder cannot be layered, its copy is kept for the next use of the copy's
 * directory, and only what differs is copied again. A kept file counts only while both it and its
 * original have the inode and the change time that they had when it was copied. No program can set
 * those, so nothing that a worker made or touched is ever used again.
 */
#pragma once

#include "base/error.h"

/* No command may be running in `files` during any of these calls. */
struct kept_folders {
	const char *store; /* a folder beside `files` */
	const char *files; /* the copy's */
	const char *root;  /* the checkout's */
};

/* No file that changes from now on gets an earlier time than this returns. */
gint64 kept_folders_clock(void);
/* Puts what still counts of the kept `folder` into the files, which must lack it. */
void kept_folders_restore(const struct kept_folders *kept, const char *folder);
/* Call this once the rest has been copied. `began` is the clock's time from before the restoring.
 */
void kept_folders_note(const struct kept_folders *kept, const char *folder, gint64 began);
/* Moves the noted folders from the files to the store, and drops those that the checkout lacks. */
void kept_folders_put_away(const struct kept_folders *kept);
