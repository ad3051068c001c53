#include "tui/plan/graph.h"

#include "run/chat/chat.h"
#include "tui/keys.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

static struct graph *graph_of(const struct app *app)
{
	return (struct graph *)app_find(app, &graph_view);
}

GPtrArray *graph_plans(const struct app *app)
{
	GPtrArray *plans = g_ptr_array_new();

	for (guint i = 0; i < app->overview->plans->len; i++) {
		struct plan_summary *plan = app->overview->plans->pdata[i];
		if (plan->run->plan)
			g_ptr_array_add(plans, plan);
	}
	return plans;
}

static bool is_over(const struct plan_summary *plan)
{
	return plan->status == PLAN_COMPLETED || plan->run->discarded;
}

const struct plan_summary *graph_shown(const struct app *app)
{
	g_autoptr(GPtrArray) plans = graph_plans(app);
	const struct plan_summary *best = NULL;

	for (guint i = 0; i < plans->len; i++) {
		const struct plan_summary *plan = plans->pdata[i];
		if (text_is(plan->run->id, graph_of(app)->chosen))
			return plan;
		if (!best || is_over(best) || !is_over(plan))
			best = plan;
	}
	return best;
}

static const char *id_at(const struct graph *graph, int row)
{
	return graph->plan->tasks[graph->layout->rows[row].place].id;
}

void graph_select(struct graph *graph, int row)
{
	graph->row = CLAMP(row, 0, (int)graph->plan->count - 1);
	text_take(&graph->selected, g_strdup(id_at(graph, graph->row)));
}

void graph_changed(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;
	const struct plan_summary *shown = graph_shown(app);

	/* While the view is shown, it stays on its plan, so that a key never acts on another. */
	if (app->tabs->pdata[app->tab] == view && shown)
		text_take(&graph->chosen, g_strdup(shown->run->id));
	else if (!graph->picked || !shown || is_over(shown))
		g_clear_pointer(&graph->chosen, g_free);
	if (!graph->chosen)
		graph->picked = false;
	shown = graph_shown(app);
	if (shown && shown->run->plan == graph->plan)
		return;
	g_clear_pointer(&graph->plan, plan_unref);
	g_clear_pointer(&graph->layout, graph_layout_free);
	if (!shown) {
		g_clear_pointer(&graph->selected, g_free);
		return;
	}
	graph->plan = plan_ref(shown->run->plan);
	graph->layout = graph_layout_new(graph->plan);
	for (int row = 0; row < (int)graph->plan->count; row++)
		if (text_is(id_at(graph, row), graph->selected))
			graph->row = row;
	graph_select(graph, graph->row);
}

static void graph_close(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;

	(void)app;
	g_clear_pointer(&graph->plan, plan_unref);
	graph_layout_free(graph->layout);
	g_free(graph->chosen);
	g_free(graph->selected);
	g_free(graph->source);
}

static const char *graph_subject(const struct view *view)
{
	return ((const struct graph *)view)->selected;
}

static const char *why_not_plan(const struct app *app)
{
	if (!graph_of(app)->plan)
		return "there is no plan yet";
	return NULL;
}

static void step_rows(struct app *app, int rows)
{
	graph_select(graph_of(app), graph_of(app)->row + rows);
}

static void step_pages(struct app *app, int pages)
{
	step_rows(app, pages * MAX(graph_of(app)->page - 1, 1));
}

static const char *why_not_several(const struct app *app)
{
	g_autoptr(GPtrArray) plans = graph_plans(app);

	if (plans->len < 2)
		return "there is no other plan";
	return NULL;
}

static void step_plan(struct app *app, int step)
{
	struct graph *graph = graph_of(app);
	g_autoptr(GPtrArray) plans = graph_plans(app);
	guint place = 0;

	g_ptr_array_find(plans, graph_shown(app), &place);
	const struct plan_summary *next =
		plans->pdata[(guint)((int)(place + plans->len) + step) % plans->len];
	text_take(&graph->chosen, g_strdup(next->run->id));
	g_clear_pointer(&graph->source, g_free);
	graph->picked = true;
	graph->row = 0;
	graph_changed(app, &graph->view);
}

static bool add(struct app *app, const char *title, const cJSON *context)
{
	cJSON *args = cJSON_Duplicate(context, true);

	json_set_string(args, "title", title);
	return task_form_change(app, "add", args);
}

