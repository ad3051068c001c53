/* Changing a result that waits in review. accept.h has what a person does to one. */
#pragma once

#include "git/shadow_repo.h"
#include "run/plan_set.h"

/* The job, if it is in review. */
struct job *amend_find(const struct docket *docket, const char *id, GError **err);
/* A record that repeats its result. */
cJSON *amend_record(const struct job *job);
/* Appends the record, which it takes, if the job still waits with the result that was seen. */
bool amend_append(struct docket *docket, const struct job *seen, cJSON *record, GError **err);
/* Removes the folder that accept_open() made, unless a person's edits are in it. */
bool amend_close(const struct docket *docket, const struct vault *vault, const struct job *job,
		 GError **err);
