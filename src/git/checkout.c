#include "git/checkout.h"

#include "base/file.h"
#include "base/file/sync.h"
#include "base/text.h"
#include "git/blob_reader.h"
#include "git/checkout/one_file.h"
#include "git/checkout/paths.h"
#include "git/checkout/private_copies.h"
#include "git/checkout/private_paths.h"
#include "git/checkout/staging.h"
#include "git/left_out.h"
#include "git/secret_edits.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void landing_plan_clear(struct landing_plan *plan)
{
	g_free(plan->from);
	g_free(plan->to);
	g_clear_pointer(&plan->bases, g_ptr_array_unref);
	file_changes_free(plan->changes);
	file_changes_free(plan->accepted);
	*plan = (struct landing_plan){ 0 };
}

void landing_plan_add_base(struct landing_plan *plan, const char *base)
{
	if (!plan->bases)
		plan->bases = g_ptr_array_new_with_free_func(g_free);
	if (!text_is(base, plan->from) &&
	    !g_ptr_array_find_with_equal_func(plan->bases, base, g_str_equal, NULL))
		g_ptr_array_add(plan->bases, g_strdup(base));
}

static bool will_be_gone(const char *root, const char *path, GHashTable *deleted)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (!checkout_is_folder(full))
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
		if (checkout_is_folder(full))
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

static bool refuse_secret(const char *path, const char *way_in, GError **err)
{
	return fail(err, ERR_CONFLICT,
		    "it changes %s, in which you have a secret that is not committed; drop that "
		    "file, take the secret out until you have accepted, or %s, which shows it to "
		    "workers",
		    path, way_in);
}

static bool refuse_secret_edit(const char *path, GError **err)
{
	return refuse_secret(path, "name the file in copyIgnored", err);
}

void checkout_blame_secret(const struct shadow_repo *repo, const struct file_changes *changes,
			   struct landing_plan *plan, GError **err)
{
	const char *path = leftout_find_changed(repo, changes);

	if (!path)
		return;
	plan->conflicts = false;
	g_clear_error(err);
	refuse_secret(path, "commit the file", err);
}

/* A plan that was made from the committed version of such a file would overwrite the user's. */
static bool check_keeps_secret_edits(const struct shadow_repo *repo,
				     const struct file_changes *changes, GError **err)
{
	g_autoptr(GHashTable) edited = secret_edits_recall(repo);

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (g_hash_table_contains(edited, change->path) &&
		    !holds_blob(repo->workspace->root, change->path, change->old_blob))
			return refuse_secret_edit(change->path, err);
	}
	return true;
}

bool checkout_fit_plan(const struct shadow_repo *repo, struct landing_plan *plan, GError **err)
{
	if (!check_keeps_secret_edits(repo, plan->changes, err))
		return false;
	add_unseen_deletions(repo, plan);

	g_autoptr(GHashTable) deleted = file_changes_paths_of(plan->changes, FILE_DELETED);
	for (guint i = 0; i < plan->changes->count; i++) {
		const struct file_change *change = &plan->changes->items[i];
		if (change->kind == FILE_ADDED && !check_nothing_in_way(repo, change, deleted, err))
			return false;
	}
	return checkout_check_tracked(repo, plan->changes, err);
}

/* Returns `tree` with the file at `path` as it is in the checkout. */
static char *with_users_file(const struct shadow_repo *repo, const char *tree, const char *path,
			     GError **err)
{
	g_autofree char *full = g_build_filename(repo->workspace->root, path, NULL);
	g_autoptr(GBytes) content = file_read(full, G_MAXSSIZE, err);
	struct stat st;

	if (!content)
		return NULL;

	const bool is_executable = stat(full, &st) == 0 && (st.st_mode & S_IXUSR);
	const unsigned mode = is_executable ? GIT_MODE_EXECUTABLE : GIT_MODE_PLAIN;
	return shadow_put_file(repo, tree, path, mode, span_of_bytes(content), err);
}

/* A changed file that is missing from the checkout may have been renamed to `path`. */
static bool may_reach(const char *root, const struct file_changes *changes, const char *path)
{
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		g_autofree char *full = g_build_filename(root, change->path, NULL);
		if (text_is(change->path, path) ||
		    (change->kind != FILE_ADDED && !file_exists(full)))
			return true;
	}
	return false;
}

/* Returns `tree` with the user's uncommitted secrets in the files that the changes may reach. */
static char *with_secret_edits(const struct shadow_repo *repo, const char *tree,
			       const struct file_changes *changes, GError **err)
{
	g_auto(GStrv) edited = secret_edits_list(repo);
	char *whole = g_strdup(tree);

	for (char **path = edited; whole && path && *path; path++)
		if (may_reach(repo->workspace->root, changes, *path))
			text_take(&whole, with_users_file(repo, whole, *path, err));
	return whole;
}

