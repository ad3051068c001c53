/* The round of an advisor, whose report is its opinion of another job's result. */
#include "scheduler/attempt_run.h"

#include "plan/report_json.h"

void job_advisor_run(struct attempt *attempt)
{
	const struct config *config = attempt->work.workspace->config;
	g_auto(Answer) answer = { 0 };

	if (!attempt_converse(attempt, &answer))
		return;
	attempt->end->result.report = report_read(answer.text, (size_t)config->max_handoff_chars);
	attempt_end_as(attempt, STATE_PASSED, NULL);
}
