/* Says which writers a reviewer's findings concern, by the files that they name. No I/O. */
#pragma once

#include "plan/result.h"

/* What one task is told. */
struct findings_note {
	const char *job; /* its id */
	char *text;
};

/*
 * A struct findings_note for each task that the report or the note concerns. A finding goes to
 * the writers whose files it names, or else to all. Where the reviewer judged no writer, they go to
 * the tasks that it judged. `note` may be NULL.
 */
GArray *findings_route(const struct run *run, const struct job *reviewer,
		       const struct report *report, const char *note);
