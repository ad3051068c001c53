/*
 * A merge whose conflicts a person or a worker is to resolve. Each conflict shows in the files
 * until it is resolved: as markers, or else as a helper file beside its path. A helper holds the
 * side that the path does not, or a note if that side has no file. Its name says which conflict it
 * stands for, as in "logo.png~binary-in-project", so nothing but the files needs to be kept.
 */
#pragma once

#include "git/shadow_repo.h"

/* What the first side of a merge is. Each is merged with the other of its pair. */
enum side {
	SIDE_PROJECT, /* what a task would start from now */
	SIDE_RESULT,

	SIDE_EDITS,
	SIDE_NEWER_RESULT,

	SIDE_FOLDER,
	SIDE_SHELL,
};

/* As shadow_merge(), but the tree has the helpers, and its markers name the sides. */
bool unresolved_merge(const struct shadow_repo *repo, const char *base, enum side side,
		      const char *ours, const char *theirs, struct merge_result *merge,
		      GError **err);

struct unresolved {
	char *paths;  /* of the conflicts, or NULL if there are none */
	char *advice; /* whole sentences on what each is and how to resolve it, or NULL */
};
void unresolved_clear(struct unresolved *unresolved);
AUTOCLEAR(Unresolved, unresolved, unresolved_clear)

/* The conflicts that are left among `files`, which are changes that lead to `tree`. */
struct unresolved unresolved_find(const struct shadow_repo *repo, const char *tree,
				  const struct file_changes *files);
bool unresolved_is_helper(const struct file_change *file);
