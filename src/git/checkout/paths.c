#include "git/checkout/paths.h"

#include "git/shadow_repo.h"

#include <sys/stat.h>
#include <unistd.h>

bool checkout_is_folder(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

GPtrArray *checkout_folders_above(const char *root, const struct file_change *change)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	const char *path = change->path;

	g_ptr_array_add(folders, g_strdup(root));
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, (size_t)(slash - path));
		g_autofree char *folder = g_build_filename(root, above, NULL);
		if (!checkout_is_folder(folder))
			break;
		g_ptr_array_add(folders, g_steal_pointer(&folder));
	}
	return folders;
}

void checkout_remove_folders_above(const char *root, const struct file_change *change)
{
	g_autoptr(GPtrArray) folders = checkout_folders_above(root, change);
	guint depth = folders->len - 1;

	while (depth > 0 && rmdir(folders->pdata[depth]) == 0)
		depth--;
}

/* The name is a hash, since the file's own name may be as long as a name can be. */
char *checkout_hidden_path(const char *folder, const struct file_change *change, const char *tag)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, change->path, -1);

	return g_strdup_printf("%s/.%.16s%s" SHADOW_LANDING_TEMP, folder, hash, tag);
}
