/* Operations on whole plans. */
#include "ops/status.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "ops/base_ref.h"
#include "ops/cmd/approve.h"
#include "ops/cmd/inbox.h"
#include "ops/cmd/pulls.h"
#include "ops/cmd/workspace.h"
#include "ops/job_ref.h"
#include "ops/run_scheduler.h"
#include "plan/goal.h"
#include "plan/spec_parse.h"
#include "plan/answer_json.h"
#include "run/follow_ids.h"
#include "run/card_sync.h"
#include "run/chat/chat.h"
#include "run/decisions.h"
#include "run/plan_network.h"
#include "worker/catalog.h"

#define MAX_PLAN_FILE ((size_t)64 << 20)

/* Returns a copy of the text without the code fence around it, if it has one. */
static char *without_fence(const char *text)
{
	if (!g_str_has_prefix(text + strspn(text, " \n"), "```"))
		return g_strdup(text);

	g_autoptr(GRegex) fence = g_regex_new("\\A\\s*```\\w*|```\\s*\\z", 0, 0, NULL);
	return g_regex_replace_literal(fence, text, -1, 0, "", 0, NULL);
}

/* Text that starts as JSON does may still be YAML. If it is neither, the error is JSON's. */
static cJSON *parse_json_or_yaml(const char *text, char first, GError **err)
{
	g_autoptr(GError) not_json = NULL;
	cJSON *plan = json_parse_bounded(span_of(text), &not_json);

	if (!plan && first != '/')
		plan = yaml_read(span_of(text), NULL);
	if (!plan)
		g_propagate_error(err, g_steal_pointer(&not_json));
	return plan;
}

/* A plan is JSON, an <orchestra-plan> block in a model's answer, or YAML. */
static cJSON *parse_plan(const char *given, GError **err)
{
	g_autofree char *text = without_fence(given);
	struct scan scan = scan_of(span_of(text));
	const char first = scan_peek(&scan);

	if (first && strchr("{[/", first))
		return parse_json_or_yaml(text, first, err);
	if (strstr(text, "<orchestra-plan>")) {
		cJSON *plan = answer_json(text, "orchestra-plan", "tasks", NULL);
		if (plan)
			return plan;
	}
	return yaml_read(span_of(text), err);
}

static bool worker_cap(const struct config *config, const cJSON *args, gint64 *cap, GError **err)
{
	const gint64 most = config_worker_cap(config);

	*cap = json_int(args, "maxWorkers", most);
	if (*cap < 1 || *cap > most)
		return fail(err, ERR_USAGE, "maxWorkers must be from 1 to the configured %d",
			    (int)most);
	return true;
}

/* The plan that the arguments give as a file, a text or an object; or else the fixed plan. */
static cJSON *draft_json(const struct config *config, const cJSON *args, gint64 cap, GError **err)
{
	const char *file = json_string(args, "file");

	if (file) {
		g_autofree char *text = file_read_text(file, MAX_PLAN_FILE, err);
		if (!text)
			return NULL;
		return parse_plan(text, err);
	}
	if (json_string(args, "plan"))
		return parse_plan(json_string(args, "plan"), err);
	if (json_get(args, "plan"))
		return cJSON_Duplicate(json_get(args, "plan"), true);
	return goal_fixed_plan(json_string(args, "goal"), config, cap);
}

static void warn_of_unknown_keys(struct reply *reply, const cJSON *json)
{
	g_autoptr(GString) warnings = g_string_new(NULL);

	spec_warn_unknown_keys(json, warnings);
	g_auto(GStrv) lines = text_split(warnings->str, "\n");
	for (char **line = lines; *line; line++)
		reply_notice(reply, "%s", *line);
}

static struct plan *read_draft(const struct session *session, const cJSON *args, gint64 cap,
			       struct reply *reply, GError **err)
{
	const struct config *config = session->workspace->config;
	g_autoptr(cJSON) json = draft_json(config, args, cap, err);

	if (!json)
		return NULL;
	warn_of_unknown_keys(reply, json);

	struct plan *plan;
	if (session->actor == ACTOR_MODEL)
		plan = goal_model_plan(json, config, cap, err);
	else
		plan = plan_new(json, err);
	return plan_with_registries(plan, session->workspace, err);
}

static bool has_main_model(const struct worker_catalog *catalog, GError **err)
{
	return catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_PLANNER, NULL,
			      &(struct assignment){ 0 }, err);
}

static bool ask_planner(struct plan_set *plan_set, struct open_plan *open_plan,
			const struct origin *origin, const cJSON *args, gint64 cap, GError **err)
{
	g_autofree char *title = text_cut(origin->goal, 120);
	cJSON *spec = json_object("title", title, "prompt", origin->goal, NULL);

	if (origin->from_chat) {
		g_autofree char *conversation = main_chat_transcript(plan_set);
		json_set_string(spec, "conversation", conversation);
	}
	json_set_int(spec, "maxWorkers", cap);
	plan_base_write(spec, origin->base);
	json_set_copy(spec, "start", json_get(args, "start"));
	json_set_copy(spec, "executeWrites", json_get(args, "executeWrites"));
	return decide_ask(open_plan, origin->id, JOB_PLANNER, spec, NULL, err);
}

