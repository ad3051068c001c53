#include "ops/doctor/doctor.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "board/details/subtasks.h"
#include "board/edit.h"
#include "board/query.h"
#include "run/plan_set.h"
#include "run/upkeep/adoption.h"
#include "sandbox/bwrap.h"
#include "sandbox/sandbox.h"
#include "sandbox/trial_note.h"
#include "workcopy/copy_git.h"

#include <stdio.h>

static void check_workspace(const struct checkup *checkup)
{
	const struct workspace *workspace = checkup->session->workspace;
	g_autofree char *offer = adoption_offer(workspace);

	checkup_report(checkup, VERDICT_OK, "%s, with its state in %s", workspace->root,
		       workspace->state);
	if (offer) {
		checkup_report(checkup, VERDICT_WARNING, "%s", offer);
		return;
	}
	g_autofree char *aside = adoption_find_by_path(workspace);
	if (aside)
		checkup_report(checkup, VERDICT_OK,
			       "earlier state for this path is set aside in %s; 'dshboard adopt' "
			       "brings it back",
			       aside);
}

static void check_config(const struct checkup *checkup)
{
	const struct config *config = checkup->session->workspace->config;
	const int keys = cJSON_GetArraySize(config->given);

	for (guint i = 0; i < config->warnings->len; i++)
		checkup_report(checkup, VERDICT_WARNING, "%s",
			       (const char *)config->warnings->pdata[i]);
	if (!config->warnings->len)
		checkup_report(checkup, VERDICT_OK, "%d key%s set", keys,
			       keys == 1 ? " is" : "s are");
}

static size_t count_tasks(const struct board *board)
{
	size_t count = 0;

	for (size_t row = 0; row < board_rows(board); row++)
		if (board_id_at(board, row) && board_text_at(board, row).start)
			count++;
	return count;
}

static void offer_copy(const struct checkup *checkup, enum checkup_result verdict)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Board) copy = store_last_good(checkup->session->workspace->store, &error);

	if (copy)
		checkup_report(checkup, verdict,
			       "'dshboard doctor --restore' brings back the last good copy, with "
			       "%zu tasks",
			       count_tasks(copy));
	else if (verdict == VERDICT_PROBLEM)
		checkup_report(checkup, verdict, "%s", error->message);
}

static void check_store(const struct checkup *checkup)
{
	g_autofree char *path = store_real_path(checkup->session->workspace->store);

	if (!checkup->board) {
		checkup_report(checkup, VERDICT_PROBLEM, "%s", checkup->damage->message);
		if (path && !store_is_in_conflict(checkup->session->workspace->store))
			offer_copy(checkup, VERDICT_PROBLEM);
	} else if (board_read_only(checkup->board)) {
		checkup_report(checkup, VERDICT_PROBLEM, "%s is read-only: %s", path,
			       board_read_only(checkup->board));
	} else if (!file_exists(path)) {
		checkup_report(checkup, VERDICT_OK, "%s will be made with the first task", path);
		offer_copy(checkup, VERDICT_WARNING);
	} else {
		checkup_report(checkup, VERDICT_OK, "%s holds %zu tasks", path,
			       count_tasks(checkup->board));
	}
}

/* No command makes either fault, but an editor can, and a merge can make a cycle. */
static void check_parents(const struct checkup *checkup)
{
	for (size_t row = 0; row < board_rows(checkup->board); row++) {
		const struct row_summary *task = board_row_summary(checkup->board, row);
		if (!task || !task->parent)
			continue;
		if (!board_find_summary(checkup->board, task->parent))
			checkup_report(
				checkup, VERDICT_WARNING,
				"%s is a subtask of %s, which is gone; see 'edit --parent none'",
				task->id, task->parent);
		else if (subtasks_is_own_ancestor(checkup->board, task->id))
			checkup_report(checkup, VERDICT_WARNING,
				       "%s is a subtask of itself; see 'edit --parent none'",
				       task->id);
	}
}

static void check_tasks(const struct checkup *checkup)
{
	if (!checkup->board)
		return;
	for (const char *const *notice = board_notices(checkup->board); *notice; notice++)
		checkup_report(checkup, VERDICT_WARNING, "%s", *notice);
	for (size_t row = 0; row < board_rows(checkup->board); row++) {
		g_auto(GStrv) deps = board_dependencies(checkup->board, row);
		for (char **id = deps; id && *id; id++)
			if (board_position(checkup->board, *id) < 0)
				checkup_report(
					checkup, VERDICT_WARNING,
					"%s depends on %s, which is gone; see 'edit --not-after'",
					board_id_at(checkup->board, row), *id);
	}
	check_parents(checkup);

	const struct task *looped = query_cycle(checkup->board, 0);
	if (looped)
		checkup_report(checkup, VERDICT_PROBLEM,
			       "%s is in a cycle of dependencies; break it with 'edit --not-after'",
			       looped->id);
}

