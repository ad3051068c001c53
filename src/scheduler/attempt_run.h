/* What each kind of job does with its worker. It runs on the attempt's thread. */
#pragma once

#include "scheduler/internal.h"

/* Each has the worker converse, as often as need be, and fills in `end`. */
void job_task_run(struct attempt *attempt);
void job_planner_run(struct attempt *attempt);
void job_advisor_run(struct attempt *attempt);
void job_chat_run(struct attempt *attempt);
/* This one has neither a worker nor a copy of its own. */
void job_checks_run(struct attempt *attempt);

/*
 * For a task that `rechecks`, once the attempt has its base: merges its result onto that and checks
 * it. True if the worker is needed after all; otherwise `end` is filled in.
 */
bool job_task_recheck(struct attempt *attempt);

/* One conversation turn, with `message`. If the worker gives no answer, `end` says why. */
bool attempt_converse(struct attempt *attempt, struct answer *answer);
/*
 * The same for a turn that must end in a report, which the caller frees. A worker that gives none
 * is reminded once. NULL if it gives no answer.
 */
struct report *attempt_converse_for_report(struct attempt *attempt);
void attempt_end_as(struct attempt *attempt, enum state state, const char *reason);
/* Ends so that the next start goes on from here. */
void attempt_pause(struct attempt *attempt, enum state state, const char *reason);
/* Queues it again one tier up, or at the tier of `wanted`; false if it has had its one rise. */
bool attempt_escalate(struct attempt *attempt, gint64 wanted);

/*
 * Passes a reviewer's findings to the writers, if they may go without a person, and tells whether
 * any did. Call it before the attempt's end is recorded, so that the reviewer is queued again and
 * never shows in the inbox.
 */
bool attempt_send_findings_back(const struct attempt *attempt);
