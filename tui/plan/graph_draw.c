/* Draws the graph view: the plan's state, a row for each task, and the selected task's fields. */
#include "tui/plan/graph.h"

#include "tui/keys.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"

#define DETAIL_LINES 4
#define DETAIL_BESIDE 130 /* from this width on, the selected task's terms are on the right */
#define MIN_TITLE 12

static bool node_mouse(struct app *app, const struct mouse_target *target,
		       const struct input *input)
{
	struct graph *graph = (struct graph *)target->view;

	if (input->kind == INPUT_PRESS && target->index == graph->row &&
	    app_focus(app) == target->view)
		action_run(app, action_find(app, "open"));
	else if (input->kind == INPUT_PRESS)
		graph_select(graph, target->index);
	else if (input->kind == INPUT_WHEEL)
		graph_select(graph, graph->row + input->turn);
	return true;
}

static bool has_place(const GArray *places, guint place)
{
	for (guint i = 0; i < places->len; i++)
		if (plan_index(places, i) == place)
			return true;
	return false;
}

static void draw_edges(const struct graph *graph, const struct graph_row *row, enum graph_part part,
		       struct rect *line)
{
	g_autofree char *text = graph_layout_text(graph->layout, row, part, graph->view.rect.w / 3);

	draw_text(line, ROLE_FAINT, text);
}

static enum role state_role(const struct job *job)
{
	if (job->state == STATE_DRAFT)
		return ROLE_WARNING;
	return job_role(job);
}

static void draw_node(const struct app *app, const struct graph *graph,
		      const struct plan_summary *plan, int at, struct rect line)
{
	const struct graph_row *row = &graph->layout->rows[at];
	const struct task_spec *selected =
		&graph->plan->tasks[graph->layout->rows[graph->row].place];
	const struct job *job = run_job(plan->run, row->place);
	const bool related = has_place(selected->deps, row->place) ||
			     has_place(selected->dependents, row->place);
	const enum role background = at == graph->row ? ROLE_SELECTED : ROLE_TEXT;
	g_autofree char *what = job_describe(app, plan, job);
	g_autofree char *spent = job_spending(app, job);

	if (text_is(job->id, graph->source))
		draw_text(&line, ROLE_MARKED, glyph(GLYPH_MARK));
	else if (at == graph->row)
		draw_text(&line, ROLE_FOCUS, glyph(GLYPH_GUTTER));
	else
		draw_text(&line, ROLE_FOCUS, " ");
	draw_edges(graph, row, GRAPH_BEFORE, &line);
	draw_text(&line, job_role(job), job_mark(job));
	draw_edges(graph, row, GRAPH_AFTER, &line);
	draw_fill(line, background, " ");
	draw_format(&line, role_in(background, related ? ROLE_FOCUS : ROLE_ID), "%-5s ", job->id);

	struct rect title = rect_take_left(&line, line.w < 2 * MIN_TITLE ? line.w : line.w / 2);
	if (line.w > 0)
		title.w--;
	draw_text(&title, role_in(background, job->state == STATE_PASSED ? ROLE_FAINT : ROLE_TEXT),
		  job->spec->title);
	if (*spent && line.w > 2 * MIN_TITLE) {
		draw_right(&line, role_in(background, ROLE_FAINT), spent);
		rect_take_right(&line, 1);
	}
	draw_text(&line, role_in(background, state_role(job)), what);
}

/* A task whose line joins another has a second line for that. */
static int row_height(const struct graph *graph, int row)
{
	return graph->layout->rows[row].joins ? 2 : 1;
}

/* Returns the earliest row from which the selected one is still within `height` lines. */
static int earliest_first_row(const struct graph *graph, int height)
{
	int first = graph->row;
	int used = 1;

	while (first > 0 && used + row_height(graph, first - 1) <= height) {
		first--;
		used += row_height(graph, first);
	}
	return first;
}

static void draw_nodes(struct app *app, struct graph *graph, const struct plan_summary *plan,
		       struct rect rect)
{
	const int count = (int)graph->plan->count;
	const int least = earliest_first_row(graph, rect.h);

	graph->first = CLAMP(graph->first, least, graph->row);
	graph->page = rect.h;

	const struct rect bar = rect_take_right(&rect, 1);
	int at = graph->first;
	for (; at < count && rect.h; at++) {
		const struct rect line = rect_take_top(&rect, 1);
		struct rect join =
			rect_inset(rect_take_top(&rect, row_height(graph, at) - 1), 1, 0);
		frame_add_target(
			app, (struct mouse_target){ line, node_mouse, &graph->view, .index = at });
		draw_node(app, graph, plan, at, line);
		draw_edges(graph, &graph->layout->rows[at], GRAPH_JOIN, &join);
	}
	if (graph->first || at < count)
		draw_scroll_bar(bar, graph->first, count - (at - graph->first) + bar.h);
}

static void draw_detail(const struct app *app, const struct plan_summary *plan,
			const struct job *job, struct rect rect)
{
	const struct rect inside = rect_inset(draw_panel(rect, BOX_LIGHT, job->id), 1, 0);
	g_autoptr(RichText) doc = richtext_new(inside.w);
	g_autofree char *what = job_describe(app, plan, job);

	richtext_format(doc, ROLE_STRONG, "%s ", job->spec->title);
	richtext_format(doc, state_role(job), "%s %s\n", job_mark(job), what);
	task_form_describe(doc, app->catalog, job->spec);
	richtext_limit(doc, MAX(inside.h, 1));
	richtext_draw(doc, inside, 0);
}

static void draw_head(const struct app *app, const struct graph *graph,
		      const struct plan_summary *plan, struct rect line)
{
	g_autoptr(GPtrArray) plans = graph_plans(app);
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
	if (graph->layout->partial)
		draw_text(&line, ROLE_WARNING, "  too wide to draw every edge");
	draw_format(&line, plan->problem ? ROLE_ERROR : ROLE_TEXT, "  %s",
		    text_or(plan->problem, plan->summary));
}

void graph_draw(struct app *app, struct view *view, struct rect rect)
{
	struct graph *graph = (struct graph *)view;

	graph_changed(app, view);
	const struct plan_summary *plan = graph_shown(app);
	if (!plan) {
		g_autofree char *key = keys_label(app, "plan");
		richtext_draw_notice(rect, "No plans yet.", "Press %s to plan a goal.", key);
		return;
	}
	const struct job *job = run_find(plan->run, graph->selected);
	draw_head(app, graph, plan, rect_inset(rect_take_top(&rect, 1), 1, 0));
	const bool has_room =
		app_focus(app)->ops->placement != PLACE_SIDE && rect.h >= 3 * DETAIL_LINES;
	if (has_room && rect.w >= DETAIL_BESIDE)
		draw_detail(app, plan, job, rect_take_right(&rect, rect.w / 3));
	else if (has_room)
		draw_detail(app, plan, job, rect_take_bottom(&rect, DETAIL_LINES + 1));
	draw_nodes(app, graph, plan, rect);
}
