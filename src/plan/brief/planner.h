/* Words what a planner is told. No I/O. */
#pragma once

#include "config/config.h"
#include "plan/plan.h"

struct planner_brief {
	const struct config *config;
	const struct task_spec
		*spec;		   /* the planner's: the goal, its limit and Chat's conversation */
	const char *project_notes; /* may be NULL */
	const cJSON *board_rules;
	const char *const *workers; /* a line about each */
	const char *const *checks;  /* the project's */
	bool checks_are_proposed;   /* nobody has agreed to them yet */
};

/* The caller frees. */
char *planner_brief_text(const struct planner_brief *input);
