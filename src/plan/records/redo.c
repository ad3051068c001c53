#include "plan/records/redo.h"

#include "plan/parallel/tries.h"
#include "plan/stack/restack.h"
#include "plan/stack/stack.h"

bool job_has_unheard_notes(const struct job *job)
{
	return job->heard < job->said;
}

/* Queues the job for a new conversation, without its earlier work. */
static void start_over(struct run *run, struct job *job)
{
	if (job->attempts)
		job->conversation++;
	job->worker = job->base = job->tree = job->files_id = NULL;
	job->try_count = job->chosen_try = 0;
	job->work_report = NULL;
	job->conflicts = NULL;
	job->outdated = job->rechecks = false;
	job->resumes = job->stopping = job->stale = job->by_hand = false;
	job->edited_by_person = job->has_edits = false;
	if (!job_has_unheard_notes(job))
		job->told_by_person = false;
	run_set_state(run, job, STATE_QUEUED, NULL);
}

void redo_without_notes(struct run *run, struct job *job)
{
	job->heard = job->said;
	start_over(run, job);
}

void redo_ended_judge(struct run *run, struct job *judge)
{
	start_over(run, judge);
	if (!spec_has_network(judge->spec))
		return;
	judge->resumes = true;
	run_set_state(run, judge, STATE_BLOCKED,
		      "the work that it judged has changed; it has the network, so it runs again "
		      "only when resumed");
}

bool job_has_judged(const struct job *job)
{
	if (!spec_starts_early(job->spec) || job->by_hand || job->stale)
		return false;
	if (state_is_waiting_to_start(job->state))
		return job->resumes;
	return job->state != STATE_STOPPED;
}

void redo_judge(struct run *run, struct job *judge)
{
	if (judge->state == STATE_RUNNING)
		judge->stopping = judge->stale = true;
	else
		redo_ended_judge(run, judge);
}

void redo_judges(struct run *run, struct job *changed)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, changed);
	for (guint next = 0; next < queue->len; next++) {
		const struct job *judged = queue->pdata[next];
		const GArray *dependents = judged->spec->dependents;
		for (guint i = 0; dependents && i < dependents->len; i++) {
			struct job *judge = run_job(run, plan_index(dependents, i));
			if (!job_has_judged(judge))
				continue;
			redo_judge(run, judge);
			g_ptr_array_add(queue, judge);
		}
	}
}

static void outdate(struct run *run, struct job *job)
{
	tries_outdate(run, job);
	if (job_is_trying(job))
		return;
	if (!spec_starts_early(job->spec))
		restack_outdate(run, job);
	else if (job_has_judged(job))
		redo_judge(run, job);
}

void redo_above(struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) above = stack_above(run, job);

	for (guint i = 0; i < above->len; i++)
		outdate(run, above->pdata[i]);
}

void redo_with_above(struct run *run, struct job *job)
{
	outdate(run, job);
	redo_above(run, job);
}

void redo_if_outdated(struct run *run, struct job *job)
{
	if (restack_take_back(run, job))
		redo_above(run, job);
}
