#include "worker/builtin/files/lines.h"

#include "base/file.h"
#include "base/text.h"

bool lines_next(struct span *rest, struct text_line *line)
{
	if (rest->len == 0)
		return false;

	const char *feed = memchr(rest->start, '\n', rest->len);
	const char *end = feed ? feed + 1 : span_end(*rest);
	const char *text_end = feed ? feed : end;
	if (feed && feed > rest->start && feed[-1] == '\r')
		text_end--;
	line->text = (struct span){ rest->start, (size_t)(text_end - rest->start) };
	line->ending = (struct span){ text_end, (size_t)(end - text_end) };
	*rest = (struct span){ end, (size_t)(span_end(*rest) - end) };
	return true;
}

GArray *lines_split(struct span text)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct text_line));

	for (struct text_line line; lines_next(&text, &line);)
		g_array_append_val(lines, line);
	return lines;
}

struct span line_indent(struct span line)
{
	size_t length = 0;

	while (length < line.len && (line.start[length] == ' ' || line.start[length] == '\t'))
		length++;
	return (struct span){ line.start, length };
}

struct span line_trimmed(struct span line)
{
	const size_t indent = line_indent(line).len;
	struct span trimmed = { line.start + indent, line.len - indent };

	while (trimmed.len && g_ascii_isspace(trimmed.start[trimmed.len - 1]))
		trimmed.len--;
	return trimmed;
}

static guint hash_span(const void *key)
{
	const struct span *span = key;

	return (guint)text_hash(span->start, span->len);
}

static gboolean spans_are_equal(const void *a, const void *b)
{
	return span_same(*(const struct span *)a, *(const struct span *)b);
}

GHashTable *span_table_new(void)
{
	return g_hash_table_new(hash_span, spans_are_equal);
}

const char *lines_usual_ending(struct span text)
{
	size_t with_crlf = 0, with_lf = 0;

	for (struct text_line line; lines_next(&text, &line);) {
		if (line.ending.len == strlen("\r\n"))
			with_crlf++;
		else if (line.ending.len)
			with_lf++;
	}
	return with_crlf > with_lf ? "\r\n" : "\n";
}

/* Maps the text of each line to a GQueue of the endings that it has, in their order. */
static GHashTable *endings_by_text(const GArray *lines)
{
	GHashTable *endings = g_hash_table_new_full(hash_span, spans_are_equal, NULL,
						    (GDestroyNotify)g_queue_free);

	for (guint i = 0; i < lines->len; i++) {
		const struct text_line *line = line_at(lines, i);
		if (!line->ending.len)
			continue;
		if (!g_hash_table_contains(endings, &line->text))
			g_hash_table_insert(endings, (void *)&line->text, g_queue_new());
		g_queue_push_tail(g_hash_table_lookup(endings, &line->text), (void *)&line->ending);
	}
	return endings;
}

void lines_restore_endings(GString *text, struct span before, const char *usual)
{
	g_autoptr(GArray) old_lines = lines_split(before);
	g_autoptr(GHashTable) endings = endings_by_text(old_lines);
	g_autoptr(GString) given = g_string_new_len(text->str, (gssize)text->len);
	struct span rest = span_of_string(given);

	g_string_truncate(text, 0);
	for (struct text_line line; lines_next(&rest, &line);) {
		GQueue *known = g_hash_table_lookup(endings, &line.text);
		const struct span *had = known ? g_queue_pop_head(known) : NULL;
		struct span ending = line.ending;
		if (ending.len == strlen("\n"))
			ending = had ? *had : span_of(usual);
		g_string_append_len(text, line.text.start, (gssize)line.text.len);
		g_string_append_len(text, ending.start, (gssize)ending.len);
	}
}
