/* The round of the main conversation or of a subagent, whose answer is its report. */
#include "scheduler/attempt_run.h"

#include "plan/report.h"

void job_chat_run(struct attempt *attempt)
{
	g_auto(Answer) answer = { 0 };

	if (!attempt_converse(attempt, &answer))
		return;
	attempt->end->result.report = report_new(REPORT_DONE, g_strchomp(answer.text));
	attempt_end_as(attempt, STATE_PASSED, NULL);
}
