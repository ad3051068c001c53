/* Words all that a worker is told. It does no I/O, and the caller frees the results. */
#pragma once

#include "plan/brief/review.h"

struct brief_input {
	const struct task_spec *spec;
	const char *const *project_checks; /* or NULL */
	const char *const *likely_checks;  /* found in the project, but not run by us; or NULL */
	const char *goal;		   /* the plan's */
	const cJSON *board_rules;
	const char *project_notes;	   /* AGENTS.md or CLAUDE.md */
	GArray *dependencies;		   /* of struct job */
	const struct review_brief *review; /* for a reviewer or an advisor; else NULL */
	const struct report *earlier;	   /* its own report before an escalation */
	size_t compaction;		   /* bytes for all relayed reports */
};

/* `prompt` names a file in data/prompts; the level 1 rules follow it, and are in no brief. */
char *brief_system(const char *prompt, const cJSON *user_rules);
/* What all tasks of a plan share comes first, so that a server's prompt cache hits. */
char *brief_text(const struct brief_input *input);
