#include "tui/result/sheet.h"

#include "tui/plan/task_form.h"
#include "tui/term/terminal.h"
#include "tui/widgets/widgets.h"

const char *why_not_settled(const struct app *app)
{
	return text_or(why_not_idle(app),
		       result_sheet_of(app)->amending ? "the result is still being read" : NULL);
}

static const char *why_not_file_amendable(const struct app *app)
{
	return text_or(why_not_in_file(app), why_not_settled(app));
}

static const char *why_not_amendable(const struct app *app)
{
	return text_or(why_not_landing(app), why_not_settled(app));
}

const char *why_not_outside(const struct app *app)
{
	const cJSON *file;

	cJSON_ArrayForEach(file, json_get(result_sheet_of(app)->evidence, "files"))
		if (json_bool(file, "outside", false))
			return why_not_in_review(app);
	return "every change is within its scopes";
}

static void amended(struct app *app, const struct op_outcome *outcome)
{
	struct result_sheet *sheet = result_sheet_of(app);

	(void)outcome;
	if (!sheet)
		return;
	sheet->amended = true;
	result_sheet_refresh(app, &sheet->view);
}

static void amend(struct app *app, const char *op, cJSON *args)
{
	if (result_sheet_of(app))
		result_sheet_of(app)->amending = true;
	op_queue_start(app, (struct op_request){ op, args, .done = amended });
}

static void drop(struct app *app, const cJSON *args)
{
	amend(app, "drop", cJSON_Duplicate(args, true));
}

static void ask_drop(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	g_autofree char *path = patch_path(sheet->patch, (guint)sheet->cursor);
	g_autofree char *question = g_strdup_printf("Drop %s from the result?", path);
	cJSON *args = json_object("id", sheet->id, NULL);

	json_push(args, "paths", cJSON_CreateString(path));
	confirm_open(app, question, drop, args);
}

/* The edit that takes in the files outside its scopes, or NULL if there are none. */
static cJSON *widening(const struct result_sheet *sheet)
{
	g_autoptr(cJSON) args = json_object("id", sheet->id, NULL);
	const cJSON *file;

	cJSON_ArrayForEach(file, json_get(sheet->evidence, "files"))
		if (json_bool(file, "outside", false))
			json_push(args, "writeScopes",
				  cJSON_CreateString(json_string(file, "path")));
	return json_has(args, "writeScopes") ? g_steal_pointer(&args) : NULL;
}

static void widen(struct app *app, const cJSON *args)
{
	task_form_change(app, "edit", cJSON_Duplicate(args, true));
}

static void ask_widen(struct app *app)
{
	cJSON *args = widening(result_sheet_of(app));
	g_auto(GStrv) paths = json_texts(json_get(args, "writeScopes"));
	g_autofree char *list = g_strjoinv(", ", paths);
	g_autofree char *question = g_strdup_printf(
		"Let %s write %u more: %s?", result_sheet_of(app)->id, g_strv_length(paths), list);

	confirm_open(app, question, widen, args);
}

static void opened(struct app *app, const struct op_outcome *outcome)
{
	const char *folder = json_string(outcome->reply->json, "path");
	g_autoptr(GError) error = NULL;

	if (outcome->error || !result_sheet_of(app))
		return;
	if (!term_visit(folder, json_string(outcome->context, "path"), &error))
		app_say(app, TONE_ERROR, "%s", error->message);

	cJSON *args = cJSON_Duplicate(outcome->args, true);
	json_set_bool(args, "done", true);
	amend(app, "open", args);
}

enum visit {
	VISIT_SHELL,
	VISIT_EDITOR,
};

static void visit(struct app *app, int how)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	g_autofree char *path =
		how == VISIT_EDITOR ? patch_path(sheet->patch, (guint)sheet->cursor) : NULL;

	op_queue_start(app, (struct op_request){ "open", json_object("id", sheet->id, NULL),
						 json_object("path", path, NULL), opened });
}

const struct keymap result_edit_keys = {
	"Changing a result",
	ACTIONS({ "widen", "W", "Widen its scopes to the files that it changed outside them",
		  ask_widen, "widen scopes", why_not_outside },
		{ "drop-file", "D", "Take this file out of the result", ask_drop, "drop file",
		  why_not_file_amendable },
		{ "edit-file", "e", "Edit this file of the result in $EDITOR",
		  .why_not = why_not_file_amendable, visit, VISIT_EDITOR },
		{ "shell", "o", "Open $SHELL on the result's files; what you change there stays",
		  .why_not = why_not_amendable, visit, VISIT_SHELL }),
};
