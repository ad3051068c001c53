#include "review/document.h"

#include "base/text.h"

#define INDENT 2
#define NESTED_INDENT 8
#define LABEL_WIDTH 9

static void part_clear(void *data)
{
	struct doc_part *part = data;

	g_free(part->text);
}

static void line_free(void *data)
{
	struct doc_line *line = data;

	g_array_unref(line->parts);
	g_free(line->label);
	g_free(line);
}

static void section_free(void *data)
{
	struct doc_section *section = data;

	g_ptr_array_unref(section->lines);
	g_free(section->heading);
	g_free(section->task);
	g_free(section->status.text);
	g_free(section);
}

void document_init(struct document *document)
{
	document->sections = g_ptr_array_new_with_free_func(section_free);
}

void document_clear(struct document *document)
{
	g_clear_pointer(&document->sections, g_ptr_array_unref);
}

struct doc_section *document_add_section(struct document *document, const char *heading)
{
	struct doc_section *section = g_new0(struct doc_section, 1);

	section->heading = g_strdup(heading);
	section->lines = g_ptr_array_new_with_free_func(line_free);
	g_ptr_array_add(document->sections, section);
	return section;
}

struct doc_line *doc_add_line(struct doc_section *section, enum doc_line_kind kind,
			      const char *label)
{
	struct doc_line *line = g_new0(struct doc_line, 1);

	line->kind = kind;
	line->label = g_strdup(label);
	line->parts = g_array_new(FALSE, FALSE, sizeof(struct doc_part));
	g_array_set_clear_func(line->parts, part_clear);
	g_ptr_array_add(section->lines, line);
	return line;
}

void doc_add_part(struct doc_line *line, enum doc_style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const struct doc_part part = { style, g_strdup_vprintf(format, args) };
	va_end(args);
	g_array_append_val(line->parts, part);
}

/* The later lines of a text are indented further than any item, so that none can pass for one. */
static void append_hanging(GString *out, const char *lead, const char *text)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(text));

	g_string_append(out, lead);
	for (const char *next = trimmed; *next; next++) {
		g_string_append_c(out, *next);
		if (*next == '\n' && next[1] != '\n')
			g_string_append_printf(out, "%*s", MAX((int)strlen(lead), 2 * INDENT), "");
	}
	g_string_append_c(out, '\n');
}

static char *lead_of(const struct doc_line *line, int indent)
{
	switch (line->kind) {
	case DOC_FIELD:
	case DOC_MESSAGE:
		return g_strdup_printf("%*s%-*s ", indent, "", LABEL_WIDTH, line->label);
	case DOC_ITEM:
		return g_strdup_printf("%*s%s ", indent, "", text_or(line->label, "-"));
	case DOC_PASSED:
		return g_strdup_printf("%*spass  ", indent, "");
	case DOC_FAILED:
		return g_strdup_printf("%*sFAIL  ", indent, "");
	case DOC_UNKNOWN:
		return g_strdup_printf("%*s?     ", indent, "");
	default:
		return g_strdup_printf("%*s", indent, "");
	}
}

static void append_line(GString *out, const struct doc_line *line, int indent)
{
	g_autofree char *lead = lead_of(line, line->nested ? NESTED_INDENT : indent);
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < line->parts->len; i++) {
		if (line->kind == DOC_FIELD)
			append_hanging(out, lead, doc_part_at(line, i)->text);
		else
			g_string_append(text, doc_part_at(line, i)->text);
	}
	if (line->kind != DOC_FIELD)
		append_hanging(out, lead, text->str);
}

/* A summary follows its status on the heading's line. Returns how many lines that has used. */
static guint append_heading(GString *out, const struct doc_section *section)
{
	g_string_append_printf(out, "\n%s", section->heading);
	if (section->status.text)
		g_string_append_printf(out, ": %s", section->status.text);
	if (section->status.text && section->lines->len) {
		const struct doc_line *first = section->lines->pdata[0];
		if (first->kind == DOC_MARKDOWN) {
			append_line(out, first, 1);
			return 1;
		}
	}
	g_string_append_c(out, '\n');
	return 0;
}

static void append_section(GString *out, const struct doc_section *section)
{
	const int indent = section->heading ? INDENT : 0;
	guint first = 0;

	if (section->heading)
		first = append_heading(out, section);
	for (guint i = first; i < section->lines->len; i++) {
		const struct doc_line *line = section->lines->pdata[i];
		if (line->medium != DOC_ONLY_ON_SCREEN)
			append_line(out, line, indent);
	}
}

void document_append_text(GString *out, const struct document *document)
{
	for (guint i = 0; i < document->sections->len; i++)
		append_section(out, document->sections->pdata[i]);
}