static void check_journals(const struct checkup *checkup)
{
	g_autoptr(PlanSet) plan_set = plan_set_new(checkup->session->workspace, PLAN_SET_OPEN);
	g_autoptr(Board) board = plan_set_read_board(plan_set, NULL);
	bool sound = true;

	plan_set_update(plan_set, board);
	plan_set_include_damaged(plan_set, DAMAGE_IN_ALL);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		const struct run *run = plan_set_at(plan_set, i)->run;
		if (!run->problem)
			continue;
		checkup_report(checkup, VERDICT_PROBLEM, "%s: %s", run->id, run->problem);
		sound = false;
	}
	if (sound)
		checkup_report(checkup, VERDICT_OK, "none is damaged");
}

/* The first line of what `program --version` prints, or NULL if it does not run. */
static char *version_of(const char *program)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const struct command command = { .argv = (const char *[]){ program, "--version", NULL },
					 .out = out,
					 .time_limit = 30000 };
	struct exit exit;

	if (!process_run(&command, &exit, NULL) || exit.status != 0)
		return NULL;
	return g_strndup(out->str, strcspn(out->str, "\n"));
}

static bool is_recent_git(const char *version)
{
	int major = 0, minor = 0;

	if (!version || sscanf(version, "git version %d.%d", &major, &minor) != 2)
		return false;
	return major > 2 || (major == 2 && minor >= 38);
}

static void check_git(const struct checkup *checkup)
{
	g_autofree char *version = version_of("git");

	if (is_recent_git(version))
		checkup_report(checkup, VERDICT_OK, "%s", version);
	else
		checkup_report(checkup, VERDICT_WARNING, "workers need git 2.38 or later; found %s",
			       text_or(version, "none"));
}

static void try_sandbox(const struct checkup *checkup, const char *version)
{
	g_autoptr(GError) error = NULL;

	/* Doctor always tries, and leaves no file behind. */
	trial_note_remove(checkup->session->workspace);

	struct sandbox *sandbox = sandbox_new(
		&(struct shadow_repo){ .workspace = checkup->session->workspace }, &error);

	if (sandbox)
		checkup_report(checkup, VERDICT_OK, "%s starts a sandbox, %s", version,
			       sandbox_has_layers(sandbox)
				       ? "with overlays"
				       : "without overlays, so each command task gets a copy");
	else
		checkup_report(checkup, VERDICT_WARNING, "no task can run: %s", error->message);
	sandbox_free(sandbox);
	trial_note_remove(checkup->session->workspace);
}

static void check_bwrap(const struct checkup *checkup)
{
	g_autofree char *version = version_of(BWRAP_PROGRAM);

	if (!checkup->session->workspace->config->sandbox)
		checkup_report(checkup, VERDICT_WARNING,
			       "the sandbox is off, so workers have all your rights");
	else if (version)
		try_sandbox(checkup, version);
	else
		checkup_report(checkup, VERDICT_WARNING, "workers need bubblewrap; install it");
}

static gint64 size_of(const struct checkup *checkup, const char *folder)
{
	g_autofree char *path = workspace_path(checkup->session->workspace, "%s", folder);

	return file_tree_size(path);
}

static gint64 size_of_copies(const struct checkup *checkup, const char *folder)
{
	g_autofree char *path = workspace_path(checkup->session->workspace, "%s", folder);

	return copy_git_size_without_history(path);
}

static void check_disk(const struct checkup *checkup)
{
	g_autofree char *copies = g_format_size(size_of_copies(checkup, "copies") +
						size_of_copies(checkup, "opened"));
	g_autofree char *history = g_format_size(size_of(checkup, HISTORY_FOLDER));
	g_autofree char *work = g_format_size(size_of(checkup, "git") + size_of(checkup, "diffs"));
	g_autofree char *streams = g_format_size(size_of(checkup, "streams"));
	g_autofree char *chat =
		g_format_size(size_of(checkup, "conversations") + size_of(checkup, "agents"));

	checkup_report(checkup, VERDICT_OK,
		       "copies %s, history %s, saved work %s, streams %s, conversations %s", copies,
		       history, work, streams, chat);
}

static const struct {
	const char *name;
	void (*run)(const struct checkup *checkup);
} checks[] = {
	{ "workspace", check_workspace },  { "config", check_config },
	{ "store", check_store },	   { "tasks", check_tasks },
	{ "journals", check_journals },	   { "git", check_git },
	{ "models", doctor_check_models }, { "agents", doctor_check_agents },
	{ "bwrap", check_bwrap },	   { "disk", check_disk },
};

void doctor_examine(const struct session *session, struct reply *reply)
{
	g_autoptr(GError) damage = NULL;
	g_autoptr(Board) board = store_read(session->workspace->store, &damage);

	reply->json = cJSON_CreateArray();
	for (size_t i = 0; i < COUNT(checks); i++)
		checks[i].run(&(struct checkup){ session, board, damage, checks[i].name, reply });
}
