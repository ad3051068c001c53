/* Imports CSV as Jira, Linear and spreadsheets save it. The header says what each column holds. */
#include "board/import/formats.h"

#include "base/text.h"
#include "board/import/csv_rows.h"
#include "board/import/record.h"

#define SEPARATORS ",;\t"
#define MAX_ROWS_ABOVE 20 /* how far down the header is looked for */
#define LEAST_KNOWN 2	  /* the known columns that make a row without titles a header */

struct header {
	char separator;
	size_t rows_above; /* such as the sheet's title */
	char **names;	   /* NULL until one is found */
	guint title;	   /* the column of the titles */
	guint known;	   /* how many other columns say something that is typical of a task */
};

static void header_clear(struct header *header)
{
	g_strfreev(header->names);
}
AUTOCLEAR(Header, header, header_clear)

/*
 * Takes the row as the header if it has a column of titles, and is better than any so far.
 * `most_known` is the best count of the rows above it, with or without titles, and is updated.
 */
static void consider_row(struct header *header, const struct mapping *mapping,
			 const GPtrArray *cells, struct header row, guint *most_known)
{
	int title_rank = G_MAXINT;

	for (guint i = 0; i < cells->len; i++) {
		const struct mapped_key key = mapping_key(mapping, cells->pdata[i]);
		if (key.meaning == MEANS_TITLE && key.rank < title_rank) {
			title_rank = key.rank;
			row.title = i;
		}
		/* Any table may have a name, an id and a date of creation. */
		if (key.meaning >= MEANS_STATUS && key.meaning < MEANS_IGNORED &&
		    key.meaning != MEANS_CREATED && key.meaning != MEANS_UPDATED)
			row.known++;
	}
	/* Below a header that names no titles, a cell such as "To Do" is a value and not a name. */
	const bool is_below_header = *most_known >= LEAST_KNOWN && row.known < *most_known;
	*most_known = MAX(*most_known, row.known);
	if (is_below_header)
		return;
	if (title_rank == G_MAXINT || (header->names && row.known <= header->known))
		return;
	if (!row.known && g_ascii_strcasecmp(cells->pdata[row.title], "name") == 0)
		return;
	row.names = g_new0(char *, cells->len + 1);
	for (guint i = 0; i < cells->len; i++)
		row.names[i] = g_strstrip(g_strdup(cells->pdata[i]));
	header_clear(header);
	*header = row;
}

/* Leaves `header` without names if there is none. Fails only if CSV cannot be read at all. */
static bool find_header(struct header *header, const struct mapping *mapping, struct span text,
			GError **err)
{
	for (const char *separator = SEPARATORS; *separator; separator++) {
		g_autoptr(CsvRows) rows = csv_rows_new(text, *separator, err);
		if (!rows)
			return false;
		guint most_known = 0;
		for (size_t above = 0; above < MAX_ROWS_ABOVE; above++) {
			const GPtrArray *cells = csv_rows_next(rows);
			if (!cells || (header->known && above > header->rows_above))
				break;
			consider_row(header, mapping, cells, (struct header){ *separator, above },
				     &most_known);
		}
	}
	return true;
}

bool import_is_csv(struct span text)
{
	g_auto(Mapping) mapping = { 0 };
	g_auto(Header) header = { 0 };
	struct scan scan = scan_of(text);

	if (scan_peek(&scan) == '{' || scan_peek(&scan) == '[')
		return false;
	/* Words after the first box of a checklist are its items and their notes. */
	const char *box = strstr(text.start, " [ ] ");
	if (box)
		text.len = (size_t)(box - text.start);
	mapping_init(&mapping, "csv");
	return find_header(&header, &mapping, text, NULL) && header.known > 0;
}

/* Returns the rows that follow the header. */
static struct csv_rows *open_rows(const struct header *header, struct span text, GError **err)
{
	struct csv_rows *rows = csv_rows_new(text, header->separator, err);

	for (size_t row = 0; rows && row <= header->rows_above; row++)
		csv_rows_next(rows);
	return rows;
}

static bool holds_dates(enum meaning meaning)
{
	return meaning == MEANS_CREATED || meaning == MEANS_UPDATED || meaning == MEANS_FINISHED ||
	       meaning == MEANS_DUE || meaning == MEANS_DEFER;
}

/* The first date that can be read in one order only. */
struct date_evidence {
	enum date_order order;
	size_t line;
};

static bool weigh_date(struct date_evidence *evidence, const char *cell, size_t line, GError **err)
{
	/* Neither order starts with the year, and most files have only such dates. */
	if (!*cell || strspn(cell, G_CSET_DIGITS) > 2)
		return true;

	const enum date_order order = written_date_order(cell);
	if (order == ORDER_UNKNOWN || order == evidence->order)
		return true;
	if (evidence->order != ORDER_UNKNOWN)
		return fail(err, ERR_FAILED,
			    "line %zu: the date %s has its %s first, but one on line %zu has not; "
			    "write all dates alike",
			    line, cell, order == ORDER_DAY_FIRST ? "day" : "month", evidence->line);
	*evidence = (struct date_evidence){ order, line };
	return true;
}

