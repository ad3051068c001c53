#include "worker/builtin/files/walk.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/builtin/files/access.h"

#include <dirent.h>
#include <fcntl.h>

struct walk {
	int root;
	GHashTable *ignored; /* NULL if nothing counts as ignored */
	GArray *entries;
};

static void entry_clear(void *data)
{
	struct walk_entry *entry = data;

	g_free(entry->path);
}

static int compare_entries(const void *first, const void *second)
{
	const struct walk_entry *a = first, *b = second;

	return strcmp(a->path, b->path);
}

/* Packages are no part of a project even where nobody has told git so. */
static bool is_ignored(GHashTable *ignored, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return text_is(name, "node_modules") || g_hash_table_contains(ignored, path);
}

static bool is_in_ignored(GHashTable *ignored, const char *path)
{
	g_autofree char *start = g_strdup(path);

	while (!is_ignored(ignored, start)) {
		char *slash = strrchr(start, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

static enum walk_kind kind_of(DIR *folder, const char *name)
{
	struct stat st;

	if (fstatat(dirfd(folder), name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return WALK_OTHER;
	if (S_ISDIR(st.st_mode))
		return WALK_FOLDER;
	return S_ISREG(st.st_mode) ? WALK_FILE : WALK_OTHER;
}

static void add_folder(struct walk *walk, const char *path, int depth)
{
	static const char *const unlisted[] = { ".", "..", ".git", NULL };
	const guint first = walk->entries->len;
	int fd = access_open(walk->root, path, NULL);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder) {
		file_close(&fd);
		return;
	}
	for (const struct dirent *item; (item = readdir(folder));) {
		if (g_strv_contains(unlisted, item->d_name))
			continue;
		struct walk_entry entry = { .kind = kind_of(folder, item->d_name), .depth = depth };
		if (text_is(path, "."))
			entry.path = g_strdup(item->d_name);
		else
			entry.path = g_build_filename(path, item->d_name, NULL);
		entry.is_ignored = walk->ignored && is_ignored(walk->ignored, entry.path);
		g_array_append_val(walk->entries, entry);
	}
	closedir(folder);
	if (walk->entries->len > first)
		qsort(&g_array_index(walk->entries, struct walk_entry, first),
		      walk->entries->len - first, sizeof(struct walk_entry), compare_entries);
}

static bool is_folder(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && S_ISDIR(st.st_mode);
}

GArray *walk_folder(const struct tool_use *use, int root, int most_depth, GError **err)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct walk_entry));
	g_autoptr(GHashTable) ignored = NULL;
	autofd int fd = access_open(root, use->path, err);

	g_array_set_clear_func(entries, entry_clear);
	if (fd < 0)
		return NULL;
	if (!is_folder(fd)) {
		const struct walk_entry itself = { .path = g_strdup(use->path), .kind = WALK_FILE };
		g_array_append_val(entries, itself);
		return g_steal_pointer(&entries);
	}
	if (use->place == PLACE_COPY) {
		ignored = copy_find_ignored(use->work->copy, err);
		if (!ignored)
			return NULL;
	}

	struct walk walk = { .root = root, .entries = entries };
	if (ignored && !is_in_ignored(ignored, use->path))
		walk.ignored = ignored;
	add_folder(&walk, use->path, 1);
	for (guint i = 0; i < entries->len && !event_raised(use->work->cancel); i++) {
		const struct walk_entry entry = *walk_entry_at(entries, i);
		if (entry.kind == WALK_FOLDER && !entry.is_ignored && entry.depth < most_depth)
			add_folder(&walk, entry.path, entry.depth + 1);
	}
	return g_steal_pointer(&entries);
}
