#include "tui/passage.h"

#include "base/text.h"
#include "plan/report.h"

#define SUMMARY_LINES 4

bool passage_at(struct stream_reader *reader, off_t offset, struct passage *passage)
{
	struct stream_line line;

	if (!stream_line_at(reader, offset, &line))
		return false;
	passage->start = offset;
	do {
		passage->end = line.end;
		passage->last = !stream_line_at(reader, passage->end, &line);
	} while (!passage->last && line.kind == STREAM_BLOCK);
	return true;
}

bool passage_before(struct stream_reader *reader, off_t offset, struct passage *passage)
{
	struct stream_line line = { .kind = STREAM_BLOCK, .start = offset };

	while (line.kind == STREAM_BLOCK && stream_line_before(reader, line.start, &line))
		continue;
	return line.start < offset && passage_at(reader, line.start, passage);
}

/* A progress meter writes its line again and again, and a terminal would show the last. */
static struct span visible_part(const struct stream_line *line)
{
	const char *start = line->text.start;
	const size_t len = line->open ? text_whole(start, line->text.len) : line->text.len;
	size_t end = len;

	while (end && start[end - 1] == '\r')
		end--;
	const char *back = line->kind == STREAM_OUTPUT ? memrchr(start, '\r', end) : NULL;
	return back ? (struct span){ back, len - (size_t)(back - start) }
		    : (struct span){ start, len };
}

char *passage_text(struct stream_reader *reader, const struct passage *passage)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct stream_line line = { .end = passage->start };

	while (line.end < passage->end && stream_line_at(reader, line.end, &line)) {
		const struct span part = visible_part(&line);
		if (line.start > passage->start && !line.continues)
			g_string_append_c(text, '\n');
		text_append_clean(text, part.start, part.len, TEXT_BLOCK);
	}
	return text_steal(&text);
}

static void add_rule(struct doc *doc, const char *label)
{
	const char *rule = glyph(GLYPH_RULE);

	doc_format(doc, ROLE_BORDER, "%s%s%s ", rule, rule, rule);
	doc_add(doc, ROLE_FAINT, label);
}

static void add_table_row(struct doc *doc, enum role role, const char *row)
{
	g_auto(GStrv) cells = g_strsplit(row + 1, " | ", 0);
	g_autofree char *bar = g_strconcat(" ", glyph(GLYPH_BAR), " ", NULL);
	g_autofree char *text = g_strchomp(g_strjoinv(bar, cells));

	if (g_str_has_suffix(text, "|"))
		text[strlen(text) - 1] = '\0';
	if (row[strspn(row, "|-: ")])
		doc_add_markdown(doc, role, g_strstrip(text));
	else
		add_rule(doc, "");
}

/* One line of Markdown. What is indented, and no item of a list, is laid out by its spaces. */
static void add_prose(struct doc *doc, enum role role, const char *text)
{
	const int indent = (int)strspn(text, " \t");
	const char *line = text + indent, *after = line + strspn(line, "0123456789");
	const bool item = *after && strchr(after > line ? ".)" : "-*+", *after) && after[1] == ' ';

	if ((indent >= 4 || *text == '\t') && !item)
		return;
	g_string_printf(doc->margin, "%*s", indent, "");
	if (*line == '|')
		add_table_row(doc, role, line);
	else
		doc_add_markdown(doc, role, line);
	g_string_truncate(doc->margin, 0);
}

