/* Draws the graph view: the plan's state, a row for each task, and the selected task's fields. */
#include "tui/plan/graph.h"

#include "plan/rules.h"
#include "tui/board/card_draw.h"
#include "tui/board/card_list.h"
#include "tui/keys.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"

#define DETAIL_LINES 4
#define DETAIL_BESIDE 130 /* from this width on, the selected task's terms are on the right */
#define MIN_TITLE 12
#define RULE_LINES 4 /* below one task */
#define RULE_INDENT 6

struct drawing {
	const struct app *app;
	const struct graph *graph;
	const struct plan_summary *plan; /* NULL on the page of cards */
	const cJSON *rules;
};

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

static struct graph_node node_at(const struct graph *graph, int at)
{
	const guint place = graph->layout->rows[at].place;

	if (graph->cards)
		return g_array_index(graph->cards->nodes, struct graph_node, place);
	return (struct graph_node){ graph->plan->tasks[place].deps,
				    graph->plan->tasks[place].dependents };
}

static bool is_related(const struct graph *graph, guint place)
{
	const struct graph_node selected = node_at(graph, graph->row);

	return has_place(selected.deps, place) || has_place(selected.dependents, place);
}

/* Most cards are unrelated, so the marks of those without edges stay in one column. */
static const struct graph_row *row_to_draw(const struct graph *graph, int at)
{
	static const struct graph_row alone = { 0 };
	const struct graph_node node = node_at(graph, at);

	if (graph->cards && !node.deps->len && !node.dependents->len)
		return &alone;
	return &graph->layout->rows[at];
}

/* Draws the edges around a task's mark, and its id. Returns the role of the rest of the line. */
static enum role draw_node_start(const struct graph *graph, int at, enum role role,
				 const char *mark, struct rect *line)
{
	const struct graph_row *row = &graph->layout->rows[at];
	const char *id = graph_id_at(graph, at);
	const enum role background = at == graph->row ? ROLE_SELECTED : ROLE_TEXT;

	if (text_is(id, graph->source))
		draw_text(line, ROLE_MARKED, glyph(GLYPH_MARK));
	else if (at == graph->row)
		draw_text(line, ROLE_FOCUS, glyph(GLYPH_GUTTER));
	else
		draw_text(line, ROLE_FOCUS, " ");
	draw_edges(graph, row_to_draw(graph, at), GRAPH_BEFORE, line);
	draw_text(line, role, mark);
	draw_edges(graph, row_to_draw(graph, at), GRAPH_AFTER, line);
	draw_fill(*line, background, " ");
	draw_format(line, role_in(background, is_related(graph, row->place) ? ROLE_FOCUS : ROLE_ID),
		    "%-5s ", id);
	return background;
}

