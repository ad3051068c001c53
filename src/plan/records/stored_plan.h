/* The plan in an approval's record. It may be large, so it is read one task at a time. */
#pragma once

#include "plan/plan.h"

/*
 * Parses an object, but puts an empty list in place of its member `name` if that is an object or a
 * list. `left_out` takes the text of that member, or no span. Returns NULL for faulty JSON.
 */
cJSON *stored_parse_without(struct span object, const char *name, struct span *left_out);
/* A reference to the plan in a checked text. One that the process has already is shared. */
const struct plan *stored_plan_read(struct span text, GError **err);
