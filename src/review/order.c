#include "review/order.h"

#include "base/text.h"
#include "review/edit_result.h"

const struct job *order_find_job(const struct acceptance_order *order,
				 const struct open_plan *open_plan, GError **err)
{
	const struct job *job = result_edit_find(open_plan, order->job, err);

	if (!job)
		return NULL;
	g_autofree char *rev = result_rev(open_plan->run, job, job->results);
	const bool other_rev = order->rev && !text_is(order->rev, rev);
	const bool other_tree = order->tree && !text_is(order->tree, job->tree);
	if (other_rev || other_tree)
		return fail_null(
			err, ERR_CONFLICT,
			"the result of %s has changed since it was shown; look at it again "
			"with 'dshboard %s %s'",
			job->id, job->tree ? "diff" : "result", job->id);
	return job;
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
	if (order->by_policy && checks && checks->concern_count > 0)
		return fail(err, ERR_WAITING, "it needs a person, because %s",
			    checks->concerns[0].text);
	return true;
}
