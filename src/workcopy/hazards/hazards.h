/*
 * Finds where the checkout's old outputs could hide a failure that a clean build would show. Build
 * tools notice a file that is newer, but not one that is gone, nor a change in their own rules.
 *
 * So a check runs without old outputs if the change deletes or renames a file, or alters a symlink
 * or a build file. A header counts as one where no compiler has listed what needs it, and so does
 * a file that unlisted_inputs.h finds. The same holds if the user did so after their last build,
 * or if an output has a time in the future.
 */
#pragma once

#include "workcopy/sources.h"
#include "workcopy/survey.h"

/* It owns its members. A reason is a clause, such as "the change deletes a.c". */
struct hazards {
	char *of_change; /* a reason that lies in how the tree differs from the checkout, or NULL */
	char *of_checkout;  /* one that lies in the checkout itself, or NULL */
	GPtrArray *orphans; /* the outputs of sources that were deleted before the last build */
};

struct hazards hazards_find(const struct survey *survey, const struct sources *sources);
void hazards_clear(struct hazards *hazards);
AUTOCLEAR(Hazards, hazards, hazards_clear)
