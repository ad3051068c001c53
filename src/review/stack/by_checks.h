/* Lands the results that `acceptance: checks` lets through without a person. */
#pragma once

#include "base/event.h"
#include "run/plan_set.h"

/*
 * Lands the job's result if it is one of those, and then each such result above it that no longer
 * waits for one below. A result that is refused stays in review, with the cause as its reason.
 * `said`, which may be NULL, gets a line for each that was tried.
 */
void accept_by_checks(struct plan_set *plan_set, struct open_plan *open_plan, const char *job,
		      const struct event *cancel, GString *said);
