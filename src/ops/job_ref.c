#include "ops/job_ref.h"

#include "base/text.h"
#include "board/merge/renumbering.h"
#include "plan/parallel/tries.h"
#include "run/card_sync.h"

bool job_ref_open_on_board(struct job_ref *ref, const struct session *session, const char *id,
			   GError **err)
{
	*ref = (struct job_ref){ 0 };
	ref->plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	if (!ref->plan_set)
		return false;
	ref->open_plan = plan_set_find_job(ref->plan_set, id, &ref->job, err);
	return ref->open_plan != NULL;
}

/* Whether the board's id does not lead to it in the journal until that has moved. */
static bool awaits_move(const struct job_ref *ref)
{
	const struct pending_move *move = ref->open_plan->pending_move;

	if (!move)
		return false;

	g_autofree char *former_id = pending_move_former_id(move, ref->job);
	const bool keeps_journal = text_is(move->run->name, move->new_name);
	const bool keeps_id = run_find(move->run, ref->job) && text_is(former_id, ref->job);
	return !keeps_journal || !keeps_id;
}

bool job_ref_open(struct job_ref *ref, const struct session *session, const char *id, GError **err)
{
	if (!job_ref_open_on_board(ref, session, id, err))
		return false;
	if (awaits_move(ref))
		return pending_move_refuse(ref->open_plan->pending_move, err);
	return true;
}

bool job_ref_open_to_show(struct job_ref *ref, const struct session *session, const char *id,
			  GError **err)
{
	if (!job_ref_open(ref, session, id, err))
		return false;

	const struct run *run = ref->open_plan->run;
	const struct job *job = run_find(run, ref->job);
	if (job && job_is_try(job))
		text_take(&ref->job,
			  g_strdup(tries_current(run, tries_task(run, job), job->try_number)->id));
	return true;
}

bool job_ref_open_in_journal(struct job_ref *ref, const struct session *session, const char *id,
			     GError **err)
{
	if (!job_ref_open_on_board(ref, session, id, err))
		return false;
	if (!awaits_move(ref))
		return true;

	const struct pending_move *move = ref->open_plan->pending_move;
	/* A task that came with the merge is in no journal, and may have another's former id. */
	if (!is_plan_id(ref->job) && !run_find(move->run, ref->job))
		return pending_move_refuse(move, err);
	ref->open_plan = plan_set_by_journal(ref->plan_set, move->run->name);
	ref->board_id = ref->job;
	ref->job = pending_move_former_id(move, ref->board_id);
	return true;
}

char *job_ref_present_id(const struct job_ref *ref)
{
	g_autofree char *stem = g_strndup(ref->job, strcspn(ref->job, "."));
	g_autofree char *created_at = board_created_at(ref->plan_set->plans->board, stem);
	g_autoptr(Board) board = store_read(ref->plan_set->workspace->store, NULL);

	if (!created_at || !board)
		return g_strdup(ref->job);

	const struct span item = board_find_created(board, stem, created_at);
	if (!item.start)
		return g_strdup(ref->job);

	g_autofree char *present = json_span_name(span_get(item, "id"));
	return g_strconcat(text_or(present, stem), ref->job + strlen(stem), NULL);
}

void job_ref_clear(struct job_ref *ref)
{
	plan_set_free(ref->plan_set);
	g_free(ref->job);
	g_free(ref->board_id);
	*ref = (struct job_ref){ 0 };
}

char *job_ref_result_rev(const struct job_ref *ref, const char *id)
{
	const struct job *job = run_find(ref->open_plan->run, id);

	if (!job)
		return NULL;
	return result_rev(ref->open_plan->run, job, job->results);
}

bool job_ref_status(struct job_ref *ref, const struct author *author, struct work_status *status,
		    GError **err)
{
	if (!cards_sync(ref->plan_set, author, err))
		return false;
	status->overview = overview_new(ref->plan_set);
	status->plan = overview_plan(status->overview, ref->open_plan->run->id);
	if (status->plan && !is_plan_id(ref->job))
		status->job = run_find(status->plan->run, ref->job);
	return true;
}

bool job_ref_settle(struct job_ref *ref, const struct author *author, struct reply *reply,
		    GError **err)
{
	g_auto(WorkStatus) status = { 0 };

	if (!job_ref_status(ref, author, &status, err))
		return false;
	status_show_line(&status, reply);
	return true;
}
