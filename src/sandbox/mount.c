#include "sandbox/mount.h"

struct mount_list {
	GArray *mounts; /* of struct mount */
	GStringChunk *paths;
};

struct mount_list *mount_list_new(void)
{
	struct mount_list *list = g_new(struct mount_list, 1);

	list->mounts = g_array_new(FALSE, FALSE, sizeof(struct mount));
	list->paths = g_string_chunk_new(1024);
	return list;
}

void mount_list_free(struct mount_list *list)
{
	if (!list)
		return;
	g_array_unref(list->mounts);
	g_string_chunk_free(list->paths);
	g_free(list);
}

static const char *keep_path(struct mount_list *list, const char *path)
{
	if (!path)
		return NULL;
	return g_string_chunk_insert(list->paths, path);
}

void mount_list_add(struct mount_list *list, struct mount mount)
{
	mount.source = keep_path(list, mount.source);
	mount.target = keep_path(list, mount.target);
	mount.upper = keep_path(list, mount.upper);
	mount.work = keep_path(list, mount.work);
	g_array_append_vals(list->mounts, &mount, 1);
}

void mount_list_add_all(struct mount_list *list, const struct mount_list *more)
{
	for (size_t i = 0; i < mount_list_count(more); i++)
		mount_list_add(list, *mount_list_at(more, i));
}

size_t mount_list_count(const struct mount_list *list)
{
	return list->mounts->len;
}

const struct mount *mount_list_at(const struct mount_list *list, size_t index)
{
	return &g_array_index(list->mounts, struct mount, index);
}
