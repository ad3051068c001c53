#include "run/card_sync.h"

#include "base/text.h"
#include "board/edit.h"
#include "run/decisions.h"
#include "run/scheduler_lock.h"

/* A card that has not started is its owner's to move about. */
static bool is_astray(const struct docket *docket, const struct job *job, enum status column,
		      const struct board *board)
{
	const struct task *card = board_find(board, job->id);

	if (docket_card_job(docket, card) != job || card->status == column)
		return false;
	return job->state != STATE_QUEUED || job->attempts || job->urged ||
	       card->status == STATUS_DONE;
}

/* With no board to change, it only tells whether any card is out of place. */
static bool move_cards(const struct desk *desk, struct board *board)
{
	bool any = false;

	for (guint i = 0; i < desk->dockets->len; i++) {
		const struct docket *docket = desk_at(desk, i);
		for (guint place = 0;
		     docket->rev && !docket->run->problem && place < docket->run->tasks; place++) {
			const struct job *job = run_job(docket->run, place);
			const enum status column = state_column(job->state);
			if (!is_astray(docket, job, column, board ? board : desk->plans->board))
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
bool cards_commit_moves(struct desk *desk, struct transaction *t, const struct author *author,
			GError **err)
{
	for (guint i = 0; i < desk->dockets->len; i++)
		journal_read(desk_at(desk, i)->journal);
	move_cards(desk, t->board);
	return store_commit(t, author, err);
}

static bool any_running(const struct desk *desk)
{
	for (guint i = 0; i < desk->dockets->len; i++)
		if (run_is_running(desk_at(desk, i)->run))
			return true;
	return false;
}

bool cards_sync(struct desk *desk, const struct author *author, GError **err)
{
	const bool left = desk->scope >= DESK_OPEN && engine_lock_left_cards(desk->workspace);
	g_autoptr(Board) board = store_read(desk->workspace->store, err);
	g_auto(Transaction) t = { 0 };

	if (!board)
		return false;
	desk_update(desk, board);
	if ((author || move_cards(desk, NULL)) && !(store_begin(desk->workspace->store, &t, err) &&
						    cards_commit_moves(desk, &t, author, err)))
		return false;
	transaction_clear(&t);
	for (guint i = 0; i < desk->dockets->len; i++) {
		struct docket *docket = desk_at(desk, i);
		if (docket->settled != docket->run->changes)
			journal_settle(docket->journal);
		docket->settled = docket->run->changes;
	}
	if (left && !any_running(desk))
		engine_lock_forget_cards(desk->workspace);
	return true;
}

/* A changed card that is, or was, in a plan. */
struct edit {
	const struct task *before, *after;
	struct docket *docket;
	struct job *job; /* NULL if it has no record */
};

static void edit_clear(void *data)
{
	const struct edit *edit = data;

	task_unref(edit->before);
	task_unref(edit->after);
}

/* The desk is opened only if a plan is concerned. */
static GArray *edits_of(const struct workspace *w, const struct board *board, struct desk **desk)
{
	const GPtrArray *changes = board_changes(board);
	GArray *edits = g_array_new(FALSE, FALSE, sizeof(struct edit));

	g_array_set_clear_func(edits, edit_clear);
	for (guint i = 0; i < changes->len; i++) {
		const struct change *c = changes->pdata[i];
		const char *row = c->id ? text_or(c->before, c->after) : NULL;
		g_autofree char *plan = json_span_text(span_get(span_of(row), "plan"));
		if (plan && !*desk)
			desk_update(*desk = desk_new(w, DESK_NAMED), board);
		struct edit edit = { .docket = plan ? desk_plan(*desk, plan, NULL) : NULL };
		if (!edit.docket)
			continue;
		edit.before = c->before ? task_read(span_of(c->before), c->id) : NULL;
		edit.after = task_ref(board_find(board, c->id));
		edit.job = docket_card_job(edit.docket, edit.before);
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

/* `desk` has the board as it was before the edit. */
static bool check_edit(struct desk *desk, const struct edit *e, enum actor actor, GError **err)
{
	if (!e->before || (e->after && !moves(e)))
		return true;
	if (e->job && e->after && e->after->status == state_column(e->job->state))
		return true;

	struct decision_request request = { actor, DECIDE_REMOVE, e->before->id };
	if (e->after)
		request.decision = e->after->status == STATUS_DONE ? DECIDE_MARK_DONE : DECIDE_MOVE;
	return decide_allowed(desk, e->docket, &request, err);
}

/* A task in a plan may wait for a plain card, so a model that finishes one needs the gate too. */
static bool check_plain_cards(struct desk *before, const struct board *board, GError **err)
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
static bool check_stays_unapproved(struct desk *before, const struct docket *docket, GError **err)
{
	const struct job *job = run_pending_network_job(docket->run);

	if (!job || docket->run->voided)
		return true;

	g_autofree char *rev = plans_rev(before->plans, docket->run->id);
	if (text_is(rev, docket->rev))
		return true;
	return fail(
		err, ERR_WAITING,
		"this would put the approval of %s back in force, and %s has the network; only a "
		"person can do that",
		docket->run->id, job->id);
}

bool cards_check(const struct workspace *w, const struct board *board, enum cards_editor editor,
		 GError **err)
{
	g_autoptr(Desk) desk = NULL;
	g_autoptr(GArray) edits = edits_of(w, board, &desk);

	if (!edits->len && editor != CARDS_BY_MODEL)
		return true;

	/* The change is not committed yet, so the store still has the board as it was. */
	g_autoptr(Desk) before = desk_open(w, DESK_NAMED, err);
	if (!before)
		return false;
	for (guint i = 0; i < edits->len; i++) {
		const struct edit *e = &g_array_index(edits, struct edit, i);
		if (!check_edit(before, e, actor_of(editor), err))
			return false;
		if (editor == CARDS_ON_SHEET && !docket_current(desk, e->docket, err))
			return false;
	}
	if (editor != CARDS_BY_MODEL)
		return true;
	for (guint i = 0; edits->len && i < desk->dockets->len; i++)
		if (!check_stays_unapproved(before, desk_at(desk, i), err))
			return false;
	return check_plain_cards(before, board, err);
}

/* A job that started since the check keeps running, and its card goes back to its column. */
static bool record_move(const struct edit *e, GError **err)
{
	struct journal *journal = e->docket->journal;
	bool ok = journal_lock(journal, err);
	const struct job *job = ok ? docket_card_job(e->docket, e->after) : NULL;
	const bool done = e->after->status == STATUS_DONE;

	if (job && done && job->state != STATE_PASSED &&
	    state_column(job->state) != STATUS_IN_PROGRESS) {
		cJSON *record = json_object("e", "pass", "job", job->id, "reason",
					    "marked done by hand", NULL);
		json_set_bool(record, "byHand", true);
		ok = journal_append(journal, record, FILE_DURABLE, err);
	} else if (job && !done && job->by_hand) {
		ok = journal_append(journal, record_new("unpass", job->id), FILE_DURABLE, err);
	}
	journal_unlock(journal);
	return ok;
}

static bool was_approved(const struct docket *docket, const struct transaction *t)
{
	g_autoptr(Plans) plans = t->before && docket->run->plan ? plans_new(t->before) : NULL;
	g_autofree char *rev = plans ? plans_rev(plans, docket->run->id) : NULL;

	return rev && !docket->run->discarded && text_is(rev, docket->run->plan->rev);
}

static bool follow_plan(struct desk *desk, struct docket *docket, const struct transaction *t,
			enum cards_editor editor, GError **err)
{
	if (!docket->rev || !plans_cards(desk->plans, docket->run->id)->len)
		return !docket->journal->open ||
		       journal_append(docket->journal,
				      record_decision("discard", NULL, actor_of(editor)),
				      FILE_DURABLE, err);
	if (editor == CARDS_ON_SHEET && docket->run->voided && was_approved(docket, t))
		return decide_approve(desk, docket, &(struct approval){ .by = APPROVED_EDIT }, err);
	return true;
}

bool cards_follow(const struct workspace *w, const struct transaction *t, enum cards_editor editor,
		  GError **err)
{
	g_autoptr(Desk) desk = NULL;
	g_autoptr(GArray) edits = edits_of(w, t->board, &desk);

	for (guint i = 0; i < edits->len; i++) {
		const struct edit *e = &g_array_index(edits, struct edit, i);
		if (moves(e) && e->job && !record_move(e, err))
			return false;
	}
	for (guint i = 0; desk && i < desk->dockets->len; i++) {
		if (!follow_plan(desk, desk_at(desk, i), t, editor, err))
			return false;
		journal_settle(desk_at(desk, i)->journal);
	}
	return true;
}

char **cards_take_plans(struct board *board, const char *const *ids, GError **err)
{
	g_autoptr(GStrvBuilder) cards = g_strv_builder_new();

	for (; *ids; ids++) {
		if (!desk_is_plan_id(*ids)) {
			g_strv_builder_add(cards, *ids);
			continue;
		}
		g_autofree char *id = id_normal(*ids, 'P');
		g_autoptr(Plans) plans = plans_new(board);
		if (!plans_entry(plans, id))
			return fail_null(err, ERR_FAILED, "there is no plan %s on this board", id);
		const GPtrArray *own = plans_cards(plans, id);
		for (guint i = 0; i < own->len; i++)
			g_strv_builder_add(cards, ((const struct task *)own->pdata[i])->id);
		plans_change_entry(board, id, NULL);
	}
	return g_strv_builder_end(cards);
}
