#include "sandbox/shell/own_program.h"

#include "base/file.h"

#include <link.h>

#define PATH_IN_SANDBOX "/run/dsh-keeper"

static int note_library(struct dl_phdr_info *library, size_t size, void *paths)
{
	(void)size;
	if (g_path_is_absolute(library->dlpi_name))
		g_ptr_array_add(paths, g_strdup(library->dlpi_name));
	return 0;
}

/* At the workspace's path, a sandbox shows a copy. */
static bool is_shown(struct sandbox *sandbox, const char *path)
{
	if (file_is_within(path, sandbox_repo(sandbox)->workspace->root))
		return false;
	return visible_has(sandbox_visible(sandbox), path);
}

static void show_libraries(struct sandbox *sandbox, struct mount_list *mounts)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	dl_iterate_phdr(note_library, paths);
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autofree char *real = file_real_path(path);
		if (is_shown(sandbox, real))
			continue;

		/* Nothing can be mounted on a link that leads nowhere. */
		const char *target = is_shown(sandbox, path) ? real : path;
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY_IF_PRESENT, real, target });
	}
}

char *own_program_show(struct sandbox *sandbox, struct mount_list *mounts)
{
	if (!sandbox_repo(sandbox)->workspace->config->sandbox)
		return g_strdup("/proc/self/exe");

	g_autofree char *self = process_self();
	show_libraries(sandbox, mounts);
	if (is_shown(sandbox, self))
		return g_steal_pointer(&self);
	mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, self, PATH_IN_SANDBOX });
	return g_strdup(PATH_IN_SANDBOX);
}
