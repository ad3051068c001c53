#include "review/whole/final_tree.h"

#include "plan/edits.h"
#include "base/text.h"
#include "review/start_tree.h"
#include "run/diffs/kept.h"

static char *merge_key(const GPtrArray *writers)
{
	g_autoptr(GString) trees = g_string_new(NULL);

	for (guint i = 0; i < writers->len; i++) {
		const struct job *job = writers->pdata[i];
		g_string_append_printf(trees, " %s %s", job->base, job->tree);
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, trees->str, -1);
}

static bool merge_writers(struct final_tree *tree, const struct shadow_repo *repo,
			  const GPtrArray *writers, GError **err)
{
	tree->to = g_strdup(tree->from);
	for (guint i = 0; i < writers->len; i++) {
		const struct job *job = writers->pdata[i];
		g_auto(MergeResult) merge = { 0 };
		if (!shadow_merge(repo, job->base, tree->to, job->tree, &merge, err))
			return false;
		if (merge.conflicts && !tree->conflict)
			tree->conflict = g_strdup_printf("the work of %s conflicts in %s; "
							 "'resolve %s' %s",
							 job->id, merge.conflicts, job->id,
							 job_resolve_effect(job));
		text_take(&tree->to, g_steal_pointer(&merge.tree));
	}
	return true;
}

static void keep_merge(const struct final_tree *tree, const struct workspace *workspace,
		       const struct run *run, const GPtrArray *writers)
{
	g_autofree char *key = merge_key(writers);

	if (tree->conflict)
		kept_merge_forget(workspace, run->name);
	else
		kept_merge_save(&(struct kept_diff){ workspace, run->name, tree->from, tree->to },
				key);
}

bool final_tree_make(struct final_tree *tree, const struct shadow_repo *repo, const struct run *run,
		     const GPtrArray *writers, GError **err)
{
	g_autofree char *snapshot = shadow_snapshot(repo, err);

	*tree = (struct final_tree){ 0 };
	if (!snapshot)
		return false;
	tree->from = start_tree(repo, run, NULL, snapshot, err);
	if (!tree->from)
		return false;

	g_auto(FinalTree) last = { 0 };
	if (final_tree_recall(&last, repo->workspace, run, writers) &&
	    text_is(last.from, tree->from)) {
		tree->to = g_steal_pointer(&last.to);
		return true;
	}
	if (!merge_writers(tree, repo, writers, err))
		return false;
	keep_merge(tree, repo->workspace, run, writers);
	return true;
}

bool final_tree_recall(struct final_tree *tree, const struct workspace *workspace,
		       const struct run *run, const GPtrArray *writers)
{
	g_autofree char *key = merge_key(writers);

	*tree = (struct final_tree){ 0 };
	if (kept_merge_find(workspace, run->name, key, &tree->from, &tree->to))
		return true;
	if (writers->len != 1)
		return false;

	/* The result of a plan's only writer needs no merge with what it started from. */
	const struct job *writer = writers->pdata[0];
	tree->from = g_strdup(writer->base);
	tree->to = g_strdup(writer->tree);
	return true;
}

void final_tree_clear(struct final_tree *tree)
{
	g_free(tree->from);
	g_free(tree->to);
	g_free(tree->conflict);
	*tree = (struct final_tree){ 0 };
}
