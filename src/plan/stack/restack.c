#include "plan/stack/restack.h"

#include "base/text.h"
#include "plan/stack/stack.h"

/* Why nothing may start by itself for the job, or NULL. */
static const char *why_only_when_asked(const struct run *run, const struct job *job)
{
	if (spec_has_network(job->spec))
		return "it has the network";
	if (job->edited_by_person)
		return "a person edited its result";
	if (job->stopped_by_person || run->stopped_by_person)
		return "a person stopped its plan";
	return NULL;
}

static void queue_again(struct run *run, struct job *job)
{
	const char *why = why_only_when_asked(run, job);

	job->resumes = true;
	if (!why) {
		run_set_state(run, job, STATE_QUEUED, NULL);
		return;
	}
	g_autofree char *reason = g_strdup_printf(
		"the work that it stands on has changed; %s, so it is merged and checked again "
		"only on 'resume %s'",
		why, job->spec->id);
	run_set_state(run, job, STATE_BLOCKED, reason);
}

static bool is_blocked_by_conflict(const struct job *job)
{
	return job->state == STATE_BLOCKED && job->stack_conflicts;
}

void restack_outdate(struct run *run, struct job *job)
{
	job->outdated = true;
	job->outdated_in = run->changes;
	if (is_blocked_by_conflict(job))
		queue_again(run, job);
	else if (job->state != STATE_RUNNING)
		restack_take_back(run, job);
	else if (!job->stopping && !why_only_when_asked(run, job))
		job->stopping = job->stale = true;
}

void restack_note_new_base(struct job *job)
{
	job->outdated = job->outdated_in > job->started_in;
}

/* An accepted change stays in the project. It is taken back only if its acceptance is undone. */
static bool has_result_to_take_back(const struct job *job)
{
	if (job->landing || job->by_hand)
		return false;
	return job->state == STATE_REVIEW || (job->state == STATE_PASSED && !job->spec->writes);
}

bool restack_take_back(struct run *run, struct job *job)
{
	if (!job->outdated || !has_result_to_take_back(job))
		return false;
	/* A command that only reads is a check in itself, so it runs again. */
	job->rechecks = job->spec->writes || !job->spec->run;
	queue_again(run, job);
	return true;
}

/* What a command wrote may be made from the work that was given up, and a new run costs nothing. */
static bool is_better_run_again(const struct job *job)
{
	return job->spec->run && job->state == STATE_QUEUED && !job->edited_by_person;
}

void restack_follow_pass(struct run *run, const struct job *passed)
{
	if (!run->counts[STATE_BLOCKED] && !passed->by_hand)
		return;

	g_autoptr(GPtrArray) above = stack_above(run, passed);
	for (guint i = 0; i < above->len; i++) {
		struct job *job = above->pdata[i];
		if (is_blocked_by_conflict(job))
			queue_again(run, job);
		if (passed->by_hand && is_better_run_again(job))
			job->rechecks = false;
	}
}

static bool has_dependency(const struct plan *plan, const struct task_spec *spec,
			   const struct task_spec *wanted)
{
	for (guint i = 0; i < spec->deps->len; i++) {
		const struct task_spec *dependency = &plan->tasks[plan_index(spec->deps, i)];
		if (text_is(dependency->id, wanted->id))
			return text_is(dependency->created_at, wanted->created_at);
	}
	return false;
}

static bool loses_a_dependency(const struct run *run, const struct job *job,
			       const struct plan *plan, const struct task_spec *spec)
{
	const GArray *deps = job->spec->deps;

	for (guint i = 0; i < deps->len; i++)
		if (!has_dependency(plan, spec, run_job(run, plan_index(deps, i))->spec))
			return true;
	return false;
}

GPtrArray *restack_find_detached(const struct run *run, const struct plan *plan)
{
	GPtrArray *ids = g_ptr_array_new();

	for (guint place = 0; run->counts[STATE_REVIEW] && place < run->tasks; place++) {
		const struct job *job = run_job(run, place);
		const struct task_spec *spec = plan_find(plan, job->id);
		if (!spec || !job->attempts || !loses_a_dependency(run, job, plan, spec))
			continue;
		if (stack_accept_first(run, job))
			g_ptr_array_add(ids, (char *)spec->id);
	}
	return ids;
}
