#include "ops/cmd/dispatch.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/text_array.h"
#include "board/edit.h"
#include "ops/base_ref.h"
#include "ops/job_ref.h"
#include "ops/run_scheduler.h"
#include "run/approve_plan.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "run/former_plan.h"
#include "run/plan_saving.h"

/* One call of the operation. */
struct dispatch {
	const struct session *session;
	const cJSON *args;
	enum decision decision;
	struct plan_base base;
	GPtrArray *cards;   /* their ids as the board spells them, each once */
	GPtrArray *started; /* those that were queued */
	GPtrArray *waiting; /* the ids of the plans that need an approval */
};

static void dispatch_clear(struct dispatch *dispatch)
{
	g_ptr_array_unref(dispatch->cards);
	g_ptr_array_unref(dispatch->started);
	g_ptr_array_unref(dispatch->waiting);
}
AUTOCLEAR(Dispatch, dispatch, dispatch_clear)

static bool has_other_base(const struct dispatch *dispatch, struct board_plans *plans,
			   const char *plan)
{
	return dispatch->base.commit &&
	       !text_is(dispatch->base.commit, plan_base_read(plans_entry(plans, plan)).commit);
}

/* A base is a plan's, so a card can be given another only while it is alone, and has no work. */
static bool check_base_fits(const struct dispatch *dispatch, struct plan_set *plan_set,
			    const struct open_plan *open_plan, const char *card, GError **err)
{
	const char *plan = open_plan->run->id;
	const struct job *job = run_find(open_plan->run, card);

	if (!has_other_base(dispatch, plan_set->plans, plan))
		return true;
	if (dispatch->session->actor == ACTOR_MODEL)
		return fail(err, ERR_WAITING, "%s is in %s, whose base only a person changes", card,
			    plan);
	if (plans_card_ids(plan_set->plans, plan)->len > 1)
		return fail(
			err, ERR_USAGE,
			"%s is one of several tasks of %s, which share their base; 'plan --base' "
			"gives a plan one",
			card, plan);
	if (job && (job->state == STATE_RUNNING || job->state == STATE_REVIEW))
		return fail(err, ERR_CONFLICT, "%s has work on its present base; 'stop %s' first",
			    card, card);
	return true;
}

static bool take_card(struct dispatch *dispatch, struct plan_set *plan_set, const char *id,
		      GError **err)
{
	const struct open_plan *open_plan = NULL;

	if (is_plan_id(id))
		return fail(err, ERR_USAGE, "dispatch takes a task; 'run %s' runs a plan", id);
	const struct task *card = board_require(plan_set->plans->board, id, err);
	if (!card)
		return false;
	if (!card->plan && card->status == STATUS_DONE)
		return fail(err, ERR_FAILED, "%s is done; move it back to To Do first", card->id);
	if (card->plan) {
		open_plan = plan_set_find(plan_set, card->plan, err);
		if (!open_plan || !check_base_fits(dispatch, plan_set, open_plan, card->id, err))
			return false;
	}
	text_array_add_once(dispatch->cards, card->id);

	/* A plan that was discarded or has changed is shown for another approval instead. */
	const bool is_by_model = dispatch->session->actor == ACTOR_MODEL;
	if (!is_by_model && open_plan && (open_plan->run->discarded || open_plan->run->voided))
		return true;
	const struct decision_request request = { dispatch->session->actor, dispatch->decision,
						  card->id };
	return decide_allowed(plan_set, open_plan, &request, err);
}

/* The gate is asked about every card before any is changed, so one refusal leaves all alone. */
static bool take_cards(struct dispatch *dispatch, GError **err)
{
	const cJSON *ids = json_get(dispatch->args, "id"), *id;

	if (!ids->child)
		return fail(err, ERR_USAGE, "dispatch needs ID");
	if (json_int(dispatch->args, "tries", 1) < 1 ||
	    json_int(dispatch->args, "tries", 1) > PLAN_MAX_TRIES)
		return fail(err, ERR_USAGE, "tries must be from 1 to %d", PLAN_MAX_TRIES);
	if (cJSON_GetArraySize(ids) > DISPATCH_MAX_CARDS)
		return fail(err, ERR_USAGE, "dispatch takes at most %d tasks at once",
			    DISPATCH_MAX_CARDS);

	g_autoptr(PlanSet) plan_set =
		plan_set_open(dispatch->session->workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return false;
	cJSON_ArrayForEach(id, ids)
		if (!take_card(dispatch, plan_set, id->valuestring, err))
			return false;
	return true;
}

static void change_base(const struct dispatch *dispatch, struct board *board, const char *plan)
{
	g_autoptr(BoardPlans) plans = plans_new(board);
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	if (!has_other_base(dispatch, plans, plan))
		return;
	plan_base_write(fields, dispatch->base);
	plans_change_entry(board, plan, fields);
}

/* Makes the card a plan of one if it is in none, and then adds that plan's id to `made`. */
static bool adopt_card(const struct dispatch *dispatch, struct board *board, const char *id,
		       struct origin origin, GPtrArray *made, GError **err)
{
	const struct workspace *workspace = dispatch->session->workspace;
	const struct task *card = board_require(board, id, err);

	if (!card)
		return false;
	if (card->plan) {
		change_base(dispatch, board, card->plan);
		return true;
	}
	char *plan = plans_issue(workspace, board, err);
	if (!plan)
		return false;
	g_ptr_array_add(made, plan);
	origin.id = plan;
	return plans_adopt(workspace, board, &origin, id, err);
}

static char *join_ids(const GPtrArray *ids)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < ids->len; i++)
		g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)ids->pdata[i]);
	return g_string_free(text, FALSE);
}

