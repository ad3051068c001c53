#include "tui/plan/graph.h"

#include "run/chat/chat.h"
#include "tui/board/card_list.h"
#include "tui/keys.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

static struct graph *graph_of(const struct app *app)
{
	return (struct graph *)app_find(app, &graph_view);
}

GPtrArray *graph_pages(const struct app *app)
{
	GPtrArray *pages = g_ptr_array_new();

	if (card_graph_has_cards(app->board))
		g_ptr_array_add(pages, (char *)GRAPH_CARDS);
	for (guint i = 0; i < app->overview->plans->len; i++) {
		const struct plan_summary *plan = app->overview->plans->pdata[i];
		if (plan->run->plan)
			g_ptr_array_add(pages, (char *)plan->run->id);
	}
	return pages;
}

/* Returns NULL for the page of cards. */
static const struct plan_summary *plan_of_page(const struct app *app, const char *page)
{
	for (guint i = 0; i < app->overview->plans->len; i++) {
		const struct plan_summary *plan = app->overview->plans->pdata[i];
		if (plan->run->plan && text_is(plan->run->id, page))
			return plan;
	}
	return NULL;
}

static bool is_over(const struct plan_summary *plan)
{
	return plan && (plan->status == PLAN_COMPLETED || plan->run->discarded);
}

const char *graph_page(const struct app *app)
{
	g_autoptr(GPtrArray) pages = graph_pages(app);
	const char *last = NULL, *last_open = NULL;

	for (guint i = 0; i < pages->len; i++) {
		last = pages->pdata[i];
		if (text_is(last, graph_of(app)->chosen))
			return last;
		if (!is_over(plan_of_page(app, last)))
			last_open = last;
	}
	return text_or(last_open, last);
}

const struct plan_summary *graph_shown(const struct app *app)
{
	return plan_of_page(app, graph_page(app));
}

const char *graph_id_at(const struct graph *graph, int row)
{
	const guint place = graph->layout->rows[row].place;

	if (graph->cards)
		return board_id_at(graph->cards->board, plan_index(graph->cards->rows, place));
	return graph->plan->tasks[place].id;
}

void graph_select(struct graph *graph, int row)
{
	graph->row = CLAMP(row, 0, graph->layout->count - 1);
	text_take(&graph->selected, g_strdup(graph_id_at(graph, graph->row)));
}

static void clear_layout(struct graph *graph)
{
	g_clear_pointer(&graph->plan, plan_unref);
	g_clear_pointer(&graph->cards, card_graph_free);
	g_clear_pointer(&graph->layout, graph_layout_free);
}

/* Leaves no layout if the search leaves no card. */
static void lay_out_cards(const struct app *app, struct graph *graph)
{
	const struct card_list *list = app->cards;

	text_take(&graph->filter, g_strdup(list->filter));
	graph->cards = card_graph_new(app->board, *list->filter ? list->shown : list->all);

	const GArray *nodes = graph->cards->nodes;
	if (nodes->len)
		graph->layout =
			graph_layout_of(&g_array_index(nodes, struct graph_node, 0), nodes->len);
	else
		clear_layout(graph);
}

void graph_lay_out(struct app *app, struct graph *graph)
{
	const char *page = graph_page(app);
	const struct plan_summary *shown = plan_of_page(app, page);

	/* While the view is shown, it stays on its page, so that a key never acts on another. */
	text_take(&graph->chosen, g_strdup(page));
	if (shown && shown->run->plan == graph->plan)
		return;
	if (page && !shown && graph->cards && graph->cards->board == app->board &&
	    text_is(graph->filter, app->cards->filter))
		return;
	clear_layout(graph);
	if (shown) {
		graph->plan = plan_ref(shown->run->plan);
		graph->layout = graph_layout_new(graph->plan);
	} else if (page) {
		lay_out_cards(app, graph);
	}
	if (!graph->layout) {
		g_clear_pointer(&graph->selected, g_free);
		return;
	}
	for (int row = 0; row < graph->layout->count; row++)
		if (text_is(graph_id_at(graph, row), graph->selected))
			graph->row = row;
	graph_select(graph, graph->row);
}

/* A layout of all the cards takes time, so none is made while another view is shown. */
static void graph_changed(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;

	if (app->tabs->pdata[app->tab] == view) {
		graph_lay_out(app, graph);
		return;
	}
	if (graph->picked && !is_over(graph_shown(app)))
		return;
	g_clear_pointer(&graph->chosen, g_free);
	graph->picked = false;
}

static void graph_close(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;

	(void)app;
	clear_layout(graph);
	g_free(graph->chosen);
	g_free(graph->filter);
	g_free(graph->selected);
	g_free(graph->source);
}

static const char *graph_subject(const struct view *view)
{
	return ((const struct graph *)view)->selected;
}

