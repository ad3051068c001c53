/* One plan's tasks by dependency, with their state; and adding, removing and wiring them. */
#include "tui/views.h"

#include "tui/keys.h"
#include "tui/rails.h"
#include "tui/subject.h"
#include "tui/terms.h"
#include "tui/widgets.h"

#define DETAIL_LINES 4
#define DETAIL_BESIDE 130 /* from this width on, the selected task's terms are on the right */
#define MIN_TITLE 12

struct graph {
	struct view view;
	char *chosen; /* the plan that the person went to, or NULL for the most pressing */
	char *selected;
	char *source;		 /* the task that a new edge starts from, or NULL */
	const struct plan *plan; /* as laid out */
	struct rails *rails;
	int row, first, page;
};

static struct graph *graph_of(const struct app *app)
{
	return (struct graph *)app_find(app, &graph_view);
}

static GPtrArray *plans_with_tasks(const struct app *app)
{
	GPtrArray *plans = g_ptr_array_new();

	for (guint i = 0; i < app->overview->plans->len; i++) {
		struct plan_view *plan = app->overview->plans->pdata[i];
		if (plan->run->plan)
			g_ptr_array_add(plans, plan);
	}
	return plans;
}

static bool is_over(const struct plan_view *plan)
{
	return plan->status == PLAN_COMPLETED || plan->run->discarded;
}

/* The chosen one, else the newest that is not over, else the newest. */
static const struct plan_view *shown_plan(const struct app *app)
{
	g_autoptr(GPtrArray) plans = plans_with_tasks(app);
	const struct plan_view *best = NULL;

	for (guint i = 0; i < plans->len; i++) {
		const struct plan_view *plan = plans->pdata[i];
		if (text_is(plan->run->id, graph_of(app)->chosen))
			return plan;
		if (!best || is_over(best) || !is_over(plan))
			best = plan;
	}
	return best;
}

static const char *id_at(const struct graph *graph, int row)
{
	return graph->plan->tasks[graph->rails->rows[row].place].id;
}

static void select_row(struct graph *graph, int row)
{
	graph->row = CLAMP(row, 0, (int)graph->plan->count - 1);
	text_take(&graph->selected, g_strdup(id_at(graph, graph->row)));
}

static void graph_changed(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;
	const struct plan_view *shown = shown_plan(app);

	/* While it is looked at, it does not turn to another plan under the keys. */
	if (app->tabs->pdata[app->tab] == view && shown)
		text_take(&graph->chosen, g_strdup(shown->run->id));
	else if (graph->chosen && (!shown || is_over(shown)))
		g_clear_pointer(&graph->chosen, g_free);
	if ((shown ? shown->run->plan : NULL) == graph->plan)
		return;
	g_clear_pointer(&graph->plan, plan_unref);
	g_clear_pointer(&graph->rails, rails_free);
	if (!shown) {
		g_clear_pointer(&graph->selected, g_free);
		return;
	}
	graph->plan = plan_ref(shown->run->plan);
	graph->rails = rails_new(graph->plan);
	for (int row = 0; row < (int)graph->plan->count; row++)
		if (text_is(id_at(graph, row), graph->selected))
			graph->row = row;
	select_row(graph, graph->row);
}

static void graph_close(struct app *app, struct view *view)
{
	struct graph *graph = (struct graph *)view;

	(void)app;
	g_clear_pointer(&graph->plan, plan_unref);
	rails_free(graph->rails);
	g_free(graph->chosen);
	g_free(graph->selected);
	g_free(graph->source);
}

static const char *graph_subject(const struct view *view)
{
	return ((const struct graph *)view)->selected;
}

static bool node_mouse(struct app *app, const struct target *target, const struct input *input)
{
	struct graph *graph = (struct graph *)target->view;

	if (input->kind == INPUT_PRESS && target->index == graph->row &&
	    app_focus(app) == target->view)
		action_run(app, action_find(app, "open"));
	else if (input->kind == INPUT_PRESS || input->kind == INPUT_WHEEL)
		select_row(graph, input->turn ? graph->row + input->turn : target->index);
	return true;
}

