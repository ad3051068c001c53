/* Tells how plans and jobs stand, as text, as JSON and as an exit status. */
#pragma once

#include "ops/handlers.h"
#include "run/overview.h"

/* A plan, or one of its jobs, at one moment. */
struct work_status {
	struct overview *overview;	 /* owns the other two */
	const struct plan_summary *plan; /* NULL if the plan is gone */
	const struct job *job;		 /* NULL for the whole plan */
};

/* Reads the status of a whole plan. It fails if there is no such plan. */
bool status_read(struct work_status *status, const struct session *session, const char *plan,
		 GError **err);
void status_clear(struct work_status *status);
AUTOCLEAR(WorkStatus, work_status, status_clear)

/* Replies with the plan and all its tasks, and with what an approval would cover. */
void status_show_plan(const struct work_status *status, const struct session *session,
		      struct reply *reply);
/* The same for several plans, with the terms that they share once. Their JSON goes to `list`. */
void status_show_plans(const struct overview *overview, const GPtrArray *ids,
		       const struct session *session, struct reply *reply, cJSON *list);
/* Replies with one line about the job or the plan. */
void status_show_line(const struct work_status *status, struct reply *reply);
/* 0 if the work has passed, ERR_FAILED if it has failed, and otherwise ERR_WAITING. */
int status_exit_code(const struct work_status *status);

/* Replies with the plan's status; with no `plan`, with a line for every plan in `scope`. */
bool status_reply(const struct session *session, const char *plan, enum plan_set_scope scope,
		  struct reply *reply, GError **err);

/* {id, key, title, role, state, attempts, reason, report, tokens, usage} */
cJSON *status_job_json(const struct overview *overview, const struct plan_summary *plan,
		       const struct job *job);
/* The entries of "tasks" in a plan's JSON are printed already. This gives one as a tree. */
cJSON *status_parse_task(const cJSON *entry);

/* After a commit: whoever changed a plan need not look at it again before approving it. */
void status_follow_own_change(const struct session *session, const struct transaction *transaction);
