#include "sandbox/output/line_kind.h"

#include "base/embedded.h"

#define SHORTEST_MATCH 2 /* "ok" */

static const char *const list_names[LINE_PLAIN] = {
	[LINE_PASS] = "passes",
	[LINE_FAILURE] = "failures",
	[LINE_ERROR] = "errors",
	[LINE_HINT] = "hints",
};

struct line_patterns {
	GRegex *of_kind[LINE_PLAIN];
};

static GRegex *compile_list(const char *name)
{
	g_auto(GStrv) patterns = json_texts(json_get(embedded_yaml("failures.yaml"), name));
	g_autofree char *any = g_strjoinv("|", patterns);
	g_autoptr(GError) error = NULL;
	GRegex *regex = g_regex_new(any, G_REGEX_RAW | G_REGEX_OPTIMIZE | G_REGEX_NO_AUTO_CAPTURE,
				    0, &error);

	if (!regex)
		g_error("failures.yaml: %s", error->message);
	return regex;
}

struct line_patterns *line_patterns_new(void)
{
	struct line_patterns *patterns = g_new(struct line_patterns, 1);

	for (enum line_kind kind = 0; kind < LINE_PLAIN; kind++)
		patterns->of_kind[kind] = compile_list(list_names[kind]);
	return patterns;
}

void line_patterns_free(struct line_patterns *patterns)
{
	for (enum line_kind kind = 0; kind < LINE_PLAIN; kind++)
		g_regex_unref(patterns->of_kind[kind]);
	g_free(patterns);
}

/* Every pattern needs a letter or a symbol beyond ASCII, so floods of numbers are passed over. */
static bool may_match(struct span line)
{
	if (line.len < SHORTEST_MATCH)
		return false;
	for (size_t i = 0; i < line.len; i++)
		if (g_ascii_isalpha(line.start[i]) || (guchar)line.start[i] > 0x7f)
			return true;
	return false;
}

enum line_kind line_kind_of(const struct line_patterns *patterns, struct span line)
{
	if (!may_match(line))
		return LINE_PLAIN;
	for (enum line_kind kind = 0; kind < LINE_PLAIN; kind++)
		if (g_regex_match_full(patterns->of_kind[kind], line.start, (gssize)line.len, 0, 0,
				       NULL, NULL))
			return kind;
	return LINE_PLAIN;
}
