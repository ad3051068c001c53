#include "tui/result/sheet.h"

#include "tui/plan/task_form.h"
#include "tui/term/terminal.h"
#include "tui/widgets/widgets.h"

const char *unless_settled(const struct app *app)
{
	return text_or(unless_idle(app),
		       job_sheet_of(app)->amending ? "the result is still being read" : NULL);
}

static const char *unless_file_amendable(const struct app *app)
{
	return text_or(unless_in_file(app), unless_settled(app));
}

static const char *unless_amendable(const struct app *app)
{
	return text_or(unless_landing(app), unless_settled(app));
}

const char *unless_outside(const struct app *app)
{
	const cJSON *file;

	cJSON_ArrayForEach(file, json_get(job_sheet_of(app)->evidence, "files"))
		if (json_bool(file, "outside", false))
			return unless_in_review(app);
	return "every change is within its scopes";
}

static void amended(struct app *app, const struct errand_end *outcome)
{
	struct job_sheet *sheet = job_sheet_of(app);

	(void)outcome;
	if (!sheet)
		return;
	sheet->amended = true;
	job_sheet_refresh(app, &sheet->view);
}

static void amend(struct app *app, const char *op, cJSON *args)
{
	if (job_sheet_of(app))
		job_sheet_of(app)->amending = true;
	errands_start(app, (struct request){ op, args, .done = amended });
}

static void drop(struct app *app, const cJSON *args)
{
	amend(app, "drop", cJSON_Duplicate(args, true));
}

static void ask_drop(struct app *app)
{
	const struct job_sheet *sheet = job_sheet_of(app);
	g_autofree char *path = patch_path(sheet->patch, (guint)sheet->cursor);
	g_autofree char *question = g_strdup_printf("Drop %s from the result?", path);
	cJSON *args = json_object("id", sheet->id, NULL);

	json_push(args, "paths", cJSON_CreateString(path));
	confirm_open(app, question, drop, args);
}

/* The edit that takes in the files outside its scopes, or NULL if there are none. */
static cJSON *widening(const struct job_sheet *sheet)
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
	terms_change(app, "edit", cJSON_Duplicate(args, true));
}

static void ask_widen(struct app *app)
{
	cJSON *args = widening(job_sheet_of(app));
	g_auto(GStrv) paths = json_texts(json_get(args, "writeScopes"));
	g_autofree char *list = g_strjoinv(", ", paths);
	g_autofree char *question = g_strdup_printf(
		"Let %s write %u more: %s?", job_sheet_of(app)->id, g_strv_length(paths), list);

	confirm_open(app, question, widen, args);
}

static void opened(struct app *app, const struct errand_end *outcome)
{
	const char *folder = json_string(outcome->reply->json, "path");
	g_autoptr(GError) error = NULL;

	if (outcome->error || !job_sheet_of(app))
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
	const struct job_sheet *sheet = job_sheet_of(app);
	g_autofree char *path =
		how == VISIT_EDITOR ? patch_path(sheet->patch, (guint)sheet->cursor) : NULL;

	errands_start(app, (struct request){ "open", json_object("id", sheet->id, NULL),
					     json_object("path", path, NULL), opened });
}

const struct keymap result_edit_keys = {
	"Changing a result",
	ACTIONS({ "widen", "W", "Widen its scopes to the files that it changed outside them",
		  ask_widen, "widen scopes", unless_outside },
		{ "drop-file", "D", "Take this file out of the result", ask_drop, "drop file",
		  unless_file_amendable },
		{ "edit-file", "e", "Edit this file of the result in $EDITOR",
		  .why_not = unless_file_amendable, visit, VISIT_EDITOR },
		{ "shell", "o", "Open $SHELL on the result's files; what you change there stays",
		  .why_not = unless_amendable, visit, VISIT_SHELL }),
};
