#include "review/start_tree.h"

#include "base/file.h"
#include "base/text.h"
#include "git/branch.h"
#include "git/committed_tree.h"
#include "git/state.h"
#include "plan/pull/job_pull.h"
#include "run/plan_set.h"

static void add_job(struct start_point *point, const struct job *job)
{
	const int place = (int)point->landings->len;
	const cJSON *card;

	/* The list has the newest first. */
	for (const struct result_list *entry = job->accepted_results; entry; entry = entry->earlier)
		if (entry->landing && !g_ptr_array_find(point->landings, entry->landing, NULL))
			g_ptr_array_insert(point->landings, place, (void *)entry->landing);
	cJSON_ArrayForEach(card, job->spec->waits_for)
		g_ptr_array_add(point->awaited, card->valuestring);
}

static struct start_point find_needs(const struct run *run, const struct job *job)
{
	struct start_point point = { .landings = g_ptr_array_new(), .awaited = g_ptr_array_new() };

	if (run->plan)
		point.base = run->plan->base.commit;
	else if (job && job->kind == JOB_PLANNER)
		point.base = plan_base_read(job->spec->json).commit;
	for (guint i = 0; !job && i < run->tasks; i++)
		add_job(&point, run_job(run, i));
	if (!job || job->kind != JOB_TASK)
		return point;

	g_autoptr(GPtrArray) ancestors = run_ancestors(run, job);
	for (guint i = 0; i < ancestors->len; i++)
		add_job(&point, ancestors->pdata[i]);
	add_job(&point, job);
	return point;
}

struct start_point start_point_of(const struct run *run, const struct job *job)
{
	struct start_point point = find_needs(run, job);

	point.requests = g_hash_table_new(NULL, NULL);
	for (guint i = 0; run->has_pulls && i < point.landings->len; i++) {
		struct landing *landed = point.landings->pdata[i];
		const struct pull *pull = run_find_pull(run, landed->branch);
		if (pull && pull_has_shared(pull, landed->commit))
			g_hash_table_insert(point.requests, landed, (struct pull *)pull);
	}
	return point;
}

void start_point_clear(struct start_point *point)
{
	g_clear_pointer(&point->requests, g_hash_table_unref);
	g_clear_pointer(&point->landings, g_ptr_array_unref);
	g_clear_pointer(&point->awaited, g_ptr_array_unref);
}

static bool is_on_branch(const struct landing *landed)
{
	return landed->target.kind == LANDING_ON_BRANCH && !text_is(landed->from, landed->to);
}

bool start_point_may_differ(const struct start_point *point)
{
	for (guint i = 0; i < point->landings->len; i++)
		if (is_on_branch(point->landings->pdata[i]))
			return true;
	return point->base || point->awaited->len;
}

/* The work that a job needs and that is on branches which still exist, oldest first. */
struct branch_work {
	GPtrArray *landings;
	GHashTable *requests;	      /* as in struct start_point */
	struct plan_set *other_plans; /* it keeps their landings alive; may be NULL */
	GHashTable *visited;	      /* the cards of those */
};

static void branch_work_clear(struct branch_work *work)
{
	g_clear_pointer(&work->landings, g_ptr_array_unref);
	g_clear_pointer(&work->requests, g_hash_table_unref);
	g_clear_pointer(&work->other_plans, plan_set_free);
	g_clear_pointer(&work->visited, g_hash_table_unref);
}
AUTOCLEAR(BranchWork, branch_work, branch_work_clear)

/* A card that was done by hand, or whose plan is gone, has no landings. */
static void add_branch_work(struct branch_work *work, const struct shadow_repo *repo,
			    const struct start_point *point)
{
	for (guint i = 0; work->other_plans && i < point->awaited->len; i++) {
		g_autofree char *id = NULL;
		if (!g_hash_table_add(work->visited, point->awaited->pdata[i]))
			continue;
		const struct open_plan *other =
			plan_set_find_job(work->other_plans, point->awaited->pdata[i], &id, NULL);
		const struct job *job = other ? run_find(other->run, id) : NULL;
		if (!job)
			continue;
		g_auto(StartPoint) below = start_point_of(other->run, job);
		add_branch_work(work, repo, &below);
	}
	for (guint i = 0; i < point->landings->len; i++) {
		const struct landing *landed = point->landings->pdata[i];
		struct pull *pull = g_hash_table_lookup(point->requests, landed);
		const bool is_open = pull && pull->state == PULL_OPEN;
		if (!is_on_branch(landed) ||
		    (!is_open && !checkout_has_branch(repo, landed->branch)))
			continue;
		g_ptr_array_add(work->landings, (void *)landed);
		g_hash_table_insert(work->requests, (void *)landed, pull);
	}
}

