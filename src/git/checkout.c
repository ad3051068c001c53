#include "git/checkout.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void landing_plan_clear(struct landing_plan *plan)
{
	g_free(plan->from);
	g_free(plan->to);
	cJSON_Delete(plan->changes);
	cJSON_Delete(plan->accepted);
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
	g_autofree char *target = g_file_read_link(full, NULL);
	g_autoptr(GBytes) bytes = !target && g_file_test(full, G_FILE_TEST_IS_REGULAR)
					  ? file_read(full, G_MAXSSIZE, NULL)
					  : NULL;
	const struct span content = bytes ? span_of_bytes(bytes) : span_of(target);
	g_autofree char *head = g_strdup_printf("blob %zu", content.len);
	g_autoptr(GChecksum) id = g_checksum_new(G_CHECKSUM_SHA1);

	if (!target && !bytes)
		return false;
	g_checksum_update(id, (const guchar *)head, (gssize)strlen(head) + 1);
	g_checksum_update(id, (const guchar *)content.start, (gssize)content.len);
	return text_is(g_checksum_get_string(id), blob);
}

/* Ignored files and those named like secrets are in no snapshot, so no merge protects them. */
static bool check_way(const struct shadow_repo *repo, const cJSON *change, GHashTable *deleted,
		      GError **err)
{
	const char *root = repo->workspace->root, *path = json_string(change, "path");

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, (size_t)(slash - path));
		g_autofree char *full = g_build_filename(root, above, NULL);
		if (!is_folder(full))
			return will_be_gone(root, above, deleted) ||
			       fail(err, ERR_CONFLICT, "your own %s is in the way of %s", above,
				    path);
	}
	return will_be_gone(root, path, deleted) ||
	       holds_blob(root, path, json_string(change, "blob")) ||
	       fail(err, ERR_CONFLICT, "it would overwrite your own %s, which the worker never saw",
		    path);
}

/* An added file with the name of a secret is in no later snapshot, so no merge deletes it. */
static void delete_unseen(const struct shadow_repo *repo, const cJSON *accepted, cJSON *changes)
{
	autofd int root = open(repo->workspace->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_autoptr(GHashTable) planned = changes_paths(changes, NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, accepted) {
		const char *path = json_string(change, "path");
		if (change_is(change, "D") && !g_hash_table_contains(planned, path) &&
		    shadow_can_hold(root, path) &&
		    holds_blob(repo->workspace->root, path, json_string(change, "oldBlob")))
			cJSON_AddItemToArray(changes, cJSON_Duplicate(change, true));
	}
}

bool checkout_plan(const struct shadow_repo *repo, const char *base, const char *tree,
		   struct landing_plan *plan, GError **err)
{
	g_auto(MergeResult) merge = { 0 };
	const cJSON *change;

	*plan = (struct landing_plan){ .from = shadow_snapshot_locked(repo, err) };
	if (!plan->from || !shadow_merge(repo, base, plan->from, tree, &merge, err))
		return false;
	plan->conflicts = merge.conflicts != NULL;
	if (merge.conflicts)
		return fail(err, ERR_CONFLICT, "it conflicts with the checkout in %s",
			    merge.conflicts);
	plan->to = g_steal_pointer(&merge.tree);
	plan->changes = shadow_changes_uncounted(repo, plan->from, plan->to, err);
	if (!plan->changes)
		return false;
	plan->accepted = shadow_changes_uncounted(repo, base, tree, err);
	if (!plan->accepted)
		return false;
	delete_unseen(repo, plan->accepted, plan->changes);

	g_autoptr(GHashTable) deleted = changes_paths(plan->changes, "D");
	cJSON_ArrayForEach(change, plan->changes)
		if (change_is(change, "A") && !check_way(repo, change, deleted, err))
			return false;
	return checkout_check_tracked(repo, plan->changes, err);
}

bool checkout_holds(const struct shadow_repo *repo, const cJSON *changes)
{
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		if (!change_is(change, "D") &&
		    !holds_blob(repo->workspace->root, json_string(change, "path"),
				json_string(change, "blob")))
			return false;
	return true;
}

/* The user may save a file at any time after the snapshot that the merge was made from. */
static bool check_as_merged(const char *root, const cJSON *change, GError **err)
{
	const char *path = json_string(change, "path");
	const bool added = change_is(change, "A");
	g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);

	return (added && will_be_gone(root, path, none)) ||
	       holds_blob(root, path, json_string(change, added ? "blob" : "oldBlob")) ||
	       fail(err, ERR_FAILED, "%s has just changed in the checkout; try again", path);
}

