#include "board/import/csv_rows.h"

#include "base/library.h"

#include <csv.h>

#define CSV_CALLS(X) X(init) X(set_delim) X(parse) X(fini) X(free)

static struct {
#define DECLARE(name) __typeof__(csv_##name) *(name);
	CSV_CALLS(DECLARE)
} csv;

#define FIND(name) { "csv_" #name, (void **)&csv.name },
static const struct library_function csv_functions[] = { CSV_CALLS(FIND){ 0 } };
static struct library libcsv = { "libcsv.so.3", "libcsv3", csv_functions };

struct csv_rows {
	struct csv_parser parser;
	const char *at, *end;
	size_t lines_read, row_line;
	GPtrArray *cells;
	bool has_text, is_row_complete, has_failed;
};

struct csv_rows *csv_rows_new(struct span text, char separator, GError **err)
{
	g_autofree struct csv_rows *rows = g_new0(struct csv_rows, 1);

	if (!library_load(&libcsv, err))
		return NULL;
	/* Without strictness, a quote that is never closed would swallow the rows after it. */
	csv.init(&rows->parser, CSV_STRICT | CSV_STRICT_FINI);
	csv.set_delim(&rows->parser, (unsigned char)separator);
	/* libcsv grows a cell by this many bytes at a time. */
	rows->parser.blk_size = 1 << 16;
	rows->at = text.start;
	rows->end = span_end(text);
	rows->cells = g_ptr_array_new_with_free_func(g_free);
	return g_steal_pointer(&rows);
}

void csv_rows_free(struct csv_rows *rows)
{
	csv.free(&rows->parser);
	g_ptr_array_unref(rows->cells);
	g_free(rows);
}

static void take_cell(void *text, size_t len, void *data)
{
	struct csv_rows *rows = data;

	g_ptr_array_add(rows->cells, len ? g_strndup(text, len) : g_strdup(""));
	if (len)
		rows->has_text = true;
}

static void end_row(int terminator, void *data)
{
	struct csv_rows *rows = data;

	(void)terminator;
	rows->is_row_complete = true;
}

/* The parser gets a line at a time, so that it never completes two rows in one call. */
static void read_row(struct csv_rows *rows)
{
	g_ptr_array_set_size(rows->cells, 0);
	rows->has_text = false;
	rows->is_row_complete = false;
	for (; rows->at < rows->end && *rows->at == '\n'; rows->at++)
		rows->lines_read++;
	rows->row_line = rows->lines_read + 1;
	while (!rows->is_row_complete && rows->at < rows->end) {
		const char *newline = memchr(rows->at, '\n', (size_t)(rows->end - rows->at));
		const size_t len = (size_t)((newline ? newline + 1 : rows->end) - rows->at);
		if (csv.parse(&rows->parser, rows->at, len, take_cell, end_row, rows) != len) {
			rows->has_failed = true;
			return;
		}
		rows->at += len;
		rows->lines_read++;
	}
	if (!rows->is_row_complete && csv.fini(&rows->parser, take_cell, end_row, rows) != 0)
		rows->has_failed = true;
}

const GPtrArray *csv_rows_next(struct csv_rows *rows)
{
	while (rows->at < rows->end && !rows->has_failed) {
		read_row(rows);
		if (rows->has_text && !rows->has_failed)
			return rows->cells;
	}
	return NULL;
}

bool csv_rows_finish(const struct csv_rows *rows, GError **err)
{
	if (!rows->has_failed)
		return true;
	return fail(
		err, ERR_FAILED,
		"line %zu: a quote is misplaced or never closed; put a cell that holds quotes in "
		"quotes, and double those inside it",
		rows->row_line);
}

size_t csv_rows_line(const struct csv_rows *rows)
{
	return rows->row_line;
}
