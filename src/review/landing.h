/*
 * Writing an accepted result, or its reverse, to the checkout and to git. A "landing" record comes
 * before any file is touched, so a landing that was cut off can be finished later. Hold the shadow
 * repository's lock for all of these.
 */
#pragma once

#include "git/checkout.h"
#include "run/plan_set.h"

/*
 * The code of an error in landing_domain(): the checkout has the change, but the journal could not
 * be told. The message says what was done, and landing_resume() completes it.
 */
#define LANDING_UNRECORDED 1
GQuark landing_domain(void);

/*
 * Fills in the trees of `landing`, where the checkout is, and whether a commit can be made. It
 * borrows from `plan` and from `head`, which is where the checkout was before that was planned.
 */
bool landing_prepare(struct landing *landing, const struct shadow_repo *repo, const struct run *run,
		     const char *id, const struct landing_plan *plan, const struct git_head *head,
		     GError **err);

/*
 * Sets room aside in the state folder for what must be written once the checkout has changed. Call
 * it before the record is appended. Closing the result gives the room back.
 */
int landing_reserve(const struct workspace *workspace, GError **err);

/* Carries out the landing that the job's record began, and closes `reserve` when it is needed. */
bool landing_finish(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    const struct landing_plan *plan, int *reserve, GError **err);
/* Finds out what is left of a landing that was cut off, and does that. */
bool landing_resume(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    GError **err);
