/* What a command needs to run something in a copy for a job, where the scheduler does not. */
#pragma once

#include "run/plan_set.h"
#include "workcopy/copy.h"

struct job_resources {
	char **secrets; /* those that the log masks */
	struct job_log *log;
	struct copy_pool *pool;
};

/* `job` names the log, which is appended to. Clear it after a failure too. */
bool job_resources_open(struct job_resources *resources, const struct open_plan *open_plan,
			const char *job, GError **err);
/* Free the pool's copies first. */
void job_resources_clear(struct job_resources *resources);
AUTOCLEAR(JobResources, job_resources, job_resources_clear)
