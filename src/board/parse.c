/* Parses the text of a store into a board: checks all of it, and indexes its rows. */
#include "board/rows.h"

#include "base/file.h"
#include "base/text.h"
#include "board/details/day.h"
#include "board/merge/joined_rows.h"
#include "board/merge/references.h"

#define MAX_NOTICES 100

/* The members that are picked from every row: those of enum row_field, and then these. */
enum {
	PICK_ID = ROW_FIELD_COUNT,
	PICK_STATUS,
	PICK_PRIORITY,
	PICK_ORDER,
	PICK_PLAN,
	PICK_PARENT,
	PICK_DUE,
	PICK_DEFER,
	PICK_FORMER_IDS,
	PICK_LINK_TIMES,
	PICK_COUNT
};
static const char *const picked_names[] = { "title",	"notes",  "tags",   "assignee", "dependsOn",
					    "doneAt",	"id",	  "status", "priority", "order",
					    "plan",	"parent", "due",    "defer",	FORMER_IDS,
					    LINK_TIMES, NULL };

struct board_parser {
	struct board *board;
	struct scan scan;
	/* Lines were counted up to here. It is NULL for a row that is not part of the file. */
	const char *counted;
	size_t line;
	struct key_cache keys;
	/* The previous row's plan is remembered, because a plan's tasks are usually adjacent. */
	struct span plan_text;
	const char *plan;
};

