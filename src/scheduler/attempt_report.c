/* Gets the report that ends a worker's turn. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "plan/report_json.h"

#define REPORT_REMINDER                                                                            \
	"Your answer has no readable report. If work remains, do it first. Then end with the "     \
	"<orchestra-result> block of valid JSON that the brief describes, with \"status\" and a "  \
	"\"summary\" that holds all that matters in your answer."

static struct report *converse_once(struct attempt *attempt, struct answer *answer)
{
	if (!attempt_converse(attempt, answer))
		return NULL;
	text_take(&attempt->end->result.boundary, g_steal_pointer(&answer->boundary));
	if (answer->report)
		return g_steal_pointer(&answer->report);
	return report_read(answer->text,
			   (size_t)attempt->work.workspace->config->max_handoff_chars);
}

/* Whether the worker answered in words of its own, and only the report is missing. */
static bool needs_reminder(const struct worker_context *work, const struct answer *answer,
			   const struct report *report)
{
	if (answer->kind != ANSWER_GIVEN || report->status != REPORT_UNREADABLE)
		return false;
	/* An agent may be started anew for a message, and could repeat an effect on the network. */
	return work->endpoint || !spec_has_network(work->spec);
}

struct report *attempt_converse_for_report(struct attempt *attempt)
{
	g_auto(Answer) answer = { 0 };
	g_autoptr(Report) first = converse_once(attempt, &answer);

	if (!first || !needs_reminder(&attempt->work, &answer, first))
		return g_steal_pointer(&first);
	attempt->message = g_strdup(REPORT_REMINDER);

	struct report *second = converse_once(attempt, &answer);
	if (!second || second->status != REPORT_UNREADABLE)
		return second;
	/* The first answer may be the one with the substance. */
	if (first->summary && second->summary && !strstr(second->summary, first->summary))
		text_take(&second->summary,
			  g_strconcat(first->summary, "\n\n", second->summary, NULL));
	return second;
}
