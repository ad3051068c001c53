/*
 * The checks of several results on the tree that they make together. `jobs` holds the
 * `const struct job *` of those results; see plan/whole/known_checks.h for what is reused.
 */
#pragma once

#include "run/plan_set.h"
#include "workcopy/copy.h"

/* Whether all of their checks have run on `tree`. */
bool final_checks_cover(const struct run *run, const GPtrArray *jobs, const char *tree);
/* Refuses them if one of their checks has failed on `tree`, or has not run. */
bool final_checks_allow(const struct run *run, const GPtrArray *jobs, const char *tree,
			GError **err);

/*
 * For an acceptance: runs the checks that are missing, and records them. It fails if they could not
 * run, or have raised a doubt that the person has yet to see. It may take long, so hold no lock.
 * Recording may move the run's jobs.
 */
bool final_checks_run(struct open_plan *open_plan, const GPtrArray *jobs, const char *tree,
		      const struct event *cancel, GError **err);

struct final_checks_order {
	const GPtrArray *jobs;
	const char *tree;
	struct copy_pool *pool;
	struct job_log *log;
	const struct event *cancel;
	const char *const *secrets;
	bool unasked; /* it leaves out the jobs that job_may_be_checked_unasked() refuses */
};

/* Runs and records the missing checks. A check that fails is no failure of this call. */
bool final_checks_complete(struct open_plan *open_plan, const struct final_checks_order *order,
			   GError **err);
