/*
 * Accepting results as a pull request. They land on a local branch like any others, which is then
 * pushed. Around accept_result():
 *
 *	pull_acceptance_finish_earlier(), which may leave nothing to accept
 *	pull_acceptance_prepare(), which may change the order's target
 *	accept_result()
 *	pull_acceptance_publish()
 *
 * Each does nothing unless a request is concerned. Only a person's `accept` comes here, and nothing
 * else pushes.
 */
#pragma once

#include "review/pulls/prepare.h"

struct pull_acceptance {
	struct open_plan *open_plan;
	const char *task; /* NULL for the whole plan */
	struct target_wish wish;
	const struct event *cancel;
	GString *said;	 /* takes a line for each push and each request that is opened */
	GString *notice; /* takes remarks */

	/* These start zeroed. */
	struct pull_session *session;
	struct pull_target target;
	char *advice; /* the order borrows it */
};
void pull_acceptance_clear(struct pull_acceptance *acceptance);
AUTOCLEAR(PullAcceptance, pull_acceptance, pull_acceptance_clear)

/*
 * Pushes and opens what an earlier acceptance left unfinished. If origin's branch has moved or the
 * request has ended meanwhile, it takes that acceptance back instead, and sets `wish.pull` so that
 * the results are accepted afresh. `finished` is set if the command has no more to do.
 */
bool pull_acceptance_finish_earlier(struct pull_acceptance *acceptance, bool *finished,
				    GError **err);
/* The order's target is the one that target_choose() gave. */
bool pull_acceptance_prepare(struct pull_acceptance *acceptance, struct acceptance_order *order,
			     GError **err);
bool pull_acceptance_publish(struct pull_acceptance *acceptance, GError **err);
