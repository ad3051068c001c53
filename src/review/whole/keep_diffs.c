#include "review/whole/keep_diffs.h"

#include "plan/stack/stack.h"
#include "plan/whole/waiting.h"
#include "review/whole/final_tree.h"
#include "run/diffs/kept.h"

static bool is_under_way(const struct job *job)
{
	return job->state == STATE_QUEUED || job->state == STATE_RUNNING;
}

static bool has_writer_to_come(const struct run *run)
{
	for (guint place = 0; place < run->tasks; place++) {
		const struct job *job = run_job(run, place);
		if (!job->spec->writes || !is_under_way(job))
			continue;
		if (job->state == STATE_RUNNING || !stack_blocker(run, job))
			return true;
	}
	return false;
}

/* The diff of a plan with one writer is that writer's. */
static void keep_diff_of_plan(const struct workspace *workspace, const struct run *run)
{
	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GPtrArray) writers = whole_writers(results);
	g_auto(FinalTree) tree = { 0 };

	if (writers->len < 2)
		return;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, NULL);
	if (!repo || !final_tree_make(&tree, repo, run, writers, NULL))
		return;

	const struct kept_diff diff = { workspace, run->name, tree.from, tree.to };
	g_free(kept_diff_make(&diff, NULL));
	file_changes_free(kept_diff_changes(&diff, repo, NULL));
}

void keep_diffs_after(const struct workspace *workspace, const struct run *run, const char *id)
{
	const struct job *job = run_find(run, id);

	if (!job || !job->result || !job->result->tree || is_under_way(job) || run->discarded)
		return;
	if (job->state == STATE_PASSED && job->landed)
		return;

	const struct kept_diff diff = { workspace, run->name, job->result->base,
					job->result->tree };
	kept_diffs_prune(workspace);
	g_free(kept_diff_make(&diff, NULL));
	if (!has_writer_to_come(run))
		keep_diff_of_plan(workspace, run);
}
