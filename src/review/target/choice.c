#include "review/target/choice.h"

#include "base/text.h"
#include "git/branch.h"
#include "review/merge_results.h"
#include "review/start_tree.h"

#define BRANCH_FOLDER "dsh/"
#define MAX_NAME 50 /* bytes of a usual name */

struct target_wish target_wish_from_json(const cJSON *args)
{
	return (struct target_wish){ .checkout = json_bool(args, "checkout", false),
				     .branch = json_string(args, "branch"),
				     .base = json_string(args, "base"),
				     .pull = json_bool(args, "pr", false),
				     .with_unpushed = json_bool(args, "withUnpushed", false) };
}

void chosen_target_clear(struct chosen_target *chosen)
{
	g_free(chosen->branch);
	g_free(chosen->start);
	*chosen = (struct chosen_target){ 0 };
}

char *target_branch_name(const char *id, const char *title)
{
	g_autofree char *text = g_strdup_printf("%s %s", id, text_or(title, ""));
	g_autofree char *ascii = g_str_to_ascii(text, "C");
	g_autofree char *lower = g_ascii_strdown(ascii, -1);
	g_auto(GStrv) words = text_split(g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, ' '), " ");
	GString *name = g_string_new(BRANCH_FOLDER);

	g_string_append_printf(name, "%.*s", MAX_NAME, text_or(*words, "task"));
	for (guint i = 1; *words && words[i]; i++) {
		if (name->len + strlen("-") + strlen(words[i]) > MAX_NAME)
			break;
		g_string_append_printf(name, "-%s", words[i]);
	}
	return g_string_free(name, FALSE);
}

char *target_usual_branch(const struct run *run, const struct job *job)
{
	if (job)
		return target_branch_name(job->id, job->spec->title);
	return target_branch_name(run->id, run->plan ? run->plan->summary : NULL);
}

/* Fills in the branch and its start, as far as a person has left them open. */
static bool fill_in(struct chosen_target *chosen, const struct workspace *workspace,
		    const struct run *run, const struct job *job, GError **err)
{
	g_auto(StartPoint) point = start_point_of(run, job);
	const bool branch_is_usual = workspace->config->land != LAND_CHECKOUT;

	/* Opening the repository costs a process, which the usual acceptance need not wait for. */
	if (!chosen->start && !branch_is_usual && !start_point_may_differ(&point))
		return true;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);
	if (!repo)
		return false;
	/* `land` may be set for all of a user's projects, and some of those have no branches. */
	if (!repo->top)
		return true;

	g_autofree char *stands_on = start_branch_tip(repo, run, job);
	if (!chosen->branch && stands_on)
		chosen->branch = g_strdup(start_branch(repo, run, job));
	if (!chosen->branch && (stands_on || chosen->start || branch_is_usual))
		chosen->branch = target_usual_branch(run, job);
	/* For a branch that exists, a start would say that whatever it holds may be added to. */
	if (stands_on && !chosen->start && !checkout_has_branch(repo, chosen->branch))
		chosen->start = g_steal_pointer(&stands_on);
	return true;
}

bool target_choose(struct chosen_target *chosen, const struct workspace *workspace,
		   const struct run *run, const struct job *job, const struct target_wish *wish,
		   GError **err)
{
	*chosen = (struct chosen_target){ 0 };
	if (wish->checkout && (wish->branch || wish->base || wish->pull))
		return fail(err, ERR_USAGE,
			    "--checkout goes with none of --branch, --base and --pr");
	/* The branch and the base of a pull request depend on what origin has. */
	if (wish->checkout || wish->pull)
		return true;
	if (wish->base) {
		chosen->start = commit_resolve(workspace->root, wish->base, err);
		if (!chosen->start)
			return false;
	}
	chosen->branch = g_strdup(wish->branch);
	if (!fill_in(chosen, workspace, run, job, err))
		return false;
	if (chosen->branch)
		chosen->target =
			(struct landing_target){ LANDING_ON_BRANCH, chosen->branch, chosen->start };
	return true;
}

char *target_default_branch(const struct workspace *workspace, const struct run *run,
			    const struct job *job)
{
	g_auto(ChosenTarget) chosen = { 0 };

	fill_in(&chosen, workspace, run, job, NULL);
	return g_steal_pointer(&chosen.branch);
}

bool target_check_dependencies(const struct shadow_repo *repo, const struct run *run,
			       const struct acceptance_order *order,
			       const struct planned_landing *planned, GError **err)
{
	if (order->force || !repo->top)
		return true;
	for (guint i = 0; i < planned->writers->len; i++) {
		g_auto(StartPoint) point = start_point_of(run, planned->writers->pdata[i]);
		if (!start_point_check_place(&point, repo, planned->head.commit, planned->plan.from,
					     err))
			return false;
	}
	return true;
}

bool target_conflict_is_for_worker(const struct shadow_repo *repo, const struct run *run,
				   const struct acceptance_order *order,
				   const struct planned_landing *planned)
{
	g_auto(StartPoint) point = start_point_of(run, planned->writers->pdata[0]);

	if (order->target.kind == LANDING_IN_CHECKOUT && !start_point_may_differ(&point))
		return true;
	g_autofree char *snapshot = shadow_snapshot(repo, NULL);
	g_autofree char *tree = snapshot ? start_point_tree(&point, repo, snapshot, NULL) : NULL;
	g_auto(MergeResult) merge = { 0 };
	if (!tree || merge_results(repo, tree, planned->writers, &merge, NULL) < 0)
		return false;
	return merge.conflicts != NULL;
}
