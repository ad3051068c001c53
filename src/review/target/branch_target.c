#include "review/target/branch_target.h"

#include "base/text.h"
#include "git/branch.h"
#include "git/committed_tree.h"
#include "review/landing.h"

/* Where the plan's work began: its base, or else the branch that it was approved on, as it is now.
 */
static char *usual_start(const struct shadow_repo *repo, const struct run *run)
{
	const struct approval_terms *terms = run->approval;
	char *tip = NULL;

	if (run->plan->base.commit)
		return g_strdup(run->plan->base.commit);
	if (terms->branch)
		tip = branch_tip(repo, terms->branch);
	if (tip)
		return tip;
	return checkout_commit_id(repo->top);
}

static bool check_may_add(const struct shadow_repo *repo, const struct run *run,
			  const struct landing_target *target, const char *tip, GError **err)
{
	const char *branch = target->branch;
	const enum branch_owner owner = branch_owner(repo, branch, tip);
	const char *start = text_or(target->start, run->plan->base.commit);

	if (owner == BRANCH_AS_LANDED || text_is(tip, start))
		return true;
	return fail(err, ERR_CONFLICT,
		    "the branch %s %s; name another, or add to it with '--branch %s --base %s'",
		    branch,
		    owner == BRANCH_MOVED ? "has moved since work landed on it" : "exists already",
		    branch, branch);
}

static bool check_repository(const struct shadow_repo *repo, GError **err)
{
	if (!repo->top)
		return fail(err, ERR_FAILED, "this is not a git repository, so it has no branches");
	return true;
}

static bool plan_landing(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct acceptance_order *order, struct planned_landing *planned,
			 GError **err)
{
	const struct landing_target *target = &order->target;
	struct git_head *head = &planned->head;

	if (!check_repository(repo, err) || !branch_check_name(repo, target->branch, err) ||
	    !branch_check_unused(repo, target->branch, err))
		return false;
	head->branch = g_strdup(target->branch);
	head->commit = branch_tip(repo, target->branch);
	planned->makes_branch = !head->commit;
	if (head->commit && !check_may_add(repo, open_plan->run, target, head->commit, err))
		return false;
	if (planned->makes_branch && target->start)
		head->commit = g_strdup(target->start);
	else if (planned->makes_branch)
		head->commit = usual_start(repo, open_plan->run);

	g_autofree char *place = g_strconcat("the branch ", target->branch, NULL);
	if (planned->makes_branch && target->for_pull)
		text_take(&place, g_strdup("the base of its pull request"));
	planned->plan.from = committed_tree(repo, head->commit, err);
	if (!planned->plan.from)
		return false;
	if (planned_merge(planned, repo, order, place, err))
		return true;
	if (planned->plan.conflicts)
		planned_blame_uncommitted(planned, repo, order, err);
	return false;
}

static char *reason_of(const struct shadow_repo *repo, const struct landing *landing)
{
	const char *branch = landing->branch;
	g_autoptr(GArray) commits = landing_commits(landing);
	g_autofree char *short_id = NULL;

	if (text_is(landing->commit, landing->head) && landing->undo)
		return g_strdup_printf("it is back in review; no branch %s held its change",
				       branch);
	if (text_is(landing->commit, landing->head))
		return g_strdup("accepted; it changes nothing");
	if (!landing->commit)
		return g_strdup_printf("its acceptance was undone; the branch %s is deleted",
				       branch);
	short_id = git_line(git_run(&(struct git){ repo->top }, NULL, "rev-parse", "--short",
				    landing->commit, NULL));

	const char *id = text_or(short_id, landing->commit);
	if (landing->undo && !landing->message)
		return g_strdup_printf("its acceptance was undone; the branch %s is back at %s",
				       branch, id);
	if (landing->undo)
		return g_strdup_printf(
			"its acceptance was undone; the reverse is committed to %s as %s", branch,
			id);
	if (commits->len > 1)
		return g_strdup_printf("accepted; committed to %s as %u commits, up to %s", branch,
				       commits->len, id);
	return g_strdup_printf("accepted; committed to %s as %s", branch, id);
}

/* The move may have been made before a kill, and the user may have added commits since. */
static bool has_been_moved(const struct shadow_repo *repo, const struct landing *landing,
			   const char *tip)
{
	const bool adds_commits = landing->message != NULL;

	if (text_is(landing->commit, landing->head) || text_is(tip, landing->commit))
		return true;
	return adds_commits && commit_is_in(repo, landing->commit, tip);
}

static bool move(const struct shadow_repo *repo, const struct landing *landing, GError **err)
{
	const struct branch_move how = { .branch = landing->branch,
					 .from = landing->head,
					 .to = landing->commit,
					 .why = text_or(landing->message, "undo") };

	if (!check_repository(repo, err))
		return false;
	g_autofree char *tip = branch_tip(repo, landing->branch);
	if (has_been_moved(repo, landing, tip))
		return true;
	if (!text_is(tip, landing->head))
		return fail(err, ERR_CONFLICT, "the branch %s has moved meanwhile",
			    landing->branch);
	return branch_check_unused(repo, landing->branch, err) && branch_move(repo, &how, err);
}