/* All of it is on its sheet, unless it cannot be read. */
static void add_block(struct doc *doc, const char *text, const char *tag, bool last)
{
	const bool plan = g_str_has_prefix(tag, "<orchestra-plan>");
	const char *close = g_strrstr(tag, "</orchestra-"),
		   *end = close ? strchr(close, '>') : NULL;
	const bool growing = last && !close;
	g_autoptr(cJSON) json = growing ? NULL
				: plan	? answer_json(tag, "orchestra-plan", "tasks", NULL)
					: answer_json(tag, "orchestra-result", "status", NULL);
	g_autofree char *before = g_strndup(text, (gsize)(tag - text));
	const char *status = text_or(json_string(json, "status"), "no status");
	const int tasks = cJSON_GetArraySize(json_get(json, "tasks"));

	if (!growing && !json_string(json, "summary"))
		return;
	doc_add_markdown(doc, ROLE_TEXT, before);

	const int height = doc_height(doc);
	doc_format(doc, ROLE_FAINT, "%s ", glyph(GLYPH_DIAMOND));
	g_string_assign(doc->margin, "  ");
	if (growing)
		doc_format(doc, ROLE_FAINT, "writing the %s%s", plan ? "plan" : "report",
			   glyph(GLYPH_ELLIPSIS));
	else if (plan)
		doc_format(doc, ROLE_STRONG, "plans %d task%s: ", tasks, tasks == 1 ? "" : "s");
	else
		doc_format(doc, ROLE_STRONG, "reports %s: ", status);
	doc_add_markdown(doc, ROLE_TEXT, text_or(json_string(json, "summary"), ""));
	doc_limit(doc, height + SUMMARY_LINES);
	g_string_truncate(doc->margin, 0);
	doc_add_markdown(doc, ROLE_TEXT, end ? end + 1 : "");
}

static const struct look {
	enum stream_kind kind;
	enum role role;
	enum glyph lead;
} looks[] = {
	{ STREAM_OUTPUT, ROLE_TEXT, GLYPH_NONE },
	{ STREAM_TEXT, ROLE_TEXT, GLYPH_NONE },
	{ STREAM_FENCED, ROLE_CODE, GLYPH_NONE },
	{ STREAM_REASONING, ROLE_REASONING, GLYPH_NONE },
	{ STREAM_CALL, ROLE_ACTIVE, GLYPH_POINTER },
	{ STREAM_COMMAND, ROLE_ACTIVE, GLYPH_SHELL },
	{ STREAM_NOTE, ROLE_MARKED, GLYPH_RIGHT },
	{ STREAM_NOTICE, ROLE_FAINT, GLYPH_DOT },
	{ STREAM_ERROR, ROLE_ERROR, GLYPH_ALERT },
};

static const struct look *look_of(enum stream_kind kind)
{
	const struct look *look = looks + COUNT(looks) - 1;

	while (look > looks && look->kind != kind)
		look--;
	return look;
}

static void add_as_written(struct doc *doc, const struct stream_line *first, const char *text,
			   const char *sought)
{
	const struct look *look = look_of(first->kind);
	g_auto(GStrv) lines = g_strsplit(*text ? text : " ", "\n", 0);

	if (look->lead != GLYPH_NONE) {
		doc_add_verbatim(doc, look->role, first->continues ? " " : glyph(look->lead));
		doc_add_verbatim(doc, look->role, " ");
		g_string_assign(doc->margin, "  ");
	}
	for (char **line = lines; *line; line++) {
		g_autofree char *folded = sought ? text_fold(*line) : NULL;
		doc_add_verbatim(doc, folded && strstr(folded, sought) ? ROLE_SELECTED : look->role,
				 text_or(*line, " "));
		doc_break(doc);
	}
}

/* It adds nothing where the text is best left as it is. */
static void add_written_by_model(struct doc *doc, const struct stream_line *first, const char *text,
				 bool last)
{
	const bool said = first->kind == STREAM_TEXT || first->kind == STREAM_FENCED;
	const char *tag = said ? stream_block_in(text) : NULL;

	if (tag)
		add_block(doc, text, tag, last);
	else if (first->continues)
		return;
	else if (said && stream_is_fence(text))
		add_rule(doc, text + strspn(text, " \t`"));
	else if (first->kind == STREAM_TEXT || first->kind == STREAM_REASONING)
		add_prose(doc, look_of(first->kind)->role, text);
}

struct doc *passage_doc(struct stream_reader *reader, const struct passage *passage, int width,
			const char *sought)
{
	g_autofree char *text = passage_text(reader, passage);
	struct doc *doc = doc_new(width);
	struct stream_line first = { 0 };

	stream_line_at(reader, passage->start, &first);
	if (!sought)
		add_written_by_model(doc, &first, text, passage->last);
	if (!doc_height(doc))
		add_as_written(doc, &first, text, sought);
	return doc;
}
