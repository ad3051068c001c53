/* The results that the arguments of `accept` name: a task's, or all that wait in a plan. */
#pragma once

#include "ops/job_ref.h"
#include "review/order.h"

/* It borrows from the arguments and from the plan's run. */
struct named_results {
	GArray *results;      /* of struct ordered_result, in landing order; never empty */
	GPtrArray *revs;      /* what those point to */
	char *squash_message; /* NULL for a commit each */
	const char *task;     /* NULL if the plan was named */
	const char *last;     /* the job whose reason will say what was done: the last writer */
};

/*
 * Asks the gate about each result, and holds it to what the session was shown. It refuses a plan
 * that has an objection, unless the arguments overrule that. Clear it also if this fails.
 */
bool named_results_read(struct named_results *named, const struct session *session,
			const struct job_ref *ref, const cJSON *args, GError **err);
void named_results_clear(struct named_results *named);
AUTOCLEAR(NamedResults, named_results, named_results_clear)
