/* Gathers what a planner is told: the workers, the project's checks and the board's rules. */
#pragma once

#include "board/workspace.h"
#include "plan/plan.h"

/* The planner's brief, which the caller frees. `project_notes` may be NULL. */
char *planner_inputs_brief(const struct workspace *workspace, const struct task_spec *spec,
			   const char *project_notes);
