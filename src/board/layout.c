#include "board/layout.h"

#include "base/file.h"
#include "board/rows.h"

struct span row_member_lead(struct span row)
{
	if (!row.start || *row.start != '{')
		return span_of(NULL);
	return (struct span){ row.start + 1, strspn(row.start + 1, " \t\r\n") };
}

/* A board without rows gets them as we write them. */
static struct span member_lead_of(const struct board *board)
{
	if (board->layout.member_lead.start)
		return board->layout.member_lead;
	return span_of(board_indent(board, 3));
}

bool layout_is_same(const struct board *a, const struct board *b)
{
	return span_same(member_lead_of(a), member_lead_of(b)) &&
	       strcmp(board_indent(a, 1), board_indent(b, 1)) == 0;
}

bool layout_is_foreign(const struct board *board, struct span row)
{
	const struct span lead = row_member_lead(row);

	return lead.len > 0 && memchr(lead.start, '\n', lead.len) &&
	       !span_same(lead, member_lead_of(board));
}

static void start_line(GString *out, const struct board *board, int depth)
{
	const char *line_break = board_indent(board, 0);
	const char *one_level = board_indent(board, 1) + strlen(line_break);

	g_string_append(out, line_break);
	for (int level = 0; level < depth; level++)
		g_string_append(out, one_level);
}

static void append_value(GString *out, const struct board *board, struct scan *scan, int depth)
{
	const char bracket = scan_peek(scan);
	const bool is_object = bracket == '{';
	bool is_empty = true;
	struct span key;

	if (!is_object && bracket != '[') {
		const struct span value = scan_value(scan);
		g_string_append_len(out, value.start, (gssize)value.len);
		return;
	}
	g_string_append_c(out, bracket);
	scan_enter(scan, bracket);
	for (; is_object ? scan_member(scan, &key) : scan_item(scan); is_empty = false) {
		if (!is_empty)
			g_string_append_c(out, ',');
		start_line(out, board, depth + 1);
		if (is_object) {
			g_string_append_len(g_string_append_c(out, '"'), key.start,
					    (gssize)key.len);
			g_string_append(out, "\": ");
		}
		append_value(out, board, scan, depth + 1);
	}
	if (!is_empty)
		start_line(out, board, depth);
	g_string_append_c(out, is_object ? '}' : ']');
}

/* A JSON string cannot hold a raw line break, so each one is white space. */
static void replace_line_ends(GString *text, const char *line_break)
{
	g_string_replace(text, "\r\n", "\n", 0);
	g_string_replace(text, "\n", line_break, 0);
}

void layout_apply(const struct board *board, GString *text, int depth)
{
	if (!span_same(member_lead_of(board), span_of(board_indent(board, 3)))) {
		replace_line_ends(text, board_indent(board, 0));
		return;
	}

	struct scan scan = scan_of(span_of_string(text));
	g_autoptr(GString) out = g_string_sized_new(text->len);

	/* A byte order mark before the value stays, and so does the line break after it. */
	scan_peek(&scan);
	g_string_append_len(out, text->str, scan.at - text->str);
	append_value(out, board, &scan, depth);
	if (!scan.problem)
		g_string_assign(text, g_string_append(out, scan.at)->str);
}
