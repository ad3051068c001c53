/*
 * Pushes work that a person has accepted for a pull request, and opens the request. Each step is
 * journalled before it is taken, and looks first whether it has happened, so a call may be repeated
 * after any failure or kill. Hold the session's lock.
 */
#pragma once

#include "review/pulls/session.h"

/*
 * `said` gets a line about what was done. A failure is recorded as the request's problem. It is
 * ERR_CONFLICT if origin's branch has commits that ours lacks, or if the request has ended.
 */
bool pull_publish(struct pull_session *session, struct open_plan *open_plan, const char *branch,
		  GString *said, GError **err);

/* Of the request's landings that have not been pushed, the one on top; or NULL. */
const struct landing *pull_last_unpushed(const struct shadow_repo *repo, const struct run *run,
					 const struct pull *pull);
/*
 * Moves the local branch to `tip`, which is origin's and has been fetched, unless that would lose a
 * commit that was never on origin. Then it returns true and leaves the branch alone.
 */
bool pull_adopt_tip(struct pull_session *session, struct pull *pull, const char *tip, GError **err);
