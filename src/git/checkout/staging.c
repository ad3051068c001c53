#include "git/checkout/staging.h"

#include "base/file/sync.h"
#include "base/text.h"
#include "git/checkout/paths.h"
#include "git/checkout/private_paths.h"

#include <unistd.h>

static char *staged_path(const char *folder, const struct file_change *change)
{
	return checkout_hidden_path(folder, change, ".new");
}

/* A file keeps its permissions, but for whether it can be run. */
static mode_t permissions_after(mode_t before, const struct file_change *change)
{
	if (change->mode != GIT_MODE_EXECUTABLE)
		return before & 0666;

	/* Whoever may read it may now run it. */
	const mode_t may_run = (before & 0444) >> 2;
	return (before & 0777) | may_run;
}

static mode_t permissions_of_new_file(const struct workspace *workspace,
				      const struct file_change *change)
{
	return permissions_after(private_paths_permissions(workspace, change), change);
}

/* 0 keeps the permissions whole. */
static mode_t permissions_for(const struct workspace *workspace, const char *path,
			      const struct file_change *change)
{
	struct stat st;

	if (lstat(path, &st) != 0 || !S_ISREG(st.st_mode))
		return permissions_of_new_file(workspace, change);
	if (change->kind != FILE_MODIFIED)
		return permissions_after(st.st_mode, change);

	/* A file that gets the content of a private one is closed to those who may not read that.
	 */
	const mode_t allowed = private_paths_permissions(workspace, change) | S_IRWXU;
	const bool is_too_open = st.st_mode & ~allowed & (S_IRGRP | S_IROTH);
	if (is_too_open)
		return permissions_after(st.st_mode & allowed, change);
	return change->mode == change->old_mode ? 0 : permissions_after(st.st_mode, change);
}

static bool write_content(const struct file_change *change, const struct replacement *how,
			  GError **err)
{
	if (change->mode != GIT_MODE_SYMLINK)
		return file_stage(how, err);

	g_autofree char *target = g_malloc0(how->rest.length + 1);
	unlink(how->temp);
	if (!file_read_all(how->rest.fd, target, how->rest.length) ||
	    symlink(target, how->temp) != 0)
		return fail_errno(err, "cannot write %s", how->path);
	return true;
}

/* Returns the path of the staged file. */
static char *write_file(const struct workspace *workspace, const struct file_change *change,
			struct blob_reader *blobs, GError **err)
{
	const char *root = workspace->root;
	g_autoptr(GPtrArray) folders = checkout_folders_above(root, change);
	const char *nearest = folders->pdata[folders->len - 1];
	g_autofree char *staged = staged_path(nearest, change);
	g_autofree char *path = g_build_filename(root, change->path, NULL);
	g_autofree char *own_folder = g_path_get_dirname(path);
	struct replacement how = { path, staged, .durability = FILE_CACHED };

	/* Otherwise `path` may lead through a symlink that is yet to be deleted. */
	if (text_is(nearest, own_folder))
		how.mode = permissions_for(workspace, path, change);
	else
		how.mode = permissions_of_new_file(workspace, change);
	if (!blob_reader_begin(blobs, change->blob, &how.rest))
		return fail_null(err, ERR_FAILED, "the saved content of %s is missing",
				 change->path);
	if (!write_content(change, &how, err))
		return NULL;
	if (!blob_reader_end(blobs))
		return fail_null(err, ERR_FAILED, "the saved content of %s is damaged",
				 change->path);
	return g_steal_pointer(&staged);
}

GPtrArray *staging_write(const struct workspace *workspace, const struct file_changes *changes,
			 struct blob_reader *blobs, GError **err)
{
	g_autoptr(GPtrArray) staged = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) to_sync = g_ptr_array_new();

	g_ptr_array_set_size(staged, (int)changes->count);
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_DELETED)
			continue;
		staged->pdata[i] = write_file(workspace, change, blobs, err);
		if (!staged->pdata[i])
			return NULL;
		/* A symlink cannot be opened, and is synced with its folder. */
		if (change->mode != GIT_MODE_SYMLINK)
			g_ptr_array_add(to_sync, staged->pdata[i]);
	}
	if (!file_sync_all(to_sync, err))
		return NULL;
	return g_steal_pointer(&staged);
}

/* Folders may have been made since the file was staged, so it may be in any of those above. */
static void discard(const char *root, const struct file_change *change)
{
	g_autoptr(GPtrArray) folders = checkout_folders_above(root, change);

	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *staged = staged_path(folders->pdata[i], change);
		/* Version 0.1 staged each file under the bare suffix. */
		g_autofree char *bare =
			g_build_filename(folders->pdata[i], SHADOW_LANDING_TEMP, NULL);
		unlink(staged);
		unlink(bare);
	}
}

void staging_discard(const char *root, const struct file_changes *changes)
{
	for (guint i = 0; i < changes->count; i++)
		discard(root, &changes->items[i]);
}
