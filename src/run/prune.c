#include "run/prune.h"

#include "base/text.h"
#include "board/history.h"
#include "git/shadow_repo.h"
#include "run/answers.h"
#include "run/journal.h"
#include "run/scheduler_lock.h"
#include "run/space.h"

#define DAY (24 * 60 * 60)
#define PERIOD_DAYS 7

struct sweep {
	const struct workspace *workspace;
	enum pruning pruning;
	bool disk_full;
	GHashTable *logs, *chat, *work; /* lists of paths, by the hash in their journal's name */
	GHashTable *undoable;
	GString *told;
};

static double days_since(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 ? difftime(time(NULL), st.st_mtime) / DAY : -1;
}

bool prune_is_due(const struct workspace *w)
{
	g_autofree char *mark = workspace_path(w, "pruned");
	const double days = days_since(mark);

	return (days < 0 || days >= PERIOD_DAYS) &&
	       file_save(mark, span_of(""), FILE_CACHED, NULL) && days > 0;
}

/* Each name starts with its journal's, in which a ref has '_' for the dot. */
static GHashTable *gather(const struct workspace *w, const char *const *folders)
{
	GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GRegex) named = g_regex_new("[._]([0-9a-f]{10})([._]|$)", 0, 0, NULL);

	for (; *folders; folders++) {
		g_autofree char *folder = workspace_path(w, "%s", *folders);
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
		changed |= answers_keep_only(paths->pdata[i]);
	return changed;
}

static bool is_old(const struct workspace *w, const char *name)
{
	g_autofree char *path = journal_closed_path(w, name);

	return days_since(path) >= (double)w->config->keep_days;
}

/* Why its saved work is still of use, or NULL. */
static const char *use_of_work(const struct sweep *s, const struct run *run)
{
	const char *use = NULL;

	for (guint place = 0; place < run->tasks; place++) {
		const struct job *job = run_job(run, place);
		if (job->spec->writes && job->attempts && !job->landed)
			return "never landed";
		if (job->landed && g_hash_table_contains(s->undoable, job->id))
			use = "is there for undo";
	}
	return use || run->counts[STATE_PASSED] == run->tasks ? use : "never landed";
}

/* On a full disk, force does not wait keepDays for a plan that a person has removed. */
static bool is_due(const struct sweep *s, const struct journal *j)
{
	if (j->open || j->run->problem || run_is_chat(j->run))
		return false;
	return is_old(s->workspace, j->run->name) ||
	       (s->disk_full && s->pruning == PRUNE_ALL && j->run->discarded);
}

static void prune_work(const struct sweep *s, const struct run *run, const GPtrArray *work)
{
	const char *use = use_of_work(s, run);
	const bool stays = use && s->pruning == PRUNE_SPENT;

	if (!stays)
		remove_all(work);
	g_string_append_printf(s->told, "%s: %s its saved work%s%s\n", run->id,
			       stays ? "kept" : "removed", use ? ", which " : "", text_or(use, ""));
}

/* Under its lock, a journal cannot be opened again. */
static void prune_plan(const struct sweep *s, const char *name)
{
	const char *hash = name + strcspn(name, ".") + (strchr(name, '.') != NULL);
	const GPtrArray *logs = g_hash_table_lookup(s->logs, hash);
	const GPtrArray *chat = g_hash_table_lookup(s->chat, hash);
	const GPtrArray *work = g_hash_table_lookup(s->work, hash);

	if (!(logs || chat || work) || !(s->disk_full || is_old(s->workspace, name)))
		return;

	struct journal *j = journal_new(s->workspace, name);
	if (journal_lock(j, NULL) && is_due(s, j)) {
		remove_all(chat);
		if (work)
			prune_work(s, j->run, work);
		if (cut_logs(logs) || chat)
			g_string_append_printf(
				s->told, "%s: removed its logs, except for answers\n", j->run->id);
	}
	journal_free(j);
}

/* What a writer started from has no ref until its round ends, which a crash puts off. */
static bool keep_unsaved(const struct shadow_repo *repo, const char *name, GError **err)
{
	struct journal *j = journal_new(repo->workspace, name);
	bool ok = !j->run->problem || fail(err, ERR_FAILED, "%s", j->run->problem);

	for (guint place = 0; ok && place < j->run->tasks; place++) {
		const struct job *job = run_job(j->run, place);
		g_autofree char *ref = g_strdup_printf("%s/%s", name, job->id);
		if (job->unsaved && job->base)
			ok = shadow_keep(repo, ref, job->base, job->tree, err);
	}
	journal_free(j);
	return ok;
}

/* Unlike repacking, this needs no space, and does not spare the objects of the last hour. */
static bool drop_unnamed_objects(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	autofd int lock = shadow_lock(repo, err);

	return lock >= 0 && git_ok(git_run(&(struct git){ repo->dir, repo->dir, .index = index },
					   err, "prune", "--expire=now", NULL));
}

/* A scheduler holds trees that nothing on disk names. */
static bool compact(const struct sweep *s, GError **err)
{
	const struct workspace *w = s->workspace;
	g_autofree char *dir = workspace_path(w, "git");
	g_auto(GStrv) open = journal_open_names(w);

	if (!file_exists(dir))
		return true;
	if (scheduler_lock_is_held(w)) {
		g_string_append(s->told, "work is running, so the saved work was not repacked\n");
		return true;
	}
	g_autoptr(ShadowRepo) repo = shadow_open(w, err);
	for (char **name = open; repo && *name; name++)
		if (!keep_unsaved(repo, *name, err))
			return false;
	if (!repo)
		return false;
	if (s->disk_full && s->pruning == PRUNE_ALL)
		return drop_unnamed_objects(repo, err);
	return s->disk_full || shadow_compact(repo, err);
}

static GHashTable *undoable_landings(const struct workspace *w, GError **err)
{
	g_auto(Transaction) t = { 0 };

	return store_begin(w->store, &t, err) ? history_landings(t.history_dir, err) : NULL;
}

bool prune(const struct workspace *w, enum pruning pruning, GString *told, GError **err)
{
	const bool disk_full = space_make_room(w);

	if (pruning == PRUNE_ALL)
		space_drop_caches(w);
	if (disk_full)
		space_free_copies(w, pruning == PRUNE_ALL ? SPACE_OF_IDLE : SPACE_OF_REMOVED, told);

	g_auto(GStrv) closed = journal_closed_names(w);
	g_autoptr(GHashTable) logs = gather(w, (const char *[]){ "streams", NULL });
	g_autoptr(GHashTable) chat = gather(w, (const char *[]){ "conversations", "shown", NULL });
	g_autoptr(GHashTable) work = gather(w, (const char *[]){ "git/refs/work", "opened", NULL });
	g_autoptr(GHashTable) undoable = *closed ? undoable_landings(w, err) : NULL;
	const struct sweep sweep = { w, pruning, disk_full, logs, chat, work, undoable, told };

	if (*closed && !undoable)
		return false;
	for (char **name = closed; *name; name++)
		prune_plan(&sweep, *name);
	return compact(&sweep, err);
}
