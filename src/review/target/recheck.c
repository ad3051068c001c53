#include "review/target/recheck.h"

#include "base/mask.h"
#include "base/text.h"
#include "review/edit_result.h"
#include "review/final_checks.h"
#include "review/job_resources.h"
#include "review/verify.h"

/* A person has decided on what they were shown, so they must first see a concern that is new. */
static bool refuse_new_concern(const struct job *job, const struct checks *checks, GError **err)
{
	if (checks_failed(checks))
		return true;
	for (guint i = 0; i < checks->concern_count; i++)
		if (!checks_have_concern(job->result->checks, checks->concerns[i].cause))
			return fail(err, ERR_CONFLICT,
				    "it was checked again and needs a person's look, because %s",
				    checks->concerns[i].text);
	return true;
}

/* Runs the job's checks on what would land, and records them in its result. */
static bool verify_again(struct open_plan *open_plan, const struct job *job,
			 const struct planned_landing *planned,
			 const struct acceptance_order *order, GError **err)
{
	const struct landing_plan *plan = &planned->plan;
	g_auto(JobResources) resources = { 0 };

	if (!job_resources_open(&resources, open_plan, job_files_id(job), err))
		return false;
	log_print(resources.log, LOG_NOTICE,
		  "its files or checks changed, so it is verified again");

	const struct verify_order checking = { .pool = resources.pool,
					       .job = job,
					       .copy_setup = &open_plan->run->approval->copy_setup,
					       .log = resources.log,
					       .cancel = order->cancel,
					       .secrets = text_list(resources.secrets) };
	const struct checked_change change = { plan->from, plan->to, plan->changes };
	g_autoptr(Verifier) verifier = verifier_new(&checking);
	g_auto(Uncommitted) uncommitted = { 0 };
	if (order->target.kind == LANDING_IN_CHECKOUT)
		uncommitted = checkout_find_uncommitted(resources.pool->repo, plan->to);
	g_autoptr(Checks) checks = verifier_check(verifier, &change, err);
	if (!checks || !verifier_compare_tests(verifier, &change, checks, err))
		return false;

	struct result amended = result_borrow(job);
	amended.checks = checks;
	amended.verified = plan->to;
	amended.uncommitted = uncommitted;
	const struct record record = { RECORD_AMEND, job->id, .amended = &amended };
	if (!result_edit_append(open_plan, job, &record, err))
		return false;
	return refuse_new_concern(job, checks, err);
}

/* NULL if there are several. A single result keeps its checks itself, and several share theirs. */
static const struct job *only_writer(const struct planned_landing *planned)
{
	if (planned->writers->len != 1)
		return NULL;
	return planned->writers->pdata[0];
}

bool recheck_is_done(const struct run *run, const struct planned_landing *planned)
{
	const struct job *writer = only_writer(planned);

	if (!writer)
		return final_checks_cover(run, planned->writers, planned->plan.to);
	if (!job_has_checks(writer))
		return true;
	return result_checks(writer) && text_is(planned->plan.to, writer->result->verified);
}

bool recheck_run(struct open_plan *open_plan, const struct acceptance_order *order,
		 const struct planned_landing *planned, GError **err)
{
	const struct job *writer = only_writer(planned);

	for (guint i = 0; order->by_policy && i < planned->writers->len; i++) {
		const struct job *job = planned->writers->pdata[i];
		if (spec_has_network(job->spec))
			return fail(err, ERR_WAITING,
				    "the %s has changed since its checks ran, and they have the "
				    "network, so it waits for a person",
				    order->target.branch ? "branch" : "checkout");
	}
	if (writer)
		return verify_again(open_plan, writer, planned, order, err);
	return final_checks_run(open_plan, planned->writers, planned->plan.to, order->cancel, err);
}

bool recheck_allows(const struct run *run, const struct acceptance_order *order,
		    const struct planned_landing *planned, GError **err)
{
	const bool shares_checks = !only_writer(planned);

	for (guint i = 0; i < planned->jobs->len; i++) {
		const struct job *job = planned->jobs->pdata[i];
		if (!order_check_concerns(order, job, err))
			return false;
		if (job->tree && shares_checks)
			continue;
		if (!order_check_verified(order, job, err))
			return false;
	}
	if (order->force || !shares_checks)
		return true;
	return final_checks_allow(run, planned->writers, planned->plan.to, err);
}
