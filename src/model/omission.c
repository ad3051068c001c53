#include "model/omission.h"

#define NOTE_START "[dshboard left out "

char *omission_note(size_t bytes, const char *advice)
{
	return g_strdup_printf(NOTE_START "%zu bytes here; %s]", bytes, advice);
}

guint omission_count(struct span text)
{
	const char *at = text.start, *end = span_end(text);
	guint count = 0;

	while ((at = memmem(at, (size_t)(end - at), NOTE_START, strlen(NOTE_START)))) {
		at += strlen(NOTE_START);
		if (at < end && g_ascii_isdigit(*at))
			count++;
	}
	return count;
}
