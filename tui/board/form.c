#include "tui/board/form.h"

#include "tui/board/completion.h"
#include "tui/drafts.h"
#include "tui/op_queue.h"

#define DAY_EXAMPLE "friday, +3d or 2027-03-05"
#define TASK_EXAMPLE "an id, or a word of its title"

const struct form_row form_rows[FORM_ROWS] = {
	[FORM_ROW_TITLE] = { "title", "Title", FORM_LINE, ROLE_STRONG },
	[FORM_ROW_STATUS] = { "status", "Status", FORM_CHOICE, ROLE_TEXT },
	[FORM_ROW_PRIORITY] = { "priority", "Priority", FORM_CHOICE, ROLE_TEXT },
	[FORM_ROW_ASSIGNEE] = { "assignee", "Assignee", FORM_LINE, ROLE_ASSIGNEE,
				complete_assignee },
	[FORM_ROW_TAGS] = { "tags", "Tags", FORM_LIST, ROLE_TAG, complete_tag },
	[FORM_ROW_DUE] = { "due", "Due", FORM_LINE, ROLE_TEXT, .example = DAY_EXAMPLE },
	[FORM_ROW_DEFER] = { "defer", "Defer", FORM_LINE, ROLE_TEXT, .example = DAY_EXAMPLE },
	[FORM_ROW_PARENT] = { "parent", "Parent", FORM_LINE, ROLE_TEXT, complete_task,
			      TASK_EXAMPLE },
	[FORM_ROW_DEPENDS] = { "dependsOn", "Depends on", FORM_LIST, ROLE_TEXT, complete_task,
			       TASK_EXAMPLE },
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
	case FORM_ROW_DUE:
		return g_strdup(text_or(task->due, ""));
	case FORM_ROW_DEFER:
		return g_strdup(text_or(task->defer, ""));
	case FORM_ROW_PARENT:
		return g_strdup(text_or(task->parent, ""));
	case FORM_ROW_DEPENDS:
		return g_strjoinv(", ", task->depends_on);
	default:
		return g_strdup(task->notes);
	}
}

enum text_shape form_shape(int row)
{
	return row == FORM_ROW_NOTES ? TEXT_BLOCK : TEXT_LINE;
}

bool form_names_tasks(int row)
{
	return row == FORM_ROW_DEPENDS || row == FORM_ROW_PARENT;
}

static char *draft_key(const char *id, const char *name)
{
	return g_strconcat(id, " ", name, NULL);
}

void form_edit_free(struct form_edit *edit)
{
	if (!edit)
		return;
	g_free(edit->id);
	g_free(edit->name);
	g_free(edit->text);
	g_free(edit->original);
	g_free(edit->rev);
	cJSON_Delete(edit->base);
	g_free(edit);
}

/* An edit is JSON in the file of its draft, and in the context of the request that saves it. */
static cJSON *encode_edit(const struct form_edit *edit)
{
	cJSON *json = json_object("id", edit->id, "name", edit->name, "rev", edit->rev, "was",
				  edit->original, "text", edit->text, NULL);

	json_set_copy(json, "base", edit->base);
	json_set_bool(json, "list", edit->is_list);
	return json;
}

static struct form_edit *decode_edit(const cJSON *json)
{
	struct form_edit *edit = g_new(struct form_edit, 1);

	*edit = (struct form_edit){
		.id = g_strdup(json_string(json, "id")),
		.name = g_strdup(json_string(json, "name")),
		.is_list = json_bool(json, "list", false),
		.text = g_strdup(json_string(json, "text")),
		.original = g_strdup(json_string(json, "was")),
		.rev = g_strdup(json_string(json, "rev")),
		.base = cJSON_Duplicate(json_get(json, "base"), true),
	};
	return edit;
}

static const cJSON *stored_draft(const struct app *app, const char *id, const char *name)
{
	g_autofree char *key = draft_key(id, name);

	return drafts_get(app, key);
}

/* Takes ownership of `draft`. NULL removes the draft. */
static void store_draft(struct app *app, const char *id, const char *name, cJSON *draft)
{
	g_autofree char *key = draft_key(id, name);

	drafts_put(app, key, draft);
}

struct form_draft form_draft(const struct app *app, const struct task *task, int row)
{
	const cJSON *draft = stored_draft(app, task->id, form_rows[row].name);

