#include "plan/stack/stack.h"

#include "base/text.h"
#include "plan/record.h"

/* A plan that was approved before there were stacks keeps the rules of that approval. */
static bool is_tracked(const struct run *run)
{
	return run->approval && run->approval->stacks;
}

bool stack_is_allowed(const struct run *run)
{
	return is_tracked(run) && !run->config_accepts_all && !run->plan->accept_all;
}

bool stack_checks_pass(const struct job *job)
{
	const struct checks *checks = result_checks(job);

	if (checks)
		return !checks_failed(checks);
	return !job_has_checks(job) || job->passed_before_edit;
}

/* Why nothing is built on a writer's waiting result, as a clause about it; or NULL. */
static const char *fault_of_result(const struct job *job)
{
	const struct report *report = job_report(job);
	g_autofree char *outside = result_outside(job);

	if (!report || report->status == REPORT_UNREADABLE)
		return "which gave no report";
	if (outside)
		return "which changed files outside its scopes";
	if (stack_checks_pass(job))
		return NULL;
	if (result_checks(job))
		return "whose checks fail";
	return "whose checks have not run";
}

/* Whether the job may start while the result of `below` waits in review. */
static bool may_start_on(const struct run *run, const struct job *job, const struct job *below)
{
	if (spec_has_network(job->spec))
		return false;
	if (spec_starts_early(job->spec))
		return true;
	/* A reader is in review only where a person has to judge its answer. */
	return stack_is_allowed(run) && below->spec->writes && !fault_of_result(below);
}

static const struct job *unfinished_dependency(const struct run *run, const struct job *job)
{
	const GArray *deps = job->spec->deps;

	for (guint i = 0; i < deps->len; i++) {
		const struct job *dependency = run_job(run, plan_index(deps, i));
		if (dependency->state != STATE_PASSED && dependency->state != STATE_REVIEW)
			return dependency;
	}
	return NULL;
}

const struct job *stack_blocker(const struct run *run, const struct job *job)
{
	if (job->forced || !job->spec->deps)
		return NULL;

	const struct job *unfinished = unfinished_dependency(run, job);
	/* Findings may have gone to a writer that a reviewer depends on through other tasks. */
	const bool looks_again = job->spec->role == AS_REVIEWER && job->results;
	if (unfinished || (!run->counts[STATE_REVIEW] && !looks_again))
		return unfinished;

	g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *ancestor = ancestors->pdata[i];
		if (looks_again && ancestor->mends_findings)
			return ancestor;
		if (ancestor->state == STATE_REVIEW && !may_start_on(run, job, ancestor))
			return ancestor;
	}
	return NULL;
}

char *stack_explain_wait(const struct run *run, const struct job *job)
{
	const struct job *blocker = stack_blocker(run, job);
	const bool could_stack =
		blocker->state == STATE_REVIEW && blocker->spec->writes && stack_is_allowed(run);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "waits on %s", blocker->id);
	if (state_has_ended(blocker->state))
		g_string_append_printf(text, " (%s)", state_names[blocker->state]);
	if (could_stack && spec_has_network(job->spec))
		g_string_append(text, "; a task with the network needs it accepted");
	else if (could_stack)
		g_string_append_printf(text, ", %s", fault_of_result(blocker));
	if (job->rechecks && job->spec->writes)
		g_string_append(text, "; its own work is then merged and checked again");
	return g_string_free(text, FALSE);
}

const char *stack_offered_tree(const struct job *job)
{
	return job->state == STATE_REVIEW ? job->tree : NULL;
}

/* A task that was forced works on the checkout alone, unless it is to judge the others' work. */
static bool takes_waiting_work(const struct job *job)
{
	return !job->forced || spec_starts_early(job->spec);
}

static bool has_started_on(const struct job *job, const struct job *ancestor)
{
	return takes_waiting_work(job) && job->started_in > ancestor->offered_in;
}

GPtrArray *stack_for_start(const struct run *run, const struct job *job)
{
	GPtrArray *stack = g_ptr_array_new();

	if (!run->counts[STATE_REVIEW] || !takes_waiting_work(job))
		return stack;

	g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
	for (guint i = 0; i < ancestors->len; i++)
		if (stack_offered_tree(ancestors->pdata[i]))
			g_ptr_array_add(stack, ancestors->pdata[i]);
	return stack;
}

GPtrArray *stack_below(const struct run *run, const struct job *job)
{
	GPtrArray *below = g_ptr_array_new();

	if (!is_tracked(run))
		return below;

	g_autoptr(GPtrArray) waiting = stack_for_start(run, job);
	for (guint i = 0; i < waiting->len; i++)
		if (has_started_on(job, waiting->pdata[i]))
			g_ptr_array_add(below, waiting->pdata[i]);
	return below;
}

const struct job *stack_accept_first(const struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) below = stack_below(run, job);

	return below->len ? below->pdata[0] : NULL;
}

char *stack_explain_review(const struct run *run, const struct job *job)
{
	if (!stack_offered_tree(job))
		return g_strdup(job->reason);

	g_autoptr(GPtrArray) below = stack_below(run, job);
	if (!below->len)
		return g_strdup(job->reason);

	const struct job *nearest = below->pdata[below->len - 1];
	return g_strdup_printf("on top of %s: %s", nearest->id, text_or(job->reason, "in review"));
}

GPtrArray *stack_above(const struct run *run, const struct job *job)
{
	GPtrArray *above = g_ptr_array_new();

	if (!is_tracked(run))
		return above;

	g_autoptr(GPtrArray) dependents = run_dependents(run, job);
	for (guint i = 0; i < dependents->len; i++)
		if (has_started_on(dependents->pdata[i], job))
			g_ptr_array_add(above, dependents->pdata[i]);
	return above;
}

bool stack_may_land(const struct run *run, const struct job *job,
		    const char *const *landing_with_it, GError **err)
{
	/* A reader's result lands nothing, and a landing that was cut off has to be finished. */
	if (!job->spec->writes || job->landing)
		return true;

	g_autoptr(GPtrArray) below = stack_below(run, job);
	for (guint i = 0; i < below->len; i++) {
		const char *id = ((const struct job *)below->pdata[i])->id;
		if (!landing_with_it || !g_strv_contains(landing_with_it, id))
			return fail(err, ERR_WAITING,
				    "%s stands on the work of %s; accept %s first, or all of %s",
				    job->id, id, id, run->id);
	}
	return true;
}
