/* The files of a tree as compared with the checkout's, and the times that they get in a copy. */
#pragma once

#include "git/shadow_repo.h"

struct sources {
	const struct shadow_repo *repo;
	const char *tree;    /* borrowed */
	GString *paths;	     /* all of the tree's, as a list of items */
	GHashTable *changed; /* the set of those that may differ from the checkout's */
	char *deleted;	     /* a file of the checkout that the tree lacks, or NULL */
	char *changed_link;  /* a path that differs and is a symlink on either side, or NULL */
};

/* `copy_path` is that of a copy which has just been given the tree's files, or NULL. */
struct sources *sources_compare(const struct shadow_repo *repo, const char *tree,
				const char *copy_path, GError **err);
void sources_free(struct sources *sources);
AUTOPTR(Sources, sources, sources_free)

/*
 * Gives each file in the copy at `path` the time at which it last changed in the checkout, or the
 * present time if it differs from the checkout's. Build tools then rebuild exactly what they must.
 * Call this after the build state has been put in.
 */
bool sources_set_times(const struct sources *sources, const char *path, GError **err);
