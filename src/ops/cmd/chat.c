/* The main conversation, its subagents, and what else a model does with work under way. */
#include "base/clock.h"
#include "base/text.h"
#include "base/text_search.h"
#include "ops/await.h"
#include "ops/job_ref.h"
#include "ops/run_scheduler.h"
#include "plan/goal.h"
#include "review/accept.h"
#include "run/chat/chat.h"
#include "run/decisions.h"
#include "run/scheduler_lock.h"
#include "run/steps/accept_step.h"
#include "scheduler/scheduler.h"
#include "worker/catalog.h"

#include <poll.h>

#define MAX_MESSAGE (1 << 20)
#define MAX_SECONDS 86400
#define STOPPING_MS 10000

static bool check_message(const char *text, GError **err)
{
	if (text_is_blank(text))
		return fail(err, ERR_USAGE, "there is nothing to say; give a text");
	if (strlen(text) > MAX_MESSAGE)
		return fail(err, ERR_USAGE, "a message may have %d bytes; name a file instead",
			    MAX_MESSAGE);
	return true;
}

static bool check_model(const struct session *session, enum job_kind kind, GError **err)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(session->workspace->config);

	return catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, kind, NULL,
			      &(struct assignment){ 0 }, err);
}

/* Work that this process has taken up, such as a plan that was started meanwhile, is finished. */
static bool serve_until_answered(const struct session *session, const struct open_plan *open_plan,
				 const char *id, GError **err)
{
	struct scheduler *scheduler = op_start_scheduler(session->workspace, NULL, err);

	if (!scheduler)
		return false;
	if (!await_rest(session, open_plan->run->name, id, AWAIT_FOR_EVER, err)) {
		scheduler_stop(scheduler, NULL);
		return false;
	}
	struct pollfd fds[] = { { event_fd(scheduler_idle(scheduler)), POLLIN, 0 },
				{ event_fd(session->cancel), POLLIN, 0 } };
	if (scheduler_running(scheduler))
		poll(fds, COUNT(fds), -1);
	return finish_scheduler(session, scheduler, err);
}

static bool show_answer(const struct work_status *status, const char *id, struct reply *reply,
			GError **err)
{
	const struct job *job = status->job;

	if (!job)
		return fail(err, ERR_WAITING, "%s gave no answer: stopped", id);
	if (job->state != STATE_PASSED) {
		g_autofree char *reason = overview_reason(status->overview, status->plan, job);
		return fail(err, job->state == STATE_FAILED ? ERR_FAILED : ERR_WAITING,
			    "%s gave no answer: %s", id, text_or(reason, "stopped"));
	}
	const struct report *report = job_report(job);
	const char *answer = report ? report->summary : NULL;
	g_string_printf(reply->text, "%s\n", text_or(answer, ""));
	return true;
}

/* A command waits for the answer; an interface and a model look for it later. */
static bool see_answered(const struct session *session, struct plan_set *plan_set, const char *id,
			 struct reply *reply, GError **err)
{
	const bool waits = !session->id && session->actor != ACTOR_MODEL;
	g_auto(JobRef) ref = { 0 };
	g_auto(WorkStatus) status = { 0 };

	if (waits && !serve_until_answered(session, plan_set_chat(plan_set), id, err))
		return false;
	if (!waits && !ensure_scheduler(session, reply, err))
		return false;
	if (!job_ref_open(&ref, session, id, err) || !job_ref_status(&ref, NULL, &status, err))
		return false;
	status_show_line(&status, reply);
	if (!waits)
		return true;
	return show_answer(&status, id, reply, err);
}

static bool show_plan(const struct session *session, const char *id, struct reply *reply,
		      GError **err)
{
	g_auto(WorkStatus) status = { 0 };

	if (!status_read(&status, session, id, err))
		return false;
	status_show_plan(&status, session, reply);
	if (!session->id && run_question(status.plan->run))
		reply->status = ERR_WAITING;
	return true;
}

static bool plan_message(const struct session *session, const char *text, struct reply *reply,
			 GError **err)
{
	g_autoptr(cJSON) args = json_object("goal", text, NULL);
	g_auto(Reply) planned = { 0 };

	json_set_bool(args, "start", true);
	json_set_bool(args, "chatMessage", true);
	if (!op_call(op_find("plan"), session, args, &planned, err))
		return false;

	const char *id = json_string(planned.json, "id");
	reply_notice(reply, "planned as %s", id);
	return show_plan(session, id, reply, err);
}

static bool answer_planner(const struct session *session, struct plan_set *plan_set,
			   struct open_plan *asking, const char *text, struct reply *reply,
			   GError **err)
{
	const char *id = asking->run->id;
	g_autofree char *notice = g_strconcat("said to the planner of ", id, NULL);

	if (!main_chat_passed_on(plan_set, text, notice, err))
		return false;
	if (!decide_job(plan_set, asking,
			&(struct decision_request){ session->actor, DECIDE_SAY, id, text }, err))
		return false;
	reply_notice(reply, "%s", notice);
	return run_or_hand_over(session, id, reply, err) && show_plan(session, id, reply, err);
}

