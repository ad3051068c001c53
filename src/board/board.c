#include "board/board.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_NOTICES 100
#define MAX_INDENT 8

struct row {
	struct span text; /* none when removed */
	const char *id;	  /* NULL when set aside */
	const char *gap;  /* where the row before it ended in the same text, or NULL */
	_Atomic(const struct task *) task;
	guint before; /* 1 + the position that it is saved before, or 0 for its own */
	bool independent;
};

struct board {
	atomic_int refs;
	GPtrArray *texts; /* the GBytes that spans point into */
	GString *header;  /* the file with an empty list of tasks */
	GArray *rows;
	GStringChunk *ids;
	GHashTable *index; /* id -> 1 + row */
	GPtrArray *notices;
	char *read_only;
	gint64 last_number;
	double last_order;
	struct span status_spelling[STATUS_COUNT], priority_spelling[PRIORITY_COUNT];
	struct layout {
		char indents[4][3 + 3 * MAX_INDENT];
		struct span lead,
			tail; /* the white space before the first row and after the last */
	} layout;
	GPtrArray *changes;
	GHashTable *changed; /* id or member -> its change */
};

static struct row *row_at(const struct board *board, size_t row)
{
	return &g_array_index(board->rows, struct row, row);
}

static void change_free(void *data)
{
	struct change *change = data;

	g_free(change->id);
	g_free(change->member);
	g_free(change->before);
	g_free(change->after);
	g_free(change);
}

static struct board *board_alloc(size_t rows)
{
	struct board *board = g_new(struct board, 1);

	*board = (struct board){
		.refs = 1,
		.texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.header = g_string_new(NULL),
		.rows = g_array_sized_new(FALSE, FALSE, sizeof(struct row), (guint)rows + 1),
		.ids = g_string_chunk_new(4096),
		.index = g_hash_table_new(g_str_hash, g_str_equal),
		.notices = g_ptr_array_new_with_free_func(g_free),
		.changes = g_ptr_array_new_with_free_func(change_free),
		.changed = g_hash_table_new(g_str_hash, g_str_equal),
	};
	g_ptr_array_add(board->notices, NULL);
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
	g_string_chunk_free(board->ids);
	g_hash_table_unref(board->index);
	g_ptr_array_unref(board->notices);
	g_ptr_array_unref(board->changes);
	g_hash_table_unref(board->changed);
	g_free(board->read_only);
	g_free(board);
}

static struct row *find_row(const struct board *board, const char *id)
{
	const size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(board->index, id));

	return place ? row_at(board, place - 1) : NULL;
}

/* `id` must be in board->ids already. */
static void append_row(struct board *board, const struct row *row)
{
	g_array_append_vals(board->rows, row, 1);
	if (row->id)
		g_hash_table_insert(board->index, (char *)row->id,
				    GSIZE_TO_POINTER(board->rows->len));
}

struct parser {
	struct board *board;
	struct scan scan;
	const char *counted; /* lines were counted up to here */
	size_t line;
};

