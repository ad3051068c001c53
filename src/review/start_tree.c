#include "review/start_tree.h"

#include "base/file.h"
#include "base/text.h"
#include "git/branch.h"
#include "git/committed_tree.h"
#include "git/state.h"

static void add_landings(GPtrArray *landings, const struct job *job)
{
	const int place = (int)landings->len;

	/* The list has the newest first. */
	for (const struct result_list *entry = job->accepted_results; entry; entry = entry->earlier)
		if (entry->landing && !g_ptr_array_find(landings, entry->landing, NULL))
			g_ptr_array_insert(landings, place, (void *)entry->landing);
}

GPtrArray *landings_below(const struct run *run, const struct job *job)
{
	GPtrArray *landings = g_ptr_array_new();

	if (!job) {
		for (guint i = 0; i < run->tasks; i++)
			add_landings(landings, run_job(run, i));
		return landings;
	}
	if (job->kind != JOB_TASK)
		return landings;

	g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
	for (guint i = 0; i < ancestors->len; i++)
		add_landings(landings, ancestors->pdata[i]);
	add_landings(landings, job);
	return landings;
}

bool landing_is_in(const struct shadow_repo *repo, const struct landing *landed, const char *commit,
		   const char *tree)
{
	g_auto(MergeResult) merge = { 0 };

	if (commit_is_in(repo, landed->commit, commit))
		return true;
	/* A merge that squashes or rebases leaves no trace in the history. */
	return shadow_merge(repo, landed->from, tree, landed->to, &merge, NULL) &&
	       text_is(merge.tree, tree);
}

static bool is_on_branch(const struct landing *landed)
{
	return landed->target.kind == LANDING_ON_BRANCH && !text_is(landed->from, landed->to);
}

static bool any_on_branch(const GPtrArray *landings)
{
	for (guint i = 0; i < landings->len; i++)
		if (is_on_branch(landings->pdata[i]))
			return true;
	return false;
}

struct start_point start_point_of(const struct run *run, const struct job *job)
{
	struct start_point point = { .landings = landings_below(run, job) };

	if (run->plan)
		point.base = run->plan->base.commit;
	else if (job && job->kind == JOB_PLANNER)
		point.base = plan_base_read(job->spec->json).commit;
	return point;
}

void start_point_clear(struct start_point *point)
{
	g_clear_pointer(&point->landings, g_ptr_array_unref);
}

struct start {
	const char *branch; /* NULL for the checkout, or the plan's base */
	char *commit, *tree;
};

static void start_clear(struct start *start)
{
	g_free(start->commit);
	g_free(start->tree);
}
AUTOCLEAR(Start, start, start_clear)

/* It takes `commit`. */
static bool start_at(struct start *start, const struct shadow_repo *repo, char *commit,
		     GError **err)
{
	text_take(&start->commit, commit);
	text_take(&start->tree, committed_tree(repo, commit, err));
	return start->tree != NULL;
}

/* The branch of the newest landing that the plan's base, or else the checkout, does not have. */
static bool find_start(struct start *start, const struct shadow_repo *repo,
		       const struct start_point *point, const char *snapshot, GError **err)
{
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return false;
	if (point->base) {
		if (!commit_is_in(repo, point->base, point->base))
			return fail(err, ERR_WAITING,
				    "its base, commit %.12s, is not in this repository; fetch it, "
				    "and resume",
				    point->base);
		if (!start_at(start, repo, g_strdup(point->base), err))
			return false;
	} else {
		start->commit = checkout_commit_id(repo->top);
		start->tree = snapshot ? g_strdup(snapshot) : shadow_snapshot_locked(repo, err);
		if (!start->tree)
			return false;
	}
	for (guint left = point->landings->len; left > 0; left--) {
		const struct landing *landed = point->landings->pdata[left - 1];
		if (!is_on_branch(landed) ||
		    landing_is_in(repo, landed, start->commit, start->tree))
			continue;
		char *tip = branch_tip(repo, landed->branch);
		if (!tip)
			continue;
		start->branch = landed->branch;
		return start_at(start, repo, tip, err);
	}
	return true;
}

/* Work that went to another branch, or to the checkout, is merged in. */
static bool add_landing(struct start *start, const struct shadow_repo *repo,
			const struct landing *landed, GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	if (commit_is_in(repo, landed->commit, start->commit))
		return true;
	if (!shadow_merge(repo, landed->from, start->tree, landed->to, &merge, err))
		return false;
	if (!merge.conflicts) {
		text_take(&start->tree, g_steal_pointer(&merge.tree));
		return true;
	}

	/* Without a branch to ask, the likely cause is that it was taken in and changed later. */
	g_autofree char *tip = is_on_branch(landed) ? branch_tip(repo, landed->branch) : NULL;
	if (!tip)
		return true;
	return fail(err, ERR_WAITING,
		    "it depends on %s, which was accepted to the branch %s, and that conflicts "
		    "with the "
		    "rest of what it depends on in %s; merge the branches, and resume it",
		    landed->parts[0].job, landed->branch, merge.conflicts);
}

char *start_point_tree(const struct start_point *point, const struct shadow_repo *repo,
		       const char *snapshot, GError **err)
{
	const GPtrArray *landings = point->landings;
	g_auto(Start) start = { 0 };

	if (!point->base && !any_on_branch(landings))
		return g_strdup(snapshot);
	if (!repo->top)
		return fail_null(
			err, ERR_WAITING,
			"its work stands on a commit, and this is no longer a git repository");
	if (!find_start(&start, repo, point, snapshot, err))
		return NULL;

	const bool is_checkout = !start.branch && !point->base;
	for (guint i = 0; i < landings->len; i++) {
		const struct landing *landed = landings->pdata[i];
		if (is_checkout && !is_on_branch(landed))
			continue;
		if (!add_landing(&start, repo, landed, err))
			return NULL;
	}
	return g_steal_pointer(&start.tree);
}

char *start_tree(const struct shadow_repo *repo, const struct run *run, const struct job *job,
		 const char *snapshot, GError **err)
{
	g_auto(StartPoint) point = start_point_of(run, job);

	return start_point_tree(&point, repo, snapshot, err);
}

const char *start_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job)
{
	g_auto(StartPoint) point = start_point_of(run, job);
	g_auto(Start) start = { 0 };

	if (!repo->top || !any_on_branch(point.landings))
		return NULL;
	if (!find_start(&start, repo, &point, NULL, NULL))
		return NULL;
	return start.branch;
}
