#include "board/merge/conflict_text.h"

#define OURS_MARK "<<<<<<<"
#define BASE_MARK "|||||||"
#define THEIRS_MARK "======="
#define END_MARK ">>>>>>>"
#define IN_COMMON VERSION_COUNT /* the section outside any markers */

/* No line of JSON can start with a marker, since a string cannot hold a line break. */
bool conflict_is_in(struct span text)
{
	return g_str_has_prefix(text.start, OURS_MARK) || strstr(text.start, "\n" OURS_MARK);
}

GBytes *conflict_side(struct span text, enum version side)
{
	GString *file = g_string_new(NULL);
	int section = IN_COMMON;

	for (const char *line = text.start, *next; *line; line = next) {
		next = strchrnul(line, '\n');
		if (*next)
			next++;
		if (strncmp(line, OURS_MARK, strlen(OURS_MARK)) == 0)
			section = VERSION_OURS;
		else if (strncmp(line, BASE_MARK, strlen(BASE_MARK)) == 0)
			section = VERSION_BASE;
		else if (strncmp(line, THEIRS_MARK, strlen(THEIRS_MARK)) == 0)
			section = VERSION_THEIRS;
		else if (strncmp(line, END_MARK, strlen(END_MARK)) == 0)
			section = IN_COMMON;
		else if (section == IN_COMMON || section == (int)side)
			g_string_append_len(file, line, next - line);
	}
	return g_string_free_to_bytes(file);
}
