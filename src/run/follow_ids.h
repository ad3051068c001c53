/*
 * Lets journals, and the files that are named after them, follow ids that a merge has changed.
 * Each clone does so when it next reads the board. A plan that is running follows once its jobs
 * have ended. An approval holds if nothing but ids has changed.
 */
#pragma once

#include "board/workspace.h"
#include "plan/run.h"

/* A journal that still has the ids from before a merge. */
struct pending_move {
	/*
	 * Its run under the board's ids, only for showing. `run->name` and job_files_id() still
	 * name the files as they are now.
	 */
	struct run *run;
	char *new_name;		/* of the journal; only a new plan id changes it */
	GHashTable *new_ids;	/* by former id */
	GHashTable *former_ids; /* by new id */
};
void pending_move_free(void *pending_move);
/* The journal's id for the plan or job that has `id` on the board. The caller frees. */
char *pending_move_former_id(const struct pending_move *move, const char *id);
/* Fails with the reason why nothing else can be done with its plan yet. */
bool pending_move_refuse(const struct pending_move *move, GError **err);

/*
 * Any process may call this, and it does nothing unless the board has new renumberings. A plan is
 * left as it is while one of its jobs runs; the result is then false, and it must be called again.
 * Each such plan is added to `pending_moves`, which may be NULL.
 */
bool follow_ids(const struct workspace *workspace, GPtrArray *pending_moves);
/* The board's list of plans, or NULL. A long run keeps this, and so need not keep the board. */
cJSON *follow_plan_entries(const struct workspace *workspace);
/* The id that the plan `id` of such an `earlier` list has now. The caller frees. */
char *follow_plan_id(const struct workspace *workspace, const cJSON *earlier, const char *id);
