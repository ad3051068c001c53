/*
 * Tells an endpoint that is down from one that was never set up rightly, and from a request that
 * fails by its own fault. The state folder remembers when each endpoint last answered.
 */
#pragma once

#include "board/workspace.h"
#include "model/request.h"

/* What the tries of one request have seen. It starts zeroed. */
struct outage {
	gint64 since;	    /* in ticks; 0 while there is none */
	gint64 last_answer; /* when the endpoint last answered, as the last try saw it */
	gint64 tries;
};

enum outage_verdict {
	OUTAGE_NONE, /* the failure is an ordinary one */
	OUTAGE_GOES_ON,
	OUTAGE_TOO_LONG,
};

void outage_note_answer(const struct workspace *workspace, const struct endpoint *endpoint);

/*
 * Takes in a try that failed. After OUTAGE_TOO_LONG the endpoint counts as one that has never
 * answered, so that the tasks behind this one do not each wait as long again.
 */
enum outage_verdict outage_judge(struct outage *outage, const struct workspace *workspace,
				 const struct endpoint *endpoint, const struct model_reply *reply);
/* The ms that are left before the outage has lasted too long. */
gint64 outage_time_left(const struct outage *outage, const struct config *config);