static bool has_place(const GArray *places, guint place)
{
	for (guint i = 0; i < places->len; i++)
		if (plan_place(places, i) == place)
			return true;
	return false;
}

static void draw_rail(const struct graph *graph, const struct rail_row *row, enum rail_part part,
		      struct rect *line)
{
	g_autofree char *text = rails_text(graph->rails, row, part, graph->view.rect.w / 3);

	draw_text(line, ROLE_FAINT, text);
}

static void draw_node(const struct app *app, const struct graph *graph,
		      const struct plan_view *plan, int at, struct rect line)
{
	const struct rail_row *row = &graph->rails->rows[at];
	const struct spec *selected = &graph->plan->tasks[graph->rails->rows[graph->row].place];
	const struct job *job = run_job(plan->run, row->place);
	const bool related =
		has_place(selected->needs, row->place) || has_place(selected->feeds, row->place);
	const enum role look = at == graph->row ? ROLE_SELECTED : ROLE_TEXT;
	g_autofree char *what = job_describe(app, plan, job);
	g_autofree char *spent = job_spending(app, job);

	draw_format(&line, text_is(job->id, graph->source) ? ROLE_MARKED : ROLE_FOCUS, "%s",
		    text_is(job->id, graph->source) ? glyph(GLYPH_MARK)
		    : at == graph->row		    ? glyph(GLYPH_GUTTER)
						    : " ");
	draw_rail(graph, row, RAIL_BEFORE, &line);
	draw_text(&line, job_role(job), job_mark(job));
	draw_rail(graph, row, RAIL_AFTER, &line);
	draw_fill(line, look, " ");
	draw_format(&line, role_in(look, related ? ROLE_FOCUS : ROLE_ID), "%-5s ", job->id);

	struct rect title = rect_take_left(&line, line.w < 2 * MIN_TITLE ? line.w : line.w / 2);
	title.w -= line.w > 0;
	draw_text(&title, role_in(look, job->state == STATE_PASSED ? ROLE_FAINT : ROLE_TEXT),
		  job->spec->title);
	if (*spent && line.w > 2 * MIN_TITLE) {
		draw_right(&line, role_in(look, ROLE_FAINT), spent);
		rect_take_right(&line, 1);
	}
	draw_text(&line, role_in(look, job->state == STATE_DRAFT ? ROLE_WARNING : job_role(job)),
		  what);
}

static void draw_nodes(struct app *app, struct graph *graph, const struct plan_view *plan,
		       struct rect rect)
{
	const int count = (int)graph->plan->count;
	int least = graph->row;

	/* Rows differ in height, so the first that still shows the selection is counted up to. */
	for (int used = 1; least && (used += 1 + graph->rails->rows[least - 1].joins) <= rect.h;)
		least--;
	graph->first = CLAMP(graph->first, least, graph->row);
	graph->page = rect.h;

	const struct rect bar = rect_take_right(&rect, 1);
	int at = graph->first;
	for (; at < count && rect.h; at++) {
		const struct rect line = rect_take_top(&rect, 1);
		struct rect join =
			rect_inset(rect_take_top(&rect, graph->rails->rows[at].joins), 1, 0);
		frame_add_target(app,
				 (struct target){ line, node_mouse, &graph->view, .index = at });
		draw_node(app, graph, plan, at, line);
		draw_rail(graph, &graph->rails->rows[at], RAIL_JOIN, &join);
	}
	if (graph->first || at < count)
		draw_scroll_bar(bar, graph->first, count - (at - graph->first) + bar.h);
}

static void draw_detail(const struct app *app, const struct plan_view *plan, const struct job *job,
			struct rect rect)
{
	const struct rect inside =
		rect_inset(draw_box(rect, BOX_LIGHT, ROLE_BORDER, job->id), 1, 0);
	g_autoptr(Doc) doc = doc_new(inside.w);
	g_autofree char *what = job_describe(app, plan, job);

