/* The plan sheet shows all that a plan would do, beside its graph, for a person to edit and
 * approve. It may hold several plans, which are then approved together. */
#include "tui/views.h"

#include "tui/keys.h"
#include "plan/parallel/writers.h"
#include "run/approval.h"
#include "run/preparation.h"
#include "tui/plan/sheet_text.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

struct plan_sheet {
	struct scroller scroller;
	char **ids; /* of its plans; at least one */
	char *selected;
	GPtrArray *plans; /* of struct plan, as laid out in the doc */
	GArray *blocks;
	char *layout; /* all else that the doc was made from */

	char *seen; /* the rev that was drawn; those of several plans are joined by commas */
	GHashTable *expected; /* revs that the person's own edits lead to */
	bool stale;	      /* someone else changed it since */
	/* This outlasts `seen`, which is NULL while git has taken the board's file away. */
	bool has_shown_tasks;

	char *asked;	    /* the rev whose preparation was asked for */
	cJSON *preparation; /* as proposed; NULL until it is known */
	cJSON *choices;	    /* the person's own setup, copyIgnored, verify and parallel */
};

static struct plan_sheet *sheet_of(const struct app *app)
{
	return (struct plan_sheet *)app_find(app, &plan_sheet_view);
}

static bool has_several(const struct plan_sheet *sheet)
{
	return sheet->ids[1] != NULL;
}

/* The plan that the keys for one plan act on: that of the selected task, or else the first. */
static const char *selected_plan_id(const struct app *app)
{
	const struct plan_sheet *sheet = sheet_of(app);
	const struct plan_summary *plan = selection_named(app, sheet->selected).plan;

	if (plan && g_strv_contains(text_list(sheet->ids), plan->run->id))
		return plan->run->id;
	return sheet->ids[0];
}

static const struct plan_summary *plan_of(const struct app *app)
{
	return overview_plan(app->overview, selected_plan_id(app));
}

static bool has_tasks_to_show(const struct plan_summary *plan)
{
	return plan && plan->run->plan && plan->run->plan->rev;
}

/* The runs of those of its plans that have tasks to show. */
static GPtrArray *runs_of(const struct app *app)
{
	GPtrArray *runs = g_ptr_array_new();

	for (char **id = sheet_of(app)->ids; *id; id++) {
		const struct plan_summary *plan = overview_plan(app->overview, *id);
		if (has_tasks_to_show(plan))
			g_ptr_array_add(runs, plan->run);
	}
	return runs;
}

static const struct run *run_at(const GPtrArray *runs, guint place)
{
	return runs->pdata[place];
}

/* The caller frees. NULL unless every plan has tasks to show. */
static char *rev_of(const struct app *app)
{
	g_autoptr(GPtrArray) runs = runs_of(app);
	g_autoptr(GString) rev = g_string_new(NULL);

	if (runs->len != g_strv_length(sheet_of(app)->ids))
		return NULL;
	for (guint i = 0; i < runs->len; i++)
		g_string_append_printf(rev, "%s%s", i ? "," : "", run_at(runs, i)->plan->rev);
	return text_steal(&rev);
}

/* The id of the plan whose status has all the terms that the plans share. */
static const char *widest_plan_id(const struct app *app)
{
	g_autoptr(GPtrArray) runs = runs_of(app);
	const struct run *widest = run_at(runs, 0);

	for (guint i = 1; i < runs->len; i++)
		if (approval_asks_more(run_at(runs, i)->plan, widest->plan))
			widest = run_at(runs, i);
	return widest->id;
}

static bool awaits_approval(const struct app *app)
{
	g_autoptr(GPtrArray) runs = runs_of(app);

	for (guint i = 0; sheet_of(app)->seen && i < runs->len; i++)
		if (run_at(runs, i)->counts[STATE_DRAFT])
			return true;
	return false;
}

