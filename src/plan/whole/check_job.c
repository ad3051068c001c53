#include "plan/whole/check_job.h"

#include "plan/stack/stack.h"
#include "plan/whole/known_checks.h"
#include "plan/whole/waiting.h"

#define ID_SUFFIX ".checks"
#define TITLE "Check the final tree"

struct job *check_job_find(const struct run *run)
{
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (run_job(run, i)->kind == JOB_CHECKS)
			return run_job(run, i);
	return NULL;
}

char *check_job_id(const struct run *run)
{
	return g_strconcat(run->id, ID_SUFFIX, NULL);
}

/* The checks of a single writer have run on its final tree already. */
static bool is_wanted(const struct run *run)
{
	if (run->counts[STATE_REVIEW] < 2 || run->discarded || run->stopped_by_person)
		return false;
	if (!stack_is_allowed(run) || !whole_is_at_rest(run))
		return false;

	/* Every reader of the journal must find the same, so the board has no say in this. */
	guint writers = 0;
	bool has_checks = false;
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (!stack_offered_tree(job))
			continue;
		writers++;
		if (job_has_checks(job) && job_may_be_checked_unasked(job))
			has_checks = true;
	}
	return writers > 1 && has_checks;
}

static struct job *add_job(struct run *run)
{
	g_autofree char *id = check_job_id(run);
	cJSON *json = json_object("title", TITLE, NULL);
	struct task_spec spec;

	arena_keep(run->arena, json, (GDestroyNotify)cJSON_Delete);
	spec_read(&spec, json);
	spec.id = spec.key = arena_text(run->arena, id);

	const struct job job = { .id = spec.id,
				 .spec = arena_copy(run->arena, &spec, sizeof(spec)),
				 .kind = JOB_CHECKS,
				 .priority = spec.priority,
				 .conversation = 1 };
	g_array_append_val(run->jobs, job);
	return run_job(run, run->jobs->len - 1);
}

static void queue(struct run *run, struct job *job)
{
	if (!job)
		job = add_job(run);
	if (job->state == STATE_RUNNING)
		job->stopping = job->stale = true;
	else
		run_set_state(run, job, STATE_QUEUED, NULL);
}

static void withdraw(struct run *run, struct job *job)
{
	if (job->state == STATE_RUNNING)
		job->stopping = true;
	else
		g_array_remove_index(run->jobs, (guint)(job - run_job(run, 0)));
}

static bool ends_a_task(const struct run *run, const struct record *record)
{
	if (record->kind != RECORD_FINISH)
		return false;

	const struct job *job = run_find(run, record->job);
	return job && job->kind == JOB_TASK;
}

/* What the job found is then about another tree, and a person's change starts nothing unasked. */
static bool edits_or_discards_a_result(const struct run *run, const struct record *record)
{
	const struct job *job = run_find(run, record->job);

	if (!job || job->kind != JOB_TASK)
		return false;
	if (record->kind == RECORD_AMEND)
		return job->edited_by_person;
	return record->kind == RECORD_STOP;
}

char *check_job_failure(const struct check *failed)
{
	return g_strconcat("verify failed on the final tree: ", failed->command, NULL);
}

/* An acceptance has run checks itself, so a job that has ended now stands for those. */
static void take_later_checks(struct run *run, struct job *job, const struct result *checked)
{
	const struct check *failed = checks_failed(checked->checks);

	if (!failed) {
		run_set_state(run, job, STATE_PASSED, NULL);
		return;
	}
	g_autofree char *reason = check_job_failure(failed);
	run_set_state(run, job, STATE_FAILED, reason);
}

void check_job_follow(struct run *run, const struct record *record)
{
	struct job *job = check_job_find(run);

	if (ends_a_task(run, record) && is_wanted(run))
		queue(run, job);
	else if (job && (edits_or_discards_a_result(run, record) || !is_wanted(run)))
		withdraw(run, job);
	else if (job && record->kind == RECORD_CHECKED && state_has_ended(job->state))
		take_later_checks(run, job, record->checked);
}
