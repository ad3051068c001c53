/* What each kind of record does to a run. */
#include "plan/record.h"

#include "base/text.h"
#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "plan/records/redo.h"
#include "plan/records/results.h"
#include "plan/stack/restack.h"
#include "plan/stack/stack.h"
#include "plan/whole/check_job.h"

static struct job job_for_spec(const struct run *run, const struct plan *plan,
			       const struct task_spec *spec)
{
	const struct job *old = run_find(run, spec->id);
	struct job job = { .conversation = 1, .priority = spec->priority };

	if (old && job_is_in_plan(old, plan))
		job = *old;
	job.id = spec->id;
	job.spec = spec;
	return job;
}

/* The tasks that have not started get the state `unstarted`. */
static void set_plan(struct run *run, const struct plan *plan, enum state unstarted)
{
	GArray *jobs = g_array_sized_new(FALSE, FALSE, sizeof(struct job), plan->count);

	memset(run->counts, 0, sizeof(run->counts));
	for (guint i = 0; i < plan->count; i++) {
		struct job job = job_for_spec(run, plan, &plan->tasks[i]);
		if (state_is_waiting_to_start(job.state))
			job.state = unstarted;
		run->counts[job.state]++;
		g_array_append_val(jobs, job);
	}
	if (run->jobs->len > run->tasks)
		g_array_append_vals(jobs, run_job(run, run->tasks), run->jobs->len - run->tasks);
	g_array_unref(run->jobs);
	run->jobs = jobs;
	run->tasks = plan->count;
	run->plan = plan_ref(plan);
	arena_keep(run->arena, (struct plan *)plan, (GDestroyNotify)plan_unref);
	run_sort(run);
}

void run_show_draft(struct run *copy, const struct plan *plan)
{
	set_plan(copy, plan, STATE_DRAFT);
}

static void on_made(struct run *run, const struct record *record)
{
	run->made = arena_copy(run->arena, &record->made, sizeof(record->made));
	if (record->made.version > RUN_VERSION)
		run_set_problem(run, "its journal is from a newer dshboard; upgrade dshboard");
}

static void on_approve(struct run *run, const struct record *record)
{
	g_autoptr(GPtrArray) detached = restack_find_detached(run, record->approve.plan);

	set_plan(run, record->approve.plan, STATE_QUEUED);
	run->approval = record->approve.terms;
	for (guint i = 0; i < run->tasks; i++) {
		struct job *job = run_job(run, i);
		job->project_checks = NULL;
		if (job->spec->writes)
			job->project_checks = text_list(run->approval->project_checks);
		results_explain_review(run, job);
	}
	struct job *planner = run_find(run, run->id);
	if (planner_question(planner))
		run_set_state(run, planner, STATE_STOPPED, "the plan was approved as it stood");
	run->discarded = false;
	if (!record->approve.edit)
		run->stopped_by_person = false;
	run->epoch++;
	for (guint i = 0; i < detached->len; i++)
		redo_with_above(run, run_find(run, detached->pdata[i]));
	for (const char *const *id = record->approve.done; id && *id; id++) {
		struct job *job = run_find(run, *id);
		if (job && job_is_unstarted(job)) {
			job->by_hand = true;
			run_set_state(run, job, STATE_PASSED, "already done");
		}
	}
	tries_follow_plan(run);
}

static void on_ask(struct run *run, const struct record *record)
{
	struct job *job = run_find(run, record->job);
	struct task_spec spec;

	if (record->ask.kind == JOB_TASK || !record->job || (job && job->kind == JOB_TASK)) {
		run_set_problem(run,
				"its journal asks for an unknown kind of job; upgrade dshboard");
		return;
	}
	if (!job) {
		const struct job helper = { .id = record->job,
					    .kind = record->ask.kind,
					    .conversation = 1 };
		g_array_append_val(run->jobs, helper);
		job = run_job(run, run->jobs->len - 1);
	}
	spec_read(&spec, record->ask.spec);
	spec.id = spec.key = job->id;
	job->spec = arena_copy(run->arena, &spec, sizeof(spec));
	job->priority = spec.priority;
	job->old_notes = job->notes;
	run->discarded = run->stopped_by_person = job->stopped_by_person = false;
	run->epoch++;
	redo_without_notes(run, job);
}

static void on_start(struct run *run, struct job *job, const struct record *record)
{
	if (!job->resumes)
		job->attempts++;
	job->resumes = true;
	job->at_token_cap = false;
	job->started_at = record->at;
	job->started_in = run->changes;
	/* A writer keeps its old base until a record names another. */
	if (!job->spec->writes)
		restack_note_new_base(job);
	job->worker = record->worker;
	run_set_state(run, job, STATE_RUNNING, NULL);
}

static void on_base(struct job *job, const struct record *record)
{
	job->base = record->base.base;
	job->tree = record->base.tree;
	job->unsaved = true;
	job->conflicts = record->base.conflicts;
	job->rechecks = false;
	/* A command starts from its base again, so no earlier edit is in its files. */
	if (job->spec->run)
		job->edited_by_person = job->has_edits = false;
	restack_note_new_base(job);
}

