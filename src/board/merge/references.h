/* The members by which a task names other tasks, its plan and its rules. */
#pragma once

#include "board/merge/matching.h"

/* The member of a row with a text "ID TIME" for some of its references; see link_times.h. */
#define LINK_TIMES "linkTimes"

/* Says what an id is to become. It returns the id itself to leave it, and NULL to remove it. */
struct id_translator {
	const char *(*translate)(const struct id_translator *translator, enum list_kind kind,
				 const char *id);
};

/* One id that a row names. */
struct named_id {
	const char *member;
	enum list_kind kind;
	char *id;
};
/* An array of struct named_id. */
GArray *references_list(struct span row);
/* Whether an object with the fields of an edit has one of those members. */
bool references_are_among(const cJSON *fields);
/* Rewrites only the members that change. `indent` is the line break and spaces before a member. */
void references_translate(GString *row, const struct id_translator *translator, const char *indent);
/* Sets a member of a row as a save would write it. NULL or an empty list removes it. */
void row_set_member(GString *row, const char *name, const cJSON *value, const char *indent);
/*
 * Git sees a conflict between changes to neighbouring lines. While a row's last line stays as it
 * is, a new member does not conflict with a task that is added or removed after it.
 */
void row_keep_remote_last(GString *row, struct span old, const char *indent);
