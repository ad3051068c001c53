#include "run/decisions.h"

#include "base/text.h"
#include "git/checkout.h"
#include "sandbox/project_kinds.h"
#include "worker/catalog.h"

#define PREPARATION_FILE "preparation.json"

static const char *const preparation_keys[] = { "setup", "copyIgnored" };

static bool runs_commands(const struct plan *plan)
{
	for (const struct spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++)
		if (spec->run || spec->verify || spec->writes)
			return true;
	return false;
}

cJSON *decide_preparation(const struct workspace *w, const struct plan *plan, enum approver by)
{
	g_autofree char *path = workspace_path(w, PREPARATION_FILE);
	g_autoptr(GBytes) text = file_read(path, 1 << 20, NULL);
	g_autoptr(cJSON) remembered = text ? json_parse(span_of_bytes(text), NULL) : NULL;
	const bool configured =
		json_has(w->config->tree, "setup") || json_has(w->config->tree, "copyIgnored");
	const cJSON *source = configured ? w->config->tree : remembered;

	if (!runs_commands(plan))
		return cJSON_CreateObject();
	if (!source && by == APPROVED_BY_PERSON)
		return project_propose(w->root);

	cJSON *preparation = cJSON_CreateObject();
	for (size_t i = 0; i < COUNT(preparation_keys); i++)
		json_set_copy(preparation, preparation_keys[i],
			      json_get(source, preparation_keys[i]));
	return preparation;
}

static cJSON *terms_of(const struct workspace *w, const struct run *run, const struct plan *plan,
		       const struct approval *approval, GError **err)
{
	if (approval->by == APPROVED_EDIT)
		return cJSON_Duplicate(run->approval, true);

	g_autoptr(cJSON) terms = decide_preparation(w, plan, approval->by);
	json_merge(terms, approval->preparation);
	if (text_empty(json_string(terms, "setup")))
		json_set(terms, "setup", NULL);

	g_autofree char *path = workspace_path(w, PREPARATION_FILE);
	g_autofree char *text = json_print(terms);
	if (approval->by == APPROVED_BY_PERSON &&
	    (terms->child || cJSON_GetArraySize(approval->preparation)) &&
	    !file_save(path, span_of(text), FILE_CACHED, err))
		return NULL;
	g_autofree char *branch = runs_commands(plan) ? checkout_branch(w->root) : NULL;
	json_set_string(terms, "branch", branch);
	json_set_string(terms, "by", approval->by == APPROVED_BY_PERSON ? "person" : "policy");
	return g_steal_pointer(&terms);
}

static bool passes_gate(const struct workspace *w, const struct run *run, const struct plan *plan,
			const struct approval *approval, GError **err)
{
	g_autoptr(Roster) roster = roster_new(w->config);
	const struct job *planner = run_find(run, run->id);
	const char *why =
		ready_gate(w->config, plan, roster_other_agent(roster, plan), approval->consent);

	if (approval->rev && !text_is(approval->rev, plan->rev))
		return fail(err, ERR_CONFLICT,
			    "%s has changed since it was shown; 'status %s' shows it again",
			    run->id, run->id);
	if (approval->by == APPROVED_BY_PERSON && planner && planner->state <= STATE_RUNNING &&
	    planner->heard)
		return fail(err, ERR_CONFLICT,
			    "%s is being revised; wait for the planner, or stop it", run->id);
	if (!roster_check(roster, plan, err))
		return false;
	if (approval->by == APPROVED_BY_POLICY && !why && run->plan &&
	    (run->discarded || !text_is(json_string(run->approval, "by"), "policy")))
		why = "it changed after its approval";
	return approval->by != APPROVED_BY_POLICY || !why ||
	       fail(err, ERR_WAITING,
		    "%s waits for a person, since %s: 'dshboard approve %s', or i on the board",
		    run->id, why, run->id);
}

