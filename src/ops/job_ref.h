/* The job or plan that an operation is about, found by the id that its caller gave. */
#pragma once

#include "ops/status.h"

struct job_ref {
	struct plan_set *plan_set;
	struct open_plan *open_plan;
	char *job;	/* the plan's id, if a plan was named */
	char *board_id; /* NULL unless `job` is the id that a journal has kept from before a merge
			 */
};

/* Fails for a job that its journal still has under a former id; see run/follow_ids.h. */
bool job_ref_open(struct job_ref *ref, const struct session *session, const char *id, GError **err);
/* The same for showing work. The chosen try goes on as its task, so its id then names that. */
bool job_ref_open_to_show(struct job_ref *ref, const struct session *session, const char *id,
			  GError **err);
/* This takes such a job too, for callers that look it up only in overviews. */
bool job_ref_open_on_board(struct job_ref *ref, const struct session *session, const char *id,
			   GError **err);
/* This points the reference to such a job at its present journal, and at its former id. */
bool job_ref_open_in_journal(struct job_ref *ref, const struct session *session, const char *id,
			     GError **err);
/* The id that it has by now, since a merge may have come after the opening. The caller frees. */
char *job_ref_present_id(const struct job_ref *ref);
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