/* Only a scheduler can end an answer, or find that it was cut off. */
static bool start_afresh(const struct session *session, struct plan_set *plan_set, GError **err)
{
	struct open_plan *open_plan = plan_set_chat(plan_set);
	const struct job *job = run_find(open_plan->run, CHAT_ID);

	if (!job || job->state != STATE_RUNNING)
		return main_chat_forget(plan_set, err);
	if (!decide_job(plan_set, open_plan,
			&(struct decision_request){ session->actor, DECIDE_STOP, CHAT_ID }, err))
		return false;
	if (session->id && !await_rest(session, open_plan->run->name, CHAT_ID, STOPPING_MS, err))
		return false;
	if (!session->id && !run_scheduler(session, CHAT_ID, err))
		return false;
	return main_chat_forget(plan_set, err);
}

static bool chat(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	const char *text = json_string(args, "text");
	const bool afresh = json_bool(args, "new", false), silent = afresh && text_empty(text);
	if (!silent && !check_message(text, err))
		return false;
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);

	if (!plan_set || (afresh && !start_afresh(session, plan_set, err)))
		return false;
	if (silent) {
		reply->json = json_object("id", CHAT_ID, NULL);
		return true;
	}

	struct open_plan *asking = main_chat_asking_plan(plan_set);
	if (asking)
		return answer_planner(session, plan_set, asking, text, reply, err);
	if (goal_wants_plan(session->workspace->config, text))
		return plan_message(session, text, reply, err);
	return check_model(session, JOB_CHAT, err) && main_chat_say(plan_set, text, err) &&
	       see_answered(session, plan_set, CHAT_ID, reply, err);
}

static bool subagent(const struct session *session, const cJSON *args, struct reply *reply,
		     GError **err)
{
	const struct subagent order = { json_string(args, "title"), json_string(args, "prompt"),
					json_string(args, "from") };

	/* An MCP client may hide the keys from its server, while the scheduler still has them. */
	if (!check_message(order.prompt, err) ||
	    (session->actor != ACTOR_MODEL && !check_model(session, JOB_SUBAGENT, err)))
		return false;
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	/* The main model's subagents count against the tokens that the last message allowed. */
	if (!plan_set ||
	    (!text_is(session->id, CHAT_ID) && !decide_allow(plan_set_chat(plan_set), err)))
		return false;
	g_autofree char *id = subagent_spawn(plan_set, &order, err);
	return id && see_answered(session, plan_set, id, reply, err);
}

static gint64 wait_ms(const cJSON *args, gint64 fallback)
{
	if (!json_has(args, "seconds"))
		return fallback;
	return 1000 * MIN(json_int(args, "seconds", 0), MAX_SECONDS);
}

static bool agents(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return false;
	const struct open_plan *open_plan = plan_set_chat(plan_set);
	if (!await_rest(session, open_plan->run->name, NULL, wait_ms(args, 0), err))
		return false;
	plan_set_update(plan_set, plan_set->plans->board);

	g_autoptr(Overview) overview = overview_new(plan_set);
	const struct plan_summary *plan = overview_plan(overview, CHAT_ID);
	reply->json = cJSON_CreateArray();
	if (!plan)
		return true;
	for (guint i = plan->run->tasks; i < plan->run->jobs->len; i++) {
		const struct job *job = run_job(plan->run, i);
		if (job->kind != JOB_SUBAGENT)
			continue;
		g_autofree char *title = text_clean(job->spec->title, TEXT_LINE);
		cJSON_AddItemToArray(reply->json, status_job_json(overview, plan, job));
		g_string_append_printf(reply->text, "%-6s %-7s %s\n", job->id,
				       state_names[job->state], title);
	}
	return true;
}

static void warn_if_unattended(const struct session *session, const struct job_ref *ref)
{
	const struct run *run = ref->open_plan->run;
	const struct job *job = is_plan_id(ref->job) ? NULL : run_find(run, ref->job);
	const bool due = job ? !state_has_ended(job->state) : run->counts[STATE_QUEUED] > 0;

	if (due && session->progress && !scheduler_lock_is_attended(session->workspace))
		session->progress(session, NO_SCHEDULER_NOTICE);
}

/* A merge may give the job or its plan another id meanwhile, and `ref` then follows it. */
static bool await_under_any_id(const struct session *session, struct job_ref *ref, gint64 ms,
			       struct reply *reply, GError **err)
{
	const gint64 deadline = clock_ticks() + ms;

	for (;;) {
		g_autofree char *journal = g_strdup(ref->open_plan->run->name);
		if (!await_rest(session, journal, is_plan_id(ref->job) ? NULL : ref->job, ms, err))
			return false;

		g_autofree char *id = job_ref_present_id(ref);
		const bool keeps_id = text_is(id, ref->job);
		if (!keeps_id)
			reply_notice(reply, "%s is now %s", ref->job, id);
		job_ref_clear(ref);
		if (!job_ref_open_on_board(ref, session, id, err))
			return false;
		if (keeps_id && text_is(journal, ref->open_plan->run->name))
			return true;
		if (ms != AWAIT_FOR_EVER)
			ms = clock_until(deadline);
	}
}

