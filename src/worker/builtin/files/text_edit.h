/* Finds the place in a file's text that a model wants to change, and words what goes there. */
#pragma once

#include "base/json_scan.h"

enum edit_match {
	MATCH_NONE,
	MATCH_SEVERAL,
	MATCH_EXACT, /* LF and CRLF count as the same */
	MATCH_LOOSE, /* whole lines, whatever white space is at their ends */
};

struct text_edit {
	enum edit_match match;
	struct span place;	 /* in the text; with MATCH_SEVERAL, the first */
	const char *other_place; /* with MATCH_SEVERAL, where the second starts */
	GString *replacement;	 /* `new` with the file's indentation and line endings, or NULL */
};

void text_edit_find(struct text_edit *edit, struct span text, struct span old, struct span new);
void text_edit_clear(struct text_edit *edit);
AUTOCLEAR(TextEdit, text_edit, text_edit_clear)

/* The whole text after an edit that has a replacement. */
GString *text_edit_apply(const struct text_edit *edit, struct span text);