/* The number is a field of the card, so that an approval covers it. */
static bool set_tries(const struct dispatch *dispatch, struct board *board, GError **err)
{
	const gint64 tries = json_int(dispatch->args, "tries", 0);
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	json_set(fields, "tries",
		 tries > 1 ? cJSON_CreateNumber((double)tries) : cJSON_CreateNull());
	for (guint i = 0; tries && i < dispatch->cards->len; i++)
		if (!edit_change(board, dispatch->cards->pdata[i], fields, err))
			return false;
	return true;
}

/* A person who asks for tries of an approved task has seen the one thing that changes. */
static enum cards_editor editor_of(const struct session *session)
{
	if (session->actor == ACTOR_MODEL)
		return CARDS_BY_MODEL;
	if (session->actor == ACTOR_PERSON || session->workspace->config->unattended)
		return CARDS_ON_SHEET;
	return CARDS_BY_USER;
}

static bool check_plans(const struct dispatch *dispatch, struct board_plans *plans, GError **err)
{
	for (guint i = 0; i < dispatch->cards->len; i++) {
		const struct task *card = board_find(plans->board, dispatch->cards->pdata[i]);
		g_autoptr(Plan) checked = plans_read(plans, card->plan, err);
		if (!checked)
			return false;
	}
	return true;
}

/* An undo takes no round back, so for a card that had a plan the step is only what it changed. */
static char *label_of(const struct dispatch *dispatch, const struct board *before)
{
	g_autoptr(GPtrArray) adopted = g_ptr_array_new();
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	const bool sets_tries = json_has(dispatch->args, "tries");
	const char *fields = dispatch->base.commit ? "base" : "tries";

	for (guint i = 0; i < dispatch->cards->len; i++) {
		char *id = dispatch->cards->pdata[i];
		const struct row_summary *card = board_find_summary(before, id);
		if (!card || !card->plan)
			g_ptr_array_add(adopted, id);
		else if (sets_tries || dispatch->base.commit)
			g_ptr_array_add(changed, id);
	}
	if (sets_tries && dispatch->base.commit)
		fields = "tries and base";

	g_autofree char *adopted_ids = join_ids(adopted);
	g_autofree char *changed_ids = join_ids(changed);
	if (!changed->len)
		return g_strconcat("dispatch ", adopted_ids, NULL);
	if (!adopted->len)
		return g_strdup_printf("set the %s of %s", fields, changed_ids);
	return g_strdup_printf("dispatch %s, and set the %s of %s", adopted_ids, fields,
			       changed_ids);
}

static bool save_cards(const struct dispatch *dispatch, struct transaction *transaction,
		       const char *label, GError **err)
{
	const struct session *session = dispatch->session;

	if (!json_has(dispatch->args, "tries"))
		return session_commit(session, transaction, label, err);
	return cards_check(session->workspace, transaction->board, editor_of(session), err) &&
	       session_commit(session, transaction, label, err) &&
	       cards_follow(session->workspace, transaction, editor_of(session), err);
}

/* All cards change in one step of the history, so one undo takes that back. */
static bool change_cards(const struct dispatch *dispatch, GError **err)
{
	const struct session *session = dispatch->session;
	g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *now = clock_format(clock_now());
	struct origin origin = { .created_at = now,
				 .by = session_by(session),
				 .base = dispatch->base };
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(session->workspace->store, &transaction, err))
		return false;

	g_autofree char *label = label_of(dispatch, transaction.board);
	if (!set_tries(dispatch, transaction.board, err))
		return false;
	for (guint i = 0; i < dispatch->cards->len; i++)
		if (!adopt_card(dispatch, transaction.board, dispatch->cards->pdata[i], origin,
				made, err))
			return false;
	if (!board_changes(transaction.board)->len)
		return true;

	g_autoptr(PlanSet) plan_set = plan_set_new(session->workspace, PLAN_SET_NAMED);
	plan_set_update(plan_set, transaction.board);
	if (!check_plans(dispatch, plan_set->plans, err) ||
	    !save_cards(dispatch, &transaction, label, err))
		return false;
	for (guint i = 0; i < made->len; i++) {
		origin.id = made->pdata[i];
		if (!decide_made(plan_set, &origin, err))
			return false;
	}
	return true;
}

