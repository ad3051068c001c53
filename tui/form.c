#include "tui/form.h"

#include "tui/drafts.h"
#include "tui/errands.h"

const struct form_row form_rows[FORM_ROWS] = {
	[FORM_ROW_TITLE] = { "title", "Title", FORM_LINE, ROLE_STRONG },
	[FORM_ROW_STATUS] = { "status", "Status", FORM_CHOICE, ROLE_TODO },
	[FORM_ROW_PRIORITY] = { "priority", "Priority", FORM_CHOICE, ROLE_P0 },
	[FORM_ROW_ASSIGNEE] = { "assignee", "Assignee", FORM_LINE, ROLE_ASSIGNEE },
	[FORM_ROW_TAGS] = { "tags", "Tags", FORM_LIST, ROLE_TAG },
	[FORM_ROW_DEPENDS] = { "dependsOn", "Depends on", FORM_LIST, ROLE_TEXT },
	[FORM_ROW_NOTES] = { "notes", "Notes", FORM_NOTES, ROLE_TEXT },
};

char *form_text(const struct task *task, int row)
{
	switch (row) {
	case FORM_ROW_TITLE:
		return g_strdup(task->title);
	case FORM_ROW_STATUS:
		return g_strdup(status_titles[task->status]);
	case FORM_ROW_PRIORITY:
		return g_strdup(priority_names[task->priority]);
	case FORM_ROW_ASSIGNEE:
		return g_strdup(text_or(task->assignee, ""));
	case FORM_ROW_TAGS:
		return g_strjoinv(", ", task->tags);
	case FORM_ROW_DEPENDS:
		return g_strjoinv(", ", task->depends_on);
	default:
		return g_strdup(task->notes);
	}
}

static char *key_of(const char *id, const char *name)
{
	return g_strconcat(id, " ", name, NULL);
}

/* Takes `draft`, which may be NULL. */
static void put(struct app *app, const cJSON *edit, cJSON *draft)
{
	g_autofree char *key = key_of(json_string(edit, "id"), json_string(edit, "name"));

	drafts_put(app, key, draft);
}

const cJSON *form_draft(const struct app *app, const struct task *task, int row)
{
	g_autofree char *key = key_of(task->id, form_rows[row].name);

	return drafts_get(app, key);
}

cJSON *form_begin(const struct app *app, const struct task *task, int row)
{
	const cJSON *draft = form_draft(app, task, row);

	if (draft && !json_bool(draft, "conflict", false))
		return cJSON_Duplicate(draft, true);

	const char *name = form_rows[row].name;
	g_autofree char *saved = form_text(task, row);
	g_autofree char *clean = text_clean(saved, row == FORM_ROW_NOTES ? TEXT_BLOCK : TEXT_LINE);
	g_autoptr(cJSON) fields = task_json(task);
	cJSON *edit = json_object("id", task->id, "name", name, "rev", task->rev, "was", clean,
				  "text", draft ? json_string(draft, "text") : clean, NULL);
	cJSON *base = cJSON_AddObjectToObject(edit, "base");
	if (json_get(fields, name))
		json_set_copy(base, name, json_get(fields, name));
	else
		json_set(base, name, cJSON_CreateNull());
	json_set_bool(edit, "list", form_rows[row].kind == FORM_LIST);
	return edit;
}

static bool changes(const cJSON *edit)
{
	return !text_is(json_string(edit, "text"), json_string(edit, "was"));
}

bool form_keep(struct app *app, const cJSON *edit)
{
	put(app, edit, changes(edit) ? cJSON_Duplicate(edit, true) : NULL);
	return changes(edit);
}

void form_discard(struct app *app, const struct task *task, int row)
{
	g_autofree char *key = key_of(task->id, form_rows[row].name);

	text_take(&app->cut, g_strdup(json_string(drafts_get(app, key), "text")));
	drafts_put(app, key, NULL);
}

/* Commas and spaces both separate, except the spaces in an item that the list already had. */
static cJSON *split_list(const char *text, const cJSON *old)
{
	g_auto(GStrv) known = json_texts(old);
	g_auto(GStrv) pieces = text_split(text, ",");
	cJSON *list = cJSON_CreateArray();

	for (char **piece = pieces; *piece; piece++) {
		g_auto(GStrv) words =
			text_split(*piece, g_strv_contains(text_list(known), *piece) ? "," : " ");
		for (char **word = words; *word; word++)
			cJSON_AddItemToArray(list, cJSON_CreateString(*word));
	}
	return list;
}

static void refused(struct app *app, const cJSON *edit, const GError *error)
{
	const bool conflict = error_code(error) == ERR_CONFLICT;
	cJSON *draft = cJSON_Duplicate(edit, true);

	json_set_bool(draft, "conflict", conflict);
	app_say(app, TONE_ERROR, "%s; your draft is kept%s", error->message,
		conflict ? ", and saving it again replaces theirs" : "");
	put(app, edit, draft);
	/* The task may be gone, and its draft out of reach. */
	text_take(&app->cut, g_strdup(json_string(edit, "text")));
}

static void saved(struct app *app, const struct errand_end *outcome)
{
	if (!outcome->error)
		return;

	g_autoptr(cJSON) edit = cJSON_Duplicate(outcome->context, true);
	g_autofree char *key = key_of(json_string(edit, "id"), json_string(edit, "name"));
	/* A draft made while this was being saved went on from its text. */
	if (drafts_get(app, key))
		json_set_string(edit, "text", json_string(drafts_get(app, key), "text"));
	refused(app, edit, outcome->error);
}

bool form_save(struct app *app, const cJSON *edit, GError **err)
{
	const char *name = json_string(edit, "name"), *text = json_string(edit, "text");
	const cJSON *base = json_get(edit, "base");
	g_autoptr(GError) error = NULL;

	put(app, edit, NULL);
	if (!changes(edit))
		return true;
	cJSON *args = json_object("id", json_string(edit, "id"), "rev", json_string(edit, "rev"),
				  name, text, NULL);
	if (json_bool(edit, "list", false))
		json_set(args, name, split_list(text, json_get(base, name)));
	json_set_copy(args, "base", base);
	json_set_bool(args, "set", true);
	if (errands_change(app,
			   (struct request){ "edit", args, cJSON_Duplicate(edit, true), saved },
			   &error))
		return true;
	refused(app, edit, error);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}
