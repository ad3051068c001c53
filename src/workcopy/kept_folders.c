#include "workcopy/kept_folders.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/file_times.h"
#include "workcopy/fingerprint.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The store has a folder for each kept one, with these parts. */
#define PART_PATH "path"       /* holds its path from the workspace */
#define PART_KEYS "keys"       /* holds the sorted keys of the files that count */
#define PART_CONTENT "content" /* the folder itself, while no copy uses it */

static char *part_of(const struct kept_folders *kept, const char *folder, const char *part)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, folder, -1);

	return g_build_filename(kept->store, name, part, NULL);
}

static int by_key(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(guint64));
}

/* After a loss of power, a file that was not flushed can have its times and yet be cut short. */
static guint64 key_of(const char *path, const struct stat *own, const struct stat *original)
{
	const guint64 parts[] = {
		text_hash(path, strlen(path)), own->st_ino,	 (guint64)own->st_size,
		(guint64)time_changed(own),    original->st_ino, (guint64)time_changed(original)
	};

	return text_hash((const char *)parts, sizeof(parts));
}

static const char *path_of(const struct kept_folders *kept, const FTSENT *entry)
{
	return entry->fts_path + strlen(kept->files) + 1;
}

static bool is_file_or_link(const FTSENT *entry)
{
	return entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
}

static bool still_counts(const FTSENT *entry, const char *path, int root, struct span keys)
{
	struct stat original;

	if (fstatat(root, path, &original, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	if (entry->fts_info == FTS_D)
		return S_ISDIR(original.st_mode);
	if (!is_file_or_link(entry))
		return false;

	const guint64 key = key_of(path, entry->fts_statp, &original);
	return bsearch(&key, keys.start, keys.len / sizeof(key), sizeof(key), by_key) != NULL;
}

/* Returns false if something could not be examined or removed. */
static bool remove_outdated(const struct kept_folders *kept, char *top, struct span keys)
{
	autofd int root = file_open_folder(kept->root);
	FTS *walk = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool is_clean = true;

	if (!walk)
		return false;
	for (FTSENT *entry; is_clean && (entry = fts_read(walk));) {
		const int type = entry->fts_info;
		if (type == FTS_ERR || type == FTS_NS || type == FTS_DNR) {
			is_clean = false;
		} else if (type == FTS_DP) {
			continue;
		} else if (!still_counts(entry, path_of(kept, entry), root, keys)) {
			file_remove_tree(entry->fts_path);
			fts_set(walk, entry, FTS_SKIP);
			is_clean = !file_exists(entry->fts_path);
		} else if (type == FTS_D && (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU) {
			chmod(entry->fts_path, S_IRWXU);
		}
	}
	fts_close(walk);
	return is_clean;
}

gint64 kept_folders_clock(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return time_from_timespec(now);
}

void kept_folders_restore(const struct kept_folders *kept, const char *folder)
{
	g_autofree char *content = part_of(kept, folder, PART_CONTENT);
	g_autofree char *keys_path = part_of(kept, folder, PART_KEYS);
	g_autofree char *target = g_build_filename(kept->files, folder, NULL);
	g_autofree char *parent = g_path_get_dirname(target);
	g_autoptr(GBytes) keys = file_read(keys_path, G_MAXSSIZE, NULL);

	if (!keys || !file_make_folder(parent, 0777, NULL) || rename(content, target) != 0)
		file_remove_tree(content);
	else if (!remove_outdated(kept, target, span_of_bytes(keys)))
		file_remove_tree(target);
}

/* An original that has changed since the copying began may differ from its copy. */
static GArray *list_keys(const struct kept_folders *kept, char *top, gint64 began)
{
	GArray *keys = g_array_new(FALSE, FALSE, sizeof(guint64));
	autofd int root = file_open_folder(kept->root);
	FTS *walk = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	struct stat original;

	if (!walk)
		return keys;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		const char *path = path_of(kept, entry);
		if (!is_file_or_link(entry) ||
		    fstatat(root, path, &original, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		const guint64 key = key_of(path, entry->fts_statp, &original);
		if (time_changed(&original) < began)
			g_array_append_val(keys, key);
	}
	fts_close(walk);
	g_array_sort(keys, by_key);
	return keys;
}

void kept_folders_note(const struct kept_folders *kept, const char *folder, gint64 began)
{
	g_autofree char *name_path = part_of(kept, folder, PART_PATH);
	g_autofree char *keys_path = part_of(kept, folder, PART_KEYS);
	g_autofree char *top = g_build_filename(kept->files, folder, NULL);

	/* A worker's first write must get a later time than any in the keys. */
	if (!file_save(name_path, span_of(folder), FILE_CACHED, NULL) ||
	    !fingerprint_wait_for_clock(name_path))
		return;

	g_autoptr(GArray) keys = list_keys(kept, top, began);
	file_save(keys_path, (struct span){ keys->data, keys->len * sizeof(guint64) }, FILE_CACHED,
		  NULL);
}

/* A worker may have put a symlink in the folder's place, or on the way to it. */
static void put_away(const struct kept_folders *kept, const char *folder)
{
	g_autofree char *content = part_of(kept, folder, PART_CONTENT);
	g_autofree char *parent_path = g_path_get_dirname(folder);
	g_autofree char *name = g_path_get_basename(folder);
	autofd int files = file_open_folder(kept->files);
	autofd int itself = file_open_folder_beneath(files, folder);
	autofd int parent = file_open_folder_beneath(files, parent_path);

	if (itself >= 0 && !file_exists(content))
		renameat(parent, name, AT_FDCWD, content);
}

void kept_folders_put_away(const struct kept_folders *kept)
{
	g_auto(GStrv) names = file_list(kept->store);
	autofd int root = file_open_folder(kept->root);

	for (char **name = names; *name; name++) {
		g_autofree char *entry = g_build_filename(kept->store, *name, NULL);
		g_autofree char *name_path = g_build_filename(entry, PART_PATH, NULL);
		g_autoptr(GBytes) folder = file_read(name_path, G_MAXSSIZE, NULL);
		if (folder && faccessat(root, span_of_bytes(folder).start, F_OK, 0) == 0)
			put_away(kept, span_of_bytes(folder).start);
		else
			file_remove_tree(entry);
	}
}
