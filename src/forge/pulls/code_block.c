#include "forge/pulls/code_block.h"

#include "base/text.h"

#define LINE_CELLS 96 /* a forge does not wrap the lines of a code block */

/*
 * Older releases of GitLab look for "/command" at the start of a line in a code block too. We look
 * there for the comments that mark our part of a body.
 */
static bool needs_indent(const char *line)
{
	return *line == '/' || g_str_has_prefix(line, "<!-- " PACKAGE_NAME ":");
}

static void append_wrapped(GString *out, const char *line)
{
	do {
		size_t length = text_fit(line, LINE_CELLS);
		const char *space = g_strrstr_len(line, (gssize)length, " ");
		if (line[length] && space && space > line)
			length = (size_t)(space - line) + 1;
		else if (line[length])
			length = strcspn(line + 1, " ") + 1;
		g_string_append_printf(out, "%s%.*s\n", needs_indent(line) ? " " : "", (int)length,
				       line);
		line += length;
	} while (*line);
}

/* A fence that is longer than any row of backticks in the text cannot be ended from inside. */
static char *fence_for(const char *text)
{
	size_t longest = 2;

	for (const char *p = strchr(text, '`'); p; p = strchr(p + strspn(p, "`"), '`'))
		if (strspn(p, "`") > longest)
			longest = strspn(p, "`");
	return g_strnfill(longest + 1, '`');
}

void code_block_append(GString *out, const char *text)
{
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);
	g_autofree char *fence = fence_for(clean);
	g_auto(GStrv) lines = g_strsplit(clean, "\n", 0);

	g_string_append_printf(out, "%stext\n", fence);
	for (char **line = lines; *line; line++)
		append_wrapped(out, *line);
	g_string_append_printf(out, "%s\n", fence);
}
