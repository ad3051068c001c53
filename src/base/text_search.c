#include "base/text_search.h"

bool text_is_blank(const char *text)
{
	return !text || text[strspn(text, " \t\r\n")] == '\0';
}

bool span_has_prefix(struct span text, const char *prefix)
{
	const struct span wanted = span_of(prefix);

	return text.len >= wanted.len && span_same((struct span){ text.start, wanted.len }, wanted);
}

size_t span_line_number(struct span text, const char *place)
{
	size_t number = 1;

	for (const char *at = text.start; at < place; at++)
		if (*at == '\n')
			number++;
	return number;
}
