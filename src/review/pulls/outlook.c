#include "review/pulls/outlook.h"

#include "base/text.h"
#include "plan/whole/waiting.h"

const struct pull *pushed_request(const struct run *run, const char *branch)
{
	const struct pull *pull = run_find_pull(run, branch);

	if (!pull || !pull->pushed)
		return NULL;
	return pull;
}

const char *request_name(const struct pull *pull)
{
	return text_or(pull->label, pull->branch);
}

static bool all_have_requests(const struct run *run, const struct job *job)
{
	if (job)
		return job_pull(job) != NULL;

	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GPtrArray) writers = whole_writers(results);
	for (guint i = 0; i < writers->len; i++)
		if (!job_pull(writers->pdata[i]))
			return false;
	return writers->len > 0;
}

struct push_outlook push_outlook_of(const struct config *config, const struct run *run,
				    const struct job *job, const char *branch)
{
	struct push_outlook outlook = { PUSH_NOT, pushed_request(run, branch) };

	if (outlook.request && outlook.request->state == PULL_MERGED)
		outlook.request = NULL;
	if (all_have_requests(run, job) || (config->land == LAND_PULL && branch))
		outlook.kind = PUSH_BY_DEFAULT;
	else if (outlook.request)
		outlook.kind = PUSH_ONLY_IF_ASKED;
	return outlook;
}
