/*
 * Finds the checkout's generated files that a check must not trust. A build often does not know
 * what makes such a file, and a check may use one that no build makes any more.
 */
#pragma once

#include "workcopy/sources.h"
#include "workcopy/survey.h"

/*
 * Adds to `suspects` the paths of those whose generator the change alters, or that it starts to
 * import. `files` holds the changed tree. Returns the reason for one of them, as a clause that the
 * caller frees, or NULL if there is none.
 */
char *generators_find_suspects(const struct survey *survey, const struct sources *sources,
			       const char *files, GPtrArray *suspects);
