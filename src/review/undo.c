#include "review/undo.h"

#include "base/text.h"
#include "board/archive.h"
#include "board/undo/revert.h"
#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "review/accept.h"
#include "review/edit_result.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "run/former_plan.h"
#include "run/steps/accept_step.h"

void undo_outcome_clear(struct undo_outcome *outcome)
{
	g_free(outcome->detail);
	*outcome = (struct undo_outcome){ 0 };
}

/* As plan_set_find_job(), but it also finds ended work of a task that has left its plan. */
static struct open_plan *find_plan(struct plan_set *plan_set, const char *named, char **id,
				   GError **err)
{
	g_autoptr(GError) error = NULL;
	struct open_plan *open_plan = plan_set_find_job(plan_set, named, id, &error);
	const struct task *card = board_find(plan_set->plans->board, named);

	if (card && (!open_plan || !run_find(open_plan->run, *id))) {
		struct open_plan *former = former_plan_find_ended(plan_set, card);
		if (former)
			return former;
	}
	if (!open_plan)
		g_propagate_error(err, g_steal_pointer(&error));
	return open_plan;
}

/* The open plan of the accepted task, if that task still has the result that was accepted. */
static struct open_plan *find_accepted(struct plan_set *plan_set, const struct accepted *accepted,
				       GError **err)
{
	g_autofree char *id = NULL;
	g_autoptr(GError) missing = NULL;
	struct open_plan *open_plan = find_plan(plan_set, accepted->job, &id, &missing);
	const struct job *job = NULL;

	if (open_plan)
		job = decide_find(open_plan, accepted->job, &missing);
	if (!job)
		return fail_null(err, ERR_CONFLICT, "%s", missing->message);
	if (accepted->attempt && accepted->attempt != job->attempts)
		return fail_null(err, ERR_CONFLICT, "%s has run again since", job->id);
	if (job->by_hand)
		return fail_null(err, ERR_CONFLICT, "%s has been marked done by hand since",
				 job->id);
	if (job->state != STATE_PASSED && job->state != STATE_REVIEW)
		return fail_null(err, ERR_CONFLICT, "%s is %s now", job->id,
				 state_names[job->state]);
	return open_plan;
}

/* A job's cards follow its journal, so such a line in the history lists no changes. */
static bool note_job_step_reverted(struct plan_set *plan_set, struct transaction *transaction,
				   const struct step *step, GError **err)
{
	g_autoptr(cJSON) none = cJSON_CreateArray();

	if (!history_note_reverted(transaction->history_dir, step, none, err))
		return false;
	transaction_clear(transaction);
	return cards_sync(plan_set, NULL, err);
}

/* The checkout may have changed although its journal could not say so. That is no refusal. */
static bool pass_on_failure(const GError *error, struct undo_outcome *outcome, GError **err)
{
	outcome->reverted = accept_has_landed(error);
	return fail(err, error_code(error), "%s", error->message);
}

static bool undo_acceptance(struct plan_set *plan_set, struct transaction *transaction,
			    const struct step *step, struct undo_outcome *outcome, GError **err)
{
	struct open_plan *open_plan = find_accepted(plan_set, &step->accepted, err);
	g_autoptr(GError) error = NULL;

	if (!open_plan)
		return false;
	const struct job *job = run_find(open_plan->run, step->accepted.job);
	const char *message = job->landed ? job->landed->message : NULL;
	const bool changed_files = job->landed != NULL;

	/* If the attempt is not known, a result in review may be a later one. */
	outcome->unchanged = job->state == STATE_REVIEW && step->accepted.attempt;
	if (!outcome->unchanged && !accept_undo(open_plan, step->accepted.job, &error))
		return pass_on_failure(error, outcome, err);
	outcome->reverted = true;
	job = run_find(open_plan->run, step->accepted.job);
	if (changed_files || outcome->unchanged)
		outcome->detail = g_strdup(job->reason);

	struct step undone = *step;
	undone.accepted = (struct accepted){
		.job = job->id, .attempt = job->attempts, .tree = job->tree, .message = message
	};
	return note_job_step_reverted(plan_set, transaction, &undone, err);
}

/* Accepts again what was undone: the same results, with the same messages, to the same target. */
static bool accept_again(struct plan_set *plan_set, struct open_plan *open_plan,
			 const struct accepted *accepted, const struct event *cancel, GError **err)
{
	const struct landing *undone = run_find(open_plan->run, accepted->job)->undone;
	const struct ordered_result alone = { accepted->job, accepted->message, accepted->tree };
	/* The hook has judged the messages, and may have rewritten them. */
	struct acceptance_order order = { &alone, 1, .skip_hook = true, .cancel = cancel };

	if (!undone)
		return accept_result(plan_set, open_plan, &order, err);

	g_autofree struct ordered_result *results =
		g_new(struct ordered_result, undone->part_count);
	for (guint i = 0; i < undone->part_count; i++) {
		const struct landing_part *part = &undone->parts[i];
		results[i] = (struct ordered_result){ part->job, part->message, part->tree };
		if (text_is(part->job, accepted->job))
			results[i].tree = accepted->tree;
	}
	order.results = results;
	order.count = undone->part_count;
	order.target = undone->target;
	if (undone->squash)
		order.squash_message = undone->message;
	return accept_result(plan_set, open_plan, &order, err);
}

