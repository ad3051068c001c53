#include "run/card_sync.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/worktree.h"
#include "plan/edits.h"
#include "plan/pull/job_pull.h"
#include "run/approve_plan.h"
#include "run/chat/chat.h"
#include "run/decisions.h"
#include "run/former_plan.h"
#include "run/scheduler_lock.h"

static bool is_in_wrong_column(const struct open_plan *open_plan, const struct job *job,
			       const struct board *board)
{
	const struct row_summary *card = board_find_summary(board, job->id);

	if (!card || card->status == job_column(job))
		return false;
	/* Until a task has started or been asked for, its card may be in any column but Done. */
	if (job_is_unstarted(job) && !job->user_requested && card->status != STATUS_DONE)
		return false;
	return open_plan_card_job(open_plan, board_find(board, job->id)) == job;
}

/*
 * A card that has left the plan moves only when this plan's work is accepted, or that is undone.
 * If its new plan runs here too, that one alone moves it.
 */
static bool moves_former_card(const struct plan_set *plan_set, const struct run *run,
			      const struct job *job, const struct board *board)
{
	const bool is_accepted = job->state == STATE_PASSED && job->accepted;
	const bool is_undone = job->state == STATE_REVIEW && job->undone;

	if (!is_accepted && !is_undone)
		return false;

	const struct task *card = board_find(board, job->id);
	if (!former_plan_job(run, card) || card->status == job_column(job))
		return false;

	g_autofree char *journal = NULL;
	if (card->plan)
		journal = plans_journal_name(plans_entry(plan_set->plans, card->plan));
	return !journal || !journal_exists(plan_set->workspace, journal);
}

/* The jobs whose cards are not in the column of their state. */
static GPtrArray *misplaced_jobs(const struct plan_set *plan_set, const struct board *board)
{
	GPtrArray *jobs = g_ptr_array_new();

	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		const struct run *run = open_plan->run;
		if (run->problem)
			continue;
		for (guint place = 0; place < run->tasks; place++) {
			struct job *job = run_job(run, place);
			if ((open_plan->rev && is_in_wrong_column(open_plan, job, board)) ||
			    (run->voided && moves_former_card(plan_set, run, job, board)))
				g_ptr_array_add(jobs, job);
		}
	}
	return jobs;
}

/* We refuse to finish such a card, so it was finished in another clone or in the file itself. */
static bool was_finished_elsewhere(const struct job *job, const struct board *board)
{
	const bool was_ever_accepted = job->undone || job->landed || job->accepted_results;

	return job->state == STATE_REVIEW && job->tree && !was_ever_accepted &&
	       board_find_summary(board, job->id)->status == STATUS_DONE;
}

static void move_cards(const struct plan_set *plan_set, struct board *board)
{
	g_autoptr(GPtrArray) jobs = misplaced_jobs(plan_set, board);

	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		const char *status = status_names[job_column(job)];
		g_autoptr(cJSON) fields = json_object("status", status, NULL);
		if (was_finished_elsewhere(job, board))
			edit_comment(
				board, job->id, PACKAGE_NAME,
				"It was moved back from Done, because a result for it waits to "
				"be accepted or discarded in one clone.",
				NULL);
		edit_change(board, job->id, fields, NULL);
		/* Otherwise every card of a large plan would stay decoded once it has moved. */
		board_forget_task(board, (size_t)board_position(board, job->id));
	}
}

/* The journals are read again under the store's lock, so no older state overwrites a newer. */
static bool cards_commit_moves(struct plan_set *plan_set, struct transaction *transaction,
			       const struct author *author, GError **err)
{
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		journal_read(plan_set_at(plan_set, i)->journal);
	move_cards(plan_set, transaction->board);
	return store_commit(transaction, author, err);
}

static bool any_running(const struct plan_set *plan_set)
{
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		if (run_is_running(plan_set_at(plan_set, i)->run))
			return true;
	return false;
}

