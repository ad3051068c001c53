#include "run/card_sync.h"

#include "base/text.h"
#include "board/edit.h"
#include "run/decisions.h"
#include "run/scheduler_lock.h"

/* A card that has not started is its owner's to move about. */
static bool is_astray(const struct open_plan *open_plan, const struct job *job, enum status column,
		      const struct board *board)
{
	const struct task *card = board_find(board, job->id);

	if (open_plan_card_job(open_plan, card) != job || card->status == column)
		return false;
	return job->state != STATE_QUEUED || job->attempts || job->user_requested ||
	       card->status == STATUS_DONE;
}

/* With no board to change, it only tells whether any card is out of place. */
static bool move_cards(const struct plan_set *plan_set, struct board *board)
{
	bool any = false;

	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		for (guint place = 0;
		     open_plan->rev && !open_plan->run->problem && place < open_plan->run->tasks;
		     place++) {
			const struct job *job = run_job(open_plan->run, place);
			const enum status column = state_column(job->state);
			if (!is_astray(open_plan, job, column,
				       board ? board : plan_set->plans->board))
				continue;
			if (!board)
				return true;
			g_autoptr(cJSON) fields = json_object("status", status_names[column], NULL);
			any |= edit_change(board, job->id, fields, NULL) != NULL;
		}
	}
	return any;
}

/* The journals are read again under the store's lock, so no older state overwrites a newer. */
bool cards_commit_moves(struct plan_set *plan_set, struct transaction *t,
			const struct author *author, GError **err)
{
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		journal_read(plan_set_at(plan_set, i)->journal);
	move_cards(plan_set, t->board);
	return store_commit(t, author, err);
}

static bool any_running(const struct plan_set *plan_set)
{
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		if (run_is_running(plan_set_at(plan_set, i)->run))
			return true;
	return false;
}

bool cards_sync(struct plan_set *plan_set, const struct author *author, GError **err)
{
	const bool left =
		plan_set->scope >= PLAN_SET_OPEN && scheduler_lock_left_cards(plan_set->workspace);
	g_autoptr(Board) board = store_read(plan_set->workspace->store, err);
	g_auto(Transaction) t = { 0 };

	if (!board)
		return false;
	plan_set_update(plan_set, board);
	if ((author || move_cards(plan_set, NULL)) &&
	    !(store_begin(plan_set->workspace->store, &t, err) &&
	      cards_commit_moves(plan_set, &t, author, err)))
		return false;
	transaction_clear(&t);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (open_plan->settled != open_plan->run->changes)
			journal_settle(open_plan->journal);
		open_plan->settled = open_plan->run->changes;
	}
	if (left && !any_running(plan_set))
		scheduler_lock_forget_cards(plan_set->workspace);
	return true;
}

/* A changed card that is, or was, in a plan. */
struct edit {
	const struct task *before, *after;
	struct open_plan *open_plan;
	struct job *job; /* NULL if it has no record */
};

static void edit_clear(void *data)
{
	const struct edit *edit = data;

	task_unref(edit->before);
	task_unref(edit->after);
}

/* The plan set is opened only if a plan is concerned. */
static GArray *edits_of(const struct workspace *w, const struct board *board,
			struct plan_set **plan_set)
{
	const GPtrArray *changes = board_changes(board);
	GArray *edits = g_array_new(FALSE, FALSE, sizeof(struct edit));

	g_array_set_clear_func(edits, edit_clear);
	for (guint i = 0; i < changes->len; i++) {
		const struct change *c = changes->pdata[i];
		const char *row = c->id ? text_or(c->before, c->after) : NULL;
		g_autofree char *plan = json_span_text(span_get(span_of(row), "plan"));
		if (plan && !*plan_set)
			plan_set_update(*plan_set = plan_set_new(w, PLAN_SET_NAMED), board);
		struct edit edit = { .open_plan =
					     plan ? plan_set_find(*plan_set, plan, NULL) : NULL };
		if (!edit.open_plan)
			continue;
		edit.before = c->before ? task_read(span_of(c->before), c->id) : NULL;
		edit.after = task_ref(board_find(board, c->id));
		edit.job = open_plan_card_job(edit.open_plan, edit.before);
		g_array_append_val(edits, edit);
	}
	return edits;
}

static bool moves(const struct edit *e)
{
	return e->before && e->after && e->before->status != e->after->status;
}

static enum actor actor_of(enum cards_editor editor)
{
	return editor == CARDS_BY_MODEL ? ACTOR_MODEL : ACTOR_PERSON;
}

/* `plan_set` has the board as it was before the edit. */
static bool check_edit(struct plan_set *plan_set, const struct edit *e, enum actor actor,
		       GError **err)
{
	if (!e->before || (e->after && !moves(e)))
		return true;
	if (e->job && e->after && e->after->status == state_column(e->job->state))
		return true;

	struct decision_request request = { actor, DECIDE_REMOVE, e->before->id };
	if (e->after)
		request.decision = e->after->status == STATUS_DONE ? DECIDE_MARK_DONE : DECIDE_MOVE;
	return decide_allowed(plan_set, e->open_plan, &request, err);
}

/* A task in a plan may wait for a plain card, so a model that finishes one needs the gate too. */
static bool check_plain_cards(struct plan_set *before, const struct board *board, GError **err)
{
	const GPtrArray *changes = board_changes(board);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *c = changes->pdata[i];
		if (!c->id)
			continue;
		const struct edit e = { board_find(before->plans->board, c->id),
					board_find(board, c->id) };
		if (moves(&e) && !e.before->plan && e.after->status == STATUS_DONE &&
		    !check_edit(before, &e, ACTOR_MODEL, err))
			return false;
	}
	return true;
}

