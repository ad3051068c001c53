#include "review/merge_results.h"

int merge_results(const struct shadow_repo *repo, const char *start, const GPtrArray *jobs,
		  struct merge_result *merge, GError **err)
{
	*merge = (struct merge_result){ .tree = g_strdup(start) };
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		g_autofree char *onto = g_steal_pointer(&merge->tree);
		if (!shadow_merge(repo, job->base, onto, job->tree, merge, err))
			return -1;
		if (merge->conflicts)
			return (int)i;
	}
	return (int)jobs->len;
}
