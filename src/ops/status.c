#include "ops/status.h"

#include "base/text.h"
#include "plan/report_json.h"
#include "ops/viewing.h"
#include "run/approval.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"
#include "scheduler/scheduler.h"

#include <poll.h>

#define DETAIL_INDENT 17 /* under a task's title */

cJSON *status_usage_json(const struct usage *usage)
{
	cJSON *json = cJSON_CreateObject();

	json_set_int(json, "prompt", usage->prompt);
	json_set_int(json, "cached", usage->cached);
	json_set_int(json, "output", usage->output);
	json_set_bool(json, "estimated", usage->estimated);
	if (usage->cost > 0)
		json_set(json, "cost", cJSON_CreateNumber(usage->cost));
	return json;
}

static cJSON *job_json(const struct overview *o, const struct plan_summary *plan,
		       const struct job *job)
{
	g_autofree char *reason = overview_reason(o, plan, job);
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
	return json;
}

cJSON *status_json(const struct overview *o, const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	cJSON *json = json_object("id", run->id, "status", plan_status_names[plan->status],
				  "summary", plan->summary, "problem", plan->problem, "rev",
				  run->plan ? run->plan->rev : NULL, NULL);
	cJSON *tasks = cJSON_CreateArray();

	json_set_int(json, "tokens", usage_tokens(&run->usage));
	json_set(json, "usage", status_usage_json(&run->usage));
	json_set(json, "tasks", tasks);
	for (guint i = 0; i < run->jobs->len; i++) {
		if (i < run->tasks)
			cJSON_AddItemToArray(tasks, job_json(o, plan, run_job(run, i)));
		else
			json_push(json, "aides", job_json(o, plan, run_job(run, i)));
	}
	return json;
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
	g_autofree char *line = text_empty(text) ? NULL : text_clean(text, TEXT_LINE);

	if (line)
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

static void append_job(GString *out, const struct worker_catalog *catalog, const struct overview *o,
		       const struct plan_summary *plan, const struct job *job)
{
	g_autofree char *reason = overview_reason(o, plan, job);
	g_autofree char *title = text_clean(job->spec->title, TEXT_LINE);

	g_string_append_printf(out, "  %-6s %-7s %s", job->id, state_names[job->state], title);
	append_spending(out, &job->usage);
	g_string_append_c(out, '\n');
	if (job->state != STATE_DRAFT)
		append_line(out, reason);
	/* An approval covers tasks that have run, too, since they may be run again. */
	if (job->kind != JOB_TASK || !awaits_approval(plan))
		return;
	if (job->spec->role != AS_NONE)
		append_item(out, DETAIL_INDENT, "role", task_role_names[job->spec->role]);
	append_approval(out, DETAIL_INDENT, approval_task_lines(catalog, job->spec));
}

static void append_head(GString *out, const struct plan_summary *plan)
{
	g_autofree char *summary = text_clean(plan->summary, TEXT_LINE);

	g_string_append_printf(out, "%s %s (%u/%u) %s", plan->run->id,
			       plan_status_names[plan->status], plan->run->counts[STATE_PASSED],
			       plan->run->tasks, summary);
	append_spending(out, &plan->run->usage);
	g_string_append_c(out, '\n');
}

static void describe(struct reply *reply, const struct session *session, const struct overview *o,
		     const struct plan_summary *plan)
{
	const struct workspace *w = session->workspace;
	const struct run *run = plan->run;
	g_autoptr(WorkerCatalog) catalog = catalog_new(w->config);

	reply->json = status_json(o, plan);
	append_head(reply->text, plan);
	for (guint i = 0; i < run->jobs->len; i++)
		if (i < run->tasks || run_job(run, i)->state != STATE_PASSED)
			append_job(reply->text, catalog, o, plan, run_job(run, i));
	if (plan->problem)
		g_string_append_printf(reply->text, "%s\n", plan->problem);
	if (!awaits_approval(plan))
		return;

	cJSON *preparation = decide_preparation(w, run->plan, APPROVED_BY_PERSON);
	viewing_note(session, run, run->id, run->plan->rev);
	json_set(reply->json, "preparation", preparation);
	append_approval(reply->text, 2, approval_plan_lines(run->plan, preparation));
	if (run->plan->parallel_writes)
		append_item(reply->text, 2, "writers",
			    "in parallel, where their scopes are disjoint");
}

bool status_reply(const struct session *session, const char *id, enum plan_set_scope scope,
		  struct reply *reply, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, scope, err);
	const struct open_plan *open_plan =
		plan_set && id ? plan_set_find(plan_set, id, err) : NULL;

	if (!plan_set || (id && !open_plan))
		return false;
	g_autoptr(Overview) o = overview_new(plan_set);
	if (open_plan) {
		const struct plan_summary *plan = overview_plan(o, open_plan->run->id);
		if (plan)
			describe(reply, session, o, plan);
		return plan || fail(err, ERR_FAILED, "there is no plan %s; 'status' lists them",
				    open_plan->run->id);
	}
	reply->json = cJSON_CreateArray();
	for (guint i = 0; i < o->plans->len; i++) {
		const struct plan_summary *plan = o->plans->pdata[i];
		if (run_is_chat(plan->run))
			continue;
		cJSON_AddItemToArray(reply->json, status_json(o, plan));
		append_head(reply->text, plan);
	}
	return true;
}

