#include "plan/gate.h"

#include "base/text.h"
#include "plan/result.h"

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
	return decision == DECIDE_MARK_DONE || decision == DECIDE_MOVE || decision == DECIDE_REMOVE;
}

static bool starts_work(enum decision decision)
{
	return decision == DECIDE_SAY || decision == DECIDE_REJECT || decision == DECIDE_FORWARD ||
	       decision == DECIDE_RESUME || decision == DECIDE_DISPATCH || decision == DECIDE_FORCE;
}

static bool refuse_while_running(const struct job *job, GError **err)
{
	if (job->state == STATE_RUNNING)
		return fail(err, ERR_CONFLICT, "%s is running; stop it first", job->id);
	return true;
}

static bool can_dispatch(const struct gate_request *r, GError **err)
{
	const struct job *blocker = run_blocker(r->run, r->job);

	if (!refuse_while_running(r->job, err))
		return false;
	if (!blocker || r->decision == DECIDE_FORCE)
		return true;
	return fail(err, ERR_WAITING,
		    "cannot start %s: waiting for %s; %s %s first, or use --force", r->id,
		    blocker->id, blocker->state == STATE_REVIEW ? "accept" : "finish", blocker->id);
}

static bool can_move(const struct gate_request *r, GError **err)
{
	const struct job *job = r->job;

	if (job->state == STATE_REVIEW)
		return fail(err, ERR_WAITING,
			    "%s has a result that waits in review; accept or reject it", job->id);
	if (!refuse_while_running(job, err))
		return false;
	if (r->decision == DECIDE_MARK_DONE || job->by_hand || job_is_unstarted(job))
		return true;
	return fail(err, ERR_CONFLICT,
		    "%s is %s, and its column follows that; 'dispatch %s' runs it again", job->id,
		    state_names[job->state], job->id);
}

static bool refuse_in_state(const struct job *job, const char *consequence, GError **err)
{
	return fail(err, ERR_FAILED, "%s is %s, so there is %s", job->id, state_names[job->state],
		    consequence);
}

/* These rules hold for everybody. */
static bool fits_state(const struct gate_request *r, GError **err)
{
	const struct job *job = r->job;

	switch (r->decision) {
	case DECIDE_SAY:
		if (job->spec->run)
			return fail(err, ERR_FAILED,
				    "%s is a command and cannot be spoken to; 'dispatch %s' runs "
				    "it again",
				    job->id, job->id);
		return true;
	case DECIDE_REJECT:
		if (job->state != STATE_REVIEW && !state_is_halted(job->state))
			return refuse_in_state(job, "nothing to send back", err);
		return true;
	case DECIDE_FORWARD:
		return true;
	case DECIDE_STOP:
		if (job->state == STATE_PASSED)
			return fail(err, ERR_FAILED, "%s has passed, so there is nothing to stop",
				    job->id);
		return true;
	case DECIDE_RESUME:
		if (job->state != STATE_QUEUED && !state_is_halted(job->state))
			return refuse_in_state(job, "nothing to resume", err);
		return true;
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return can_dispatch(r, err);
	case DECIDE_ACCEPT:
	case DECIDE_ADVISE:
	case DECIDE_EDIT_RESULT:
		if (job->state != STATE_REVIEW)
			return refuse_in_state(job, "no result that waits in review", err);
		return true;
	case DECIDE_MARK_DONE:
	case DECIDE_MOVE:
		return can_move(r, err);
	case DECIDE_REMOVE:
		return refuse_while_running(job, err);
	}
	return true;
}

static bool fits_run(const struct gate_request *r, GError **err)
{
	const bool starts_or_stops = starts_work(r->decision) || r->decision == DECIDE_STOP;

	if (r->job->landing && starts_or_stops)
		return fail(err, ERR_CONFLICT,
			    "%s is being brought into the checkout; 'accept %s' finishes that",
			    r->id, r->id);
	if (r->run->discarded && starts_work(r->decision))
		return fail(err, ERR_WAITING, "%s was stopped; approve it again first", r->run->id);
	return true;
}

static void add_waiter(GHashTable *waiters, const char *id, struct job *waiter)
{
	if (!g_hash_table_contains(waiters, id))
		g_hash_table_insert(waiters, (char *)id, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(waiters, id), waiter);
}

/* For each task's id, the jobs that wait for it, in its own plan or in another. */
static GHashTable *index_waiters(const GPtrArray *runs)
{
	GHashTable *waiters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						    (GDestroyNotify)g_ptr_array_unref);
	const cJSON *outside;

	for (guint r = 0; r < runs->len; r++) {
		const struct run *run = runs->pdata[r];
		for (guint t = 0; t < run->tasks && !run->discarded; t++) {
			struct job *job = run_job(run, t);
			for (guint i = 0; i < job->spec->deps->len; i++)
				add_waiter(waiters,
					   run_job(run, plan_index(job->spec->deps, i))->id, job);
			cJSON_ArrayForEach(outside, job->spec->waits_for)
				add_waiter(waiters, outside->valuestring, job);
		}
	}
	return waiters;
}

