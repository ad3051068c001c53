/*
 * Checks use the user's Python environment, which may hold packages that the project does not
 * require. So a result that imports one passes here and fails wherever it is installed afresh.
 */
#pragma once

#include "review/verify.h"

/*
 * Returns a package that the change is the first to import, that is installed for `copy`, and that
 * none of the project's requirements brings; or NULL. The caller frees. It may run a command in
 * `copy`, so the checks there must have ended.
 */
char *python_find_unrequired(struct copy *copy, const struct shadow_repo *repo,
			     const struct checked_change *change);
