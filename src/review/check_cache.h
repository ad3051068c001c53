/*
 * Remembers how commands ended on a tree, in small files in the state folder. It only spares the
 * runs that a result is compared with; a result's own checks always run. Any thread may call these.
 */
#pragma once

#include "plan/check.h"
#include "workcopy/installs.h"

/* Commands that run one after another in one copy, without the network. */
struct check_run {
	const struct workspace *workspace;
	const struct copy_setup *copy_setup; /* or NULL */
	const char *tree;
	const char *const *commands;
	struct installs_seen installs; /* from before the commands started */
	/* The tree lacks the tests of its new code, so too little coverage alone is no failure. */
	bool lacks_new_tests;
};

/* Returns an ending for each command, which the caller frees, or NULL if they are not known. */
enum check_ending *check_cache_find(const struct check_run *run);
/* `endings` has one for each command. A failure to write is ignored. */
void check_cache_store(const struct check_run *run, const enum check_ending *endings);
