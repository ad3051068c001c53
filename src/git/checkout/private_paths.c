#include "git/checkout/private_paths.h"

#include "base/file.h"
#include "git/checkout/paths.h"
#include "git/git.h"

#include <fcntl.h>
#include <unistd.h>

/* A note is an empty file that has the permissions. A folder's `path` ends with a slash. */
static char *note_of(const struct workspace *workspace, const char *path, size_t len)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, (gssize)len);

	return workspace_path(workspace, "permissions/%s", hash);
}

/* What stands for the path in the note of a change. That of a modified file holds for one content.
 */
static char *key_of(const struct file_change *change)
{
	if (change->kind == FILE_MODIFIED)
		return g_strconcat(change->path, "//", change->blob, NULL);
	return g_strdup(change->path);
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

/* Those of what the first `len` bytes of `path` name in the checkout. False if it is missing. */
static bool read_permissions(const struct workspace *workspace, const char *path, size_t len,
			     mode_t *permissions)
{
	g_autofree char *full = g_strdup_printf("%s/%.*s", workspace->root, (int)len, path);
	struct stat st;

	if (lstat(full, &st) != 0)
		return false;
	*permissions = st.st_mode & 0777;
	return true;
}

/* The same, but what an earlier landing has removed counts as it was then. */
static mode_t last_permissions(const struct workspace *workspace, const char *path, size_t len)
{
	mode_t permissions;

	if (read_permissions(workspace, path, len, &permissions))
		return permissions;
	return read_note(workspace, path, len, 0666);
}

static bool is_private(mode_t permissions)
{
	return !(permissions & S_IROTH);
}

/* Only what is private has a note. */
static bool write_note(const struct workspace *workspace, const char *path, size_t len,
		       mode_t permissions, GError **err)
{
	g_autofree char *note = note_of(workspace, path, len);

	unlink(note);
	if (!is_private(permissions))
		return true;

	autofd int fd = file_open_log(note, err);
	if (fd < 0)
		return false;
	if (fchmod(fd, permissions) != 0)
		return fail_errno(err, "cannot write %s", note);
	return true;
}

static bool note_as_it_is(const struct workspace *workspace, const char *path, size_t len,
			  GError **err)
{
	mode_t permissions;

	if (!read_permissions(workspace, path, len, &permissions))
		return true;
	return write_note(workspace, path, len, permissions, err);
}

/* A new path may stand for several old ones, and then it is as private as all of them. */
static bool narrow_note(const struct workspace *workspace, const char *path, size_t len,
			mode_t permissions, GError **err)
{
	const mode_t noted = read_note(workspace, path, len, 0777);

	return write_note(workspace, path, len, permissions & (noted | S_IRWXU), err);
}

/* The length, with its slash, of the folder that holds the first `len` bytes of `path`, or 0. */
static size_t folder_length(const char *path, size_t len)
{
	const char *slash = len ? memrchr(path, '/', len - 1) : NULL;

	return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool will_be_made(const struct workspace *workspace, const char *path, size_t len)
{
	if (!len)
		return false;

	g_autofree char *folder = g_strdup_printf("%s/%.*s", workspace->root, (int)len - 1, path);
	return !checkout_is_folder(folder);
}

/*
 * The folders that the file leaves are paired with its new ones, from the file upwards. Where a
 * private one has no new folder to pass its permissions to, the file itself takes them.
 */
bool private_paths_note_rename(const struct workspace *workspace, const char *from,
			       const struct file_change *change, GError **err)
{
	const char *to = change->path;
	g_autofree char *key = key_of(change);
	size_t old_len = strlen(from), new_len = strlen(to);
	mode_t of_file = last_permissions(workspace, from, old_len);

	while ((old_len = folder_length(from, old_len)) && strncmp(from, to, old_len) != 0) {
		new_len = folder_length(to, new_len);
		const mode_t of_folder = last_permissions(workspace, from, old_len);
		if (!is_private(of_folder))
			continue;
		if (!will_be_made(workspace, to, new_len))
			of_file &= of_folder | S_IRWXU;
		else if (!narrow_note(workspace, to, new_len, of_folder, err))
			return false;
	}
	return !is_private(of_file) || narrow_note(workspace, key, strlen(key), of_file, err);
}

static bool is_private_now(const struct workspace *workspace, const char *path, size_t len)
{
	mode_t permissions;

	return read_permissions(workspace, path, len, &permissions) && is_private(permissions);
}

bool private_paths_are_among(const struct workspace *workspace, const GString *paths)
{
	const char *previous = "";

	for (const char *path = NULL; git_next(paths, &path); previous = path) {
		/* A folder that the previous path shares has been looked at. */
		for (size_t len = strlen(path); len && strncmp(previous, path, len) != 0;
		     len = folder_length(path, len))
			if (is_private_now(workspace, path, len))
				return true;
	}
	return false;
}

bool private_paths_have_notes(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, "permissions");

	return file_exists(folder);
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
		if (!note_as_it_is(workspace, path, (size_t)(slash - path) + 1, err))
			return false;
	return note_as_it_is(workspace, path, strlen(path), err);
}

mode_t private_paths_permissions(const struct workspace *workspace,
				 const struct file_change *change)
{
	g_autofree char *key = key_of(change);

	return read_note(workspace, key, strlen(key), 0666);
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
