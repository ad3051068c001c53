#include "plan/verdict.h"

#include "base/text.h"

#define MAX_DETAIL 400 /* bytes of a worker's words in a reason */

/* The reason is "HEADING: DETAIL", or the one of the two that is not empty. */
static struct verdict verdict_of(enum state state, const char *heading, const char *detail)
{
	g_autofree char *cut = text_cut(text_or(detail, ""), MAX_DETAIL);
	const char *separator = *heading && *cut ? ": " : "";

	return (struct verdict){ .state = state,
				 .reason = g_strconcat(heading, separator, cut, NULL) };
}

/* The detail is one of the report's lists, or its summary if that list is empty. */
static struct verdict blocked_by(const char *heading, const struct report *report,
				 enum report_list list)
{
	g_autofree char *joined = text_join(report_texts(report, list), "; ");

	g_strstrip(joined);
	return verdict_of(STATE_BLOCKED, heading, text_or(joined, report->summary));
}

/* Sets `verdict` if the report itself rules out passing. */
static bool rules_out_passing(const struct report *report, struct verdict *verdict)
{
	if (report->status == REPORT_UNREADABLE)
		*verdict = verdict_of(STATE_REVIEW, "the answer holds no readable report", NULL);
	else if (report->need_count)
		*verdict = verdict_of(STATE_BLOCKED, report->needs[0].kind,
				      text_or(report->needs[0].reason, report->summary));
	else if (report->status == REPORT_FAILED)
		*verdict = verdict_of(STATE_FAILED, "",
				      text_or(report->summary, "the worker reports failure"));
	else if (report->status == REPORT_BLOCKED)
		*verdict = blocked_by("blocked", report, REPORT_BLOCKERS);
	else if (report->status == REPORT_NEEDS_MORE_CONTEXT)
		*verdict = blocked_by("NEED_MORE_CONTEXT", report, REPORT_BLOCKERS);
	else if (report->status == REPORT_CHANGES_REQUESTED)
		*verdict = blocked_by("changes requested", report, REPORT_FINDINGS);
	else
		return false;
	return true;
}

static bool admits_failure(const struct report *report)
{
	for (guint i = 0; report && i < report->claim_count; i++)
		if (!report->claims[i].passed)
			return true;
	return false;
}

/* What is wrong with the claim for a criterion, or NULL. */
static const char *fault_of(const struct claim *claim)
{
	if (!claim)
		return "is not answered";
	if (!claim->passed)
		return "is not met";
	if (text_empty(claim->evidence))
		return "has no evidence";
	return NULL;
}

static char *unmet_criterion(const struct task_spec *spec, const struct report *report)
{
	/* A command writes no report of its own, so it cannot answer criteria. */
	if (spec->run)
		return NULL;
	for (int i = 0; i < cJSON_GetArraySize(spec->criteria); i++) {
		const char *fault = fault_of(report_claim(report, spec->criteria, i));
		if (fault)
			return g_strdup_printf("criterion %d %s: %s", i + 1, fault,
					       cJSON_GetArrayItem(spec->criteria, i)->valuestring);
	}
	return NULL;
}

struct verdict report_judge(const struct task_spec *spec, const struct report *report,
			    const struct checks *checks, enum acceptance policy)
{
	const bool approves = report && report->status == REPORT_APPROVED;
	const struct check *failed = checks_failed_by_worker(checks);
	const bool is_checked = checks && checks->count > 0;
	struct verdict verdict;

	if (report && rules_out_passing(report, &verdict))
		return verdict;
	if (failed)
		return verdict_of(STATE_REVIEW, "verify failed", failed->command);
	if (checks_failed(checks))
		return verdict_of(STATE_REVIEW, "a project check was already failing",
				  checks_failed(checks)->command);
	if (checks && checks->concern_count > 0)
		return verdict_of(STATE_REVIEW, "needs a person", checks->concerns[0].text);
	if (spec->role == AS_REVIEWER && !spec->run && !approves)
		return verdict_of(STATE_REVIEW,
				  "the reviewer neither approved nor asked for changes", NULL);
	if (spec->writes) {
		verdict = verdict_of(STATE_REVIEW, "waits to be accepted", NULL);
		verdict.lands = policy == ACCEPT_CHECKS && is_checked && !admits_failure(report);
		return verdict;
	}

	char *unmet = unmet_criterion(spec, report);
	if (unmet)
		return (struct verdict){ .state = STATE_REVIEW, .reason = unmet };
	if (policy == ACCEPT_ALL)
		return verdict_of(STATE_REVIEW, "waits to be accepted", NULL);
	return (struct verdict){ .state = STATE_PASSED };
}
