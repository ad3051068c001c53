/* Accepting a result as a pull request, and the questions that only its refusal raises. */
#include "tui/result/sheet.h"

#include "plan/pull/job_pull.h"
#include "review/target/choice.h"
#include "tui/widgets/widgets.h"

static void accept_as_pull(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "pr", true);
	result_accept_shown(app, args);
}

/* The open request of the task, or of what it depends on; for a plan, of any of its tasks. */
static const struct pull *open_request_below(const struct run *run, const struct job *job)
{
	for (guint i = run->tasks; i-- > 0;) {
		const struct job *other = run_job(run, i);
		const struct pull *pull = job_pull(other);
		if (!pull || pull->state != PULL_OPEN)
			continue;
		if (!job || other == job || plan_depends_on(run->plan, job->spec, other->spec))
			return pull;
	}
	return NULL;
}

char *result_pull_effect(const struct app *app)
{
	const struct selection selection = selection_of(app);
	const struct job *job = result_sheet_of(app)->is_whole ? NULL : selection.job;

	if (job && job_awaits_push(job))
		return g_strdup("finish pushing it and opening its pull request");

	const struct pull *pull = open_request_below(selection.plan->run, job);
	if (pull)
		return g_strdup_printf("accept, and push to %s", pull->label);
	if (app->workspace->config->land == LAND_PULL)
		return g_strdup("accept, push, and open a pull request");
	return NULL;
}

void result_offer_remedy(struct app *app, const struct op_outcome *outcome,
			 void (*accept_again)(struct app *app, const cJSON *args))
{
	/* A refusal advises the flag that gets past it, and here that becomes a question. */
	static const struct {
		const char *advice, *arg, *question;
	} remedies[] = {
		{ "--enable", "enable",
		  "Enable sync, which pull requests need, for this workspace?" },
		{ WITH_UNPUSHED " pushes", "withUnpushed",
		  "Push your unpushed commits along with it?" },
	};

	for (size_t i = 0; i < COUNT(remedies) && !app_is_asking(app); i++) {
		if (!strstr(outcome->error->message, remedies[i].advice) ||
		    json_has(outcome->args, remedies[i].arg))
			continue;
		cJSON *args = cJSON_Duplicate(outcome->args, true);
		json_set_bool(args, remedies[i].arg, true);
		confirm_open(app, remedies[i].question, accept_again, args);
	}
}

const struct keymap result_pull_keys = {
	"Pull requests",
	ACTIONS({ "accept-pr", "p", "Accept the result, push it and open a pull request",
		  accept_as_pull, "pull request", why_not_placeable }),
};
