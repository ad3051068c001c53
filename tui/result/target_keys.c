/* The keys that say where a result lands, and what follows when the commit-msg hook refuses. */
#include "tui/result/sheet.h"

#include "review/target/choice.h"
#include "review/target/commit_hook.h"
#include "tui/widgets/widgets.h"

const char *why_not_placeable(const struct app *app)
{
	const char *reason = why_not_acceptable(app);

	if (reason)
		return reason;
	if (!result_sheet_of(app)->diff.key)
		return "it changes no files";
	return NULL;
}

static void accept_in_checkout(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "checkout", true);
	result_accept_shown(app, args);
}

/* The result may have changed while the person was typing. */
static void accept_if_unchanged(struct app *app, cJSON *args)
{
	const char *reason = why_not_acceptable(app);

	if (reason) {
		cJSON_Delete(args);
		app_say(app, TONE_ERROR, "%s", reason);
		return;
	}
	result_accept_shown(app, args);
}

static bool accept_on_branch(struct app *app, const char *branch, const cJSON *context)
{
	(void)context;
	accept_if_unchanged(app, json_object("branch", branch, NULL));
	return true;
}

static void ask_branch(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const struct selection selection = selection_of(app);
	g_autofree char *usual =
		target_usual_branch(selection.plan->run, sheet->is_whole ? NULL : selection.job);

	prompt_open(app, &(struct question){
				 "Commit to branch: ", text_or(sheet->evidence->lands_on, usual),
				 .answered = accept_on_branch });
}

static bool accept_reworded(struct app *app, const char *message, const cJSON *refused_args)
{
	result_reword(app, message, NULL);
	accept_if_unchanged(app, cJSON_Duplicate(refused_args, true));
	return true;
}

static void ask_for_other_message(struct app *app, const cJSON *refused_args)
{
	if (why_not_acceptable(app))
		return;
	compose_open(app, &(struct question){ "The commit's message; saving accepts again",
					      result_message(app),
					      .context = cJSON_Duplicate(refused_args, true),
					      .answered = accept_reworded });
}

void result_show_hook_refusal(struct app *app, const struct op_outcome *outcome)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const char *refusal = strstr(outcome->error->message, COMMIT_HOOK_REFUSED);

	if (!sheet || app_focus(app) != &sheet->diff.view)
		return;
	if (!text_is(sheet->id, json_string(outcome->args, "id")))
		return;
	app_say(app, TONE_ERROR, "not accepted: %s the message", COMMIT_HOOK_REFUSED);
	pager_ask(app, refusal,
		  sheet->is_whole ? "Write another message, for one commit?"
				  : "Reword the message?",
		  ask_for_other_message, cJSON_Duplicate(outcome->args, true));
}

const struct keymap result_target_keys = {
	"Where it lands",
	ACTIONS({ "accept-branch", "b",
		  "Accept the result onto a branch; the checkout stays as it is", ask_branch,
		  "to branch", why_not_placeable },
		{ "accept-checkout", "A",
		  "Accept the result into the checkout, whatever the default is",
		  accept_in_checkout, .why_not = why_not_placeable }),
};
