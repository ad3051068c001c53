/* Operations on whole plans. */
#include "ops/status.h"

#include "base/text.h"
#include "ops/cmd/approve.h"
#include "ops/cmd/inbox.h"
#include "ops/cmd/pulls.h"
#include "ops/cmd/workspace.h"
#include "ops/job_ref.h"
#include "ops/new_plan.h"
#include "ops/run_scheduler.h"
#include "run/follow_ids.h"

/* Fails if the plan has no tasks because its planner has ended, or cannot start. */
static bool check_planner(const struct work_status *status, GError **err)
{
	const struct run *run = status->plan->run;

	if (run->tasks || !run->jobs->len || run_question(run) || run_is_answered(run))
		return true;
	const struct job *planner = run_job(run, 0);
	g_autofree char *reason = overview_reason(status->overview, status->plan, planner);
	if (planner->state == STATE_RUNNING || (planner->state == STATE_QUEUED && !reason))
		return true;

	const enum error_code code = planner->state == STATE_FAILED ? ERR_FAILED : ERR_WAITING;
	const char *why = text_or(reason, state_names[planner->state]);
	const struct report *report = job_report(planner);
	if (!report || !report->summary)
		return fail(err, code, "%s was not planned: %s", run->id, why);
	return fail(err, code, "%s was not planned: %s\nThe model's answer was:\n%s", run->id, why,
		    report->summary);
}

/* The text of a large plan takes megabytes, so it is not copied. */
static void move_text_to_notice(struct reply *reply)
{
	GString *earlier = reply->notice;

	reply->notice = g_string_prepend(reply->text, earlier->str);
	reply->text = g_string_truncate(earlier, 0);
}

static bool plan(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	bool planned = false;
	g_autofree char *id = new_plan_make(session, args, reply, &planned, err);
	const bool waits = !session->id && session->actor != ACTOR_MODEL;

	if (!id)
		return false;
	const bool has_work = planned || json_bool(args, "start", false);
	if (has_work && !run_or_hand_over(session, id, reply, err))
		return false;
	g_auto(WorkStatus) status = { 0 };
	if (!status_read(&status, session, id, err))
		return false;
	status_show_plan(&status, session, reply);
	if (waits && !check_planner(&status, err))
		return false;

	const struct run *run = status.plan->run;
	/* There is no plan whose id would be of use. */
	if (waits && run_is_answered(run)) {
		g_string_printf(reply->text, "%s\n", planner_answer(run_find(run, id)));
		return true;
	}
	if (waits && run_question(run))
		reply->status = ERR_WAITING;
	if (waits && (session->actor == ACTOR_PERSON || run_question(run)))
		move_text_to_notice(reply);
	g_string_printf(reply->text, "%s\n", id);
	return true;
}

static bool open_named_plan(struct job_ref *ref, const struct session *session, const cJSON *args,
			    GError **err)
{
	g_autofree char *id = id_normal(json_string(args, "id"), 'P');

	if (!is_plan_id(id))
		return fail(err, ERR_USAGE, "'%s' is not a plan's id, such as P-1", id);
	return job_ref_open_on_board(ref, session, id, err);
}

/* Starts only the plans that were made here. A plan that came with a clone has to be named. */
static bool start_saved(const struct session *session, struct reply *reply, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_OPEN, err);

	if (!plan_set)
		return false;
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		g_autoptr(GError) error = NULL;
		const struct journal_header *made = open_plan->run->made;
		if (open_plan->rev && made && made->created_at && !open_plan->run->discarded &&
		    !new_plan_start(session, open_plan->run->id, CONSENT_USUAL, reply, &error))
			reply_notice(reply, "%s", error->message);
	}
	return true;
}

static char **open_plan_ids(const struct workspace *workspace, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_OPEN, err);
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();

	if (!plan_set)
		return NULL;
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		if (plan_set_at(plan_set, i)->rev ||
		    run_is_being_planned(plan_set_at(plan_set, i)->run))
			g_strv_builder_add(ids, plan_set_at(plan_set, i)->run->id);
	return g_strv_builder_end(ids);
}

