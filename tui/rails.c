#include "tui/rails.h"

#include "base/text.h"
#include "tui/theme.h"

/* A line that runs down to these rows, of which it has reached the first `reached`. */
struct line {
	GArray *ends;
	guint reached;
};

struct layout {
	const struct plan *plan;
	struct rails *rails;
	guint *row_of; /* by place, plus one */
	guint count;
	struct line lines[RAILS_MAX];
};

static void place_task(struct layout *l, guint place)
{
	const GArray *needs = l->plan->tasks[place].needs;

	if (l->row_of[place])
		return;
	for (guint i = 0; i < needs->len; i++)
		place_task(l, plan_place(needs, i));
	l->rails->rows[l->count].place = place;
	l->row_of[place] = ++l->count;
}

static int by_value(const void *left, const void *right)
{
	return (int)*(const guint *)left - (int)*(const guint *)right;
}

static GArray *ends_of(const struct layout *l, guint place)
{
	const GArray *feeds = l->plan->tasks[place].feeds;
	GArray *ends = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < feeds->len; i++)
		g_array_append_vals(ends, &(guint){ l->row_of[plan_place(feeds, i)] - 1 }, 1);
	g_array_sort(ends, by_value);
	return ends;
}

static bool has_ends(const struct line *line, const GArray *ends)
{
	return line->ends && line->ends->len - line->reached == ends->len &&
	       memcmp(&g_array_index(line->ends, guint, line->reached), ends->data,
		      ends->len * sizeof(guint)) == 0;
}

/* Draws across between the outermost of the columns in `joined`. */
static void bridge(guint8 *cells, guint64 joined)
{
	for (int c = 0; c < RAILS_MAX; c++) {
		const guint8 across = (joined & ((1ULL << c) - 1) ? RAIL_LEFT : 0) |
				      (joined >> (c + 1) ? RAIL_RIGHT : 0);
		if (joined >> c & 1)
			cells[c] |= across;
		else if (across == (RAIL_LEFT | RAIL_RIGHT))
			cells[c] |= cells[c] ? RAIL_UNDER : across;
	}
}

/* Returns the columns whose lines lead to this row. */
static guint64 arrive(struct layout *l, guint at)
{
	struct rail_row *row = &l->rails->rows[at];
	guint64 joined = 0;

	for (int c = 0; c < RAILS_MAX; c++) {
		struct line *line = &l->lines[c];
		if (!line->ends)
			continue;
		if (plan_place(line->ends, line->reached) == at) {
			joined |= 1ULL << c;
			if (++line->reached == line->ends->len)
				g_clear_pointer(&line->ends, g_array_unref);
		}
		row->cells[c] = RAIL_UP | (line->ends ? RAIL_DOWN : 0);
	}
	return joined;
}

/*
 * Where a line has just ended, else the first that is free, but not right below a task that it
 * would then seem to follow. The last is always kept free.
 */
static int choose_column(const struct layout *l, const struct rail_row *row)
{
	const int above = row > l->rails->rows && !row[-1].joins ? row[-1].column : -1;
	int column = RAILS_MAX - 1;

	for (int c = RAILS_MAX - 1; c >= 0; c--)
		if (!l->lines[c].ends && (row->cells[c] || (!row->cells[column] && c != above)))
			column = c;
	return column;
}

static void depart(struct layout *l, struct rail_row *row)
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
		bridge(row->join, 1ULL << same | 1ULL << row->column);
	} else if (row->column < RAILS_MAX - 1) {
		l->lines[row->column] = (struct line){ g_steal_pointer(&ends) };
		row->cells[row->column] |= RAIL_DOWN;
	} else {
		l->rails->partial = true;
	}
}

struct rails *rails_new(const struct plan *plan)
{
	g_autofree guint *row_of = g_new0(guint, plan->count);
	struct layout l = { plan, g_new0(struct rails, 1), row_of };

	l.rails->rows = g_new0(struct rail_row, plan->count);
	for (guint place = 0; place < plan->count; place++)
		place_task(&l, place);
	for (guint at = 0; at < plan->count; at++) {
		struct rail_row *row = &l.rails->rows[at];
		const guint64 joined = arrive(&l, at);
		row->column = choose_column(&l, row);
		bridge(row->cells, joined | 1ULL << row->column);
		depart(&l, row);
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
	static const wchar_t *const sets[] = { L" |||-'.+-'.+-+++", L" │││─╯╮┤─╰╭├─┴┬┼" };

	g_string_append_unichar(text, (gunichar)sets[theme_is_unicode()][cell & (RAIL_UNDER - 1)]);
}

char *rails_text(const struct rails *rails, const struct rail_row *row, enum rail_part part,
		 int room)
{
	const guint8 *cells = part >= RAIL_JOIN && row->joins ? row->join : row->cells;
	const int from = part == RAIL_AFTER ? row->column : 0;
	const int to = part == RAIL_BEFORE ? row->column : rails->columns;
	g_autoptr(GString) text = g_string_new(NULL);

	for (int c = from; c < to; c++) {
		const guint8 cell = part != RAIL_BELOW ? cells[c] : cells[c] & RAIL_DOWN;
		if (part != RAIL_AFTER || c > from)
			append_cell(text, cell);
		if (2 * rails->columns <= room || c == rails->columns - 1)
			append_cell(text, cell & (RAIL_RIGHT | RAIL_UNDER) ? RAIL_RIGHT : 0);
	}
	return text_steal(&text);
}