static void got_preparation(struct app *app, const struct op_outcome *outcome)
{
	struct plan_sheet *sheet = sheet_of(app);
	const cJSON *proposal = json_get(outcome->reply->json, "preparation");

	if (!sheet || outcome->error || !text_is(outcome->context->valuestring, sheet->asked))
		return;
	cJSON_Delete(sheet->preparation);
	sheet->preparation = cJSON_CreateObject();
	if (proposal)
		json_merge(sheet->preparation, proposal);

	/* The sheet shows proposed checks as part of the plan, so approving it takes them. */
	const cJSON *checks = json_get(outcome->reply->json, "verify");
	if (!checks)
		checks = json_get(outcome->reply->json, "proposedVerify");
	json_set_copy(sheet->preparation, "verify", checks);
}

static void sheet_changed(struct app *app, struct view *view)
{
	struct plan_sheet *sheet = (struct plan_sheet *)view;
	g_autofree char *rev = rev_of(app);

	if (!rev || text_is(rev, sheet->asked))
		return;
	if (sheet->has_shown_tasks && !g_hash_table_contains(sheet->expected, rev))
		sheet->stale = true;
	text_take(&sheet->asked, g_strdup(rev));
	g_clear_pointer(&sheet->preparation, cJSON_Delete);
	op_queue_start(app, (struct op_request){
				    "status", json_object("id", widest_plan_id(app), NULL),
				    cJSON_CreateString(rev), got_preparation, .quiet = true });
}

void plan_sheet_open_all(struct app *app, const char *const *ids)
{
	char **own = g_strdupv((char **)ids);

	app_close(app, app_find(app, &plan_sheet_view));
	struct plan_sheet *sheet = (struct plan_sheet *)app_push(app, &plan_sheet_view);
	sheet->ids = own;
	sheet->plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_unref);
	sheet->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	sheet->expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	sheet->choices = cJSON_CreateObject();
	sheet_changed(app, &sheet->scroller.view);
}

void plan_sheet_open(struct app *app, const char *id)
{
	plan_sheet_open_all(app, (const char *[]){ id, NULL });
}

void plan_sheet_expect(struct app *app)
{
	const struct plan_sheet *sheet = sheet_of(app);

	if (!sheet)
		return;
	g_autoptr(BoardPlans) plans = plans_new(app->board);
	g_autoptr(GString) revs = g_string_new(NULL);
	for (char **id = sheet->ids; *id; id++) {
		g_autofree char *rev = plans_rev(plans, *id);
		if (!rev)
			return;
		g_string_append_printf(revs, "%s%s", revs->len ? "," : "", rev);
	}
	g_hash_table_add(sheet->expected, text_steal(&revs));
}

static void sheet_close(struct app *app, struct view *view)
{
	struct plan_sheet *sheet = (struct plan_sheet *)view;

	(void)app;
	richtext_free(sheet->scroller.doc);
	g_ptr_array_unref(sheet->plans);
	g_array_unref(sheet->blocks);
	g_hash_table_unref(sheet->expected);
	cJSON_Delete(sheet->preparation);
	cJSON_Delete(sheet->choices);
	g_strfreev(sheet->ids);
	g_free(sheet->selected);
	g_free(sheet->layout);
	g_free(sheet->seen);
	g_free(sheet->asked);
}

/* The terms that are on the screen. */
static cJSON *approval_of(const struct plan_sheet *sheet)
{
	cJSON *args = json_object("rev", sheet->seen, NULL);

	json_set(args, "id", json_from_texts(text_list(sheet->ids)));
	json_merge(args, sheet->preparation);
	preparation_override(args, sheet->choices);
	return args;
}

/* Returns a text that changes whenever the sheet has to be laid out again. */
static char *layout_key(const struct app *app, const cJSON *approval, int width)
{
	GString *key = g_string_new(NULL);

	g_string_printf(key, "%d %d ", width, app->overview->config->allow_parallel_writes);
	json_append(key, approval);
	for (char **answer = app->overview->host_answers; *answer; answer++)
		g_string_append_printf(key, " %s", *answer);
	for (char **id = sheet_of(app)->ids; *id; id++) {
		const struct plan_summary *plan = overview_plan(app->overview, *id);
		if (plan)
			g_string_append_printf(key, " %u %s", plan->run->changes,
					       text_or(plan->problem, ""));
	}
	return g_string_free(key, FALSE);
}