/* With an `author` the board is saved even if no card moves, so that the step is noted. */
static bool save_moves(struct plan_set *plan_set, const struct author *author, GError **err)
{
	g_autoptr(GPtrArray) misplaced = misplaced_jobs(plan_set, plan_set->plans->board);
	g_auto(Transaction) transaction = { 0 };

	if (!author && !misplaced->len)
		return true;
	if (!store_begin(plan_set->workspace->store, &transaction, err))
		return false;
	return cards_commit_moves(plan_set, &transaction, author, err);
}

/* The board of another branch may have the plan, and its cards must still follow there. */
static bool has_accepted_work_without_card(const struct plan_set *plan_set,
					   const struct open_plan *open_plan)
{
	const struct run *run = open_plan->run;

	if (open_plan->rev || run->discarded)
		return false;
	for (guint place = 0; place < run->tasks; place++) {
		const struct job *job = run_job(run, place);
		if (job->accepted &&
		    !former_plan_job(run, board_find(plan_set->plans->board, job->id)))
			return true;
	}
	return false;
}

/* A journal that has moved on meanwhile stays open, so that its cards still follow. */
static void settle(const struct plan_set *plan_set, struct open_plan *open_plan)
{
	if (open_plan->journal->open && has_accepted_work_without_card(plan_set, open_plan))
		return;
	open_plan->cards_synced_at = open_plan->run->changes;
	if (open_plan->journal->open)
		main_chat_follow(plan_set, open_plan);
	if (open_plan->cards_synced_at == open_plan->run->changes)
		journal_settle(open_plan->journal);
}

/*
 * A rebase shows the board as earlier commits had it, and cannot go on once that file is changed.
 * The journals stay open meanwhile, so their cards follow afterwards.
 */
static bool must_wait_for_rebase(const struct plan_set *plan_set)
{
	g_autoptr(GPtrArray) misplaced = misplaced_jobs(plan_set, plan_set->plans->board);

	if (misplaced->len == 0)
		return false;

	g_autofree char *path = store_real_path(plan_set->workspace->store);
	return worktree_is_rebasing(path);
}

bool cards_sync(struct plan_set *plan_set, const struct author *author, GError **err)
{
	const bool has_all_open_plans = plan_set->scope != PLAN_SET_NAMED;
	const bool scheduler_left_cards =
		has_all_open_plans && scheduler_lock_left_cards(plan_set->workspace);
	g_autoptr(Board) board = store_read(plan_set->workspace->store, err);

	if (!board)
		return false;
	plan_set_update(plan_set, board);
	if (!author && must_wait_for_rebase(plan_set))
		return true;
	if (!save_moves(plan_set, author, err))
		return false;
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (open_plan->cards_synced_at != open_plan->run->changes)
			settle(plan_set, open_plan);
	}
	if (scheduler_left_cards && !any_running(plan_set))
		scheduler_lock_forget_cards(plan_set->workspace);
	return true;
}

/* A changed card that is, or was, in a plan. */
struct card_edit {
	const struct task *before, *after;
	struct open_plan *open_plan;
	struct job *job; /* NULL if it has no record */
};

static void card_edit_clear(void *data)
{
	const struct card_edit *edit = data;

	task_unref(edit->before);
	task_unref(edit->after);
}

/* The plan set is opened only if a plan is concerned. */
static GArray *edits_of(const struct workspace *workspace, const struct board *board,
			struct plan_set **plan_set)
{
	const GPtrArray *changes = board_changes(board);
	GArray *edits = g_array_new(FALSE, FALSE, sizeof(struct card_edit));

	g_array_set_clear_func(edits, card_edit_clear);
	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (!change->id)
			continue;
		/* This spares reading again each of the many rows that an import adds. */
		const struct row_summary *now = board_find_summary(board, change->id);
		if (!change->before && now && !now->plan)
			continue;
		const char *row = text_or(change->before, change->after);
		g_autofree char *plan = json_span_text(span_get(span_of(row), "plan"));
		if (!plan)
			continue;
		if (!*plan_set) {
			*plan_set = plan_set_new(workspace, PLAN_SET_NAMED);
			plan_set_update(*plan_set, board);
		}
		struct card_edit edit = { .open_plan = plan_set_find(*plan_set, plan, NULL) };
		if (!edit.open_plan)
			continue;
		if (change->before)
			edit.before = task_read(span_of(change->before), change->id);
		edit.after = task_ref(board_find(board, change->id));
		edit.job = open_plan_card_job(edit.open_plan, edit.before);
		g_array_append_val(edits, edit);
	}
	return edits;
}

