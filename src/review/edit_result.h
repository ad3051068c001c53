/* Changes a result that waits in review. */
#pragma once

#include "git/shadow_repo.h"
#include "run/plan_set.h"

/* Takes files out of the result. */
bool result_drop_files(struct open_plan *open_plan, const char *job, const char *const *paths,
		       GError **err);

enum opened_parts {
	OPEN_FILES,
	OPEN_TO_BUILD, /* with the history and the ignored paths too */
};
/* A folder with the result's files, made if need be, for a person to look at and edit. */
char *result_open_folder(struct open_plan *open_plan, const char *job, enum opened_parts parts,
			 GError **err);
/* Returns the result's tree with the edits in that folder, if there is one, and copies the job. */
char *result_with_edits(struct open_plan *open_plan, const char *id, struct job *job, GError **err);
/* Makes the change from one tree to another in that folder, which it opens if need be. */
bool result_add_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
		      const struct job *job, const char *from, const char *to, GError **err);
/* Makes what is in that folder the result, and removes the folder. */
bool result_take_edits(struct open_plan *open_plan, const char *job, GError **err);
/* Removes that folder, unless a person's edits are in it. */
bool result_edit_close(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err);

/* The job, if it is in review. */
struct job *result_edit_find(const struct open_plan *open_plan, const char *id, GError **err);
/* Appends the record if the job still waits with the result that was seen. */
bool result_edit_append(struct open_plan *open_plan, const struct job *seen,
			const struct record *record, GError **err);
