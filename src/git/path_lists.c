#include "git/path_lists.h"

#include "base/file.h"
#include "base/state_file.h"

GString *path_list_read(const struct shadow_repo *repo, const char *name)
{
	g_autofree char *path = g_build_filename(repo->dir, name, NULL);

	return state_file_read(path);
}

bool path_list_save(const struct shadow_repo *repo, const char *name, const GString *list,
		    GError **err)
{
	g_autofree char *path = g_build_filename(repo->dir, name, NULL);
	g_autoptr(GString) old = path_list_read(repo, name);

	if (g_string_equal(old, list))
		return true;
	return file_save(path, span_of_string(list), FILE_CACHED, err);
}
