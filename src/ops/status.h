/* What operations on plans share: getting them run, and telling how they stand. */
#pragma once

#include "ops/handlers.h"
#include "run/overview.h"

/* {id, status, summary, tokens, usage, tasks: [{id, key, state, attempts, reason, report, ...}]} */
cJSON *status_json(const struct overview *overview, const struct plan_summary *plan);
cJSON *status_usage_json(const struct usage *usage);
/* Makes the plan's state the reply; with no `plan`, that of every plan in `scope`. */
bool status_reply(const struct session *session, const char *plan, enum plan_set_scope scope,
		  struct reply *reply, GError **err);
/* After a commit: whoever changed a plan need not look at it again before approving it. */
void progress_follow_own_change(const struct session *session, const struct transaction *t);
/* The exit status for what status_reply() gave. */
int status_exit_code(const struct reply *reply);

/* Runs a scheduler here until nothing in `plan` (or in any) can move, telling what happens. */
bool run_scheduler(const struct session *session, const char *plan, GError **err);
/*
 * Sees to it that queued work is done. An interface has its own scheduler; for a model one is
 * started in the background; a command says so when there is none.
 */
bool ensure_scheduler(const struct session *session, struct reply *reply, GError **err);
/* As ensure_scheduler(), but a command runs the plan itself and waits. */
bool run_or_hand_over(const struct session *session, const char *plan, struct reply *reply,
		      GError **err);

/* A job that an operation is about. */
struct job_ref {
	struct plan_set *plan_set;
	struct open_plan *open_plan;
	char *job; /* the plan's id, if a plan was named */
};
bool job_ref_open(struct job_ref *target, const struct session *session, const char *id,
		  GError **err);
void job_ref_clear(struct job_ref *target);
AUTOCLEAR(JobRef, job_ref, job_ref_clear)
/* After a decision: moves the cards, and replies with the job's state. */
bool job_ref_settle(struct job_ref *target, const struct author *author, struct reply *reply,
		    GError **err);
