/* What an acceptance asks for, and the conditions that hold wherever the result lands. */
#pragma once

#include "base/event.h"
#include "run/plan_set.h"

struct acceptance_order {
	const char *job;
	const char *message; /* of the commit; NULL for accept_message()'s */
	const char *tree;    /* only if these are still its files; may be NULL */
	bool force;	     /* although a verify command failed */
	const struct event *cancel;
	bool by_policy;	 /* `acceptance: checks` lands it, and no person has looked */
	const char *rev; /* only if result_rev() still gives this; may be NULL */
	struct landing_target target;
};

/* The job, if it still waits in review with the result that the order is for. */
const struct job *order_find_job(const struct acceptance_order *order,
				 const struct open_plan *open_plan, GError **err);
/*
 * Refuses a result whose checks have not run or have failed, unless the order forces it. Only a
 * person may accept one whose checks have a concern.
 */
bool order_check_verified(const struct acceptance_order *order, const struct job *job,
			  GError **err);
