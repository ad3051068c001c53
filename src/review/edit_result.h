/* Changing a result that waits in review. accept.h has what a person does to one. */
#pragma once

#include "git/shadow_repo.h"
#include "run/plan_set.h"

/* The job, if it is in review. */
struct job *result_edit_find(const struct open_plan *open_plan, const char *id, GError **err);
/* A record that repeats its result. */
cJSON *result_edit_record(const struct job *job);
/* Appends the record, which it takes, if the job still waits with the result that was seen. */
bool result_edit_append(struct open_plan *open_plan, const struct job *seen, cJSON *record,
			GError **err);
/* Removes the folder that result_open_folder() made, unless a person's edits are in it. */
bool result_edit_close(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err);