bool decide_approve(struct desk *desk, struct docket *docket, const struct approval *approval,
		    GError **err)
{
	const struct run *run = docket->run;
	const struct plan *plan = docket_current(desk, docket, err);

	if (!plan)
		return false;
	if (plan == run->plan && !run->discarded && !approval->preparation &&
	    (!approval->rev || text_is(approval->rev, plan->rev)))
		return true;
	cJSON *terms = passes_gate(desk->workspace, run, plan, approval, err)
			       ? terms_of(desk->workspace, run, plan, approval, err)
			       : NULL;
	if (!terms)
		return false;

	cJSON *record = record_new("approve", NULL);
	json_set(record, "terms", terms);
	if (approval->by == APPROVED_EDIT)
		json_set_bool(record, "edit", true);
	json_set(record, "plan", cJSON_CreateObjectReference(plan->json->child));
	for (const struct spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++)
		if (board_find(desk->plans->board, spec->id)->status == STATUS_DONE)
			json_push(record, "done", cJSON_CreateString(spec->id));
	const bool ok = journal_append(docket->journal, record, FILE_DURABLE, err);
	docket->run->voided &= !ok;
	return ok;
}

struct docket *decide_made(struct desk *desk, const struct origin *origin, GError **err)
{
	g_autofree char *name = journal_name(origin->id, origin->created_at);
	struct docket *docket = desk_named(desk, name);
	cJSON *record =
		json_object("e", "made", "createdAt", origin->created_at, "by", origin->by, NULL);

	return journal_append(docket->journal, record, FILE_CACHED, err) ? docket : NULL;
}

static bool say(struct docket *docket, const char *id, const char *text, enum actor actor,
		GError **err)
{
	cJSON *record = record_decision("say", id, actor);

	json_set_string(record, "text", text);
	return journal_append(docket->journal, record, FILE_DURABLE, err);
}

bool decide_ask(struct docket *docket, const char *id, enum duty duty, cJSON *spec,
		const char *note, GError **err)
{
	g_autoptr(cJSON) record =
		json_object("e", "ask", "job", id, "duty", duty_names[duty], NULL);
	bool ok = journal_lock(docket->journal, err);
	const struct job *job = run_find(docket->run, id);

	json_set(record, "spec", spec);
	if (ok && !(job && job->state <= STATE_RUNNING))
		ok = journal_append(docket->journal, g_steal_pointer(&record), FILE_DURABLE, err);
	ok = ok && (!note || say(docket, id, note, ACTOR_PERSON, err));
	journal_unlock(docket->journal);
	return ok;
}

struct job *decide_find(const struct docket *docket, const char *id, GError **err)
{
	const struct run *run = docket->run;
	struct job *job = run_find(run, id);

	if (run->problem)
		return fail_null(err, ERR_FAILED, "cannot go on with %s: %s", run->id,
				 run->problem);
	if (!job && text_is(id, run->id))
		return fail_null(err, ERR_FAILED,
				 "%s was not made by a planner; name one of its tasks", id);
	return job ? job
		   : fail_null(err, ERR_WAITING, "%s has not been started: %s waits for approval",
			       id, run->id);
}

bool decide_allowed(const struct desk *desk, const struct docket *docket,
		    const struct decision_request *request, GError **err)
{
	g_autoptr(Desk) open = NULL;
	g_autoptr(GPtrArray) runs = g_ptr_array_new();

	/* A model's request may release a task of any plan, so the gate has to see them all. */
	if (request->actor == ACTOR_MODEL) {
		open = desk_new(desk->workspace, DESK_OPEN);
		desk_update(open, desk->plans->board);
		for (guint i = 0; i < open->dockets->len; i++)
			g_ptr_array_add(runs, desk_at(open, i)->run);
	}
	struct gate_request asked = { .actor = request->actor,
				      .decision = request->decision,
				      .id = request->id,
				      .board = desk->plans->board,
				      .open_runs = runs };
	if (docket) {
		const struct task *card = board_find(asked.board, request->id);
		asked.run = docket->run;
		asked.job =
			card ? docket_card_job(docket, card) : run_find(docket->run, request->id);
	}
	return gate_allows(&asked, err);
}

/* The writers whose work a reviewer judged; where there are none, all that it depends on. */
static GPtrArray *judged_ids(const struct run *run, const struct job *reviewer)
{
	g_autoptr(GPtrArray) ancestors = run_ancestors(run, reviewer);
	g_autoptr(GPtrArray) writers = g_ptr_array_new();
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *job = ancestors->pdata[i];
		if (!job->spec->run && !job->by_hand && !job->landing)
			g_ptr_array_add(job->spec->writes ? writers : others, (char *)job->id);
	}
	return g_ptr_array_ref(writers->len ? writers : others);
}

