#include "plan/edits.h"

#include "plan/parallel/tries.h"

bool job_holds_edits(const struct job *job)
{
	return job->has_edits && job->tree && !job->result_discarded;
}

bool job_is_merged_by_hand(const struct job *job)
{
	return job->spec->run && job_holds_edits(job);
}

const char *job_resolve_effect(const struct job *job)
{
	if (job_is_merged_by_hand(job))
		return "lets you merge by hand";
	return "has its worker merge";
}

bool edits_are_set_aside(const struct run *run, const struct job *task, int number)
{
	const struct job *try = tries_find(run, task, number);

	if (number == task->chosen_try || task->result_discarded || task->state == STATE_PASSED)
		return false;
	return job_holds_edits(try) && try->accepted_results == task->accepted_results;
}

const struct job *edits_holder(const struct run *run, const struct job *task)
{
	if (job_holds_edits(task))
		return task;
	for (int number = 1; number <= task->try_count; number++)
		if (edits_are_set_aside(run, task, number))
			return tries_find(run, task, number);
	return NULL;
}

bool job_has_result_to_discard(const struct run *run, const struct job *task)
{
	if (task->state == STATE_RUNNING)
		return false;
	return task->state == STATE_REVIEW || edits_holder(run, task);
}

static char *how_to_keep(const struct job *holder)
{
	const char *id = holder->spec->id;

	if (job_is_try(holder))
		return g_strdup_printf("'choose %s %d' goes back to it", id, holder->try_number);
	if (holder->state == STATE_REVIEW)
		return g_strdup_printf("'open %s' edits it further", id);
	if (state_is_halted(holder->state))
		return g_strdup_printf("'resume %s' goes on with it", id);
	return g_strdup("it is queued to go on with them");
}

bool edits_refuse(const struct job *holder, const char *step, GError **err)
{
	const char *id = holder->spec->id;
	g_autofree char *keep = how_to_keep(holder);

	return fail(err, ERR_CONFLICT,
		    "%s %s, and lose the edits to %s; %s, and 'stop %s' discards it", id, step,
		    job_is_try(holder) ? holder->id : "its result", keep, id);
}
