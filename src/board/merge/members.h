/* Merges three versions of one JSON object, member by member. */
#pragma once

#include "board/merge/matching.h"

/* A value that one side gave to a member, and that the other side's has replaced. */
struct lost_value {
	char *member;
	char *text;
};

struct object_merge {
	struct span in[VERSION_COUNT]; /* the base has no span if both sides added the object */
	const char *const *skipped;    /* the caller sees to these members */
	const char *indent;	       /* the line break and spaces before a member */
};

/*
 * Where both sides changed a member, lists are joined, and so are texts that were changed on
 * different lines. Otherwise the side that was updated later wins, and `lost` gets the other value.
 */
GString *members_merge(const struct object_merge *merge, GArray *lost);
/* An array of struct lost_value. */
GArray *lost_values_new(void);
/* The `text` that a struct lost_value has for this value. The caller frees. */
char *lost_value_text(struct span value);
/* A label or a value, cut to one line for a message. The caller frees. */
char *merge_shown_line(const char *text);

/* Whether two versions of a task, plan or rule differ in nothing but id, place and time. */
bool items_are_same(struct span a, struct span b);
