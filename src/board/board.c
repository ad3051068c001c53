#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

#define ID_CHUNK 4096
#define MAX_PATCHES (1 << 20)

static void change_free(void *data)
{
	struct change *change = data;

	g_free(change->id);
	g_free(change->member);
	g_free(change->before);
	g_free(change->after);
	g_free(change);
}

struct board *rows_new_board(size_t rows)
{
	struct board *board = g_new(struct board, 1);

	*board = (struct board){
		.refs = 1,
		.texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.header = g_string_new(NULL),
		.rows = g_array_sized_new(FALSE, FALSE, sizeof(struct row), (guint)rows + 1),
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
	for (guint i = 0; i < board->rows->len; i++)
		task_unref(row_at(board, i)->task);
	g_ptr_array_unref(board->texts);
	g_string_free(board->header, TRUE);
	g_array_unref(board->rows);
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
	void *place = g_hash_table_lookup(board->index, id);

	return (gssize)GPOINTER_TO_SIZE(place ? place : g_hash_table_lookup(board->added, id)) - 1;
}

/* The row with exactly this id, even if it is removed; or NULL. */
static struct row *find_row(const struct board *board, const char *id)
{
	const gssize place = board_position(board, id);

	return place < 0 ? NULL : row_at(board, (size_t)place);
}

struct board *board_new(void)
{
	static const char empty[] = "{\n  \"version\": " G_STRINGIFY(
		BOARD_VERSION) ",\n  \"nextId\": 1,\n"
			       "  \"updatedAt\": null,\n  \"tasks\": []\n}\n";
	g_autoptr(GBytes) text = g_bytes_new_static(empty, strlen(empty));

	return board_parse(text, NULL);
}

static void add_to_table(void *key, void *value, void *table)
{
	g_hash_table_insert(table, key, value);
}

struct board *board_fork(const struct board *board)
{
	struct board *fork = rows_new_board(board->rows->len);

	for (guint i = 0; i < board->texts->len; i++)
		g_ptr_array_add(fork->texts, g_bytes_ref(board->texts->pdata[i]));
	for (guint i = 0; i + 1 < board->notices->len; i++)
		g_ptr_array_insert(fork->notices, (int)i, g_strdup(board->notices->pdata[i]));
	g_array_set_size(fork->rows, board->rows->len);
	for (guint i = 0; i < board->rows->len; i++) {
		const struct row *row = row_at(board, i);
		*row_at(fork, i) = (struct row){ row->text,	      row->gist,   row->gap,
						 task_ref(row->task), row->before, row->outline };
	}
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
	for (guint i = 0; i < board->rows->len; i++)
		if (!row_at(board, i)->text.start || row_at(board, i)->before)
			return NULL;
	return board_fork(board);
}

void board_inherit(struct board *board, const struct board *older)
{
	for (guint i = 0; older && i < older->rows->len; i++) {
		const struct row *old = row_at(older, i);
		const struct task *task = old->task;
		struct row *row = task ? find_row(board, old->gist.id) : NULL;
		if (row && !row->task && span_same(row->text, old->text))
			row->task = task_ref(task);
	}
}

size_t board_rows(const struct board *board)
{
	return board->rows->len;
}

static const struct task *task_of(struct row *row)
{
	if (!row || !row->gist.id || !row->text.start)
		return NULL;

	const struct task *known = row->task;
	if (known)
		return known;
	const struct task *task = task_read(row->text, row->gist.id);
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
	struct row *row = id ? find_row(board, id) : NULL;
	g_autofree char *normal = row || !id ? NULL : id_normal(id, 'T');

	return task_of(normal ? find_row(board, normal) : row);
}

const struct task *board_require(const struct board *board, const char *id, GError **err)
{
	const struct task *task = board_find(board, id);
	g_autofree char *normal = task ? NULL : id_normal(text_or(id, ""), 'T');

	return task ? task
		    : fail_null(err, ERR_FAILED, "there is no task %s on this board", normal);
}

struct span board_row_text(const struct board *board, const char *id)
{
	const struct row *row = find_row(board, id);

	return row ? row->text : span_of(NULL);
}

struct span board_text_at(const struct board *board, size_t row)
{
	return row_at(board, row)->text;
}

const char *board_id_at(const struct board *board, size_t row)
{
	return row_at(board, row)->gist.id;
}

const char *const *board_notices(const struct board *board)
{
	return (const char *const *)board->notices->pdata;
}

const char *board_read_only(const struct board *board)
{
	return board->read_only;
}

struct span board_member_text(const struct board *board, const char *name)
{
	return span_get(span_of_string(board->header), name);
}

cJSON *board_member(const struct board *board, const char *name)
{
	const struct span text = board_member_text(board, name);

	return text.start ? json_parse(text, NULL) : NULL;
}

static void record(struct board *board, const struct change *what, struct span before,
		   struct span after)
{
	struct change *change =
		g_hash_table_lookup(board->changed, what->id ? what->id : what->member);

	if (!change) {
		change = g_new(struct change, 1);
		*change = (struct change){ g_strdup(what->id), g_strdup(what->member),
					   g_strndup(before.start, before.len), NULL };
		g_ptr_array_add(board->changes, change);
		g_hash_table_insert(board->changed, change->id ? change->id : change->member,
				    change);
	}
	text_take(&change->after, g_strndup(after.start, after.len));
}

void board_put_row(struct board *board, const char *id, struct span text)
{
	if (span_same(board_row_text(board, id), text))
		return;
	if (!find_row(board, id)) {
		g_array_append_vals(board->rows, &(struct row){ 0 }, 1);
		board_adopt_row(board, board->rows->len - 1, id);
	}

	struct row *row = find_row(board, id);
	char *copy = g_strndup(text.start, text.len);
	record(board, &(struct change){ .id = (char *)row->gist.id }, row->text, text);
	if (copy)
		g_ptr_array_add(board->texts, g_bytes_new_take(copy, text.len));
	board->patches += text.len;
	row->text = span_of(copy);
	row->gap = NULL;
	task_unref(atomic_exchange(&row->task, NULL));
	if (copy)
		rows_skim(board, row);
	board_raise_last_number(board, id_number(span_of(row->gist.id), 'T'));
}

void board_save_before(struct board *board, const char *id, size_t row)
{
	find_row(board, id)->before = (guint)row + 1;
}

void board_adopt_row(struct board *board, size_t row, const char *id)
{
	char *own = g_string_chunk_insert(board->ids, id);

	row_at(board, row)->gist.id = own;
	g_hash_table_insert(board->added, own, GSIZE_TO_POINTER(row + 1));
}

void board_put_member_text(struct board *board, const char *name, struct span text)
{
	const struct span before = board_member_text(board, name);

	if (span_same(before, text))
		return;
	record(board, &(struct change){ .member = (char *)name }, before, text);
	span_set(board->header, name, text, board_indent(board, 1));
}

void board_put_member(struct board *board, const char *name, const cJSON *value)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const bool none = !value || (cJSON_IsArray(value) && !value->child);

	json_append_pretty(text, value, board_indent(board, 1));
	board_put_member_text(board, name, none ? span_of(NULL) : span_of_string(text));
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
