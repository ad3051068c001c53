#include "ops/new_plan.h"

#include "base/clock.h"
#include "base/text.h"
#include "ops/base_ref.h"
#include "ops/job_ref.h"
#include "ops/plan_text.h"
#include "plan/goal.h"
#include "plan/pull/job_pull.h"
#include "plan/spec_parse.h"
#include "run/approve_plan.h"
#include "run/chat/chat.h"
#include "run/decisions.h"
#include "run/plan_network.h"
#include "run/plan_saving.h"
#include "worker/catalog.h"

#define MAX_PLAN_FILE ((size_t)64 << 20)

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
		return plan_text_parse(text, err);
	}
	if (json_string(args, "plan"))
		return plan_text_parse(json_string(args, "plan"), err);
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

/* `spec` is the task as the board has it now, and `job` is NULL if it was added since. */
static bool would_run(const struct task_spec *spec, const struct job *job)
{
	if (!job || !state_has_ended(job->state) || job_has_feedback(job))
		return true;

	const bool has_new_checks =
		spec->verify && !cJSON_Compare(spec->verify, job->spec->verify, true);
	return job->state == STATE_REVIEW && has_new_checks;
}

static bool approval_would_start_work(const struct job_ref *ref)
{
	const struct run *run = ref->open_plan->run;
	const struct plan *plan = open_plan_current(ref->plan_set, ref->open_plan, NULL);

	if (!plan || run->discarded)
		return true;
	for (guint i = 0; i < plan->count; i++)
		if (would_run(&plan->tasks[i], run_find(run, plan->tasks[i].id)))
			return true;
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (!state_has_ended(run_job(run, i)->state))
			return true;
	return false;
}

bool new_plan_start(const struct session *session, const char *id, enum consent consent,
		    struct reply *reply, GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_autoptr(GError) error = NULL;

	if (!job_ref_open_on_board(&ref, session, id, err))
		return false;
	if (!ref.open_plan->rev ||
	    decide_approve(ref.plan_set, ref.open_plan,
			   &(struct approval){ APPROVED_BY_POLICY, consent }, &error))
		return true;
	if (error_code(error) == ERR_WAITING) {
		if (approval_would_start_work(&ref))
			reply_notice(reply, "%s", error->message);
		return true;
	}
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

char *new_plan_make(const struct session *session, const cJSON *args, struct reply *reply,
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
	    !new_plan_start(session, id, consent, reply, err))
		return NULL;
	return g_steal_pointer(&id);
}
