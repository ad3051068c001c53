/* The round of the main conversation or of a subagent, whose answer is its report. */
#include "scheduler/attempt_run.h"

#include "plan/report.h"

void job_chat_run(struct round *round)
{
	g_auto(Answer) answer = { 0 };

	if (!round_converse(round, &answer))
		return;
	round->end->result.report = report_new(REPORT_DONE, answer.text);
	round_end(round, STATE_PASSED, NULL);
}
