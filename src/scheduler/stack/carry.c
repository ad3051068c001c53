#include "scheduler/stack/carry.h"

#include "base/text.h"
#include "scheduler/stack/conflicts.h"

#define BASE_CHANGED                                                                               \
	"The work of the tasks that yours depends on has changed, and so have your files."

/* Puts `text` before what the worker is to be told already. */
static void tell_first(struct attempt *attempt, const char *text)
{
	if (attempt->message)
		text_take(&attempt->message, g_strconcat(text, "\n", attempt->message, NULL));
	else
		attempt->message = g_strdup(text);
}

/* `conflicts` is the advice on them, or NULL. */
static void explain_merge(struct attempt *attempt, const char *conflicts)
{
	const struct job *job = &attempt->job;
	g_autofree char *text = NULL;

	if (conflicts && job->outdated)
		text = g_strdup_printf(BASE_CHANGED
				       " Make your own change fit the new work, and keep nothing "
				       "of the old. %s",
				       conflicts);
	else if (conflicts)
		text = g_strdup_printf("The project changed meanwhile. %s", conflicts);
	else if (job->unsaved && job->resumes)
		text = g_strdup("The run was interrupted, and your latest edits may be gone. Check "
				"the files.");
	else if (job->outdated)
		text = g_strdup(BASE_CHANGED);
	if (text)
		tell_first(attempt, text);
}

static bool merge_work(struct attempt *attempt, GError **err)
{
	const struct job *job = &attempt->job;
	const struct shadow_repo *repo = attempt->work.pool->repo;
	g_auto(MergeResult) merge = { 0 };
	g_auto(Unresolved) unresolved = { 0 };

	if (!unresolved_merge(repo, job->base, SIDE_PROJECT, attempt->base, job->tree, &merge, err))
		return false;
	if (merge.conflicts) {
		g_autoptr(FileChanges) files =
			shadow_changes_uncounted(repo, attempt->base, merge.tree, err);
		if (!files)
			return false;

		enum conflict_source source = CONFLICT_WITH_CHECKOUT;
		/* A task that is forced leaves the results that it stood on. */
		if (job->outdated || job->forced)
			source = CONFLICT_WITH_OLD_WORK;
		g_strfreev(attempt->conflicts);
		attempt->conflicts = conflicts_list(files, &merge, source, job->conflicts);
		unresolved = conflicts_find_unresolved(repo, text_list(attempt->conflicts),
						       merge.tree, files);
	}
	text_take(&attempt->tree, g_steal_pointer(&merge.tree));
	explain_merge(attempt, unresolved.advice);
	return true;
}

/* A copy that a dead process left may hold work that was never saved. A command starts afresh. */
static bool goes_on_in_old_copy(const struct attempt *attempt, const char *name)
{
	const struct job *job = &attempt->job;

	if (!copy_survives(attempt->work.workspace, name))
		return false;
	if (!job->spec->run && (job->unsaved || !job->outdated))
		return job->base != NULL;
	copy_pool_rescue(attempt->work.pool, name);
	return false;
}

bool carry_work(struct attempt *attempt, const char *copy_name, GError **err)
{
	const struct job *job = &attempt->job;

	attempt->conflicts = g_strdupv((char **)job->conflicts);
	if (goes_on_in_old_copy(attempt, copy_name)) {
		text_take(&attempt->base, g_strdup(job->base));
		text_take(&attempt->tree, g_strdup(job->tree));
		/* Without a new base it stays outdated, so its result is merged when it has ended.
		 */
		if (job->outdated)
			return true;
	} else if (!job->spec->run && job->base && !merge_work(attempt, err)) {
		return false;
	}

	const struct record record = { RECORD_BASE,
				       .base = { attempt->base, attempt->tree,
						 (const char *const *)attempt->conflicts } };
	attempt_record(attempt, &record);
	return true;
}

bool carry_result(struct attempt *attempt, char **conflicts, GError **err)
{
	const struct job *job = &attempt->job;
	const struct shadow_repo *repo = attempt->work.pool->repo;
	struct result *result = &attempt->end->result;
	g_autofree char *name = g_strdup_printf("%s/%s", attempt->journal, job->id);
	g_autofree char *copy_name = job_copy_name(attempt->journal, job);
	g_auto(MergeResult) merge = { 0 };

	/* A copy that was left behind has the old base, so no later round may go on in it. */
	if (copy_survives(attempt->work.workspace, copy_name))
		copy_pool_rescue(attempt->work.pool, copy_name);
	if (!shadow_merge(repo, job->base, attempt->base, job->tree, &merge, err))
		return false;
	if (merge.conflicts) {
		log_print(attempt->work.log, LOG_NOTICE, "it conflicts in %s", merge.conflicts);
		*conflicts = g_steal_pointer(&merge.conflicts);
		return true;
	}
	if (!shadow_keep(repo, name, attempt->base, merge.tree, err))
		return false;
	result->files = shadow_changes(repo, attempt->base, merge.tree, err);
	result->base = g_strdup(attempt->base);
	result->tree = g_steal_pointer(&merge.tree);
	result->ignored = g_strdupv(job->result->ignored);
	return result->files != NULL;
}
