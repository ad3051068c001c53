/* The main conversation, its subagents, and what else a model does with work under way. */
#include "base/text.h"
#include "ops/await.h"
#include "ops/status.h"
#include "plan/goal.h"
#include "review/accept.h"
#include "run/chat.h"
#include "run/decisions.h"
#include "run/scheduler_lock.h"
#include "scheduler/scheduler.h"
#include "worker/catalog.h"

#include <poll.h>

#define MAX_MESSAGE (1 << 20)
#define MAX_SECONDS 86400
#define STOPPING_MS 10000

static bool check_message(const char *text, GError **err)
{
	if (!text || !text[strspn(text, " \t\r\n")])
		return fail(err, ERR_USAGE, "there is nothing to say; give a text");
	return strlen(text) <= MAX_MESSAGE ||
	       fail(err, ERR_USAGE, "a message may have %d bytes; name a file instead",
		    MAX_MESSAGE);
}

static bool check_model(const struct session *session, enum job_kind kind, GError **err)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(session->workspace->config);

	return catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, kind, NULL,
			      &(struct assignment){ 0 }, err);
}

static bool reply_job(const struct session *session, const char *id, struct reply *reply,
		      GError **err)
{
	g_auto(JobRef) t = { 0 };

	return job_ref_open(&t, session, id, err) && job_ref_settle(&t, NULL, reply, err);
}

/* Work that this process has taken up, such as a plan that was started meanwhile, is finished. */
static bool serve_until_answered(const struct session *session, const struct open_plan *open_plan,
				 const char *id, GError **err)
{
	struct scheduler *scheduler = op_start_scheduler(session->workspace, NULL, err);

	if (!scheduler)
		return false;
	const bool ok = await_rest(session, open_plan->run->name, id, AWAIT_FOR_EVER, err);
	struct pollfd fds[] = { { event_fd(scheduler_idle(scheduler)), POLLIN, 0 },
				{ event_fd(session->cancel), POLLIN, 0 } };
	if (ok && scheduler_running(scheduler))
		poll(fds, COUNT(fds), -1);
	return scheduler_stop(scheduler, ok ? err : NULL) && ok &&
	       (!event_raised(session->cancel) ||
		fail(err, ERR_FAILED, "interrupted; 'dshboard run' goes on from here"));
}

static void show_answer(struct reply *reply)
{
	const char *answer = json_string(json_get(reply->json, "report"), "summary");

	if (text_is(json_string(reply->json, "state"), state_names[STATE_PASSED]))
		g_string_printf(reply->text, "%s\n", text_or(answer, ""));
}

/* A command waits for the answer; an interface and a model look for it later. */
static bool see_answered(const struct session *session, struct plan_set *plan_set, const char *id,
			 struct reply *reply, GError **err)
{
	if (session->id || session->actor == ACTOR_MODEL)
		return ensure_scheduler(session, reply, err) && reply_job(session, id, reply, err);
	if (!serve_until_answered(session, plan_set_chat(plan_set), id, err) ||
	    !reply_job(session, id, reply, err))
		return false;

	const int state = text_index(json_string(reply->json, "state"), state_names);
	show_answer(reply);
	return state == STATE_PASSED ||
	       fail(err, state == STATE_FAILED ? ERR_FAILED : ERR_WAITING, "%s gave no answer: %s",
		    id, text_or(json_string(reply->json, "reason"), "stopped"));
}

static bool plan_message(const struct session *session, struct plan_set *plan_set, const char *text,
			 struct reply *reply, GError **err)
{
	g_autoptr(cJSON) args = json_object("goal", text, NULL);
	g_auto(Reply) planned = { 0 };

	json_set_bool(args, "start", true);
	if (!op_call(op_find("plan"), session, args, &planned, err))
		return false;

	const char *id = json_string(planned.json, "id");
	reply_notice(reply, "planned as %s", id);
	return main_chat_planned(plan_set, text, id, err) &&
	       status_reply(session, id, PLAN_SET_OPEN, reply, err);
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
	return (session->id ? await_rest(session, open_plan->run->name, CHAT_ID, STOPPING_MS, err)
			    : run_scheduler(session, CHAT_ID, err)) &&
	       main_chat_forget(plan_set, err);
}

static bool chat(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	const char *text = json_string(args, "text");
	const bool afresh = json_bool(args, "new", false), silent = afresh && text_empty(text);
	g_autoptr(PlanSet) plan_set =
		silent || check_message(text, err)
			? plan_set_open(session->workspace, PLAN_SET_NAMED, err)
			: NULL;

	if (!plan_set || (afresh && !start_afresh(session, plan_set, err)))
		return false;
	if (silent) {
		reply->json = json_object("id", CHAT_ID, NULL);
		return true;
	}
	if (goal_wants_plan(session->workspace->config, text))
		return plan_message(session, plan_set, text, reply, err);
	return check_model(session, JOB_CHAT, err) && main_chat_say(plan_set, text, err) &&
	       see_answered(session, plan_set, CHAT_ID, reply, err);
}