static bool may_change_a_plan(const struct board *board)
{
	const GPtrArray *changes = board_changes(board);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (change->member ||
		    span_get(span_of(text_or(change->before, change->after)), "plan").start)
			return true;
	}
	return false;
}

void progress_follow_own_change(const struct session *session, const struct transaction *t)
{
	if (session->actor == ACTOR_MODEL || !t->before || !may_change_a_plan(t->board))
		return;

	g_autoptr(BoardPlans) before = plans_new(t->before);
	g_autoptr(PlanSet) plan_set = plan_set_new(session->workspace, PLAN_SET_WAITING);
	plan_set_update(plan_set, t->board);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		const struct viewing viewing =
			viewing_of(session, open_plan->run, open_plan->run->id);
		g_autofree char *rev = plans_rev(before, open_plan->run->id);
		if (rev && open_plan->rev && !text_is(rev, open_plan->rev))
			shown_follow(&viewing, rev, open_plan->rev);
	}
}

int status_exit_code(const struct reply *reply)
{
	int status = 0;

	for (const cJSON *plan = cJSON_IsArray(reply->json) ? reply->json->child : reply->json;
	     plan; plan = plan->next) {
		const int named = text_index(json_string(plan, "status"), plan_status_names);
		if (named == PLAN_FAILED || json_has(plan, "problem"))
			return ERR_FAILED;
		status = named == PLAN_COMPLETED ? status : ERR_WAITING;
	}
	return status;
}

static void tell_changes(const struct session *session, struct overview_thread *overview_thread,
			 const char *only, GHashTable *told)
{
	g_autoptr(Overview) o = overview_thread ? overview_thread_take(overview_thread) : NULL;

	for (guint p = 0; o && p < o->plans->len; p++) {
		const struct plan_summary *plan = o->plans->pdata[p];
		for (guint i = 0;
		     (!only || text_is(only, plan->run->id)) && i < plan->run->jobs->len; i++) {
			const struct job *job = run_job(plan->run, i);
			const bool paused =
				job->question || json_bool(overview_live(o, job), "paused", false);
			const int now =
				1 + (int)job->state + STATE_COUNT * (2 * job->attempts + paused);
			const int before = GPOINTER_TO_INT(g_hash_table_lookup(told, job->id));
			if (now == before)
				continue;
			g_hash_table_insert(told, g_strdup(job->id), GINT_TO_POINTER(now));
			if (state_is_waiting_to_start(job->state) ||
			    (!before && job->state != STATE_RUNNING))
				continue;
			g_autofree char *reason = overview_reason(o, plan, job);
			g_autofree char *line = g_strdup_printf(
				"%-6s %-7s %s%s%s", job->id, state_names[job->state],
				job->spec->title, reason ? ": " : "", text_or(reason, ""));
			g_autofree char *clean = text_clean(line, TEXT_LINE);
			session->progress(session, clean);
		}
	}
}

