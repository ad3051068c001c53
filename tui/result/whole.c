/* What only the sheet of a whole plan has: its tasks under the cursor, and one commit for all. */
#include "tui/result/sheet.h"

#include "plan/whole/waiting.h"
#include "tui/views.h"

const char *result_sheet_writer(const struct result_sheet *sheet, const char *path)
{
	return g_hash_table_lookup(sheet->evidence->writer_ids, path);
}

/* A reviewer that asks for changes is where a person goes on; failing that, the first result. */
static const char *first_to_decide(const struct run *run)
{
	g_autoptr(GPtrArray) results = whole_results(run);

	for (guint i = 0; i < run->tasks; i++)
		if (job_asks_for_changes(run_job(run, i)))
			return run_job(run, i)->id;
	if (!results->len)
		return NULL;

	const struct job *first = results->pdata[0];
	return first->id;
}

static const char *task_at_cursor(const struct app *app, const struct result_sheet *sheet)
{
	const struct run *run = selection_named(app, sheet->id).plan->run;
	const char *task = NULL;

	if (diff_view_in_file(&sheet->diff)) {
		g_autofree char *path = patch_path(sheet->diff.patch, (guint)sheet->diff.cursor);
		task = result_sheet_writer(sheet, path);
	} else {
		task = result_sheet_task_of_line(app, sheet, sheet->diff.cursor);
	}
	return text_or(task, first_to_decide(run));
}

static bool has_comment_for(const struct app *app, const struct result_sheet *sheet,
			    const char *task)
{
	const cJSON *comment;

	cJSON_ArrayForEach(comment, json_get(result_draft(app, sheet), "comments"))
		if (text_is(result_sheet_writer(sheet, json_string(comment, "path")), task))
			return true;
	return false;
}

char **result_sheet_tasks_to_reject(const struct app *app, const struct result_sheet *sheet)
{
	if (!sheet->is_whole)
		return g_strdupv((char *[]){ sheet->id, NULL });

	g_autoptr(GPtrArray) results = whole_results(selection_named(app, sheet->id).plan->run);
	g_autoptr(GStrvBuilder) tasks = g_strv_builder_new();
	bool has_comments = false;

	/* Rejecting a task takes those above it out of review, so they come first. */
	for (guint i = results->len; i-- > 0;) {
		const struct job *job = results->pdata[i];
		if (!has_comment_for(app, sheet, job->id))
			continue;
		g_strv_builder_add(tasks, job->id);
		has_comments = true;
	}
	if (!has_comments)
		g_strv_builder_add(tasks, task_at_cursor(app, sheet));
	return g_strv_builder_end(tasks);
}

static const char *why_not_squashable(const struct app *app)
{
	if (!result_sheet_of(app)->is_whole)
		return "";
	return why_not_acceptable(app);
}

static void accept_squashed(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "squash", true);
	result_accept_shown(app, args);
}

static const char *why_not_task(const struct app *app)
{
	if (!result_sheet_of(app)->is_whole)
		return "";
	return why_not_waiting(app);
}

static void open_task(struct app *app)
{
	const struct selection task =
		selection_named(app, task_at_cursor(app, result_sheet_of(app)));

	if (task.job)
		selection_open(app, &task);
}

static const char *why_not_whole(const struct app *app)
{
	const struct plan_summary *plan = selection_of(app).plan;

	if (result_sheet_of(app)->is_whole || !plan || !whole_is_waiting(plan->run))
		return "";
	return offered_if(plan->run->tasks > 1);
}

static void open_whole(struct app *app)
{
	result_sheet_open(app, selection_of(app).plan->run->id);
}

const struct keymap result_whole_keys = {
	"A plan's results",
	ACTIONS({ "accept-squashed", "S", "Accept all of the plan's results as one commit",
		  accept_squashed, "squash", why_not_squashable },
		{ "open-task", "Enter", "Open the sheet of the task that the cursor is on",
		  open_task, "task", why_not_task },
		{ "whole-plan", "E", "Open the sheet of all of its plan's results", open_whole,
		  "whole plan", why_not_whole }),
};