static void add_notice(struct board_parser *p, const char *at, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
static void add_notice(struct board_parser *p, const char *at, const char *format, ...)
{
	GPtrArray *notices = p->board->notices;
	va_list args;

	if (notices->len > MAX_NOTICES)
		return;
	for (; p->counted < at; p->counted++)
		if (*p->counted == '\n')
			p->line++;
	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_insert(notices, (int)notices->len - 1,
			   g_strdup_printf("line %zu: %s", p->line, what));
}

static const char *read_id(struct board *board, struct span value)
{
	const struct span id = span_unquoted(value);
	const gint64 number = id_number(id, 'T');

	board_raise_last_number(board, number);
	const bool is_normal = number && id.start && id.start[0] == 'T' && id.start[1] == '-' &&
			       id.start[2] != '0';
	if (is_normal)
		return g_string_chunk_insert_len(board->ids, id.start, (gssize)id.len);

	g_autofree char *text = json_span_name(value);
	if (!text || !*g_strstrip(text))
		return NULL;
	g_autofree char *normal = id_normal(text, 'T');
	board_raise_last_number(board, id_number(span_of(normal), 'T'));
	return g_string_chunk_insert(board->ids, normal);
}

/* Describes a field whose value is one of four words: the status or the priority. */
struct word_field {
	int (*meaning)(struct span value);
	int fallback;
	const char *const *names;
};

static int read_word(struct board_parser *p, const char *id, struct span value,
		     const struct word_field *word, struct span spellings[4])
{
	for (int known = 0; known < 4 && value.start; known++)
		if (span_same(value, spellings[known]))
			return known;

	const int meaning = word->meaning(value);
	const bool in_file = p->counted != NULL;
	if (meaning >= 0) {
		if (in_file && !spellings[meaning].start)
			spellings[meaning] = value;
		return meaning;
	}
	const bool is_given = value.start && *value.start != 'n';
	if (in_file && is_given)
		add_notice(p, value.start, "%s has the unknown value %.*s and is shown as %s", id,
			   (int)text_prefix(value.start, value.len, 40), value.start,
			   word->names[word->fallback]);
	return word->fallback;
}

static const char *read_plan(struct board_parser *p, struct span value)
{
	if (span_same(value, p->plan_text))
		return p->plan;

	g_autofree char *text = task_read_name(value);
	p->plan_text = value;
	p->plan = NULL;
	if (text)
		p->plan = g_string_chunk_insert(p->board->ids, text);
	return p->plan;
}

static const char *read_parent(struct board_parser *p, struct span value)
{
	if (!value.start)
		return NULL;

	g_autofree char *id = task_read_id(value);
	return id ? g_string_chunk_insert(p->board->ids, id) : NULL;
}

static int read_day(struct board_parser *p, const char *id, const char *name, struct span value)
{
	const bool is_given = value.start && *value.start != 'n' && span_unquoted(value).len > 0;

	if (!is_given)
		return NO_DAY;

	const int day = day_of_json(value);
	if (day == NO_DAY && p->counted)
		add_notice(p, value.start,
			   "%s has %.*s as its %s, which is ignored; write a date like 2027-03-05",
			   id, (int)text_prefix(value.start, value.len, 40), value.start, name);
	return day;
}

/* Fills in the summary and the outline of the row that the scan has just passed. */
static void summarize_row(struct board_parser *p, struct row *row,
			  const struct span picked[PICK_COUNT])
{
	static const struct word_field status = { status_of_json, STATUS_TODO, status_names };
	static const struct word_field priority = { priority_of_json, PRIORITY_P2, priority_names };
	struct board *board = p->board;
	struct row_summary *summary = &row->summary;

	summary->status =
		read_word(p, summary->id, picked[PICK_STATUS], &status, board->status_spelling);
	summary->priority = read_word(p, summary->id, picked[PICK_PRIORITY], &priority,
				      board->priority_spelling);
	summary->order = span_number(picked[PICK_ORDER]);
	summary->plan = read_plan(p, picked[PICK_PLAN]);
	summary->parent = read_parent(p, picked[PICK_PARENT]);
	summary->due = read_day(p, summary->id, "due", picked[PICK_DUE]);
	summary->defer = read_day(p, summary->id, "defer", picked[PICK_DEFER]);
	summary->has_former_ids = picked[PICK_FORMER_IDS].start != NULL;
	for (int field = 0; field < ROW_FIELD_COUNT; field++)
		row->outline.starts[field] =
			picked[field].start ? (guint)(picked[field].start - row->text.start) : 0;
	row->outline.has_link_times = picked[PICK_LINK_TIMES].start != NULL;
	board->has_link_times |= row->outline.has_link_times;
	row->outline.literal = !p->scan.non_ascii && !p->scan.problem;
	board->last_order = MAX(board->last_order, summary->order);
}

const char *rows_skim(struct board *board, struct row *row)
{
	struct board_parser p = { board, scan_of(row->text) };
	struct span picked[PICK_COUNT] = { 0 };

	/* In the file, a row is inside the board's object and its list of tasks. */
	p.scan.depth = 2;
	board->put_keys.names = picked_names;
	scan_pick(&p.scan, &board->put_keys, picked);
	summarize_row(&p, row, picked);
	return p.scan.problem;
}

static void note_hidden_tasks(struct board_parser *p, struct span row)
{
	const guint count = joined_row_count(row);

	for (guint part = 0; part + 1 < count; part++) {
		g_autoptr(GString) hidden = joined_row_part(row, part, "");
		const struct span title = span_get(span_of_string(hidden), "title");
		add_notice(p, row.start,
			   "the task %.*s shares its row with another and " BOARD_SET_ASIDE
			   "; 'dshboard doctor --renumber' gives it its own",
			   (int)text_prefix(title.start, title.len, 80), title.start);
	}
}

/* Rows are mostly in the order of their numbers, and the highest so far needs no look-up. */
static bool is_repeated(const struct board *board, const char *id, gint64 highest_before)
{
	return board->last_number == highest_before && g_hash_table_contains(board->index, id);
}

static void read_row(struct board_parser *p, const char *gap)
{
	struct board *board = p->board;
	const bool object = scan_peek(&p->scan) == '{';
	const char *start = p->scan.at;
	struct span picked[PICK_COUNT] = { 0 };

	p->scan.non_ascii = 0;
	p->keys.was_repeated = false;
	if (object)
		scan_pick(&p->scan, &p->keys, picked);
	else
		scan_value(&p->scan);

	struct row *row = rows_append(board);
	row->text = (struct span){ start, (size_t)(p->scan.at - start) };
	row->gap = gap;

	const gint64 last_number = board->last_number;
	const char *id = read_id(board, picked[PICK_ID]);
	if (!id) {
		add_notice(p, start,
			   "a row without an id " BOARD_SET_ASIDE "; it stays in the file");
	} else if (is_repeated(board, id, last_number)) {
		add_notice(p, start,
			   "a second %s " BOARD_SET_ASIDE
			   "; 'dshboard doctor --renumber' gives it an id",
			   id);
	} else {
		row->summary.id = id;
		summarize_row(p, row, picked);
		g_hash_table_insert(board->index, (char *)id, GSIZE_TO_POINTER(board->row_count));
	}
	if (p->keys.was_repeated)
		note_hidden_tasks(p, row->text);
}

/* Reads the list of tasks, and returns the text between its brackets. */
static struct span read_rows(struct board_parser *p)
{
	scan_enter(&p->scan, '[');
	const char *start = p->scan.at;
	for (const char *gap = NULL; scan_item(&p->scan); gap = p->scan.at)
		read_row(p, gap);
	if (p->scan.problem)
		return (struct span){ start, 0 };
	return (struct span){ start, (size_t)(p->scan.at - start) - 1 };
}

/* Notes the file's line breaks and indent, so that new text can be written in the same way. */
static void read_layout(struct board *board, struct span rows)
{
	struct file_layout *layout = &board->layout;
	const char *newline = strchr(strchr(board->header->str, '{'), '\n');
	const char *line_break = "\n";
	char unit[MAX_INDENT + 1] = "  ";

	if (newline) {
		const size_t indent = strspn(newline + 1, " \t");
		if (indent)
			g_strlcpy(unit, newline + 1, MIN(indent, MAX_INDENT) + 1);
		if (newline[-1] == '\r')
			line_break = "\r\n";
	}
	g_stpcpy(layout->indents[0], line_break);
	for (size_t depth = 1; depth < COUNT(layout->indents); depth++)
		g_stpcpy(g_stpcpy(layout->indents[depth], layout->indents[depth - 1]), unit);
	if (!board->row_count)
		return;
	const char *last = span_end(row_at(board, board->row_count - 1)->text);
	layout->lead =
		(struct span){ rows.start, (size_t)(row_at(board, 0)->text.start - rows.start) };
	layout->member_lead = row_member_lead(row_at(board, 0)->text);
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
	g_autoptr(NewBoard) board = rows_new_board();
	struct board_parser p = { board, scan_of(all), all.start, 1, { picked_names } };
	g_autofree char *copy = NULL;
	struct span key, rows = { 0 };

	board->index = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_add(board->texts, g_bytes_ref(text));
	for (scan_enter(&p.scan, '{'); scan_named_member(&p.scan, &key, &copy);) {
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
