#include "tui/plan/graph_layout.h"

#include "base/text.h"
#include "tui/term/theme.h"

/* A line that runs down to the rows in `ends`. It has passed the first `reached` of them. */
struct graph_line {
	GArray *ends;
	guint reached;
};

struct layout_builder {
	const struct graph_node *nodes;
	struct graph_layout *layout;
	guint *row_of; /* for each task, its row plus one, or 0 until it has one */
	guint count;
	struct graph_line lines[GRAPH_MAX_LINES];
};

static void place_task(struct layout_builder *builder, guint place)
{
	const GArray *deps = builder->nodes[place].deps;

	if (builder->row_of[place])
		return;
	for (guint i = 0; i < deps->len; i++)
		place_task(builder, plan_index(deps, i));
	builder->layout->rows[builder->count].place = place;
	builder->row_of[place] = ++builder->count;
}

static int compare_rows(const void *left, const void *right)
{
	return (int)*(const guint *)left - (int)*(const guint *)right;
}

static GArray *ends_of(const struct layout_builder *builder, guint place)
{
	const GArray *dependents = builder->nodes[place].dependents;
	GArray *ends = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < dependents->len; i++)
		g_array_append_vals(ends,
				    &(guint){ builder->row_of[plan_index(dependents, i)] - 1 }, 1);
	g_array_sort(ends, compare_rows);
	return ends;
}

static bool has_ends(const struct graph_line *line, const GArray *ends)
{
	return line->ends && line->ends->len - line->reached == ends->len &&
	       memcmp(&g_array_index(line->ends, guint, line->reached), ends->data,
		      ends->len * sizeof(guint)) == 0;
}

/* Draws a horizontal line between the outermost of the columns whose bits are set in `joined`. */
static void connect_columns(guint8 *cells, guint64 joined)
{
	for (int c = 0; c < GRAPH_MAX_LINES; c++) {
		guint8 across = 0;
		if (joined & ((1ULL << c) - 1))
			across |= GRAPH_LEFT;
		if (joined >> (c + 1))
			across |= GRAPH_RIGHT;
		if (joined >> c & 1)
			cells[c] |= across;
		else if (across == (GRAPH_LEFT | GRAPH_RIGHT))
			cells[c] |= cells[c] ? GRAPH_UNDER : across;
	}
}

/* Extends every line into row `at`. Returns a bit for each column whose line leads to its task. */
static guint64 extend_lines(struct layout_builder *builder, guint at)
{
	struct graph_row *row = &builder->layout->rows[at];
	guint64 joined = 0;

	for (int c = 0; c < GRAPH_MAX_LINES; c++) {
		struct graph_line *line = &builder->lines[c];
		if (!line->ends)
			continue;
		if (plan_index(line->ends, line->reached) == at) {
			joined |= 1ULL << c;
			if (++line->reached == line->ends->len)
				g_clear_pointer(&line->ends, g_array_unref);
		}
		row->cells[c] = GRAPH_UP;
		if (line->ends)
			row->cells[c] |= GRAPH_DOWN;
	}
	return joined;
}

/*
 * Chooses the column of a task's mark. It prefers a column whose line has just ended. Otherwise it
 * takes the first free one, but not the one below the previous task, since the task would seem to
 * depend on that. No line ever uses the last column, so there is always a choice.
 */
static int choose_column(const struct layout_builder *builder, const struct graph_row *row)
{
	int above = -1;
	int column = GRAPH_MAX_LINES - 1;

	if (row > builder->layout->rows && !row[-1].joins)
		above = row[-1].column;
	for (int c = GRAPH_MAX_LINES - 1; c >= 0; c--) {
		if (builder->lines[c].ends)
			continue;
		const bool line_ended_here = row->cells[c] != 0;
		const bool line_ended_at_choice = row->cells[column] != 0;
		if (line_ended_here || (!line_ended_at_choice && c != above))
			column = c;
	}
	return column;
}

