#include "sandbox/mount_program.h"

#include "base/file.h"

char *program_package(const struct sandbox *sandbox, const char *path)
{
	g_autofree char *real = file_real_path(path);
	char *package = toolchain_root(sandbox_visible(sandbox), real);

	if (package)
		return package;
	return g_steal_pointer(&real);
}

void program_show(const struct sandbox *sandbox, const char *path, struct mount_list *mounts)
{
	g_autoptr(Visible) visible = visible_extend(sandbox_visible(sandbox));

	toolchain_show_program(visible, path);
	visible_add_mounts(visible, mounts);
}
