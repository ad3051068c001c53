#include "review/job_resources.h"

#include "base/text.h"
#include "config/secrets.h"

bool job_resources_open(struct job_resources *resources, const struct open_plan *open_plan,
			const char *job, GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	g_autofree char *path = journal_log_path(workspace, open_plan->run->name, job);

	*resources = (struct job_resources){ .secrets = secrets_known(workspace->config) };
	resources->log = log_open(path, text_list(resources->secrets), err);
	if (!resources->log)
		return false;
	resources->pool = copy_pool_open(workspace, NULL, err);
	return resources->pool != NULL;
}

void job_resources_clear(struct job_resources *resources)
{
	g_clear_pointer(&resources->pool, copy_pool_free);
	g_clear_pointer(&resources->log, log_close);
	g_clear_pointer(&resources->secrets, g_strfreev);
}
