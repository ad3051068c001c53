/* The paths of the checkout that git ignores, and what each is by the lists in data/warm.yaml. */
#pragma once

#include "git/shadow_repo.h"

enum ignored_role {
	IGNORED_OUTPUT,	      /* a build made it, and trusts it by its time */
	IGNORED_CACHE,	      /* its tool checks it against the sources */
	IGNORED_DEPENDENCIES, /* a folder of installed packages */
};

struct ignored_path {
	char *path; /* from the workspace, with no slash at its end */
	char *kind; /* what a person approves, such as "*.o" or "web/node_modules/" */
	bool is_folder;
	enum ignored_role role;
};

/*
 * Returns an array of struct ignored_path, which the caller unrefs. No path is inside another, and
 * none holds files of our own. It is empty if git fails.
 */
GArray *ignored_paths_list(const struct shadow_repo *repo);

/* Returns the files that git does not ignore, as a list of items, or NULL if it fails. */
GString *ignored_paths_list_others(const struct shadow_repo *repo);

/* Judges by its `path` and `is_folder`. `root` is the workspace. */
enum ignored_role ignored_role_of(const char *root, const struct ignored_path *ignored);

/* Whether the last part of `path` matches a pattern of that list in data/warm.yaml. */
bool ignored_name_is(const char *list, const char *path);
/* Returns the first pattern that does, or NULL. */
const char *ignored_name_pattern(const char *list, const char *path);
