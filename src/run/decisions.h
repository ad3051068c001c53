/*
 * Decisions about plans and jobs. Each checks the run under its journal's lock and appends a
 * durable record; whoever runs the scheduler acts on it. Call cards_sync() afterwards.
 */
#pragma once

#include "plan/findings.h"
#include "plan/gate.h"
#include "plan/ready.h"
#include "run/plan_set.h"

/* Starts a plan's journal as one that was made here. */
struct open_plan *decide_made(struct plan_set *plan_set, const struct origin *origin, GError **err);
/*
 * Queues a helper job in a new conversation, unless it is at work already. `spec` has a task's
 * plain fields; it takes it. `note`, if any, is said to it.
 */
bool decide_ask(struct open_plan *open_plan, const char *job, enum job_kind kind, cJSON *spec,
		const char *note, GError **err);
/* Has maxPlanTokens count from now. */
bool decide_allow(struct open_plan *open_plan, GError **err);

/* A decision about one job, or about a whole plan. */
struct decision_request {
	enum actor actor;
	enum decision decision;
	const char *id;
	const char *note;  /* may be NULL */
	bool is_former_id; /* `id` is from before a merge, so a card that has it is another task */
};

/* Asks gate_allows() about a task or a helper job. `open_plan` is NULL for a task that is in no
 * plan. */
bool decide_allowed(const struct plan_set *plan_set, const struct open_plan *open_plan,
		    const struct decision_request *request, GError **err);
/* Records one of the decisions from DECIDE_SAY to DECIDE_FORCE, if it is allowed. */
bool decide_job(const struct plan_set *plan_set, struct open_plan *open_plan,
		const struct decision_request *request, GError **err);
/* Asks the gate whether a task may be given a reviewer's findings. */
bool decide_may_forward(const struct plan_set *plan_set, const struct open_plan *open_plan,
			enum actor actor, const struct findings_note *note, GError **err);
/* Then gives them to it, under the same lock of the journal. `request` names the reviewer. */
bool decide_forward(struct open_plan *open_plan, const struct decision_request *request,
		    const struct findings_note *note, GError **err);
/* DECIDE_STOP or DECIDE_RESUME for all that they apply to, or DECIDE_REJECT for a revision. */
bool decide_plan(struct plan_set *plan_set, struct open_plan *open_plan,
		 const struct decision_request *request, GError **err);
/* The job, or an error that says why it has no record. */
struct job *decide_find(const struct open_plan *open_plan, const char *job, GError **err);
