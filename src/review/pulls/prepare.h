/* Finds the branch, and the commit on origin, on which results land for a pull request. */
#pragma once

#include "review/pulls/session.h"
#include "review/target/choice.h"

struct pull_target {
	struct pull *pull; /* as it is recorded */
	char *start;	   /* the commit that the results land on */
	/* Names the user's commits that origin lacks, which go along only if wished; or NULL. */
	char *unpushed;
};
void pull_target_clear(struct pull_target *target);
AUTOCLEAR(PullTarget, pull_target, pull_target_clear)

struct pull_order {
	const struct acceptance_order *order;
	const char *task; /* NULL for a whole plan */
	const struct target_wish *wish;
	const char *stands_on; /* the branch that holds earlier work which these results need, or
				  NULL */
};

/*
 * Work goes to the open request of the branch that is named, or else of the one that it stands on.
 * Other work gets a new branch, cut from origin's base. This fetches, and records the intention.
 * Hold the session's lock.
 */
bool pull_prepare(struct pull_target *target, struct pull_session *session,
		  struct open_plan *open_plan, const struct pull_order *order, GError **err);