static bool changes_column(const struct card_edit *edit)
{
	return edit->before && edit->after && edit->before->status != edit->after->status;
}

static enum actor actor_of(enum cards_editor editor)
{
	return editor == CARDS_BY_MODEL ? ACTOR_MODEL : ACTOR_PERSON;
}

static bool changes_content(const struct card_edit *edit)
{
	const struct task *before = edit->before, *after = edit->after;

	if (!before || !after)
		return false;
	return !text_is(before->title, after->title) || !text_is(before->notes, after->notes) ||
	       !text_is(before->extra, after->extra) ||
	       !g_strv_equal(text_list(before->depends_on), text_list(after->depends_on));
}

/* `plan_set` has the board as it was before the edit. */
static bool check_edit(struct plan_set *plan_set, const struct card_edit *edit, enum actor actor,
		       GError **err)
{
	const bool removed = edit->before && !edit->after;

	if (edit->open_plan && changes_content(edit)) {
		const struct decision_request change = { actor, DECIDE_EDIT, edit->before->id };
		if (!decide_allowed(plan_set, edit->open_plan, &change, err))
			return false;
	}
	if (!removed && !changes_column(edit))
		return true;
	if (edit->job && edit->after && edit->after->status == job_column(edit->job))
		return true;

	struct decision_request request = { actor, DECIDE_REMOVE, edit->before->id };
	if (edit->after)
		request.decision =
			edit->after->status == STATUS_DONE ? DECIDE_MARK_DONE : DECIDE_MOVE;
	return decide_allowed(plan_set, edit->open_plan, &request, err);
}

