#include "plan/parallel/try_gate.h"

#include "plan/parallel/tries.h"
#include "plan/result.h"

static bool can_choose(const struct job *task, const struct job *try, GError **err)
{
	const bool has_round_to_come = task->state == STATE_QUEUED && !job_is_trying(task);

	if (task->state == STATE_RUNNING || has_round_to_come)
		return fail(err, ERR_CONFLICT, "%s is %s; wait for it, or stop it first", task->id,
			    state_names[task->state]);
	if (task->state == STATE_PASSED || task->landing ||
	    task->accepted_results != try->accepted_results)
		return fail(err, ERR_CONFLICT,
			    "a result of %s has passed already, so no other try can take its place",
			    task->id);
	if (!state_has_ended(try->state) || try->state == STATE_STOPPED || !job_report(try))
		return fail(err, ERR_FAILED, "%s has no result; it is %s", try->id,
			    state_names[try->state]);
	return true;
}

bool try_gate_allows(const struct gate_request *request, GError **err)
{
	const struct job *try = request->job;
	const struct job *task = tries_task(request->run, try);
	const enum decision decision = request->decision;
	const bool is_at_work = job_is_trying(task) && !state_has_ended(try->state);

	if (request->actor == ACTOR_MODEL)
		return fail(err, ERR_WAITING, "only a person can decide about the tries of %s",
			    task->id);
	if (decision == DECIDE_CHOOSE)
		return can_choose(task, try, err);
	if (is_at_work && (decision == DECIDE_STOP || (decision == DECIDE_SAY && !try->spec->run)))
		return true;
	return fail(err, ERR_FAILED, "%s is one try; name %s, or first 'choose %s %d'", try->id,
		    task->id, task->id, try->try_number);
}

bool try_gate_allows_note(const struct run *run, const struct job *task, GError **err)
{
	for (int number = 1; job_is_trying(task) && number <= task->try_count; number++) {
		const struct job *try = tries_find(run, task, number);
		if (try->question)
			return fail(err, ERR_WAITING, "%s waits for an answer; give that first",
				    try->id);
	}
	return true;
}
