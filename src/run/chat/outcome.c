#include "run/chat/outcome.h"

#include "base/text.h"
#include "plan/stack/stack.h"

#define MAX_SUMMARY 1500 /* bytes of one task's report */
#define MAX_SUMMARIES 6000

static void set_outcome(struct plan_outcome *outcome, const struct run *run, const char *kind,
			const char *headline, const char *body)
{
	int attempts = 0;

	for (guint i = 0; i < run->jobs->len; i++)
		attempts += run_job(run, i)->attempts;
	outcome->name = g_strdup_printf("%s %d", kind, attempts);
	outcome->headline = g_strdup_printf("%s %s", run->id, headline);
	outcome->body = g_strdup(body);
}

static bool find_in_planner(const struct run *run, struct plan_outcome *outcome)
{
	const struct job *planner = run_find(run, run->id);

	if (!planner || !state_has_ended(planner->state))
		return false;
	if (planner_question(planner))
		set_outcome(outcome, run, "question", "asks, and your next message is the answer:",
			    planner_question(planner));
	else if (run->plan)
		return false;
	else if (planner_answer(planner))
		set_outcome(outcome, run, "answer", "answers:", planner_answer(planner));
	else if (planner->state == STATE_PASSED && job_report(planner))
		set_outcome(outcome, run, "planned",
			    "waits for approval:", job_report(planner)->summary);
	else
		set_outcome(outcome, run, "unplanned", "was not planned:",
			    text_or(planner->reason, state_names[planner->state]));
	return true;
}

/* Whether a task has failed or is blocked, and no other can go on. */
static bool is_halted(const struct run *run)
{
	if (run->counts[STATE_RUNNING] || run->counts[STATE_REVIEW])
		return false;
	if (!run->counts[STATE_FAILED] && !run->counts[STATE_BLOCKED])
		return false;
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (job->state == STATE_QUEUED && !stack_blocker(run, job))
			return false;
	}
	return true;
}

static const char *last_words(const struct job *job)
{
	if (job->state == STATE_PASSED && !job->by_hand && job_report(job))
		return text_or(job_report(job)->summary, "done");
	return text_or(job->reason, "not started");
}

static char *describe_tasks(const struct run *run)
{
	GString *text = g_string_new(run->plan->summary);

	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (text->len > MAX_SUMMARIES) {
			g_string_append_printf(text, "\n- and %u more tasks", run->tasks - i);
			break;
		}
		g_autofree char *words = text_cut(last_words(job), MAX_SUMMARY);
		g_string_append_printf(text, "\n- %s %s (%s): %s", job->id, job->spec->title,
				       state_names[job->state], words);
	}
	return g_string_free(text, FALSE);
}

bool plan_outcome_find(const struct run *run, struct plan_outcome *outcome)
{
	if (run->problem)
		return false;
	if (run->discarded || run->stopped_by_person) {
		/* Its jobs may still be ending, which must not make this a new outcome. */
		outcome->name = g_strdup("stopped");
		outcome->headline = g_strconcat(run->id, " was stopped", NULL);
		return true;
	}
	if (find_in_planner(run, outcome))
		return true;
	if (!run->plan)
		return false;

	const bool is_completed = run->counts[STATE_PASSED] == run->tasks;
	if (!is_completed && !is_halted(run))
		return false;
	g_autofree char *tasks = describe_tasks(run);
	if (is_completed)
		set_outcome(outcome, run, "completed", "is completed:", tasks);
	else
		set_outcome(outcome, run, "halted", "cannot go on without you:", tasks);
	return true;
}

void plan_outcome_clear(struct plan_outcome *outcome)
{
	g_free(outcome->name);
	g_free(outcome->headline);
	g_free(outcome->body);
	*outcome = (struct plan_outcome){ 0 };
}
