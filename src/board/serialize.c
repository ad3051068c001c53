/* Turns a board into the text of a store. Adjacent unchanged rows stay one span of the old text. */
#include "board/rows.h"

#include "base/file.h"

static void add_part(GArray *parts, struct span part)
{
	g_array_append_val(parts, part);
}

static void add_row(GArray *parts, const struct board *board, const struct row *row)
{
	struct span *last = &g_array_index(parts, struct span, parts->len - 1);
	const struct span lead = board->layout.lead;

	if (row->gap == span_end(*last)) {
		last->len = (size_t)(span_end(row->text) - last->start);
	} else if (row->text.start) {
		add_part(parts, span_of(parts->len > 1 ? "," : ""));
		add_part(parts, lead.start ? lead : span_of(board_indent(board, 2)));
		add_part(parts, row->text);
	}
}

static int compare_before(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left;
	const struct row *b = *(const struct row *const *)right;

	if (a->before == b->before)
		return 0;
	return a->before < b->before ? -1 : 1;
}

static void add_rows(GArray *parts, const struct board *board)
{
	g_autoptr(GPtrArray) moved = g_ptr_array_new();
	guint next = 0;

	for (guint i = 0; i < board->row_count; i++)
		if (row_at(board, i)->before)
			g_ptr_array_add(moved, row_at(board, i));
	g_ptr_array_sort(moved, compare_before);
	for (guint i = 0; i < board->row_count; i++) {
		while (next < moved->len && ((struct row *)moved->pdata[next])->before <= i + 1)
			add_row(parts, board, moved->pdata[next++]);
		if (!row_at(board, i)->before)
			add_row(parts, board, row_at(board, i));
	}
	while (next < moved->len)
		add_row(parts, board, moved->pdata[next++]);
}

GArray *board_serialize(const struct board *board)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct span));
	const struct span header = span_of_string(board->header), tail = board->layout.tail;
	const char *inside = board_member_text(board, "tasks").start + 1;

	add_part(parts, (struct span){ header.start, (size_t)(inside - header.start) });
	add_rows(parts, board);
	if (parts->len > 1)
		add_part(parts, tail.start ? tail : span_of(board_indent(board, 1)));
	add_part(parts, (struct span){ inside, (size_t)(span_end(header) - inside) });
	return parts;
}
