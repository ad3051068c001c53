/* Which writers may run at the same time. No I/O. */
#pragma once

#include "config/config.h"
#include "plan/plan.h"

struct writer {
	const struct plan *plan;
	const struct task_spec *spec;
};

/* Whether the plan's writers run at once where their scopes are disjoint. */
bool writers_may_overlap(const struct config *config, const struct plan *plan);
bool writers_may_run_at_once(const struct config *config, const struct writer *a,
			     const struct writer *b);
