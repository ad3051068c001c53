#include "scheduler/job_snapshot.h"

#include "plan/stack/stack.h"

/* It takes `jobs`. */
static void add_pending(struct job_snapshot *source, GPtrArray *jobs)
{
	for (guint i = 0; i < jobs->len; i++)
		g_array_append_vals(source->pending, jobs->pdata[i], 1);
	g_ptr_array_unref(jobs);
}

static void add_judged(struct job_snapshot *source, const struct run *run, const struct job *job,
		       const struct job *subject)
{
	const struct job *planner = run_find(run, run->id);

	source->judged = g_array_new(FALSE, FALSE, sizeof(struct job));
	if (planner)
		source->planner = g_memdup2(planner, sizeof(*planner));
	if (subject) {
		g_array_append_vals(source->judged, subject, 1);
		return;
	}

	g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *ancestor = ancestors->pdata[i];
		if (ancestor->result)
			g_array_append_vals(source->judged, ancestor, 1);
	}
}

struct job_snapshot *job_snapshot_new(const struct run *run, const struct job *job)
{
	struct job_snapshot *source = g_new(struct job_snapshot, 1);
	const struct job *subject = run_find(run, json_string(job->spec->json, "subject"));

	*source = (struct job_snapshot){ *job, run->plan,
					 g_array_new(FALSE, FALSE, sizeof(struct job)),
					 g_array_new(FALSE, FALSE, sizeof(struct job)) };
	source->start = start_point_of(run, subject ? subject : job);
	for (guint i = 0; job->spec->deps && !job->spec->run && i < job->spec->deps->len; i++) {
		const struct job *other = run_job(run, plan_index(job->spec->deps, i));
		if (other->state == STATE_PASSED || other->state == STATE_REVIEW)
			g_array_append_vals(source->dependencies, other, 1);
	}
	if (subject) {
		g_array_append_vals(source->dependencies, subject, 1);
		add_pending(source, stack_below(run, subject));
		if (stack_offered_tree(subject))
			g_array_append_vals(source->pending, subject, 1);
	} else {
		add_pending(source, stack_for_start(run, job));
	}
	if (subject || (job->spec->role == AS_REVIEWER && !job->spec->run))
		add_judged(source, run, job, subject);
	return source;
}

void job_snapshot_free(struct job_snapshot *source)
{
	if (!source)
		return;
	g_array_unref(source->dependencies);
	g_array_unref(source->pending);
	start_point_clear(&source->start);
	g_clear_pointer(&source->judged, g_array_unref);
	g_free(source->planner);
	g_free(source->diff);
	file_changes_free(source->files);
	g_free(source);
}
