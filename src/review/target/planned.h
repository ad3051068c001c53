/* What an order would do to its target as that is now, and the steps that each kind of target has.
 */
#pragma once

#include "git/checkout.h"
#include "review/order.h"

struct planned_landing {
	GPtrArray *jobs;    /* as order_find_jobs() gives them */
	GPtrArray *writers; /* those of them that have files */
	GPtrArray *trees;   /* the target's tree after each job */
	GArray *parts;	    /* of struct landing_part; it borrows from these and the order */
	struct landing_plan plan;
	struct git_head head; /* the target's branch, and the commit that ours would follow */
	bool makes_branch;
};

bool planned_init(struct planned_landing *planned, const struct acceptance_order *order,
		  const struct open_plan *open_plan, GError **err);
void planned_clear(struct planned_landing *planned);
AUTOCLEAR(PlannedLanding, planned_landing, planned_clear)

/*
 * Merges the results, one after another, into `plan.from`, and fills in the rest of `plan`. `place`
 * names the target in the message of a conflict.
 */
bool planned_merge(struct planned_landing *planned, const struct shadow_repo *repo,
		   const struct acceptance_order *order, const char *place, GError **err);
/* After a conflict, the job at which the merges stopped. */
const struct job *planned_conflicting_job(const struct planned_landing *planned);
/* After merges without one, the landing that would be recorded, as far as all targets agree. It
 * borrows. */
struct landing planned_describe(const struct planned_landing *planned,
				const struct acceptance_order *order);
/*
 * For a conflict, or a check that fails, on a branch: adds to the error that the worker's copy had
 * edits of the user's that the branch has not, if so.
 */
void planned_blame_uncommitted(struct planned_landing *planned, const struct shadow_repo *repo,
			       const struct acceptance_order *order, GError **err);

/* The shadow repository is locked for each of these, and the journal has just been read. */
struct target_steps {
	/* Reads the target, and merges. Nothing changes. */
	bool (*plan)(struct open_plan *open_plan, const struct shadow_repo *repo,
		     const struct acceptance_order *order, struct planned_landing *planned,
		     GError **err);
	bool (*land)(struct open_plan *open_plan, const struct shadow_repo *repo,
		     const struct acceptance_order *order, const struct planned_landing *planned,
		     GError **err);
	/* Takes back the landing that brought the job's work in. */
	bool (*undo)(struct open_plan *open_plan, const struct shadow_repo *repo,
		     const struct job *job, GError **err);
	/* Finds out what is left of the job's landing that was cut off, and does that. */
	bool (*resume)(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		       GError **err);
};
