/* The planner's rounds: from its last message to cards on the board, a question or an answer. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "plan/answer_json.h"
#include "plan/goal.h"
#include "plan/thinking.h"
#include "run/approve_plan.h"
#include "run/plan_network.h"
#include "run/plan_saving.h"

static struct plan *read_answer(const struct attempt *attempt, const char *answer, GError **err)
{
	const struct config *config = attempt->work.workspace->config;
	g_autoptr(cJSON) raw = answer_json(answer, "orchestra-plan", "tasks", err);
	const gint64 cap =
		json_int(attempt->job.spec->json, "maxWorkers", config_worker_cap(config));
	if (!raw)
		return NULL;
	struct plan *plan = goal_model_plan(raw, config, cap, err);
	if (plan && !catalog_check(attempt->config->catalog, plan, err)) {
		plan_unref(plan);
		return NULL;
	}
	return plan_with_registries(plan, attempt->work.workspace, err);
}

/* A plan that needs a person just stays on the board, so being refused here is no failure. */
static void start_if_asked(struct attempt *attempt, struct plan_set *plan_set)
{
	const bool starts_writers = json_bool(attempt->job.spec->json, "executeWrites", false);
	const struct approval approval = { APPROVED_BY_POLICY,
					   starts_writers ? CONSENT_WRITES : CONSENT_USUAL };
	struct open_plan *open_plan = plan_set_by_journal(plan_set, attempt->journal);

	text_take(&attempt->end->result.plan_rev, g_strdup(open_plan->rev));
	if (!json_bool(attempt->job.spec->json, "start", false) ||
	    !journal_lock(open_plan->journal, NULL))
		return;
	/* A person may have stopped the plan just as the planner was finishing. */
	if (!open_plan->run->discarded)
		decide_approve(plan_set, open_plan, &approval, NULL);
	journal_unlock(open_plan->journal);
}

/* `refusal` takes what is wrong with the plan, and `err` what is wrong with the board. */
static bool save(struct attempt *attempt, const struct plan *draft, GError **refusal, GError **err)
{
	const struct workspace *workspace = attempt->work.workspace;
	g_autofree char *label = g_strconcat("plan ", attempt->plan, NULL);
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(workspace->store, &transaction, err))
		return false;
	g_autoptr(BoardPlans) plans = plans_new(transaction.board);
	const char *created_at = json_string(plans_entry(plans, attempt->plan), "createdAt");
	if (attempt->made)
		created_at = text_or(attempt->made->created_at, created_at);
	const struct origin origin = { attempt->plan, created_at, attempt->job.spec->prompt,
				       "model", .base = plan_base_read(attempt->job.spec->json) };
	if (!plans_save(workspace, transaction.board, &origin, draft, refusal) ||
	    !store_commit(&transaction, &(struct author){ .label = label, .by = BY_MODEL }, err))
		return false;
	transaction_clear(&transaction);

	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, err);
	if (!plan_set)
		return false;
	start_if_asked(attempt, plan_set);
	return true;
}

/* It holds no worker while it waits, and what is said to it next starts it again. */
static void end_with_question(struct attempt *attempt, const char *question)
{
	attempt->end->result.report = report_new(REPORT_BLOCKED, question);
	attempt_end_as(attempt, STATE_BLOCKED, "waits for your answer");
}

static void end_with_answer(struct attempt *attempt, const char *answer)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(attempt->work.workspace, PLAN_SET_NAMED, NULL);

	attempt->end->result.report = report_new(REPORT_DONE, answer);
	/* An answer may also be to a note about a plan, and then that plan stays. */
	attempt->end->result.answers_goal =
		plan_set && !plan_set_by_journal(plan_set, attempt->journal)->rev;
	attempt_end_as(attempt, STATE_PASSED, "answered");
}

/* Returns whether the message asks or answers instead of planning. If so, the attempt has ended. */
static bool take_words(struct attempt *attempt, const char *message)
{
	g_autoptr(cJSON) block = answer_json(message, "orchestra-plan", "tasks", NULL);
	const struct planner_words words = planner_words_in(block);
	g_autofree char *prose = g_strstrip(thinking_removed(message));
	const bool is_only_prose = !block && *prose && !strstr(prose, "<orchestra-plan>");

	if (words.text && words.is_question)
		end_with_question(attempt, words.text);
	else if (words.text)
		end_with_answer(attempt, words.text);
	else if (is_only_prose && goal_is_question(attempt->job.spec->prompt))
		end_with_answer(attempt, prose);
	else
		return false;
	return true;
}

void job_planner_run(struct attempt *attempt)
{
	g_auto(Answer) answer = { 0 };

	for (int tries = 1; attempt_converse(attempt, &answer); tries++) {
		if (take_words(attempt, answer.text))
			return;

		g_autoptr(GError) refusal = NULL;
		g_autoptr(GError) error = NULL;
		g_autoptr(Plan) draft = read_answer(attempt, answer.text, &refusal);
		if (draft && save(attempt, draft, &refusal, &error)) {
			attempt->end->result.report = report_new(REPORT_DONE, draft->summary);
			attempt_end_as(attempt, STATE_PASSED, NULL);
		} else if (error) {
			attempt_pause(attempt, STATE_FAILED, error->message);
		} else if (tries == 1) {
			attempt->message = g_strdup_printf(
				"The plan is refused:\n%s\nMend that, and "
				"give the whole plan again. If there is nothing to plan, give an "
				"\"answer\" or a \"question\" in that block.",
				refusal->message);
			continue;
		} else {
			g_autofree char *reason =
				g_strconcat("its plan was refused twice: ", refusal->message, NULL);
			attempt->end->result.report = report_new(REPORT_FAILED, answer.text);
			attempt_end_as(attempt, STATE_FAILED, reason);
		}
		return;
	}
}
