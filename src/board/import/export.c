#include "board/import/export.h"

#include "base/file.h"
#include "base/text.h"
#include "board/import/import.h"
#include "board/query.h"

const char *const export_marked_fields[] = { "due", "defer", "parent", "comments", NULL };

void export_json(GString *out, const struct board *board)
{
	static const char *const lists[] = { "plans", "rules" };
	const char *separator = "\n    ";

	g_string_append_printf(
		out, "{\n  \"version\": %d,\n  \"nextId\": %" G_GINT64_FORMAT ",\n  \"tasks\": [",
		BOARD_VERSION, board_last_number(board) + 1);
	for (size_t row = 0; row < board_rows(board); row++) {
		if (!board_at(board, row))
			continue;
		task_append_json(g_string_append(out, separator), board_at(board, row));
		separator = ",\n    ";
	}
	g_string_append(out, "\n  ]");
	for (size_t i = 0; i < COUNT(lists); i++) {
		const struct span list = board_member_text(board, lists[i]);
		if (!list.start)
			continue;
		g_string_append_printf(out, ",\n  \"%s\": ", lists[i]);
		span_append_compact(out, list);
	}
	g_string_append(out, "\n}\n");
	text_escape_hidden(out);
}

/* Whether quick entry would take a word that starts so for a field. */
static bool names_field(const char *word, const char *colon)
{
	const struct span name = { word, (size_t)(colon - word) };

	return span_names(name, "p") || span_names(name, "due") || span_names(name, "defer");
}

/* Escapes what would be read as HTML, a link, or a field of the task. */
static void append_escaped(GString *out, const char *text, const char *space)
{
	g_autofree char *line = text_clean(text, TEXT_LINE);
	const char *word = line;

	for (const char *p = line; *p; p++) {
		if (p > line && p[-1] == ' ')
			word = p;
		const bool marks_term =
			(p == word && strchr("#@", *p)) || (*p == ':' && names_field(word, p));
		if (strchr("\\<[", *p) || marks_term)
			g_string_append_c(out, '\\');
		if (*p == ' ')
			g_string_append(out, space);
		else
			g_string_append_c(out, *p);
	}
}

static void append_mark(GString *out, const struct task *task)
{
	g_autofree char *origin = import_origin(task);
	g_autoptr(GString) row = g_string_new(NULL);

	g_string_append_uri_escaped(g_string_append(out, " " EXPORT_MARK), task->id, NULL, FALSE);
	g_string_append_uri_escaped(g_string_append_c(out, ' '), origin, ":", FALSE);
	for (char **id = task->depends_on; *id; id++)
		g_string_append_uri_escaped(g_string_append_c(out, ' '), *id, NULL, FALSE);
	task_append_json(row, task);
	for (const char *const *field = export_marked_fields; *field; field++) {
		const struct span value = span_get(span_of_string(row), *field);
		if (!value.start)
			continue;
		g_autofree char *json = g_strndup(value.start, value.len);
		g_string_append_printf(out, " %s=", *field);
		g_string_append_uri_escaped(out, json, "\":,[]{}", FALSE);
	}
	g_string_append(out, " -->\n");
}

/* Notes are written as a block quote, so that a checklist in them is not imported as tasks. */
static void append_item(GString *out, const struct task *task)
{
	g_auto(GStrv) notes = g_strsplit(task->notes, "\n", -1);

	g_string_append(out, task->status == STATUS_DONE ? "- [x] " : "- [ ] ");
	append_escaped(out, task->title, " ");
	for (char **tag = task->tags; *tag; tag++) {
		/* An import would leave "#42" in the title, so it is written "#\#42". */
		const bool only_digits = (*tag)[strspn(*tag, G_CSET_DIGITS)] == '\0';
		g_string_append(out, only_digits ? " #\\#" : " #");
		append_escaped(out, *tag, EXPORT_SPACE);
	}
	if (task->assignee)
		append_escaped(g_string_append(out, " @"), task->assignee, EXPORT_SPACE);
	if (task->priority != PRIORITY_P2)
		g_string_append_printf(out, " p:%s", priority_names[task->priority]);
	append_mark(out, task);
	for (char **line = notes; *line; line++)
		g_string_append_printf(out, "  >%s%s\n", **line ? " " : "", *line);
}

void export_markdown(GString *out, const struct board *board)
{
	g_autoptr(GPtrArray) tasks = query_run(&(struct query){ 0 }, board);
	const struct task *previous = NULL;

	for (guint i = 0; i < tasks->len; i++) {
		const struct task *task = tasks->pdata[i];
		const bool starts_column = !previous || previous->status != task->status;
		if (starts_column && previous)
			g_string_append_c(out, '\n');
		if (starts_column)
			g_string_append_printf(out, "## %s\n\n", status_titles[task->status]);
		append_item(out, task);
		previous = task;
	}
}

static bool has_fields_beyond_markdown(const struct task *task)
{
	struct scan scan = scan_of(span_of(text_or(task->extra, "{}")));
	struct span key;

	if (task->remote)
		return true;
	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan))
		if (!span_names(key, IMPORT_ORIGIN_KEY))
			return true;
	return false;
}

size_t export_count_lossy_in_markdown(const struct board *board)
{
	size_t count = 0;

	for (size_t row = 0; row < board_rows(board); row++)
		if (board_at(board, row) && has_fields_beyond_markdown(board_at(board, row)))
			count++;
	return count;
}
