/*
 * How work copies are prepared: by the configuration, else as a person approved before, else by a
 * proposal. As JSON a preparation is that of base/copy_setup.h.
 */
#pragma once

#include "base/copy_setup.h"
#include "board/workspace.h"

/* What a person is asked to approve. It also lists, as `leftOut`, what the proposal omits. */
cJSON *preparation_propose(const struct workspace *workspace);
/*
 * Returns the proposal with the members of `choices`, which may be NULL, in place of its own, and
 * remembers that for later plans.
 */
bool preparation_approve(const struct workspace *workspace, const cJSON *choices,
			 struct copy_setup *setup, GError **err);
/* Puts the members of `choices` in place of those of `preparation`. No I/O. */
void preparation_override(cJSON *preparation, const cJSON *choices);

/* What holds without asking anyone: the configuration's, else what was remembered. */
struct copy_setup preparation_remembered(const struct workspace *workspace);
/* Only the ignored paths that an approval remembered, and no setup command. */
struct copy_setup preparation_for_unapproved(const struct workspace *workspace);
/* What an approval of the proposal would add to that. Both lists are there, and may be empty. */
struct copy_setup preparation_awaiting_approval(const struct workspace *workspace);
