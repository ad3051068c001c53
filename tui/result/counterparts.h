/* Which added line of a diff replaces which removed one. */
#pragma once

#include "git/patch.h"

/* What has been found out about one patch. Forget it when more of the patch is read. */
struct counterparts;

struct counterparts *counterparts_new(void);
void counterparts_forget(struct counterparts *known);
void counterparts_free(struct counterparts *known);

/*
 * Returns the row that `row` replaces or is replaced by, or -1. It looks only at the changed lines
 * around that row.
 */
int counterpart_of(const struct patch *patch, struct counterparts *known, guint row);
