#include "plan/gate.h"

#include "base/text.h"
#include "plan/edits.h"
#include "plan/network_waiter.h"
#include "plan/parallel/tries.h"
#include "plan/parallel/try_gate.h"
#include "plan/pull/job_pull.h"
#include "plan/result.h"
#include "plan/stack/stack.h"

bool job_asks_for_changes(const struct job *job)
{
	const struct report *report = job_report(job);

	if (job->kind != JOB_TASK || job->state != STATE_BLOCKED)
		return false;
	return report && report->status == REPORT_CHANGES_REQUESTED;
}

static bool is_pending_network_job(const struct job *job)
{
	return spec_has_network(job->spec) && job->state != STATE_PASSED;
}

const struct job *run_pending_network_job(const struct run *run)
{
	for (guint i = 0; i < run->tasks; i++)
		if (is_pending_network_job(run_job(run, i)))
			return run_job(run, i);
	return NULL;
}

/* The decisions that only change the board, and so need no journal. */
static bool is_about_card(enum decision decision)
{
	return decision == DECIDE_MARK_DONE || decision == DECIDE_MOVE || decision == DECIDE_EDIT ||
	       decision == DECIDE_REMOVE;
}

static bool is_dispatch(enum decision decision)
{
	return decision == DECIDE_DISPATCH || decision == DECIDE_FORCE;
}

static bool starts_work(enum decision decision)
{
	return decision == DECIDE_SAY || decision == DECIDE_REJECT || decision == DECIDE_FORWARD ||
	       decision == DECIDE_FEEDBACK || decision == DECIDE_RESUME || is_dispatch(decision);
}

static bool refuse_while_running(const struct job *job, GError **err)
{
	if (job->state == STATE_RUNNING)
		return fail(err, ERR_CONFLICT, "%s is running; stop it first", job->id);
	return true;
}

static bool can_dispatch(const struct gate_request *request, GError **err)
{
	const struct job *blocker = stack_blocker(request->run, request->job);

	if (!refuse_while_running(request->job, err))
		return false;
	if (!blocker || request->decision == DECIDE_FORCE)
		return true;
	return fail(err, ERR_WAITING,
		    "cannot start %s: waiting for %s; %s %s first, or use --force", request->id,
		    blocker->id, blocker->state == STATE_REVIEW ? "accept" : "finish", blocker->id);
}

static bool can_move(const struct gate_request *request, GError **err)
{
	const struct job *job = request->job;
	const struct job *holder = edits_holder(request->run, job);

	if (job->state == STATE_REVIEW)
		return fail(err, ERR_WAITING,
			    "%s has a result that waits in review; accept or reject it", job->id);
	if (!refuse_while_running(job, err))
		return false;
	if (holder)
		return edits_refuse(holder, "would leave its column", err);
	if (request->decision == DECIDE_MARK_DONE || job->by_hand || job_is_unstarted(job))
		return true;
	if (job_awaits_merge(job))
		return fail(err, ERR_CONFLICT, "the column of %s follows its pull request",
			    job->id);
	return fail(err, ERR_CONFLICT,
		    "%s is %s, and its column follows that; 'dispatch %s' runs it again", job->id,
		    state_names[job->state], job->id);
}

static bool refuse_in_state(const struct job *job, const char *consequence, GError **err)
{
	return fail(err, ERR_FAILED, "%s is %s, so there is %s", job->id, state_names[job->state],
		    consequence);
}

/* A model goes on from the edited files, but a command keeps them only if it is not run again. */
static bool runs_command_again(const struct gate_request *request)
{
	const struct job *job = request->job;
	const bool only_merges =
		request->decision == DECIDE_RESUME && job->rechecks && !job_has_feedback(job);

	return job->spec->run && starts_work(request->decision) && !only_merges;
}

static bool keeps_edits(const struct gate_request *request, GError **err)
{
	const struct job *holder = edits_holder(request->run, request->job);

	if (!holder)
		return true;
	/* Another round of the chosen try leaves the other tries as they are. */
	if (is_dispatch(request->decision) ||
	    (holder == request->job && runs_command_again(request)))
		return edits_refuse(holder, "would start afresh", err);
	return true;
}