static void draw_job(const struct drawing *drawing, int at, struct rect line)
{
	const struct job *job = run_job(drawing->plan->run, drawing->graph->layout->rows[at].place);
	g_autofree char *what = job_describe(drawing->app, drawing->plan, job);
	g_autofree char *spent = job_spending(drawing->app, job);
	const enum role background =
		draw_node_start(drawing->graph, at, job_role(job), job_mark(job), &line);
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

static void draw_card(const struct drawing *drawing, int at, struct rect line)
{
	static const enum glyph marks[STATUS_COUNT] = { GLYPH_RING, GLYPH_POINTER, GLYPH_ALERT,
							GLYPH_CHECK };
	const struct task *task = board_find(drawing->app->board, graph_id_at(drawing->graph, at));
	const enum role role = role_of_status(task->status);
	const enum role background =
		draw_node_start(drawing->graph, at, role, glyph(marks[task->status]), &line);

	if (task->status != STATUS_TODO && line.w > 3 * MIN_TITLE) {
		draw_right(&line, role_in(background, role), status_titles[task->status]);
		rect_take_right(&line, 1);
	}
	card_draw_title(drawing->app, task, line, background);
}

/* Returns the rules that only chosen tasks get, if this one does. The caller frees the list. */
static GPtrArray *wired_rules(const struct drawing *drawing, int at)
{
	const struct graph *graph = drawing->graph;
	GPtrArray *wired = g_ptr_array_new();
	g_autoptr(cJSON) card = NULL;
	const cJSON *fields, *rule;

	if (graph->plan) {
		fields = graph->plan->tasks[graph->layout->rows[at].place].json;
	} else {
		const struct task *task = board_find(drawing->app->board, graph_id_at(graph, at));
		fields = card = json_parse(span_of(text_or(task->extra, "{}")), NULL);
	}
	/* Few tasks choose rules, and a board may have hundreds to try. */
	if (!json_has(fields, "rules") && !json_has(fields, "kbLevels"))
		return wired;
	cJSON_ArrayForEach(rule, drawing->rules)
		if (json_int(rule, "level", 0) > 2 && rule_applies(rule, fields))
			g_ptr_array_add(wired, (cJSON *)rule);
	return wired;
}

/* Below a task are its rules. If its line joins another, that takes a line too, or shares one. */
static int row_height(const struct drawing *drawing, int at)
{
	g_autoptr(GPtrArray) rules = wired_rules(drawing, at);
	const struct graph *graph = drawing->graph;
	/* Among cards, only a line says that one waits for the one above it. */
	const bool needs_line = graph->layout->rows[at].joins ||
				(graph->cards && node_at(graph, at).dependents->len);

	return 1 + MAX(needs_line ? 1 : 0, MIN((int)rules->len, RULE_LINES));
}

/* Draws one rule, or on the last line that there is room for, the ids of all that are left. */
static void draw_rule(const GPtrArray *rules, guint index, struct rect line)
{
	const bool lists_rest = index == RULE_LINES - 1 && rules->len > RULE_LINES;

	draw_format(&line, ROLE_FAINT, "%*s", RULE_INDENT, "");
	for (guint i = index; i < (lists_rest ? rules->len : index + 1); i++)
		draw_format(&line, ROLE_TAG, "%s %s ", glyph(GLYPH_LEFT),
			    json_string(rules->pdata[i], "id"));
	if (!lists_rest)
		draw_text(&line, ROLE_FAINT, json_string(rules->pdata[index], "text"));
}

static void draw_below(const struct drawing *drawing, int at, struct rect rect)
{
	const struct graph_row *row = &drawing->graph->layout->rows[at];
	g_autoptr(GPtrArray) rules = wired_rules(drawing, at);

	for (guint i = 0; rect.h; i++) {
		struct rect line = rect_take_top(&rect, 1);
		draw_edges(drawing->graph, row, row->joins && i == 0 ? GRAPH_JOIN : GRAPH_BELOW,
			   &line);
		if (i < rules->len)
			draw_rule(rules, i, line);
	}
}

/* Returns the earliest row from which the selected one is still within `height` lines. */
static int earliest_first_row(const struct drawing *drawing, int height)
{
	int first = drawing->graph->row;
	int used = row_height(drawing, first);

	while (first > 0) {
		used += row_height(drawing, first - 1);
		if (used > height)
			break;
		first--;
	}
	return first;
}

static void draw_nodes(struct app *app, struct graph *graph, const struct plan_summary *plan,
		       struct rect rect)
{
	g_autoptr(cJSON) board_rules = board_member(app->board, "rules");
	g_autoptr(cJSON) rules = rules_merge(NULL, board_rules);
	const struct drawing drawing = { app, graph, plan, rules };
	const int count = graph->layout->count;
	const int least = earliest_first_row(&drawing, rect.h);

	graph->first = CLAMP(graph->first, least, graph->row);
	graph->page = rect.h;

	const struct rect bar = rect_take_right(&rect, 1);
	int at = graph->first;
	for (; at < count && rect.h; at++) {
		const struct rect line = rect_take_top(&rect, 1);
		const struct rect below = rect_take_top(&rect, row_height(&drawing, at) - 1);
		frame_add_target(
			app, (struct mouse_target){ line, node_mouse, &graph->view, .index = at });
		if (plan)
			draw_job(&drawing, at, line);
		else
			draw_card(&drawing, at, line);
		draw_below(&drawing, at, rect_inset(below, 1, 0));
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
	g_autoptr(GPtrArray) pages = graph_pages(app);
	g_autofree char *state = plan ? plan_describe(plan) : NULL;
	g_autofree char *key = keys_label(app, "wire");
	guint place = 0;

	if (graph->source) {
		draw_format(&line, ROLE_MARKED, "%s on a task makes it wait for %s, or no longer",
			    key, graph->source);
		return;
	}
	g_ptr_array_find_with_equal_func(pages, graph_page(app), g_str_equal, &place);
	g_autofree char *among = g_strdup_printf(" %s %u/%u %s", glyph(GLYPH_LEFT), place + 1,
						 pages->len, glyph(GLYPH_RIGHT));
	if (pages->len > 1)
		draw_right(&line, ROLE_FAINT, among);
	draw_text(&line, ROLE_STRONG, text_or(state, "Cards in no plan"));
	if (graph->layout->partial)
		draw_text(&line, ROLE_WARNING, "  too wide to draw every edge");
	if (plan && *app->cards->filter)
		draw_text(&line, ROLE_WARNING, "  whole, despite the search");
	if (plan)
		draw_format(&line, plan->problem ? ROLE_ERROR : ROLE_TEXT, "  %s",
			    text_or(plan->problem, plan->summary));
}

void graph_draw(struct app *app, struct view *view, struct rect rect)
{
	struct graph *graph = (struct graph *)view;

	graph_lay_out(app, graph);
	const struct plan_summary *plan = graph_shown(app);
	if (!graph->layout && graph_page(app)) {
		richtext_draw_notice(rect, "No card to draw.",
				     "No unfinished card outside a plan matches '%s'.",
				     app->cards->filter);
		return;
	}
	if (!graph->layout) {
		g_autofree char *key = keys_label(app, "plan");
		richtext_draw_notice(rect, "No plans yet.", "Press %s to plan a goal.", key);
		return;
	}
	const struct job *job = plan ? run_find(plan->run, graph->selected) : NULL;
	draw_head(app, graph, plan, rect_inset(rect_take_top(&rect, 1), 1, 0));
	const bool has_room =
		job && app_focus(app)->ops->placement != PLACE_SIDE && rect.h >= 3 * DETAIL_LINES;
	if (has_room && rect.w >= DETAIL_BESIDE)
		draw_detail(app, plan, job, rect_take_right(&rect, rect.w / 3));
	else if (has_room)
		draw_detail(app, plan, job, rect_take_bottom(&rect, DETAIL_LINES + 1));
	draw_nodes(app, graph, plan, rect);
}
