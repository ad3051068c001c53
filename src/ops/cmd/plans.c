/* Operations on whole plans. */
#include "ops/status.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "ops/cmd/workspace.h"
#include "ops/viewing.h"
#include "plan/goal.h"
#include "plan/answer_json.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "worker/catalog.h"

#define MAX_PLAN_FILE ((size_t)64 << 20)

/* JSON, an <orchestra-plan> block in a model's answer, or YAML; a code fence may be around it. */
static cJSON *parse_plan(const char *given, GError **err)
{
	g_autoptr(GRegex) fence = g_regex_new("\\A\\s*```\\w*|```\\s*\\z", 0, 0, NULL);
	g_autofree char *text = g_str_has_prefix(given + strspn(given, " \n"), "```")
					? g_regex_replace_literal(fence, given, -1, 0, "", 0, NULL)
					: g_strdup(given);
	struct scan scan = scan_of(span_of(text));
	const char first = scan_peek(&scan);
	g_autoptr(GError) not_json = NULL;
	cJSON *plan =
		first && strchr("{[/", first) ? json_parse_bounded(span_of(text), &not_json) : NULL;

	if (!plan && !not_json && strstr(text, "<orchestra-plan>"))
		plan = answer_json(text, "orchestra-plan", "tasks", NULL);
	if (!plan && first != '/')
		plan = yaml_read(span_of(text), not_json ? NULL : err);
	if (!plan && not_json)
		g_propagate_error(err, g_steal_pointer(&not_json));
	return plan;
}

static bool worker_cap(const struct config *config, const cJSON *args, gint64 *cap, GError **err)
{
	const gint64 most = config_worker_cap(config);

	*cap = json_int(args, "maxWorkers", most);
	return (*cap >= 1 && *cap <= most) ||
	       fail(err, ERR_USAGE, "maxWorkers must be from 1 to the configured %d", (int)most);
}

static struct plan *read_draft(const struct session *session, const cJSON *args, gint64 cap,
			       GError **err)
{
	const struct config *config = session->workspace->config;
	const char *file = json_string(args, "file");
	g_autofree char *read = file ? file_read_text(file, MAX_PLAN_FILE, err) : NULL;
	const char *text = file ? read : json_string(args, "plan");
	g_autoptr(cJSON) raw = text   ? parse_plan(text, err)
			       : file ? NULL
			       : json_get(args, "plan")
				       ? cJSON_Duplicate(json_get(args, "plan"), true)
				       : goal_fixed_plan(json_string(args, "goal"), config, cap);

	return !raw			       ? NULL
	       : session->actor == ACTOR_MODEL ? goal_model_plan(raw, config, cap, err)
					       : plan_new(raw, err);
}

static bool has_main_model(const struct worker_catalog *catalog, GError **err)
{
	return catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_PLANNER, NULL,
			      &(struct assignment){ 0 }, err);
}

/* Saves `draft`, or with none asks the planner. Returns the plan's id. */
static char *begin_plan(const struct session *session, const struct plan *draft, const cJSON *args,
			gint64 cap, GError **err)
{
	const struct workspace *w = session->workspace;
	g_auto(Transaction) t = { 0 };
	g_autofree char *now = clock_format(clock_now());
	g_autofree char *id = store_begin(w->store, &t, err) ? plans_issue(w, t.board, err) : NULL;
	g_autofree char *label = g_strconcat("plan ", id, NULL);
	const struct origin origin = { id, now, json_string(args, "goal"), session_by(session) };

	if (!id || (draft && !(plans_save(w, t.board, &origin, draft, err) &&
			       session_commit(session, &t, label, err))))
		return NULL;
	g_autoptr(PlanSet) plan_set = plan_set_new(w, PLAN_SET_NAMED);
	plan_set_update(plan_set, t.board);
	transaction_clear(&t);
	struct open_plan *open_plan = decide_made(plan_set, &origin, err);
	if (!open_plan || draft)
		return open_plan ? g_steal_pointer(&id) : NULL;

	g_autofree char *title = text_cut(origin.goal, 120);
	cJSON *spec = json_object("title", title, "prompt", origin.goal, NULL);
	json_set_int(spec, "maxWorkers", cap);
	json_set_copy(spec, "start", json_get(args, "start"));
	json_set_copy(spec, "executeWrites", json_get(args, "executeWrites"));
	return decide_ask(open_plan, id, JOB_PLANNER, spec, NULL, err) ? g_steal_pointer(&id)
								       : NULL;
}