	doc_format(doc, ROLE_STRONG, "%s ", job->spec->title);
	doc_format(doc, job->state == STATE_DRAFT ? ROLE_WARNING : job_role(job), "%s %s\n",
		   job_mark(job), what);
	terms_describe(doc, app->roster, job->spec);
	doc_limit(doc, MAX(inside.h, 1));
	doc_draw(doc, inside, 0);
}

static void draw_head(const struct app *app, const struct graph *graph,
		      const struct plan_view *plan, struct rect line)
{
	g_autoptr(GPtrArray) plans = plans_with_tasks(app);
	g_autofree char *state = plan_describe(plan);
	g_autofree char *key = keys_label(app, "wire");
	guint place = 0;

	if (graph->source) {
		draw_format(&line, ROLE_MARKED, "%s on a task makes it wait for %s, or no longer",
			    key, graph->source);
		return;
	}
	g_ptr_array_find(plans, plan, &place);
	g_autofree char *among = g_strdup_printf(" %s %u/%u %s", glyph(GLYPH_LEFT), place + 1,
						 plans->len, glyph(GLYPH_RIGHT));
	if (plans->len > 1)
		draw_right(&line, ROLE_FAINT, among);
	draw_text(&line, ROLE_STRONG, state);
	if (graph->rails->partial)
		draw_text(&line, ROLE_WARNING, "  too wide to draw every edge");
	draw_format(&line, plan->problem ? ROLE_ERROR : ROLE_TEXT, "  %s",
		    text_or(plan->problem, plan->summary));
}

static void graph_draw(struct app *app, struct view *view, struct rect rect)
{
	struct graph *graph = (struct graph *)view;

	graph_changed(app, view);
	const struct plan_view *plan = shown_plan(app);
	if (!plan) {
		g_autofree char *key = keys_label(app, "plan");
		g_autoptr(Doc) doc = doc_new(rect.w - 2);
		doc_add(doc, ROLE_STRONG, "No plans yet.\n");
		doc_format(doc, ROLE_FAINT, "Press %s to plan a goal.", key);
		doc_draw_centred(doc, rect);
		return;
	}
	const struct job *job = run_find(plan->run, graph->selected);
	draw_head(app, graph, plan, rect_inset(rect_take_top(&rect, 1), 1, 0));
	if (app_focus(app)->ops->placement != PLACE_SIDE && rect.h >= 3 * DETAIL_LINES)
		draw_detail(app, plan, job,
			    rect.w >= DETAIL_BESIDE ? rect_take_right(&rect, rect.w / 3)
						    : rect_take_bottom(&rect, DETAIL_LINES + 1));
	draw_nodes(app, graph, plan, rect);
}

static const char *unless_plan(const struct app *app)
{
	return graph_of(app)->plan ? NULL : "there is no plan yet";
}

static void step_rows(struct app *app, int rows)
{
	select_row(graph_of(app), graph_of(app)->row + rows);
}

static void step_pages(struct app *app, int pages)
{
	step_rows(app, pages * MAX(graph_of(app)->page - 1, 1));
}

static const char *unless_several(const struct app *app)
{
	g_autoptr(GPtrArray) plans = plans_with_tasks(app);

	return plans->len > 1 ? NULL : "there is no other plan";
}

static void step_plan(struct app *app, int step)
{
	struct graph *graph = graph_of(app);
	g_autoptr(GPtrArray) plans = plans_with_tasks(app);
	guint place = 0;

	g_ptr_array_find(plans, shown_plan(app), &place);
	const struct plan_view *next =
		plans->pdata[(guint)((int)(place + plans->len) + step) % plans->len];
	text_take(&graph->chosen, g_strdup(next->run->id));
	g_clear_pointer(&graph->source, g_free);
	graph->row = 0;
	graph_changed(app, &graph->view);
}