/* Saves `draft`, or with none asks the planner. Returns the plan's id. */
static char *begin_plan(const struct session *session, const struct plan *draft, const cJSON *args,
			gint64 cap, GError **err)
{
	const struct workspace *workspace = session->workspace;
	g_auto(Transaction) transaction = { 0 };
	g_autofree char *now = clock_format(clock_now());
	const char *base = json_string(args, "base");
	g_autofree char *commit = NULL;

	if (!base && draft)
		base = draft->base.ref;
	if (!base_ref_resolve(session, base, &commit, err) ||
	    !store_begin(workspace->store, &transaction, err))
		return NULL;
	g_autofree char *id = plans_issue(workspace, transaction.board, err);
	if (!id)
		return NULL;
	g_autofree char *label = g_strconcat("plan ", id, NULL);
	const bool is_chat_message = json_bool(args, "chatMessage", false);
	const struct origin origin = { id,
				       now,
				       json_string(args, "goal"),
				       session_by(session),
				       .from_chat =
					       is_chat_message || text_is(session->id, CHAT_ID),
				       .base = { base, commit } };

	if (draft && !plans_save(workspace, transaction.board, &origin, draft, err))
		return NULL;
	if (draft && !session_commit(session, &transaction, label, err))
		return NULL;
	g_autoptr(PlanSet) plan_set = plan_set_new(workspace, PLAN_SET_NAMED);
	plan_set_update(plan_set, transaction.board);
	transaction_clear(&transaction);
	struct open_plan *open_plan = decide_made(plan_set, &origin, err);
	if (!open_plan)
		return NULL;
	if (!draft && !ask_planner(plan_set, open_plan, &origin, args, cap, err))
		return NULL;

	g_autofree char *notice = g_strconcat("planned as ", id, NULL);
	if (is_chat_message &&
	    !main_chat_passed_on(plan_set, text_or(origin.goal, ""), notice, err))
		return NULL;
	return g_steal_pointer(&id);
}

/* Starts a plan that needs no person; for one that does, the notice says why it waits. */
static bool start_plan(const struct session *session, const char *id, enum consent consent,
		       struct reply *reply, GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_autoptr(GError) error = NULL;

	if (!job_ref_open(&ref, session, id, err))
		return false;
	if (!ref.open_plan->rev ||
	    decide_approve(ref.plan_set, ref.open_plan,
			   &(struct approval){ APPROVED_BY_POLICY, consent }, &error))
		return true;
	if (error_code(error) == ERR_WAITING) {
		reply_notice(reply, "%s", error->message);
		return true;
	}
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

/* `planned` is set when a planner was asked, so that the plan is still to come. */
static char *make_plan(const struct session *session, const cJSON *args, struct reply *reply,
		       bool *planned, GError **err)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(session->workspace->config);
	const bool given = json_get(args, "file") || json_get(args, "plan");
	g_autoptr(Plan) draft = NULL;
	gint64 cap;

	if (!worker_cap(session->workspace->config, args, &cap, err))
		return NULL;
	if (!given && text_empty(json_string(args, "goal")))
		return fail_null(err, ERR_USAGE, "give a goal, or a plan with --file");
	const bool by_model = session->actor == ACTOR_MODEL;
	const bool wants_planner = !given && !json_bool(args, "noModel", false);
	*planned = wants_planner && (catalog_has_planner(catalog) || by_model);
	if (*planned && !by_model && !has_main_model(catalog, err))
		return NULL;
	if (wants_planner && !*planned)
		reply_notice(reply, "no model is set up, so this is the fixed read-only plan; see "
				    "'dshboard setup'");
	if (!*planned)
		draft = read_draft(session, args, cap, reply, err);
	if (!*planned && (!draft || !catalog_check(catalog, draft, err))) {
		g_prefix_error(err,
			       "%s is refused: ", text_or(json_string(args, "file"), "the plan"));
		return NULL;
	}
	g_autofree char *id = begin_plan(session, draft, args, cap, err);
	const enum consent consent =
		json_bool(args, "executeWrites", false) ? CONSENT_WRITES : CONSENT_USUAL;
	if (id && draft && json_bool(args, "start", false) &&
	    !start_plan(session, id, consent, reply, err))
		return NULL;
	return g_steal_pointer(&id);
}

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

static bool plan(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	bool planned = false;
	g_autofree char *id = make_plan(session, args, reply, &planned, err);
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
		g_string_append(reply->notice, reply->text->str);
	g_string_printf(reply->text, "%s\n", id);
	return true;
}

static bool open_named_plan(struct job_ref *ref, const struct session *session, const cJSON *args,
			    GError **err)
{
	g_autofree char *id = id_normal(json_string(args, "id"), 'P');

	if (!is_plan_id(id))
		return fail(err, ERR_USAGE, "'%s' is not a plan's id, such as P-1", id);
	return job_ref_open(ref, session, id, err);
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
		    !start_plan(session, open_plan->run->id, CONSENT_USUAL, reply, &error))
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
		id = make_plan(session, request, reply, &planned, err);
	} else {
		g_auto(JobRef) ref = { 0 };
		if (!open_named_plan(&ref, session, args, err) ||
		    !start_plan(session, ref.job, CONSENT_USUAL, reply, err))
			return false;
		id = g_strdup(ref.job);
		planned = !ref.open_plan->rev && run_is_being_planned(ref.open_plan->run);
	}
	if (!id || !run_under_any_id(session, &id, reply, err))
		return false;
	if (planned && !start_plan(session, id, CONSENT_USUAL, reply, err))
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
		 .help = "Take the proposed checks for every writer, from now on" },
	       { "verify", ARG_LIST, .flag = "verify", .value = "CMD",
		 .help = "Checks for every writer, in place of the proposal" },
	       { "setup", .flag = "setup", .value = "CMD",
		 .help = "What prepares a work copy, in place of the proposal" },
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