	return (struct form_draft){ json_string(draft, "text"),
				    json_bool(draft, "conflict", false) };
}

/* Returns an object with only the task's present value of the field `name`. */
static cJSON *base_of(const struct task *task, const char *name)
{
	g_autoptr(cJSON) fields = task_json(task);
	cJSON *base = cJSON_CreateObject();

	if (json_get(fields, name))
		json_set_copy(base, name, json_get(fields, name));
	else
		json_set(base, name, cJSON_CreateNull());
	return base;
}

struct form_edit *form_begin(const struct app *app, const struct task *task, int row)
{
	const struct form_draft draft = form_draft(app, task, row);
	const char *name = form_rows[row].name;

	if (draft.text && !draft.conflict)
		return decode_edit(stored_draft(app, task->id, name));

	g_autofree char *saved = form_text(task, row);
	char *original = text_clean(saved, form_shape(row));
	struct form_edit *edit = g_new(struct form_edit, 1);
	*edit = (struct form_edit){
		.id = g_strdup(task->id),
		.name = g_strdup(name),
		.is_list = form_rows[row].kind == FORM_LIST,
		.text = g_strdup(draft.text ? draft.text : original),
		.original = original,
		.rev = g_strdup(task->rev),
		.base = base_of(task, name),
	};
	return edit;
}

bool form_keep(struct app *app, const struct form_edit *edit)
{
	if (text_is(edit->text, edit->original)) {
		store_draft(app, edit->id, edit->name, NULL);
		return false;
	}
	store_draft(app, edit->id, edit->name, encode_edit(edit));
	return true;
}

void form_discard(struct app *app, const struct task *task, int row)
{
	text_take(&app->cut, g_strdup(form_draft(app, task, row).text));
	store_draft(app, task->id, form_rows[row].name, NULL);
}

/* Commas and spaces both separate, except the spaces in an item that the list already had. */
static cJSON *split_list(const char *text, const cJSON *old)
{
	g_auto(GStrv) known = json_texts(old);
	g_auto(GStrv) pieces = text_split(text, ",");
	cJSON *list = cJSON_CreateArray();

	for (char **piece = pieces; *piece; piece++) {
		const bool is_known = g_strv_contains(text_list(known), *piece);
		g_auto(GStrv) words = text_split(*piece, is_known ? "," : " ");
		for (char **word = words; *word; word++)
			cJSON_AddItemToArray(list, cJSON_CreateString(*word));
	}
	return list;
}

static void keep_refused(struct app *app, const struct form_edit *edit, const GError *error)
{
	const bool conflict = error_code(error) == ERR_CONFLICT;
	cJSON *draft = encode_edit(edit);

	json_set_bool(draft, "conflict", conflict);
	app_say(app, TONE_ERROR, "%s; your draft is kept%s", error->message,
		conflict ? ", and saving it again replaces theirs" : "");
	store_draft(app, edit->id, edit->name, draft);
	/* If the task is gone, its draft cannot be opened, so the text can also be pasted. */
	text_take(&app->cut, g_strdup(edit->text));
}

static void on_saved(struct app *app, const struct op_outcome *outcome)
{
	if (!outcome->error)
		return;

	g_autoptr(FormEdit) edit = decode_edit(outcome->context);
	const cJSON *newer = stored_draft(app, edit->id, edit->name);
	/* A draft that was made during the save continues this text, so it is the one to keep. */
	if (newer)
		text_take(&edit->text, g_strdup(json_string(newer, "text")));
	keep_refused(app, edit, outcome->error);
}

bool form_save(struct app *app, const struct form_edit *edit, GError **err)
{
	g_autoptr(GError) error = NULL;

	store_draft(app, edit->id, edit->name, NULL);
	if (text_is(edit->text, edit->original))
		return true;

	cJSON *args = json_object("id", edit->id, "rev", edit->rev, edit->name, edit->text, NULL);
	if (edit->is_list)
		json_set(args, edit->name,
			 split_list(edit->text, json_get(edit->base, edit->name)));
	json_set_copy(args, "base", edit->base);
	json_set_bool(args, "set", true);
	if (op_queue_change(app, (struct op_request){ "edit", args, encode_edit(edit), on_saved },
			    &error))
		return true;
	keep_refused(app, edit, error);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}
