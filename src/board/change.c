/* The unchecked changes of board.h. Each is recorded, so that it can be undone. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

/*
 * Records a change to the row `id` or, if that is NULL, to `member`. Several changes to one of them
 * count as one, which keeps the earliest `before`. The change takes a member's `after`, and borrows
 * a row's from the board.
 */
static void record_change(struct board *board, const char *id, const char *member,
			  struct span before, char *after)
{
	struct change *change = g_hash_table_lookup(board->changed, id ? id : member);

	if (!change) {
		change = g_new(struct change, 1);
		*change = (struct change){
			.id = g_strdup(id),
			.member = g_strdup(member),
			.before = g_strndup(before.start, before.len),
		};
		g_ptr_array_add(board->changes, change);
		g_hash_table_insert(board->changed, id ? change->id : change->member, change);
	}
	if (member)
		g_free(change->after);
	change->after = after;
}

void board_put_row(struct board *board, const char *id, struct span text)
{
	if (span_same(board_row_text(board, id), text))
		return;
	if (!row_find(board, id)) {
		g_array_append_vals(board->rows, &(struct row){ 0 }, 1);
		board_adopt_row(board, board->rows->len - 1, id);
	}

	struct row *row = row_find(board, id);
	char *copy = g_strndup(text.start, text.len);
	record_change(board, row->summary.id, NULL, row->text, copy);
	if (copy)
		g_ptr_array_add(board->texts, g_bytes_new_take(copy, text.len));
	board->patches += text.len;
	row->text = span_of(copy);
	row->gap = NULL;
	task_unref(atomic_exchange(&row->task, NULL));
	if (copy)
		rows_skim(board, row);
	board_raise_last_number(board, id_number(span_of(row->summary.id), 'T'));
}

void board_forget_task(struct board *board, size_t row)
{
	task_unref(atomic_exchange(&row_at(board, row)->task, NULL));
}

void board_save_before(struct board *board, const char *id, size_t row)
{
	row_find(board, id)->before = (guint)row + 1;
}

void board_adopt_row(struct board *board, size_t row, const char *id)
{
	char *own = g_string_chunk_insert(board->ids, id);

	row_at(board, row)->summary.id = own;
	g_hash_table_insert(board->added, own, GSIZE_TO_POINTER(row + 1));
}

void board_put_member_text(struct board *board, const char *name, struct span text)
{
	const struct span before = board_member_text(board, name);

	if (span_same(before, text))
		return;
	record_change(board, NULL, name, before, g_strndup(text.start, text.len));
	span_set(board->header, name, text, board_indent(board, 1));
}

void board_put_member(struct board *board, const char *name, const cJSON *value)
{
	if (!value || (cJSON_IsArray(value) && !value->child)) {
		board_put_member_text(board, name, span_of(NULL));
		return;
	}
	g_autoptr(GString) text = g_string_new(NULL);
	json_append_pretty(text, value, board_indent(board, 1));
	board_put_member_text(board, name, span_of_string(text));
}
