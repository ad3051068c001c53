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

/* The request of the task, or of a plan's last waiting writer if each of them has one; or NULL. */
static const struct pull *own_request(const struct run *run, const struct job *job)
{
	const struct pull *pull = NULL;

	if (job)
		return job_pull(job);

	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GPtrArray) writers = whole_writers(results);
	for (guint i = 0; i < writers->len; i++) {
		pull = job_pull(writers->pdata[i]);
		if (!pull)
			return NULL;
	}
	return pull;
}

struct push_outlook push_outlook_of(const struct config *config, const struct run *run,
				    const struct job *job, const char *branch)
{
	const struct pull *own = own_request(run, job);
	struct push_outlook outlook = { PUSH_NOT, pushed_request(run, branch) };

	/* A round belongs to its request even if the checkout has taken that branch in. */
	if (own && !outlook.request)
		outlook.request = own;
	if (outlook.request && outlook.request->state == PULL_MERGED)
		outlook.request = NULL;
	if (own || (config->land == LAND_PULL && branch))
		outlook.kind = PUSH_BY_DEFAULT;
	else if (outlook.request)
		outlook.kind = PUSH_ONLY_IF_ASKED;
	return outlook;
}