/* Dispatching a task of a plan that has not been started starts all of that plan. */
static GPtrArray *tasks_affected(const struct gate_request *r)
{
	GPtrArray *ids = g_ptr_array_new();

	g_ptr_array_add(ids, (char *)r->id);
	if (!r->run || (r->job && !r->run->voided))
		return ids;
	for (size_t row = 0; row < board_rows(r->board); row++) {
		const struct row_summary *summary = board_row_summary(r->board, row);
		if (summary && text_is(summary->plan, r->run->id))
			g_ptr_array_add(ids, (char *)board_id_at(r->board, row));
	}
	return ids;
}

/* A task with the network that waits for the request's task, directly or not, or NULL. */
static const struct job *network_job_downstream(const struct gate_request *r)
{
	g_autoptr(GHashTable) waiters = index_waiters(r->open_runs);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = tasks_affected(r);

	for (guint next = 0; next < queue->len; next++) {
		const GPtrArray *jobs = g_hash_table_lookup(waiters, queue->pdata[next]);
		for (guint i = 0; jobs && i < jobs->len; i++) {
			struct job *job = jobs->pdata[i];
			if (is_pending_network_job(job))
				return job;
			if (g_hash_table_add(seen, job))
				g_ptr_array_add(queue, (char *)job->id);
		}
	}
	return NULL;
}

static bool releases_no_network_job(const struct gate_request *r, GError **err)
{
	const struct job *waiter = network_job_downstream(r);

	if (!waiter)
		return true;
	return fail(err, ERR_WAITING,
		    "%s has the network and waits for %s; only a person can release it", waiter->id,
		    r->id);
}

static bool leaves_person_in_charge(const struct gate_request *r, GError **err)
{
	const struct job *job = r->job;
	const bool forgets_conversation =
		r->decision == DECIDE_DISPATCH || r->decision == DECIDE_FORCE;

	if (r->run && r->run->stopped_by_person)
		return fail(err, ERR_WAITING, "a person stopped %s; only a person can start it",
			    r->run->id);
	if (!job)
		return true;
	if (job->stopped_by_person)
		return fail(err, ERR_WAITING, "a person stopped %s; only a person can start it",
			    job->id);
	if (job->by_hand)
		return fail(err, ERR_WAITING,
			    "a person marked %s done; only a person can start it again", job->id);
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

static bool model_may_start(const struct gate_request *r, GError **err)
{
	const struct job *job = r->job;

	if (!leaves_person_in_charge(r, err))
		return false;
	/* An approved task that has not begun starts in its turn, whoever asks. */
	if (job && !r->run->voided && r->decision == DECIDE_DISPATCH && job_is_unstarted(job))
		return true;
	if (job && spec_has_network(job->spec))
		return fail(err, ERR_WAITING,
			    "%s has the network; only a person can run it again or out of turn",
			    job->id);
	return releases_no_network_job(r, err);
}

static bool model_may(const struct gate_request *r, GError **err)
{
	const struct task *card = board_find(r->board, r->id);

	switch (r->decision) {
	case DECIDE_SAY:
	case DECIDE_STOP:
		/* A word to a task's worker could answer what it asked a person. */
		if (!r->job || r->job->kind != JOB_SUBAGENT)
			return fail(err, ERR_WAITING, "only a person can speak to or stop %s",
				    r->id);
		return r->decision == DECIDE_STOP || leaves_person_in_charge(r, err);
	case DECIDE_FORWARD:
		if (r->job->question)
			return fail(err, ERR_WAITING, "%s waits for a person's answer", r->id);
		return model_may_start(r, err);
	case DECIDE_REJECT:
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return model_may_start(r, err);
	case DECIDE_RESUME:
	case DECIDE_ACCEPT:
	case DECIDE_EDIT_RESULT:
		return fail(err, ERR_WAITING, "only a person can decide that about %s", r->id);
	case DECIDE_ADVISE:
		return true;
	case DECIDE_MARK_DONE:
		if (r->run)
			return fail(err, ERR_WAITING,
				    "%s is in plan %s; only a person can mark it done by hand",
				    r->id, r->run->id);
		return releases_no_network_job(r, err);
	case DECIDE_MOVE:
		if (r->run && card && card->status == STATUS_DONE)
			return fail(err, ERR_WAITING,
				    "%s is done in plan %s; only a person can open it again", r->id,
				    r->run->id);
		return true;
	case DECIDE_REMOVE:
		if (r->job && r->job->state == STATE_REVIEW)
			return fail(err, ERR_WAITING, "%s has a result that waits for a person",
				    r->id);
		return true;
	}
	return true;
}

bool gate_allows(const struct gate_request *request, GError **err)
{
	const enum decision decision = request->decision;
	const bool approved = request->job && request->job->state != STATE_DRAFT;
	const bool asks_for_approval = decision == DECIDE_DISPATCH || decision == DECIDE_FORCE;

	if (!approved && !asks_for_approval && !is_about_card(decision))
		return fail(err, ERR_WAITING, "%s has not been started", request->id);
	if (approved && !(fits_run(request, err) && fits_state(request, err)))
		return false;
	return request->actor != ACTOR_MODEL || model_may(request, err);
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
