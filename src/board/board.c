/* The lifetime of a board, and reading from it. parse.c makes one, and change.c changes one. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

#define ID_CHUNK 4096
#define MAX_PATCHES (1 << 20)

static void change_free(void *data)
{
	struct change *change = data;

	if (change->member)
		g_free(change->after);
	g_free(change->id);
	g_free(change->member);
	g_free(change->before);
	g_free(change);
}

struct board *rows_new_board(void)
{
	struct board *board = g_new(struct board, 1);

	*board = (struct board){
		.refs = 1,
		.texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.header = g_string_new(NULL),
		.blocks = row_blocks_new(),
		.ids = g_string_chunk_new(ID_CHUNK),
		.added = g_hash_table_new(g_str_hash, g_str_equal),
		.notices = g_ptr_array_new_with_free_func(g_free),
		.changes = g_ptr_array_new_with_free_func(change_free),
		.changed = g_hash_table_new(g_str_hash, g_str_equal),
	};
	g_ptr_array_add(board->notices, NULL);
	g_ptr_array_add(
		board->texts,
		g_bytes_new_with_free_func("", 0, (GDestroyNotify)g_string_chunk_free, board->ids));
	return board;
}

const struct board *board_ref(const struct board *board)
{
	if (board)
		atomic_fetch_add(&((struct board *)board)->refs, 1);
	return board;
}

void board_unref(const struct board *shared)
{
	struct board *board = (struct board *)shared;

	if (!board || atomic_fetch_sub(&board->refs, 1) > 1)
		return;
	g_ptr_array_unref(board->blocks);
	g_ptr_array_unref(board->texts);
	g_bytes_unref(board->block);
	g_string_free(board->header, TRUE);
	g_hash_table_unref(board->added);
	g_hash_table_unref(board->index);
	g_ptr_array_unref(board->notices);
	g_ptr_array_unref(board->changes);
	g_hash_table_unref(board->changed);
	g_free(board->read_only);
	g_free(board);
}

gssize board_position(const struct board *board, const char *id)
{
	void *found = g_hash_table_lookup(board->index, id);

	if (!found)
		found = g_hash_table_lookup(board->added, id);
	return (gssize)GPOINTER_TO_SIZE(found) - 1;
}

static void add_to_table(void *key, void *value, void *table)
{
	g_hash_table_insert(table, key, value);
}

struct board *board_fork(const struct board *board)
{
	struct board *fork = rows_new_board();

	for (guint i = 0; i < board->texts->len; i++)
		if (board->texts->pdata[i])
			g_ptr_array_add(fork->texts, g_bytes_ref(board->texts->pdata[i]));
	for (guint i = 0; i + 1 < board->notices->len; i++)
		g_ptr_array_insert(fork->notices, (int)i, g_strdup(board->notices->pdata[i]));
	rows_share(fork, board);
	fork->index = g_hash_table_ref(board->index);
	g_hash_table_foreach(board->added, add_to_table, fork->added);
	g_string_assign(fork->header, board->header->str);
	fork->patches = board->patches + ID_CHUNK;
	fork->read_only = g_strdup(board->read_only);
	fork->last_number = board->last_number;
	fork->last_order = board->last_order;
	fork->layout = board->layout;
	memcpy(fork->status_spelling, board->status_spelling, sizeof(fork->status_spelling));
	memcpy(fork->priority_spelling, board->priority_spelling, sizeof(fork->priority_spelling));
	return fork;
}

struct board *board_as_saved(const struct board *board)
{
	if (*board_notices(board) || board->patches > MAX_PATCHES)
		return NULL;
	for (guint i = 0; i < board->row_count; i++)
		if (!row_at(board, i)->text.start || row_at(board, i)->before)
			return NULL;
	return board_fork(board);
}

void board_inherit(struct board *board, const struct board *older)
{
	for (guint i = 0; older && i < older->row_count; i++) {
		const struct row *old = row_at(older, i);
		const struct task *task = old->task;
		if (!task)
			continue;
		struct row *row = row_find(board, old->summary.id);
		if (row && !row->task && span_same(row->text, old->text))
			row->task = task_ref(task);
	}
}

size_t board_rows(const struct board *board)
{
	return board->row_count;
}

/* Parses the row on first use. If two threads do so at once, the first task is kept. */
static const struct task *task_of(struct row *row)
{
	if (!row || !row->summary.id || !row->text.start)
		return NULL;

	const struct task *known = row->task;
	if (known)
		return known;
	const struct task *task = task_read(row->text, row->summary.id);
	if (atomic_compare_exchange_strong(&row->task, &known, task))
		return task;
	task_unref(task);
	return known;
}

const struct task *board_at(const struct board *board, size_t row)
{
	return task_of(row_at(board, row));
}

const struct task *board_find(const struct board *board, const char *id)
{
	if (!id)
		return NULL;
	struct row *row = row_find(board, id);
	if (row)
		return task_of(row);

	g_autofree char *normal = id_normal(id, 'T');
	return task_of(row_find(board, normal));
}

const struct task *board_find_by_former_id(const struct board *board, const char *id)
{
	g_autofree char *normal = id_normal(id, 'T');
	const struct task *found = NULL;

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (!summary || !summary->has_former_ids)
			continue;

		const struct task *task = board_at(board, row);
		if (!g_strv_contains(text_list(task->former_ids), normal))
			continue;
		if (found)
			return NULL;
		found = task;
	}
	return found;
}

const struct task *board_require(const struct board *board, const char *id, GError **err)
{
	const struct task *task = board_find(board, id);

	if (task)
		return task;
	g_autofree char *normal = id_normal(text_or(id, ""), 'T');
	const struct task *renumbered = board_find_by_former_id(board, normal);
	if (renumbered)
		return fail_null(err, ERR_FAILED,
				 "there is no task %s on this board; %s once had that id", normal,
				 renumbered->id);
	return fail_null(err, ERR_FAILED, "there is no task %s on this board", normal);
}

struct span board_row_text(const struct board *board, const char *id)
{
	const struct row *row = row_find(board, id);

	return row ? row->text : span_of(NULL);
}

struct span board_text_at(const struct board *board, size_t row)
{
	return row_at(board, row)->text;
}

const char *board_id_at(const struct board *board, size_t row)
{
	return row_at(board, row)->summary.id;
}

const char *const *board_notices(const struct board *board)
{
	return (const char *const *)board->notices->pdata;
}

const char *board_read_only(const struct board *board)
{
	return board->read_only;
}

struct span board_header(const struct board *board)
{
	return span_of_string(board->header);
}

struct span board_member_text(const struct board *board, const char *name)
{
	return span_get(board_header(board), name);
}

cJSON *board_member(const struct board *board, const char *name)
{
	const struct span text = board_member_text(board, name);

	if (!text.start)
		return NULL;
	return json_parse(text, NULL);
}

gint64 board_last_number(const struct board *board)
{
	return board->last_number;
}

void board_raise_last_number(struct board *board, gint64 number)
{
	board->last_number = MAX(board->last_number, number);
}

double board_last_order(const struct board *board)
{
	return board->last_order;
}

struct span board_status_spelling(const struct board *board, enum status status)
{
	return board->status_spelling[status];
}

struct span board_priority_spelling(const struct board *board, enum priority priority)
{
	return board->priority_spelling[priority];
}

const char *board_indent(const struct board *board, int depth)
{
	return board->layout.indents[depth];
}

const GPtrArray *board_changes(const struct board *board)
{
	return board->changes;
}
