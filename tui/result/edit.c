/* A person's own changes to a result: widening its scopes, dropping parts and editing files. */
#include "tui/result/sheet.h"

#include "tui/keys.h"
#include "tui/plan/task_form.h"
#include "tui/term/terminal.h"
#include "tui/widgets/widgets.h"

const char *why_not_settled(const struct app *app)
{
	if (op_queue_is_busy(app))
		return why_not_idle(app);
	if (result_sheet_of(app)->amending)
		return "the result is still being read";
	return NULL;
}

static const char *why_not_file_amendable(const struct app *app)
{
	return text_or(why_not_in_file(app), why_not_settled(app));
}

static const char *why_not_amendable(const struct app *app)
{
	return text_or(why_not_landing(app), why_not_settled(app));
}

static const char *why_not_widenable(const struct app *app)
{
	if (!result_sheet_has_outside(result_sheet_of(app)))
		return "every change is within its scopes";
	return why_not_in_review(app);
}

static void amended(struct app *app, const struct op_outcome *outcome)
{
	struct result_sheet *sheet = result_sheet_of(app);

	(void)outcome;
	if (!sheet)
		return;
	sheet->amended = true;
	result_sheet_refresh(app, &sheet->diff.view);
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

/* The arguments of `drop` for the file under the cursor, in the result that is shown. */
static cJSON *drop_args(const struct result_sheet *sheet)
{
	g_autofree char *path = patch_path(sheet->diff.patch, (guint)sheet->diff.cursor);
	cJSON *args = json_object("id", sheet->id, "tree", sheet->evidence->tree, NULL);

	json_push(args, "paths", cJSON_CreateString(path));
	return args;
}

static void ask_drop(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	g_autofree char *path = patch_path(sheet->diff.patch, (guint)sheet->diff.cursor);
	g_autofree char *question = g_strdup_printf("Drop %s from the result?", path);

	confirm_open(app, question, drop, drop_args(sheet));
}

static const char *why_not_in_hunk(const struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const char *reason = why_not_file_amendable(app);

	if (reason)
		return reason;
	if (sheet->last_round)
		return "these are the hunks of the last round; show the whole diff first";
	if (!patch_hunk_number(sheet->diff.patch, (guint)sheet->diff.cursor))
		return "move into a hunk first";
	return NULL;
}

static void hunk_dropped(struct app *app, const struct op_outcome *outcome)
{
	g_autofree char *key = keys_label(app, "undo");

	if (!outcome->error)
		app_say(app, TONE_INFO, "dropped the hunk; %s brings it back", key);
	amended(app, outcome);
}

static void drop_hunk(struct app *app)
{
	struct result_sheet *sheet = result_sheet_of(app);
	struct diff_view *diff = &sheet->diff;
	cJSON *args = drop_args(sheet);

	json_set_int(args, "hunk", patch_hunk_number(diff->patch, (guint)diff->cursor));
	/* What follows the hunk will be in the place of its heading. */
	while (patch_at(diff->patch, (guint)diff->cursor)->kind != PATCH_HUNK)
		diff->cursor--;
	sheet->amending = true;
	op_queue_start(app, (struct op_request){ "drop", args, .done = hunk_dropped });
}

static void history_stepped(struct app *app, const struct op_outcome *outcome)
{
	amended(app, outcome);
	op_queue_show_reply(app, outcome);
}

/* As the global keys, but a drop that they take back is no surprise to the sheet. */
static void step_history(struct app *app, int is_redo)
{
	const struct op_request request = { is_redo ? "redo" : "undo", .done = history_stepped };

	if (op_queue_try(app, request))
		result_sheet_of(app)->amending = true;
}

static void widen(struct app *app, const cJSON *args)
{
	task_form_change(app, "edit", cJSON_Duplicate(args, true));
}

static void ask_widen(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	char **paths = sheet->evidence->outside;
	g_autofree char *list = g_strjoinv(", ", paths);
	g_autofree char *question =
		g_strdup_printf("Let %s write %u more: %s?", sheet->id, g_strv_length(paths), list);
	cJSON *args = json_object("id", sheet->id, NULL);

	json_set(args, "writeScopes", json_from_texts(text_list(paths)));
	confirm_open(app, question, widen, args);
}

static void take_edits(struct app *app, const struct op_outcome *outcome)
{
	cJSON *args = cJSON_Duplicate(outcome->args, true);

	json_set_bool(args, "done", true);
	amend(app, "open", args);
}

/* Opens the editor on the context's `path` in the result's folder or, without one, a shell there.
 */
static void visit_folder(struct app *app, const struct op_outcome *outcome)
{
	const char *folder = json_string(outcome->reply->json, "path");
	g_autoptr(GError) error = NULL;

	if (outcome->error || !result_sheet_of(app))
		return;
	if (!term_visit(folder, json_string(outcome->context, "path"), &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	take_edits(app, outcome);
}

/* After a failure the folder may hold conflicts, so it is not taken in. */
static void run_sandbox_shell(struct app *app, const struct op_outcome *outcome)
{
	const char *words[] = { "shell", json_string(outcome->args, "id"), NULL };
	g_auto(GStrv) argv = workspace_command(app->workspace, words);
	g_autoptr(GError) error = NULL;

	if (outcome->error || !result_sheet_of(app))
		return;
	if (term_run((const char **)argv, &error))
		take_edits(app, outcome);
	else
		app_say(app, TONE_ERROR, "%s", error->message);
}

/* The arguments of `open` for a folder in which nothing will be built. */
static cJSON *only_files(const struct app *app)
{
	cJSON *args = json_object("id", result_sheet_of(app)->id, NULL);

	json_set_bool(args, "filesOnly", true);
	return args;
}

static void open_editor(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	g_autofree char *path = patch_path(sheet->diff.patch, (guint)sheet->diff.cursor);

	op_queue_start(app, (struct op_request){ "open", only_files(app),
						 json_object("path", path, NULL), visit_folder });
}

static void open_shell(struct app *app, const cJSON *args)
{
	op_queue_start(app, (struct op_request){ "open", cJSON_Duplicate(args, true),
						 .done = visit_folder });
}

/* A shell's prompt alone may run files of the folder that it starts in. */
static void ask_open_shell(struct app *app)
{
	confirm_open(app, "Open a shell in which the worker's code has all your rights?",
		     open_shell, json_object("id", result_sheet_of(app)->id, NULL));
}

static void open_sandbox_shell(struct app *app)
{
	op_queue_start(app,
		       (struct op_request){ "open", only_files(app), .done = run_sandbox_shell });
}

const struct keymap result_edit_keys = {
	"Changing a result",
	ACTIONS({ "widen", "W", "Widen its scopes to the files that it changed outside them",
		  ask_widen, "widen scopes", why_not_widenable },
		{ "drop-file", "D", "Take this file out of the result", ask_drop, "drop file",
		  why_not_file_amendable },
		{ "drop-hunk", "X", "Take this hunk out of the result", drop_hunk, "drop hunk",
		  why_not_in_hunk },
		{ "undo", "u", "Take back the latest change, such as a drop",
		  .why_not = why_not_in_review, step_history, false },
		{ "redo", "Z", "Do again what was last undone", .why_not = why_not_in_review,
		  step_history, true },
		{ "edit-file", "e", "Edit this file of the result in $EDITOR", open_editor,
		  .why_not = why_not_file_amendable },
		{ "sandbox-shell", "o",
		  "Try the result in a sandboxed shell; what you change stays", open_sandbox_shell,
		  .why_not = why_not_amendable },
		{ "shell", "O", "Open $SHELL on the result's files, outside the sandbox",
		  ask_open_shell, .why_not = why_not_amendable }),
};