static bool run_all(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	if (!json_bool(args, "started", false) && !start_saved(session, reply, err))
		return false;

	/* The ids are taken first, because a plan that finishes is no longer open afterwards. */
	g_auto(GStrv) ids = open_plan_ids(session->workspace, err);
	g_autoptr(cJSON) before = follow_plan_entries(session->workspace);
	if (!ids || !run_or_hand_over(session, NULL, reply, err))
		return false;
	g_autoptr(cJSON) all = cJSON_CreateArray();
	for (char **id = ids; *id; id++) {
		g_auto(WorkStatus) status = { 0 };
		g_autofree char *now = follow_plan_id(session->workspace, before, *id);
		if (!status_read(&status, session, now, NULL))
			continue;
		status_show_plan(&status, session, reply);
		cJSON_AddItemToArray(all, g_steal_pointer(&reply->json));
		/* A failure outweighs a wait, and a wait outweighs success. */
		const int code = status_exit_code(&status);
		if (code && reply->status != ERR_FAILED)
			reply->status = code;
	}
	if (!all->child)
		reply_notice(reply, "there is nothing to run; 'dshboard plan GOAL' makes a plan");
	reply->json = g_steal_pointer(&all);
	return true;
}

/* A merge may give the plan another id meanwhile, and `id` then becomes that. */
static bool run_under_any_id(const struct session *session, char **id, struct reply *reply,
			     GError **err)
{
	for (;;) {
		g_autoptr(cJSON) before = follow_plan_entries(session->workspace);
		if (!run_or_hand_over(session, *id, reply, err))
			return false;

		g_autofree char *now = follow_plan_id(session->workspace, before, *id);
		if (text_is(now, *id))
			return true;
		reply_notice(reply, "%s is now %s", *id, now);
		text_take(id, g_steal_pointer(&now));
	}
}

static bool run_one(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_autoptr(cJSON) request = json_object("goal", json_string(args, "goal"), NULL);
	g_autofree char *id = NULL;
	bool planned = false;

	json_set_bool(request, "start", true);
	if (json_get(args, "goal")) {
		id = new_plan_make(session, request, reply, &planned, err);
	} else {
		g_auto(JobRef) ref = { 0 };
		if (!open_named_plan(&ref, session, args, err) ||
		    !new_plan_start(session, ref.job, CONSENT_USUAL, reply, err))
			return false;
		id = g_strdup(ref.job);
		planned = !ref.open_plan->rev && run_is_being_planned(ref.open_plan->run);
	}
	if (!id || !run_under_any_id(session, &id, reply, err))
		return false;
	if (planned && !new_plan_start(session, id, CONSENT_USUAL, reply, err))
		return false;
	/* Only the planner of a new goal was told to start its plan. */
	if (planned && json_get(args, "id") && !run_under_any_id(session, &id, reply, err))
		return false;
	g_auto(WorkStatus) status = { 0 };
	if (!status_read(&status, session, id, err))
		return false;
	status_show_plan(&status, session, reply);
	reply->status = status_exit_code(&status);
	/* An interface does not wait for the planner, so it has no outcome to check yet. */
	if (session->id)
		return true;
	return check_planner(&status, err);
}

static bool run(const struct session *caller, const cJSON *args, struct reply *reply, GError **err)
{
	struct session session = *caller;
	const bool names_plan = json_get(args, "id") || json_get(args, "goal");

	if (json_get(args, "id") && json_get(args, "goal"))
		return fail(err, ERR_USAGE, "give a plan or a goal, not both");
	if (json_bool(args, "quiet", false))
		session.progress = NULL;
	pulls_before_run(&session, reply);
	if (names_plan && !run_one(&session, args, reply, err))
		return false;
	if (!names_plan && !run_all(&session, args, reply, err))
		return false;
	/* An interface has only started the work, so unfinished work is no failure. */
	if (session.id)
		reply->status = 0;
	if (json_bool(args, "quiet", false))
		g_string_truncate(reply->text, 0);
	return true;
}

