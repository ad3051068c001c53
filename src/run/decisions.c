#include "run/decisions.h"

#include "base/text.h"
#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "run/daily_tokens.h"
#include "run/former_plan.h"

#define TRY_AGAIN "Try again, then report."
#define NO_ANSWER                                                                                  \
	"The user gives no answer. Choose for yourself, and name the choice in the plan's "        \
	"summary."

struct open_plan *decide_made(struct plan_set *plan_set, const struct origin *origin, GError **err)
{
	g_autofree char *name = state_journal_name(origin->id, origin->created_at);
	struct open_plan *open_plan = plan_set_by_journal(plan_set, name);
	const struct record record = { RECORD_MADE, .made = { .version = RUN_VERSION,
							      .created_at = origin->created_at,
							      .by = origin->by,
							      .from_chat = origin->from_chat } };

	if (!journal_append(open_plan->journal, &record, FILE_CACHED, err))
		return NULL;
	return open_plan;
}

/* Says `text`, which is the request's note or holds it, to the job that the request names. */
static bool say(struct open_plan *open_plan, const struct decision_request *request,
		const char *text, GError **err)
{
	struct record record = { RECORD_SAY, request->id, .by_model = request->actor == ACTOR_MODEL,
				 .text = text };

	if (!text_is(text, request->note))
		record.source.own_words = text_or(request->note, "");
	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool ask_locked(struct open_plan *open_plan, const struct record *record,
		       const struct decision_request *saying, const char *text, GError **err)
{
	const struct job *job = run_find(open_plan->run, record->job);
	const bool at_work = job && !state_has_ended(job->state);

	if (!at_work && !journal_append(open_plan->journal, record, FILE_DURABLE, err))
		return false;
	if (!text)
		return true;
	return say(open_plan, saying, text, err);
}

/* As decide_ask(), for the job that `saying` names. `text` is as for say(), or NULL. */
static bool ask(struct open_plan *open_plan, enum job_kind kind, cJSON *spec,
		const struct decision_request *saying, const char *text, GError **err)
{
	g_autoptr(cJSON) owned = spec;
	const struct record record = { RECORD_ASK, saying->id, .ask = { kind, owned } };

	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool asked = ask_locked(open_plan, &record, saying, text, err);
	journal_unlock(open_plan->journal);
	return asked;
}

bool decide_ask(struct open_plan *open_plan, const char *id, enum job_kind kind, cJSON *spec,
		const char *note, GError **err)
{
	return ask(open_plan, kind, spec,
		   &(struct decision_request){ ACTOR_PERSON, DECIDE_SAY, id, note }, note, err);
}

struct job *decide_find(const struct open_plan *open_plan, const char *id, GError **err)
{
	const struct run *run = open_plan->run;
	struct job *job = run_find(run, id);

	if (run->problem)
		return fail_null(err, ERR_FAILED, "cannot go on with %s: %s", run->id,
				 run->problem);
	if (!job && open_plan->pending_move) {
		pending_move_refuse(open_plan->pending_move, err);
		return NULL;
	}
	/* The plan came with the board, and another clone may have run any part of it. */
	if (!job && !run->made)
		return fail_null(err, ERR_WAITING,
				 "%s has not been started in this clone, and results stay in the "
				 "clone that made them; see 'status %s'",
				 id, run->id);
	if (!job && text_is(id, run->id))
		return fail_null(err, ERR_FAILED,
				 "%s was not made by a planner; name one of its tasks", id);
	if (!job)
		return fail_null(err, ERR_WAITING, "%s has not been started: %s waits for approval",
				 id, run->id);
	return job;
}

/* Each plan that has yet to finish, as it was approved and as the board has it now. */
static void gather_plans(struct plan_set *all, GPtrArray *plans)
{
	for (guint i = 0; i < all->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(all, i);
		const struct run *run = open_plan->run;
		const struct plan *current = open_plan_current(all, open_plan, NULL);
		if (run->discarded)
			continue;
		if (run->plan)
			g_ptr_array_add(plans, (struct plan *)run->plan);
		if (current && current != run->plan)
			g_ptr_array_add(plans, (struct plan *)current);
	}
}

bool decide_allowed(const struct plan_set *plan_set, const struct open_plan *open_plan,
		    const struct decision_request *request, GError **err)
{
	g_autoptr(PlanSet) open = NULL;
	g_autoptr(GPtrArray) plans = g_ptr_array_new();

	/* A model's request may release a task of any plan, so the gate has to see them all. */
	if (request->actor == ACTOR_MODEL) {
		open = plan_set_new(plan_set->workspace, PLAN_SET_WAITING);
		plan_set_update(open, plan_set->plans->board);
		gather_plans(open, plans);
	}
	struct gate_request asked = { .actor = request->actor,
				      .decision = request->decision,
				      .id = request->id,
				      .board = plan_set->plans->board,
				      .plans = plans };
	if (open_plan) {
		const struct task *card = board_find(asked.board, request->id);
		asked.run = open_plan->run;
		if (card && !request->is_former_id)
			asked.job = open_plan_card_job(open_plan, card);
		else
			asked.job = run_find(open_plan->run, request->id);
		if (!asked.job) {
			asked.job = former_plan_job(open_plan->run, card);
			asked.has_left_plan = asked.job && !open_plan->pending_move;
		}

		/* The journal may still have the card's job under a former id. */
		const struct pending_move *move = open_plan->pending_move;
		if (!asked.job && move && card && text_is(card->plan, move->run->id)) {
			asked.run = move->run;
			asked.job = run_find(move->run, card->id);
		}
	}
	return gate_allows(&asked, err);
}

bool decide_may_forward(const struct plan_set *plan_set, const struct open_plan *open_plan,
			enum actor actor, const struct findings_note *note, GError **err)
{
	return decide_allowed(plan_set, open_plan,
			      &(struct decision_request){ actor, DECIDE_FORWARD, note->job }, err);
}

bool decide_forward(struct open_plan *open_plan, const struct decision_request *request,
		    const struct findings_note *note, GError **err)
{
	const struct record record = {
		RECORD_SAY, note->job, .by_model = request->actor == ACTOR_MODEL,
		.text = note->text,
		.source = { .own_words = text_or(request->note, ""), .reviewer = request->id }
	};

	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool forward_findings(const struct plan_set *plan_set, struct open_plan *open_plan,
			     const struct job *reviewer, const struct decision_request *request,
			     GError **err)
{
	g_autoptr(GArray) notes =
		findings_route(open_plan->run, reviewer, job_report(reviewer), request->note);

	if (!notes->len)
		return say(open_plan, request, text_or(request->note, TRY_AGAIN), err);
	for (guint i = 0; i < notes->len; i++)
		if (!decide_may_forward(plan_set, open_plan, request->actor,
					&g_array_index(notes, struct findings_note, i), err))
			return false;
	for (guint i = 0; i < notes->len; i++)
		if (!decide_forward(open_plan, request,
				    &g_array_index(notes, struct findings_note, i), err))
			return false;
	return true;
}

static bool reject(const struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct job *job, const struct decision_request *request, GError **err)
{
	if (job_asks_for_changes(job))
		return forward_findings(plan_set, open_plan, job, request, err);
	if (text_empty(request->note))
		return fail(err, ERR_USAGE, "say what is wrong: reject %s NOTE", job->id);

	g_autofree char *text = g_strconcat(
		"Your result was sent back. Mend this, then report again:\n", request->note, NULL);
	return say(open_plan, request, job->spec->run ? request->note : text, err);
}

bool decide_allow(struct open_plan *open_plan, GError **err)
{
	const struct record record = { RECORD_ALLOW,
				       .allowance_from = usage_tokens(&open_plan->run->usage) };

	return journal_append(open_plan->journal, &record, FILE_CACHED, err);
}

/* The record changes nothing in the plan, but has the scheduler look at all plans again. */
static bool lift_daily_cap(struct open_plan *open_plan, GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	const struct record record = { RECORD_ALLOW,
				       .allowance_from = open_plan->run->allowance_from };

	if (!daily_tokens_reached(workspace, daily_tokens_cap(workspace->config)))
		return true;
	return daily_tokens_lift(workspace, err) &&
	       journal_append(open_plan->journal, &record, FILE_CACHED, err);
}

/* Only a pause at the cap is lifted; what was merely stopped goes on under the same cap. */
static bool lift_cap_for(struct open_plan *open_plan, const struct job *job, GError **err)
{
	const bool spent =
		ready_allowance(open_plan->journal->workspace->config, open_plan->run) <= 0;
	const bool is_at_plan_cap = job->at_token_cap || (spent && !job->spec->run);

	if (is_at_plan_cap && !decide_allow(open_plan, err))
		return false;
	return job->spec->run || lift_daily_cap(open_plan, err);
}

static bool send_feedback(struct open_plan *open_plan, const struct job *job, enum actor actor,
			  GError **err)
{
	g_auto(FeedbackNote) note = job_feedback_note(job);
	const struct record record = { RECORD_SAY, job->id, .by_model = actor == ACTOR_MODEL,
				       .text = note.text,
				       .source = { .own_words = "", .feedback = note.keys } };

	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool resume(struct open_plan *open_plan, const struct job *job, GError **err)
{
	const char *id = job->id;
	const bool has_answered =
		!job->resumes && !job->spec->run && job->state != STATE_QUEUED && job->result;
	const struct decision_request request = { ACTOR_PERSON, DECIDE_RESUME, id };

	if (job_has_feedback(job))
		return send_feedback(open_plan, job, ACTOR_PERSON, err);
	if (planner_question(job))
		return say(open_plan, &request, NO_ANSWER, err);
	/* One that has answered needs a word to answer again. */
	if (has_answered)
		return say(open_plan, &request, TRY_AGAIN, err);
	return lift_cap_for(open_plan, job, err) &&
	       journal_append(open_plan->journal, &(struct record){ RECORD_RESUME, id },
			      FILE_DURABLE, err);
}

static bool dispatch(struct open_plan *open_plan, const struct job *job,
		     const struct decision_request *request, GError **err)
{
	const bool force = request->decision == DECIDE_FORCE;

	/* It is queued already, and a model must not take it past the limit on waiting results. */
	if (request->actor == ACTOR_MODEL && job_is_unstarted(job) && !force)
		return true;

	const struct record record = { RECORD_DISPATCH, job->id,
				       .by_model = request->actor == ACTOR_MODEL, .force = force };
	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool stop(struct open_plan *open_plan, const struct job *job, enum actor actor, GError **err)
{
	const struct record record = { RECORD_STOP, job->id, .by_model = actor == ACTOR_MODEL };
	const bool must_pause_first =
		job->state == STATE_QUEUED && job_has_result_to_discard(open_plan->run, job);

	/* One record only pauses a queued job, so it takes another to discard its edits. */
	if (must_pause_first && !journal_append(open_plan->journal, &record, FILE_CACHED, err))
		return false;
	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool decide_locked(const struct plan_set *plan_set, struct open_plan *open_plan,
			  const struct decision_request *request, GError **err)
{
	const struct job *job = decide_find(open_plan, request->id, err);

	if (!job || !decide_allowed(plan_set, open_plan, request, err))
		return false;
	switch (request->decision) {
	case DECIDE_SAY:
		return say(open_plan, request, request->note, err);
	case DECIDE_REJECT:
		return reject(plan_set, open_plan, job, request, err);
	case DECIDE_FEEDBACK:
		return send_feedback(open_plan, job, request->actor, err);
	case DECIDE_STOP:
		return stop(open_plan, job, request->actor, err);
	case DECIDE_RESTORE:
		return journal_append(open_plan->journal,
				      &(struct record){ RECORD_RESTORE, job->id }, FILE_DURABLE,
				      err);
	case DECIDE_RESUME:
		return resume(open_plan, job, err);
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return dispatch(open_plan, job, request, err);
	case DECIDE_CHOOSE:
		return journal_append(open_plan->journal,
				      &(struct record){ RECORD_CHOOSE, job->id }, FILE_DURABLE,
				      err);
	default:
		g_error("decision %d has no record", request->decision);
	}
}

bool decide_job(const struct plan_set *plan_set, struct open_plan *open_plan,
		const struct decision_request *request, GError **err)
{
	const bool ok = decide_find(open_plan, request->id, err) &&
			journal_lock(open_plan->journal, err) &&
			decide_locked(plan_set, open_plan, request, err);

	journal_unlock(open_plan->journal);
	return ok;
}

static bool revise(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct decision_request *request, GError **err)
{
	const char *note = request->note;
	const struct run *run = open_plan->run;
	const struct job *planner = run_find(run, run->id);
	const struct plan *plan = open_plan_current(plan_set, open_plan, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	if (text_empty(note))
		return fail(err, ERR_USAGE, "say what to change: reject %s NOTE", run->id);
	if (run->results || run->counts[STATE_RUNNING])
		return fail(err, ERR_CONFLICT, "%s has started; edit its tasks, or plan a new goal",
			    run->id);
	if (!plan && planner && !run->discarded)
		return decide_job(
			plan_set, open_plan,
			&(struct decision_request){ request->actor, DECIDE_SAY, run->id, note },
			err);
	if (plan && (!planner || !text_is(result_borrow(planner).plan_rev, plan->rev))) {
		json_append(
			g_string_append(text,
					"The plan's tasks are now these; use their keys as ids: "),
			json_get(plan->json, "tasks"));
		g_string_append(text, "\n\n");
	}
	g_string_append_printf(text, "Revise the plan, and give it again whole:\n%s", note);
	const struct decision_request saying = { request->actor, DECIDE_SAY, run->id, note };
	if (planner && !run->discarded)
		return decide_find(open_plan, run->id, err) &&
		       say(open_plan, &saying, text->str, err);

	const char *prompt = note;
	if (plan)
		prompt = text_or(plan->goal, plan->summary);
	cJSON *spec;
	if (planner)
		spec = cJSON_Duplicate(planner->spec->json, true);
	else
		spec = json_object("title", "Revise the plan", "prompt", prompt, NULL);
	if (plan)
		plan_base_write(spec, plan->base);
	return ask(open_plan, JOB_PLANNER, spec, &saying, text->str, err);
}

static bool record_hold(struct open_plan *open_plan, bool held, GError **err)
{
	const struct record record = { RECORD_HOLD, .held = held };

	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

static bool stop_all(struct open_plan *open_plan, GError **err)
{
	const struct run *run = open_plan->run;

	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if (!state_has_ended(job->state) &&
		    !journal_append(open_plan->journal, &(struct record){ RECORD_STOP, job->id },
				    FILE_CACHED, err))
			return false;
	}
	/* Feedback on a pull request would start a finished plan again. */
	if (run_finished(run) && !run_awaits_merge(run))
		return true;
	return record_hold(open_plan, true, err);
}

static bool resume_all(struct open_plan *open_plan, GError **err)
{
	const struct run *run = open_plan->run;

	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		const bool paused = job->state == STATE_STOPPED ||
				    (state_is_halted(job->state) && job->resumes);
		const char *id = job->id;
		/* A try goes on with its task, unless it was stopped while the others work. */
		if (job_is_try(job) && !tries_is_own_work(run, job))
			continue;
		if ((paused || job->state == STATE_QUEUED) && !lift_cap_for(open_plan, job, err))
			return false;
		if (paused &&
		    !journal_append(open_plan->journal, &(struct record){ RECORD_RESUME, id },
				    FILE_CACHED, err))
			return false;
	}
	return !run->stopped_by_person || run->discarded || record_hold(open_plan, false, err);
}

bool decide_plan(struct plan_set *plan_set, struct open_plan *open_plan,
		 const struct decision_request *request, GError **err)
{
	const struct run *run = open_plan->run;
	const enum decision decision = request->decision;

	if (request->actor == ACTOR_MODEL)
		return fail(err, ERR_WAITING, "only a person can decide about all of %s", run->id);
	if (decision == DECIDE_REJECT)
		return revise(plan_set, open_plan, request, err);
	if (decision == DECIDE_STOP && (!run->plan || !open_plan->rev))
		return journal_append(open_plan->journal, &(struct record){ RECORD_DISCARD },
				      FILE_DURABLE, err);
	if (decision == DECIDE_RESUME && !run->plan)
		return decide_job(plan_set, open_plan, request, err);
	if (!journal_lock(open_plan->journal, err))
		return false;

	bool ok;
	if (decision == DECIDE_STOP)
		ok = stop_all(open_plan, err);
	else
		ok = resume_all(open_plan, err);
	journal_unlock(open_plan->journal);
	return ok;
}