/* Carries out the landing that the job's record began, and closes `reserve` when it is needed. */
static bool carry_out(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		      int *reserve, GError **err)
{
	const struct landing *landing = run_find(open_plan->run, id)->landing;
	g_autoptr(GError) error = NULL;
	const bool moved = move(repo, landing, &error);

	file_close(reserve);
	if (!moved)
		return landing_give_up(open_plan, id, g_steal_pointer(&error), err);

	g_autofree char *reason = reason_of(repo, landing);
	return landing_end(open_plan, id, reason, err);
}

/* `seen` is as for landing_begin(). The commits exist by now, so only the branch's move is left. */
static bool record_and_move(struct open_plan *open_plan, const struct shadow_repo *repo,
			    const GPtrArray *seen, const struct landing *landing, GError **err)
{
	autofd int reserve = landing_reserve(repo->workspace, err);

	if (reserve < 0 || !landing_keep_trees(landing, repo, open_plan->run, err) ||
	    !landing_begin(open_plan, seen, landing, err))
		return false;
	return carry_out(open_plan, repo, landing->parts[0].job, &reserve, err);
}

/* Returns the last commit, or else the branch's tip, which may be NULL, in `commit`. */
static bool write_commits(const struct shadow_repo *repo, const struct landing *landing,
			  const char *parent, char **commit, GError **err)
{
	g_autoptr(GArray) steps = landing_commits(landing);

	if (steps->len == 0) {
		*commit = g_strdup(landing->head);
		return true;
	}
	*commit = commit_object_write_steps(
		repo, parent, &g_array_index(steps, struct commit_step, 0), steps->len, err);
	return *commit != NULL;
}

static bool land(struct open_plan *open_plan, const struct shadow_repo *repo,
		 const struct acceptance_order *order, const struct planned_landing *planned,
		 GError **err)
{
	struct landing landing = planned_describe(planned, order);
	g_autofree char *commit = NULL;

	landing.branch = planned->head.branch;
	landing.target.start = planned->head.commit;
	if (!planned->makes_branch)
		landing.head = planned->head.commit;
	if (!write_commits(repo, &landing, planned->head.commit, &commit, err))
		return false;
	landing.commit = commit;
	return record_and_move(open_plan, repo, planned->jobs, &landing, err);
}

static bool add_revert(struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct landing *landed, const char *tip, GError **err)
{
	g_autofree char *message = landing_revert_message(landed);
	struct landing landing = landing_reverse(landed, message);
	g_autofree char *now = committed_tree(repo, tip, err);
	g_auto(MergeResult) merge = { 0 };
	g_autofree char *commit = NULL;

	if (!now || !shadow_merge(repo, landed->to, now, landed->from, &merge, err))
		return false;
	if (merge.conflicts)
		return fail(err, ERR_CONFLICT, "its reverse conflicts with the branch %s in %s",
			    landed->branch, merge.conflicts);
	landing.branch = landed->branch;
	landing.head = tip;
	landing.from = now;
	landing.to = merge.tree;
	if (!write_commits(repo, &landing, tip, &commit, err))
		return false;
	landing.commit = commit;
	return record_and_move(open_plan, repo, NULL, &landing, err);
}

/* An undo that makes no commit has no message. `to` may be the tip itself. */
static bool move_back(struct open_plan *open_plan, const struct shadow_repo *repo,
		      const struct landing *landed, const char *tip, const char *to, GError **err)
{
	struct landing landing = landing_reverse(landed, NULL);

	landing.branch = landed->branch;
	landing.head = tip;
	landing.commit = to;
	landing.from = landed->to;
	landing.to = landed->from;
	return record_and_move(open_plan, repo, NULL, &landing, err);
}

static bool undo(struct open_plan *open_plan, const struct shadow_repo *repo, const struct job *job,
		 GError **err)
{
	const struct landing *landed = job->landed;
	const char *branch = landed->branch;

	if (!check_repository(repo, err))
		return false;
	g_autofree char *tip = branch_tip(repo, branch);
	if (text_is(landed->commit, landed->head))
		return move_back(open_plan, repo, landed, tip, tip, err);

	const bool is_shared =
		branch_shares_commits(repo, branch, landed->target.start, landed->commit);
	if (!tip && is_shared)
		return fail(
			err, ERR_CONFLICT,
			"the branch %s is gone, and its commit %.7s is on another; revert it there",
			branch, landed->commit);
	if (!tip)
		return move_back(open_plan, repo, landed, NULL, NULL, err);
	if (!branch_check_unused(repo, branch, err))
		return false;
	if (branch_owner(repo, branch, tip) != BRANCH_AS_LANDED)
		return fail(
			err, ERR_CONFLICT,
			"the branch %s has moved since %s landed on it; revert %.7s there yourself",
			branch, job->id, landed->commit);
	if (is_shared || !text_is(tip, landed->commit))
		return add_revert(open_plan, repo, landed, tip, err);
	return move_back(open_plan, repo, landed, tip, landed->head, err);
}

static bool resume(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		   GError **err)
{
	autofd int reserve = landing_reserve(repo->workspace, err);

	return reserve >= 0 && carry_out(open_plan, repo, id, &reserve, err);
}

const struct target_steps branch_target = { plan_landing, land, undo, resume };
