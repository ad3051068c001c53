/* Merges trees of the shadow repository. shadow_merge() is the short form, without names. */
#pragma once

#include "git/shadow_repo.h"

/* This pattern follows a side's name in a marker, and in the name of a file that git sets aside. */
#define MERGE_LABEL_END "-0-g[0-9a-f]{16}"

struct merge_side {
	const char *tree;
	const char *name; /* of lower-case letters and dashes, or NULL */
};

struct conflicted_version {
	unsigned mode; /* GIT_MODE_ABSENT if there is no such version */
	char *blob;
};

struct conflicted_path {
	char *path;
	struct conflicted_version base, sides[2];
	/* One side's file is at PATH~LABEL, since the other has a folder or a symlink here. */
	bool is_set_aside;
};

/* Where there can be no markers, as in a binary file, the tree has the first side. */
bool merge_sides(const struct shadow_repo *repo, const char *base, const struct merge_side sides[2],
		 struct merge_result *merge, GError **err);
/* Whether that file of the tree has the conflict markers of such a merge. */
bool merge_left_markers(const struct shadow_repo *repo, const char *tree, const char *path);
