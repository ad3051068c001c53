/*
 * Lets journals, and the files that are named after them, follow ids that a merge has changed.
 * Each clone does so when it next reads the board. A plan that is running follows once its jobs
 * have ended. An approval holds if nothing but ids has changed.
 */
#pragma once

#include "board/workspace.h"

/*
 * Any process may call this, and it does nothing unless the board has new renumberings. A plan is
 * left as it is while one of its jobs runs; the result is then false, and it must be called again.
 */
bool follow_ids(const struct workspace *workspace);
/* The board's list of plans, or NULL. A long run keeps this, and so need not keep the board. */
cJSON *follow_plan_entries(const struct workspace *workspace);
/* The id that the plan `id` of such an `earlier` list has now. The caller frees. */
char *follow_plan_id(const struct workspace *workspace, const cJSON *earlier, const char *id);
