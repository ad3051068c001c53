/*
 * Finds a copy's old programs: the ignored files that can be run, and that a build may make from
 * a source which the copy has changed. The table `programs` in data/warm.yaml says which those are.
 */
#pragma once

#include "workcopy/copy.h"

struct old_program {
	char *path;
	char *source;	      /* a changed file that it may be made from */
	const char *language; /* the name of its row in the table */
	bool is_named;	      /* by one of the checks */
	gint64 made_at;
};

/* Returns an array of struct old_program, which the caller unrefs. The copy must be prepared. */
GArray *old_programs_find(struct copy *copy, char *const *checks);
/* Takes it out of the copy. */
bool old_program_hide(const struct copy *copy, const struct old_program *program, GError **err);
/* Whether a command has written it since it was found. */
bool old_program_was_rebuilt(const struct copy *copy, const struct old_program *program);
bool old_program_exists(const struct copy *copy, const struct old_program *program);
