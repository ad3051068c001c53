/*
 * Replacing the index of the user's repository. The next index is prepared as a draft beside it,
 * so that git's lock is held only for a moment and never while a slow filter runs:
 *
 *	user_index_init(), user_index_copy(), git with `draft` as its index,
 *	user_index_lock(), user_index_has_changed(), user_index_install(), user_index_clear()
 *
 * Hold the shadow repository's lock throughout.
 */
#pragma once

#include "git/shadow_repo.h"

struct user_index {
	char *path;
	char *draft;	  /* a file of ours beside it; it may be put to other use before the copy */
	char *lock;	  /* git's lock file */
	GBytes *original; /* as it was copied; NULL if there was none */
	bool locked;
};

/* Also removes git's lock if a landing in this workspace was killed while it held it. */
void user_index_init(struct user_index *index, const struct shadow_repo *repo);
/* Unlocks it, and removes the draft. */
void user_index_clear(struct user_index *index);

bool user_index_copy(struct user_index *index, GError **err);
/* Waits a little for a git of the user's to finish. */
bool user_index_lock(struct user_index *index, GError **err);
void user_index_unlock(struct user_index *index);
bool user_index_has_changed(const struct user_index *index);
void user_index_install(const struct user_index *index);
