#include "run/upkeep/prune.h"

#include "base/text.h"
#include "board/undo/history.h"
#include "git/shadow_repo.h"
#include "run/diffs/kept.h"
#include "run/journal.h"
#include "run/refused_hosts.h"
#include "run/scheduler_lock.h"
#include "run/upkeep/answers.h"
#include "run/upkeep/space.h"

#define DAY (24 * 60 * 60)
#define PERIOD_DAYS 7

struct sweep {
	const struct workspace *workspace;
	enum pruning pruning;
	bool disk_full;
	GHashTable *logs, *conversations,
		*work; /* lists of paths, by the hash in their journal's name */
	GHashTable *undoable;
	GString *told;
};

/* The days since the file was written; negative if it is missing. */
static double days_since(const char *path)
{
	struct stat st;

	if (stat(path, &st) != 0)
		return -1;
	return difftime(time(NULL), st.st_mtime) / DAY;
}

bool prune_is_due(const struct workspace *workspace)
{
	g_autofree char *mark = workspace_path(workspace, "pruned");
	const double days = days_since(mark);

	if (days >= 0 && days < PERIOD_DAYS)
		return false;
	if (!file_save(mark, span_of(""), FILE_CACHED, NULL))
		return false;
	/* The first call only starts the period. */
	return days > 0;
}

/*
 * Lists the entries of the folders by the hash in their journal's name. Each entry's name starts
 * with that name, in which a ref has '_' for the dot.
 */
static GHashTable *gather(const struct workspace *workspace, const char *const *folders)
{
	GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GRegex) named = g_regex_new("[._]([0-9a-f]{10})([._]|$)", 0, 0, NULL);

	for (; *folders; folders++) {
		g_autofree char *folder = workspace_path(workspace, "%s", *folders);
		g_auto(GStrv) names = file_list(folder);
		for (char **name = names; *name; name++) {
			g_auto(GStrv) parts = g_regex_split(named, *name, 0);
			if (!parts[1])
				continue;
			if (!g_hash_table_contains(found, parts[1]))
				g_hash_table_insert(found, g_strdup(parts[1]),
						    g_ptr_array_new_with_free_func(g_free));
			g_ptr_array_add(g_hash_table_lookup(found, parts[1]),
					g_build_filename(folder, *name, NULL));
		}
	}
	return found;
}

static void remove_all(const GPtrArray *paths)
{
	for (guint i = 0; paths && i < paths->len; i++)
		file_remove_tree(paths->pdata[i]);
}

/* Returns whether any changed. */
static bool cut_logs(const GPtrArray *paths)
{
	bool changed = false;

	for (guint i = 0; paths && i < paths->len; i++)
		if (answers_keep_only(paths->pdata[i]))
			changed = true;
	return changed;
}

static bool is_old(const struct workspace *workspace, const char *name)
{
	g_autofree char *path = journal_closed_path(workspace, name);

	return days_since(path) >= (double)workspace->config->keep_days;
}

/* Why its saved work is still of use, or NULL. */
static const char *use_of_work(const struct sweep *sweep, const struct run *run)
{
	const char *use = NULL;

	for (guint place = 0; place < run->tasks; place++) {
		const struct job *job = run_job(run, place);
		if (job->spec->writes && job->attempts && !job->landed)
			return "never landed";
		if (job->landed && g_hash_table_contains(sweep->undoable, job->id))
			use = "is there for undo";
	}
	if (!use && run->counts[STATE_PASSED] != run->tasks)
		return "never landed";
	return use;
}

/* On a full disk, force does not wait keepDays for a plan that a person has removed. */
static bool is_due(const struct sweep *sweep, const struct journal *journal)
{
	if (journal->open || journal->run->problem || run_is_chat(journal->run))
		return false;
	if (sweep->disk_full && sweep->pruning == PRUNE_ALL && journal->run->discarded)
		return true;
	return is_old(sweep->workspace, journal->run->name);
}

static void prune_work(const struct sweep *sweep, const struct run *run, const GPtrArray *work)
{
	const char *use = use_of_work(sweep, run);
	const bool stays = use && sweep->pruning == PRUNE_SPENT;

	if (!stays)
		remove_all(work);
	g_string_append_printf(sweep->told, "%s: %s its saved work", run->id,
			       stays ? "kept" : "removed");
	if (use)
		g_string_append_printf(sweep->told, ", which %s", use);
	g_string_append_c(sweep->told, '\n');
}

