#include "plan/whole/waiting.h"

#include "base/text.h"
#include "plan/gate.h"
#include "plan/result.h"
#include "plan/stack/stack.h"

#define REV_LENGTH 16

bool whole_includes(const struct run *run, const struct job *job)
{
	return job->state == STATE_REVIEW && !job_has_left_board(run, job);
}

GPtrArray *whole_results(const struct run *run)
{
	GPtrArray *results = g_ptr_array_new();

	for (guint i = 0; i < run->tasks; i++)
		if (whole_includes(run, run_job(run, i)))
			g_ptr_array_add(results, run_job(run, i));
	jobs_sort_by_depth(results);
	return results;
}

GPtrArray *whole_writers(const GPtrArray *results)
{
	GPtrArray *writers = g_ptr_array_new();

	for (guint i = 0; i < results->len; i++) {
		const struct job *job = results->pdata[i];
		if (job->tree)
			g_ptr_array_add(writers, results->pdata[i]);
	}
	return writers;
}

bool job_is_objecting_reader(const struct job *job)
{
	return job_asks_for_changes(job) && !job->spec->writes;
}

static bool depends_on_any(const struct run *run, const struct job *job, const GPtrArray *others)
{
	for (guint i = 0; i < others->len; i++) {
		const struct job *other = others->pdata[i];
		if (plan_depends_on(run->plan, job->spec, other->spec))
			return true;
	}
	return false;
}

GPtrArray *whole_objecting_readers(const struct run *run, const GPtrArray *writers)
{
	GPtrArray *readers = g_ptr_array_new();

	for (guint i = 0; i < run->tasks; i++) {
		struct job *job = run_job(run, i);
		if (job_is_objecting_reader(job) && depends_on_any(run, job, writers))
			g_ptr_array_add(readers, job);
	}
	return readers;
}

bool whole_is_waiting(const struct run *run)
{
	const struct job *planner = run_find(run, run->id);

	if (planner && state_needs_person(planner->state))
		return false;
	if (!run->voided)
		return run->counts[STATE_REVIEW] > 0;

	g_autoptr(GPtrArray) results = whole_results(run);
	return results->len > 0;
}

static bool is_unfinished(const struct run *run, const struct job *job)
{
	if (job->state == STATE_QUEUED)
		return !stack_blocker(run, job);
	return job->state == STATE_RUNNING;
}

bool whole_is_at_rest(const struct run *run)
{
	if (run->counts[STATE_RUNNING])
		return false;
	for (guint i = 0; run->counts[STATE_QUEUED] && i < run->tasks; i++)
		if (is_unfinished(run, run_job(run, i)))
			return false;
	return true;
}

bool whole_is_stacked(const struct run *run)
{
	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < results->len; i++) {
		g_autoptr(GPtrArray) dependents = run_dependents(run, results->pdata[i]);
		for (guint j = 0; j < dependents->len; j++) {
			const struct job *dependent = dependents->pdata[j];
			if (dependent->spec->writes)
				return true;
			/* A reader of two of the results ties them together. */
			if (!g_hash_table_add(reached, dependents->pdata[j]))
				return true;
		}
	}
	return false;
}

bool whole_needs_no_own_look(const struct job *job)
{
	if (job->state != STATE_REVIEW || !job->spec->writes)
		return false;

	const struct report *report = job_report(job);
	g_autofree char *outside = result_outside(job);
	if (outside || (report && report->status == REPORT_UNREADABLE))
		return false;
	return stack_checks_pass(job);
}

bool whole_is_sound(const struct job *job)
{
	if (!whole_needs_no_own_look(job))
		return false;

	const struct checks *checks = result_checks(job);
	if (!checks)
		return !job_has_checks(job);
	return checks->concern_count == 0;
}

char *whole_rev(const struct run *run)
{
	g_autoptr(GString) content = g_string_new(run->name);

	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		g_autofree char *rev = result_rev(run, job, job->results);
		if (rev)
			g_string_append_printf(content, " %s %d", rev, whole_includes(run, job));
	}

	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, content->str, -1);
	return g_strndup(hash, REV_LENGTH);
}

/* A writer's checks are left to the final tree, where they run again. */
static char *objection_to_reader(const struct job *job)
{
	const struct checks *checks = result_checks(job);
	const struct report *report = job_report(job);
	const bool approves = report && report->status == REPORT_APPROVED;

	if (job_has_checks(job) && !checks)
		return g_strdup_printf("the verify commands of %s have not run", job->id);
	if (checks_failed(checks))
		return g_strdup_printf("verify failed in %s: %s", job->id,
				       checks_failed(checks)->command);
	if (job->spec->role == AS_REVIEWER && !job->spec->run && !approves)
		return g_strdup_printf("%s neither approved nor asked for changes", job->id);
	return NULL;
}

/* A task that a person has stopped is left out, which matters if another needed it. */
static char *objection_to_stopped(const struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) dependents = run_dependents(run, job);

	if (spec_starts_early(job->spec))
		return g_strdup_printf("%s was stopped, and so has not passed the work", job->id);
	for (guint i = 0; i < dependents->len; i++) {
		const struct job *dependent = dependents->pdata[i];
		if (dependent->state == STATE_QUEUED)
			return g_strdup_printf("%s waits for %s, which was stopped", dependent->id,
					       job->id);
	}
	return NULL;
}

static char *objection_to(const struct run *run, const struct job *job)
{
	const struct report *report = job_report(job);
	const bool needs_person = state_needs_person(job->state);

	if (is_unfinished(run, job) && job_has_left_board(run, job))
		return g_strdup_printf("%s has left the board, and 'approve %s' goes on without it",
				       job->id, run->id);
	if (is_unfinished(run, job))
		return g_strdup_printf("%s has not finished", job->id);
	if (needs_person && report && report->status == REPORT_CHANGES_REQUESTED)
		return g_strdup_printf("%s asks for changes", job->id);
	if (job->state == STATE_FAILED)
		return g_strdup_printf("%s has failed", job->id);
	if (job->state == STATE_BLOCKED)
		return g_strdup_printf("%s is blocked", job->id);
	if (job->state == STATE_STOPPED)
		return objection_to_stopped(run, job);
	if (job->state == STATE_REVIEW && !job->tree)
		return objection_to_reader(job);
	return NULL;
}

char **whole_objections(const struct run *run)
{
	g_autoptr(GStrvBuilder) objections = g_strv_builder_new();

	for (guint i = 0; i < run->tasks; i++) {
		g_autofree char *objection = objection_to(run, run_job(run, i));
		if (objection)
			g_strv_builder_add(objections, objection);
	}
	return g_strv_builder_end(objections);
}
