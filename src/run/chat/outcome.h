/* What has become of a plan, in words for the conversation that asked for it. No I/O. */
#pragma once

#include "plan/result.h"

struct plan_outcome {
	char *name;	/* it differs for each new outcome of one plan */
	char *headline; /* ours, on one line */
	char *body;	/* what models wrote, in Markdown; may be NULL */
};

/* False while the plan is under way, or waits for a result to be accepted. */
bool plan_outcome_find(const struct run *run, struct plan_outcome *outcome);
void plan_outcome_clear(struct plan_outcome *outcome);
AUTOCLEAR(PlanOutcome, plan_outcome, plan_outcome_clear)
