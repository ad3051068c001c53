/* The `:` prompt: an action by its name, or any command as the shell would take it. */
#include "tui/views.h"

#include "tui/board/card_list.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/widgets/widgets.h"

static void add_name(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (char *)name);
}

static GPtrArray *names_in(const struct view *view)
{
	g_autoptr(GPtrArray) keymaps = keymaps_of(view);
	GPtrArray *names = g_ptr_array_new();

	for (guint i = 0; i < keymaps->len; i++) {
		const struct keymap *keymap = keymaps->pdata[i];
		for (const struct action *action = keymap->actions; action->name; action++)
			add_name(names, action->name);
	}
	for (const struct op *const *op = op_all(); *op; op++)
		add_name(names, (*op)->name);
	return names;
}

static GPtrArray *names_below(const struct app *app)
{
	if (app->stack->len > 1)
		return names_in(app->stack->pdata[app->stack->len - 2]);
	return names_in(app->tabs->pdata[app->tab]);
}

static char **split_words(const char *line, GError **err)
{
	/*
	 * The shell's rules would take "#api" for a comment, so '#' is replaced while parsing. A
	 * field never holds a control character, so the replacement is unambiguous.
	 */
	g_autofree char *masked = g_strdelimit(g_strdup(line), "#", '\1');
	char **words = NULL;

	if (!g_shell_parse_argv(masked, NULL, &words, NULL))
		return fail_null(err, ERR_USAGE, "a quote is not closed");
	for (char **word = words; *word; word++)
		g_strdelimit(*word, "\1", '#');
	return words;
}

static void default_to_chosen(const struct app *app, const struct op *op, cJSON *args)
{
	g_autoptr(GPtrArray) list = op_args(op);

	for (guint i = 0; app->cards->selected && i < list->len; i++) {
		const struct arg *arg = list->pdata[i];
		const bool is_required_id = text_is(arg->name, "id") && arg->place == ARG_REQUIRED;
		if (!is_required_id || json_has(args, "id"))
			continue;
		if (arg->type == ARG_LIST)
			json_set(args, "id", card_list_chosen(app));
		else
			json_set_string(args, "id", app->cards->selected);
	}
}

static void replied(struct app *app, const struct op_outcome *outcome);

static void agreed(struct app *app, const cJSON *context)
{
	op_queue_start(app, (struct op_request){ json_string(context, "op"),
						 cJSON_Duplicate(json_get(context, "args"), true),
						 cJSON_CreateString(json_string(context, "op")),
						 replied });
}

/*
 * Asks the question of an operation that needs agreement, as `trust` does. Returns whether it did.
 */
static bool ask_agreement(struct app *app, const struct op_outcome *outcome)
{
	const cJSON *json = outcome->reply->json;

	if (outcome->error || !json_has(json, "confirm") || !json_string(json, "question") ||
	    app_is_asking(app))
		return false;
	cJSON *context = json_object("op", outcome->op, NULL);
	cJSON *args = cJSON_Duplicate(outcome->args, true);
	json_set_copy(args, "confirm", json_get(json, "confirm"));
	json_set(context, "args", args);
	pager_ask(app, outcome->reply->text->str, json_string(json, "question"), agreed, context);
	return true;
}

static void replied(struct app *app, const struct op_outcome *outcome)
{
	if (ask_agreement(app, outcome))
		return;
	if (json_has(outcome->reply->json, "choices") && !app_is_asking(app)) {
		offers_open(app, outcome->reply->json);
		return;
	}
	if (outcome->error)
		text_take(&app->cut, g_strdup(outcome->context->valuestring));
	op_queue_show_reply(app, outcome);
}

static bool refuse_name(const struct app *app, const char *word, GError **err)
{
	g_autoptr(GPtrArray) names = names_in(app_focus(app));

	g_ptr_array_add(names, NULL);
	const char *nearest = text_nearest(word, (const char *const *)names->pdata);
	if (nearest)
		return fail(err, ERR_USAGE, "no action or command '%s' here; did you mean '%s'?",
			    word, nearest);
	return fail(err, ERR_USAGE, "no action or command '%s' here; Tab lists them", word);
}

static bool run_operation(struct app *app, const char *line, GError **err)
{
	g_auto(GStrv) words = split_words(line, err);
	int used = 0;

	if (!words)
		return false;
	const struct op *op = op_find_words(op_all(), text_list(words), &used, NULL);
	if (!op)
		return refuse_name(app, words[0], err);
	cJSON *args = op_parse_words(op, text_list(words) + used, OP_NO_INPUT, err);
	if (!args)
		return false;
	default_to_chosen(app, op, args);

	const struct op_request request = { op->name, args, cJSON_CreateString(line), replied };
	if (op->preview)
		return op_queue_change(app, request, err);
	op_queue_start(app, request);
	return true;
}

static bool run_line(struct app *app, const char *line, const cJSON *context)
{
	const char *name = text_is(line, "q") ? "quit" : line;
	const struct action *action = action_find(app, name);
	g_autoptr(GError) error = NULL;

	(void)context;
	if (action)
		action_run(app, action);
	else if (!run_operation(app, line, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	return !error;
}

void command_prompt_open(struct app *app)
{
	prompt_open(app,
		    &(struct question){ ":", .example = "an action, or a command: list --ready",
					.answered = run_line, .words = names_below });
}