/* Starts a plan that needs no person; for one that does, the notice says why it waits. */
static bool start_plan(const struct session *session, const char *id, enum consent consent,
		       struct reply *reply, GError **err)
{
	g_auto(JobRef) target = { 0 };
	g_autoptr(GError) error = NULL;

	if (!job_ref_open(&target, session, id, err))
		return false;
	if (!target.open_plan->rev ||
	    decide_approve(target.plan_set, target.open_plan,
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
	*planned = !given && !json_bool(args, "noModel", false) &&
		   (catalog->endpoints->len || session->actor == ACTOR_MODEL);
	if (*planned && session->actor != ACTOR_MODEL && !has_main_model(catalog, err))
		return NULL;
	if (!*planned && !given && !catalog->endpoints->len && !json_bool(args, "noModel", false))
		reply_notice(reply, "no model is set up, so this is the fixed read-only plan; see "
				    "'dshboard setup'");
	if (!*planned && !((draft = read_draft(session, args, cap, err)) &&
			   catalog_check(catalog, draft, err))) {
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

static bool check_planner(const struct reply *reply, GError **err)
{
	const cJSON *planner = cJSON_GetArrayItem(json_get(reply->json, "aides"), 0);
	const char *state = json_string(planner, "state"),
		   *raw = json_string(json_get(planner, "report"), "summary");

	if (cJSON_GetArraySize(json_get(reply->json, "tasks")) || !planner ||
	    text_is(state, "running") || (text_is(state, "queued") && !json_get(planner, "reason")))
		return true;
	return fail(err, text_is(state, "failed") ? ERR_FAILED : ERR_WAITING,
		    "%s was not planned: %s%s%s", json_string(reply->json, "id"),
		    text_or(json_string(planner, "reason"), state),
		    raw ? "\nThe model's answer was:\n" : "", text_or(raw, ""));
}

static bool plan(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	bool planned = false;
	g_autofree char *id = make_plan(session, args, reply, &planned, err);
	const bool waits = !session->id && session->actor != ACTOR_MODEL;

	if (!id ||
	    ((planned || json_bool(args, "start", false)) &&
	     !run_or_hand_over(session, id, reply, err)) ||
	    !status_reply(session, id, PLAN_SET_OPEN, reply, err) ||
	    (waits && !check_planner(reply, err)))
		return false;
	if (waits && session->actor == ACTOR_PERSON)
		g_string_append(reply->notice, reply->text->str);
	g_string_printf(reply->text, "%s\n", id);
	return true;
}

static bool allow_parallel(const struct session *session, struct job_ref *target, const cJSON *args,
			   const char *shown, GError **err)
{
	g_auto(Transaction) t = { 0 };
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	if (!store_begin(session->workspace->store, &t, err))
		return false;
	g_autoptr(BoardPlans) before = plans_new(t.board);
	g_autofree char *rev = plans_rev(before, target->job);
	if (!rev || !text_is(rev, shown ? shown : target->open_plan->rev))
		return fail(err, ERR_CONFLICT,
			    "%s has changed since it was shown; 'status %s' shows it again",
			    target->job, target->job);
	json_set_bool(fields, "parallelWrites", json_bool(args, "parallel", false));
	plans_change_entry(t.board, target->job, fields);
	if (!store_commit(&t, NULL, err))
		return false;
	plan_set_update(target->plan_set, t.board);
	return true;
}

static bool open_named_plan(struct job_ref *target, const struct session *session,
			    const cJSON *args, GError **err)
{
	g_autofree char *id = id_normal(json_string(args, "id"), 'P');

	if (!is_plan_id(id))
		return fail(err, ERR_USAGE, "'%s' is not a plan's id, such as P-1", id);
	return job_ref_open(target, session, id, err);
}

static bool approve(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_auto(JobRef) target = { 0 };
	g_autoptr(cJSON) preparation = cJSON_CreateObject();
	const bool reshapes = json_get(args, "parallel");

	json_set_copy(preparation, "setup", json_get(args, "setup"));
	json_set_copy(preparation, "copyIgnored", json_get(args, "copyIgnored"));
	if (!open_named_plan(&target, session, args, err))
		return false;

	/* Without a rev, the approval is of what this caller was last shown. */
	const struct viewing viewing = viewing_of(session, target.open_plan->run, target.job);
	g_autofree char *last_shown = shown_rev(&viewing);
	const char *shown = text_or(json_string(args, "rev"), last_shown);
	const struct approval approval = { APPROVED_BY_PERSON, .rev = reshapes ? NULL : shown,
					   .preparation = preparation->child ? preparation : NULL };
	if (reshapes && !allow_parallel(session, &target, args, shown, err))
		return false;
	if (!decide_approve(target.plan_set, target.open_plan, &approval, err))
		return false;
	viewing_note(session, target.open_plan->run, target.job, target.open_plan->rev);
	const char *setup = target.open_plan->run->approval->copy_setup.command;
	if (setup)
		reply_notice(reply, "work copies first run, with the network: %s", setup);
	return ensure_scheduler(session, reply, err) &&
	       status_reply(session, target.job, PLAN_SET_OPEN, reply, err);
}

/* Only what was made here: a plan that came with a clone has to be named. */
static bool start_saved(const struct session *session, struct reply *reply, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_OPEN, err);

	for (guint i = 0; plan_set && i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		g_autoptr(GError) error = NULL;
		const struct journal_header *made = open_plan->run->made;
		if (open_plan->rev && made && made->created_at && !open_plan->run->discarded &&
		    !start_plan(session, open_plan->run->id, CONSENT_USUAL, reply, &error))
			reply_notice(reply, "%s", error->message);
	}
	return plan_set != NULL;
}

static char **open_plan_ids(const struct workspace *w, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(w, PLAN_SET_OPEN, err);
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();

	for (guint i = 0; plan_set && i < plan_set->open_plans->len; i++)
		if (plan_set_at(plan_set, i)->rev)
			g_strv_builder_add(ids, plan_set_at(plan_set, i)->run->id);
	return plan_set ? g_strv_builder_end(ids) : NULL;
}

static bool run_all(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	if (!json_bool(args, "started", false) && !start_saved(session, reply, err))
		return false;

	/* Those that finish are closed by the end. */
	g_auto(GStrv) ids = open_plan_ids(session->workspace, err);
	if (!ids || !run_or_hand_over(session, NULL, reply, err))
		return false;
	g_autoptr(cJSON) all = cJSON_CreateArray();
	for (char **id = ids; *id; id++)
		if (status_reply(session, *id, PLAN_SET_OPEN, reply, NULL))
			cJSON_AddItemToArray(all, g_steal_pointer(&reply->json));
	if (!all->child)
		reply_notice(reply, "there is nothing to run; 'dshboard plan GOAL' makes a plan");
	reply->json = g_steal_pointer(&all);
	return true;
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
		g_auto(JobRef) target = { 0 };
		if (open_named_plan(&target, session, args, err) &&
		    start_plan(session, target.job, CONSENT_USUAL, reply, err))
			id = g_strdup(target.job);
	}
	if (!id || !run_or_hand_over(session, id, reply, err) ||
	    (planned && !start_plan(session, id, CONSENT_USUAL, reply, err)))
		return false;
	return status_reply(session, id, PLAN_SET_OPEN, reply, err) &&
	       (session->id || check_planner(reply, err));
}

static bool run(const struct session *caller, const cJSON *args, struct reply *reply, GError **err)
{
	struct session session = *caller;
	const bool one = json_get(args, "id") || json_get(args, "goal");

	if (json_get(args, "id") && json_get(args, "goal"))
		return fail(err, ERR_USAGE, "give a plan or a goal, not both");
	if (json_bool(args, "quiet", false))
		session.progress = NULL;
	if (!(one ? run_one : run_all)(&session, args, reply, err))
		return false;
	reply->status = session.id ? 0 : status_exit_code(reply);
	if (json_bool(args, "quiet", false))
		g_string_truncate(reply->text, 0);
	return true;
}

static bool status(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	const char *id = json_string(args, "id");

	if (!status_reply(session, id, id ? PLAN_SET_OPEN : PLAN_SET_ALL, reply, err))
		return false;
	if (!reply->text->len)
		reply_notice(reply, "there are no plans; 'dshboard plan GOAL' makes one");
	upkeep_offer_adoption(session->workspace, reply);
	return true;
}

static bool inbox(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	static const char *const kinds[] = { "plan", "result", "stuck" };
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_WAITING, err);
	g_autoptr(Overview) o = plan_set ? overview_new(plan_set) : NULL;

	(void)args;
	reply->json = cJSON_CreateArray();
	for (guint i = 0; o && i < o->inbox->len; i++) {
		const struct inbox_item *item = &g_array_index(o->inbox, struct inbox_item, i);
		g_autofree char *text = inbox_describe(o, item);
		g_autofree char *line = text_clean(text, TEXT_LINE);
		cJSON *json = json_object("id", inbox_id(item), "kind", kinds[item->kind], "plan",
					  item->plan->run->id, "text", text, NULL);
		json_set_int(json, "unblocks", item->unblocks);
		cJSON_AddItemToArray(reply->json, json);
		g_string_append_printf(reply->text, "%s\n", line);
	}
	upkeep_offer_adoption(session->workspace, reply);
	return o != NULL;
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
	       { "noModel", ARG_FLAG, .flag = "no-model", .help = "Make the fixed read-only plan" },
	       { "maxWorkers", ARG_NUMBER, .flag = "max-workers", .value = "N",
		 .help = "Fewer model tasks than configured" },
	       { "plan", ARG_OBJECT, .help = "The plan itself" },
	       { "start", ARG_FLAG, .help = "Start it if it needs no approval" },
	       { "executeWrites", ARG_FLAG,
		 .help = "Start it even if it writes, where allowWrites is set" }),
	  .run = plan },
	{ "approve", NULL, "Approve a plan as it stands",
	  ARGS(ARG_PLAN(ARG_REQUIRED),
	       { "rev", .flag = "if-rev", .value = "REV",
		 .help = "Only if it is still at this rev" },
	       { "parallel", ARG_FLAG, .flag = "parallel",
		 .help = "Let its writers with disjoint scopes run at once" },
	       { "setup", .flag = "setup", .value = "CMD",
		 .help = "What prepares a work copy, in place of the proposal" },
	       { "copyIgnored", ARG_LIST, .flag = "copy-ignored", .value = "PATH",
		 .help = "Ignored paths for work copies, in place of the proposal" }),
	  .min_actor = ACTOR_PERSON, .run = approve },
	{ "run", NULL, "Run a plan, or all, until nothing can move without a person",
	  ARGS(ARG_PLAN(ARG_OPTIONAL),
	       { "goal", .flag = "goal", .value = "GOAL", .help = "Plan this first" },
	       { "started", ARG_FLAG, .flag = "started",
		 .help = "Start no plan; only go on with those that were" },
	       { "quiet", ARG_FLAG, .flag = "quiet", .letter = 'q',
		 .help = "Print no progress and no result" }),
	  .min_actor = ACTOR_SCRIPT, .run = run },
	{ "status", NULL, "Show how a plan stands, or list all plans", ARGS(ARG_PLAN(ARG_OPTIONAL)),
	  .run = status },
	{ "inbox", NULL, "List what needs a person, by how much it unblocks", .run = inbox },
	{ 0 },
};