static void add_problems(struct richtext *doc, const struct app *app)
{
	for (char **id = sheet_of(app)->ids; *id; id++) {
		const struct plan_summary *plan = overview_plan(app->overview, *id);
		if (plan && plan->problem)
			richtext_format(doc, ROLE_ERROR, "%s\n\n", plan->problem);
		if (!has_tasks_to_show(plan))
			richtext_format(doc, ROLE_FAINT, "%s has no tasks to show.\n", *id);
	}
}

static void lay_out(const struct app *app, struct plan_sheet *sheet, int width)
{
	text_take(&sheet->seen, rev_of(app));
	if (sheet->seen)
		sheet->has_shown_tasks = true;

	g_autoptr(cJSON) approval = approval_of(sheet);
	g_autofree char *layout = layout_key(app, approval, width);
	if (text_is(layout, sheet->layout))
		return;
	text_take(&sheet->layout, g_steal_pointer(&layout));
	richtext_free(sheet->scroller.doc);
	g_ptr_array_set_size(sheet->plans, 0);
	g_array_set_size(sheet->blocks, 0);

	struct richtext *doc = sheet->scroller.doc = richtext_new(width);
	add_problems(doc, app);
	if (!sheet->seen)
		return;

	g_autoptr(GPtrArray) runs = runs_of(app);
	for (guint i = 0; i < runs->len; i++)
		g_ptr_array_add(sheet->plans, (struct plan *)plan_ref(run_at(runs, i)->plan));
	plan_text_add(doc, app, runs, approval, sheet->blocks);
}

static const struct block *block_at(const struct plan_sheet *sheet, int place)
{
	return &g_array_index(sheet->blocks, struct block, (guint)place);
}

static int selected_place(const struct plan_sheet *sheet)
{
	int place = (int)sheet->blocks->len - 1;

	while (place > 0 && !text_is(block_at(sheet, place)->id, sheet->selected))
		place--;
	return place;
}

/* The selection is always a task that is on the screen. */
static void draw_selection(struct plan_sheet *sheet, struct rect gutter)
{
	const int first = sheet->scroller.first, last = first + gutter.h;
	int place = selected_place(sheet);

	while (place + 1 < (int)sheet->blocks->len && block_at(sheet, place)->end <= first)
		place++;
	while (place > 0 && block_at(sheet, place)->start >= last)
		place--;
	const struct block *block = block_at(sheet, place);
	const int from = MAX(block->start, first);
	text_take(&sheet->selected, g_strdup(block->id));
	draw_fill(
		(struct rect){ gutter.x, gutter.y + from - first, 1, MIN(block->end, last) - from },
		ROLE_FOCUS, glyph(GLYPH_GUTTER));
}

static bool is_being_revised(const struct plan_summary *view)
{
	const struct job *planner = run_find(view->run, view->run->id);

	return planner && !state_has_ended(planner->state);
}

static char *title_of(const struct app *app)
{
	const struct plan_sheet *sheet = sheet_of(app);

	if (has_several(sheet))
		return g_strdup_printf("%u plans", g_strv_length(sheet->ids));
	if (plan_of(app))
		return plan_describe(plan_of(app));
	return g_strdup(sheet->ids[0]);
}

static void sheet_draw(struct app *app, struct view *view, struct rect rect)
{
	struct plan_sheet *sheet = (struct plan_sheet *)view;
	const struct plan_summary *plan = plan_of(app);
	g_autofree char *title = title_of(app);
	g_autofree char *key = keys_label(app, sheet->stale ? "look-again" : "approve");
	struct rect foot = { rect.x + 1, rect.y + rect.h - 1, rect.w - 2, 1 };

	lay_out(app, sheet, scroller_width(rect));
	scroller_draw(app, &sheet->scroller, rect, title);
	if (sheet->blocks->len)
		draw_selection(sheet, rect_inset(rect, 1, 1));
	if (sheet->scroller.first + sheet->scroller.page < richtext_height(sheet->scroller.doc))
		draw_right(&foot, ROLE_WARNING, " more below ");
	if (sheet->stale)
		draw_format(&foot, ROLE_ERROR, " It changed while shown: %s to look at it afresh ",
			    key);
	else if (plan && is_being_revised(plan))
		draw_text(&foot, ROLE_ACTIVE, " The planner is revising it ");
	else if (awaits_approval(app) && app_focus(app) == view)
		draw_format(&foot, ROLE_ATTENTION,
			    " Press %s to approve%s; nothing runs before that ", key,
			    has_several(sheet) ? " all" : "");
}

