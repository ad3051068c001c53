#include "ops/status.h"

#include "base/text.h"
#include "ops/check_offer.h"
#include "ops/viewing.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "plan/report_json.h"
#include "run/approval.h"
#include "run/approve_plan.h"
#include "worker/catalog.h"

#define DETAIL_INDENT 17 /* under a task's title */

static cJSON *status_usage_json(const struct usage *usage)
{
	cJSON *json = cJSON_CreateObject();

	json_set_int(json, "prompt", usage->prompt);
	json_set_int(json, "cached", usage->cached);
	if (usage->cache_written)
		json_set_int(json, "cacheWritten", usage->cache_written);
	json_set_int(json, "output", usage->output);
	json_set_bool(json, "estimated", usage->estimated);
	if (usage->cost > 0)
		json_set(json, "cost", cJSON_CreateNumber(usage->cost));
	return json;
}

cJSON *status_job_json(const struct overview *overview, const struct plan_summary *plan,
		       const struct job *job)
{
	g_autofree char *reason = overview_reason(overview, plan, job);
	const struct report *report = job_report(job);
	cJSON *json = json_object(
		"id", job->id, "key", job->spec->key, "title", job->spec->title, "role",
		job->kind == JOB_TASK ? spec_role_name(job->spec) : job_kind_names[job->kind],
		"state", state_names[job->state], NULL);

	json_set_int(json, "attempts", job->attempts);
	json_set(json, "reason", reason ? cJSON_CreateString(reason) : cJSON_CreateNull());
	json_set(json, "report", report ? report_json(report) : cJSON_CreateNull());
	json_set_int(json, "tokens", usage_tokens(&job->usage));
	json_set(json, "usage", status_usage_json(&job->usage));
	if (job_pull(job))
		json_set(json, "pullRequest", pull_public_json(job_pull(job)));
	return json;
}

static cJSON *json_without_jobs(const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	cJSON *json = json_object("id", run->id, "status", plan_status_names[plan->status],
				  "summary", plan->summary, "problem", plan->problem, "rev",
				  run->plan ? run->plan->rev : NULL, NULL);

	json_set_string(json, "question", run_question(run));
	json_set_string(json, "answer", planner_answer(run_find(run, run->id)));
	json_set_int(json, "tokens", usage_tokens(&run->usage));
	json_set(json, "usage", status_usage_json(&run->usage));
	return json;
}

/* As a tree, the entries of a large plan would take more memory than the plan itself. */
static cJSON *printed_task(const struct overview *overview, const struct plan_summary *plan,
			   const struct job *job)
{
	g_autoptr(cJSON) json = status_job_json(overview, plan, job);
	g_autofree char *text = json_print(json);

	return cJSON_CreateRaw(text);
}

cJSON *status_parse_task(const cJSON *entry)
{
	return json_parse(span_of(entry->valuestring), NULL);
}

/* {id, status, summary, question, answer, tokens, usage, tasks, aides} */
static cJSON *status_json(const struct overview *overview, const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	cJSON *json = json_without_jobs(plan);
	cJSON *tasks = cJSON_CreateArray();

	json_set(json, "tasks", tasks);
	for (guint i = 0; i < run->jobs->len; i++) {
		if (i < run->tasks)
			cJSON_AddItemToArray(tasks, printed_task(overview, plan, run_job(run, i)));
		else
			json_push(json, "aides", status_job_json(overview, plan, run_job(run, i)));
	}
	return json;
}

static cJSON *json_for_session(const struct overview *overview, const struct plan_summary *plan,
			       const struct session *session)
{
	if (session->prints_only_text)
		return json_without_jobs(plan);
	return status_json(overview, plan);
}

static void append_spending(GString *out, const struct usage *usage)
{
	g_autofree char *all = text_count(usage_tokens(usage));
	g_autofree char *cached = text_count(usage->cached);
	g_autofree char *output = text_count(usage->output);

	if (usage_tokens(usage))
		g_string_append_printf(out, "  %s%s tokens (%s cached, %s out)",
				       usage->estimated ? "~" : "", all, cached, output);
	if (usage->cost > 0)
		g_string_append_printf(out, ", cost %.4f", usage->cost);
}

static void append_line(GString *out, const char *text)
{
	if (text_empty(text))
		return;

	g_autofree char *line = text_clean(text, TEXT_LINE);
	g_string_append_printf(out, "%*s%s\n", DETAIL_INDENT, "", line);
}

/* An item's further lines stand under its first, so that none can pass for another item. */
static void append_item(GString *out, int indent, const char *label, const char *item)
{
	g_autofree char *lead = text_clean(label, TEXT_LINE);
	g_auto(GStrv) lines = g_strsplit(item, "\n", -1);
	const int margin = indent + text_width(lead) + 2;

	g_string_append_printf(out, "%*s%s: %s\n", indent, "", lead, text_or(*lines, ""));
	for (guint i = 1; *lines && lines[i]; i++)
		g_string_append_printf(out, "%*s%s\n", margin, "", lines[i]);
}