static void follow_until_idle(const struct session *session, const char *plan,
			      struct overview_thread *overview_thread,
			      const struct scheduler *scheduler, GHashTable *told)
{
	struct pollfd fds[] = { { event_fd(scheduler_idle(scheduler)), POLLIN, 0 },
				{ event_fd(session->cancel), POLLIN, 0 },
				{ overview_thread ? overview_thread_fd(overview_thread) : -1,
				  POLLIN, 0 } };

	while (!event_raised(scheduler_idle(scheduler)) && !event_raised(session->cancel)) {
		poll(fds, COUNT(fds), -1);
		tell_changes(session, overview_thread, plan, told);
	}
}

bool run_scheduler(const struct session *session, const char *plan, GError **err)
{
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(OverviewThread) overview_thread =
		session->progress ? overview_thread_new(session->workspace, NULL) : NULL;

	tell_changes(session, overview_thread, plan, told);
	struct scheduler *scheduler = op_start_scheduler(session->workspace, plan, err);
	if (!scheduler)
		return false;
	follow_until_idle(session, plan, overview_thread, scheduler, told);
	return scheduler_stop(scheduler, err) &&
	       (!event_raised(session->cancel) ||
		fail(err, ERR_FAILED, "interrupted; 'dshboard run' goes on from here"));
}

bool ensure_scheduler(const struct session *session, struct reply *reply, GError **err)
{
	if (session->id)
		return true;
	if (session->actor == ACTOR_MODEL)
		return scheduler_detach(session->workspace, err);
	if (!scheduler_lock_is_attended(session->workspace))
		reply_notice(
			reply,
			"no scheduler is running; 'dshboard run' or an open board goes on with it");
	return true;
}

bool run_or_hand_over(const struct session *session, const char *plan, struct reply *reply,
		      GError **err)
{
	return session->id || session->actor == ACTOR_MODEL ? ensure_scheduler(session, reply, err)
							    : run_scheduler(session, plan, err);
}

bool job_ref_open(struct job_ref *target, const struct session *session, const char *id,
		  GError **err)
{
	*target = (struct job_ref){ .plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED,
							      err) };
	target->open_plan = target->plan_set
				    ? plan_set_find_job(target->plan_set, id, &target->job, err)
				    : NULL;
	return target->open_plan != NULL;
}

void job_ref_clear(struct job_ref *target)
{
	plan_set_free(target->plan_set);
	g_free(target->job);
	*target = (struct job_ref){ 0 };
}

static void append_standing(GString *out, const struct job *job)
{
	const char *state = job->stopping ? "stopping" : state_names[job->state];

	g_string_append_printf(out, "%s %s", job->id, state);
	if (state_has_ended(job->state) && job->reason && !text_is(job->reason, state))
		g_string_append_printf(out, ": %s", job->reason);
	g_string_append_c(out, '\n');
}

bool job_ref_settle(struct job_ref *target, const struct author *author, struct reply *reply,
		    GError **err)
{
	if (!cards_sync(target->plan_set, author, err))
		return false;

	g_autoptr(Overview) o = overview_new(target->plan_set);
	const struct plan_summary *plan = overview_plan(o, target->open_plan->run->id);
	const struct job *job =
		plan && !is_plan_id(target->job) ? run_find(plan->run, target->job) : NULL;
	if (job) {
		reply->json = job_json(o, plan, job);
		json_set_string(reply->json, "plan", plan->run->id);
		append_standing(reply->text, job);
	} else if (plan) {
		reply->json = status_json(o, plan);
		append_head(reply->text, plan);
	}
	return true;
}
