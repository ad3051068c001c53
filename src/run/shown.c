#include "run/shown.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_REV 256 /* bytes */

static char *note_path(const struct viewing *viewing, enum viewer viewer)
{
	static const char *const names[] = {
		[VIEWER_PERSON] = "person", [VIEWER_SCRIPT] = "script"
	};
	g_autofree char *id = g_uri_escape_string(viewing->id, NULL, FALSE);

	return workspace_path(viewing->workspace, "shown/%s.%s.%s", viewing->journal, id,
			      names[viewer]);
}

static void write_note(const struct viewing *viewing, enum viewer viewer, const char *rev)
{
	g_autofree char *path = note_path(viewing, viewer);

	file_save(path, span_of(rev), FILE_CACHED, NULL);
}

static char *read_note(const struct viewing *viewing, enum viewer viewer)
{
	g_autofree char *path = note_path(viewing, viewer);

	return file_read_text(path, MAX_REV, NULL);
}

/* A person may look in a terminal and then decide in a script, so their look counts for both. */
void shown_note(const struct viewing *viewing, const char *rev)
{
	write_note(viewing, VIEWER_SCRIPT, rev);
	if (viewing->viewer == VIEWER_PERSON)
		write_note(viewing, VIEWER_PERSON, rev);
}

char *shown_rev(const struct viewing *viewing)
{
	char *own = read_note(viewing, viewing->viewer);

	if (own || viewing->viewer == VIEWER_SCRIPT)
		return own;
	return read_note(viewing, VIEWER_SCRIPT);
}

bool shown_to_person(const struct viewing *viewing)
{
	g_autofree char *rev = read_note(viewing, VIEWER_PERSON);

	return rev != NULL;
}

void shown_follow(const struct viewing *viewing, const char *before, const char *after)
{
	g_autofree char *seen = shown_rev(viewing);

	if (text_is(seen, before))
		shown_note(viewing, after);
}