static bool wait_for(const struct session *session, const cJSON *args, struct reply *reply,
		     GError **err)
{
	g_auto(JobRef) ref = { 0 };

	if (!job_ref_open_on_board(&ref, session, json_string(args, "id"), err))
		return false;
	const bool whole = is_plan_id(ref.job);
	warn_if_unattended(session, &ref);
	if (!await_under_any_id(session, &ref, wait_ms(args, AWAIT_FOR_EVER), reply, err))
		return false;
	g_auto(WorkStatus) status = { 0 };
	if (whole) {
		if (!status_read(&status, session, ref.job, err))
			return false;
		status_show_plan(&status, session, reply);
	} else {
		if (!job_ref_status(&ref, NULL, &status, err))
			return false;
		status_show_line(&status, reply);
	}
	reply->status = status_exit_code(&status);
	return true;
}

static bool pass(const struct session *session, struct job_ref *ref, const struct job *job,
		 const char *note, struct reply *reply, GError **err)
{
	const struct ordered_result result = { ref->job };
	const struct acceptance_order order = { &result, 1, .cancel = session->cancel };
	const struct decision_request acceptance = { session->actor, DECIDE_ACCEPT, ref->job };
	const struct decision_request advice = { session->actor, DECIDE_ADVISE, ref->job, note };

	if (job->state == STATE_PASSED)
		return true;
	if (job->spec->writes ||
	    !decide_allowed(ref->plan_set, ref->open_plan, &acceptance, NULL)) {
		reply_notice(reply, "this is only advice; a person accepts %s", job->id);
		return advice_record(ref->plan_set, ref->open_plan, &advice, err);
	}
	if (!accept_result(ref->plan_set, ref->open_plan, &order, err))
		return false;
	if (!accept_step_write(ref->plan_set, ref->open_plan, ref->job, session_by(session), err))
		return false;
	if (ref->open_plan->run->counts[STATE_QUEUED])
		return ensure_scheduler(session, reply, err);
	return true;
}

static bool judge(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) ref = { 0 };
	const char *note = json_string(args, "note");
	if (!job_ref_open(&ref, session, json_string(args, "id"), err))
		return false;
	const struct job *job = decide_find(ref.open_plan, ref.job, err);
	if (!job)
		return false;
	if (job->kind != JOB_TASK)
		return fail(err, ERR_USAGE, "%s is not a task; name one, such as T-1", ref.job);
	if (json_bool(args, "pass", false))
		return pass(session, &ref, job, note, reply, err) &&
		       job_ref_settle(&ref, NULL, reply, err);
	if (text_empty(note) && job->spec->role != AS_REVIEWER)
		return fail(err, ERR_USAGE, "give a note that says what is wrong");
	const struct decision_request rejection = { session->actor, DECIDE_REJECT, ref.job, note };
	if (!decide_job(ref.plan_set, ref.open_plan, &rejection, err))
		return false;
	return ensure_scheduler(session, reply, err) && job_ref_settle(&ref, NULL, reply, err);
}

#define ARG_SECONDS(text)                                                                          \
	{                                                                                          \
		"seconds", ARG_NUMBER, .flag = "seconds", .value = "N", .help = (text)             \
	}

const struct op chat_ops[] = {
	{ "chat", NULL, "Say something to the main model; a complex request is planned",
	  ARGS({ "text", ARG_WORDS, ARG_OPTIONAL, .value = "TEXT", .help = "What to say" },
	       { "new", ARG_FLAG, .flag = "new", .help = "Begin a new conversation" }),
	  .min_actor = ACTOR_SCRIPT, .run = chat },
	{ "subagent", NULL, "Have a read-only worker answer a question about the project",
	  ARGS({ "prompt", ARG_WORDS, ARG_REQUIRED, .value = "PROMPT",
		 .help = "The whole question" },
	       { "title", .flag = "title", .value = "TITLE", .help = "A few words for its pane" },
	       { "from", .flag = "from", .value = "ID",
		 .help = "The subagent, or chat, whose finished turns it inherits" }),
	  .run = subagent },
	{ "agents", NULL, "List the subagents",
	  ARGS(ARG_SECONDS("First wait this long at most for all to answer")), .run = agents },
	{ "wait", NULL, "Wait until a plan, task or subagent can no longer move without a person",
	  ARGS(ARG_ID("The plan, task or subagent"), ARG_SECONDS("Wait this long at most")),
	  .run = wait_for },
	{ "judge", NULL, "Send a result back, pass a read-only one, or advise on a writer's",
	  ARGS(ARG_ID("The task"),
	       { "note", ARG_WORDS, ARG_OPTIONAL, .value = "NOTE",
		 .help = "What is wrong, or why it passes" },
	       { "pass", ARG_FLAG, .flag = "pass", .help = "It meets its criteria" }),
	  .run = judge },
	{ 0 },
};
