#include "ops/cmd/choose.h"

#include "base/text.h"
#include "ops/run_scheduler.h"
#include "ops/viewing.h"
#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "plan/stack/stack.h"
#include "review/edit_result.h"
#include "run/decisions.h"

static const struct job *find_try(const struct run *run, const struct job *named, const cJSON *args,
				  GError **err)
{
	const struct job *task = tries_task(run, named);
	const gint64 number = json_int(args, "try", named->try_number);

	if (!task->try_count)
		return fail_null(err, ERR_FAILED,
				 "%s has had no tries; 'dispatch %s --tries N' runs it N times",
				 task->id, task->id);
	if (number < 1 || number > task->try_count)
		return fail_null(err, ERR_USAGE, "the tries of %s have the numbers 1 to %d",
				 task->id, task->try_count);
	return tries_find(run, task, (int)number);
}

/* Edits in a folder that was opened for the present result would be taken for the next one's. */
static bool close_opened_result(const struct open_plan *open_plan, const struct job *task,
				GError **err)
{
	if (!task->tree)
		return true;

	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);
	return repo && result_edit_close(open_plan, repo, task, err);
}

/* Whoever had seen the task's result has seen its tries compared, and need not look again. */
static bool switch_to(const struct session *session, struct job_ref *ref, const char *try,
		      GError **err)
{
	const struct viewing viewing = viewing_of(session, ref->open_plan->run, ref->job);
	g_autofree char *before = job_ref_result_rev(ref, ref->job);

	if (!close_opened_result(ref->open_plan, run_find(ref->open_plan->run, ref->job), err) ||
	    !decide_job(ref->plan_set, ref->open_plan,
			&(struct decision_request){ session->actor, DECIDE_CHOOSE, try }, err))
		return false;

	g_autofree char *after = job_ref_result_rev(ref, ref->job);
	shown_follow(&viewing, before, after);
	return true;
}

static bool take_named_try(const struct session *session, struct job_ref *ref, const cJSON *args,
			   enum decision decision, GError **err)
{
	const struct run *run = ref->open_plan->run;
	const struct job *named = run_find(run, ref->job);

	if (!json_has(args, "try") && !(named && job_is_try(named)))
		return true;
	if (is_plan_id(ref->job))
		return fail(err, ERR_USAGE, "tries are chosen for a task, and not for a plan");
	if (!decide_find(ref->open_plan, ref->job, err))
		return false;
	const struct job *try = find_try(run, named, args, err);
	if (!try)
		return false;

	const struct job *task = tries_task(run, try);
	text_take(&ref->job, g_strdup(task->id));
	if (task->chosen_try == try->try_number)
		return true;

	/* A try that has changed since it was shown must not even be chosen. */
	const struct viewing viewing = viewing_of(session, run, try->id);
	g_autofree char *seen = shown_rev(&viewing);
	g_autofree char *rev = job_ref_result_rev(ref, try->id);
	const char *wanted = text_or(json_string(args, "rev"), seen);
	if (decision == DECIDE_ACCEPT && wanted && !text_is(wanted, rev))
		return fail(err, ERR_CONFLICT,
			    "%s has changed since it was shown; look at it again with 'dshboard "
			    "diff %s'",
			    try->id, try->id);

	if (decision == DECIDE_ACCEPT && try->state != STATE_REVIEW)
		return fail(err, ERR_FAILED, "%s is %s, so it has no result to accept", try->id,
			    state_names[try->state]);
	/* Choosing takes all that stands on the task out of review, so it is not done in vain. */
	if (decision == DECIDE_ACCEPT && task->state == STATE_REVIEW &&
	    !stack_may_land(run, task, NULL, err))
		return false;
	return switch_to(session, ref, try->id, err);
}

bool choose_named_try(const struct session *session, struct job_ref *ref, const cJSON *args,
		      enum decision decision, struct reply *reply, GError **err)
{
	if (!take_named_try(session, ref, args, decision, err))
		return false;

	const struct job *task = run_find(ref->open_plan->run, ref->job);
	for (int number = 1; task && number <= task->try_count; number++)
		if (edits_are_set_aside(ref->open_plan->run, task, number))
			reply_notice(reply,
				     "try %d is set aside with your edits, which are not in the "
				     "result of %s",
				     number, task->id);
	return true;
}

bool choose_op(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	g_auto(JobRef) ref = { 0 };

	if (!job_ref_open(&ref, session, json_string(args, "id"), err) ||
	    !choose_named_try(session, &ref, args, DECIDE_CHOOSE, reply, err) ||
	    !job_ref_settle(&ref, NULL, reply, err))
		return false;
	if (!ref.open_plan->run->counts[STATE_QUEUED])
		return true;
	return ensure_scheduler(session, reply, err);
}