static struct branch_work find_branch_work(const struct start_point *point,
					   const struct shadow_repo *repo)
{
	struct branch_work work = { .landings = g_ptr_array_new(),
				    .requests = g_hash_table_new(NULL, NULL),
				    .visited = g_hash_table_new(g_str_hash, g_str_equal) };

	if (point->awaited->len)
		work.other_plans = plan_set_open(repo->workspace, PLAN_SET_NAMED, NULL);
	add_branch_work(&work, repo, point);
	return work;
}

/* The commit with which a forge merged the landing's request, or NULL. */
static const char *merge_of(const struct branch_work *work, const struct landing *landed)
{
	const struct pull *pull = g_hash_table_lookup(work->requests, landed);

	return pull ? pull->merged_as : NULL;
}

/* Whoever rebases a request's branch on the forge replaces our commits with their own. */
static bool has_rewritten(const struct shadow_repo *repo, const struct branch_work *work,
			  const struct landing *landed, const char *commit)
{
	const struct pull *pull = g_hash_table_lookup(work->requests, landed);

	return pull && commit_is_in(repo, pull->head, commit) &&
	       !commit_is_in(repo, pull->head, landed->commit);
}

static bool is_in_history(const struct shadow_repo *repo, const struct branch_work *work,
			  const struct landing *landed, const char *commit)
{
	return commit_is_in(repo, landed->commit, commit) ||
	       commit_is_in(repo, merge_of(work, landed), commit) ||
	       has_rewritten(repo, work, landed, commit);
}

/* The newest commit that we have of those that hold the landing. The caller frees. */
static char *newest_with(const struct shadow_repo *repo, const struct branch_work *work,
			 const struct landing *landed)
{
	const struct pull *pull = g_hash_table_lookup(work->requests, landed);
	const char *merge = merge_of(work, landed);

	if (commit_is_in(repo, merge, merge))
		return g_strdup(merge);

	char *tip = branch_tip(repo, landed->branch);
	if (tip || !pull)
		return tip;
	if (commit_is_in(repo, pull->head, pull->head))
		return g_strdup(pull->head);
	return g_strdup(pull->pushed);
}

/* Whether a commit with this tree has it. A merge that squashes leaves no trace in the history. */
static bool is_taken_in(const struct shadow_repo *repo, const struct branch_work *work,
			const struct landing *landed, const char *commit, const char *tree)
{
	g_auto(MergeResult) merge = { 0 };

	if (is_in_history(repo, work, landed, commit))
		return true;
	return shadow_merge(repo, landed->from, tree, landed->to, &merge, NULL) &&
	       text_is(merge.tree, tree);
}

bool start_point_check_place(const struct start_point *point, const struct shadow_repo *repo,
			     const char *commit, const char *tree, GError **err)
{
	g_auto(BranchWork) work = find_branch_work(point, repo);

	for (guint i = 0; i < work.landings->len; i++) {
		const struct landing *landed = work.landings->pdata[i];
		if (is_taken_in(repo, &work, landed, commit, tree))
			continue;
		if (merge_of(&work, landed))
			return fail(
				err, ERR_CONFLICT,
				"it stands on work of %s that was merged on the forge, and is not "
				"where this would land; pull first, or use --force",
				landed->parts[0].job);
		return fail(
			err, ERR_CONFLICT,
			"it stands on work of %s that was accepted to the branch %s, and is not "
			"where this would land; merge that branch first, build on it with '--base "
			"%s', or use --force",
			landed->parts[0].job, landed->branch, landed->branch);
	}
	return true;
}

struct start {
	const struct landing
		*on; /* it is the tip of this one's branch; else the checkout or the base */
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
	if (!commit_is_in(repo, commit, commit))
		return fail(err, ERR_WAITING,
			    "it starts from commit %.12s, which this repository lacks; fetch it, "
			    "and resume",
			    text_or(commit, "none"));
	text_take(&start->tree, committed_tree(repo, commit, err));
	return start->tree != NULL;
}

/* The branch of the newest landing that the plan's base, or else the checkout, does not have. */
static bool find_start(struct start *start, const struct shadow_repo *repo, const char *base,
		       const struct branch_work *work, const char *snapshot, GError **err)
{
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return false;
	if (base) {
		if (!start_at(start, repo, g_strdup(base), err))
			return false;
	} else {
		start->commit = checkout_commit_id(repo->top);
		start->tree = snapshot ? g_strdup(snapshot) : shadow_snapshot_locked(repo, err);
		if (!start->tree)
			return false;
	}
	for (guint left = work->landings->len; left > 0; left--) {
		const struct landing *landed = work->landings->pdata[left - 1];
		if (is_taken_in(repo, work, landed, start->commit, start->tree))
			continue;
		start->on = landed;
		return start_at(start, repo, newest_with(repo, work, landed), err);
	}
	return true;
}

