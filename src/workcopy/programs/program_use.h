/*
 * Follows what one list of checks does with a copy's old programs. A check that runs one without
 * building it passes on the old code.
 *
 * Checks that rebuild a program of a language are trusted to rebuild all that they run of it,
 * except one that they name. Other checks must also pass without the old programs. The workspace
 * remembers that they did, and the next copy has none from the start, so the checks run only once.
 */
#pragma once

#include "workcopy/programs/old_programs.h"

enum program_hiding {
	HIDE_UNUSED_PROGRAMS, /* those that these checks have passed without */
	HIDE_NO_PROGRAMS,
	HIDE_ALL_PROGRAMS,
};

struct program_use;

/* Call this in a prepared copy, before its first check. `checks` must outlive the result. */
struct program_use *program_use_start(struct copy *copy, char *const *checks,
				      enum program_hiding hiding, GError **err);
void program_use_free(struct program_use *use);

/* Whether the copy lacks an old program because of us. */
bool program_use_withholds(const struct program_use *use);
/*
 * Call this once all checks have passed. Returns an old program that they may have run, or NULL.
 * It remembers what they did with the others.
 */
const struct old_program *program_use_judge(const struct program_use *use);