static void notice(struct parser *p, const char *at, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void notice(struct parser *p, const char *at, const char *format, ...)
{
	GPtrArray *notices = p->board->notices;
	va_list args;

	if (notices->len > MAX_NOTICES)
		return;
	for (; p->counted < at; p->counted++)
		p->line += *p->counted == '\n';
	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_insert(notices, (int)notices->len - 1,
			   g_strdup_printf("line %zu: %s", p->line, what));
}

/* The members that are needed of every row. */
struct head {
	struct span id, status, priority, order, depends_on;
};

static inline void keep(struct span *slot, struct span key, const char *name, struct span value)
{
	if (span_names(key, name) && (!slot->start || span_same(key, span_of(name))))
		*slot = value;
}

static struct head read_head(struct scan *scan)
{
	struct head head = { 0 };
	struct span key;

	for (scan_enter(scan, '{'); scan_member(scan, &key);) {
		const struct span value = scan_value(scan);
		keep(&head.id, key, "id", value);
		keep(&head.status, key, "status", value);
		keep(&head.priority, key, "priority", value);
		keep(&head.order, key, "order", value);
		keep(&head.depends_on, key, "dependsOn", value);
	}
	return head;
}

static const char *read_id(struct board *board, struct span value)
{
	const struct span id = span_unquoted(value);
	const gint64 number = id_number(id, 'T');

	board_raise_last_number(board, number);
	if (number && id.start[0] == 'T' && id.start[1] == '-' && id.start[2] != '0')
		return g_string_chunk_insert_len(board->ids, id.start, (gssize)id.len);

	g_autofree char *text = json_span_text(value);
	g_autofree char *normal = text && *g_strstrip(text) ? id_normal(text, 'T') : NULL;
	board_raise_last_number(board, id_number(span_of(normal), 'T'));
	return normal ? g_string_chunk_insert(board->ids, normal) : NULL;
}

static void note_word(struct parser *p, const char *id, struct span value, int meaning,
		      struct span *spellings, const char *fallback)
{
	if (meaning >= 0 && !spellings[meaning].start)
		spellings[meaning] = value;
	if (meaning < 0 && value.start && *value.start != 'n')
		notice(p, value.start, "%s has the unknown value %.*s and is shown as %s", id,
		       (int)text_prefix(value.start, value.len, 40), value.start, fallback);
}

static void read_row(struct parser *p, const char *gap)
{
	struct board *board = p->board;
	const bool object = scan_peek(&p->scan) == '{';
	const char *start = p->scan.at;
	struct head head = { 0 };

	if (object)
		head = read_head(&p->scan);
	else
		scan_value(&p->scan);

	const char *id = read_id(board, head.id);
	if (!id) {
		notice(p, start, "a row without an id " BOARD_SET_ASIDE "; it stays in the file");
	} else if (find_row(board, id)) {
		notice(p, start,
		       "a second %s " BOARD_SET_ASIDE
		       "; 'dshboard doctor --renumber' gives it an id",
		       id);
		id = NULL;
	} else {
		note_word(p, id, head.status, status_of_json(head.status), board->status_spelling,
			  "todo");
		note_word(p, id, head.priority, priority_of_json(head.priority),
			  board->priority_spelling, "P2");
		const double order = span_number(head.order);
		board->last_order = MAX(board->last_order, order);
	}
	append_row(board, &(struct row){ .text = { start, (size_t)(p->scan.at - start) },
					 .id = id,
					 .gap = gap,
					 .independent = !head.depends_on.start });
}

/* Returns what is between the brackets. */
static struct span read_rows(struct parser *p)
{
	scan_enter(&p->scan, '[');
	const char *start = p->scan.at;
	for (const char *gap = NULL; scan_item(&p->scan); gap = p->scan.at)
		read_row(p, gap);
	return (struct span){ start, p->scan.problem ? 0 : (size_t)(p->scan.at - start) - 1 };
}

/* What is written follows the file's own line breaks and indent. */
static void read_layout(struct board *board, struct span rows)
{
	struct layout *layout = &board->layout;
	const char *newline = strchr(strchr(board->header->str, '{'), '\n');
	const size_t own = newline ? strspn(newline + 1, " \t") : 0;
	g_autofree char *unit = own ? g_strndup(newline + 1, MIN(own, MAX_INDENT)) : g_strdup("  ");

	g_stpcpy(layout->indents[0], newline && newline[-1] == '\r' ? "\r\n" : "\n");
	for (size_t depth = 1; depth < COUNT(layout->indents); depth++)
		g_stpcpy(g_stpcpy(layout->indents[depth], layout->indents[depth - 1]), unit);
	if (!board->rows->len)
		return;
	const char *last = span_end(row_at(board, board->rows->len - 1)->text);
	layout->lead =
		(struct span){ rows.start, (size_t)(row_at(board, 0)->text.start - rows.start) };
	layout->tail = (struct span){ last, (size_t)(span_end(rows) - last) };
}

static void read_header(struct board *board)
{
	const double version = span_number(board_member_text(board, "version"));
	const double next = span_number(board_member_text(board, "nextId"));

	board_raise_last_number(board, (gint64)CLAMP(next, 0, 1e14) - 1);
	if (version > BOARD_VERSION)
		board->read_only = g_strdup_printf(
			"it has format version %g and this dshboard writes %d; upgrade dshboard",
			version, BOARD_VERSION);
}

struct board *board_parse(GBytes *text, GError **err)
{
	const struct span all = span_of_bytes(text);
	g_autoptr(NewBoard) board = board_alloc(all.len / 400);
	struct parser p = { board, scan_of(all), all.start, 1 };
	struct span key, rows = { 0 };

	g_ptr_array_add(board->texts, g_bytes_ref(text));
	for (scan_enter(&p.scan, '{'); scan_member(&p.scan, &key);) {
		if (!span_names(key, "tasks"))
			scan_value(&p.scan);
		else if (rows.start)
			p.scan.problem = "\"tasks\" is given twice";
		else
			rows = read_rows(&p);
	}
	if (!scan_finish(&p.scan, all, err))
		return NULL;
	if (!rows.start)
		return fail_null(err, ERR_FAILED, "line 1, column 1: there is no \"tasks\" list");
	g_string_append_len(board->header, all.start, rows.start - all.start);
	g_string_append_len(board->header, span_end(rows), span_end(all) - span_end(rows));
	read_header(board);
	read_layout(board, rows);
	return g_steal_pointer(&board);
}

struct board *board_new(void)
{
	static const char empty[] = "{\n  \"version\": " G_STRINGIFY(
		BOARD_VERSION) ",\n  \"nextId\": 1,\n"
			       "  \"updatedAt\": null,\n  \"tasks\": []\n}\n";
	g_autoptr(GBytes) text = g_bytes_new_static(empty, strlen(empty));

	return board_parse(text, NULL);
}

struct board *board_fork(const struct board *board)
{
	struct board *fork = board_alloc(board->rows->len);

	for (guint i = 0; i < board->texts->len; i++)
		g_ptr_array_add(fork->texts, g_bytes_ref(board->texts->pdata[i]));
	for (guint i = 0; i + 1 < board->notices->len; i++)
		g_ptr_array_insert(fork->notices, (int)i, g_strdup(board->notices->pdata[i]));
	for (guint i = 0; i < board->rows->len; i++) {
		const struct row *row = row_at(board, i);
		const char *id = row->id ? g_string_chunk_insert(fork->ids, row->id) : NULL;
		append_row(fork, &(struct row){ row->text, id, row->gap, task_ref(row->task),
						row->before, row->independent });
	}
	g_string_assign(fork->header, board->header->str);
	fork->read_only = g_strdup(board->read_only);
	fork->last_number = board->last_number;
	fork->last_order = board->last_order;
	fork->layout = board->layout;
	memcpy(fork->status_spelling, board->status_spelling, sizeof(fork->status_spelling));
	memcpy(fork->priority_spelling, board->priority_spelling, sizeof(fork->priority_spelling));
	return fork;
}

void board_inherit(struct board *board, const struct board *older)
{
	for (guint i = 0; older && i < older->rows->len; i++) {
		const struct row *old = row_at(older, i);
		const struct task *task = old->task;
		struct row *row = task ? find_row(board, old->id) : NULL;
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
	if (!row || !row->id || !row->text.start)
		return NULL;

	const struct task *known = row->task;
	if (known)
		return known;
	const struct task *task = task_read(row->text, row->id);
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
	return row_at(board, row)->id;
}

gssize board_position(const struct board *board, const char *id)
{
	return (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(board->index, id)) - 1;
}

const struct task *board_dependent_at(const struct board *board, size_t row)
{
	const struct task *task = row_at(board, row)->independent ? NULL : board_at(board, row);

	return task && *task->depends_on ? task : NULL;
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
	if (!find_row(board, id))
		append_row(board, &(struct row){ .id = g_string_chunk_insert(board->ids, id) });

	struct row *row = find_row(board, id);
	char *copy = g_strndup(text.start, text.len);
	record(board, &(struct change){ .id = (char *)row->id }, row->text, text);
	if (copy)
		g_ptr_array_add(board->texts, g_bytes_new_take(copy, text.len));
	row->text = span_of(copy);
	row->gap = NULL;
	row->independent = false;
	task_unref(atomic_exchange(&row->task, NULL));

	const double order = span_number(span_get(row->text, "order"));
	board->last_order = MAX(board->last_order, order);
	board_raise_last_number(board, id_number(span_of(row->id), 'T'));
}

void board_save_before(struct board *board, const char *id, size_t row)
{
	find_row(board, id)->before = (guint)row + 1;
}

void board_adopt_row(struct board *board, size_t row, const char *id)
{
	char *own = g_string_chunk_insert(board->ids, id);

	row_at(board, row)->id = own;
	g_hash_table_insert(board->index, own, GSIZE_TO_POINTER(row + 1));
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

static int by_place(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;

	return (a->before > b->before) - (a->before < b->before);
}

static void add_rows(GArray *parts, const struct board *board)
{
	g_autoptr(GPtrArray) placed = g_ptr_array_new();
	guint next = 0;

	for (guint i = 0; i < board->rows->len; i++)
		if (row_at(board, i)->before)
			g_ptr_array_add(placed, row_at(board, i));
	g_ptr_array_sort(placed, by_place);
	for (guint i = 0; i < board->rows->len; i++) {
		while (next < placed->len && ((struct row *)placed->pdata[next])->before <= i + 1)
			add_row(parts, board, placed->pdata[next++]);
		if (!row_at(board, i)->before)
			add_row(parts, board, row_at(board, i));
	}
	while (next < placed->len)
		add_row(parts, board, placed->pdata[next++]);
}

GArray *board_parts(const struct board *board)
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