/* Queues the card, or notes that its plan needs an approval. */
static bool start_card(struct dispatch *dispatch, struct plan_set *plan_set, const char *id,
		       struct reply *reply, GError **err)
{
	g_autofree char *job = NULL;
	g_autoptr(GError) gate = NULL;
	struct open_plan *open_plan = plan_set_find_job(plan_set, id, &job, err);

	if (!open_plan)
		return false;
	if (decide_approve(plan_set, open_plan, &(struct approval){ APPROVED_BY_POLICY }, &gate)) {
		const struct decision_request request = { dispatch->session->actor,
							  dispatch->decision, job };
		if (!decide_job(plan_set, open_plan, &request, err))
			return false;
		text_array_add_once(dispatch->started, job);
		return true;
	}
	if (error_code(gate) != ERR_WAITING) {
		g_propagate_error(err, g_steal_pointer(&gate));
		return false;
	}
	text_array_add_once(dispatch->waiting, open_plan->run->id);
	if (dispatch->cards->len == 1)
		reply_notice(reply, "%s", gate->message);
	if (dispatch->decision == DECIDE_FORCE)
		reply_notice(reply,
			     "an approval does not cover --force; dispatch %s again after it", job);
	return true;
}

/* Others may have started by now, so one card's failure is only a remark among several. */
static bool start_cards(struct dispatch *dispatch, struct plan_set *plan_set, struct reply *reply,
			GError **err)
{
	if (dispatch->cards->len == 1)
		return start_card(dispatch, plan_set, dispatch->cards->pdata[0], reply, err);
	for (guint i = 0; i < dispatch->cards->len; i++) {
		const char *id = dispatch->cards->pdata[i];
		g_autoptr(GError) error = NULL;
		if (start_card(dispatch, plan_set, id, reply, &error))
			continue;
		reply_notice(reply, "%s was not dispatched: %s", id, error->message);
		reply->status = (int)error_code(error);
	}
	return true;
}

static void show_outcome(const struct dispatch *dispatch, struct plan_set *plan_set,
			 struct reply *reply)
{
	g_autoptr(Overview) overview = overview_new(plan_set);
	g_autoptr(cJSON) all = cJSON_CreateArray();

	for (guint i = 0; i < dispatch->started->len; i++) {
		const struct task *card = board_find(overview->board, dispatch->started->pdata[i]);
		struct work_status status = { overview };
		if (card)
			status.job = overview_card_job(overview, card, &status.plan);
		status_show_line(&status, reply);
		cJSON_AddItemToArray(all, g_steal_pointer(&reply->json));
	}
	status_show_plans(overview, dispatch->waiting, dispatch->session, reply, all);
	if (dispatch->cards->len == 1)
		reply->json = cJSON_DetachItemFromArray(all, 0);
	else
		reply->json = g_steal_pointer(&all);
}

/* A second job for the same card would hide the first. */
static bool check_no_former_work(const struct dispatch *dispatch, GError **err)
{
	g_autoptr(PlanSet) plan_set =
		plan_set_open(dispatch->session->workspace, PLAN_SET_NAMED, err);

	if (!plan_set)
		return false;
	for (guint i = 0; i < dispatch->cards->len; i++) {
		const struct task *card =
			board_find(plan_set->plans->board, dispatch->cards->pdata[i]);
		const struct open_plan *former = card ? former_plan_find(plan_set, card) : NULL;
		if (former)
			return fail(err, ERR_CONFLICT,
				    "%s has work from %s in this clone; accept it, or discard it "
				    "with 'stop %s'",
				    card->id, former->run->id, card->id);
	}
	return true;
}

bool dispatch_cards(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_auto(Dispatch) dispatch = {
		.session = session,
		.args = args,
		.decision = json_bool(args, "force", false) ? DECIDE_FORCE : DECIDE_DISPATCH,
		.cards = g_ptr_array_new_with_free_func(g_free),
		.started = g_ptr_array_new_with_free_func(g_free),
		.waiting = g_ptr_array_new_with_free_func(g_free),
	};
	g_autofree char *commit = NULL;

	dispatch.base.ref = json_string(args, "base");
	if (!base_ref_resolve(session, dispatch.base.ref, &commit, err))
		return false;
	dispatch.base.commit = commit;
	if (!take_cards(&dispatch, err) || !check_no_former_work(&dispatch, err) ||
	    !change_cards(&dispatch, err))
		return false;
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	if (!plan_set || !start_cards(&dispatch, plan_set, reply, err))
		return false;
	if (dispatch.started->len && !cards_sync(plan_set, NULL, err))
		return false;
	show_outcome(&dispatch, plan_set, reply);
	if (dispatch.waiting->len && dispatch.cards->len > 1) {
		g_autofree char *plans = join_ids(dispatch.waiting);
		reply_notice(reply, "'dshboard approve %s' starts what is shown", plans);
	}
	if (dispatch.waiting->len && !reply->status)
		reply->status = ERR_WAITING;
	if (!dispatch.started->len)
		return true;
	return ensure_scheduler(session, reply, err);
}
