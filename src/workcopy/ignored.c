#include "workcopy/ignored.h"

#include "base/file.h"
#include "base/process.h"
#include "plan/scope.h"

static bool copy_one(const char *root, const char *files, const char *name, GError **err)
{
	g_autofree char *from = g_build_filename(root, name, NULL);
	g_autofree char *to = g_build_filename(files, name, NULL);
	g_autofree char *parent = g_path_get_dirname(to);
	g_autofree char *real_from = file_real_path(from);
	g_autofree char *real_files = file_real_path(files);
	g_autofree char *real_parent = file_real_path(parent);
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;

	if (!file_exists(from) || file_exists(to))
		return true;
	/* Through a symlink, cp could read outside the workspace or write outside the copy. */
	if (!file_is_within(real_from, root) || !file_is_within(real_parent, real_files))
		return fail(err, ERR_FAILED, "copyIgnored: %s leads outside the workspace", name);
	if (!file_make_folder(parent, 0777, err))
		return false;

	const char *const argv[] = { "cp", "-a", "--reflink=auto", "--", real_from, to, NULL };
	if (!process_run(&(struct command){ .argv = argv, .errors = errors }, &exit, err))
		return false;
	if (exit.status != 0)
		return fail(err, ERR_FAILED, "copyIgnored: %s", g_strstrip(errors->str));
	return true;
}

bool ignored_copy_in(const char *root, const char *files, char *const *paths, GError **err)
{
	for (char *const *path = paths; path && *path; path++) {
		g_autofree char *name = scope_normal(*path, err);
		if (!name || !copy_one(root, files, name, err))
			return false;
	}
	return true;
}
