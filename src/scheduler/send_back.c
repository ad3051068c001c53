/* Sends a reviewer's findings back to the writers once, without waiting for a person. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "plan/findings.h"
#include "run/decisions.h"

static bool asks_for_changes(const struct attempt *attempt)
{
	const struct report *report = attempt->end->result.report;

	if (attempt->job.kind != JOB_TASK || attempt->job.spec->role != AS_REVIEWER)
		return false;
	if (attempt->end->finish.state != STATE_BLOCKED || !report || report->need_count)
		return false;
	return report->status == REPORT_CHANGES_REQUESTED;
}

/* A reviewer that was stopped, spoken to or overtaken by new work has not had its last word. */
static bool is_undisturbed(const struct job *reviewer)
{
	return reviewer && reviewer->state == STATE_RUNNING && !reviewer->stopping &&
	       reviewer->heard == reviewer->said;
}

static bool is_first_time(const struct run *run, const GArray *notes)
{
	for (guint i = 0; i < notes->len; i++) {
		const struct job *job =
			run_find(run, g_array_index(notes, struct findings_note, i).job);
		if (!job->spec->writes || job->got_findings_unasked)
			return false;
	}
	return true;
}

/* No person asks for this round, so the gate allows it only where it would allow a model. */
static bool send_locked(const struct attempt *attempt, const struct plan_set *plan_set,
			struct open_plan *open_plan)
{
	const struct job *reviewer = run_find(open_plan->run, attempt->job.id);
	const struct decision_request request = { ACTOR_MODEL, DECIDE_REJECT, attempt->job.id };
	bool has_sent = false;

	if (!is_undisturbed(reviewer) || open_plan->run->voided)
		return false;

	g_autoptr(GArray) notes =
		findings_route(open_plan->run, reviewer, attempt->end->result.report, NULL);
	if (!is_first_time(open_plan->run, notes))
		return false;
	for (guint i = 0; i < notes->len; i++) {
		const struct findings_note *note = &g_array_index(notes, struct findings_note, i);
		g_autoptr(GError) error = NULL;
		if (decide_may_forward(plan_set, open_plan, request.actor, note, &error) &&
		    decide_forward(open_plan, &request, note, &error)) {
			log_print(attempt->work.log, LOG_NOTICE, "its findings go back to %s",
				  note->job);
			has_sent = true;
		} else {
			log_print(attempt->work.log, LOG_NOTICE,
				  "its findings do not go back to %s: %s", note->job,
				  error->message);
		}
	}
	return has_sent;
}

bool attempt_send_findings_back(const struct attempt *attempt)
{
	if (!asks_for_changes(attempt))
		return false;

	g_autoptr(PlanSet) plan_set = plan_set_open(attempt->work.workspace, PLAN_SET_NAMED, NULL);
	if (!plan_set)
		return false;
	struct open_plan *open_plan = plan_set_by_journal(plan_set, attempt->journal);
	if (!journal_lock(open_plan->journal, NULL))
		return false;

	const bool has_sent = send_locked(attempt, plan_set, open_plan);
	journal_unlock(open_plan->journal);
	return has_sent;
}