static bool add(struct app *app, const char *title, const cJSON *context)
{
	cJSON *args = cJSON_Duplicate(context, true);

	json_set_string(args, "title", title);
	return terms_change(app, "add", args);
}

enum placing {
	ADD_ALONE,
	ADD_AFTER,
};

static void ask_new(struct app *app, int placing)
{
	const char *selected = graph_of(app)->selected;
	cJSON *context = json_object("plan", shown_plan(app)->run->id, NULL);
	g_autofree char *label =
		placing == ADD_AFTER
			? g_strdup_printf("New task after %s: ", selected)
			: g_strdup_printf("New task in %s: ", json_string(context, "plan"));

	if (placing == ADD_AFTER)
		json_push(context, "dependsOn", cJSON_CreateString(selected));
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
	if (terms_change(app, "rm", args))
		app_say(app, TONE_INFO, "deleted %s; %s undoes it", id, key);
}

static void wire(struct app *app)
{
	struct graph *graph = graph_of(app);
	g_autofree char *source = g_steal_pointer(&graph->source);
	const struct task *card = board_find(app->board, graph->selected);

	if (!source)
		graph->source = g_strdup(graph->selected);
	if (!source || text_is(source, graph->selected))
		return;
	const bool wired = g_strv_contains(text_list(card->depends_on), source);
	cJSON *args = json_object("id", card->id, NULL);
	json_push(args, wired ? "removeDependsOn" : "dependsOn", cJSON_CreateString(source));
	if (terms_change(app, "edit", args))
		app_say(app, TONE_INFO, "%s %s waits for %s", graph->selected,
			wired ? "no longer" : "now", source);
}

static const char *unless_wiring(const struct app *app)
{
	return graph_of(app)->source ? NULL : "";
}

static void unwire(struct app *app)
{
	g_clear_pointer(&graph_of(app)->source, g_free);
}

static void open_sheet(struct app *app)
{
	plan_sheet_open(app, shown_plan(app)->run->id);
}

static const struct keymap graph_keys = {
	"Graph",
	ACTIONS({ "clear", "Esc", "Leave the edge undrawn", unwire, "cancel", unless_wiring },
		{ "new", "N n", "Add a task to the plan", .hint = "new", unless_plan_task, ask_new,
		  ADD_ALONE },
		{ "new-after", "A", "Add a task that waits for this one",
		  .why_not = unless_plan_task, ask_new, ADD_AFTER },
		{ "wire", "Space", "Start an edge here; then on another task, add or remove it",
		  wire, "wire", unless_plan_task },
		{ "delete", "D Delete", "Delete the task; undo brings it back", remove_node,
		  .why_not = unless_plan_task },
		{ "plan-sheet", "a", "Open the plan's sheet", open_sheet, "sheet", unless_plan },
		{ "left", "Left h", "Show the plan before", .hint = "plan", unless_several,
		  step_plan, -1 },
		{ "right", "Right l", "Show the next plan", .hint = "plan", unless_several,
		  step_plan, 1 },
		{ "up", "Up k", "Select the task above", .why_not = unless_plan, step_rows, -1 },
		{ "down", "Down j", "Select the task below", .why_not = unless_plan, step_rows, 1 },
		{ "page-up", "PgUp C-b", "Go up a page", .why_not = unless_plan, step_pages, -1 },
		{ "page-down", "PgDn C-f", "Go down a page", .why_not = unless_plan, step_pages,
		  1 },
		{ "first", "Home g", "Select the first task", .why_not = unless_plan, step_rows,
		  -PLAN_MAX_TASKS },
		{ "last", "End G", "Select the last task", .why_not = unless_plan, step_rows,
		  PLAN_MAX_TASKS }),
};

const struct view_ops graph_view = {
	.title = "Graph",
	.size = sizeof(struct graph),
	.keymaps = KEYMAPS(&graph_keys, &terms_keys, &job_keys),
	.draw = graph_draw,
	.changed = graph_changed,
	.close = graph_close,
	.subject = graph_subject,
};
