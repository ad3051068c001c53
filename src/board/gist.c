/* What can be told of a row without making a task of it, which costs ten times as much. */
#include "board/rows.h"

#include "base/text.h"

const struct gist *board_gist(const struct board *board, size_t row)
{
	const struct row *own = row_at(board, row);

	return own->gist.id && own->text.start ? &own->gist : NULL;
}

static struct span value_of(const struct board *board, size_t row, enum row_field field)
{
	const struct row *own = row_at(board, row);
	const size_t start = own->outline.starts[field];

	if (!start || !board_gist(board, row))
		return span_of(NULL);
	struct scan scan = scan_of((struct span){ own->text.start + start, own->text.len - start });
	return scan_value(&scan);
}

char **board_dependencies(const struct board *board, size_t row)
{
	const struct span value = value_of(board, row, ROW_DEPENDS_ON);

	return value.start ? task_read_dependencies(value) : NULL;
}

char **board_tags(const struct board *board, size_t row)
{
	return task_read_list(value_of(board, row, ROW_TAGS));
}

char *board_assignee(const struct board *board, size_t row)
{
	return task_read_name(value_of(board, row, ROW_ASSIGNEE));
}

/* A word stands in a literal row as it is, unless JSON escapes it. Any doubt goes to the task. */
bool board_holds(const struct board *board, size_t row, const char *folded)
{
	bool doubt = !row_at(board, row)->outline.literal || strpbrk(folded, "\"\\\b\f\n\r\t");

	for (enum row_field field = ROW_TITLE; field <= ROW_TAGS && !doubt; field++) {
		const struct span value = value_of(board, row, field);
		const bool text = value.len > 2 && *value.start == '"';
		const char *hit = text_find_ascii(value.start, value.len, folded);
		if (text && hit && field != ROW_TAGS && hit[-1] != '\\')
			return true;
		doubt = hit || (field == ROW_TITLE && !text);
	}
	return doubt && strstr(task_folded(board_at(board, row)), folded);
}

void board_prepare_search(const struct board *board)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct gist *gist = board_gist(board, row);
		if (gist && gist->status != STATUS_DONE && !row_at(board, row)->outline.literal)
			task_folded(board_at(board, row));
	}
}