enum placing {
	ADD_ALONE,
	ADD_AFTER,
};

static void ask_new(struct app *app, int placing)
{
	const char *selected = graph_of(app)->selected;
	cJSON *context = json_object("plan", graph_shown(app)->run->id, NULL);
	g_autofree char *label = NULL;

	if (placing == ADD_AFTER) {
		label = g_strdup_printf("New task after %s: ", selected);
		json_push(context, "dependsOn", cJSON_CreateString(selected));
	} else {
		label = g_strdup_printf("New task in %s: ", json_string(context, "plan"));
	}
	prompt_open(app,
		    &(struct question){ label, .example = "what a read-only worker is to do",
					.draft = "node", .context = context, .answered = add });
}

static void remove_node(struct app *app)
{
	g_autofree char *id = g_strdup(graph_of(app)->selected);
	g_autofree char *key = keys_label(app, "undo");
	cJSON *args = cJSON_CreateObject();

	json_push(args, "id", cJSON_CreateString(id));
	if (task_form_change(app, "rm", args))
		app_say(app, TONE_INFO, "deleted %s; %s undoes it", id, key);
}

static void toggle_edge(struct app *app)
{
	struct graph *graph = graph_of(app);
	g_autofree char *source = g_steal_pointer(&graph->source);
	const struct task *card = board_find(app->board, graph->selected);

	if (!source)
		graph->source = g_strdup(graph->selected);
	if (!source || text_is(source, graph->selected))
		return;
	const bool has_edge = g_strv_contains(text_list(card->depends_on), source);
	cJSON *args = json_object("id", card->id, NULL);
	json_push(args, has_edge ? "removeDependsOn" : "dependsOn", cJSON_CreateString(source));
	if (task_form_change(app, "edit", args))
		app_say(app, TONE_INFO, "%s %s waits for %s", graph->selected,
			has_edge ? "no longer" : "now", source);
}

static const char *why_no_edge_started(const struct app *app)
{
	return offered_if(graph_of(app)->source != NULL);
}

static void cancel_edge(struct app *app)
{
	g_clear_pointer(&graph_of(app)->source, g_free);
}

static void open_sheet(struct app *app)
{
	plan_sheet_open(app, graph_shown(app)->run->id);
}

static const struct keymap graph_keys = {
	"Graph",
	ACTIONS({ "clear", "Esc", "Leave the edge undrawn", cancel_edge, "cancel",
		  why_no_edge_started },
		{ "new", "N n", "Add a task to the plan", .hint = "new", why_not_plan_task, ask_new,
		  ADD_ALONE },
		{ "new-after", "A", "Add a task that waits for this one",
		  .why_not = why_not_plan_task, ask_new, ADD_AFTER },
		{ "wire", "Space", "Start an edge here; then on another task, add or remove it",
		  toggle_edge, "wire", why_not_plan_task },
		{ "delete", "D Delete", "Delete the task; undo brings it back", remove_node,
		  .why_not = why_not_plan_task },
		{ "plan-sheet", "a", "Open the plan's sheet", open_sheet, "sheet", why_not_plan },
		{ "left", "Left h", "Show the plan before", .hint = "plan", why_not_several,
		  step_plan, -1 },
		{ "right", "Right l", "Show the next plan", .hint = "plan", why_not_several,
		  step_plan, 1 },
		{ "up", "Up k", "Select the task above", .why_not = why_not_plan, step_rows, -1 },
		{ "down", "Down j", "Select the task below", .why_not = why_not_plan, step_rows,
		  1 },
		{ "page-up", "PgUp C-b", "Go up a page", .why_not = why_not_plan, step_pages, -1 },
		{ "page-down", "PgDn C-f", "Go down a page", .why_not = why_not_plan, step_pages,
		  1 },
		{ "first", "Home g", "Select the first task", .why_not = why_not_plan, step_rows,
		  -PLAN_MAX_TASKS },
		{ "last", "End G", "Select the last task", .why_not = why_not_plan, step_rows,
		  PLAN_MAX_TASKS }),
};

const struct view_ops graph_view = {
	.title = "Graph",
	.size = sizeof(struct graph),
	.keymaps = KEYMAPS(&graph_keys, &task_form_keys, &job_keys),
	.draw = graph_draw,
	.changed = graph_changed,
	.close = graph_close,
	.selection = graph_subject,
};
