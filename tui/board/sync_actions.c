/* Syncing cards with their issues, in the background. */
#include "tui/board/card_list.h"

#include "forge/repository.h"
#include "tui/op_queue.h"
#include "tui/widgets/widgets.h"

static void start(struct app *app, const char *op, cJSON *args);

static void enable_and_repeat(struct app *app, const cJSON *context)
{
	cJSON *args = cJSON_Duplicate(json_get(context, "args"), true);

	json_set_bool(args, "enable", true);
	start(app, json_string(context, "op"), args);
}

/* A sync may end while the user does something else, so a success only shows a message. */
static void show_done(struct app *app, const struct reply *reply)
{
	app_say(app, TONE_INFO, "%s%s", reply->notice->str, reply->text->str);
}

static void synced(struct app *app, const struct op_outcome *outcome)
{
	if (!outcome->error && !outcome->reply->status) {
		show_done(app, outcome->reply);
		return;
	}
	if (!outcome->error || error_code(outcome->error) != ERR_WAITING ||
	    json_has(outcome->args, "enable") || app_is_asking(app)) {
		op_queue_show_reply(app, outcome);
		return;
	}
	cJSON *context = json_object("op", outcome->op, NULL);
	json_set_copy(context, "args", outcome->args);
	g_autofree char *offer = forge_offer_without_advice(outcome->error->message);
	app_say(app, TONE_INFO, "%s", offer);
	confirm_open(app, "Enable sync for this workspace?", enable_and_repeat, context);
}

static void start(struct app *app, const char *op, cJSON *args)
{
	op_queue_start(app, (struct op_request){ op, args, .done = synced });
}

static const char *why_not_ready(const struct app *app)
{
	return text_or(why_not_idle(app), why_not_writable(app));
}

static const char *why_not_card(const struct app *app)
{
	return text_or(why_not_selected(app), why_not_ready(app));
}

static const char *why_not_bound(const struct app *app)
{
	return text_or(why_not_card(app), card_list_selected(app) && card_list_selected(app)->remote
						  ? NULL
						  : "it is bound to no issue");
}

enum sync_direction {
	PUSH,
	PULL,
};

static void carry(struct app *app, int direction)
{
	cJSON *args = cJSON_CreateObject();

	json_set(args, "id", card_list_chosen(app));
	start(app, direction == PUSH ? "sync push" : "sync pull", args);
}

static bool bind_to(struct app *app, const char *text, const cJSON *id)
{
	start(app, "sync bind", json_object("id", id->valuestring, "issue", text, NULL));
	return true;
}

static void ask_issue(struct app *app)
{
	g_autofree char *label = g_strdup_printf("Bind %s to issue: ", app->cards->selected);

	prompt_open(app, &(struct question){ label, .example = "its number or URL",
					     .context = cJSON_CreateString(app->cards->selected),
					     .answered = bind_to });
}

static void unbind(struct app *app)
{
	start(app, "sync unbind", json_object("id", app->cards->selected, NULL));
}

static void sync_every(struct app *app)
{
	start(app, "sync", NULL);
}

const struct keymap sync_keys = {
	"Issues",
	ACTIONS({ "push", ">", "Make an issue of the task, or update the bound one",
		  .why_not = why_not_card, carry, PUSH },
		{ "pull", "<", "Take the changes from its issue", .hint = "pull", why_not_bound,
		  carry, PULL },
		{ "bind", "B", "Bind it to an issue that exists", ask_issue,
		  .why_not = why_not_card },
		{ "unbind", "U", "Part it from its issue", unbind, .why_not = why_not_bound },
		{ "sync-all", "S", "Reconcile every bound task with its issue", sync_every,
		  .why_not = why_not_ready }),
};
