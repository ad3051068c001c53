#include "workcopy/files.h"

#include "base/file.h"
#include "base/text.h"
#include "git/index_paths.h"
#include "workcopy/file_times.h"
#include "workcopy/fingerprint.h"
#include "workcopy/kept_folders.h"
#include "workcopy/setup_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#define SPARES 3 /* for a writer, its check, and the check without its change */

char *files_part(const char *path, const char *part)
{
	return g_build_filename(path, part, NULL);
}

bool files_are_made(const char *path)
{
	g_autofree char *mark = files_part(path, COPY_PART_MADE);

	return file_exists(mark);
}

char *files_origin(const char *path)
{
	g_autofree char *mark = files_part(path, COPY_PART_MADE);

	return file_read_text(mark, 64, NULL);
}

bool files_mark_made(const char *path, const char *tree, GError **err)
{
	g_autofree char *mark = files_part(path, COPY_PART_MADE);

	return file_save(mark, span_of(tree), FILE_CACHED, err);
}

static void grant_owner(const FTSENT *entry, mode_t needed)
{
	const mode_t mode = entry->fts_statp->st_mode & 0777;

	if ((mode & needed) != needed)
		chmod(entry->fts_path, mode | needed);
}

bool files_note_times(const struct shadow_repo *repo, const char *path, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	g_autofree char *mark = files_part(path, COPY_PART_TIMED);
	const struct git git = { files, repo->dir, files, index, .writer_lock = files };

	if (!git_ok(git_run(&git, err, "update-index", "-q", "--refresh", NULL)))
		return false;
	if (!file_save(mark, span_of(""), FILE_CACHED, err))
		return false;
	fingerprint_wait_for_clock(mark);
	return true;
}

/* Returns when we last set the times of the files, or 0 if we never did. */
static gint64 timed_at(const char *path)
{
	g_autofree char *mark = files_part(path, COPY_PART_TIMED);
	struct stat st;

	if (stat(mark, &st) != 0)
		return 0;
	return time_changed(&st);
}

/* Git compares whole seconds of the time at which an inode changed, which is not enough here. */
static void undo_backdating(const FTSENT *entry, gint64 timed)
{
	const struct stat *st = entry->fts_statp;

	if (time_changed(st) >= timed && time_modified(st) < timed)
		utimensat(AT_FDCWD, entry->fts_path, NULL, AT_SYMLINK_NOFOLLOW);
}

static void repair_entry(const FTSENT *entry, gint64 timed)
{
	if (entry->fts_info == FTS_DEFAULT) {
		file_remove_tree(entry->fts_path);
	} else if (entry->fts_info == FTS_D) {
		grant_owner(entry, S_IRWXU);
	} else if (entry->fts_info == FTS_F) {
		grant_owner(entry, S_IRUSR);
		undo_backdating(entry, timed);
	} else if (entry->fts_info == FTS_SL) {
		undo_backdating(entry, timed);
	}
}

void files_repair(const char *path)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	const gint64 timed = timed_at(path);
	FTS *walk = fts_open((char *[]){ files, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		repair_entry(entry, timed);
	fts_close(walk);
}

static char *spare_path(const struct workspace *workspace, int number)
{
	return workspace_path(workspace, "copies/spare-%d", number);
}

static bool take_spare(const struct workspace *workspace, const char *path)
{
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = spare_path(workspace, i);
		if (rename(spare, path) == 0)
			return true;
	}
	return false;
}

static bool keep_as_spare(const struct workspace *workspace, const char *path)
{
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = spare_path(workspace, i);
		if (rename(path, spare) == 0)
			return true;
	}
	return false;
}

/* Git writes only the files that differ from the index, and uses all cores when they are many. */
bool files_check_out(const struct shadow_repo *repo, const char *path, const char *tree,
		     GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	const struct git git = { files, repo->dir, files, index, .writer_lock = files };

	return git_ok(git_run(&git, err, "read-tree", "--reset", "-u", tree, NULL));
}

/*
 * One checkout of all files takes every core. More at once would end no sooner, and the interface
 * would have to wait its turn among all their processes.
 */
static bool start_fresh(const struct shadow_repo *repo, const char *path, const char *tree,
			GError **err)
{
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
	g_autofree char *files = files_part(path, COPY_PART_FILES);

	file_remove_tree(path);
	if (!file_make_folder(files, 0700, err))
		return false;
	pthread_mutex_lock(&one_at_a_time);
	const bool checked_out = files_check_out(repo, path, tree, err);
	pthread_mutex_unlock(&one_at_a_time);
	return checked_out;
}

