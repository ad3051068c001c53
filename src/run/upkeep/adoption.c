#include "run/upkeep/adoption.h"

#include "base/text.h"
#include "run/plan_set.h"
#include "run/scheduler_lock.h"

static GPtrArray *strays_of(const struct workspace *workspace)
{
	const struct state_owner owner = workspace_as_owner(workspace);

	return state_strays(&owner);
}

static bool has_any_journal(const char *state, const GPtrArray *names)
{
	const struct workspace stray = { .state = (char *)state };

	for (guint i = 0; i < names->len; i++)
		if (journal_exists(&stray, names->pdata[i]))
			return true;
	return false;
}

/* The names of the journals that unfinished plans would have, and do not. */
static GPtrArray *missing_journals(const struct workspace *workspace)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Board) board = store_read(workspace->store, NULL);

	if (!board)
		return names;
	g_autoptr(BoardPlans) plans = plans_new(board);
	g_autoptr(GPtrArray) ids = plans_unfinished(plans);
	for (guint i = 0; i < ids->len; i++) {
		g_autofree char *name = plans_journal_name(plans_entry(plans, ids->pdata[i]));
		if (name && !journal_exists(workspace, name))
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
	return names;
}

/* The stray state folder with a journal for a plan that is on the board and has none here. */
static char *adoption_find_by_plans(const struct workspace *workspace)
{
	g_autoptr(GPtrArray) missing = missing_journals(workspace);

	if (!missing->len)
		return NULL;
	g_autoptr(GPtrArray) strays = strays_of(workspace);
	for (guint i = strays->len; i-- > 0;) {
		const struct stray_state *stray = strays->pdata[i];
		if (has_any_journal(stray->folder, missing))
			return g_strdup(stray->folder);
	}
	return NULL;
}

char *adoption_find_by_path(const struct workspace *workspace)
{
	g_autoptr(GPtrArray) strays = strays_of(workspace);

	for (guint i = strays->len; i-- > 0;) {
		const struct stray_state *stray = strays->pdata[i];
		if (text_is(stray->root, workspace->root))
			return g_strdup(stray->folder);
	}
	return NULL;
}

static char *find_named(const struct workspace *workspace, const char *folder, GError **err)
{
	g_autoptr(GPtrArray) strays = strays_of(workspace);
	g_autofree char *wanted = file_real_path(folder);

	for (guint i = 0; i < strays->len; i++) {
		const struct stray_state *stray = strays->pdata[i];
		g_autofree char *real = file_real_path(stray->folder);
		if (text_is(real, wanted))
			return g_strdup(stray->folder);
	}
	g_autofree char *states = g_path_get_dirname(workspace->state);
	return fail_null(err, ERR_FAILED,
			 "%s is not a state folder in %s, or its workspace is still in its place",
			 folder, states);
}

static char *find_any(const struct workspace *workspace, GError **err)
{
	char *folder = adoption_find_by_plans(workspace);

	if (!folder)
		folder = adoption_find_by_path(workspace);
	if (folder)
		return folder;
	g_autofree char *states = g_path_get_dirname(workspace->state);
	return fail_null(err, ERR_FAILED,
			 "no earlier state of this workspace was found; name its folder in %s",
			 states);
}

bool adoption_take(const struct workspace *workspace, const char *folder, GString *report,
		   GError **err)
{
	const struct state_owner owner = workspace_as_owner(workspace);
	g_autofree char *found = NULL;
	g_autofree char *aside = NULL;

	if (folder)
		found = find_named(workspace, folder, err);
	else
		found = find_any(workspace, err);
	if (!found)
		return false;
	if (scheduler_lock_is_attended(workspace) ||
	    scheduler_lock_is_attended(&(struct workspace){ .state = found }))
		return fail(err, ERR_CONFLICT,
			    "a board or a run is using this state; end it, then adopt in a shell");
	if (!state_adopt(&owner, found, &aside, err))
		return false;
	g_string_append_printf(
		report, "adopted %s, with its results, approvals, trust and history\n", found);
	if (aside)
		g_string_append_printf(report, "the state that was here is set aside in %s\n",
				       aside);
	return true;
}

char *adoption_offer(const struct workspace *workspace)
{
	g_autofree char *folder = adoption_find_by_plans(workspace);

	if (!folder)
		return NULL;
	return g_strdup_printf(
		"plans on this board have their results and approvals in %s; if this "
		"workspace was moved or restored, 'dshboard adopt' brings them back",
		folder);
}
