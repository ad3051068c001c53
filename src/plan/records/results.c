#include "plan/records/results.h"

#include "base/text.h"
#include "plan/parallel/tries.h"
#include "plan/records/redo.h"
#include "plan/stack/restack.h"
#include "plan/stack/stack.h"
#include "plan/whole/waiting.h"

void results_explain_review(struct run *run, struct job *job)
{
	if (job->state != STATE_REVIEW)
		return;
	g_autofree char *reason = result_reason(job);
	job->reason = arena_text(run->arena, reason);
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

static void set_state_after_finish(struct run *run, struct job *job, const struct record *record,
				   bool was_stopping)
{
	const struct finish *finish = &record->finish;
	/* A task that is no judge keeps its work when the results below it change. */
	const bool keeps_work = job->kind == JOB_TASK && !spec_starts_early(job->spec);
	/* A note came while the job was ending, so the worker has yet to answer it. */
	const bool owes_answer = job_has_unheard_notes(job) && finish->result->report;
	const bool was_interrupted = job->stale && finish->resumes;

	if (job->stale && !keeps_work) {
		redo_ended_judge(run, job);
		return;
	}
	if (was_stopping && !job->stale) {
		run_set_state(run, job, STATE_STOPPED, "stopped");
		return;
	}
	if (finish->budget && !was_interrupted) {
		job->budget = finish->budget;
		if (!job->resumes)
			job->conversation++;
	}
	if (was_interrupted || finish->budget || owes_answer) {
		run_set_state(run, job, STATE_QUEUED, NULL);
		return;
	}
	run_set_state(run, job, finish->state, record->reason);
	results_explain_review(run, job);
}

void results_on_finish(struct run *run, struct job *job, const struct record *record)
{
	const struct finish *finish = &record->finish;
	const bool was_stopping = job->stopping;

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
	set_state_after_finish(run, job, record, was_stopping);
	job->stale = false;
}

void results_on_amend(struct run *run, struct job *job, const struct record *record)
{
	const bool same_work = text_is(job->tree, record->amended->tree);
	const struct result_list *earlier = job->results ? job->results->earlier : NULL;

	job->passed_before_edit = !same_work && stack_checks_pass(job);
	take_result(run, job, record->amended, earlier);
	results_explain_review(run, job);
	if (same_work)
		return;
	job->edited_by_person = job->has_edits = true;
	job->lands_in_turn = false;
	redo_judges(run, job);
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
		redo_if_outdated(run, job);
	}
}

static void set_landing(struct run *run G_GNUC_UNUSED, struct job *job, const struct record *record)
{
	job->landing = record->landing;
	if (!record->landing)
		job->reason = record->reason;
}

static void pass(struct run *run, struct job *job, const struct record *record)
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

static void unpass(struct run *run, struct job *job, const struct record *record)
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
	} else if (job->result_discarded && job->result) {
		/* The stop that came before the job was marked done can now be undone in turn. */
		take_saved_work(job, job->result);
		run_set_state(run, job, STATE_STOPPED, RESULT_DISCARDED);
	} else if (job->attempts) {
		run_set_state(run, job, STATE_STOPPED, record->reason);
	} else {
		run_set_state(run, job, STATE_QUEUED, record->reason);
	}
}

void results_on_landing(struct run *run, const struct job *job, const struct record *record)
{
	const struct landing *landing = record->landing ? record->landing : job->landing;

	apply_to_parts(run, landing, record, set_landing);
}

void results_on_pass(struct run *run, const struct job *job, const struct record *record)
{
	apply_to_parts(run, job->landing, record, pass);
}

void results_on_unpass(struct run *run, const struct job *job, const struct record *record)
{
	apply_to_parts(run, job->landing, record, unpass);
}