static void add_usage(struct usage *sum, const struct usage *more)
{
	sum->prompt += more->prompt;
	sum->cached += more->cached;
	sum->cache_written += more->cache_written;
	sum->output += more->output;
	sum->cost += more->cost;
	if (more->estimated)
		sum->estimated = true;
}

static void mark_redone_by_model(struct run *run, struct job *job)
{
	g_autoptr(GPtrArray) dependents = run_dependents(run, job);

	job->redone_by_model = true;
	for (guint i = 0; i < dependents->len; i++) {
		struct job *dependent = dependents->pdata[i];
		dependent->redone_by_model = true;
	}
}

static void requeue(struct run *run, struct job *job, const struct record *record)
{
	if (record->by_model) {
		mark_redone_by_model(run, job);
	} else {
		job->user_requested = true;
		job->stopped_by_person = false;
	}
	/* Accepted edits are in the project, and a command that runs again has none. */
	if (!job->tree || (job->spec->run && !job->rechecks))
		job->has_edits = false;
	job->by_hand = false;
	run->epoch++;
	run_set_state(run, job, STATE_QUEUED, NULL);
	redo_judges(run, job);
}

/* The reviewer looks again, also where it depends on the writer only through other tasks. */
static void take_findings(struct run *run, struct job *writer, const struct record *record)
{
	struct job *reviewer = run_find(run, record->source.reviewer);

	writer->mends_findings = true;
	if (record->by_model)
		writer->got_findings_unasked = true;
	if (!reviewer || !job_has_judged(reviewer))
		return;
	redo_judge(run, reviewer);
	redo_judges(run, reviewer);
}

static void on_say(struct run *run, struct job *job, const struct record *record)
{
	if (job->question && !record->source.plan) {
		job->answer = record->text;
		job->question = NULL;
		return;
	}

	const struct note_list note = { .text = text_or(record->text, ""),
					.source = record->source,
					.by_model = record->by_model,
					.results = job->results,
					.earlier = job->notes };
	job->notes = arena_copy(run->arena, &note, sizeof(note));
	job->said++;
	if (record->source.is_shown)
		return;
	/* Its worker has to answer, so that is a round, and not only a merge. */
	if (job->rechecks && job->state != STATE_RUNNING)
		job->resumes = false;
	job->rechecks = false;
	if (!record->by_model)
		job->told_by_person = true;
	if (!record->by_model && !record->source.plan)
		job->said_by_person = job->said;
	if (state_has_ended(job->state))
		requeue(run, job, record);
	else if (record->by_model)
		mark_redone_by_model(run, job);
	if (record->source.reviewer)
		take_findings(run, job, record);
}

static void on_stop(struct run *run, struct job *job, const struct record *record)
{
	if (!record->by_model)
		job->stopped_by_person = true;
	job->stale = false;
	/* A job that is queued is only paused, since its whole plan may be what is stopped. */
	if (state_has_ended(job->state) && job_has_result_to_discard(run, job)) {
		job->result_discarded = true;
		job->discarded_mid_round = job->state != STATE_REVIEW && !job->rechecks;
	}
	if (job->state == STATE_RUNNING)
		job->stopping = true;
	else if (job->result_discarded)
		run_set_state(run, job, STATE_STOPPED, RESULT_DISCARDED);
	else
		run_set_state(run, job, STATE_STOPPED, "stopped");
}

static void on_restore(struct run *run, struct job *job)
{
	if (!job->result_discarded)
		return;
	job->stopped_by_person = job->lands_in_turn = false;
	run->epoch++;
	if (job->discarded_mid_round) {
		run_set_state(run, job, STATE_BLOCKED, "its edited work is back; 'resume' goes on");
		return;
	}
	/* If the result is outdated, it leaves review again at once. */
	run_set_state(run, job, STATE_REVIEW, NULL);
	results_explain_review(run, job);
}

static void on_resume(struct run *run, struct job *job, const struct record *record)
{
	if (job->state == STATE_QUEUED)
		job->user_requested = true;
	else
		requeue(run, job, record);
}

static void on_dispatch(struct run *run, struct job *job, const struct record *record)
{
	job->forced = record->force;
	job->budget = 0;
	if (!record->by_model)
		job->got_findings_unasked = false;
	if (!state_is_waiting_to_start(job->state) || job->resumes)
		redo_without_notes(run, job);
	requeue(run, job, record);
}

static void on_allow(struct run *run, const struct record *record)
{
	run->allowance_from = record->allowance_from;
	for (guint i = 0; i < run->jobs->len; i++)
		run_job(run, i)->at_token_cap = false;
}

static void on_discard(struct run *run, const struct record *record)
{
	run->discarded = true;
	if (!record->by_model)
		run->stopped_by_person = true;
	for (guint i = 0; i < run->jobs->len; i++) {
		struct job *job = run_job(run, i);
		if (!state_has_ended(job->state))
			on_stop(run, job, record);
	}
}

static void on_choose(struct run *run, const struct job *try)
{
	struct job *task = tries_task(run, try);

	tries_choose(run, task, try->try_number);
	/* A person has a hand in it now, so it does not land without them. */
	task->lands_in_turn = false;
	run->epoch++;
	redo_judges(run, task);
}