/* These rules hold for everybody. */
static bool fits_state(const struct gate_request *request, GError **err)
{
	const struct job *job = request->job;

	switch (request->decision) {
	case DECIDE_SAY:
		if (job->spec->run)
			return fail(err, ERR_FAILED,
				    "%s is a command and cannot be spoken to; 'dispatch %s' runs "
				    "it again",
				    job->id, job->id);
		return try_gate_allows_note(request->run, job, err);
	case DECIDE_CHOOSE:
		return fail(err, ERR_FAILED, "%s is not one of a task's tries", job->id);
	case DECIDE_REJECT:
		if (job->state != STATE_REVIEW && !state_is_halted(job->state))
			return refuse_in_state(job, "nothing to send back", err);
		return true;
	case DECIDE_FORWARD:
	case DECIDE_EDIT:
		return true;
	case DECIDE_STOP:
		if (job->state == STATE_PASSED)
			return fail(err, ERR_FAILED, "%s has passed, so there is nothing to stop",
				    job->id);
		return true;
	case DECIDE_RESTORE:
		if (!job->result_discarded || job->by_hand)
			return refuse_in_state(job, "no discarded result to bring back", err);
		return true;
	case DECIDE_FEEDBACK:
		if (!job_has_feedback(job))
			return fail(err, ERR_FAILED, "%s has no new feedback", job->id);
		return true;
	case DECIDE_RESUME:
		if (job_has_feedback(job))
			return true;
		if (job->state != STATE_QUEUED && !state_is_halted(job->state))
			return refuse_in_state(job, "nothing to resume", err);
		return true;
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return can_dispatch(request, err);
	case DECIDE_ACCEPT:
		if (job->state != STATE_REVIEW && !job_awaits_push(job))
			return refuse_in_state(job, "no result that waits in review", err);
		return true;
	case DECIDE_ADVISE:
	case DECIDE_EDIT_RESULT:
		if (job->state != STATE_REVIEW)
			return refuse_in_state(job, "no result that waits in review", err);
		return true;
	case DECIDE_MARK_DONE:
	case DECIDE_MOVE:
		return can_move(request, err);
	case DECIDE_REMOVE:
		return refuse_while_running(job, err);
	}
	return true;
}

static bool fits_run(const struct gate_request *request, GError **err)
{
	const bool ends_job =
		request->decision == DECIDE_STOP || request->decision == DECIDE_REMOVE;

	if (request->job->landing && (starts_work(request->decision) || ends_job))
		return fail(err, ERR_CONFLICT,
			    "%s is being brought into the checkout; 'accept %s' finishes that",
			    request->id, request->id);
	/* Its plan can never run it again, so the result would leave review for good. */
	if (request->has_left_plan && starts_work(request->decision))
		return fail(err, ERR_CONFLICT,
			    "%s has left %s, so its worker cannot go on; accept its result, or "
			    "discard it and dispatch the task again",
			    request->id, request->run->id);
	if (request->run->discarded && starts_work(request->decision))
		return fail(err, ERR_WAITING, "%s was stopped; approve it again first",
			    request->run->id);
	return true;
}

/* Dispatching a task of a plan that has not been started starts all of that plan. */
static GPtrArray *tasks_affected(const struct gate_request *request)
{
	GPtrArray *ids = g_ptr_array_new();

	g_ptr_array_add(ids, (char *)request->id);
	if (!request->run || is_about_card(request->decision))
		return ids;
	if (request->job && !request->run->voided)
		return ids;
	for (size_t row = 0; row < board_rows(request->board); row++) {
		const struct row_summary *summary = board_row_summary(request->board, row);
		if (summary && text_is(summary->plan, request->run->id))
			g_ptr_array_add(ids, (char *)board_id_at(request->board, row));
	}
	return ids;
}

static bool releases_no_network_job(const struct gate_request *request, GError **err)
{
	g_autoptr(GPtrArray) ids = tasks_affected(request);
	struct waiter_search search = { request->board, request->plans, ids };

	/* A plan that was never approved is still a proposal, and a person will see all of it. */
	if (request->run && !request->run->plan)
		search.ignored_plan = request->run->id;

	const struct network_waiter waiter = network_waiter_find(&search);
	if (!waiter.id)
		return true;
	return fail(err, ERR_WAITING,
		    "%s has the network and waits for %s; only a person can release it", waiter.id,
		    waiter.awaits);
}

static bool leaves_person_in_charge(const struct gate_request *request, GError **err)
{
	const struct job *job = request->job;
	const bool forgets_conversation = is_dispatch(request->decision);

	if (request->run && request->run->stopped_by_person)
		return fail(err, ERR_WAITING, "a person stopped %s; only a person can start it",
			    request->run->id);
	if (!job)
		return true;
	if (job->stopped_by_person)
		return fail(err, ERR_WAITING, "a person stopped %s; only a person can start it",
			    job->id);
	if (job->by_hand)
		return fail(err, ERR_WAITING,
			    "a person marked %s done; only a person can start it again", job->id);
	/* Whoever accepted it as a pull request has asked for what comes back to be mended. */
	if (job->accepted && request->decision != DECIDE_FEEDBACK)
		return fail(err, ERR_WAITING,
			    "the result of %s was accepted; only a person can have it redone",
			    job->id);
	if (job->edited_by_person)
		return fail(err, ERR_WAITING,
			    "a person edited the result of %s; only a person can have it redone",
			    job->id);
	if (forgets_conversation && job->told_by_person && job->state != STATE_PASSED)
		return fail(err, ERR_WAITING,
			    "a new conversation would lose what a person said to %s; only a person "
			    "can begin one",
			    job->id);
	return true;
}