bool files_start(const struct shadow_repo *repo, const char *path, const char *tree, GError **err)
{
	file_remove_tree(path);
	if (take_spare(repo->workspace, path) && files_check_out(repo, path, tree, NULL))
		return true;
	return start_fresh(repo, path, tree, err);
}

bool files_finish(const struct shadow_repo *repo, const char *path, const char *tree, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	const struct git git = { files, repo->dir, files, index, .writer_lock = files };

	files_repair(path);
	if (!files_check_out(repo, path, tree, err) || !setup_list_files(&git, path, err))
		return false;
	return files_mark_made(path, tree, err);
}

bool files_make(const struct shadow_repo *repo, const char *path, const char *tree,
		enum files_source source, GError **err)
{
	bool started;

	if (source == FILES_FRESH)
		started = start_fresh(repo, path, tree, err);
	else
		started = files_start(repo, path, tree, err);
	if (!started)
		return false;
	return files_mark_made(path, tree, err);
}

/* Returns the set of the `paths`, and of their folders with a slash at the end. */
static GHashTable *files_and_folders(const GString *paths)
{
	GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const char *path = NULL; git_next(paths, &path);) {
		g_hash_table_add(set, g_strdup(path));
		for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
			g_hash_table_add(set, g_strndup(path, (size_t)(slash + 1 - path)));
	}
	return set;
}

static bool is_known(const FTSENT *entry, const char *files, GHashTable *known)
{
	if (entry->fts_level == FTS_ROOTLEVEL)
		return entry->fts_info == FTS_D;

	const char *path = entry->fts_path + strlen(files) + 1;
	if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
		return g_hash_table_contains(known, path);

	g_autofree char *folder = g_strconcat(path, "/", NULL);
	return entry->fts_info == FTS_D && g_hash_table_contains(known, folder);
}

static bool is_gone(const char *path)
{
	struct stat st;

	return lstat(path, &st) != 0 && errno == ENOENT;
}

/* Repairs what is known too. False if anything else may be left. */
static bool remove_unknown(char *files, GHashTable *known, gint64 timed)
{
	FTS *walk = fts_open((char *[]){ files, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool is_clean = true;

	if (!walk)
		return false;
	for (FTSENT *entry; is_clean && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_DP)
			continue;
		if (is_known(entry, files, known)) {
			repair_entry(entry, timed);
			continue;
		}
		file_remove_tree(entry->fts_path);
		fts_set(walk, entry, FTS_SKIP);
		is_clean = is_gone(entry->fts_path);
	}
	/* At the end of a walk that met no error, fts_read() clears errno. */
	is_clean = is_clean && errno == 0;
	fts_close(walk);
	return is_clean;
}

/* Leaves only the files that the index names. */
static bool clean(const struct shadow_repo *repo, const char *path)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	g_autofree char *store = files_part(path, COPY_PART_KEPT);
	const struct git git = { files, repo->dir, files, index, .writer_lock = files };
	g_autoptr(GString) paths = index_paths_list(&git, NULL);

	if (!paths)
		return false;
	kept_folders_put_away(&(struct kept_folders){ store, files, repo->workspace->root });

	g_autoptr(GHashTable) known = files_and_folders(paths);
	return remove_unknown(files, known, timed_at(path));
}

void files_discard(const struct shadow_repo *repo, const char *path)
{
	static const char *const not_reused[] = { COPY_PART_MADE,	 COPY_PART_PREPARED,
						  COPY_PART_CACHES,	 COPY_PART_SETUP_FILES,
						  COPY_PART_BUILD_STATE, COPY_PART_LAYERS,
						  COPY_PART_HISTORY };
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	const bool whole = files_are_made(path);

	git_await_writers(files);
	for (size_t i = 0; i < COUNT(not_reused); i++) {
		g_autofree char *part = files_part(path, not_reused[i]);
		file_remove_tree(part);
	}
	if (whole && clean(repo, path) && keep_as_spare(repo->workspace, path))
		return;
	file_remove_tree(path);
}

/* Each spare is moved away first, so that no worker takes one that is half removed. */
void files_remove_spares(const struct workspace *workspace)
{
	g_autofree char *moved = workspace_path(workspace, "copies/spare-removed");

	file_remove_tree(moved);
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = spare_path(workspace, i);
		/* On a full disk the move may fail. */
		if (rename(spare, moved) == 0)
			file_remove_tree(moved);
		else
			file_remove_tree(spare);
	}
}
