/* What every kind of job does with its worker: one turn of the conversation, and how it ends. */
#include "scheduler/attempt_run.h"

#include "base/mask.h"
#include "run/upkeep/recovery.h"
#include "workcopy/copy_session.h"

#define HIGHEST_TIER 98304 /* of tier_of() */

void attempt_end_as(struct attempt *attempt, enum state state, const char *reason)
{
	struct attempt_end *end = attempt->end;

	end->finish.state = state;
	end->finish.resumes = false;
	g_clear_pointer(&end->reason, g_free);
	if (reason)
		end->reason = mask_copy_for_person(attempt->work.secrets, reason);
}

void attempt_pause(struct attempt *attempt, enum state state, const char *reason)
{
	attempt_end_as(attempt, state, reason);
	attempt->end->finish.resumes = true;
}

/* Above the highest tier, the budget doubles. */
static gint64 next_budget(gint64 had, gint64 wanted)
{
	if (wanted > had)
		return tier_of(wanted);
	if (had < HIGHEST_TIER)
		return tier_of(tier_of(had) + 1);
	return had * 2;
}

bool attempt_escalate(struct attempt *attempt, gint64 wanted)
{
	struct worker_context *work = &attempt->work;

	if (!work->endpoint || work->budget)
		return false;
	const struct limits limits = work->hooks->limits(work, NULL);
	const gint64 had = budget_of(work->spec, 0, &limits).total;
	const gint64 raised = budget_of(work->spec, next_budget(had, wanted), &limits).total;
	if (raised <= had)
		return false;
	log_print(work->log, LOG_NOTICE, "it needs more context, so it goes on with %d tokens",
		  (int)raised);
	attempt_end_as(attempt, STATE_QUEUED, NULL);
	attempt->end->finish.budget = raised;
	return true;
}

/* A task waits in the queue, and goes on by itself. For any other job somebody is waiting now. */
static void pause_at_daily_cap(struct attempt *attempt)
{
	g_autofree char *reason = g_strdup_printf(
		"paused: maxDailyTokens is reached; 'resume %s' allows as much again",
		attempt->job.spec->id);

	if (attempt->job.kind != JOB_TASK) {
		attempt_pause(attempt, STATE_BLOCKED, reason);
		return;
	}
	log_print(attempt->work.log, LOG_NOTICE, "paused: maxDailyTokens is reached");
	attempt_pause(attempt, STATE_QUEUED, NULL);
}

bool attempt_converse(struct attempt *attempt, struct answer *answer)
{
	const struct job *job = &attempt->job;
	g_autofree char *message = g_steal_pointer(&attempt->message);
	g_autofree char *reason = NULL;

	answer_clear(answer);
	attempt->worker->converse(attempt->worker, message, answer);
	/* No process of the worker may change its files while they are collected and checked. */
	copy_session_stop(attempt->work.copy);
	worker_fail_if_over_limit(&attempt->work, answer);
	if (answer->kind == ANSWER_PAUSED && answer->at_token_cap && attempt->met_daily_cap) {
		pause_at_daily_cap(attempt);
		return false;
	}
	switch (answer->kind) {
	case ANSWER_GIVEN:
	case ANSWER_REPORTED:
		return true;
	case ANSWER_CANCELLED:
		if (job->spec->run && spec_has_network(job->spec))
			attempt_pause(attempt, STATE_BLOCKED, RECOVERY_CUT_OFF);
		else
			attempt_pause(attempt, STATE_QUEUED, NULL);
		break;
	case ANSWER_FAILED:
		attempt_pause(attempt, STATE_FAILED, answer->text);
		break;
	default:
		if (answer->kind == ANSWER_PAUSED)
			reason = g_strdup_printf("paused: %s; 'resume %s' goes on", answer->text,
						 job->spec->id);
		else
			reason = g_strconcat("NEED_MORE_CONTEXT: ", answer->text, NULL);
		if (answer->kind == ANSWER_OVERFLOW && attempt_escalate(attempt, 0))
			attempt_pause(attempt, STATE_QUEUED, NULL);
		else
			attempt_pause(attempt, STATE_BLOCKED, reason);
		if (answer->at_token_cap)
			attempt->end->finish.at_token_cap = true;
	}
	return false;
}
