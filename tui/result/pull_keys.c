/* Accepting a result as a pull request, and the questions that only its refusal raises. */
#include "tui/result/sheet.h"

#include "forge/repository.h"
#include "review/pulls/outlook.h"
#include "review/target/choice.h"
#include "tui/widgets/widgets.h"

static void accept_as_pull(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "pr", true);
	result_accept_shown(app, args);
}

char *result_pull_effect(const struct app *app, const char **action)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const struct selection selection = selection_of(app);
	const struct job *job = sheet->is_whole ? NULL : selection.job;

	*action = "accept";
	if (job && job_awaits_push(job))
		return g_strdup("finish pushing it and opening its pull request");
	if (!sheet->evidence)
		return NULL;

	const struct push_outlook push = push_outlook_of(
		app->workspace->config, selection.plan->run, job, sheet->evidence->lands_on);
	if (push.kind == PUSH_NOT)
		return NULL;
	if (push.kind == PUSH_ONLY_IF_ASKED)
		*action = "accept-pr";
	if (push.request)
		return g_strdup_printf("accept, and push to %s", request_name(push.request));
	return g_strdup("accept, push, and open a pull request");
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
		{ PR_PUSHES_THERE, "pr", "Push it to that pull request?" },
	};

	for (size_t i = 0; i < COUNT(remedies) && !app_is_asking(app); i++) {
		if (!strstr(outcome->error->message, remedies[i].advice) ||
		    json_has(outcome->args, remedies[i].arg))
			continue;
		cJSON *args = cJSON_Duplicate(outcome->args, true);
		json_set_bool(args, remedies[i].arg, true);
		if (text_is(remedies[i].arg, "enable")) {
			g_autofree char *offer =
				forge_offer_without_advice(outcome->error->message);
			app_say(app, TONE_INFO, "%s", offer);
		}
		confirm_open(app, remedies[i].question, accept_again, args);
	}
}

const struct keymap result_pull_keys = {
	"Pull requests",
	ACTIONS({ "accept-pr", "p", "Accept the result, push it and open a pull request",
		  accept_as_pull, "pull request", why_not_placeable }),
};
