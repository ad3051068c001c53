#include "git/checkout/private_paths.h"

#include "base/file.h"
#include "git/checkout/paths.h"

#include <fcntl.h>
#include <unistd.h>

/* A note is an empty file that has the permissions. A folder's `path` ends with a slash. */
static char *note_of(const struct workspace *workspace, const char *path, size_t len)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, (gssize)len);

	return workspace_path(workspace, "permissions/%s", hash);
}

static mode_t read_note(const struct workspace *workspace, const char *path, size_t len,
			mode_t otherwise)
{
	g_autofree char *note = note_of(workspace, path, len);
	struct stat st;

	if (stat(note, &st) != 0)
		return otherwise;
	return st.st_mode & 0777;
}

/* Notes the permissions of what the first `len` bytes of `path` name, if others cannot read it. */
static bool write_note(const struct workspace *workspace, const char *path, size_t len,
		       GError **err)
{
	g_autofree char *full = g_strdup_printf("%s/%.*s", workspace->root, (int)len, path);
	g_autofree char *note = note_of(workspace, path, len);
	struct stat st;

	if (lstat(full, &st) != 0)
		return true;
	unlink(note);
	if (st.st_mode & S_IROTH)
		return true;

	autofd int fd = file_open_log(note, err);
	if (fd < 0)
		return false;
	if (fchmod(fd, st.st_mode & 0777) != 0)
		return fail_errno(err, "cannot write %s", note);
	return true;
}

bool private_paths_note(const struct workspace *workspace, const struct file_change *change,
			GError **err)
{
	const char *path = change->path;
	const bool removes_file =
		change->kind == FILE_DELETED ||
		(change->kind == FILE_RETYPED && change->mode == GIT_MODE_SYMLINK);

	if (!removes_file)
		return true;
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		if (!write_note(workspace, path, (size_t)(slash - path) + 1, err))
			return false;
	return write_note(workspace, path, strlen(path), err);
}

mode_t private_paths_permissions(const struct workspace *workspace,
				 const struct file_change *change)
{
	return read_note(workspace, change->path, strlen(change->path), 0666);
}

bool private_paths_make_folders(const struct workspace *workspace,
				const struct file_change *addition, GError **err)
{
	const char *path = addition->path;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		const int len = (int)(slash - path);
		g_autofree char *folder = g_strdup_printf("%s/%.*s", workspace->root, len, path);
		if (checkout_is_folder(folder))
			continue;

		const mode_t permissions = read_note(workspace, path, (size_t)len + 1, 0777);
		if (!file_make_folder(folder, (int)permissions, err)) {
			checkout_remove_folders_above(workspace->root, addition);
			return false;
		}
	}
	return true;
}