/* Takes `lines`. */
static void append_approval(GString *out, int indent, GArray *lines)
{
	for (guint i = 0; i < lines->len; i++) {
		const struct approval_line *line = &g_array_index(lines, struct approval_line, i);
		for (char **item = line->items; *item; item++)
			append_item(out, indent, line->label, *item);
	}
	g_array_unref(lines);
}

static bool awaits_approval(const struct plan_summary *plan)
{
	return plan->run->plan && (plan->run->counts[STATE_DRAFT] || plan->run->voided);
}

static void append_job(GString *out, const struct worker_catalog *catalog,
		       const struct overview *overview, const struct plan_summary *plan,
		       const struct job *job)
{
	g_autofree char *reason = overview_reason(overview, plan, job);
	g_autofree char *title = text_clean(job->spec->title, TEXT_LINE);

	g_string_append_printf(out, "  %-6s %-7s %s", job->id, state_names[job->state], title);
	append_spending(out, &job->usage);
	g_string_append_c(out, '\n');
	if (job->state != STATE_DRAFT)
		append_line(out, reason);
	if (job_pull(job))
		append_line(out, job_pull(job)->url);
	/* An approval covers tasks that have run, too, since they may be run again. */
	if (job->kind != JOB_TASK || !awaits_approval(plan))
		return;
	if (job->spec->role != AS_NONE)
		append_item(out, DETAIL_INDENT, "role", task_role_names[job->spec->role]);
	append_approval(out, DETAIL_INDENT, approval_task_lines(catalog, job->spec));
	append_approval(out, DETAIL_INDENT,
			approval_allowed_host_lines(catalog, job->spec, overview->host_answers));
}

static void append_head(GString *out, const struct plan_summary *plan)
{
	g_autofree char *summary = text_clean(plan->summary, TEXT_LINE);

	g_string_append_printf(out, "%s %s (%u/%u) %s", plan->run->id, plan_status_words(plan),
			       plan->run->counts[STATE_PASSED], plan->run->tasks, summary);
	append_spending(out, &plan->run->usage);
	g_string_append_c(out, '\n');
}

static void append_planner_words(GString *out, const struct run *run)
{
	const char *answer = planner_answer(run_find(run, run->id));

	if (run_question(run)) {
		append_item(out, 2, "question", run_question(run));
		g_string_append_printf(out, "Answer with 'dshboard say %s TEXT'.\n", run->id);
	} else if (answer) {
		append_item(out, 2, "answer", answer);
	}
}

static bool is_listed(const struct run *run, const struct job *job)
{
	if (job_is_try(job))
		return tries_is_own_work(run, job) && tries_task(run, job)->state != STATE_DRAFT;
	return job->kind == JOB_TASK || job->state != STATE_PASSED;
}

static void show_tasks(const struct overview *overview, const struct plan_summary *plan,
		       const struct session *session, struct reply *reply)
{
	const struct workspace *workspace = session->workspace;
	const struct run *run = plan->run;
	g_autoptr(WorkerCatalog) catalog = catalog_new(workspace->config);

	reply->json = json_for_session(overview, plan, session);
	append_head(reply->text, plan);
	for (guint i = 0; i < run->jobs->len; i++)
		if (is_listed(run, run_job(run, i)))
			append_job(reply->text, catalog, overview, plan, run_job(run, i));
	append_planner_words(reply->text, run);
	if (plan->problem)
		g_string_append_printf(reply->text, "%s\n", plan->problem);
	if (!awaits_approval(plan))
		return;

	viewing_note(session, run, run->id, run->plan->rev);
	append_approval(reply->text, 2, approval_plan_lines(run->plan));
	if (json_has(run->plan->json, "parallelWrites"))
		append_item(reply->text, 2, "writers",
			    run->plan->parallel_writes
				    ? "in parallel, where their scopes are disjoint"
				    : "one at a time");
}

/* Adds the terms that an approval covers beside the plan itself. */
static void show_shared_terms(const struct run *run, const struct session *session,
			      struct reply *reply)
{
	cJSON *preparation = decide_preparation(session->workspace, run->plan);

	json_set(reply->json, "preparation", preparation);
	append_approval(reply->text, 2, approval_preparation_lines(preparation));
	append_approval(reply->text, 2, check_offer_show(session, run, reply));
}

void status_show_plan(const struct work_status *status, const struct session *session,
		      struct reply *reply)
{
	show_tasks(status->overview, status->plan, session, reply);
	if (awaits_approval(status->plan))
		show_shared_terms(status->plan->run, session, reply);
}

