#include "workcopy/sources.h"

#include "base/file.h"
#include "base/text.h"
#include "git/index_paths.h"
#include "workcopy/file_times.h"
#include "workcopy/files.h"

#include <fcntl.h>

#define MODE_LINK "120000"
#define MODE_NONE "000000"

/* `header` is a line of a raw diff: ":MODE MODE ...", with the tree's mode first. */
static void add_change(struct sources *sources, const char *header, const char *path)
{
	const char *tree_mode = header + strlen(":");
	const char *checkout_mode = tree_mode + strlen(MODE_NONE " ");

	if (g_str_has_prefix(tree_mode, MODE_NONE)) {
		text_take(&sources->deleted, g_strdup(path));
		return;
	}
	if (g_str_has_prefix(tree_mode, MODE_LINK) || g_str_has_prefix(checkout_mode, MODE_LINK))
		text_take(&sources->changed_link, g_strdup(path));
	g_hash_table_add(sources->changed, g_strdup(path));
}

static GString *list_paths(const struct shadow_repo *repo, const char *tree, const char *copy_path,
			   GError **err)
{
	struct git git = shadow_git(repo);

	if (!copy_path)
		return git_run(&git, err, "ls-tree", "-rz", "--name-only", tree, NULL);

	g_autofree char *index = files_part(copy_path, COPY_PART_INDEX);
	git.index = index;
	return index_paths_list(&git, err);
}

/* Git takes any file that was touched since the last snapshot for changed, which is safe. */
struct sources *sources_compare(const struct shadow_repo *repo, const char *tree,
				const char *copy_path, GError **err)
{
	const char *root = repo->workspace->root;
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	const struct git git = { root, repo->dir, root, index };
	g_autoptr(Sources) sources = g_new0(struct sources, 1);

	sources->repo = repo;
	sources->tree = tree;
	sources->changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	sources->paths = list_paths(repo, tree, copy_path, err);
	if (!sources->paths)
		return NULL;

	g_autoptr(GString) diff =
		git_run(&git, err, "diff-index", "-z", "--raw", "--no-renames", tree, "--", NULL);
	if (!diff)
		return NULL;
	for (const char *item = NULL; git_next(diff, &item);) {
		const char *header = item;
		if (git_next(diff, &item))
			add_change(sources, header, item);
	}
	return g_steal_pointer(&sources);
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	if (sources->paths)
		g_string_free(sources->paths, TRUE);
	g_hash_table_unref(sources->changed);
	g_free(sources->deleted);
	g_free(sources->changed_link);
	g_free(sources);
}

struct timing {
	int checkout, copy;
	gint64 now;	     /* later than all of the build state */
	GHashTable *folders; /* the set of those that hold the tree's files */
	GHashTable *grown;   /* the set of those that hold a file which the checkout lacks */
};

/* A file that was given an old time, as by `cp -p` or `mv`, counts from when that was done. */
static gint64 time_in_checkout(const struct stat *st)
{
	return MAX(time_modified(st), time_changed(st));
}

/* Python and others take a file for the same if its size and the second of its time are. */
static gint64 time_of_changed_file(const struct timing *timing, const struct stat *original,
				   const struct stat *own)
{
	const gint64 second = timing->now / NANOSECONDS;

	if (original->st_size == own->st_size && original->st_mtim.tv_sec == second)
		return (second + 1) * NANOSECONDS;
	return timing->now;
}

static bool set_time(const struct timing *timing, const char *path, gint64 time, GError **err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, time_to_timespec(time) };

	if (utimensat(timing->copy, path, times, AT_SYMLINK_NOFOLLOW) != 0)
		return fail_errno(err, "cannot set the time of %s in the work copy", path);
	return true;
}

static void add_parents(GHashTable *folders, const char *path)
{
	char *folder = g_path_get_dirname(path);

	if (g_hash_table_add(folders, folder) && !text_is(folder, "."))
		add_parents(folders, folder);
}

static bool time_file(const struct timing *timing, const char *path, bool is_changed, GError **err)
{
	struct stat own, original;
	gint64 time = timing->now;

	if (fstatat(timing->copy, path, &own, AT_SYMLINK_NOFOLLOW) != 0)
		return true;
	add_parents(timing->folders, path);
	if (fstatat(timing->checkout, path, &original, AT_SYMLINK_NOFOLLOW) != 0)
		add_parents(timing->grown, path);
	else if (is_changed)
		time = time_of_changed_file(timing, &original, &own);
	else
		time = time_in_checkout(&original);
	if (time == time_modified(&own))
		return true;
	return set_time(timing, path, time, err);
}

/* Some builds watch a folder's time to learn of new files. */
static bool time_folders(const struct timing *timing, GError **err)
{
	GHashTableIter iter;
	void *folder;
	struct stat original;

	g_hash_table_iter_init(&iter, timing->folders);
	while (g_hash_table_iter_next(&iter, &folder, NULL)) {
		gint64 time = timing->now;
		if (!g_hash_table_contains(timing->grown, folder) &&
		    fstatat(timing->checkout, folder, &original, AT_SYMLINK_NOFOLLOW) == 0)
			time = time_in_checkout(&original);
		if (!set_time(timing, folder, time, err))
			return false;
	}
	return true;
}

bool sources_set_times(const struct sources *sources, const char *path, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	autofd int checkout = file_open_folder(sources->repo->workspace->root);
	autofd int copy = file_open_folder(files);
	g_autoptr(GHashTable) folders =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) grown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct timing timing = { checkout, copy, g_get_real_time() * 1000, folders, grown };

	for (const char *file = NULL; git_next(sources->paths, &file);)
		if (!time_file(&timing, file, g_hash_table_contains(sources->changed, file), err))
			return false;
	if (!time_folders(&timing, err))
		return false;
	return files_note_times(sources->repo, path, err);
}