/* An edit that happens to bring back the approved content would start the plan again. */
static bool check_stays_unapproved(struct plan_set *before, const struct open_plan *open_plan,
				   GError **err)
{
	const struct job *job = run_pending_network_job(open_plan->run);

	if (!job || open_plan->run->voided)
		return true;

	g_autofree char *rev = plans_rev(before->plans, open_plan->run->id);
	if (text_is(rev, open_plan->rev))
		return true;
	return fail(
		err, ERR_WAITING,
		"this would put the approval of %s back in force, and %s has the network; only a "
		"person can do that",
		open_plan->run->id, job->id);
}

bool cards_check(const struct workspace *w, const struct board *board, enum cards_editor editor,
		 GError **err)
{
	g_autoptr(PlanSet) plan_set = NULL;
	g_autoptr(GArray) edits = edits_of(w, board, &plan_set);

	if (!edits->len && editor != CARDS_BY_MODEL)
		return true;

	/* The change is not committed yet, so the store still has the board as it was. */
	g_autoptr(PlanSet) before = plan_set_open(w, PLAN_SET_NAMED, err);
	if (!before)
		return false;
	for (guint i = 0; i < edits->len; i++) {
		const struct edit *e = &g_array_index(edits, struct edit, i);
		if (!check_edit(before, e, actor_of(editor), err))
			return false;
		if (editor == CARDS_ON_SHEET && !open_plan_current(plan_set, e->open_plan, err))
			return false;
	}
	if (editor != CARDS_BY_MODEL)
		return true;
	for (guint i = 0; edits->len && i < plan_set->open_plans->len; i++)
		if (!check_stays_unapproved(before, plan_set_at(plan_set, i), err))
			return false;
	return check_plain_cards(before, board, err);
}

/* A job that started since the check keeps running, and its card goes back to its column. */
static bool record_move_locked(const struct edit *e, GError **err)
{
	struct journal *journal = e->open_plan->journal;
	const struct job *job = open_plan_card_job(e->open_plan, e->after);

	if (!job)
		return true;
	if (e->after->status != STATUS_DONE) {
		if (!job->by_hand)
			return true;
		return journal_append(journal, &(struct record){ RECORD_UNPASS, job->id },
				      FILE_DURABLE, err);
	}
	if (job->state == STATE_PASSED || state_column(job->state) == STATUS_IN_PROGRESS)
		return true;

	const struct record record = { RECORD_PASS, job->id, .reason = "marked done by hand",
				       .by_hand = true };
	return journal_append(journal, &record, FILE_DURABLE, err);
}

static bool record_move(const struct edit *e, GError **err)
{
	if (!journal_lock(e->open_plan->journal, err))
		return false;

	const bool recorded = record_move_locked(e, err);
	journal_unlock(e->open_plan->journal);
	return recorded;
}

static bool was_approved(const struct open_plan *open_plan, const struct transaction *t)
{
	g_autoptr(BoardPlans) plans =
		t->before && open_plan->run->plan ? plans_new(t->before) : NULL;
	g_autofree char *rev = plans ? plans_rev(plans, open_plan->run->id) : NULL;

	return rev && !open_plan->run->discarded && text_is(rev, open_plan->run->plan->rev);
}

static bool follow_plan(struct plan_set *plan_set, struct open_plan *open_plan,
			const struct transaction *t, enum cards_editor editor, GError **err)
{
	const bool left_board =
		!open_plan->rev || !plans_cards(plan_set->plans, open_plan->run->id)->len;

	if (left_board) {
		const struct record discard = { RECORD_DISCARD,
						.by_model = editor == CARDS_BY_MODEL };
		if (!open_plan->journal->open)
			return true;
		return journal_append(open_plan->journal, &discard, FILE_DURABLE, err);
	}
	if (editor == CARDS_ON_SHEET && open_plan->run->voided && was_approved(open_plan, t))
		return decide_approve(plan_set, open_plan,
				      &(struct approval){ .by = APPROVED_EDIT }, err);
	return true;
}

bool cards_follow(const struct workspace *w, const struct transaction *t, enum cards_editor editor,
		  GError **err)
{
	g_autoptr(PlanSet) plan_set = NULL;
	g_autoptr(GArray) edits = edits_of(w, t->board, &plan_set);

	for (guint i = 0; i < edits->len; i++) {
		const struct edit *e = &g_array_index(edits, struct edit, i);
		if (moves(e) && e->job && !record_move(e, err))
			return false;
	}
	for (guint i = 0; plan_set && i < plan_set->open_plans->len; i++) {
		if (!follow_plan(plan_set, plan_set_at(plan_set, i), t, editor, err))
			return false;
		journal_settle(plan_set_at(plan_set, i)->journal);
	}
	return true;
}

char **cards_take_plans(struct board *board, const char *const *ids, GError **err)
{
	g_autoptr(GStrvBuilder) cards = g_strv_builder_new();

	for (; *ids; ids++) {
		if (!is_plan_id(*ids)) {
			g_strv_builder_add(cards, *ids);
			continue;
		}
		g_autofree char *id = id_normal(*ids, 'P');
		g_autoptr(BoardPlans) plans = plans_new(board);
		if (!plans_entry(plans, id))
			return fail_null(err, ERR_FAILED, "there is no plan %s on this board", id);
		const GPtrArray *own = plans_cards(plans, id);
		for (guint i = 0; i < own->len; i++)
			g_strv_builder_add(cards, ((const struct task *)own->pdata[i])->id);
		plans_change_entry(board, id, NULL);
	}
	return g_strv_builder_end(cards);
}
