#include "git/checkout.h"

#include "base/file.h"
#include "base/text.h"
#include "git/blob_reader.h"
#include "git/checkout/one_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void landing_plan_clear(struct landing_plan *plan)
{
	g_free(plan->from);
	g_free(plan->to);
	file_changes_free(plan->changes);
	file_changes_free(plan->accepted);
	*plan = (struct landing_plan){ 0 };
}

static bool is_folder(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

static bool will_be_gone(const char *root, const char *path, GHashTable *deleted)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (!is_folder(full))
		return !file_exists(full) || g_hash_table_contains(deleted, path);

	g_auto(GStrv) names = file_list(full);
	for (char **name = names; *name; name++) {
		g_autofree char *inner = g_build_filename(path, *name, NULL);
		if (!will_be_gone(root, inner, deleted))
			return false;
	}
	return true;
}

static bool holds_blob(const char *root, const char *path, const char *blob)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	return checkout_file_holds(full, blob);
}

/* Ignored files and those named like secrets are in no snapshot, so no merge protects them. */
static bool check_nothing_in_way(const struct shadow_repo *repo, const struct file_change *added,
				 GHashTable *deleted, GError **err)
{
	const char *root = repo->workspace->root, *path = added->path;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, (size_t)(slash - path));
		g_autofree char *full = g_build_filename(root, above, NULL);
		if (is_folder(full))
			continue;
		if (will_be_gone(root, above, deleted))
			return true;
		return fail(err, ERR_CONFLICT, "your own %s is in the way of %s", above, path);
	}
	if (will_be_gone(root, path, deleted) || holds_blob(root, path, added->blob))
		return true;
	return fail(err, ERR_CONFLICT, "it would overwrite your own %s, which the worker never saw",
		    path);
}

/* An added file with the name of a secret is in no later snapshot, so no merge deletes it. */
static void add_unseen_deletions(const struct shadow_repo *repo, struct landing_plan *plan)
{
	const char *root = repo->workspace->root;
	autofd int root_fd = file_open_folder(root);
	g_autoptr(GHashTable) planned = file_changes_paths(plan->changes);

	for (guint i = 0; i < plan->accepted->count; i++) {
		const struct file_change *change = &plan->accepted->items[i];
		if (change->kind != FILE_DELETED || g_hash_table_contains(planned, change->path))
			continue;
		if (shadow_can_hold(root_fd, change->path) &&
		    holds_blob(root, change->path, change->old_blob))
			file_changes_add(plan->changes, change);
	}
}

bool checkout_fit_plan(const struct shadow_repo *repo, struct landing_plan *plan, GError **err)
{
	add_unseen_deletions(repo, plan);

	g_autoptr(GHashTable) deleted = file_changes_paths_of(plan->changes, FILE_DELETED);
	for (guint i = 0; i < plan->changes->count; i++) {
		const struct file_change *change = &plan->changes->items[i];
		if (change->kind == FILE_ADDED && !check_nothing_in_way(repo, change, deleted, err))
			return false;
	}
	return checkout_check_tracked(repo, plan->changes, err);
}

bool checkout_plan(const struct shadow_repo *repo, const char *base, const char *tree,
		   struct landing_plan *plan, GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	*plan = (struct landing_plan){ .from = shadow_snapshot_locked(repo, err) };
	if (!plan->from || !shadow_merge(repo, base, plan->from, tree, &merge, err))
		return false;
	plan->conflicts = merge.conflicts != NULL;
	if (merge.conflicts)
		return fail(err, ERR_CONFLICT, "it conflicts with the checkout in %s",
			    merge.conflicts);
	plan->to = g_steal_pointer(&merge.tree);
	plan->accepted = shadow_changes_uncounted(repo, base, tree, err);
	if (!plan->accepted)
		return false;
	if (text_is(base, plan->from))
		plan->changes = file_changes_duplicate(plan->accepted);
	else
		plan->changes = shadow_changes_uncounted(repo, plan->from, plan->to, err);
	return plan->changes && checkout_fit_plan(repo, plan, err);
}

bool checkout_holds(const struct shadow_repo *repo, const struct file_changes *changes)
{
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind != FILE_DELETED &&
		    !holds_blob(repo->workspace->root, change->path, change->blob))
			return false;
	}
	return true;
}

