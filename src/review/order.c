#include "review/order.h"

#include "base/text.h"
#include "plan/stack/stack.h"
#include "review/edit_result.h"

static const struct job *find_job(const struct ordered_result *wanted,
				  const struct open_plan *open_plan, GError **err)
{
	const struct job *job = result_find_to_pass(open_plan, wanted->job, err);

	if (!job)
		return NULL;
	g_autofree char *rev = result_rev(open_plan->run, job, job->results);
	const bool other_rev = wanted->rev && !text_is(wanted->rev, rev);
	const bool other_tree = wanted->tree && !text_is(wanted->tree, job->tree);
	if (other_rev || other_tree)
		return fail_null(
			err, ERR_CONFLICT,
			"the result of %s has changed since it was shown; look at it again "
			"with 'dshboard %s %s'",
			job->id, job->tree ? "diff" : "result", job->id);
	return job;
}

GPtrArray *order_find_jobs(const struct acceptance_order *order, const struct open_plan *open_plan,
			   GError **err)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);
	/* The ids of the results that land before the one that is looked at. */
	g_autofree const char **earlier = g_new0(const char *, order->count + 1);

	for (guint i = 0; i < order->count; i++) {
		const struct job *job = find_job(&order->results[i], open_plan, err);
		if (!job || !stack_may_land(open_plan->run, job, earlier, err))
			return NULL;
		earlier[i] = job->id;
		g_ptr_array_add(jobs, g_memdup2(job, sizeof(*job)));
	}
	return g_steal_pointer(&jobs);
}

bool order_check_concerns(const struct acceptance_order *order, const struct job *job, GError **err)
{
	const struct checks *checks = result_checks(job);

	if (order->by_policy && checks && checks->concern_count > 0)
		return fail(err, ERR_WAITING, "it needs a person, because %s",
			    checks->concerns[0].text);
	return true;
}

bool order_check_verified(const struct acceptance_order *order, const struct job *job, GError **err)
{
	const struct checks *checks = result_checks(job);
	const struct check *failed = checks_failed(checks);

	if (order->force)
		return true;
	if (job_has_checks(job) && !checks)
		return fail(err, ERR_FAILED,
			    "the verify commands of %s have not run; dispatch it again, or accept "
			    "it with --force",
			    job->id);
	if (failed && !checks_failed_by_worker(checks))
		return fail(err, ERR_FAILED,
			    "a project check fails with and without the change (%s: %s); mend that "
			    "first, or accept it with --force",
			    failed->command, failed->outcome);
	failed = checks_failed_by_worker(checks);
	if (failed)
		return fail(
			err, ERR_FAILED,
			"verify failed on what would land (%s: %s); reject it, or accept it with "
			"--force",
			failed->command, failed->outcome);
	return order_check_concerns(order, job, err);
}
