#include "tui/widgets/log_block.h"

#include "base/text.h"
#include "plan/answer_json.h"
#include "plan/goal.h"

#define SUMMARY_LINES 4

bool log_block_at(struct log_reader *reader, off_t offset, struct log_block *block)
{
	struct log_line line;

	if (!log_line_at(reader, offset, &line))
		return false;
	block->start = offset;
	do {
		block->end = line.end;
		block->last = !log_line_at(reader, block->end, &line);
	} while (!block->last && line.kind == LOG_BLOCK);
	return true;
}

bool log_block_before(struct log_reader *reader, off_t offset, struct log_block *block)
{
	struct log_line line = { .kind = LOG_BLOCK, .start = offset };

	while (line.kind == LOG_BLOCK && log_line_before(reader, line.start, &line))
		continue;
	return line.start < offset && log_block_at(reader, line.start, block);
}

/* A progress meter rewrites its line after each CR. Like a terminal, we show only the last. */
static struct span visible_part(const struct log_line *line)
{
	const char *start = line->text.start;
	size_t len = line->text.len;

	if (line->open)
		len = text_whole(start, len);
	if (line->kind != LOG_OUTPUT)
		return (struct span){ start, len };

	size_t end = len;

	while (end && start[end - 1] == '\r')
		end--;
	const char *last_return = memrchr(start, '\r', end);
	if (!last_return)
		return (struct span){ start, len };
	return (struct span){ last_return, len - (size_t)(last_return - start) };
}

char *log_block_text(struct log_reader *reader, const struct log_block *block)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct log_line line = { .end = block->start };

	while (line.end < block->end && log_line_at(reader, line.end, &line)) {
		const struct span part = visible_part(&line);
		if (line.start > block->start && !line.continues)
			g_string_append_c(text, '\n');
		text_append_clean(text, part.start, part.len, TEXT_BLOCK);
	}
	return text_steal(&text);
}

static void add_rule(struct richtext *doc, const char *label)
{
	const char *rule = glyph(GLYPH_RULE);

	richtext_format(doc, ROLE_BORDER, "%s%s%s ", rule, rule, rule);
	richtext_add(doc, ROLE_FAINT, label);
}

static void add_table_row(struct richtext *doc, enum role role, const char *row)
{
	g_auto(GStrv) cells = g_strsplit(row + 1, " | ", 0);
	g_autofree char *bar = g_strconcat(" ", glyph(GLYPH_BAR), " ", NULL);
	g_autofree char *text = g_strchomp(g_strjoinv(bar, cells));

	if (g_str_has_suffix(text, "|"))
		text[strlen(text) - 1] = '\0';
	if (row[strspn(row, "|-: ")])
		richtext_add_markdown(doc, role, g_strstrip(text));
	else
		add_rule(doc, "");
}

static bool is_list_item(const char *line)
{
	const char *mark = line + strspn(line, "0123456789");
	const char *marks = mark > line ? ".)" : "-*+";

	return *mark && strchr(marks, *mark) && mark[1] == ' ';
}

/*
 * Adds one line of Markdown. It adds nothing for a deeply indented line that is not a list item, so
 * that the caller shows that line as it was written.
 */
static void add_prose(struct richtext *doc, enum role role, const char *text)
{
	const int indent = (int)strspn(text, " \t");
	const char *line = text + indent;

	if ((indent >= 4 || *text == '\t') && !is_list_item(line))
		return;
	g_string_printf(doc->margin, "%*s", indent, "");
	if (*line == '|')
		add_table_row(doc, role, line);
	else
		richtext_add_markdown(doc, role, line);
	g_string_truncate(doc->margin, 0);
}

static const char *text_after_tag(const char *tag)
{
	if (!tag)
		return "";
	const char *end = strchr(tag, '>');
	if (!end)
		return "";
	return end + 1;
}

static cJSON *parse_report_or_plan(const char *tag, bool plan)
{
	if (plan)
		return answer_json(tag, "orchestra-plan", "tasks", NULL);
	return answer_json(tag, "orchestra-result", "status", NULL);
}

static void add_planner_words(struct richtext *doc, const struct planner_words *words)
{
	richtext_format(doc, ROLE_FAINT, "%s ", glyph(GLYPH_DIAMOND));
	richtext_add(doc, ROLE_STRONG, words->is_question ? "asks:" : "answers:");
	richtext_break(doc);
	richtext_add_markdown(doc, ROLE_TEXT, words->text);
}

/*
 * Adds the summary of a report or plan, whose sheet shows the rest. It adds nothing for one that
 * cannot be parsed, so that the caller shows that as it was written.
 */