static bool show_status(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	const char *id = json_string(args, "id");

	if (!status_reply(session, id, id ? PLAN_SET_OPEN : PLAN_SET_ALL, reply, err))
		return false;
	if (!reply->text->len)
		reply_notice(reply, "there are no plans; 'dshboard plan GOAL' makes one");
	workspace_offer_adoption(session->workspace, reply);
	return true;
}

#define ARG_PLAN(place)                                                                            \
	{                                                                                          \
		"id", ARG_TEXT, (place), .value = "PLAN", .help = "The plan"                       \
	}

const struct op plan_ops[] = {
	{ "plan", NULL, "Save a plan and its cards, from a goal or a file, and print its id",
	  ARGS({ "goal", ARG_WORDS, ARG_OPTIONAL, .value = "GOAL", .help = "What is to be done" },
	       { "file", .flag = "file", .value = "FILE", .letter = 'f',
		 .help = "A plan in JSON or YAML, or - for standard input" },
	       { "base", .flag = "base", .value = "REF",
		 .help = "Start from this commit, and not from the checkout" },
	       { "noModel", ARG_FLAG, .flag = "no-model", .help = "Make the fixed read-only plan" },
	       { "maxWorkers", ARG_NUMBER, .flag = "max-workers", .value = "N",
		 .help = "Fewer model tasks than configured" },
	       { "plan", ARG_OBJECT, .help = "The plan itself" },
	       { "start", ARG_FLAG, .help = "Start it if it needs no approval" },
	       { "chatMessage", ARG_FLAG,
		 .help = "The goal was said in Chat, where its outcome returns" },
	       { "executeWrites", ARG_FLAG,
		 .help = "Start it even if it writes, where allowWrites is set" }),
	  .run = plan },
	{ "approve", NULL, "Approve plans as they stand",
	  ARGS({ "id", ARG_LIST, ARG_REQUIRED, .value = "PLAN", .help = "The plans" },
	       { "rev", .flag = "if-rev", .value = "REV",
		 .help = "Only if it is still at this rev; one for each plan, with commas "
			 "between" },
	       { "parallel", ARG_FLAG, .flag = "parallel",
		 .help = "Its writers with disjoint scopes run at once, or with =false do not" },
	       { "checks", ARG_FLAG, .flag = "checks",
		 .help = "Take the proposed checks for every writer, also in a script" },
	       { "verify", ARG_LIST, .flag = "verify", .value = "CMD",
		 .help = "Checks for every writer, in place of the proposal" },
	       { "setup", .flag = "setup", .value = "CMD",
		 .help = "What prepares a work copy, in place of the proposal" },
	       { "setupIsProposed", ARG_FLAG, .help = "That command was shown as our proposal" },
	       { "warm", ARG_LIST, .flag = "warm", .value = "KIND",
		 .help = "The kinds of ignored paths that work copies get, in place of those "
			 "proposed" },
	       { "copyIgnored", ARG_LIST, .flag = "copy-ignored", .value = "PATH",
		 .help = "Ignored paths to copy whole, secrets included, in place of the "
			 "proposal" }),
	  .min_actor = ACTOR_PERSON, .run = approve_plans },
	{ "run", NULL, "Run a plan, or all, until nothing can move without a person",
	  ARGS(ARG_PLAN(ARG_OPTIONAL),
	       { "goal", .flag = "goal", .value = "GOAL", .help = "Plan this first" },
	       { "started", ARG_FLAG, .flag = "started",
		 .help = "Start no plan; only go on with those that were" },
	       { "quiet", ARG_FLAG, .flag = "quiet", .letter = 'q',
		 .help = "Print no progress and no result" }),
	  .min_actor = ACTOR_SCRIPT, .run = run },
	{ "status", NULL, "Show how a plan stands, or list all plans", ARGS(ARG_PLAN(ARG_OPTIONAL)),
	  .run = show_status },
	{ "inbox", NULL,
	  "List what needs a person, by how much it unblocks, and which results conflict",
	  ARGS({ "conflictsOnly", ARG_FLAG, .help = "Only the conflicts, by task" }),
	  .run = inbox_list },
	{ 0 },
};