static bool model_may_start(const struct gate_request *request, GError **err)
{
	const struct job *job = request->job;

	if (!leaves_person_in_charge(request, err))
		return false;
	/* An approved task that has not begun starts in its turn, whoever asks. */
	if (job && !request->run->voided && request->decision == DECIDE_DISPATCH &&
	    job_is_unstarted(job))
		return true;
	if (job && spec_has_network(job->spec))
		return fail(err, ERR_WAITING,
			    "%s has the network; only a person can run it again or out of turn",
			    job->id);
	return releases_no_network_job(request, err);
}

/* Taking away a criterion, a dependency or a whole task would take away a gate. */
static bool model_may_change(const struct gate_request *request, GError **err)
{
	const struct job *job = request->job;

	if (job && job->state == STATE_REVIEW)
		return fail(err, ERR_WAITING, "%s has a result that waits for a person", job->id);
	if (job && job->rechecks)
		return fail(err, ERR_WAITING,
			    "%s has a result that waits to be merged; only a person can change it",
			    job->id);
	if (job && is_pending_network_job(job) && !request->run->discarded)
		return fail(err, ERR_WAITING,
			    "%s was approved with the network; only a person can change it",
			    job->id);
	return releases_no_network_job(request, err);
}

static bool model_may(const struct gate_request *request, GError **err)
{
	const struct task *card = board_find(request->board, request->id);

	switch (request->decision) {
	case DECIDE_SAY:
	case DECIDE_STOP:
		/* A note to a task's worker could pass for the answer to what it asked a person. */
		if (!request->job || request->job->kind != JOB_SUBAGENT)
			return fail(err, ERR_WAITING, "only a person can speak to or stop %s",
				    request->id);
		if (request->decision == DECIDE_STOP)
			return true;
		return leaves_person_in_charge(request, err);
	case DECIDE_FORWARD:
		if (request->job->question)
			return fail(err, ERR_WAITING, "%s waits for a person's answer",
				    request->id);
		return model_may_start(request, err);
	case DECIDE_FEEDBACK:
		if (job_unasked_rounds(request->job) >= MAX_UNASKED_ROUNDS)
			return fail(err, ERR_WAITING, "%s has had %d rounds that nobody asked for",
				    request->id, MAX_UNASKED_ROUNDS);
		return model_may_start(request, err);
	case DECIDE_REJECT:
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return model_may_start(request, err);
	case DECIDE_RESTORE:
	case DECIDE_RESUME:
	case DECIDE_CHOOSE:
	case DECIDE_ACCEPT:
	case DECIDE_EDIT_RESULT:
		return fail(err, ERR_WAITING, "only a person can decide that about %s",
			    request->id);
	case DECIDE_ADVISE:
		return true;
	case DECIDE_MARK_DONE:
		if (request->run)
			return fail(err, ERR_WAITING,
				    "%s is in plan %s; only a person can mark it done by hand",
				    request->id, request->run->id);
		return releases_no_network_job(request, err);
	case DECIDE_MOVE:
		if (request->run && card && card->status == STATUS_DONE)
			return fail(err, ERR_WAITING,
				    "%s is done in plan %s; only a person can open it again",
				    request->id, request->run->id);
		return true;
	case DECIDE_EDIT:
	case DECIDE_REMOVE:
		return model_may_change(request, err);
	}
	return true;
}

bool gate_allows(const struct gate_request *request, GError **err)
{
	const enum decision decision = request->decision;
	const bool approved = request->job && request->job->state != STATE_DRAFT;
	const bool asks_for_approval = is_dispatch(decision);

	if (!approved && !asks_for_approval && !is_about_card(decision))
		return fail(err, ERR_WAITING, "%s has not been started", request->id);
	if (approved && !fits_run(request, err))
		return false;
	if (approved && job_is_try(request->job))
		return try_gate_allows(request, err);
	if (approved && !fits_state(request, err))
		return false;
	if (request->actor == ACTOR_MODEL && !model_may(request, err))
		return false;
	return !approved || keeps_edits(request, err);
}

bool gate_allows_changes(const struct job *job, GError **err)
{
	g_autofree char *outside = result_outside(job);

	if (!outside)
		return true;
	return fail(err, ERR_FAILED,
		    "%s changed files outside its scopes: %s. Drop them ('dshboard drop %s "
		    "PATH'), widen its scopes and approve the plan again, or reject it",
		    job->id, outside, job->id);
}

bool gate_allows_cards(const struct run *run, const struct job *job, GError **err)
{
	if (!run->voided || job->state != STATE_REVIEW)
		return true;

	g_autoptr(GPtrArray) needed = stack_below(run, job);
	g_ptr_array_add(needed, (struct job *)job);
	for (guint i = 0; i < needed->len; i++) {
		const struct job *task = needed->pdata[i];
		if (!task->landing && job_has_left_board(run, task))
			return fail(err, ERR_WAITING,
				    "%s has left the board, so its result cannot be accepted; "
				    "'approve %s' goes on without its work",
				    task->id, run->id);
	}
	return true;
}
