/* The unchecked changes of board.h. Each is recorded, so that it can be undone. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

#define MANY_CHANGES 100
#define TEXT_BLOCK (64 << 10)

/* What `board->changes` holds. */
struct own_change {
	struct change change;
	/* The places in `texts` of the last two texts that were put in the row, or 0. */
	guint text_place, earlier_place;
};

/*
 * Records a change to the row `id` or, if that is NULL, to `member`. Several changes to one of them
 * count as one, which keeps the earliest `before`. The change takes a member's `after`, and borrows
 * a row's from the board.
 */
static struct own_change *record_change(struct board *board, const char *id, const char *member,
					struct span before, char *after)
{
	struct own_change *own = g_hash_table_lookup(board->changed, text_or(id, member));

	if (!own) {
		own = g_new0(struct own_change, 1);
		own->change = (struct change){
			.id = g_strdup(id),
			.member = g_strdup(member),
			.before = g_strndup(before.start, before.len),
		};
		g_ptr_array_add(board->changes, own);
		g_hash_table_insert(board->changed, id ? own->change.id : own->change.member, own);
	}
	if (member)
		g_free(own->change.after);
	own->change.after = after;
	return own;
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

	gssize position = board_position(board, id);
	if (position < 0) {
		position = (gssize)board->row_count;
		rows_append(board);
		board_adopt_row(board, (size_t)position, id);
	}

	struct row *row = row_to_change(board, (size_t)position);
	char *copy = NULL;
	guint place = 0;
	if (text.start) {
		GBytes *bytes = copy_text(board, text);
		copy = (char *)g_bytes_get_data(bytes, NULL);
		place = board->texts->len;
		g_ptr_array_add(board->texts, bytes);
	}

	struct own_change *change = record_change(board, row->summary.id, NULL, row->text, copy);
	change->earlier_place = change->text_place;
	change->text_place = place;
	board->patches += text.len;
	row->text = span_of(copy);
	row->gap = NULL;
	task_unref(atomic_exchange(&row->task, NULL));
	change->change.problem = copy ? rows_skim(board, row) : NULL;
	board_raise_last_number(board, id_number(span_of(row->summary.id), 'T'));
}

void board_forget_task(struct board *board, size_t row)
{
	task_unref(atomic_exchange(&row_to_change(board, row)->task, NULL));
}

void board_forget_earlier_text(struct board *board, size_t row)
{
	const struct own_change *change =
		g_hash_table_lookup(board->changed, board_id_at(board, row));

	if (!change || !change->earlier_place)
		return;
	board->put_keys = (struct key_cache){ 0 };
	g_bytes_unref(g_steal_pointer(&board->texts->pdata[change->earlier_place]));
}

void board_save_before(struct board *board, const char *id, size_t row)
{
	row_to_change(board, (size_t)board_position(board, id))->before = (guint)row + 1;
}

bool board_is_out_of_order(const struct board *board)
{
	for (size_t row = 0; row < board_rows(board); row++)
		if (row_at(board, row)->before)
			return true;
	return false;
}

void board_adopt_row(struct board *board, size_t row, const char *id)
{
	char *own = g_string_chunk_insert(board->ids, id);

	row_to_change(board, row)->summary.id = own;
	g_hash_table_insert(board->added, own, GSIZE_TO_POINTER(row + 1));
}

void board_put_member_text(struct board *board, const char *name, struct span text)
{
	const struct span before = board_member_text(board, name);

	if (span_same(before, text))
		return;

	struct change *change =
		&record_change(board, NULL, name, before, g_strndup(text.start, text.len))->change;
	struct scan scan = scan_of(span_of(text_or(change->after, "null")));
	/* In the file, a member is inside the board's object. */
	scan.depth = 1;
	scan_value(&scan);
	change->problem = scan.problem;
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
