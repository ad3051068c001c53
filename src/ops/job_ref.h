/* The job or plan that an operation is about, found by the id that its caller gave. */
#pragma once

#include "ops/status.h"

struct job_ref {
	struct plan_set *plan_set;
	struct open_plan *open_plan;
	char *job; /* the plan's id, if a plan was named */
	bool is_former_id;
};

bool job_ref_open(struct job_ref *ref, const struct session *session, const char *id, GError **err);
/* The same for showing work. The chosen try goes on as its task, so its id then names that. */
bool job_ref_open_to_show(struct job_ref *ref, const struct session *session, const char *id,
			  GError **err);
/*
 * A plan that runs keeps its journal under the ids from before a merge. If the reference is to such
 * a plan or one of its tasks, this points it at that journal and the former id.
 */
void job_ref_use_former_id(struct job_ref *ref);
void job_ref_clear(struct job_ref *ref);
AUTOCLEAR(JobRef, job_ref, job_ref_clear)

/* The rev of the last result of a job in the same plan, or NULL. The caller frees. */
char *job_ref_result_rev(const struct job_ref *ref, const char *id);

/* Brings the cards up to date with the journal, and then reads how the job or plan stands. */
bool job_ref_status(struct job_ref *ref, const struct author *author, struct work_status *status,
		    GError **err);
/* The same, with the status as the reply. It is called after a decision. */
bool job_ref_settle(struct job_ref *ref, const struct author *author, struct reply *reply,
		    GError **err);