static const char *sheet_subject(const struct view *view)
{
	return ((const struct plan_sheet *)view)->selected;
}

/* Whether part of the selected task is still out of sight in the direction of `step`. */
static bool has_more_to_show(const struct plan_sheet *sheet, int step)
{
	const struct block *block = block_at(sheet, selected_place(sheet));

	if (step > 0)
		return block->end > sheet->scroller.first + sheet->scroller.page;
	return block->start < sheet->scroller.first;
}

/* A task that is taller than the screen is scrolled through before the next is selected. */
static void step_task(struct app *app, int step)
{
	struct plan_sheet *sheet = sheet_of(app);
	struct scroller *scroller = &sheet->scroller;
	const int next = selected_place(sheet) + step;

	if (next < 0 || next >= (int)sheet->blocks->len || has_more_to_show(sheet, step)) {
		scroller->first += step * WHEEL_LINES;
		return;
	}
	const struct block *block = block_at(sheet, next);
	const int last_page = block->end - scroller->page;
	text_take(&sheet->selected, g_strdup(block->id));
	if (step > 0)
		scroller->first = MAX(scroller->first, MIN(block->start, last_page));
	else
		scroller->first = MIN(scroller->first, MAX(block->start, last_page));
}

static const char *why_not_stale(const struct app *app)
{
	return offered_if(sheet_of(app)->stale);
}

static void look_again(struct app *app)
{
	struct plan_sheet *sheet = sheet_of(app);

	sheet->stale = false;
	sheet->scroller.first = 0;
	g_clear_pointer(&sheet->selected, g_free);
	g_hash_table_remove_all(sheet->expected);
}

static const char *why_not_draft(const struct app *app)
{
	const struct plan_summary *plan = plan_of(app);

	if (!plan || !sheet_of(app)->seen)
		return "there is no plan to show";
	if (!awaits_approval(app))
		return "it is approved already";
	return why_not_writable(app);
}

static const char *why_not_approvable(const struct app *app)
{
	const struct plan_sheet *sheet = sheet_of(app);
	const char *reason = why_not_draft(app);

	if (reason)
		return reason;
	if (sheet->stale)
		return "not approved: the plan changed while it was shown; look at it afresh";
	if (!sheet->preparation)
		return "the plan is still being read";
	return NULL;
}

/* A plan that was discarded or sent to the planner is not approved with the others. */
static void leave_out(struct app *app, const char *plan)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(cJSON) choices = g_steal_pointer(&sheet_of(app)->choices);

	for (char **id = sheet_of(app)->ids; *id; id++)
		if (!text_is(*id, plan))
			g_strv_builder_add(builder, *id);

	g_auto(GStrv) others = g_strv_builder_end(builder);
	plan_sheet_open_all(app, text_list(others));
	json_merge(sheet_of(app)->choices, choices);
}

static void decided(struct app *app, const struct op_outcome *outcome)
{
	g_auto(GStrv) ids = json_texts(json_get(outcome->args, "id"));
	const bool looking = app_focus(app)->ops == &plan_sheet_view &&
			     g_strv_contains(text_list(sheet_of(app)->ids), ids[0]);

	if (outcome->context)
		keep_refused_text(app, outcome);
	if (outcome->error || !looking)
		return;
	if (has_several(sheet_of(app)) && !text_is(outcome->op, "approve"))
		leave_out(app, ids[0]);
	else if (text_is(outcome->op, "stop"))
		app_back(app);
	else
		app_show_tab(app, &streams_view);
}

static void approve(struct app *app)
{
	cJSON *args = approval_of(sheet_of(app));

	json_set(args, "leftOut", NULL);
	op_queue_try(app, (struct op_request){ "approve", args, .done = decided });
}

static bool revise(struct app *app, const char *text, const cJSON *id)
{
	return op_queue_try(
		app, (struct op_request){ "reject",
					  json_object("id", id->valuestring, "note", text, NULL),
					  cJSON_CreateString(text), decided });
}

static void ask_revision(struct app *app)
{
	prompt_open(app, &(struct question){ "To the planner: ", .example = "what to change",
					     .draft = "revise",
					     .context = cJSON_CreateString(selected_plan_id(app)),
					     .answered = revise });
}

