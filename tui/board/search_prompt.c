/* The prompt that filters the cards as a person types. */
#include "tui/board/card_list.h"

#include "tui/board/completion.h"
#include "tui/keys.h"
#include "tui/widgets/widgets.h"

/* The last word may be half typed, so only those before it can be wrong yet. */
static void typed(struct app *app, const char *text)
{
	const char *last_space = strrchr(text, ' ');
	g_autofree char *finished = g_strndup(text, last_space ? (size_t)(last_space - text) : 0);
	g_auto(Query) query = { 0 };
	g_autoptr(GError) error = NULL;

	card_list_filter(app, text);
	if (!card_list_read_search(app, finished, &query, &error))
		app_say(app, TONE_WARNING, "%s", error->message);
}

static bool submit(struct app *app, const char *text, const cJSON *context)
{
	g_auto(Query) query = { 0 };
	g_autoptr(GError) error = NULL;

	(void)context;
	if (!card_list_read_search(app, text, &query, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	return !error;
}

void search_prompt_open(struct app *app)
{
	g_autoptr(GPtrArray) saved = complete_term(app, "");

	prompt_open(app, &(struct question){ "/", app->cards->filter,
					     "words #tag @me p:P1 is:ready due:friday -#tag",
					     .answered = submit, .typed = typed,
					     .last_words = complete_term });
	if (!saved->len)
		return;

	g_autofree char *key = keys_label(app, "complete");
	g_ptr_array_add(saved, NULL);

	g_autofree char *list = g_strjoinv(", ", (char **)saved->pdata);
	app_say(app, TONE_INFO, "saved (%s completes): %s", key, list);
}
