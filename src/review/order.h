/* What an acceptance asks for, and the conditions that hold wherever its results land. */
#pragma once

#include "base/event.h"
#include "run/plan_set.h"

struct ordered_result {
	const char *job;
	const char *message; /* of its commit; NULL for accept_message()'s */
	const char *tree;    /* only if these are still its files; may be NULL */
	const char *rev;     /* only if result_rev() still gives this; may be NULL */
};

/* Results of one plan, which land all together or not at all. */
struct acceptance_order {
	const struct ordered_result *results; /* dependencies first; readers may be among them */
	guint count;			      /* at least one */
	const char *squash_message;	      /* of one commit for all; NULL for a commit each */
	bool force;			      /* although a verify command failed */
	bool skip_hook;			      /* the commit-msg hook is not asked */
	bool by_policy; /* `acceptance: checks` lands it, and no person has looked */
	const struct event *cancel;
	struct landing_target target; /* see target/choice.h */
	const char *advice;	      /* a sentence for a conflict or a failed check; may be NULL */
};

/*
 * The jobs of the order, if all still wait in review with the results that it is for. They are
 * copies, which the array owns, because reading the journal may move a job.
 */
GPtrArray *order_find_jobs(const struct acceptance_order *order, const struct open_plan *open_plan,
			   GError **err);
/* Only a person may accept a result whose checks have a concern. */
bool order_check_concerns(const struct acceptance_order *order, const struct job *job,
			  GError **err);
/* That, and it refuses a result whose checks have not run or have failed, unless it is forced. */
bool order_check_verified(const struct acceptance_order *order, const struct job *job,
			  GError **err);