static bool subagent(const struct session *session, const cJSON *args, struct reply *reply,
		     GError **err)
{
	const struct subagent order = { json_string(args, "title"), json_string(args, "prompt"),
					json_string(args, "from") };

	/* A client strips its server of keys, which the scheduler may have all the same. */
	if (!check_message(order.prompt, err) ||
	    (session->actor != ACTOR_MODEL && !check_model(session, JOB_SUBAGENT, err)))
		return false;
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	/* Those of the main model count against what its person's last message allowed. */
	if (!plan_set ||
	    (!text_is(session->id, CHAT_ID) && !decide_allow(plan_set_chat(plan_set), err)))
		return false;
	g_autofree char *id = subagent_spawn(plan_set, &order, err);
	return id && see_answered(session, plan_set, id, reply, err);
}

static gint64 patience(const cJSON *args, gint64 fallback)
{
	return json_has(args, "seconds") ? 1000 * MIN(json_int(args, "seconds", 0), MAX_SECONDS)
					 : fallback;
}

static bool agents(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	const struct open_plan *open_plan = plan_set ? plan_set_chat(plan_set) : NULL;
	const cJSON *helper;

	if (!plan_set || !await_rest(session, open_plan->run->name, NULL, patience(args, 0), err))
		return false;
	plan_set_update(plan_set, plan_set->plans->board);

	g_autoptr(Overview) o = overview_new(plan_set);
	const struct plan_summary *view = overview_plan(o, CHAT_ID);
	g_autoptr(cJSON) all = view ? status_json(o, view) : NULL;
	reply->json = cJSON_CreateArray();
	cJSON_ArrayForEach(helper, json_get(all, "aides")) {
		if (!text_is(json_string(helper, "role"), job_kind_names[JOB_SUBAGENT]))
			continue;
		g_autofree char *title = text_clean(json_string(helper, "title"), TEXT_LINE);
		cJSON_AddItemToArray(reply->json, cJSON_Duplicate(helper, true));
		g_string_append_printf(reply->text, "%-6s %-7s %s\n", json_string(helper, "id"),
				       json_string(helper, "state"), title);
	}
	return true;
}

static void warn_if_unattended(const struct session *session, const struct job_ref *t)
{
	const struct run *run = t->open_plan->run;
	const struct job *job = is_plan_id(t->job) ? NULL : run_find(run, t->job);
	const bool due = job ? !state_has_ended(job->state) : run->counts[STATE_QUEUED] > 0;

	if (due && session->progress && !scheduler_lock_is_attended(session->workspace))
		session->progress(
			session,
			"no scheduler is running; 'dshboard run' or an open board goes on with it");
}

static bool wait_for(const struct session *session, const cJSON *args, struct reply *reply,
		     GError **err)
{
	g_auto(JobRef) t = { 0 };

	if (!job_ref_open(&t, session, json_string(args, "id"), err))
		return false;
	const bool whole = is_plan_id(t.job);
	warn_if_unattended(session, &t);
	if (!await_rest(session, t.open_plan->run->name, whole ? NULL : t.job,
			patience(args, AWAIT_FOR_EVER), err))
		return false;
	if (!(whole ? status_reply(session, t.job, PLAN_SET_OPEN, reply, err)
		    : job_ref_settle(&t, NULL, reply, err)))
		return false;

	const int state = text_index(json_string(reply->json, "state"), state_names);
	reply->status = whole || state < 0	? status_exit_code(reply)
			: state == STATE_PASSED ? 0
			: state == STATE_FAILED ? ERR_FAILED
						: ERR_WAITING;
	return true;
}

static bool pass(const struct session *session, struct job_ref *t, const struct job *job,
		 const char *note, struct reply *reply, GError **err)
{
	const struct acceptance_order order = { t->job, .cancel = session->cancel };
	const struct decision_request acceptance = { session->actor, DECIDE_ACCEPT, t->job };
	const struct decision_request advice = { session->actor, DECIDE_ADVISE, t->job, note };

	if (job->state == STATE_PASSED)
		return true;
	if (!job->spec->writes && decide_allowed(t->plan_set, t->open_plan, &acceptance, NULL))
		return accept_result(t->plan_set, t->open_plan, &order, err) &&
		       accept_note_step(t->plan_set, t->open_plan, t->job, session_by(session),
					err) &&
		       (!t->open_plan->run->counts[STATE_QUEUED] ||
			ensure_scheduler(session, reply, err));
	reply_notice(reply, "this is only advice; a person accepts %s", job->id);
	return advice_record(t->plan_set, t->open_plan, &advice, err);
}

static bool judge(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) t = { 0 };
	const char *note = json_string(args, "note");
	const struct job *job = job_ref_open(&t, session, json_string(args, "id"), err)
					? decide_find(t.open_plan, t.job, err)
					: NULL;

	if (!job || job->kind != JOB_TASK)
		return job &&
		       fail(err, ERR_USAGE, "%s is not a task; name one, such as T-1", t.job);
	if (json_bool(args, "pass", false))
		return pass(session, &t, job, note, reply, err) &&
		       job_ref_settle(&t, NULL, reply, err);
	if (text_empty(note) && job->spec->role != AS_REVIEWER)
		return fail(err, ERR_USAGE, "give a note that says what is wrong");
	return decide_job(t.plan_set, t.open_plan,
			  &(struct decision_request){ session->actor, DECIDE_REJECT, t.job, note },
			  err) &&
	       ensure_scheduler(session, reply, err) && job_ref_settle(&t, NULL, reply, err);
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
