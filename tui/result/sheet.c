#include "tui/result/sheet.h"

#include "plan/whole/waiting.h"
#include "plan/result.h"
#include "tui/conflicts.h"
#include "tui/keys.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

struct result_sheet *result_sheet_of(const struct app *app)
{
	return (struct result_sheet *)app_find(app, &result_sheet_view);
}

bool result_sheet_has_outside(const struct result_sheet *sheet)
{
	return sheet->evidence && *sheet->evidence->outside;
}

bool result_sheet_lost_task(const struct app *app, const struct result_sheet *sheet)
{
	const struct job *job = selection_named(app, sheet->id).job;

	if (sheet->is_whole || !sheet->evidence)
		return false;
	return !job || (job->kind == JOB_TASK && !board_find_summary(app->board, job->spec->id));
}

/* A result with only one round has no diff of the last one, so the sheet goes back to all. */
static void diff_failed(struct app *app, struct view *view)
{
	struct result_sheet *sheet = (struct result_sheet *)view;

	if (!sheet->last_round)
		return;
	sheet->last_round = false;
	result_sheet_refresh(app, view);
}

static void ask_diff(struct app *app, struct result_sheet *sheet)
{
	struct diff_source source = { sheet->id, .last_round = sheet->last_round,
				      .failed = diff_failed };

	if (sheet->evidence) {
		source.from = sheet->evidence->base;
		source.to = sheet->evidence->tree;
	}
	/* With the trees from the overview, the diff is made while the evidence is being read. */
	const struct job *job = selection_named(app, sheet->id).job;
	const struct result *known = job && !sheet->is_whole ? job->result : NULL;
	if (known && !sheet->last_round && (!sheet->evidence || text_is(source.to, known->tree))) {
		source.from = known->base;
		source.to = known->tree;
	}
	sheet->diff.is_held = !sheet->evidence;
	diff_view_show(app, &sheet->diff, &source);
}

static void got_evidence(struct app *app, const struct op_outcome *outcome)
{
	struct result_sheet *sheet = result_sheet_of(app);
	const struct evidence *now = outcome->reply->evidence;

	if (!sheet || !text_is(sheet->id, json_string(outcome->args, "id")))
		return;
	sheet->asking = false;
	const bool has_changed = now && sheet->evidence && !text_is(now->rev, sheet->evidence->rev);
	if (has_changed && !sheet->amending)
		sheet->stale = true;
	/* The context says whether this was asked for after the person's own change had ended. */
	if (cJSON_IsTrue(outcome->context))
		sheet->amending = false;
	if (outcome->error)
		return;

	const bool was_opening = !sheet->evidence || sheet->is_provisional;
	sheet->is_provisional = json_bool(outcome->args, "asLastSeen", false);
	/* The search for conflicts starts only now, so that it does not slow the opening. */
	if (was_opening && !sheet->is_provisional)
		known_conflicts_refresh(app);
	if (sheet->is_provisional)
		g_clear_pointer(&sheet->asked_version, g_free);
	else if (text_is(app->message, RESULT_NOT_COMPARED))
		g_clear_pointer(&app->message, g_free);
	evidence_unref(sheet->evidence);
	sheet->evidence = evidence_ref(now);
	result_sheet_refresh(app, &sheet->diff.view);
}

static bool is_waiting_plan(const struct selection *selection)
{
	return selection->plan && is_plan_id(selection->id) &&
	       whole_is_waiting(selection->plan->run);
}

static bool has_result(const struct result_sheet *sheet, const struct selection *selection)
{
	if (sheet->is_whole)
		return is_waiting_plan(selection);
	return selection->job && selection->job->result && !is_waiting_plan(selection);
}

/* Editing or removing a task writes no record, and yet it can change what may land. */
static char *version_of(const struct run *run)
{
	return g_strdup_printf("%u %d %s", run->changes, run->voided,
			       run->plan ? run->plan->rev : "");
}

