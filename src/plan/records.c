/* What each kind of record does to a run. */
#include "plan/record.h"

#include "base/text.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "plan/stack/restack.h"
#include "plan/stack/stack.h"
#include "plan/whole/check_job.h"
#include "plan/whole/waiting.h"

static void explain_review(struct run *run, struct job *job)
{
	if (job->state != STATE_REVIEW)
		return;
	g_autofree char *reason = result_reason(job);
	job->reason = arena_text(run->arena, reason);
}

/* A task keeps its job through an edit of the plan, unless its id now names another card. */
static struct job job_for_spec(const struct run *run, const struct task_spec *spec)
{
	const struct job *old = run_find(run, spec->id);
	struct job job = { .conversation = 1, .priority = spec->priority };

	if (old && old->kind == JOB_TASK && text_is(old->spec->created_at, spec->created_at))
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
		struct job job = job_for_spec(run, &plan->tasks[i]);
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

static bool has_unheard_notes(const struct job *job)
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
	job->edited_by_person = false;
	if (!has_unheard_notes(job))
		job->told_by_person = false;
	run_set_state(run, job, STATE_QUEUED, NULL);
}

/* The old conversation's notes do not reach the new one. */
static void start_over_without_notes(struct run *run, struct job *job)
{
	job->heard = job->said;
	start_over(run, job);
}

/*
 * A judge is a reviewer or tester. One that has the network may have acted outside its copy, so a
 * person decides whether it runs again.
 */
static void judge_again(struct run *run, struct job *judge)
{
	start_over(run, judge);
	if (!spec_has_network(judge->spec))
		return;
	judge->resumes = true;
	run_set_state(run, judge, STATE_BLOCKED,
		      "the work that it judged has changed; it has the network, so it runs again "
		      "only when resumed");
}

/* Whether the job is a judge that has seen the work before it, and is still wanted. */
static bool has_judged(const struct job *job)
{
	if (!spec_starts_early(job->spec) || job->by_hand || job->stale)
		return false;
	if (state_is_waiting_to_start(job->state))
		return job->resumes;
	return job->state != STATE_STOPPED;
}

static void redo_judge(struct run *run, struct job *judge)
{
	if (judge->state == STATE_RUNNING)
		judge->stopping = judge->stale = true;
	else
		judge_again(run, judge);
}

/* Those who judged this job's work must judge it again, and so must those who judged them. */
static void redo_judges(struct run *run, struct job *changed)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, changed);
	for (guint next = 0; next < queue->len; next++) {
		const struct job *judged = queue->pdata[next];
		const GArray *dependents = judged->spec->dependents;
		for (guint i = 0; dependents && i < dependents->len; i++) {
			struct job *judge = run_job(run, plan_index(dependents, i));
			if (!has_judged(judge))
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
	else if (has_judged(job))
		redo_judge(run, job);
}

/* The job's waiting result is gone, or is another one now. */
static void outdate_above(struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) above = stack_above(run, job);

	for (guint i = 0; i < above->len; i++)
		outdate(run, above->pdata[i]);
}

static void outdate_with_dependents(struct run *run, struct job *job)
{
	outdate(run, job);
	outdate_above(run, job);
}

/* A result can be outdated when it arrives, or when its acceptance is undone. */
static void take_back_if_outdated(struct run *run, struct job *job)
{
	if (restack_take_back(run, job))
		outdate_above(run, job);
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
		explain_review(run, job);
	}
	struct job *planner = run_find(run, run->id);
	if (planner_question(planner))
		run_set_state(run, planner, STATE_STOPPED, "the plan was approved as it stood");
	run->discarded = false;
	if (!record->approve.edit)
		run->stopped_by_person = false;
	run->epoch++;
	for (guint i = 0; i < detached->len; i++)
		outdate_with_dependents(run, run_find(run, detached->pdata[i]));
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
	start_over_without_notes(run, job);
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
	if (!reviewer || !has_judged(reviewer))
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

static void take_saved_work(struct job *job, const struct result *result)
{
	job->base = result->base;
	job->tree = result->tree;
	job->unsaved = false;
}

/* `earlier` are the results that stay before the new one. */
static void take_result(struct run *run, struct job *job, const struct result *result,
			const struct result_list *earlier)
{
	if (result->tree)
		take_saved_work(job, result);
	if (!result->report && !result->files)
		return;
	if (job->kind == JOB_TASK && !job_is_try(job) && !job->results)
		run->results++;

	const struct result_list entry = { result, earlier };
	job->results = arena_copy(run->arena, &entry, sizeof(entry));
	job->result = result;
	if (report_describes_work(result->report))
		job->work_report = result->report;
}

/* Merging and checking a result is no round of its own, so the new result replaces the old. */
static void take_rechecked_result(struct run *run, struct job *job, const struct result *result)
{
	take_result(run, job, result, job->results ? job->results->earlier : NULL);
	job->rechecks = false;
	restack_note_new_base(job);
}

