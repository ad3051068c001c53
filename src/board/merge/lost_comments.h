/* The comments in which a merge keeps the values of a task that it has replaced. */
#pragma once

#include "board/merge/members.h"

/* Adds a comment to the row for each struct lost_value. */
void lost_comments_add(GString *row, const GArray *lost, const char *indent);
/*
 * The text of a value of that member which a merge has replaced since the row was `earlier`, and
 * which is not the value `except`; or NULL. The caller frees.
 */
char *lost_comments_find(struct span row, struct span earlier, const char *member,
			 struct span except);