static void start_line(struct layout_builder *builder, struct graph_row *row)
{
	g_autoptr(GArray) ends = ends_of(builder, row->place);
	int same = 0;

	if (!ends->len)
		return;
	while (same < GRAPH_MAX_LINES && !has_ends(&builder->lines[same], ends))
		same++;
	row->joins = same < GRAPH_MAX_LINES;
	if (row->joins) {
		for (int c = 0; c < GRAPH_MAX_LINES; c++)
			row->join[c] = builder->lines[c].ends ? GRAPH_UP | GRAPH_DOWN : 0;
		row->join[row->column] = GRAPH_UP;
		connect_columns(row->join, 1ULL << same | 1ULL << row->column);
	} else if (row->column < GRAPH_MAX_LINES - 1) {
		builder->lines[row->column] = (struct graph_line){ g_steal_pointer(&ends) };
		row->cells[row->column] |= GRAPH_DOWN;
	} else {
		builder->layout->partial = true;
	}
}

struct graph_layout *graph_layout_of(const struct graph_node *nodes, guint count)
{
	g_autofree guint *row_of = g_new0(guint, count);
	struct layout_builder builder = { nodes, g_new0(struct graph_layout, 1), row_of };

	builder.layout->count = (int)count;
	builder.layout->rows = g_new0(struct graph_row, count);
	for (guint place = 0; place < count; place++)
		place_task(&builder, place);
	for (guint at = 0; at < count; at++) {
		struct graph_row *row = &builder.layout->rows[at];
		const guint64 joined = extend_lines(&builder, at);
		row->column = choose_column(&builder, row);
		connect_columns(row->cells, joined | 1ULL << row->column);
		start_line(&builder, row);
		builder.layout->columns = MAX(builder.layout->columns, row->column + 1);
	}
	return builder.layout;
}

struct graph_layout *graph_layout_new(const struct plan *plan)
{
	g_autofree struct graph_node *nodes = g_new0(struct graph_node, plan->count);

	for (guint place = 0; place < plan->count; place++)
		nodes[place] = (struct graph_node){ plan->tasks[place].deps,
						    plan->tasks[place].dependents };
	return graph_layout_of(nodes, plan->count);
}

void graph_layout_free(struct graph_layout *layout)
{
	if (layout)
		g_free(layout->rows);
	g_free(layout);
}

static void append_cell(GString *text, guint8 cell)
{
	/* Both are indexed by the sides that a cell's lines reach. */
	static const wchar_t ascii[] = L" |||-'.+-'.+-+++";
	static const wchar_t unicode[] = L" │││─╯╮┤─╰╭├─┴┬┼";
	const wchar_t *set = theme_is_unicode() ? unicode : ascii;

	g_string_append_unichar(
		text, (gunichar)set[cell & (GRAPH_UP | GRAPH_DOWN | GRAPH_LEFT | GRAPH_RIGHT)]);
}

char *graph_layout_text(const struct graph_layout *layout, const struct graph_row *row,
			enum graph_part part, int room)
{
	const bool in_join = row->joins && (part == GRAPH_JOIN || part == GRAPH_BELOW);
	const guint8 *cells = in_join ? row->join : row->cells;
	g_autoptr(GString) text = g_string_new(NULL);
	int from = 0, to = layout->columns;

	if (part == GRAPH_AFTER)
		from = row->column;
	if (part == GRAPH_BEFORE)
		to = row->column;

	for (int c = from; c < to; c++) {
		guint8 cell = cells[c];
		if (part == GRAPH_BELOW)
			cell &= GRAPH_DOWN;
		if (part != GRAPH_AFTER || c > from)
			append_cell(text, cell);
		const bool goes_right = cell & (GRAPH_RIGHT | GRAPH_UNDER);
		if (2 * layout->columns <= room || c == layout->columns - 1)
			append_cell(text, goes_right ? GRAPH_RIGHT : 0);
	}
	return text_steal(&text);
}
