#include "board/details/spaced_names.h"

#include <glib.h>
#include <string.h>

/* A quote that is not closed at the end of a word is an ordinary character. */
static size_t word_length(const char *text, const char *separators)
{
	const char *opening = text + strspn(text, "-#@");
	const char *closing = *opening == '"' ? strchr(opening + 1, '"') : NULL;

	if (closing && (!closing[1] || strchr(separators, closing[1])))
		return (size_t)(closing + 1 - text);
	return strcspn(text, separators);
}

char **spaced_names_split(const char *text, const char *separators)
{
	GPtrArray *words = g_ptr_array_new();

	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		const size_t len = word_length(text, separators);
		g_ptr_array_add(words, g_strndup(text, len));
		text += len;
	}
	g_ptr_array_add(words, NULL);
	return (char **)g_ptr_array_free(words, FALSE);
}

char *spaced_name_quote(const char *name)
{
	if (!strchr(name, ' '))
		return g_strdup(name);
	return g_strconcat("\"", name, "\"", NULL);
}

char *spaced_name_unquote(const char *typed)
{
	if (typed[0] != '"' || !strchr(typed, ' ') || !g_str_has_suffix(typed, "\""))
		return g_strdup(typed);
	return g_strndup(typed + 1, strlen(typed) - 2);
}
