#include "run/stack_inbox.h"

#include "base/text.h"
#include "plan/result.h"
#include "plan/stack/stack.h"
#include "plan/whole/check_job.h"
#include "plan/whole/waiting.h"

static const struct job *failed_check_job(const struct run *run)
{
	const struct job *job = check_job_find(run);

	if (job && job->state == STATE_FAILED)
		return job;
	return NULL;
}

static bool is_being_built(const struct plan_summary *plan)
{
	const struct job *checker = check_job_find(plan->run);

	if (plan->status != PLAN_RUNNING)
		return false;
	return !whole_is_at_rest(plan->run) || (checker && !state_has_ended(checker->state));
}

static guint count_covered_results(const struct run *run)
{
	guint count = 0;

	for (guint i = 0; i < run->tasks; i++)
		if (whole_needs_no_own_look(run_job(run, i)))
			count++;
	return count;
}

static bool has_objection(const struct run *run)
{
	g_auto(GStrv) objections = whole_objections(run);

	return objections[0] != NULL;
}

struct stack_inbox stack_inbox_of(const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	struct stack_inbox stack = { 0 };

	if (!whole_is_waiting(run))
		return stack;
	stack.is_one_item = failed_check_job(run) != NULL;
	if (!stack_is_allowed(run))
		return stack;
	/* Results that nothing ties together are listed singly until the whole plan is ready. */
	if (!whole_is_stacked(run) && has_objection(run))
		return stack;
	if (is_being_built(plan))
		stack.covers_results = true;
	else if (count_covered_results(run) > 1)
		stack.covers_results = stack.is_one_item = true;
	return stack;
}

bool stack_inbox_covers(const struct stack_inbox *stack, const struct job *job)
{
	if (job->kind == JOB_CHECKS)
		return true;
	if (!stack->covers_results || !whole_needs_no_own_look(job))
		return false;
	/* What depends on a task with the network waits for its acceptance, so that cannot wait. */
	return stack->is_one_item || !spec_has_network(job->spec);
}

static char *describe_first_concern(const struct run *run)
{
	g_autoptr(GPtrArray) results = whole_results(run);

	for (guint i = 0; i < results->len; i++) {
		const struct job *job = results->pdata[i];
		const struct checks *checks = result_checks(job);
		if (!checks || !checks->concern_count)
			continue;
		g_autofree char *text = text_clean(checks->concerns[0].text, TEXT_LINE);
		return g_strdup_printf("%s needs a person: %s", job->id, text);
	}
	return NULL;
}

char *stack_inbox_trouble(const struct run *run)
{
	const struct job *checker = failed_check_job(run);
	g_auto(GStrv) objections = whole_objections(run);

	if (objections[0])
		return g_strdup(objections[0]);
	if (checker)
		return text_clean(text_or(checker->reason, "its checks failed"), TEXT_LINE);
	return describe_first_concern(run);
}

char *stack_inbox_describe(const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	g_autofree char *trouble = stack_inbox_trouble(run);

	if (trouble)
		return g_strdup_printf("%s %s: %u results wait, but %s", run->id, plan->summary,
				       run->counts[STATE_REVIEW], trouble);
	return g_strdup_printf("%s %s: %u results wait to be accepted", run->id, plan->summary,
			       run->counts[STATE_REVIEW]);
}
