/* Asks for a new card. It goes to the column that the cursor is in, and passes the search. */
#include "tui/board/card_list.h"

#include "board/details/spaced_names.h"
#include "board/edit.h"
#include "board/quick_entry.h"
#include "ops/cmd/find_tasks.h"
#include "tui/board/completion.h"
#include "tui/drafts.h"
#include "tui/op_queue.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

#define NEW_DRAFT "new"

static void added(struct app *app, const struct op_outcome *outcome)
{
	if (outcome->error) {
		drafts_give_back(app, NEW_DRAFT, json_string(outcome->args, "title"));
		app_say(app, TONE_ERROR, "%s; your text is kept for the next new task",
			outcome->error->message);
	} else if (!app->message) {
		app_say(app, TONE_INFO, "added %s", outcome->reply->text->str);
	}
}

static bool add(struct app *app, const char *text, const cJSON *inherited)
{
	g_autofree char *id = edit_next_id(app->board, 0);
	g_autoptr(cJSON) typed = quick_entry_read(text);
	cJSON *args = json_object("title", text, NULL);

	/* What is typed wins over what the search gives, except that the tags of both count. */
	for (const cJSON *field = inherited->child; field; field = field->next)
		if (cJSON_IsArray(field) || !json_has(typed, field->string))
			json_set_copy(args, field->string, field);
	json_set_bool(args, "quick", true);
	if (!op_queue_try(app, (struct op_request){ "add", args, .done = added }))
		return false;
	card_list_reveal(app, id);
	return true;
}

/* A search matches names by their start, so the selected card tells which one is meant. */
static const char *whole_name(const char *start, const char *const *names)
{
	g_autofree char *wanted = text_fold(start);
	const char *found = NULL;

	for (; *names; names++) {
		g_autofree char *name = text_fold(*names);
		if (text_is(name, wanted) || (!found && g_str_has_prefix(name, wanted)))
			found = *names;
	}
	return text_or(found, start);
}

/* Sets the field that a term of the search asks for, if there is one, and names it in `label`. */
static void inherit_term(cJSON *fields, GString *label, const char *term, const struct task *like)
{
	const char *const none[] = { NULL };
	const char *const assignees[] = { like ? like->assignee : NULL, NULL };
	const char *value = strchr(term, ':') ? strchr(term, ':') + 1 : "";
	g_autofree char *after_sign = spaced_name_unquote(term + 1);

	if (*term == '#' && term[1] && !id_number(span_of(term), 'T')) {
		const char *tag = whole_name(after_sign, like ? text_list(like->tags) : none);
		json_push(fields, "tags", cJSON_CreateString(tag));
		g_string_append_printf(label, " #%s", tag);
	} else if (*term == '@' && term[1] && !json_has(fields, "assignee") &&
		   g_ascii_strcasecmp(term, "@none") != 0) {
		const bool is_me = g_ascii_strcasecmp(term, "@me") == 0;
		const char *name = is_me ? "me" : whole_name(after_sign, assignees);
		json_set_string(fields, "assignee", is_me ? "@me" : name);
		g_string_append_printf(label, " @%s", name);
	} else if (g_ascii_strncasecmp(term, "parent:", strlen("parent:")) == 0 && *value &&
		   g_ascii_strcasecmp(value, "none") != 0) {
		g_autofree char *parent = id_normal(value, 'T');
		json_set_string(fields, "parent", parent);
		g_string_append_printf(label, " under %s", parent);
	} else if (g_ascii_strncasecmp(term, "p:", 2) == 0 && priority_of(span_of(value)) >= 0 &&
		   !json_has(fields, "priority")) {
		json_set_string(fields, "priority", priority_names[priority_of(span_of(value))]);
		g_string_append_printf(label, " %s", json_string(fields, "priority"));
	} else if (g_ascii_strncasecmp(term, "s:", 2) == 0 && status_of(span_of(value)) >= 0 &&
		   !json_has(fields, "status")) {
		json_set_string(fields, "status", status_names[status_of(span_of(value))]);
	}
}

/* The terms of a saved filter count as if they were typed. The caller frees the list. */
static char **terms_of_search(const struct app *app)
{
	const struct search_context context = tasks_search_context(app->workspace, app->board);
	g_auto(GStrv) typed = spaced_names_split(app->cards->filter, " ");

	for (char **term = typed; *term; term++) {
		if (!g_str_has_prefix(*term, "filter:"))
			continue;

		const char *saved = json_string(context.filters, *term + strlen("filter:"));
		text_take(term, g_strdup(text_or(saved, "")));
	}

	g_autofree char *whole = g_strjoinv(" ", typed);
	return spaced_names_split(whole, " ");
}

static GPtrArray *complete_name(const struct app *app, const char *word)
{
	if (*word == '#' || *word == '@')
		return complete_term(app, word);
	return g_ptr_array_new();
}

void new_card_ask(struct app *app)
{
	const struct task *selected = card_list_selected(app);
	const bool on_board = app->tabs->pdata[app->tab] == app_find(app, &board_view);
	g_auto(GStrv) terms = terms_of_search(app);
	g_autoptr(GString) given = g_string_new(NULL);
	cJSON *fields = cJSON_CreateObject();

	if (selected && on_board)
		json_set_string(fields, "status", status_names[selected->status]);
	for (char **term = terms; *term; term++)
		inherit_term(fields, given, *term, selected);

	const int status = status_of(span_of(json_string(fields, "status")));
	g_autoptr(GString) label = g_string_new("New task");
	if (status > STATUS_TODO)
		g_string_append_printf(label, " in %s", status_titles[status]);
	g_string_append_printf(label, "%s: ", given->str);
	prompt_open(app, &(struct question){ label->str, .example = "Fix login #api @sam p:P1",
					     .draft = NEW_DRAFT, .context = fields, .answered = add,
					     .last_words = complete_name });
}
