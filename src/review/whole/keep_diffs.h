/* Makes the diffs that a person will look at, when the work ends and not when its sheet opens. */
#pragma once

#include "board/workspace.h"
#include "plan/run.h"

/*
 * Keeps the diff of that job's result if it has not landed, and that of the whole plan once no
 * further writer can end. A failure is passed over, since it comes again when the diff is needed.
 */
void keep_diffs_after(const struct workspace *workspace, const struct run *run, const char *id);