static void discard(struct app *app, const cJSON *args)
{
	if (op_queue_try(app, (struct op_request){ "stop", cJSON_Duplicate(args, true),
						   .done = decided }))
		app_say(app, TONE_INFO, "its cards stay on the board; ':rm %s' removes them",
			json_string(args, "id"));
}

static void ask_discard(struct app *app)
{
	const char *id = selected_plan_id(app);
	g_autofree char *question = g_strdup_printf(
		"%s %s?", awaits_approval(app) ? "Discard the plan" : "Stop all of", id);

	confirm_open(app, question, discard, json_object("id", id, NULL));
}

static const char *why_not_one_draft(const struct app *app)
{
	if (has_several(sheet_of(app)))
		return "that is chosen on the sheet of one plan";
	return why_not_draft(app);
}

static void toggle_parallel(struct app *app)
{
	struct plan_sheet *sheet = sheet_of(app);
	const bool parallel =
		!json_bool(sheet->choices, "parallel",
			   writers_may_overlap(app->overview->config, plan_of(app)->run->plan));

	json_set_bool(sheet->choices, "parallel", parallel);
	app_say(app, TONE_INFO, "once approved, its writers run %s",
		parallel ? "in parallel where their scopes are disjoint" : "one at a time");
}

static bool save_preparation(struct app *app, const char *text, const cJSON *name)
{
	if (text_is(name->valuestring, "setup"))
		json_set_string(sheet_of(app)->choices, "setup", text);
	else
		json_set(sheet_of(app)->choices, name->valuestring, task_form_split(text));
	return true;
}

static void ask_preparation(struct app *app, const char *name, const char *label)
{
	g_autoptr(cJSON) approval = approval_of(sheet_of(app));
	const cJSON *value = json_get(approval, name);
	g_autofree char *text = cJSON_IsArray(value) ? task_form_join(value) : json_text(value);

	compose_open(app, &(struct question){ label, text, .context = cJSON_CreateString(name),
					      .answered = save_preparation });
}

static void ask_setup(struct app *app)
{
	ask_preparation(app, "setup", "The command that prepares a work copy");
}

static void ask_copied(struct app *app)
{
	g_autoptr(cJSON) approval = approval_of(sheet_of(app));
	const char *name = json_has(approval, "warm") ? "warm" : "copyIgnored";

	ask_preparation(app, name, "Ignored paths to copy, one to a line");
}

static void ask_checks(struct app *app)
{
	ask_preparation(app, "verify", "Checks for every writer, one to a line");
}

static const struct keymap sheet_keys = {
	"Plan sheet",
	ACTIONS({ "look-again", "R", "Look afresh at what changed while it was shown", look_again,
		  "look afresh", why_not_stale },
		{ "approve", "a", "Approve the plan as it is shown, and watch it run", approve,
		  "approve", why_not_approvable },
		{ "reject", "r", "Send it to the planner with a note", ask_revision, "revise",
		  why_not_draft },
		{ "stop", "x", "Discard the plan, or stop all of it", ask_discard, "discard" },
		{ "up", "Up k", "Select the task above", .run_with = step_task, -1 },
		{ "down", "Down j", "Select the task below", .run_with = step_task, 1 },
		{ "parallel", "p", "Let writers with disjoint scopes run at once, or not",
		  toggle_parallel, .why_not = why_not_one_draft },
		{ "edit-checks", "V", "Edit the checks that run on every writer's result",
		  ask_checks, .why_not = why_not_approvable },
		{ "edit-setup", "S", "Edit the command that prepares a work copy", ask_setup,
		  .why_not = why_not_approvable },
		{ "edit-copied", "C", "Edit the ignored paths that work copies get", ask_copied,
		  .why_not = why_not_approvable }),
};

const struct view_ops plan_sheet_view = {
	.title = "Plan",
	.size = sizeof(struct plan_sheet),
	.keymaps = KEYMAPS(&sheet_keys, &task_form_keys, &scroll_keys),
	.draw = sheet_draw,
	.changed = sheet_changed,
	.close = sheet_close,
	.selection = sheet_subject,
};
