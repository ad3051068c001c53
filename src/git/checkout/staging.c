#include "git/checkout/staging.h"

#include "base/file/sync.h"
#include "base/text.h"
#include "git/checkout/one_file.h"

#include <unistd.h>

/* The name is a hash, since the file's own name may be as long as a name can be. */
char *staging_path(const char *root, const struct file_change *change)
{
	g_autofree char *path = g_build_filename(root, change->path, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, change->path, -1);

	return g_strdup_printf("%s/.%.16s.new" SHADOW_LANDING_TEMP, folder, hash);
}

/* A file keeps its permissions, but for whether it can be run. 0 keeps them whole. */
static mode_t permissions_for(const char *path, const struct file_change *change)
{
	const bool executable = change->mode == GIT_MODE_EXECUTABLE;
	struct stat st;

	if (change->kind == FILE_MODIFIED && change->mode == change->old_mode)
		return 0;
	if (lstat(path, &st) != 0 || !S_ISREG(st.st_mode))
		return executable ? 0777 : 0666;
	if (!executable)
		return st.st_mode & 0666;

	/* Whoever may read it may now run it. */
	const mode_t may_run = (st.st_mode & 0444) >> 2;
	return (st.st_mode & 0777) | may_run;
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

static bool write_file(const char *root, const struct file_change *change, const char *staged,
		       struct blob_reader *blobs, GError **err)
{
	g_autofree char *path = g_build_filename(root, change->path, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	struct replacement how = { path, staged, .mode = permissions_for(path, change),
				   .durability = FILE_CACHED };

	if (!blob_reader_begin(blobs, change->blob, &how.rest))
		return fail(err, ERR_FAILED, "the saved content of %s is missing", change->path);
	if (!file_make_folder(folder, 0777, err) || !write_content(change, &how, err))
		return false;
	if (!blob_reader_end(blobs))
		return fail(err, ERR_FAILED, "the saved content of %s is damaged", change->path);
	return true;
}

bool staging_write(const char *root, const struct file_changes *changes, struct blob_reader *blobs,
		   GError **err)
{
	g_autoptr(GPtrArray) to_sync = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_DELETED)
			continue;
		g_autofree char *staged = staging_path(root, change);
		if (!write_file(root, change, staged, blobs, err))
			return false;
		/* A symlink cannot be opened, and is synced with its folder. */
		if (change->mode != GIT_MODE_SYMLINK)
			g_ptr_array_add(to_sync, g_steal_pointer(&staged));
	}
	return file_sync_all(to_sync, err);
}

/* Version 0.1 staged each file under the bare suffix, and a kill may have left one there. */
static void discard(const char *root, const struct file_change *change)
{
	g_autofree char *staged = staging_path(root, change);
	g_autofree char *folder = g_path_get_dirname(staged);
	g_autofree char *bare = g_build_filename(folder, SHADOW_LANDING_TEMP, NULL);

	unlink(bare);
	if (unlink(staged) == 0)
		checkout_file_remove_folders(root, change);
}

void staging_discard(const char *root, const struct file_changes *changes)
{
	for (guint i = 0; i < changes->count; i++)
		discard(root, &changes->items[i]);
}
