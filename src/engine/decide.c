#include "engine/decide.h"

#include "base/text.h"
#include "worker/checkout.h"
#include "worker/projects.h"
#include "worker/roster.h"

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
			    "%s has changed since it was shown; look at it again", run->id);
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

static bool say(struct docket *docket, const char *id, const char *text, GError **err)
{
	return journal_append(docket->journal,
			      json_object("e", "say", "job", id, "text", text, NULL), FILE_DURABLE,
			      err);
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
	ok = ok && (!note || say(docket, id, note, err));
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

static bool asks_for_changes(const struct job *job)
{
	return job->duty == DUTY_TASK && job->state == STATE_BLOCKED &&
	       text_is(json_string(json_get(job->result, "report"), "status"), "changes_requested");
}

/* To the writers whose work it judged; where there are none, to all that it depends on. */
static bool forward_findings(struct docket *docket, const struct job *reviewer, const char *note,
			     GError **err)
{
	const cJSON *report = json_get(reviewer->result, "report");
	g_auto(GStrv) findings = json_texts(json_get(report, "findings"));
	g_autofree char *list = g_strjoinv("\n- ", findings);
	g_autofree char *text = g_strstrip(g_strdup_printf(
		"The reviewer asks for changes: %s%s%s\n%s", json_string(report, "summary"),
		*list ? "\n- " : "", list, text_or(note, "")));
	g_autoptr(GPtrArray) ancestors = run_ancestors(docket->run, reviewer);
	g_autoptr(GPtrArray) writers = g_ptr_array_new();
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *job = ancestors->pdata[i];
		if (!job->spec->run && !job->by_hand && !job->landing)
			g_ptr_array_add(job->spec->writes ? writers : others, (char *)job->id);
	}
	const GPtrArray *targets = writers->len ? writers : others;
	if (!targets->len)
		return say(docket, reviewer->id, text_or(note, text), err);
	for (guint i = 0; i < targets->len; i++)
		if (!say(docket, targets->pdata[i], text, err))
			return false;
	return true;
}

static bool reject(struct docket *docket, const struct job *job, const char *note, GError **err)
{
	if (asks_for_changes(job))
		return forward_findings(docket, job, note, err);
	if (job->state <= STATE_RUNNING || job->state == STATE_PASSED)
		return fail(err, ERR_FAILED, "%s is %s, so there is nothing to send back", job->id,
			    state_names[job->state]);
	if (text_empty(note))
		return fail(err, ERR_USAGE, "say what is wrong: reject %s NOTE", job->id);

	g_autofree char *text = g_strconcat(
		"Your result was sent back. Mend this, then report again:\n", note, NULL);
	return say(docket, job->id, job->spec->run ? note : text, err);
}

bool decide_allow(struct docket *docket, GError **err)
{
	cJSON *record = record_new("allow", NULL);

	json_set_int(record, "from", usage_tokens(&docket->run->usage));
	return journal_append(docket->journal, record, FILE_CACHED, err);
}

static bool is_capped(const struct docket *docket, const struct job *job)
{
	return ready_allowance(docket->journal->workspace->config, docket->run) <= 0 ||
	       (job->reason && strstr(job->reason, "maxPlanTokens"));
}

static bool resume(struct docket *docket, const struct job *job, GError **err)
{
	const char *id = job->id;

	if (job->state == STATE_RUNNING || job->state == STATE_REVIEW || job->state == STATE_PASSED)
		return fail(err, ERR_FAILED, "%s is %s, so there is nothing to resume", id,
			    state_names[job->state]);
	/* One that has answered needs a word to answer again. */
	if (!job->resumes && !job->spec->run && job->state != STATE_QUEUED && job->result)
		return say(docket, id, "Try again, then report.", err);
	return (!is_capped(docket, job) || decide_allow(docket, err)) &&
	       journal_append(docket->journal, record_new("resume", id), FILE_DURABLE, err);
}