static void on_finish(struct run *run, struct job *job, const struct record *record)
{
	const struct finish *finish = &record->finish;
	const bool stopped = job->stopping && !job->stale;
	/* A task that is no judge keeps its work when the results below it change. */
	const bool keeps_work = job->kind == JOB_TASK && !spec_starts_early(job->spec);

	if (job->rechecks && finish->result->report)
		take_rechecked_result(run, job, finish->result);
	else
		take_result(run, job, finish->result, job->results);
	if (finish->result->report)
		job->passed_before_edit = false;
	if (finish->state == STATE_REVIEW)
		job->conflicts = NULL;
	job->stack_conflicts = finish->stack_conflicts;
	job->lands_in_turn = finish->lands;
	job->resumes = finish->resumes;
	job->at_token_cap = finish->at_token_cap;
	job->stopping = false;
	if (job->stale && !keeps_work) {
		judge_again(run, job);
	} else if (job->stale && finish->resumes) {
		run_set_state(run, job, STATE_QUEUED, NULL);
	} else if (stopped) {
		run_set_state(run, job, STATE_STOPPED, "stopped");
	} else if (finish->budget) {
		job->budget = finish->budget;
		if (!job->resumes)
			job->conversation++;
		run_set_state(run, job, STATE_QUEUED, NULL);
	} else if (has_unheard_notes(job) && finish->result->report) {
		/* A note came while the job was ending, so the worker has yet to answer it. */
		run_set_state(run, job, STATE_QUEUED, NULL);
	} else {
		run_set_state(run, job, finish->state, record->reason);
		explain_review(run, job);
	}
	job->stale = false;
}

static void on_amend(struct run *run, struct job *job, const struct record *record)
{
	const bool same_work = text_is(job->tree, record->amended->tree);
	const struct result_list *earlier = job->results ? job->results->earlier : NULL;

	job->passed_before_edit = !same_work && stack_checks_pass(job);
	take_result(run, job, record->amended, earlier);
	explain_review(run, job);
	if (same_work)
		return;
	job->edited_by_person = true;
	job->lands_in_turn = false;
	redo_judges(run, job);
}

static void on_stop(struct run *run, struct job *job, const struct record *record)
{
	if (!record->by_model)
		job->stopped_by_person = true;
	job->stale = false;
	if (job->state == STATE_RUNNING)
		job->stopping = true;
	else if (job->state == STATE_REVIEW)
		run_set_state(run, job, STATE_STOPPED, "its result was discarded");
	else
		run_set_state(run, job, STATE_STOPPED, "stopped");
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
		start_over_without_notes(run, job);
	requeue(run, job, record);
}

typedef void record_effect(struct run *run, struct job *job, const struct record *record);

/* Applies a record to each job of a landing. Without a landing, it is only for its own job. */
static void apply_to_parts(struct run *run, const struct landing *landing,
			   const struct record *record, record_effect *effect)
{
	if (!landing) {
		effect(run, run_find(run, record->job), record);
		return;
	}
	for (guint i = 0; i < landing->part_count; i++) {
		struct job *job = run_find(run, landing->parts[i].job);
		if (!job)
			continue;
		effect(run, job, record);
		take_back_if_outdated(run, job);
	}
}

static void on_landing(struct run *run G_GNUC_UNUSED, struct job *job, const struct record *record)
{
	job->landing = record->landing;
	if (!record->landing)
		job->reason = record->reason;
}

static void on_pass(struct run *run, struct job *job, const struct record *record)
{
	const char *reason = record->reason;

	if (job_is_objecting_reader(job) && !record->by_hand)
		reason = "overruled: it asked for changes, and the plan was accepted all the same";
	job->by_hand = record->by_hand;
	job->accepted = !record->by_hand;
	if (job->accepted && job->result) {
		const struct result_list entry = { job->result, job->accepted_results,
						   job->landing };
		job->accepted_results = arena_copy(run->arena, &entry, sizeof(entry));
		/* A further round of a writer makes a change of its own. */
		if (job->spec->writes)
			job->work_report = NULL;
	}
	job->landed = job->landing;
	job->landing = NULL;
	job->base = job->tree = NULL;
	job->resumes = job->rechecks = job->lands_in_turn = false;
	job->conflicts = NULL;
	run->epoch++;
	run_set_state(run, job, STATE_PASSED, reason);
	restack_follow_pass(run, job);
}

static void on_unpass(struct run *run, struct job *job, const struct record *record)
{
	const bool was_accepted = !job->by_hand && job->result;
	const struct report *report = job_report(job);

	job->undone = job->landed;
	job->landed = job->landing = NULL;
	job->by_hand = false;
	run->epoch++;
	if (job->accepted && job->accepted_results)
		job->accepted_results = job->accepted_results->earlier;
	if (was_accepted && report && report->status == REPORT_CHANGES_REQUESTED) {
		run_set_state(run, job, STATE_BLOCKED,
			      "changes requested; the acceptance that overruled it was undone");
	} else if (was_accepted) {
		take_saved_work(job, job->result);
		if (report_describes_work(job->result->report))
			job->work_report = job->result->report;
		run_set_state(run, job, STATE_REVIEW, record->reason);
	} else if (job->attempts) {
		run_set_state(run, job, STATE_STOPPED, record->reason);
	} else {
		run_set_state(run, job, STATE_QUEUED, record->reason);
	}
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
		on_finish(run, job, record);
		break;
	case RECORD_AMEND:
		on_amend(run, job, record);
		break;
	case RECORD_WAIT:
		job->reason = record->reason;
		job->lands_in_turn = false;
		break;
	case RECORD_STOP:
		on_stop(run, job, record);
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
		apply_to_parts(run, record->landing ? record->landing : job->landing, record,
			       on_landing);
		break;
	case RECORD_PASS:
		apply_to_parts(run, job->landing, record, on_pass);
		break;
	case RECORD_UNPASS:
		apply_to_parts(run, job->landing, record, on_unpass);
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
		outdate_above(run, job);
	/* What started on an accepted result still stands on it when the acceptance is undone. */
	if (has_changed && after && record->kind != RECORD_UNPASS)
		job->offered_in = run->changes;
	take_back_if_outdated(run, job);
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
