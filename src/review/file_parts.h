/* The part of a file that a regular expression matches, such as the tests in a source file. */
#pragma once

#include "git/shadow_repo.h"

/* Both are NULL if the file could not be read. */
struct split_file {
	GString *part; /* all matches, each ending in a line feed */
	GString *rest;
};

/* The two sides of a change. A side that does not exist is empty. */
struct split_change {
	struct split_file old, new;
};

struct split_change split_change_read(const struct shadow_repo *repo,
				      const struct file_change *change, const char *pattern);
void split_change_clear(struct split_change *split);
AUTOCLEAR(SplitChange, split_change, split_change_clear)

/* Whether both sides could be read. */
static inline bool split_change_is_known(const struct split_change *split)
{
	return split->old.part && split->new.part;
}

/* A file to put into a tree: `rest`, and then `part`. */
struct joined_file {
	const char *path;
	unsigned mode;
	const GString *rest, *part;
};

/* Stores the file, and appends an entry for it to a list for file_parts_put(). */
bool file_parts_join(const struct shadow_repo *repo, const struct joined_file *file,
		     GString *entries, GError **err);
/* Returns `tree` with those files, which the caller frees. */
char *file_parts_put(const struct shadow_repo *repo, const char *tree, const GString *entries,
		     GError **err);