static bool delete_file(const char *root, const char *path, GError **err)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (unlink(full) != 0 && errno != ENOENT)
		return fail_errno(err, "cannot remove %s", full);
	for (;;) {
		g_autofree char *folder = g_path_get_dirname(full);
		if (text_is(folder, root) || rmdir(folder) != 0)
			return file_sync_parent(full) || fail_errno(err, "cannot sync %s", folder);
		text_take(&full, g_steal_pointer(&folder));
	}
}

/* A file keeps its permissions, but for whether it can be run. */
static mode_t mode_for(const char *path, bool runnable)
{
	struct stat st;

	if (lstat(path, &st) != 0 || !S_ISREG(st.st_mode))
		return runnable ? 0777 : 0666;
	return runnable ? (st.st_mode & 0777) | (st.st_mode & 0444) >> 2 : st.st_mode & 0666;
}

static bool stage_link(const struct replacement *how, GError **err)
{
	g_autofree char *target = g_strndup(how->parts->start, how->parts->len);

	unlink(how->temp);
	return symlink(target, how->temp) == 0 || fail_errno(err, "cannot write %s", how->path);
}

/* The check comes after the slow write, so that hardly any time is left for a save to slip in. */
static bool write_file(const char *root, const cJSON *change, struct span content, GError **err)
{
	const char *mode = json_string(change, "mode");
	g_autofree char *path = g_build_filename(root, json_string(change, "path"), NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_build_filename(folder, SHADOW_LANDING_TEMP, NULL);
	const bool alike = change_is(change, "M") && text_is(mode, json_string(change, "oldMode"));
	const mode_t permissions = alike ? 0 : mode_for(path, text_is(mode, "100755"));
	const struct replacement how = { path, temp, &content, 1, permissions, FILE_DURABLE };

	if (!file_make_folder(folder, 0777, err) ||
	    !(text_is(mode, "120000") ? stage_link(&how, err) : file_stage(&how, err)))
		return false;
	if (!check_as_merged(root, change, err)) {
		unlink(temp);
		return false;
	}
	if (is_folder(path))
		file_remove_tree(path); /* it holds only empty folders by now */
	return file_install(&how, err);
}

bool checkout_apply(const struct shadow_repo *repo, const cJSON *changes, GError **err)
{
	const char *root = repo->workspace->root;
	g_autoptr(GString) wanted = g_string_new(NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		if (!change_is(change, "D"))
			g_string_append_printf(wanted, "%s\n", json_string(change, "blob"));
	g_autoptr(GString) blobs =
		git_run(&(struct git){ repo->dir, repo->dir, .input = span_of_string(wanted) }, err,
			"cat-file", "--batch=%(objectsize)", NULL);
	if (!blobs)
		return false;
	/* All are checked before any is touched, and each again at its turn. */
	cJSON_ArrayForEach(change, changes)
		if (!change_is(change, "A") && !check_as_merged(root, change, err))
			return false;
	cJSON_ArrayForEach(change, changes)
		if (change_is(change, "D") &&
		    !(check_as_merged(root, change, err) &&
		      delete_file(root, json_string(change, "path"), err)))
			return false;

	char *at = blobs->str;
	cJSON_ArrayForEach(change, changes) {
		if (change_is(change, "D"))
			continue;
		const size_t size = g_ascii_strtoull(at, &at, 10);
		if (*at != '\n')
			return fail(err, ERR_FAILED, "the saved content of %s is missing",
				    json_string(change, "path"));
		if (!write_file(root, change, (struct span){ at + 1, size }, err))
			return false;
		at += size + 2;
	}
	return true;
}

void checkout_take_back(const struct shadow_repo *repo, const char *from, const char *to)
{
	g_autoptr(cJSON) reverse = shadow_changes_uncounted(repo, to, from, NULL);
	g_autoptr(cJSON) ours = cJSON_CreateArray();
	const cJSON *change;

	cJSON_ArrayForEach(change, reverse)
		if (!change_is(change, "A") && check_as_merged(repo->workspace->root, change, NULL))
			cJSON_AddItemToArray(ours, cJSON_Duplicate(change, true));
	g_autoptr(GHashTable) deleted = changes_paths(ours, "D");
	cJSON_ArrayForEach(change, reverse)
		if (change_is(change, "A") && check_way(repo, change, deleted, NULL))
			cJSON_AddItemToArray(ours, cJSON_Duplicate(change, true));
	checkout_apply(repo, ours, NULL);
}