/* If this conflicts, the likely cause is that the start has it already, and has changed it since.
 */
static void add_work_from_checkout(struct start *start, const struct shadow_repo *repo,
				   const struct landing *landed)
{
	g_auto(MergeResult) merge = { 0 };

	if (shadow_merge(repo, landed->from, start->tree, landed->to, &merge, NULL) &&
	    !merge.conflicts)
		text_take(&start->tree, g_steal_pointer(&merge.tree));
}

static bool add_work_from_branch(struct start *start, const struct shadow_repo *repo,
				 const struct branch_work *work, const struct landing *landed,
				 GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	if (is_in_history(repo, work, landed, start->commit))
		return true;
	if (!shadow_merge(repo, landed->from, start->tree, landed->to, &merge, err))
		return false;
	if (merge.conflicts)
		return fail(
			err, ERR_WAITING,
			"it depends on %s, which was accepted to the branch %s, and that conflicts "
			"with the rest of what it depends on in %s; merge the branches, and resume "
			"it",
			landed->parts[0].job, landed->branch, merge.conflicts);
	text_take(&start->tree, g_steal_pointer(&merge.tree));
	return true;
}

char *start_point_tree(const struct start_point *point, const struct shadow_repo *repo,
		       const char *snapshot, GError **err)
{
	g_auto(BranchWork) work = find_branch_work(point, repo);
	g_auto(Start) start = { 0 };

	if (!point->base && !work.landings->len)
		return g_strdup(snapshot);
	if (!repo->top)
		return fail_null(err, ERR_WAITING, "it has a base, and this is no git repository");
	if (!find_start(&start, repo, point->base, &work, snapshot, err))
		return NULL;
	if (!start.on && !point->base)
		return g_strdup(snapshot);
	for (guint i = 0; i < point->landings->len; i++) {
		const struct landing *landed = point->landings->pdata[i];
		if (landed->target.kind == LANDING_IN_CHECKOUT)
			add_work_from_checkout(&start, repo, landed);
	}
	for (guint i = 0; i < work.landings->len; i++)
		if (!add_work_from_branch(&start, repo, &work, work.landings->pdata[i], err))
			return NULL;
	return g_steal_pointer(&start.tree);
}

char *start_tree(const struct shadow_repo *repo, const struct run *run, const struct job *job,
		 const char *snapshot, GError **err)
{
	g_auto(StartPoint) point = start_point_of(run, job);

	return start_point_tree(&point, repo, snapshot, err);
}

char *start_point_commit(const struct start_point *point, const struct shadow_repo *repo,
			 const char *snapshot)
{
	g_auto(BranchWork) work = find_branch_work(point, repo);
	g_auto(Start) start = { 0 };

	if (!work.landings->len)
		return g_strdup(point->base);
	if (!repo->top || !find_start(&start, repo, point->base, &work, snapshot, NULL))
		return NULL;
	if (!start.on && !point->base)
		return NULL;
	return g_steal_pointer(&start.commit);
}

char *start_commit(const struct shadow_repo *repo, const struct run *run, const struct job *job)
{
	g_auto(StartPoint) point = start_point_of(run, job);

	return start_point_commit(&point, repo, NULL);
}

static bool starts_on_branch(struct start *start, const struct shadow_repo *repo,
			     const struct start_point *point, const struct branch_work *work)
{
	return work->landings->len && find_start(start, repo, point->base, work, NULL, NULL) &&
	       start->on;
}

bool start_point_is_checkout(const struct start_point *point, const struct shadow_repo *repo)
{
	g_auto(BranchWork) work = find_branch_work(point, repo);
	g_auto(Start) start = { 0 };

	return !point->base && !starts_on_branch(&start, repo, point, &work);
}

const char *start_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job)
{
	g_auto(StartPoint) point = start_point_of(run, job);
	g_auto(BranchWork) work = find_branch_work(&point, repo);
	g_auto(Start) start = { 0 };

	if (!starts_on_branch(&start, repo, &point, &work) ||
	    !g_ptr_array_find(point.landings, start.on, NULL))
		return NULL;

	/* Work that is added to the branch of a merged request would reach nobody. */
	const struct pull *pull = g_hash_table_lookup(work.requests, start.on);
	if (pull && pull->state == PULL_MERGED)
		return NULL;
	return start.on->branch;
}

char *start_branch_tip(const struct shadow_repo *repo, const struct run *run, const struct job *job)
{
	g_auto(StartPoint) point = start_point_of(run, job);
	g_auto(BranchWork) work = find_branch_work(&point, repo);
	g_auto(Start) start = { 0 };

	if (!starts_on_branch(&start, repo, &point, &work))
		return NULL;
	return g_steal_pointer(&start.commit);
}
