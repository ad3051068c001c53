#include "tui/plan/graph_layout.h"

#include "base/text.h"
#include "tui/term/theme.h"

/* A line that runs down to the rows in `ends`. It has passed the first `reached` of them. */
struct rail_line {
	GArray *ends;
	guint reached;
};

struct rail_layout {
	const struct plan *plan;
	struct rails *rails;
	guint *row_of; /* for each task, its row plus one, or 0 until it has one */
	guint count;
	struct rail_line lines[RAILS_MAX];
};

static void place_task(struct rail_layout *l, guint place)
{
	const GArray *deps = l->plan->tasks[place].deps;

	if (l->row_of[place])
		return;
	for (guint i = 0; i < deps->len; i++)
		place_task(l, plan_index(deps, i));
	l->rails->rows[l->count].place = place;
	l->row_of[place] = ++l->count;
}

static int compare_rows(const void *left, const void *right)
{
	return (int)*(const guint *)left - (int)*(const guint *)right;
}

static GArray *ends_of(const struct rail_layout *l, guint place)
{
	const GArray *dependents = l->plan->tasks[place].dependents;
	GArray *ends = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < dependents->len; i++)
		g_array_append_vals(ends, &(guint){ l->row_of[plan_index(dependents, i)] - 1 }, 1);
	g_array_sort(ends, compare_rows);
	return ends;
}

static bool has_ends(const struct rail_line *line, const GArray *ends)
{
	return line->ends && line->ends->len - line->reached == ends->len &&
	       memcmp(&g_array_index(line->ends, guint, line->reached), ends->data,
		      ends->len * sizeof(guint)) == 0;
}

/* Draws a horizontal line between the outermost of the columns whose bits are set in `joined`. */
static void connect_columns(guint8 *cells, guint64 joined)
{
	for (int c = 0; c < RAILS_MAX; c++) {
		guint8 across = 0;
		if (joined & ((1ULL << c) - 1))
			across |= RAIL_LEFT;
		if (joined >> (c + 1))
			across |= RAIL_RIGHT;
		if (joined >> c & 1)
			cells[c] |= across;
		else if (across == (RAIL_LEFT | RAIL_RIGHT))
			cells[c] |= cells[c] ? RAIL_UNDER : across;
	}
}

/* Extends every line into row `at`. Returns a bit for each column whose line leads to its task. */
static guint64 extend_lines(struct rail_layout *l, guint at)
{
	struct rail_row *row = &l->rails->rows[at];
	guint64 joined = 0;

	for (int c = 0; c < RAILS_MAX; c++) {
		struct rail_line *line = &l->lines[c];
		if (!line->ends)
			continue;
		if (plan_index(line->ends, line->reached) == at) {
			joined |= 1ULL << c;
			if (++line->reached == line->ends->len)
				g_clear_pointer(&line->ends, g_array_unref);
		}
		row->cells[c] = RAIL_UP;
		if (line->ends)
			row->cells[c] |= RAIL_DOWN;
	}
	return joined;
}

/*
 * Chooses the column of a task's mark. It prefers a column whose line has just ended. Otherwise it
 * takes the first free one, but not the one below the previous task, since the task would seem to
 * depend on that. No line ever uses the last column, so there is always a choice.
 */
static int choose_column(const struct rail_layout *l, const struct rail_row *row)
{
	int above = -1;
	int column = RAILS_MAX - 1;

	if (row > l->rails->rows && !row[-1].joins)
		above = row[-1].column;
	for (int c = RAILS_MAX - 1; c >= 0; c--) {
		if (l->lines[c].ends)
			continue;
		const bool line_ended_here = row->cells[c] != 0;
		const bool line_ended_at_choice = row->cells[column] != 0;
		if (line_ended_here || (!line_ended_at_choice && c != above))
			column = c;
	}
	return column;
}

static void start_line(struct rail_layout *l, struct rail_row *row)
{
	g_autoptr(GArray) ends = ends_of(l, row->place);
	int same = 0;

	if (!ends->len)
		return;
	while (same < RAILS_MAX && !has_ends(&l->lines[same], ends))
		same++;
	row->joins = same < RAILS_MAX;
	if (row->joins) {
		for (int c = 0; c < RAILS_MAX; c++)
			row->join[c] = l->lines[c].ends ? RAIL_UP | RAIL_DOWN : 0;
		row->join[row->column] = RAIL_UP;
		connect_columns(row->join, 1ULL << same | 1ULL << row->column);
	} else if (row->column < RAILS_MAX - 1) {
		l->lines[row->column] = (struct rail_line){ g_steal_pointer(&ends) };
		row->cells[row->column] |= RAIL_DOWN;
	} else {
		l->rails->partial = true;
	}
}

struct rails *rails_new(const struct plan *plan)
{
	g_autofree guint *row_of = g_new0(guint, plan->count);
	struct rail_layout l = { plan, g_new0(struct rails, 1), row_of };

	l.rails->rows = g_new0(struct rail_row, plan->count);
	for (guint place = 0; place < plan->count; place++)
		place_task(&l, place);
	for (guint at = 0; at < plan->count; at++) {
		struct rail_row *row = &l.rails->rows[at];
		const guint64 joined = extend_lines(&l, at);
		row->column = choose_column(&l, row);
		connect_columns(row->cells, joined | 1ULL << row->column);
		start_line(&l, row);
		l.rails->columns = MAX(l.rails->columns, row->column + 1);
	}
	return l.rails;
}

void rails_free(struct rails *rails)
{
	if (rails)
		g_free(rails->rows);
	g_free(rails);
}

static void append_cell(GString *text, guint8 cell)
{
	/* Both are indexed by the sides that a cell's lines reach. */
	static const wchar_t ascii[] = L" |||-'.+-'.+-+++";
	static const wchar_t unicode[] = L" │││─╯╮┤─╰╭├─┴┬┼";
	const wchar_t *set = theme_is_unicode() ? unicode : ascii;

	g_string_append_unichar(
		text, (gunichar)set[cell & (RAIL_UP | RAIL_DOWN | RAIL_LEFT | RAIL_RIGHT)]);
}

char *rails_text(const struct rails *rails, const struct rail_row *row, enum rail_part part,
		 int room)
{
	const bool in_join = row->joins && (part == RAIL_JOIN || part == RAIL_BELOW);
	const guint8 *cells = in_join ? row->join : row->cells;
	g_autoptr(GString) text = g_string_new(NULL);
	int from = 0, to = rails->columns;

	if (part == RAIL_AFTER)
		from = row->column;
	if (part == RAIL_BEFORE)
		to = row->column;

	for (int c = from; c < to; c++) {
		guint8 cell = cells[c];
		if (part == RAIL_BELOW)
			cell &= RAIL_DOWN;
		if (part != RAIL_AFTER || c > from)
			append_cell(text, cell);
		const bool goes_right = cell & (RAIL_RIGHT | RAIL_UNDER);
		if (2 * rails->columns <= room || c == rails->columns - 1)
			append_cell(text, goes_right ? RAIL_RIGHT : 0);
	}
	return text_steal(&text);
}
