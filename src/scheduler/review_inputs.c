#include "scheduler/review_inputs.h"

#include "base/text.h"
#include "plan/brief/review.h"
#include "plan/stack/stack.h"

#define MAX_DIFF ((size_t)60 << 20) /* bytes; a model's tools read no larger file */

static int newest_first(const void *left, const void *right)
{
	const gint64 left_time = (*(const struct result *const *)left)->at;
	const gint64 right_time = (*(const struct result *const *)right)->at;

	if (left_time == right_time)
		return 0;
	return left_time > right_time ? -1 : 1;
}

static void add_result(GPtrArray *results, const struct result *result)
{
	if (result && result->tree && result->files && result->files->count)
		g_ptr_array_add(results, (struct result *)result);
}

/* A writer that goes on after an acceptance has several results that are part of the change. */
static GPtrArray *results_in_tree(const struct job_snapshot *source)
{
	GPtrArray *results = g_ptr_array_new();

	for (guint i = source->judged->len; i-- > 0;) {
		const struct job *job = &g_array_index(source->judged, struct job, i);
		if (stack_offered_tree(job))
			add_result(results, job->result);
	}

	g_autoptr(GPtrArray) accepted = g_ptr_array_new();
	for (guint i = 0; i < source->judged->len; i++) {
		const struct job *job = &g_array_index(source->judged, struct job, i);
		for (const struct result_list *entry = job->accepted_results; entry;
		     entry = entry->earlier)
			add_result(accepted, entry->result);
	}
	g_ptr_array_sort(accepted, newest_first);
	g_ptr_array_extend(results, accepted, NULL, NULL);
	return results;
}

/* Where somebody has changed the result's lines since, its files go back whole. */
static char *without_result(const struct shadow_repo *repo, const char *tree,
			    const struct result *result, GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	if (!shadow_merge(repo, result->tree, tree, result->base, &merge, err))
		return NULL;
	if (!merge.conflicts)
		return g_steal_pointer(&merge.tree);

	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	for (guint i = 0; i < result->files->count; i++)
		g_strv_builder_add(builder, result->files->items[i].path);
	g_auto(GStrv) paths = g_strv_builder_end(builder);
	return shadow_drop(repo, result->base, tree, text_list(paths), err);
}

/* The change is what `tree` loses without the results, so other work since then is not in it. */
bool review_inputs_find_change(struct job_snapshot *source, const struct shadow_repo *repo,
			       const char *tree, GError **err)
{
	if (!source->judged || source->diff)
		return true;

	g_autoptr(GPtrArray) results = results_in_tree(source);
	g_autofree char *before = g_strdup(tree);
	if (!results->len)
		return true;
	for (guint i = 0; i < results->len; i++) {
		text_take(&before, without_result(repo, before, results->pdata[i], err));
		if (!before)
			return false;
	}
	source->files = shadow_changes(repo, before, tree, err);
	if (!source->files)
		return false;
	source->diff = shadow_patch_text(repo, before, tree, MAX_DIFF, err);
	return source->diff != NULL;
}

char *review_inputs_tree(struct job_snapshot *source, const struct shadow_repo *repo,
			 const char *tree, GError **err)
{
	if (!review_inputs_find_change(source, repo, tree, err))
		return NULL;
	if (!source->diff || strlen(source->diff) <= REVIEW_DIFF_IN_BRIEF)
		return g_strdup(tree);
	return shadow_add_file(repo, tree, REVIEW_DIFF_FILE, span_of(source->diff), err);
}
