/* A store's text to a board: checking all of it, and indexing its rows. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_NOTICES 100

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
	if (number && id.start && id.start[0] == 'T' && id.start[1] == '-' && id.start[2] != '0')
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
	} else if (rows_find(board, id)) {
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
	rows_append(board, &(struct row){ .text = { start, (size_t)(p->scan.at - start) },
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
	g_autoptr(NewBoard) board = rows_new_board(all.len / 400);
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
