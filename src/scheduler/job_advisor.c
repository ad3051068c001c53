/* The round of an advisor, whose report is its opinion of another job's result. */
#include "scheduler/attempt_run.h"

#include "plan/report_json.h"

void job_advisor_run(struct round *round)
{
	const struct config *config = round->attempt->work.workspace->config;
	g_auto(Answer) answer = { 0 };

	if (!round_converse(round, &answer))
		return;
	round->end->result.report = report_read(answer.text, (size_t)config->max_handoff_chars);
	round_end(round, STATE_PASSED, NULL);
}
