#include "plan/parallel/writers.h"

#include "plan/scope.h"

bool writers_may_overlap(const struct config *config, const struct plan *plan)
{
	return json_bool(plan->json, "parallelWrites", config->allow_parallel_writes);
}

bool writers_may_run_at_once(const struct config *config, const struct writer *a,
			     const struct writer *b)
{
	/* Each has its own copy, and landing merges. Only one plan's tasks are meant to fit. */
	if (a->plan != b->plan && config->allow_parallel_writes)
		return true;
	if (!writers_may_overlap(config, a->plan) || !writers_may_overlap(config, b->plan))
		return false;
	/* The tries of one task share its spec, and only one of their results will land. */
	return a->spec == b->spec || scope_disjoint(a->spec->scopes, b->spec->scopes);
}
