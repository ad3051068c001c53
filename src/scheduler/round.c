/* What every kind of job does with its worker: one turn of the conversation, and ending the round.
 */
#include "scheduler/attempt_run.h"

#include "base/mask.h"
#include "run/recovery.h"

void round_end(struct round *round, enum state state, const char *reason)
{
	struct attempt_end *end = round->end;

	end->finish.state = state;
	end->finish.resumes = false;
	g_clear_pointer(&end->reason, g_free);
	if (reason)
		end->reason = secrets_redacted(round->attempt->work.secrets, reason);
}

void round_pause(struct round *round, enum state state, const char *reason)
{
	round_end(round, state, reason);
	round->end->finish.resumes = true;
}

bool round_escalate(struct round *round, gint64 wanted)
{
	struct worker_context *work = &round->attempt->work;

	if (!work->endpoint || work->budget)
		return false;
	const struct limits limits = work->hooks->limits(work, NULL);
	const gint64 had = budget_of(work->spec, 0, &limits).total;
	const gint64 next = had < tier_of(98304) ? tier_of(tier_of(had) + 1) : had * 2;
	const gint64 raised =
		budget_of(work->spec, wanted > had ? tier_of(wanted) : next, &limits).total;
	if (raised <= had)
		return false;
	log_print(work->log, LOG_NOTICE, "it needs more context, so it goes on with %d tokens",
		  (int)raised);
	round_end(round, STATE_QUEUED, NULL);
	round->end->finish.budget = raised;
	return true;
}

bool round_converse(struct round *round, struct answer *answer)
{
	const struct job *job = &round->attempt->job;
	g_autofree char *message = g_steal_pointer(&round->message);
	g_autofree char *reason = NULL;

	answer_clear(answer);
	round->worker->converse(round->worker, message, answer);
	switch (answer->kind) {
	case ANSWER_GIVEN:
	case ANSWER_REPORTED:
		return true;
	case ANSWER_CANCELLED:
		if (job->spec->run && spec_has_network(job->spec))
			round_pause(round, STATE_BLOCKED, RECOVERY_CUT_OFF);
		else
			round_pause(round, STATE_QUEUED, NULL);
		break;
	case ANSWER_FAILED:
		round_pause(round, STATE_FAILED, answer->text);
		break;
	default:
		reason = answer->kind == ANSWER_PAUSED
				 ? g_strdup_printf("paused: %s; 'resume %s' goes on", answer->text,
						   job->id)
				 : g_strconcat("NEED_MORE_CONTEXT: ", answer->text, NULL);
		if (answer->kind == ANSWER_OVERFLOW && round_escalate(round, 0))
			round_pause(round, STATE_QUEUED, NULL);
		else
			round_pause(round, STATE_BLOCKED, reason);
		if (answer->at_token_cap)
			round->end->finish.at_token_cap = true;
	}
	return false;
}