bool checkout_check_held_back(const struct shadow_repo *repo, const struct landing_plan *plan,
			      const char *base, const char *tree, GError **err)
{
	g_autofree char *users = with_secret_edits(repo, plan->to, plan->accepted, err);
	g_auto(MergeResult) merge = { 0 };

	if (!users)
		return false;
	if (text_is(users, plan->to))
		return true;
	if (!shadow_merge(repo, base, users, tree, &merge, err))
		return false;

	g_autoptr(FileChanges) missing = shadow_changes_uncounted(repo, users, merge.tree, err);
	g_autoptr(GHashTable) edited = secret_edits_recall(repo);
	for (guint i = 0; missing && i < missing->count; i++)
		if (g_hash_table_contains(edited, missing->items[i].path))
			return refuse_secret_edit(missing->items[i].path, err);
	return missing != NULL;
}

bool checkout_plan(const struct shadow_repo *repo, const char *base, const char *tree,
		   struct landing_plan *plan, GError **err)
{
	g_auto(MergeResult) merge = { 0 };

	*plan = (struct landing_plan){ .accepted =
					       shadow_changes_uncounted(repo, base, tree, err) };
	if (!plan->accepted)
		return false;
	g_autofree char *snapshot = shadow_snapshot_locked(repo, err);
	if (!snapshot)
		return false;
	plan->from = with_secret_edits(repo, snapshot, plan->accepted, err);
	if (!plan->from || !shadow_merge(repo, base, plan->from, tree, &merge, err))
		return false;
	plan->conflicts = merge.conflicts != NULL;
	if (merge.conflicts) {
		error_set(err, ERR_CONFLICT, "it conflicts with the checkout in %s",
			  merge.conflicts);
		checkout_blame_secret(repo, plan->accepted, plan, err);
		return false;
	}
	plan->to = g_steal_pointer(&merge.tree);
	landing_plan_add_base(plan, base);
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

/* Each folder above a changed file is synced, since one of its entries may be a new folder. */
static bool sync_folders(const char *root, const struct file_changes *changes, GError **err)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < changes->count; i++) {
		g_autofree char *inner = g_path_get_dirname(changes->items[i].path);
		/* The last is ".", which is its own parent. */
		while (g_hash_table_add(seen, g_strdup(inner))) {
			g_autofree char *folder = g_build_filename(root, inner, NULL);
			if (checkout_is_folder(folder))
				g_ptr_array_add(folders, g_steal_pointer(&folder));
			text_take(&inner, g_path_get_dirname(inner));
		}
	}
	return file_sync_all(folders, err);
}

/* Deletions come first, since a deleted file may be where a folder is to be, or the reverse. */
static bool change_files(const struct workspace *workspace, const struct file_changes *changes,
			 const GPtrArray *staged, GError **err)
{
	const char *root = workspace->root;

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_DELETED && !checkout_file_delete(root, change, err))
			return false;
	}
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_ADDED &&
		    !private_paths_make_folders(workspace, change, err))
			return false;
		if (change->kind != FILE_DELETED &&
		    !checkout_file_install(root, change, staged->pdata[i], err))
			return false;
	}
	return true;
}

static bool apply_changes(const struct shadow_repo *repo, const struct file_changes *changes,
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
		if (!private_paths_note(repo->workspace, change, err))
			return false;
	}

	g_autoptr(GPtrArray) staged = staging_write(repo->workspace, changes, blobs, err);
	if (!staged || !change_files(repo->workspace, changes, staged, err)) {
		staging_discard(root, changes);
		return false;
	}
	return sync_folders(root, changes, err);
}

bool checkout_apply(const struct shadow_repo *repo, const struct landing_plan *plan, GError **err)
{
	return private_copies_note(repo, plan, err) && apply_changes(repo, plan->changes, err);
}

bool checkout_take_back(const struct shadow_repo *repo, const char *from, const char *to,
			GError **err)
{
	g_autoptr(FileChanges) reverse = shadow_changes_uncounted(repo, to, from, err);
	g_autoptr(FileChanges) ours = file_changes_new();

	if (!reverse)
		return false;
	for (guint i = 0; i < reverse->count; i++) {
		const struct file_change *change = &reverse->items[i];
		if (change->kind != FILE_ADDED &&
		    checkout_file_check(repo->workspace->root, change, NULL))
			file_changes_add(ours, change);
	}

	g_autoptr(GHashTable) deleted = file_changes_paths_of(ours, FILE_DELETED);
	for (guint i = 0; i < reverse->count; i++) {
		const struct file_change *change = &reverse->items[i];
		const bool was_deleted =
			change->kind == FILE_ADDED &&
			!holds_blob(repo->workspace->root, change->path, change->blob);
		if (was_deleted && check_nothing_in_way(repo, change, deleted, NULL))
			file_changes_add(ours, change);
	}
	return !ours->count || apply_changes(repo, ours, err);
}

bool checkout_recover(const struct shadow_repo *repo, const char *from, const char *to,
		      GError **err)
{
	const char *root = repo->workspace->root;
	g_autoptr(FileChanges) changes = shadow_changes_uncounted(repo, from, to, err);

	if (!changes)
		return false;

	bool recovered = true;
	for (guint i = 0; recovered && i < changes->count; i++)
		recovered = checkout_file_recover(root, &changes->items[i], err);
	/* Until now the staged files have kept the folders that will be needed from being empty. */
	staging_discard(root, changes);
	/* The files that took their places before the kill are in no later plan. */
	return recovered && sync_folders(root, changes, err);
}
