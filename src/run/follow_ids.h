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
/* The id that the plan `id` of the `earlier` board has now. The caller frees. */
char *follow_plan_id(const struct workspace *workspace, const struct board *earlier,
		     const char *id);
