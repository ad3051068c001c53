#include "worker/builtin/files/file_pattern.h"

#include <string.h>

/* Appends the expression for the piece of a pattern at `at`, and returns that piece's length. */
static size_t translate_piece(GString *out, const char *at, int *open_braces)
{
	static const struct {
		const char *glob, *expression;
	} pieces[] = { { "**/", "(?:.*/)?" }, { "**", ".*" }, { "*", "[^/]*" }, { "?", "[^/]" } };
	const char *bracket_end = *at == '[' ? strchr(at, ']') : NULL;

	for (size_t i = 0; i < COUNT(pieces); i++) {
		if (g_str_has_prefix(at, pieces[i].glob)) {
			g_string_append(out, pieces[i].expression);
			return strlen(pieces[i].glob);
		}
	}
	if (bracket_end) {
		const char *members = at[1] == '!' ? at + 2 : at + 1;
		/* Some frameworks name folders so, as in "[id]". */
		g_string_append_printf(out, "(?:[%s%.*s]|\\Q%.*s]\\E)", at[1] == '!' ? "^" : "",
				       (int)(bracket_end - members), members,
				       (int)(bracket_end - at), at);
		return (size_t)(bracket_end + 1 - at);
	}
	if (*at == '{') {
		g_string_append(out, "(?:");
		(*open_braces)++;
	} else if (*at == '}' && *open_braces) {
		g_string_append_c(out, ')');
		(*open_braces)--;
	} else if (*at == ',') {
		g_string_append_c(out, '|');
	} else {
		g_string_append_printf(out, "\\x%02x", (guchar)*at);
	}
	return 1;
}

/* Adds the pattern at `at` to the choices in `out`, and returns where the next one starts. */
static const char *translate(GString *out, const char *at)
{
	int open_braces = 0;

	if (out->len)
		g_string_append_c(out, '|');
	if (g_str_has_prefix(at, "./"))
		at += strlen("./");
	while (*at && (*at != ',' || open_braces)) {
		const bool is_final_slash = *at == '/' && (at[1] == '\0' || at[1] == ',');
		at += is_final_slash ? 1 : translate_piece(out, at, &open_braces);
	}
	return at;
}

/* With no choices, `*regex` stays NULL. */
static bool compile(GRegex **regex, const GString *choices)
{
	g_autofree char *whole = g_strdup_printf("(?:^|/)(?:%s)(?:/|$)", choices->str);

	if (choices->len == 0)
		return true;
	*regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
	return *regex != NULL;
}

bool file_pattern_init(struct file_pattern *pattern, const char *text, GError **err)
{
	g_autoptr(GString) wanted = g_string_new(NULL);
	g_autoptr(GString) unwanted = g_string_new(NULL);

	*pattern = (struct file_pattern){ 0 };
	for (const char *at = text + strspn(text, ", "); *at; at += strspn(at, ", ")) {
		if (*at == '!')
			at = translate(unwanted, at + 1);
		else
			at = translate(wanted, at);
	}
	if (!compile(&pattern->wanted, wanted) || !compile(&pattern->unwanted, unwanted))
		return fail(err, ERR_USAGE, "%s is no file pattern; give one like *.{c,h}", text);
	return true;
}

void file_pattern_clear(struct file_pattern *pattern)
{
	g_clear_pointer(&pattern->wanted, g_regex_unref);
	g_clear_pointer(&pattern->unwanted, g_regex_unref);
}

bool file_pattern_covers(const struct file_pattern *pattern, const char *path)
{
	if (pattern->unwanted && g_regex_match(pattern->unwanted, path, 0, NULL))
		return false;
	return !pattern->wanted || g_regex_match(pattern->wanted, path, 0, NULL);
}