static bool forward_findings(const struct desk *desk, struct docket *docket,
			     const struct job *reviewer, const struct decision_request *request,
			     GError **err)
{
	const cJSON *report = json_get(reviewer->result, "report");
	g_auto(GStrv) findings = json_texts(json_get(report, "findings"));
	g_autofree char *list = g_strjoinv("\n- ", findings);
	g_autofree char *text = g_strstrip(g_strdup_printf(
		"The reviewer asks for changes: %s%s%s\n%s", json_string(report, "summary"),
		*list ? "\n- " : "", list, text_or(request->note, "")));
	g_autoptr(GPtrArray) targets = judged_ids(docket->run, reviewer);

	if (!targets->len)
		return say(docket, reviewer->id, text_or(request->note, text), request->actor, err);
	for (guint i = 0; i < targets->len; i++) {
		const struct decision_request forward = { request->actor, DECIDE_FORWARD,
							  targets->pdata[i] };
		if (!decide_allowed(desk, docket, &forward, err))
			return false;
	}
	for (guint i = 0; i < targets->len; i++)
		if (!say(docket, targets->pdata[i], text, request->actor, err))
			return false;
	return true;
}

static bool reject(const struct desk *desk, struct docket *docket, const struct job *job,
		   const struct decision_request *request, GError **err)
{
	if (job_asks_for_changes(job))
		return forward_findings(desk, docket, job, request, err);
	if (text_empty(request->note))
		return fail(err, ERR_USAGE, "say what is wrong: reject %s NOTE", job->id);

	g_autofree char *text = g_strconcat(
		"Your result was sent back. Mend this, then report again:\n", request->note, NULL);
	return say(docket, job->id, job->spec->run ? request->note : text, request->actor, err);
}

bool decide_allow(struct docket *docket, GError **err)
{
	cJSON *record = record_new("allow", NULL);

	json_set_int(record, "from", usage_tokens(&docket->run->usage));
	return journal_append(docket->journal, record, FILE_CACHED, err);
}

/* Only a pause at the cap is lifted; what was merely stopped goes on under the same cap. */
static bool lift_cap_for(struct docket *docket, const struct job *job, GError **err)
{
	const bool spent = ready_allowance(docket->journal->workspace->config, docket->run) <= 0;

	if (job->at_token_cap || (spent && !job->spec->run))
		return decide_allow(docket, err);
	return true;
}

static bool resume(struct docket *docket, const struct job *job, GError **err)
{
	const char *id = job->id;
	const bool has_answered =
		!job->resumes && !job->spec->run && job->state != STATE_QUEUED && job->result;

	/* One that has answered needs a word to answer again. */
	if (has_answered)
		return say(docket, id, "Try again, then report.", ACTOR_PERSON, err);
	return lift_cap_for(docket, job, err) &&
	       journal_append(docket->journal, record_new("resume", id), FILE_DURABLE, err);
}

static bool dispatch(struct docket *docket, const struct job *job,
		     const struct decision_request *request, GError **err)
{
	const bool force = request->decision == DECIDE_FORCE;

	/* It is queued already, and a model must not take it past the limit on waiting results. */
	if (request->actor == ACTOR_MODEL && job_is_unstarted(job) && !force)
		return true;

	cJSON *record = record_decision("dispatch", job->id, request->actor);
	json_set_bool(record, "force", force);
	return journal_append(docket->journal, record, FILE_DURABLE, err);
}

static bool decide_locked(const struct desk *desk, struct docket *docket,
			  const struct decision_request *request, GError **err)
{
	const struct job *job = decide_find(docket, request->id, err);

	if (!job || !decide_allowed(desk, docket, request, err))
		return false;
	switch (request->decision) {
	case DECIDE_SAY:
		return say(docket, job->id, request->note, request->actor, err);
	case DECIDE_REJECT:
		return reject(desk, docket, job, request, err);
	case DECIDE_STOP:
		return journal_append(docket->journal,
				      record_decision("stop", job->id, request->actor),
				      FILE_DURABLE, err);
	case DECIDE_RESUME:
		return resume(docket, job, err);
	case DECIDE_DISPATCH:
	case DECIDE_FORCE:
		return dispatch(docket, job, request, err);
	default:
		g_error("decision %d has no record", request->decision);
	}
}

