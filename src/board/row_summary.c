/* Reads single fields of a row. Parsing the row into a task would cost ten times as much. */
#include "board/rows.h"

#include "base/clock.h"
#include "base/text.h"

const struct row_summary *board_row_summary(const struct board *board, size_t row)
{
	const struct row *own = row_at(board, row);

	if (!own->summary.id || !own->text.start)
		return NULL;
	return &own->summary;
}

const struct row_summary *board_find_summary(const struct board *board, const char *id)
{
	const gssize row = board_position(board, id);

	if (row < 0)
		return NULL;
	return board_row_summary(board, (size_t)row);
}

/* A search calls this for three fields of every row, so it is inline. */
static inline struct span value_of(const struct board *board, size_t row, enum row_field field)
{
	const struct row *own = row_at(board, row);
	const size_t start = own->outline.starts[field];

	if (!start || !board_row_summary(board, row))
		return span_of(NULL);
	struct scan scan = scan_of((struct span){ own->text.start + start, own->text.len - start });
	return scan_value(&scan);
}

/* Our spelling of a time sorts as its digits do, and reading those is quicker than parsing it. */
static gint64 digits_of(struct span time)
{
	gint64 number = 0;

	for (const char *p = time.start; p < span_end(time); p++)
		if (*p >= '0' && *p <= '9')
			number = number * 10 + (*p - '0');
	return number;
}

gint64 board_done_rank(const struct board *board, size_t row)
{
	const struct span value = value_of(board, row, ROW_DONE_AT);
	const struct span time = span_unquoted(value);
	const bool is_normal = time.len == strlen("2027-01-02T08:00:00.000Z") &&
			       time.start[4] == '-' && time.start[7] == '-' &&
			       time.start[10] == 'T' && time.start[13] == ':' &&
			       time.start[16] == ':' && time.start[23] == 'Z';

	if (is_normal)
		return digits_of(time);

	g_autofree char *text = json_span_name(value);
	g_autofree char *normal = text ? clock_normal(text) : NULL;
	return digits_of(span_of(normal));
}

char **board_dependencies(const struct board *board, size_t row)
{
	const struct span value = value_of(board, row, ROW_DEPENDS_ON);

	if (!value.start)
		return NULL;
	return task_read_dependencies(value);
}

char **board_tags(const struct board *board, size_t row)
{
	return task_read_list(value_of(board, row, ROW_TAGS));
}

char *board_assignee(const struct board *board, size_t row)
{
	return task_read_name(value_of(board, row, ROW_ASSIGNEE));
}

static bool task_holds(const struct board *board, size_t row, const char *folded)
{
	return strstr(task_folded(board_at(board, row)), folded) != NULL;
}

/*
 * A literal row contains a word byte for byte, unless the word has a character that JSON escapes.
 * So its text can be searched directly, and the task is parsed only when that leaves a doubt.
 */
bool board_row_contains(const struct board *board, size_t row, const char *folded)
{
	static const enum row_field searched[] = { ROW_TITLE, ROW_NOTES, ROW_TAGS };

	if (!row_at(board, row)->outline.literal || strpbrk(folded, "\"\\\b\f\n\r\t"))
		return task_holds(board, row, folded);
	for (size_t i = 0; i < COUNT(searched); i++) {
		const enum row_field field = searched[i];
		const struct span value = value_of(board, row, field);
		const bool is_string = value.len > 2 && *value.start == '"';
		const char *hit = text_find_ascii(value.start, value.len, folded);
		if (is_string && hit && field != ROW_TAGS && hit[-1] != '\\')
			return true;
		/* The hit may be part of the JSON syntax, and a missing title gets a default. */
		if (hit || (field == ROW_TITLE && !is_string))
			return task_holds(board, row, folded);
	}
	return false;
}

void board_prepare_search(const struct board *board)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->status != STATUS_DONE &&
		    !row_at(board, row)->outline.literal)
			task_folded(board_at(board, row));
	}
}