void result_sheet_refresh(struct app *app, struct view *view)
{
	struct result_sheet *sheet = (struct result_sheet *)view;
	const struct selection selection = selection_named(app, sheet->id);

	g_clear_pointer(&sheet->diff.doc, richtext_free);
	ask_diff(app, sheet);
	if (sheet->asking || !has_result(sheet, &selection))
		return;

	g_autofree char *version = version_of(selection.plan->run);
	if (text_is(version, sheet->asked_version) && !sheet->amended)
		return;
	sheet->asking = true;
	text_take(&sheet->asked_version, g_steal_pointer(&version));
	/* A sheet that was left open follows its result whether or not anyone is looking. */
	cJSON *args = json_object("id", sheet->id, NULL);
	json_set_bool(args, "unseen", sheet->evidence != NULL);
	json_set_bool(args, "evidenceOnly", true);
	/* Reading the checkout takes as long as `git status`, so a plan's sheet is drawn first. */
	json_set_bool(args, "asLastSeen", sheet->is_whole && !sheet->evidence);
	op_queue_start(app, (struct op_request){ "result", args, cJSON_CreateBool(sheet->amended),
						 got_evidence, .quiet = true });
	sheet->amended = false;
}

void result_sheet_open(struct app *app, const char *id)
{
	char *own = g_strdup(id);

	app_close(app, app_find(app, &result_sheet_view));
	struct result_sheet *sheet = (struct result_sheet *)app_push(app, &result_sheet_view);
	const struct selection selection = selection_named(app, own);
	sheet->id = own;
	sheet->is_whole = is_waiting_plan(&selection);
	sheet->diff.note = result_comment;
	result_sheet_refresh(app, &sheet->diff.view);
}

static void sheet_close(struct app *app, struct view *view)
{
	struct result_sheet *sheet = (struct result_sheet *)view;

	(void)app;
	evidence_unref(sheet->evidence);
	diff_view_clear(&sheet->diff);
	g_free(sheet->asked_version);
	g_free(sheet->id);
}

static const char *sheet_subject(const struct view *view)
{
	return ((const struct result_sheet *)view)->id;
}

static void draw_footer(const struct app *app, const struct result_sheet *sheet, struct rect line)
{
	g_autofree char *key = keys_label(app, "look-again");

	if (result_sheet_lost_task(app, sheet))
		draw_text(&line, ROLE_ERROR, " Its task has left the board or its plan ");
	else if (sheet->stale)
		draw_format(&line, ROLE_ERROR, " It changed while shown: %s to look at it afresh ",
			    key);
	else if (sheet->is_provisional)
		draw_text(&line, ROLE_FAINT, " Not yet compared with your checkout ");
	else if (sheet->last_round)
		draw_text(&line, ROLE_ATTENTION, " Only what changed since the last round ");
	else if (app_focus(app) == &sheet->diff.view && !diff_view_in_file(&sheet->diff))
		result_draw_hint(app, line);
}

static char *title_of(const struct app *app, const struct result_sheet *sheet)
{
	const struct selection selection = selection_named(app, sheet->id);
	const char *title = "";

	if (sheet->is_whole && selection.plan)
		title = selection.plan->summary;
	else if (selection.job)
		title = selection.job->spec->title;
	return g_strconcat(sheet->id, " ", title, NULL);
}

static void sheet_draw(struct app *app, struct view *view, struct rect rect)
{
	struct result_sheet *sheet = (struct result_sheet *)view;
	struct diff_view *diff = &sheet->diff;
	const int width = diff_view_doc_width(diff, rect);
	g_autofree char *title = title_of(app, sheet);

	if (!diff->doc || diff->doc->width != width) {
		richtext_free(diff->doc);
		diff->doc = richtext_new(width);
		result_sheet_render(diff->doc, app, sheet);
	}
	draw_footer(app, sheet, diff_view_draw(app, diff, rect, title));
}

static const char *why_not_tree(const struct app *app)
{
	if (result_sheet_of(app)->is_whole)
		return "a plan has no rounds";
	if (!result_sheet_of(app)->diff.key)
		return "there is no diff";
	return NULL;
}

static void toggle_last_round(struct app *app)
{
	struct result_sheet *sheet = result_sheet_of(app);

	sheet->last_round = !sheet->last_round;
	result_sheet_refresh(app, &sheet->diff.view);
}

static const struct keymap sheet_keys = {
	"Reading a result",
	ACTIONS({ "back", "Esc q", "Close", app_back, "close" },
		{ "last-round", "L", "Show only what changed since the last round, or all",
		  toggle_last_round, .why_not = why_not_tree }),
};

const struct view_ops result_sheet_view = {
	.title = "Result",
	.size = sizeof(struct result_sheet),
	.keymaps =
		KEYMAPS(&result_keys, &result_try_keys, &result_target_keys, &result_pull_keys,
			&result_whole_keys, &result_edit_keys, &sheet_keys, &diff_keys, &job_keys),
	.draw = sheet_draw,
	.changed = result_sheet_refresh,
	.close = sheet_close,
	.selection = sheet_subject,
};
