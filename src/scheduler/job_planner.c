/* The planner's rounds: from its answer to cards on the board. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "plan/answer_json.h"
#include "plan/goal.h"
#include "run/decisions.h"

static struct plan *read_answer(const struct attempt *a, const char *answer, GError **err)
{
	const struct config *config = a->work.workspace->config;
	g_autoptr(cJSON) raw = answer_json(answer, "orchestra-plan", "tasks", err);
	const gint64 cap = json_int(a->job.spec->json, "maxWorkers", config_worker_cap(config));
	struct plan *plan = raw ? goal_model_plan(raw, config, cap, err) : NULL;

	if (!plan || catalog_check(a->scheduler->catalog, plan, err))
		return plan;
	plan_unref(plan);
	return NULL;
}

/* A plan that needs a person just stays on the board, so being refused here is no failure. */
static void start_if_asked(struct round *round, struct plan_set *plan_set)
{
	const struct attempt *a = round->attempt;
	const struct approval approval = { APPROVED_BY_POLICY,
					   json_bool(a->job.spec->json, "executeWrites", false)
						   ? CONSENT_WRITES
						   : CONSENT_USUAL };
	struct open_plan *open_plan = plan_set_by_journal(plan_set, a->journal);

	text_take(&round->end->result.plan_rev, g_strdup(open_plan->rev));
	if (!json_bool(a->job.spec->json, "start", false) ||
	    !journal_lock(open_plan->journal, NULL))
		return;
	/* A person may have stopped the plan just as the planner was finishing. */
	if (!open_plan->run->discarded)
		decide_approve(plan_set, open_plan, &approval, NULL);
	journal_unlock(open_plan->journal);
}

/* `fault` takes what is wrong with the plan, and `err` what is wrong with the board. */
static bool save(struct round *round, const struct plan *draft, GError **fault, GError **err)
{
	const struct attempt *a = round->attempt;
	const struct workspace *w = a->work.workspace;
	g_autofree char *label = g_strconcat("plan ", a->plan, NULL);
	g_auto(Transaction) t = { 0 };

	if (!store_begin(w->store, &t, err))
		return false;
	g_autoptr(BoardPlans) plans = plans_new(t.board);
	const char *created_at = text_or(a->made ? a->made->created_at : NULL,
					 json_string(plans_entry(plans, a->plan), "createdAt"));
	const struct origin origin = { a->plan, created_at, a->job.spec->prompt, "model" };
	if (!plans_save(w, t.board, &origin, draft, fault) ||
	    !store_commit(&t, &(struct author){ .label = label, .by = BY_MODEL }, err))
		return false;
	transaction_clear(&t);

	g_autoptr(PlanSet) plan_set = plan_set_open(w, PLAN_SET_NAMED, err);
	if (plan_set)
		start_if_asked(round, plan_set);
	return plan_set != NULL;
}

void job_planner_run(struct round *round)
{
	g_auto(Answer) answer = { 0 };

	for (int tries = 1; round_converse(round, &answer); tries++) {
		g_autoptr(GError) fault = NULL;
		g_autoptr(GError) error = NULL;
		g_autoptr(Plan) draft = read_answer(round->attempt, answer.text, &fault);
		if (draft && save(round, draft, &fault, &error)) {
			round->end->result.report = report_new(REPORT_DONE, draft->summary);
			round_end(round, STATE_PASSED, NULL);
		} else if (error) {
			round_pause(round, STATE_FAILED, error->message);
		} else if (tries == 1) {
			round->message = g_strdup_printf("The plan is refused:\n%s\nMend that, and "
							 "give the whole plan again.",
							 fault->message);
			continue;
		} else {
			g_autofree char *reason =
				g_strconcat("its plan was refused twice: ", fault->message, NULL);
			round->end->result.report = report_new(REPORT_FAILED, answer.text);
			round_end(round, STATE_FAILED, reason);
		}
		return;
	}
}
