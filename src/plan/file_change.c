#include "plan/file_change.h"

struct file_changes *file_changes_new(void)
{
	return g_new0(struct file_changes, 1);
}

void file_changes_free(struct file_changes *changes)
{
	if (!changes)
		return;
	for (guint i = 0; i < changes->count; i++) {
		g_free(changes->items[i].path);
		g_free(changes->items[i].old_blob);
		g_free(changes->items[i].blob);
		g_free(changes->items[i].rename.from);
	}
	g_free(changes->items);
	g_free(changes);
}

void file_changes_add(struct file_changes *changes, const struct file_change *change)
{
	struct file_change copy = *change;

	copy.path = g_strdup(change->path);
	copy.old_blob = g_strdup(change->old_blob);
	copy.blob = g_strdup(change->blob);
	copy.rename.from = g_strdup(change->rename.from);
	if (changes->count == changes->capacity) {
		changes->capacity = MAX(2 * changes->capacity, 1);
		changes->items = g_renew(struct file_change, changes->items, changes->capacity);
	}
	changes->items[changes->count++] = copy;
}

struct file_changes *file_changes_duplicate(const struct file_changes *changes)
{
	struct file_changes *duplicate = file_changes_new();

	for (guint i = 0; i < changes->count; i++)
		file_changes_add(duplicate, &changes->items[i]);
	return duplicate;
}

struct file_changes *file_changes_as_shown(const struct file_changes *changes)
{
	g_autoptr(GHashTable) by_path = file_changes_by_path(changes);
	g_autoptr(GHashTable) old_names = g_hash_table_new(g_str_hash, g_str_equal);
	struct file_changes *shown = file_changes_new();

	for (guint i = 0; i < changes->count; i++)
		if (changes->items[i].rename.from)
			g_hash_table_add(old_names, changes->items[i].rename.from);
	for (guint i = 0; i < changes->count; i++) {
		struct file_change change = changes->items[i];
		const struct file_change *deletion = NULL;
		if (change.rename.from)
			deletion = g_hash_table_lookup(by_path, change.rename.from);
		if (deletion) {
			change.old_mode = deletion->old_mode;
			change.added = change.rename.added;
			change.removed = change.rename.removed;
		}
		if (!g_hash_table_contains(old_names, change.path))
			file_changes_add(shown, &change);
	}
	return shown;
}

GHashTable *file_changes_by_path(const struct file_changes *changes)
{
	GHashTable *by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < changes->count; i++)
		g_hash_table_insert(by_path, changes->items[i].path, &changes->items[i]);
	return by_path;
}

GHashTable *file_changes_paths(const struct file_changes *changes)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < changes->count; i++)
		g_hash_table_add(paths, changes->items[i].path);
	return paths;
}

GHashTable *file_changes_paths_of(const struct file_changes *changes, enum file_change_kind kind)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < changes->count; i++)
		if (changes->items[i].kind == kind)
			g_hash_table_add(paths, changes->items[i].path);
	return paths;
}

enum file_change_kind file_change_kind_parse(const char *letter)
{
	if (!letter)
		return FILE_MODIFIED;
	switch (*letter) {
	case FILE_ADDED:
	case FILE_DELETED:
	case FILE_RETYPED:
		return (enum file_change_kind)letter[0];
	default:
		return FILE_MODIFIED;
	}
}

unsigned file_change_mode_parse(const char *octal)
{
	if (!octal)
		return GIT_MODE_ABSENT;
	return (unsigned)g_ascii_strtoull(octal, NULL, 8);
}
