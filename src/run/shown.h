/*
 * What was last shown of a result or a plan, so that a plain `accept` or `approve` means that and
 * nothing newer. It is kept in small files in the state folder, because looking is no event of a
 * run. What is shown to a model is not noted at all.
 */
#pragma once

#include "board/workspace.h"

/* An agent may run commands too, so a script's look never replaces a person's. */
enum viewer {
	VIEWER_PERSON,
	VIEWER_SCRIPT,
};

struct viewing {
	const struct workspace *workspace;
	enum viewer viewer;
	const char *journal; /* the name of the plan's journal */
	const char *id;	     /* of a task, or of the plan itself */
};

/* If the note cannot be written, the earlier one stays. */
void shown_note(const struct viewing *viewing, const char *rev);
/* The rev that was last shown, which the caller frees, or NULL if none ever was. */
char *shown_rev(const struct viewing *viewing);
/* Whether a person was ever shown any rev. A script's look does not count. */
bool shown_to_person(const struct viewing *viewing);
/* For the viewer's own change: having seen `before`, they need not look at `after`. */
void shown_follow(const struct viewing *viewing, const char *before, const char *after);
