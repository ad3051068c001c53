#include "review/stack/by_checks.h"

#include "base/text.h"
#include "plan/ready.h"
#include "plan/stack/stack.h"
#include "review/accept.h"
#include "review/target/choice.h"
#include "run/steps/accept_step.h"

static bool has_its_turn(const struct config *config, const struct run *run, const struct job *job)
{
	if (job->state != STATE_REVIEW || !job->lands_in_turn || job->redone_by_model)
		return false;
	return plan_acceptance(config, run->plan) == ACCEPT_CHECKS && !stack_accept_first(run, job);
}

/* The id of the job or of one of its dependents, if any has its turn and is not in `tried`. */
static const char *find_next(const struct config *config, const struct run *run, const char *id,
			     GHashTable *tried)
{
	struct job *first = run_find(run, id);

	if (!first || run->problem)
		return NULL;

	g_autoptr(GPtrArray) jobs = run_dependents(run, first);
	g_ptr_array_insert(jobs, 0, first);
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (!g_hash_table_contains(tried, job->id) && has_its_turn(config, run, job))
			return job->id;
	}
	return NULL;
}

static bool accept_one(struct plan_set *plan_set, struct open_plan *open_plan, const char *id,
		       const struct event *cancel, GError **err)
{
	const struct job *job = run_find(open_plan->run, id);
	const struct ordered_result result = { id, .tree = job->tree };
	g_auto(ChosenTarget) chosen = { 0 };

	if (!target_choose(&chosen, plan_set->workspace, open_plan->run, job,
			   &(struct target_wish){ 0 }, err))
		return false;

	const struct acceptance_order order = { &result, 1, .by_policy = true, .cancel = cancel,
						.target = chosen.target };
	return accept_result(plan_set, open_plan, &order, err);
}

static void try_one(struct plan_set *plan_set, struct open_plan *open_plan, const char *id,
		    const struct event *cancel)
{
	g_autoptr(GError) error = NULL;

	if (accept_one(plan_set, open_plan, id, cancel, &error)) {
		accept_step_write(plan_set, open_plan, id, BY_CHECKS, NULL);
		return;
	}
	if (!journal_lock(open_plan->journal, NULL))
		return;

	const struct job *job = run_find(open_plan->run, id);
	if (job && job->state == STATE_REVIEW)
		journal_append(open_plan->journal,
			       &(struct record){ RECORD_WAIT, id, .reason = error->message },
			       FILE_CACHED, NULL);
	journal_unlock(open_plan->journal);
}

void accept_by_checks(struct plan_set *plan_set, struct open_plan *open_plan, const char *job,
		      const struct event *cancel, GString *said)
{
	const struct config *config = plan_set->workspace->config;
	g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);

	/* Noting a step would unload a plan that it has finished. */
	open_plan->pin_count++;
	for (const char *id; (id = find_next(config, open_plan->run, job, tried));) {
		g_hash_table_add(tried, (char *)id);
		try_one(plan_set, open_plan, id, cancel);

		const struct job *after = run_find(open_plan->run, id);
		if (said && after)
			g_string_append_printf(said, "%s %s, by 'acceptance: checks': %s\n", id,
					       state_names[after->state],
					       text_or(after->reason, ""));
	}
	open_plan->pin_count--;
}