/* The journal is locked meanwhile, so that nobody can open the plan again. */
static void prune_plan(const struct sweep *sweep, const char *name)
{
	const char *dot = strchr(name, '.');
	const char *hash = dot ? dot + 1 : "";
	const GPtrArray *logs = g_hash_table_lookup(sweep->logs, hash);
	const GPtrArray *conversations = g_hash_table_lookup(sweep->conversations, hash);
	const GPtrArray *work = g_hash_table_lookup(sweep->work, hash);

	if (!logs && !conversations && !work)
		return;
	if (!sweep->disk_full && !is_old(sweep->workspace, name))
		return;

	struct journal *journal = journal_new(sweep->workspace, name);
	if (journal_lock(journal, NULL) && is_due(sweep, journal)) {
		remove_all(conversations);
		refused_hosts_remove(sweep->workspace, journal->run);
		if (work)
			prune_work(sweep, journal->run, work);
		if (cut_logs(logs) || conversations)
			g_string_append_printf(sweep->told,
					       "%s: removed its logs, except for answers\n",
					       journal->run->id);
	}
	journal_free(journal);
}

/* The trees that a writer started from get a ref only when its round ends, so after a crash they
 * have none. */
static bool keep_unsaved_of_run(const struct shadow_repo *repo, const struct run *run, GError **err)
{
	if (run->problem)
		return fail(err, ERR_FAILED, "%s", run->problem);
	for (guint place = 0; place < run->jobs->len; place++) {
		const struct job *job = run_job(run, place);
		if (!job->unsaved || !job->base)
			continue;
		g_autofree char *ref = g_strdup_printf("%s/%s", run->name, job->id);
		if (!shadow_keep(repo, ref, job->base, job->tree, err))
			return false;
	}
	return true;
}

static bool keep_unsaved(const struct shadow_repo *repo, const char *name, GError **err)
{
	struct journal *journal = journal_new(repo->workspace, name);
	const bool kept = keep_unsaved_of_run(repo, journal->run, err);

	journal_free(journal);
	return kept;
}

/* Unlike repacking, this needs no space, and does not spare the objects of the last hour. */
static bool drop_unnamed_objects(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return false;
	return git_ok(git_run(&(struct git){ repo->dir, repo->dir, .index = index }, err, "prune",
			      "--expire=now", NULL));
}

/* A running scheduler uses trees that no ref names, so nothing is dropped while there is one. */
static bool compact(const struct sweep *sweep, GError **err)
{
	const struct workspace *workspace = sweep->workspace;
	g_autofree char *dir = workspace_path(workspace, "git");
	g_auto(GStrv) open = journal_open_names(workspace);

	if (!file_exists(dir))
		return true;
	if (scheduler_lock_is_held(workspace)) {
		g_string_append(sweep->told,
				"work is running, so the saved work was not repacked\n");
		return true;
	}
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);
	if (!repo)
		return false;
	for (char **name = open; *name; name++)
		if (!keep_unsaved(repo, *name, err))
			return false;
	kept_merges_forget(workspace);
	if (sweep->disk_full && sweep->pruning == PRUNE_ALL)
		return drop_unnamed_objects(repo, err);
	/* Repacking needs space. */
	if (sweep->disk_full)
		return true;
	return shadow_compact(repo, err);
}

static GHashTable *undoable_landings(const struct workspace *workspace, GError **err)
{
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(workspace->store, &transaction, err))
		return NULL;
	return history_landings(transaction.history_dir, err);
}

bool prune(const struct workspace *workspace, enum pruning pruning, GString *told, GError **err)
{
	const bool disk_full = space_make_room(workspace);

	kept_diffs_prune(workspace);
	if (pruning == PRUNE_ALL)
		space_drop_caches(workspace);
	if (disk_full)
		space_free_copies(workspace,
				  pruning == PRUNE_ALL ? SPACE_OF_IDLE : SPACE_OF_REMOVED, told);

	g_auto(GStrv) closed = journal_closed_names(workspace);
	g_autoptr(GHashTable) logs = gather(workspace, (const char *[]){ "streams", NULL });
	g_autoptr(GHashTable) conversations =
		gather(workspace, (const char *[]){ "conversations", "shown", NULL });
	g_autoptr(GHashTable) work =
		gather(workspace, (const char *[]){ "git/refs/work", "opened", NULL });
	g_autoptr(GHashTable) undoable = NULL;
	if (*closed) {
		undoable = undoable_landings(workspace, err);
		if (!undoable)
			return false;
	}

	const struct sweep sweep = { workspace,	    pruning, disk_full, logs,
				     conversations, work,    undoable,	told };
	for (char **name = closed; *name; name++)
		prune_plan(&sweep, *name);
	return compact(&sweep, err);
}