void status_show_plans(const struct overview *overview, const GPtrArray *ids,
		       const struct session *session, struct reply *reply, cJSON *list)
{
	const struct run *widest = NULL;
	cJSON *widest_json = NULL;

	for (guint i = 0; i < ids->len; i++) {
		const struct plan_summary *plan = overview_plan(overview, ids->pdata[i]);
		if (!plan)
			continue;
		show_tasks(overview, plan, session, reply);
		if (awaits_approval(plan) &&
		    (!widest || approval_asks_more(plan->run->plan, widest->plan))) {
			widest = plan->run;
			widest_json = reply->json;
		}
		cJSON_AddItemToArray(list, g_steal_pointer(&reply->json));
	}
	if (!widest)
		return;
	reply->json = widest_json;
	show_shared_terms(widest, session, reply);
	reply->json = NULL;
}

bool status_read(struct work_status *status, const struct session *session, const char *plan,
		 GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_OPEN, err);

	if (!plan_set)
		return false;
	const struct open_plan *open_plan = plan_set_find(plan_set, plan, err);
	if (!open_plan)
		return false;
	status->overview = overview_new(plan_set);
	status->plan = overview_plan(status->overview, open_plan->run->id);
	if (!status->plan)
		return fail(err, ERR_FAILED, "there is no plan %s; 'status' lists them",
			    open_plan->run->id);
	return true;
}

void status_clear(struct work_status *status)
{
	overview_free(status->overview);
	*status = (struct work_status){ 0 };
}

static bool list_plans(const struct session *session, enum plan_set_scope scope,
		       struct reply *reply, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, scope, err);

	if (!plan_set)
		return false;
	g_autoptr(Overview) overview = overview_new(plan_set);
	reply->json = cJSON_CreateArray();
	for (guint i = 0; i < overview->plans->len; i++) {
		const struct plan_summary *plan = overview->plans->pdata[i];
		if (run_is_chat(plan->run))
			continue;
		cJSON_AddItemToArray(reply->json, json_for_session(overview, plan, session));
		append_head(reply->text, plan);
	}
	return true;
}

bool status_reply(const struct session *session, const char *plan, enum plan_set_scope scope,
		  struct reply *reply, GError **err)
{
	g_auto(WorkStatus) status = { 0 };

	if (!plan)
		return list_plans(session, scope, reply, err);
	if (!status_read(&status, session, plan, err))
		return false;
	status_show_plan(&status, session, reply);
	return true;
}

static bool may_change_a_plan(const struct board *board)
{
	const GPtrArray *changes = board_changes(board);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (text_is(change->member, "nextId"))
			continue;
		if (change->member ||
		    span_get(span_of(text_or(change->before, change->after)), "plan").start)
			return true;
	}
	return false;
}

void status_follow_own_change(const struct session *session, const struct transaction *transaction)
{
	if (session->actor == ACTOR_MODEL || !transaction->before ||
	    !may_change_a_plan(transaction->board))
		return;

	g_autoptr(BoardPlans) before = plans_new(transaction->before);
	g_autoptr(PlanSet) plan_set = plan_set_new(session->workspace, PLAN_SET_WAITING);
	g_autoptr(Board) reread = NULL;

	/* A plan's rev depends on the order of its cards. */
	if (board_is_out_of_order(transaction->board))
		reread = store_read(session->workspace->store, NULL);
	plan_set_update(plan_set, reread ? reread : transaction->board);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		const struct viewing viewing =
			viewing_of(session, open_plan->run, open_plan->run->id);
		g_autofree char *rev = plans_rev(before, open_plan->run->id);
		if (rev && open_plan->rev && !text_is(rev, open_plan->rev))
			shown_follow(&viewing, rev, open_plan->rev);
	}
}

static int job_exit_code(const struct job *job)
{
	if (job->state == STATE_PASSED)
		return 0;
	if (job->state == STATE_FAILED)
		return ERR_FAILED;
	return ERR_WAITING;
}

int status_exit_code(const struct work_status *status)
{
	if (status->job)
		return job_exit_code(status->job);
	if (!status->plan)
		return 0;
	if (status->plan->status == PLAN_FAILED || status->plan->problem)
		return ERR_FAILED;
	if (status->plan->status == PLAN_COMPLETED)
		return 0;
	return ERR_WAITING;
}

static void append_job_state(GString *out, const struct job *job)
{
	const char *state = job->stopping ? "stopping" : state_names[job->state];

	g_string_append_printf(out, "%s %s", job->id, state);
	if (state_has_ended(job->state) && job->reason && !text_is(job->reason, state))
		g_string_append_printf(out, ": %s", job->reason);
	g_string_append_c(out, '\n');
}

void status_show_line(const struct work_status *status, struct reply *reply)
{
	if (status->job) {
		reply->json = status_job_json(status->overview, status->plan, status->job);
		json_set_string(reply->json, "plan", status->plan->run->id);
		append_job_state(reply->text, status->job);
	} else if (status->plan) {
		reply->json = status_json(status->overview, status->plan);
		append_head(reply->text, status->plan);
	}
}
