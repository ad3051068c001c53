#include "model/omission.h"

#define NOTE_START "[dshboard left out "
#define RANGE_START "[dshboard shows lines "

char *omission_note(size_t bytes, const char *advice)
{
	return g_strdup_printf(NOTE_START "%zu bytes here; %s]", bytes, advice);
}

char *omission_range_note(int first, int last, int total)
{
	return g_strdup_printf(RANGE_START "%d-%d of %d, as asked]", first, last, total);
}

static guint count_notes(struct span text, const char *start)
{
	const char *at = text.start, *end = span_end(text);
	guint count = 0;

	while ((at = memmem(at, (size_t)(end - at), start, strlen(start)))) {
		at += strlen(start);
		if (at < end && g_ascii_isdigit(*at))
			count++;
	}
	return count;
}

guint omission_count(struct span text)
{
	return count_notes(text, NOTE_START) + count_notes(text, RANGE_START);
}