bool decide_job(const struct desk *desk, struct docket *docket,
		const struct decision_request *request, GError **err)
{
	const bool ok = decide_find(docket, request->id, err) &&
			journal_lock(docket->journal, err) &&
			decide_locked(desk, docket, request, err);

	journal_unlock(docket->journal);
	return ok;
}

static bool revise(struct desk *desk, struct docket *docket, const struct decision_request *request,
		   GError **err)
{
	const char *note = request->note;
	const struct run *run = docket->run;
	const struct job *planner = run_find(run, run->id);
	const struct plan *plan = docket_current(desk, docket, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	if (text_empty(note))
		return fail(err, ERR_USAGE, "say what to change: reject %s NOTE", run->id);
	if (run->results || run->counts[STATE_RUNNING])
		return fail(err, ERR_CONFLICT, "%s has started; edit its tasks, or plan a new goal",
			    run->id);
	if (plan && (!planner || !text_is(json_string(planner->result, "rev"), plan->rev))) {
		json_append(
			g_string_append(text,
					"The plan's tasks are now these; use their keys as ids: "),
			json_get(plan->json, "tasks"));
		g_string_append(text, "\n\n");
	}
	g_string_append_printf(text, "Revise the plan, and give it again whole:\n%s", note);
	if (planner && !run->discarded)
		return decide_job(desk, docket,
				  &(struct decision_request){ request->actor, DECIDE_SAY, run->id,
							      text->str },
				  err);
	cJSON *spec = planner ? cJSON_Duplicate(planner->spec->json, true)
			      : json_object("title", "Revise the plan", "prompt",
					    plan ? text_or(plan->goal, plan->summary) : note, NULL);
	return decide_ask(docket, run->id, DUTY_PLANNER, spec, text->str, err);
}

static bool record_hold(struct docket *docket, bool held, GError **err)
{
	cJSON *record = record_new("hold", NULL);

	json_set_bool(record, "held", held);
	return journal_append(docket->journal, record, FILE_DURABLE, err);
}

static bool stop_all(struct docket *docket, GError **err)
{
	const struct run *run = docket->run;

	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if (job->state <= STATE_RUNNING &&
		    !journal_append(docket->journal, record_new("stop", job->id), FILE_CACHED, err))
			return false;
	}
	return run_finished(run) || record_hold(docket, true, err);
}

static bool resume_all(struct docket *docket, GError **err)
{
	const struct run *run = docket->run;

	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		const bool paused = job->state == STATE_STOPPED ||
				    (state_is_halted(job->state) && job->resumes);
		const char *id = job->id;
		if ((paused || job->state == STATE_QUEUED) && !lift_cap_for(docket, job, err))
			return false;
		if (paused &&
		    !journal_append(docket->journal, record_new("resume", id), FILE_CACHED, err))
			return false;
	}
	return !run->stopped_by_person || run->discarded || record_hold(docket, false, err);
}

bool decide_plan(struct desk *desk, struct docket *docket, const struct decision_request *request,
		 GError **err)
{
	const struct run *run = docket->run;
	const enum decision decision = request->decision;

	if (request->actor == ACTOR_MODEL)
		return fail(err, ERR_WAITING, "only a person can decide about all of %s", run->id);
	if (decision == DECIDE_REJECT)
		return revise(desk, docket, request, err);
	if (decision == DECIDE_STOP && (!run->plan || !docket->rev))
		return journal_append(docket->journal, record_new("discard", NULL), FILE_DURABLE,
				      err);
	if (decision == DECIDE_RESUME && !run->plan)
		return decide_job(desk, docket, request, err);
	if (!journal_lock(docket->journal, err))
		return false;

	const bool ok = decision == DECIDE_STOP ? stop_all(docket, err) : resume_all(docket, err);
	journal_unlock(docket->journal);
	return ok;
}
