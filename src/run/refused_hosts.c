#include "run/refused_hosts.h"

#include "base/text.h"

struct refused_hosts refused_hosts_read(const struct workspace *workspace)
{
	char *folder = workspace_path(workspace, HOSTS_FOLDER);

	return (struct refused_hosts){ folder, allowed_hosts_refused_jobs(folder) };
}

void refused_hosts_clear(struct refused_hosts *refused)
{
	g_clear_pointer(&refused->folder, g_free);
	g_clear_pointer(&refused->jobs, g_strfreev);
}

static const char *name_of(const struct job *job)
{
	return network_job_name(job->spec->id, job->spec->created_at);
}

char **refused_hosts_of(const struct refused_hosts *refused, const struct job *job)
{
	if (!*refused->jobs || !job->attempts ||
	    !g_strv_contains(text_list(refused->jobs), name_of(job)))
		return NULL;

	g_auto(GStrv) hosts = allowed_hosts_waiting(refused->folder, name_of(job));
	if (!*hosts)
		return NULL;
	return g_steal_pointer(&hosts);
}

void refused_hosts_remove(const struct workspace *workspace, const struct run *run)
{
	g_autofree char *folder = workspace_path(workspace, HOSTS_FOLDER);

	for (guint i = 0; i < run->jobs->len; i++)
		allowed_hosts_remove_job(folder, name_of(run_job(run, i)));
}

bool refused_hosts_answer(const struct refused_hosts *refused, const struct job *job,
			  const char *host, enum host_answer answer, GError **err)
{
	if (allowed_hosts_answer(refused->folder, name_of(job), host, answer, err))
		return true;
	g_prefix_error(err, "%s: ", job->id);
	return false;
}
