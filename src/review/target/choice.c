#include "review/target/choice.h"

#include "base/text.h"
#include "git/branch.h"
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

/* The branch for work of which a person has named none, or NULL for the checkout. */
static bool find_default(char **branch, const struct workspace *workspace, const struct run *run,
			 const struct job *job, bool wants_branch, GError **err)
{
	g_autoptr(GPtrArray) landings = landings_below(run, job);

	/* Opening the repository costs a process, which the usual acceptance need not wait for. */
	if (!wants_branch && workspace->config->land == LAND_CHECKOUT && !landings->len)
		return true;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);
	if (!repo)
		return false;
	/* `land` may be set for all of a user's projects, and some of those have no branches. */
	if (repo->top && workspace->config->land != LAND_CHECKOUT)
		wants_branch = true;
	*branch = g_strdup(start_branch(repo, run, job));
	if (!*branch && wants_branch)
		*branch = target_usual_branch(run, job);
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
	if (!wish->branch && !find_default(&chosen->branch, workspace, run, job, wish->base, err))
		return false;
	if (chosen->branch)
		chosen->target =
			(struct landing_target){ LANDING_ON_BRANCH, chosen->branch, chosen->start };
	return true;
}

char *target_default_branch(const struct workspace *workspace, const struct run *run,
			    const struct job *job)
{
	char *branch = NULL;

	find_default(&branch, workspace, run, job, false, NULL);
	return branch;
}

bool target_check_dependencies(const struct shadow_repo *repo, const struct run *run,
			       const struct acceptance_order *order,
			       const struct planned_landing *planned, GError **err)
{
	if (order->force || !repo->top)
		return true;
	for (guint i = 0; i < planned->writers->len; i++) {
		const struct job *job = planned->writers->pdata[i];
		g_autoptr(GPtrArray) landings = landings_below(run, job);
		for (guint j = 0; j < landings->len; j++) {
			const struct landing *landed = landings->pdata[j];
			if (landed->target.kind != LANDING_ON_BRANCH ||
			    landing_is_in(repo, landed, planned->head.commit, planned->plan.from))
				continue;
			return fail(
				err, ERR_CONFLICT,
				"it stands on work of %s that was accepted to the branch %s, and "
				"is "
				"not where this would land; accept it with '--branch %s', merge "
				"that branch first, or use --force",
				landed->parts[0].job, landed->branch, landed->branch);
		}
	}
	return true;
}
