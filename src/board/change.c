/* The unchecked changes of board.h. Each is recorded, so that it can be undone. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

#define MANY_CHANGES 100
#define TEXT_BLOCK (64 << 10)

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

/*
 * Returns a copy of the text with a NUL after it. The rows of a large change share blocks, which
 * are freed with their last row: a gap that one freed row leaves is too small for a longer one.
 */
static GBytes *copy_text(struct board *board, struct span text)
{
	if (board->changes->len < MANY_CHANGES || text.len >= TEXT_BLOCK / 16)
		return g_bytes_new_take(g_strndup(text.start, text.len), text.len);
	if (!board->block || board->block_used + text.len >= TEXT_BLOCK) {
		g_bytes_unref(board->block);
		board->block = g_bytes_new_take(g_malloc(TEXT_BLOCK), TEXT_BLOCK);
		board->block_used = 0;
	}

	const size_t offset = board->block_used;
	char *copy = (char *)g_bytes_get_data(board->block, NULL) + offset;
	memcpy(copy, text.start, text.len);
	copy[text.len] = '\0';
	board->block_used += text.len + 1;
	return g_bytes_new_from_bytes(board->block, offset, text.len);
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
	char *copy = NULL;
	row->earlier_place = row->text_place;
	row->text_place = 0;
	if (text.start) {
		GBytes *bytes = copy_text(board, text);
		copy = (char *)g_bytes_get_data(bytes, NULL);
		row->text_place = board->texts->len;
		g_ptr_array_add(board->texts, bytes);
	}
	record_change(board, row->summary.id, NULL, row->text, copy);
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

void board_forget_earlier_text(struct board *board, size_t row)
{
	const guint place = row_at(board, row)->earlier_place;

	if (!place)
		return;
	board->put_keys = (struct key_cache){ 0 };
	g_bytes_unref(g_steal_pointer(&board->texts->pdata[place]));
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
