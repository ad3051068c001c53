/* The job that runs a plan's checks on its final tree. It has no worker. */
#include "scheduler/attempt_run.h"

#include "plan/whole/check_job.h"
#include "plan/whole/known_checks.h"
#include "plan/whole/waiting.h"
#include "review/final_checks.h"
#include "review/whole/final_tree.h"

static void end_by_checks(struct attempt *attempt, const struct run *run, const char *tree)
{
	g_autoptr(GPtrArray) results = whole_results(run);
	const struct check *failed = known_checks_failed(run, results, tree);

	if (failed) {
		g_autofree char *reason = check_job_failure(failed);
		attempt_end_as(attempt, STATE_FAILED, reason);
	} else if (!final_checks_cover(run, results, tree)) {
		attempt_end_as(attempt, STATE_STOPPED, "some checks run only when it is accepted");
	} else {
		attempt_end_as(attempt, STATE_PASSED, NULL);
	}
}

static bool check_plan(struct attempt *attempt, GError **err)
{
	const struct worker_context *work = &attempt->work;
	g_autoptr(PlanSet) plan_set = plan_set_open(work->workspace, PLAN_SET_NAMED, err);
	g_auto(FinalTree) tree = { 0 };

	if (!plan_set)
		return false;
	struct copy_pool *pool = scheduler_pool(attempt->scheduler, attempt->config, err);
	if (!pool)
		return false;

	struct open_plan *open_plan = plan_set_by_journal(plan_set, attempt->journal);
	g_autoptr(GPtrArray) results = whole_results(open_plan->run);
	g_autoptr(GPtrArray) writers = whole_writers(results);
	if (!final_tree_make(&tree, pool->repo, open_plan->run, writers, err))
		return false;
	if (tree.conflict) {
		attempt_end_as(attempt, STATE_STOPPED, tree.conflict);
		return true;
	}

	const struct final_checks_order order = { .jobs = writers,
						  .tree = tree.to,
						  .pool = pool,
						  .log = work->log,
						  .cancel = work->cancel,
						  .secrets = work->secrets,
						  .unasked = true };
	if (!final_checks_complete(open_plan, &order, err))
		return false;
	end_by_checks(attempt, open_plan->run, tree.to);
	return true;
}

void job_checks_run(struct attempt *attempt)
{
	g_autoptr(GError) error = NULL;

	if (check_plan(attempt, &error))
		return;
	if (event_raised(attempt->work.cancel))
		attempt_pause(attempt, STATE_QUEUED, NULL);
	else
		attempt_pause(attempt, STATE_FAILED, error->message);
}