/* A task in a plan may wait for a plain card, so a model that finishes one needs the gate too. */
static bool check_plain_cards(struct plan_set *before, const struct board *board, GError **err)
{
	const GPtrArray *changes = board_changes(board);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (!change->id)
			continue;
		const struct card_edit edit = { board_find(before->plans->board, change->id),
						board_find(board, change->id) };
		const bool finishes_plain_card = changes_column(&edit) && !edit.before->plan &&
						 edit.after->status == STATUS_DONE;
		if (finishes_plain_card && !check_edit(before, &edit, ACTOR_MODEL, err))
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

bool cards_check(const struct workspace *workspace, const struct board *board,
		 enum cards_editor editor, GError **err)
{
	g_autoptr(PlanSet) plan_set = NULL;
	g_autoptr(GArray) edits = edits_of(workspace, board, &plan_set);

	if (!edits->len && editor != CARDS_BY_MODEL)
		return true;

	/* The change is not committed yet, so the store still has the board as it was. */
	g_autoptr(PlanSet) before = plan_set_open(workspace, PLAN_SET_NAMED, err);
	if (!before)
		return false;
	for (guint i = 0; i < edits->len; i++) {
		const struct card_edit *edit = &g_array_index(edits, struct card_edit, i);
		if (!check_edit(before, edit, actor_of(editor), err))
			return false;
		if (editor == CARDS_ON_SHEET && !open_plan_current(plan_set, edit->open_plan, err))
			return false;
	}
	if (editor != CARDS_BY_MODEL)
		return true;
	for (guint i = 0; edits->len && i < plan_set->open_plans->len; i++)
		if (!check_stays_unapproved(before, plan_set_at(plan_set, i), err))
			return false;
	return check_plain_cards(before, board, err);
}

bool cards_check_no_result_leaves(const struct workspace *workspace, const struct board *board,
				  GError **err)
{
	g_autoptr(PlanSet) plan_set = NULL;
	g_autoptr(GArray) edits = edits_of(workspace, board, &plan_set);

	for (guint i = 0; i < edits->len; i++) {
		const struct card_edit *edit = &g_array_index(edits, struct card_edit, i);
		if (edit->after || !edit->job)
			continue;
		if (edit->job->state == STATE_REVIEW)
			return fail(
				err, ERR_WAITING,
				"%s has a result that waits in review; accept it, or discard it "
				"with 'stop %s'",
				edit->job->id, edit->job->id);

		const struct job *holder = edits_holder(edit->open_plan->run, edit->job);
		if (holder)
			return edits_refuse(holder, "would leave the board", err);
	}
	return true;
}

/* A job that started since the check keeps running, and its card goes back to its column. */
static bool record_move_locked(const struct card_edit *edit, GError **err)
{
	struct journal *journal = edit->open_plan->journal;
	const struct job *job = open_plan_card_job(edit->open_plan, edit->after);

	if (!job)
		return true;
	if (edit->after->status != STATUS_DONE) {
		if (!job->by_hand)
			return true;
		return journal_append(journal, &(struct record){ RECORD_UNPASS, job->id },
				      FILE_DURABLE, err);
	}
	if (job_column(job) == STATUS_DONE || state_column(job->state) == STATUS_IN_PROGRESS)
		return true;

	const struct record record = { RECORD_PASS, job->id, .reason = "marked done by hand",
				       .by_hand = true };
	return journal_append(journal, &record, FILE_DURABLE, err);
}

static bool record_move(const struct card_edit *edit, GError **err)
{
	if (!journal_lock(edit->open_plan->journal, err))
		return false;

	const bool recorded = record_move_locked(edit, err);
	journal_unlock(edit->open_plan->journal);
	return recorded;
}

static bool was_approved(const struct open_plan *open_plan, const struct transaction *transaction)
{
	const struct run *run = open_plan->run;

	if (!transaction->before || !run->plan || run->discarded)
		return false;

	g_autoptr(BoardPlans) plans = plans_new(transaction->before);
	g_autofree char *rev = plans_rev(plans, run->id);
	return rev && text_is(rev, run->plan->rev);
}

static bool follow_plan(struct plan_set *plan_set, struct open_plan *open_plan,
			const struct transaction *transaction, enum cards_editor editor,
			GError **err)
{
	const bool left_board =
		!open_plan->rev || !plans_card_ids(plan_set->plans, open_plan->run->id)->len;

	if (left_board) {
		const struct record discard = { RECORD_DISCARD,
						.by_model = editor == CARDS_BY_MODEL };
		if (!open_plan->journal->open)
			return true;
		return journal_append(open_plan->journal, &discard, FILE_DURABLE, err);
	}
	if (editor == CARDS_ON_SHEET && open_plan->run->voided &&
	    was_approved(open_plan, transaction))
		return decide_approve(plan_set, open_plan,
				      &(struct approval){ .by = APPROVED_EDIT }, err);
	return true;
}

bool cards_follow(const struct workspace *workspace, const struct transaction *transaction,
		  enum cards_editor editor, GError **err)
{
	g_autoptr(PlanSet) plan_set = NULL;
	g_autoptr(GArray) edits = edits_of(workspace, transaction->board, &plan_set);

	for (guint i = 0; i < edits->len; i++) {
		const struct card_edit *edit = &g_array_index(edits, struct card_edit, i);
		if (changes_column(edit) && edit->job && !record_move(edit, err))
			return false;
	}
	for (guint i = 0; plan_set && i < plan_set->open_plans->len; i++) {
		if (!follow_plan(plan_set, plan_set_at(plan_set, i), transaction, editor, err))
			return false;
		settle(plan_set, plan_set_at(plan_set, i));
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
		const GPtrArray *own = plans_card_ids(plans, id);
		for (guint i = 0; i < own->len; i++)
			g_strv_builder_add(cards, own->pdata[i]);
		plans_change_entry(board, id, NULL);
	}
	return g_strv_builder_end(cards);
}