static bool redo_acceptance(struct plan_set *plan_set, struct transaction *transaction,
			    const struct step *step, const struct event *cancel,
			    struct undo_outcome *outcome, GError **err)
{
	const struct accepted *accepted = &step->accepted;
	struct open_plan *open_plan = find_accepted(plan_set, accepted, err);
	g_autoptr(GError) error = NULL;

	if (!open_plan)
		return false;
	/* Verify commands may take long, and others must be able to save meanwhile. */
	transaction_clear(transaction);
	outcome->unchanged = run_find(open_plan->run, accepted->job)->state == STATE_PASSED;
	if (!outcome->unchanged && !accept_again(plan_set, open_plan, accepted, cancel, &error))
		return pass_on_failure(error, outcome, err);
	outcome->reverted = true;
	outcome->detail = g_strdup(run_find(open_plan->run, accepted->job)->reason);
	outcome->queued = open_plan->run->counts[STATE_QUEUED] > 0;

	const bool is_noted = store_begin(plan_set->workspace->store, transaction, err) &&
			      note_job_step_reverted(plan_set, transaction, step, err);
	accept_step_withdraw(open_plan, run_find(open_plan->run, accepted->job)->landed);
	return is_noted;
}

/* The result gets back the tree that it had on the other side of the step. */
static bool revert_drop(const struct workspace *workspace, struct transaction *transaction,
			const struct step *step, struct undo_outcome *outcome, GError **err)
{
	const struct dropped *dropped = &step->dropped;
	const bool is_undo = step->direction == HISTORY_UNDO;
	const char *from = is_undo ? dropped->after : dropped->before;
	const char *to = is_undo ? dropped->before : dropped->after;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, err);
	g_autofree char *id = NULL;

	if (!plan_set)
		return false;
	if (!from || !to)
		return fail(err, ERR_CONFLICT, "its line in the history names no trees");
	struct open_plan *open_plan = find_plan(plan_set, dropped->job, &id, err);
	if (!open_plan)
		return false;
	const struct job *job = result_edit_find(open_plan, id, err);
	if (!job)
		return false;

	outcome->unchanged = text_is(job->tree, to);
	if (!outcome->unchanged && !result_change_tree(open_plan, id, from, to, err))
		return false;
	outcome->reverted = true;
	outcome->queued = open_plan->run->counts[STATE_QUEUED] > 0;
	return note_job_step_reverted(plan_set, transaction, step, err);
}

static bool has_discarded_try(const struct run *run, const struct job *task)
{
	for (int number = 1; number <= task->try_count; number++)
		if (tries_current(run, task, number)->result_discarded)
			return true;
	return false;
}

/* An undo has the result wait again, and a redo discards it again. */
static bool revert_discard(const struct workspace *workspace, struct transaction *transaction,
			   const struct step *step, struct undo_outcome *outcome, GError **err)
{
	const struct dropped *dropped = &step->dropped;
	const bool is_undo = step->direction == HISTORY_UNDO;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, err);
	g_autofree char *id = NULL;

	if (!plan_set)
		return false;
	struct open_plan *open_plan = find_plan(plan_set, dropped->job, &id, err);
	const struct job *job = open_plan ? decide_find(open_plan, id, err) : NULL;
	if (!job)
		return false;
	if (job->by_hand)
		return fail(err, ERR_CONFLICT, "%s has been marked done by hand since", id);
	if (is_undo && !job->result_discarded && has_discarded_try(open_plan->run, job))
		return fail(err, ERR_CONFLICT, "another try of %s has been chosen since", id);
	const bool has_result =
		job->result_discarded || job_has_result_to_discard(open_plan->run, job);
	if (!has_result || job->attempts != dropped->discarded_attempt)
		return fail(err, ERR_CONFLICT, "%s has gone on since, and is %s now", id,
			    state_names[job->state]);

	const struct decision_request request = { ACTOR_PERSON,
						  is_undo ? DECIDE_RESTORE : DECIDE_STOP, id };
	outcome->unchanged = is_undo != job->result_discarded;
	if (!outcome->unchanged && !decide_job(plan_set, open_plan, &request, err))
		return false;
	outcome->reverted = true;
	outcome->queued = open_plan->run->counts[STATE_QUEUED] > 0;
	return note_job_step_reverted(plan_set, transaction, step, err);
}

static char *plan_of_row(const char *row)
{
	return json_span_text(span_get(span_of(row), "plan"));
}

