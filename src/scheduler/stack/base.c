#include "scheduler/stack/base.h"

#include "base/text.h"
#include "plan/edits.h"
#include "review/merge_results.h"

bool merge_conflicts_in(const struct merge_result *merge, const char *path)
{
	g_autofree char *list = g_strconcat(", ", text_or(merge->conflicts, ""), ", ", NULL);
	g_autofree char *item = g_strconcat(", ", path, ", ", NULL);

	return strstr(list, item) != NULL;
}

static const struct job *pending_at(const struct job_snapshot *source, guint i)
{
	return &g_array_index(source->pending, struct job, i);
}

static bool changes_a_conflicting_file(const struct job *job, const struct merge_result *merge)
{
	const struct file_changes *files = job->result->files;

	for (guint i = 0; files && i < files->count; i++)
		if (merge_conflicts_in(merge, files->items[i].path))
			return true;
	return false;
}

/* The earlier result that the one at `place` conflicts with; NULL if that is the checkout. */
static const struct job *other_side_of(const struct job_snapshot *source, guint place,
				       const struct merge_result *merge)
{
	const struct task_spec *spec = pending_at(source, place)->spec;

	for (guint i = place; i-- > 0;) {
		const struct job *other = pending_at(source, i);
		if (changes_a_conflicting_file(other, merge) &&
		    !plan_depends_on(source->plan, spec, other->spec))
			return other;
	}
	return NULL;
}

static void *refuse_conflict(const struct job_snapshot *source, guint place,
			     const struct merge_result *merge, GError **err)
{
	const char *id = pending_at(source, place)->id;
	const char *effect = job_resolve_effect(pending_at(source, place));
	const struct job *other = other_side_of(source, place, merge);

	if (other)
		return fail_null(err, ERR_CONFLICT,
				 "the work of %s conflicts in %s with that of %s; accept %s, and "
				 "then 'resolve %s' %s",
				 id, merge->conflicts, other->id, other->id, id, effect);
	return fail_null(err, ERR_CONFLICT, "the work of %s conflicts in %s; 'resolve %s' %s", id,
			 merge->conflicts, id, effect);
}

char *stack_base_tree(const struct job_snapshot *source, const struct shadow_repo *repo,
		      const char *snapshot, GError **err)
{
	g_autofree char *tree = start_point_tree(&source->start, repo, snapshot, err);
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	g_auto(MergeResult) merge = { 0 };

	if (!tree)
		return NULL;
	for (guint i = 0; i < source->pending->len; i++)
		g_ptr_array_add(jobs, (struct job *)pending_at(source, i));

	const int clean = merge_results(repo, tree, jobs, &merge, err);
	if (clean < 0)
		return NULL;
	if (merge.conflicts)
		return refuse_conflict(source, (guint)clean, &merge, err);
	return g_steal_pointer(&merge.tree);
}
