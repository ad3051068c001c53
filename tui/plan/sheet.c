/* The plan sheet shows all that a plan would do, beside its graph, for a person to edit and
 * approve. */
#include "tui/views.h"

#include "tui/keys.h"
#include "run/preparation.h"
#include "tui/plan/sheet_text.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

struct plan_sheet {
	struct scroller scroller;
	char *id, *selected;
	const struct plan *plan; /* as laid out in the doc */
	GArray *blocks;
	char *layout; /* all else that the doc was made from */

	char *seen;	      /* the rev that was drawn */
	GHashTable *expected; /* revs that the person's own edits lead to */
	bool stale;	      /* someone else changed it since */

	char *asked;	    /* the rev whose preparation was asked for */
	cJSON *preparation; /* as proposed; NULL until it is known */
	cJSON *choices;	    /* the person's own setup, copyIgnored, verify and parallel */
};

static struct plan_sheet *sheet_of(const struct app *app)
{
	return (struct plan_sheet *)app_find(app, &plan_sheet_view);
}

static const struct plan_summary *plan_of(const struct app *app)
{
	return overview_plan(app->overview, sheet_of(app)->id);
}

static const char *rev_of(const struct plan_summary *view)
{
	if (!view || !view->run->plan)
		return NULL;
	return view->run->plan->rev;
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
	const char *rev = rev_of(plan_of(app));

	if (!rev || text_is(rev, sheet->asked))
		return;
	if (sheet->seen && !g_hash_table_contains(sheet->expected, rev))
		sheet->stale = true;
	text_take(&sheet->asked, g_strdup(rev));
	g_clear_pointer(&sheet->preparation, cJSON_Delete);
	op_queue_start(app, (struct op_request){ "status", json_object("id", sheet->id, NULL),
						 cJSON_CreateString(rev), got_preparation,
						 .quiet = true });
}

void plan_sheet_open(struct app *app, const char *id)
{
	char *own = g_strdup(id);

	app_close(app, app_find(app, &plan_sheet_view));
	struct plan_sheet *sheet = (struct plan_sheet *)app_push(app, &plan_sheet_view);
	sheet->id = own;
	sheet->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	sheet->expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	sheet->choices = cJSON_CreateObject();
	sheet_changed(app, &sheet->scroller.view);
}

void plan_sheet_expect(struct app *app)
{
	const struct plan_sheet *sheet = sheet_of(app);

	if (!sheet)
		return;
	g_autoptr(BoardPlans) plans = plans_new(app->board);
	char *rev = plans_rev(plans, sheet->id);
	if (rev)
		g_hash_table_add(sheet->expected, rev);
}

static void sheet_close(struct app *app, struct view *view)
{
	struct plan_sheet *sheet = (struct plan_sheet *)view;

	(void)app;
	richtext_free(sheet->scroller.doc);
	g_clear_pointer(&sheet->plan, plan_unref);
	g_array_unref(sheet->blocks);
	g_hash_table_unref(sheet->expected);
	cJSON_Delete(sheet->preparation);
	cJSON_Delete(sheet->choices);
	g_free(sheet->id);
	g_free(sheet->selected);
	g_free(sheet->layout);
	g_free(sheet->seen);
	g_free(sheet->asked);
}

/* The terms that are on the screen. */
static cJSON *approval_of(const struct plan_sheet *sheet)
{
	cJSON *args = json_object("id", sheet->id, "rev", sheet->seen, NULL);

	json_merge(args, sheet->preparation);
	preparation_override(args, sheet->choices);
	return args;
}

/* Returns a text that changes whenever the sheet has to be laid out again. */
static char *layout_key(const struct plan_summary *view, const cJSON *approval, int width)
{
	g_autofree char *printed = json_print(approval);

	if (!view)
		return g_strdup_printf("%d %s", width, printed);
	return g_strdup_printf("%d %u %s %s", width, view->run->changes, text_or(view->problem, ""),
			       printed);
}

static void lay_out(const struct app *app, struct plan_sheet *sheet,
		    const struct plan_summary *view, int width)
{
	text_take(&sheet->seen, g_strdup(rev_of(view)));

	g_autoptr(cJSON) approval = approval_of(sheet);
	g_autofree char *layout = layout_key(view, approval, width);
	if (text_is(layout, sheet->layout))
		return;
	text_take(&sheet->layout, g_steal_pointer(&layout));
	richtext_free(sheet->scroller.doc);
	g_clear_pointer(&sheet->plan, plan_unref);
	g_array_set_size(sheet->blocks, 0);

	struct richtext *doc = sheet->scroller.doc = richtext_new(width);
	if (view && view->problem)
		richtext_format(doc, ROLE_ERROR, "%s\n\n", view->problem);
	if (!view || !sheet->seen) {
		richtext_format(doc, ROLE_FAINT, "%s has no tasks to show.", sheet->id);
		return;
	}
	sheet->plan = plan_ref(view->run->plan);
	plan_text_add(doc, app->catalog, view->run, approval, sheet->blocks);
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

static void sheet_draw(struct app *app, struct view *view, struct rect rect)
{
	struct plan_sheet *sheet = (struct plan_sheet *)view;
	const struct plan_summary *plan = plan_of(app);
	g_autofree char *title = plan ? plan_describe(plan) : g_strdup(sheet->id);
	g_autofree char *key = keys_label(app, sheet->stale ? "look-again" : "approve");
	struct rect foot = { rect.x + 1, rect.y + rect.h - 1, rect.w - 2, 1 };

	lay_out(app, sheet, plan, scroller_width(rect));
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
	else if (plan && plan->run->counts[STATE_DRAFT] && app_focus(app) == view)
		draw_format(&foot, ROLE_ATTENTION,
			    " Press %s to approve; nothing runs before that ", key);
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
	if (!plan->run->counts[STATE_DRAFT])
		return "it is approved already";
	return why_not_writable(app);
}

static bool awaits_approval(const struct app *app)
{
	const struct plan_summary *plan = plan_of(app);

	return plan && sheet_of(app)->seen && plan->run->counts[STATE_DRAFT];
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

static void decided(struct app *app, const struct op_outcome *outcome)
{
	const bool looking = app_focus(app)->ops == &plan_sheet_view &&
			     text_is(sheet_of(app)->id, json_string(outcome->args, "id"));

	if (outcome->context)
		keep_refused_text(app, outcome);
	if (outcome->error || !looking)
		return;
	if (text_is(outcome->op, "stop"))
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
					     .context = cJSON_CreateString(sheet_of(app)->id),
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
	const char *id = sheet_of(app)->id;
	g_autofree char *question = g_strdup_printf(
		"%s %s?", awaits_approval(app) ? "Discard the plan" : "Stop all of", id);

	confirm_open(app, question, discard, json_object("id", id, NULL));
}

static void toggle_parallel(struct app *app)
{
	struct plan_sheet *sheet = sheet_of(app);
	const bool parallel = !json_bool(sheet->choices, "parallel", sheet->plan->parallel_writes);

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
		  toggle_parallel, .why_not = why_not_draft },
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