/* The folders that it leaves empty are removed too. */
static bool delete_file(const char *root, const struct file_change *change, GError **err)
{
	g_autofree char *full = g_build_filename(root, change->path, NULL);

	if (!checkout_file_delete(root, change, err))
		return false;
	for (;;) {
		g_autofree char *folder = g_path_get_dirname(full);
		if (text_is(folder, root) || rmdir(folder) != 0) {
			if (!file_sync_parent(full))
				return fail_errno(err, "cannot sync %s", folder);
			return true;
		}
		text_take(&full, g_steal_pointer(&folder));
	}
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

static bool stage(const struct file_change *change, const struct replacement *how, GError **err)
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

static bool check_read_whole(struct blob_reader *blobs, const struct file_change *change,
			     GError **err)
{
	if (!blob_reader_end(blobs))
		return fail(err, ERR_FAILED, "the saved content of %s is damaged", change->path);
	return true;
}

static bool write_file(const char *root, const struct file_change *change,
		       struct blob_reader *blobs, GError **err)
{
	g_autofree char *path = g_build_filename(root, change->path, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_build_filename(folder, SHADOW_LANDING_TEMP, NULL);
	struct replacement how = { path, temp, .mode = permissions_for(path, change),
				   .durability = FILE_DURABLE };

	if (!blob_reader_begin(blobs, change->blob, &how.rest))
		return fail(err, ERR_FAILED, "the saved content of %s is missing", change->path);
	if (!file_make_folder(folder, 0777, err) || !stage(change, &how, err))
		return false;
	if (!check_read_whole(blobs, change, err)) {
		unlink(temp);
		return false;
	}
	if (!checkout_file_install(root, change, temp, err))
		return false;
	if (!file_sync_parent(path))
		return fail_errno(err, "cannot sync %s", folder);
	return true;
}

static bool delete_files(const char *root, const struct file_changes *changes, GError **err)
{
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_DELETED && !delete_file(root, change, err))
			return false;
	}
	return true;
}

static bool write_files(const char *root, const struct file_changes *changes,
			struct blob_reader *blobs, GError **err)
{
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind != FILE_DELETED && !write_file(root, change, blobs, err))
			return false;
	}
	return true;
}

bool checkout_apply(const struct shadow_repo *repo, const struct file_changes *changes,
		    GError **err)
{
	const char *root = repo->workspace->root;
	g_autoptr(BlobReader) blobs = blob_reader_new(repo, err);

	if (!blobs)
		return false;
	/* All are checked before any is touched, and each again at its turn. */
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind != FILE_ADDED && !checkout_file_check(root, change, err))
			return false;
	}
	return delete_files(root, changes, err) && write_files(root, changes, blobs, err);
}

void checkout_take_back(const struct shadow_repo *repo, const char *from, const char *to)
{
	g_autoptr(FileChanges) reverse = shadow_changes_uncounted(repo, to, from, NULL);
	g_autoptr(FileChanges) ours = file_changes_new();

	if (!reverse)
		return;
	for (guint i = 0; i < reverse->count; i++) {
		const struct file_change *change = &reverse->items[i];
		if (change->kind != FILE_ADDED &&
		    checkout_file_check(repo->workspace->root, change, NULL))
			file_changes_add(ours, change);
	}

	g_autoptr(GHashTable) deleted = file_changes_paths_of(ours, FILE_DELETED);
	for (guint i = 0; i < reverse->count; i++) {
		const struct file_change *change = &reverse->items[i];
		if (change->kind == FILE_ADDED && check_nothing_in_way(repo, change, deleted, NULL))
			file_changes_add(ours, change);
	}
	checkout_apply(repo, ours, NULL);
}

bool checkout_recover(const struct shadow_repo *repo, const char *from, const char *to,
		      GError **err)
{
	g_autoptr(FileChanges) changes = shadow_changes_uncounted(repo, from, to, err);

	if (!changes)
		return false;
	for (guint i = 0; i < changes->count; i++)
		if (!checkout_file_recover(repo->workspace->root, &changes->items[i], err))
			return false;
	return true;
}