static const char *why_not_plan(const struct app *app)
{
	if (graph_of(app)->cards)
		return "these cards are in no plan";
	if (!graph_of(app)->plan)
		return "there is no plan yet";
	return NULL;
}

static const char *why_not_node(const struct app *app)
{
	if (!graph_of(app)->layout)
		return "there is no task to draw";
	return NULL;
}

static const char *why_not_changeable(const struct app *app)
{
	if (graph_of(app)->cards)
		return why_not_writable(app);
	return why_not_plan_task(app);
}

static const char *why_not_card(const struct app *app)
{
	return offered_if(graph_of(app)->cards != NULL);
}

static void open_card(struct app *app)
{
	card_list_reveal(app, graph_of(app)->selected);
	drawer_open(app);
}

/* Only a plan's page shows what an approval would cover. Takes `args`. */
static bool change(struct app *app, const char *op, cJSON *args)
{
	if (graph_of(app)->cards)
		return op_queue_try(app, (struct op_request){ op, args });
	return task_form_change(app, op, args);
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
	g_autoptr(GPtrArray) pages = graph_pages(app);

	if (pages->len < 2)
		return "there is no other plan";
	return NULL;
}

static void step_plan(struct app *app, int step)
{
	struct graph *graph = graph_of(app);
	g_autoptr(GPtrArray) pages = graph_pages(app);
	guint place = 0;

	g_ptr_array_find_with_equal_func(pages, graph_page(app), g_str_equal, &place);
	text_take(&graph->chosen,
		  g_strdup(pages->pdata[(guint)((int)(place + pages->len) + step) % pages->len]));
	g_clear_pointer(&graph->source, g_free);
	graph->picked = true;
	graph->row = 0;
	graph_lay_out(app, graph);
}

static bool add(struct app *app, const char *title, const cJSON *context)
{
	cJSON *args = cJSON_Duplicate(context, true);

	json_set_string(args, "title", title);
	return change(app, "add", args);
}

enum placing {
	ADD_ALONE,
	ADD_AFTER,
};

static void ask_new(struct app *app, int placing)
{
	const char *selected = graph_of(app)->selected;
	const struct plan_summary *plan = graph_shown(app);
	cJSON *context = cJSON_CreateObject();
	g_autofree char *label = NULL;

	if (plan)
		json_set_string(context, "plan", plan->run->id);
	else
		json_set_bool(context, "quick", true);
	if (placing == ADD_AFTER) {
		label = g_strdup_printf("New task after %s: ", selected);
		json_push(context, "dependsOn", cJSON_CreateString(selected));
	} else if (plan) {
		label = g_strdup_printf("New task in %s: ", plan->run->id);
	}
	prompt_open(app,
		    &(struct question){ text_or(label, "New task: "),
					.example = plan ? "what a read-only worker is to do" : NULL,
					.draft = "node", .context = context, .answered = add });
}

static void remove_node(struct app *app)
{
	g_autofree char *id = g_strdup(graph_of(app)->selected);
	g_autofree char *key = keys_label(app, "undo");
	cJSON *args = cJSON_CreateObject();

	json_push(args, "id", cJSON_CreateString(id));
	if (change(app, "rm", args))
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
	if (change(app, "edit", args))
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
		{ "new", "N n", "Add a task to the plan or the cards", .hint = "new",
		  why_not_changeable, ask_new, ADD_ALONE },
		{ "new-after", "A", "Add a task that waits for this one",
		  .why_not = why_not_changeable, ask_new, ADD_AFTER },
		{ "wire", "Space", "Start an edge here; then on another task, add or remove it",
		  toggle_edge, "wire", why_not_changeable },
		{ "delete", "D Delete", "Delete the task; undo brings it back", remove_node,
		  .why_not = why_not_changeable },
		{ "open", "Enter", "Open a plain card in the drawer", open_card, "edit",
		  why_not_card },
		{ "plan-sheet", "a", "Open the plan's sheet", open_sheet, "sheet", why_not_plan },
		{ "left", "Left h", "Show the plan before, or the plain cards", .hint = "plan",
		  why_not_several, step_plan, -1 },
		{ "right", "Right l", "Show the next plan", .hint = "plan", why_not_several,
		  step_plan, 1 },
		{ "up", "Up k", "Select the task above", .why_not = why_not_node, step_rows, -1 },
		{ "down", "Down j", "Select the task below", .why_not = why_not_node, step_rows,
		  1 },
		{ "page-up", "PgUp C-b", "Go up a page", .why_not = why_not_node, step_pages, -1 },
		{ "page-down", "PgDn C-f", "Go down a page", .why_not = why_not_node, step_pages,
		  1 },
		{ "first", "Home g", "Select the first task", .why_not = why_not_node, step_rows,
		  -G_MAXINT / 2 },
		{ "last", "End G", "Select the last task", .why_not = why_not_node, step_rows,
		  G_MAXINT / 2 }),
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