static bool dispatch(struct docket *docket, const struct job *job, enum decision decision,
		     GError **err)
{
	const struct job *blocker = run_blocker(docket->run, job);

	if (job->state == STATE_RUNNING)
		return fail(err, ERR_CONFLICT, "%s is running; stop it first", job->id);
	if (blocker && decision != DECIDE_FORCE)
		return fail(err, ERR_WAITING,
			    "cannot start %s: waiting for %s; %s %s first, or use --force", job->id,
			    blocker->id, blocker->state == STATE_REVIEW ? "accept" : "finish",
			    blocker->id);

	cJSON *record = record_new("dispatch", job->id);
	json_set_bool(record, "force", decision == DECIDE_FORCE);
	return journal_append(docket->journal, record, FILE_DURABLE, err);
}

static bool decide_locked(struct docket *docket, const char *id, enum decision decision,
			  const char *note, GError **err)
{
	const struct job *job = decide_find(docket, id, err);

	if (!job)
		return false;
	if (job->landing)
		return fail(err, ERR_CONFLICT,
			    "%s is being brought into the checkout; 'accept %s' finishes that", id,
			    id);
	if (docket->run->discarded && decision != DECIDE_STOP)
		return fail(err, ERR_WAITING, "%s was stopped; approve it again first",
			    docket->run->id);
	switch (decision) {
	case DECIDE_SAY:
		if (job->spec->run)
			return fail(err, ERR_FAILED,
				    "%s is a command and cannot be spoken to; 'dispatch %s' runs "
				    "it again",
				    id, id);
		return say(docket, id, note, err);
	case DECIDE_REJECT:
		return reject(docket, job, note, err);
	case DECIDE_STOP:
		if (job->state == STATE_PASSED)
			return fail(err, ERR_FAILED, "%s has passed, so there is nothing to stop",
				    id);
		return journal_append(docket->journal, record_new("stop", id), FILE_DURABLE, err);
	case DECIDE_RESUME:
		return resume(docket, job, err);
	default:
		return dispatch(docket, job, decision, err);
	}
}

bool decide_job(struct docket *docket, const char *job, enum decision decision, const char *note,
		GError **err)
{
	const bool ok = decide_find(docket, job, err) && journal_lock(docket->journal, err) &&
			decide_locked(docket, job, decision, note, err);

	journal_unlock(docket->journal);
	return ok;
}

static bool revise(struct desk *desk, struct docket *docket, const char *note, GError **err)
{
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
		return decide_job(docket, run->id, DECIDE_SAY, text->str, err);
	cJSON *spec = planner ? cJSON_Duplicate(planner->spec->json, true)
			      : json_object("title", "Revise the plan", "prompt",
					    plan ? text_or(plan->goal, plan->summary) : note, NULL);
	return decide_ask(docket, run->id, DUTY_PLANNER, spec, text->str, err);
}

static bool decide_all(struct docket *docket, enum decision decision, GError **err)
{
	const struct run *run = docket->run;

	if (decision == DECIDE_RESUME && !decide_allow(docket, err))
		return false;
	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		const bool paused =
			job->state == STATE_STOPPED || (job->state > STATE_REVIEW && job->resumes);
		if (decision == DECIDE_STOP ? job->state <= STATE_RUNNING : paused)
			if (!journal_append(docket->journal,
					    record_new(decision == DECIDE_STOP ? "stop" : "resume",
						       job->id),
					    FILE_CACHED, err))
				return false;
	}
	return true;
}

bool decide_plan(struct desk *desk, struct docket *docket, enum decision decision, const char *note,
		 GError **err)
{
	const struct run *run = docket->run;

	if (decision == DECIDE_REJECT)
		return revise(desk, docket, note, err);
	if (decision == DECIDE_STOP && (!run->plan || !docket->rev))
		return journal_append(docket->journal, record_new("discard", NULL), FILE_DURABLE,
				      err);
	if (decision == DECIDE_RESUME && !run->plan)
		return decide_job(docket, run->id, decision, note, err);

	const bool ok = journal_lock(docket->journal, err) && decide_all(docket, decision, err);
	journal_unlock(docket->journal);
	return ok;
}
