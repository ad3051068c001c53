/*
 * Follows a workspace's pull requests: it records their CI, reviews and ends, moves their cards,
 * and gives feedback to workers where the gate allows that without a person. It pushes nothing.
 */
#pragma once

#include "forge/pulls/watch.h"

#include "base/event.h"

struct follow_order {
	enum pull_watch_depth
		depth; /* WATCH_LIGHTLY does nothing before the last poll is due again */
	bool waits;    /* for another process that follows or pushes; else it does nothing */
	const struct event *cancel;
};

struct follow_outcome {
	guint followed; /* how many requests there are */
	GString *news;	/* a line for each that has changed; NULL before the call */
	bool queued;	/* a worker has got feedback, and needs a scheduler */
	bool refused;	/* for the token or a rate limit, so that asking again soon would do harm */
};
void follow_outcome_clear(struct follow_outcome *outcome);
AUTOCLEAR(FollowOutcome, follow_outcome, follow_outcome_clear)

/*
 * One poll, which blocks on the network unless there is no request to follow. The cause of a
 * failure is also recorded with the requests that it concerns, and the others are still read.
 */
bool pulls_follow(const struct workspace *workspace, const struct follow_order *order,
		  struct follow_outcome *outcome, GError **err);
/* The time between two polls of an open board, in ms. */
gint64 pulls_follow_interval(const struct config *config);
