/* What each kind of job does with its worker. It runs on the attempt's thread. */
#pragma once

#include "scheduler/internal.h"

struct round {
	struct attempt *attempt;
	struct worker *worker;
	char *base, *tree; /* what its copy was made from: `tree` holds its earlier work, if any */
	char *message;	   /* to say to it first */
	struct attempt_end *end; /* is being filled in */
};

/* Each has the worker converse, as often as need be, and fills in `end`. */
void job_task_run(struct round *round);
void job_planner_run(struct round *round);
void job_advisor_run(struct round *round);
void job_chat_run(struct round *round);

/* One conversation turn, with `message`. If the worker gives no answer, `end` says why. */
bool round_converse(struct round *round, struct answer *answer);
void round_end(struct round *round, enum state state, const char *reason);
/* Ends so that the next start goes on from here. */
void round_pause(struct round *round, enum state state, const char *reason);
/* Queues it again one tier up, or at the tier of `wanted`; false if it has had its one rise. */
bool round_escalate(struct round *round, gint64 wanted);
