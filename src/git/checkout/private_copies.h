/* Finds the files to which a landing gives the content of a private file; see private_paths.h. */
#pragma once

#include "git/checkout.h"

/*
 * Call this before the plan is applied. The notes outlive a kill, after which a plan may hold only
 * the second half of a rename.
 */
bool private_copies_note(const struct shadow_repo *repo, const struct landing_plan *plan,
			 GError **err);
