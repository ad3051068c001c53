#include "review/whole/final_tree.h"

#include "base/text.h"
#include "review/start_tree.h"
#include "run/diffs/kept.h"

static char *merge_key(const char *from, const GPtrArray *writers)
{
	g_autoptr(GString) trees = g_string_new(from);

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
							 "'resolve %s' has its worker merge",
							 job->id, merge.conflicts, job->id);
		text_take(&tree->to, g_steal_pointer(&merge.tree));
	}
	return true;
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

	g_autofree char *key = merge_key(tree->from, writers);
	tree->to = kept_merge_find(repo->workspace, run->name, key);
	if (tree->to)
		return true;
	if (!merge_writers(tree, repo, writers, err))
		return false;
	if (!tree->conflict)
		kept_merge_save(repo->workspace, run->name, key, tree->to);
	return true;
}

void final_tree_clear(struct final_tree *tree)
{
	g_free(tree->from);
	g_free(tree->to);
	g_free(tree->conflict);
	*tree = (struct final_tree){ 0 };
}
