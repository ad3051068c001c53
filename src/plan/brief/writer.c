#include "plan/brief/writer.h"

#include "base/text.h"

void brief_write_line(struct brief_writer *writer, const char *lead, const char *text)
{
	if (text_empty(text))
		return;
	if (writer->heading) {
		if (writer->out->len)
			g_string_append_c(writer->out, '\n');
		g_string_append_printf(writer->out, "## %s\n", writer->heading);
		writer->heading = NULL;
	}
	g_string_append_printf(writer->out, "%s%s", lead, text);
	if (!g_str_has_suffix(text, "\n"))
		g_string_append_c(writer->out, '\n');
}

void brief_write_lines(struct brief_writer *writer, const char *lead, const cJSON *list)
{
	g_auto(GStrv) texts = json_texts(list);

	for (char **text = texts; *text; text++)
		brief_write_line(writer, lead, *text);
}