/* A card that leaves its plan, as when a dispatch is undone, would lose the work of its job. */
static bool check_no_work_is_lost(const struct workspace *workspace,
				  const struct transaction *transaction, GError **err)
{
	const GPtrArray *changes = board_changes(transaction->board);
	g_autoptr(PlanSet) plan_set = NULL;

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (!change->id || !change->before || !change->after)
			continue;
		g_autofree char *old_plan = plan_of_row(change->before);
		g_autofree char *new_plan = plan_of_row(change->after);
		if (!old_plan || text_is(old_plan, new_plan))
			continue;
		if (!plan_set) {
			plan_set = plan_set_new(workspace, PLAN_SET_NAMED);
			plan_set_update(plan_set, transaction->before);
		}
		const struct open_plan *open_plan = plan_set_find(plan_set, old_plan, NULL);
		if (!open_plan)
			continue;
		const struct job *job = run_find(open_plan->run, change->id);
		if (job && job->state == STATE_RUNNING)
			return fail(err, ERR_CONFLICT, "%s is running; stop it first", change->id);
		if (job && job->state == STATE_REVIEW)
			return fail(err, ERR_CONFLICT, "%s has a result that waits in review",
				    change->id);

		const struct job *holder = job ? edits_holder(open_plan->run, job) : NULL;
		if (holder)
			return edits_refuse(holder, "would leave its plan", err);
	}
	return true;
}

/* A plan was stopped when it left the board, and does not start by coming back. */
static char *describe_returned_plan(const struct run *run)
{
	const guint results = run->counts[STATE_REVIEW];

	if (!results)
		return g_strdup_printf("%s is back, but stopped; resume and approve it to run it",
				       run->id);
	if (results + run->counts[STATE_PASSED] == run->tasks)
		return g_strdup_printf("%s is back, and its results wait again", run->id);
	return g_strdup_printf(
		"%s is back, and its results wait again; resume and approve it to run the rest",
		run->id);
}

/* What the cards that have come back to approved plans lack, or NULL. */
static char *describe_returns(const struct workspace *workspace, const struct board *board)
{
	const GPtrArray *changes = board_changes(board);
	g_autoptr(GString) forgotten = g_string_new(NULL);
	g_autoptr(PlanSet) plan_set = NULL;

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (!change->id)
			continue;
		g_autofree char *old_plan = plan_of_row(change->before);
		g_autofree char *plan = plan_of_row(change->after);
		if (!plan || text_is(old_plan, plan))
			continue;
		if (!plan_set) {
			plan_set = plan_set_new(workspace, PLAN_SET_NAMED);
			plan_set_update(plan_set, board);
		}
		const struct open_plan *open_plan = plan_set_find(plan_set, plan, NULL);
		if (!open_plan || !open_plan->run->plan)
			continue;
		if (open_plan->run->discarded)
			return describe_returned_plan(open_plan->run);
		if (!run_find(open_plan->run, change->id))
			g_string_append_printf(forgotten, "%s%s", forgotten->len ? ", " : "",
					       change->id);
	}
	if (!forgotten->len)
		return NULL;
	return g_strdup_printf("the plan was approved without %s, so no earlier result comes back; "
			       "approve it again to run that work",
			       forgotten->str);
}

static bool commit_with_archive(struct transaction *transaction, const struct step *step,
				GError **err)
{
	if (!step->moves_archive)
		return store_commit(transaction, NULL, err);
	return archive_add_removed(transaction, err) && store_commit(transaction, NULL, err) &&
	       archive_drop_returned(transaction->path, transaction->board, err);
}

static bool revert_board(const struct workspace *workspace, struct transaction *transaction,
			 const struct step *step, struct undo_outcome *outcome, GError **err)
{
	g_autoptr(GError) refusal = NULL;

	if (!revert_changes(transaction->board, step->changes, err) ||
	    !check_no_work_is_lost(workspace, transaction, err))
		return false;
	if (!cards_check(workspace, transaction->board, CARDS_BY_USER, &refusal))
		return fail(err, ERR_CONFLICT, "%s", refusal->message);

	outcome->unchanged = board_changes(transaction->board)->len == 0;
	g_autoptr(cJSON) changes = NULL;
	if (outcome->unchanged)
		changes = revert_describe(step->changes);
	else
		changes = history_describe(transaction->board);
	if (!commit_with_archive(transaction, step, err))
		return false;
	outcome->reverted = true;
	outcome->detail = describe_returns(workspace, transaction->board);
	if (!cards_follow(workspace, transaction, CARDS_BY_USER, err))
		return false;
	return history_note_reverted(transaction->history_dir, step, changes, err);
}

bool undo_revert(const struct workspace *workspace, struct transaction *transaction,
		 const struct step *step, const struct event *cancel, struct undo_outcome *outcome,
		 GError **err)
{
	*outcome = (struct undo_outcome){ 0 };
	if (!step->changes)
		return fail(err, ERR_CONFLICT, "its line in %s/history.jsonl is damaged",
			    transaction->history_dir);
	if (step->dropped.discarded_attempt)
		return revert_discard(workspace, transaction, step, outcome, err);
	if (step->dropped.job)
		return revert_drop(workspace, transaction, step, outcome, err);
	if (!step->accepted.job && !step->changes->child)
		return fail(err, ERR_CONFLICT,
			    "it holds on all your boards, so it must be changed back by hand");
	if (!step->accepted.job)
		return revert_board(workspace, transaction, step, outcome, err);

	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return false;
	if (step->direction == HISTORY_UNDO)
		return undo_acceptance(plan_set, transaction, step, outcome, err);
	return redo_acceptance(plan_set, transaction, step, cancel, outcome, err);
}