static void add_report_or_plan(struct richtext *doc, const char *text, const char *tag, bool last)
{
	const bool plan = g_str_has_prefix(tag, "<orchestra-plan>");
	const char *close = g_strrstr(tag, "</orchestra-");
	const bool growing = last && !close;
	g_autoptr(cJSON) json = NULL;

	if (!growing)
		json = parse_report_or_plan(tag, plan);
	g_autofree char *before = g_strndup(text, (gsize)(tag - text));
	const char *status = text_or(json_string(json, "status"), "no status");
	const int tasks = cJSON_GetArraySize(json_get(json, "tasks"));
	const struct planner_words words = planner_words_in(plan ? json : NULL);

	if (!growing && !json_string(json, "summary") && !words.text)
		return;
	richtext_add_markdown(doc, ROLE_TEXT, before);
	if (words.text) {
		add_planner_words(doc, &words);
		return;
	}

	const int height = richtext_height(doc);
	richtext_format(doc, ROLE_FAINT, "%s ", glyph(GLYPH_DIAMOND));
	g_string_assign(doc->margin, "  ");
	if (growing)
		richtext_format(doc, ROLE_FAINT, "writing the %s%s", plan ? "plan" : "report",
				glyph(GLYPH_ELLIPSIS));
	else if (plan)
		richtext_format(doc, ROLE_STRONG, "plans %d task%s: ", tasks,
				tasks == 1 ? "" : "s");
	else
		richtext_format(doc, ROLE_STRONG, "reports %s: ", status);
	richtext_add_markdown(doc, ROLE_TEXT, text_or(json_string(json, "summary"), ""));
	richtext_limit(doc, height + SUMMARY_LINES);
	g_string_truncate(doc->margin, 0);
	richtext_add_markdown(doc, ROLE_TEXT, text_after_tag(close));
}

static const struct line_style {
	enum log_kind kind;
	enum role role;
	enum glyph lead;
} line_styles[] = {
	{ LOG_OUTPUT, ROLE_TEXT, GLYPH_NONE },	  { LOG_TEXT, ROLE_TEXT, GLYPH_NONE },
	{ LOG_FENCED, ROLE_CODE, GLYPH_NONE },	  { LOG_REASONING, ROLE_REASONING, GLYPH_NONE },
	{ LOG_CALL, ROLE_ACTIVE, GLYPH_POINTER }, { LOG_COMMAND, ROLE_ACTIVE, GLYPH_SHELL },
	{ LOG_NOTE, ROLE_MARKED, GLYPH_RIGHT },	  { LOG_NOTICE, ROLE_FAINT, GLYPH_DOT },
	{ LOG_ERROR, ROLE_ERROR, GLYPH_ALERT },
};

static const struct line_style *style_of(enum log_kind kind)
{
	for (size_t i = 0; i < COUNT(line_styles); i++)
		if (line_styles[i].kind == kind)
			return &line_styles[i];
	return &line_styles[0];
}

static bool matches(const char *line, const char *search)
{
	if (!search)
		return false;
	g_autofree char *folded = text_fold(line);
	return strstr(folded, search) != NULL;
}

static void add_as_written(struct richtext *doc, const struct log_line *first, const char *text,
			   const char *search)
{
	const struct line_style *style = style_of(first->kind);
	g_auto(GStrv) lines = g_strsplit(text_or(text, " "), "\n", 0);

	if (style->lead != GLYPH_NONE) {
		richtext_add_verbatim(doc, style->role,
				      first->continues ? " " : glyph(style->lead));
		richtext_add_verbatim(doc, style->role, " ");
		g_string_assign(doc->margin, "  ");
	}
	for (char **line = lines; *line; line++) {
		const enum role role = matches(*line, search) ? ROLE_SELECTED : style->role;
		richtext_add_verbatim(doc, role, text_or(*line, " "));
		richtext_break(doc);
	}
}

/* Lays out what a model wrote. It adds nothing if the text is best shown as it was written. */
static void add_written_by_model(struct richtext *doc, const struct log_line *first,
				 const char *text, bool last)
{
	const bool said = first->kind == LOG_TEXT || first->kind == LOG_FENCED;
	const char *tag = NULL;

	if (said)
		tag = log_block_in(text);

	if (tag)
		add_report_or_plan(doc, text, tag, last);
	else if (first->continues)
		return;
	else if (said && log_is_fence(text))
		add_rule(doc, text + strspn(text, " \t`"));
	else if (first->kind == LOG_TEXT || first->kind == LOG_REASONING)
		add_prose(doc, style_of(first->kind)->role, text);
}

struct richtext *log_block_doc(struct log_reader *reader, const struct log_block *block, int width,
			       const char *search)
{
	g_autofree char *text = log_block_text(reader, block);
	struct richtext *doc = richtext_new(width);
	struct log_line first = { 0 };

	log_line_at(reader, block->start, &first);
	if (!search)
		add_written_by_model(doc, &first, text, block->last);
	if (!richtext_height(doc))
		add_as_written(doc, &first, text, search);
	return doc;
}