/* Goes through the file before any row is imported, to check it and to settle its dates. */
static bool survey(struct record_reader *reader, const struct header *header, struct span text,
		   GError **err)
{
	g_autoptr(CsvRows) rows = open_rows(header, text, err);
	const guint width = g_strv_length(header->names);
	const bool is_order_given = reader->import->date_order != ORDER_UNKNOWN;
	g_autofree bool *is_dates = g_new(bool, width);
	struct date_evidence evidence = { ORDER_UNKNOWN, 0 };
	size_t count = 0;

	if (!rows)
		return false;
	for (guint i = 0; i < width; i++)
		is_dates[i] = holds_dates(mapping_key(&reader->mapping, header->names[i]).meaning);
	for (const GPtrArray *cells; (cells = csv_rows_next(rows)); count++) {
		const size_t line = csv_rows_line(rows);
		for (guint i = 0; i < cells->len; i++) {
			const char *cell = cells->pdata[i];
			if (i >= width && *cell)
				return fail(
					err, ERR_FAILED,
					"line %zu has more cells than the header's %u; put a cell "
					"that holds the separator in quotes",
					line, width);
			if (i < width && is_dates[i] && !is_order_given &&
			    !weigh_date(&evidence, cell, line, err))
				return false;
		}
	}
	if (!is_order_given)
		reader->import->date_order = evidence.order;
	return csv_rows_finish(rows, err) && import_check_count(count, err);
}

/* Jira writes a comment as "time;author;text". */
static cJSON *comment_of(const struct record_reader *reader, const char *cell)
{
	g_auto(GStrv) parts = g_strsplit(cell, ";", 3);

	if (g_strv_length(parts) < 3)
		return cJSON_CreateString(cell);
	g_autoptr(GDateTime) time = written_date_read(parts[0], ORDER_UNKNOWN, reader->zone);
	if (!time && !written_date_is_ambiguous(parts[0]))
		return cJSON_CreateString(cell);

	cJSON *list = cJSON_CreateArray();
	cJSON_AddItemToArray(
		list, json_object("created", parts[0], "author", parts[1], "text", parts[2], NULL));
	return list;
}

static bool add_row(struct record_reader *reader, const struct header *header,
		    const GPtrArray *cells, GError **err)
{
	g_autoptr(cJSON) record = cJSON_CreateObject();
	const char *title = header->title < cells->len ? cells->pdata[header->title] : "";

	/* Exports that were joined repeat the header. */
	if (text_is(title, header->names[header->title]) &&
	    text_is(cells->pdata[0], header->names[0]))
		return true;
	/* A row of dashes, or the end of a code fence, is no title. */
	if (!title[strspn(title, "`-=_ ")]) {
		import_count(reader->import, COUNT_UNTITLED, NULL);
		return true;
	}
	for (guint i = 0; i < cells->len && header->names[i]; i++) {
		const char *name = text_or(header->names[i], "a column without a name");
		const char *cell = cells->pdata[i];
		if (!*cell)
			continue;
		/* Exports put an apostrophe before text that a spreadsheet would take for a
		 * formula. */
		if (cell[0] == '\'' && cell[1] && strchr("=+-@>", cell[1]))
			cell++;
		if (mapping_key(&reader->mapping, name).meaning == MEANS_COMMENTS)
			cJSON_AddItemToObjectCS(record, name, comment_of(reader, cell));
		else
			cJSON_AddItemToObjectCS(record, name, cJSON_CreateString(cell));
	}
	return record_add(reader, record, err);
}

static bool is_from_tracker(const struct header *header)
{
	const char *const *names = text_list(header->names);
	const bool is_jira = text_index("Issue key", names) >= 0;
	const bool is_linear = text_index("Team", names) >= 0 && text_index("ID", names) >= 0 &&
			       text_index("Title", names) >= 0;

	return is_jira || is_linear;
}

bool import_csv(struct import *import, struct span text, GError **err)
{
	g_auto(RecordReader) reader = { 0 };
	g_auto(Header) header = { 0 };

	record_reader_init(&reader, import, "csv");
	if (!find_header(&header, &reader.mapping, text, err))
		return false;
	if (!header.names)
		return fail(
			err, ERR_FAILED,
			"no row is a header with a column of titles; name that column Title, and "
			"separate the cells by commas, semicolons or tabs");
	if (!survey(&reader, &header, text, err))
		return false;
	reader.has_global_ids = is_from_tracker(&header);
	import_left_out(import, header.rows_above, "rows above the header");

	g_autoptr(CsvRows) rows = open_rows(&header, text, err);
	if (!rows)
		return false;
	for (const GPtrArray *cells; (cells = csv_rows_next(rows));) {
		if (!add_row(&reader, &header, cells, err)) {
			g_prefix_error(err, "line %zu: ", csv_rows_line(rows));
			return false;
		}
	}
	return true;
}