static void apply_to_job(struct run *run, struct job *job, const struct record *record)
{
	switch (record->kind) {
	case RECORD_START:
		on_start(run, job, record);
		break;
	case RECORD_BASE:
		on_base(job, record);
		break;
	case RECORD_USAGE:
		add_usage(&job->usage, &record->usage);
		add_usage(&run->usage, &record->usage);
		break;
	case RECORD_SAY:
		on_say(run, job, record);
		break;
	case RECORD_HEARD:
		job->heard = (int)CLAMP(record->heard, 0, job->said);
		break;
	case RECORD_QUESTION:
		job->question = record->text;
		job->answer = NULL;
		break;
	case RECORD_FINISH:
		results_on_finish(run, job, record);
		break;
	case RECORD_AMEND:
		results_on_amend(run, job, record);
		break;
	case RECORD_WAIT:
		job->reason = record->reason;
		job->lands_in_turn = false;
		break;
	case RECORD_STOP:
		on_stop(run, job, record);
		break;
	case RECORD_RESTORE:
		on_restore(run, job);
		break;
	case RECORD_RESUME:
		on_resume(run, job, record);
		break;
	case RECORD_CHOOSE:
		on_choose(run, job);
		break;
	case RECORD_DISPATCH:
		on_dispatch(run, job, record);
		break;
	case RECORD_LANDING:
		results_on_landing(run, job, record);
		break;
	case RECORD_PASS:
		results_on_pass(run, job, record);
		break;
	case RECORD_UNPASS:
		results_on_unpass(run, job, record);
		break;
	case RECORD_MADE:
	case RECORD_APPROVE:
	case RECORD_ASK:
	case RECORD_ALLOW:
	case RECORD_HOLD:
	case RECORD_DISCARD:
	case RECORD_CHECKED:
	case RECORD_PULL:
		g_assert_not_reached();
	}
}

static bool is_paused(const struct job *job)
{
	return job->state == STATE_STOPPED || (state_is_halted(job->state) && job->resumes);
}

/* What is decided about a task that is trying holds for each of its tries. */
static void pass_on_to_tries(struct run *run, const struct job *task, const struct record *record)
{
	const bool goes_on = record->kind == RECORD_RESUME || record->kind == RECORD_UNPASS;

	for (int number = 1; number <= task->try_count; number++) {
		struct job *try = tries_find(run, task, number);
		if (record->kind == RECORD_SAY)
			on_say(run, try, record);
		else if (record->kind == RECORD_STOP && !state_has_ended(try->state))
			on_stop(run, try, record);
		else if (goes_on && task->state == STATE_QUEUED && is_paused(try))
			requeue(run, try, record);
	}
}

static void apply_with_tries(struct run *run, struct job *task, struct job *job,
			     const struct record *record)
{
	apply_to_job(run, job, record);
	if (!task->try_count)
		return;
	if (record->kind == RECORD_USAGE && job != task)
		add_usage(&task->usage, &record->usage);
	if (job_is_trying(task) && job == task)
		pass_on_to_tries(run, task, record);
	else if (job_is_trying(task))
		restack_take_back(run, job);
	tries_settle(run, task);
}

/* Whatever a record does to a waiting result, what stands on that result follows. */
static void apply_to_stack(struct run *run, struct job *named, const struct record *record)
{
	struct job *job = tries_task(run, named);
	const char *before = stack_offered_tree(job);

	apply_with_tries(run, job, named, record);

	const char *after = stack_offered_tree(job);
	const bool has_changed = g_strcmp0(before, after) != 0;
	if (has_changed && before && !job->accepted)
		redo_above(run, job);
	/* What started on an accepted result still stands on it when the acceptance is undone. */
	if (has_changed && after && record->kind != RECORD_UNPASS)
		job->offered_in = run->changes;
	redo_if_outdated(run, job);
}

/* False if the record is about a job instead. */
static bool apply_to_run(struct run *run, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MADE:
		on_made(run, record);
		return true;
	case RECORD_APPROVE:
		on_approve(run, record);
		return true;
	case RECORD_ASK:
		on_ask(run, record);
		return true;
	case RECORD_ALLOW:
		on_allow(run, record);
		return true;
	case RECORD_HOLD:
		run->stopped_by_person = record->held;
		return true;
	case RECORD_DISCARD:
		on_discard(run, record);
		return true;
	case RECORD_PULL:
		run_take_pull(run, record->pull);
		return true;
	case RECORD_CHECKED:
		run->final_checks = record->checked;
		return true;
	default:
		return false;
	}
}

void run_apply(struct run *run, const struct record *record)
{
	run->changes++;
	if (run->problem)
		return;
	if (!apply_to_run(run, record)) {
		/* The job may be gone, because a later approval can take a task out of the plan. */
		struct job *job = run_find(run, record->job);
		if (job)
			apply_to_stack(run, job, record);
		if (job && record->kind == RECORD_DISPATCH)
			tries_begin(run, job);
	}
	check_job_follow(run, record);
}
