/* Linux's overlays mark what is removed by a character device with the number 0, a whiteout. */
#include "sandbox/layer.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

/* Commands have written in `upper`, so no symlink in it is followed. */
bool layer_hide(const char *lower, const char *upper, const char *path, GError **err)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	g_autofree char *original = g_strdup(lower);
	autofd int folder = file_open_folder(upper);
	char **name = names;
	struct stat st;

	for (; name[1]; name++) {
		char *inner = g_build_filename(original, *name, NULL);
		g_free(original);
		original = inner;
		if (stat(original, &st) != 0)
			return true;
		mkdirat(folder, *name, (st.st_mode & 0777) | S_IRWXU);

		const int next = file_open_folder_beneath(folder, *name);
		/* Anything but a folder covers all that `lower` has there. */
		if (next < 0 && (errno == ENOTDIR || errno == ELOOP))
			return true;
		if (next < 0)
			return fail_errno(err, "cannot hide %s/%s", lower, path);
		file_close(&folder);
		folder = next;
	}
	if (mknodat(folder, *name, S_IFCHR, 0) != 0 && errno != EEXIST)
		return fail_errno(err, "cannot hide %s/%s", lower, path);
	return true;
}

static bool is_whiteout(const char *upper, const char *name)
{
	g_autofree char *path = g_build_filename(upper, name, NULL);
	struct stat st;

	return lstat(path, &st) == 0 && S_ISCHR(st.st_mode) && st.st_rdev == 0;
}

static bool are_whiteouts(const char *upper, char *const *names)
{
	for (; *names; names++)
		if (!is_whiteout(upper, *names))
			return false;
	return true;
}

bool layer_is_emptied(const char *lower, const char *upper)
{
	g_auto(GStrv) written = file_list(upper);

	if (!*written || !are_whiteouts(upper, written))
		return false;

	g_auto(GStrv) original = file_list(lower);
	return are_whiteouts(upper, original);
}

void layer_clear_work(const char *work)
{
	g_autofree char *kernels = g_build_filename(work, "work", NULL);

	file_remove_tree(kernels);
}
