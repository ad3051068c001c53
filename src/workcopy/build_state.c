#include "workcopy/build_state.h"

#include "base/file.h"
#include "base/state_file.h"
#include "base/text.h"
#include "sandbox/exec.h"
#include "sandbox/layer.h"
#include "workcopy/files.h"
#include "workcopy/kept_folders.h"

#include <fcntl.h>
#include <unistd.h>
#include <errno.h>

#define PATHS_PER_COMMAND 500
#define REMOVED_FOLDERS "removed-folders" /* in the state folder: a list of items */

/* The saved list has two items for each: its path, and `lower` or nothing. */
struct brought {
	char *path;
	char *lower;	   /* the folder under its layer, or NULL if it was copied */
	guint64 signature; /* of a layered folder of the checkout when it was surveyed, else 0 */
	enum ignored_role role;
};

struct build_state {
	const struct workspace *workspace;
	const struct shadow_repo *repo;
	char *const *kinds;	 /* those that are approved */
	struct sandbox *sandbox; /* NULL if nothing may be layered */
	char *path, *files;
	GArray *brought;
	bool changed_while_copied;
	bool secrets_are_hidden; /* no command has run since they were looked for */
};

static struct brought *brought_at(const struct build_state *state, guint index)
{
	return &g_array_index(state->brought, struct brought, index);
}

static void brought_clear(void *data)
{
	struct brought *brought = data;

	g_free(brought->path);
	g_free(brought->lower);
}

static struct build_state *build_state_read(const char *path)
{
	struct build_state *state = g_new0(struct build_state, 1);
	g_autofree char *file = files_part(path, COPY_PART_BUILD_STATE);
	g_autoptr(GString) items = state_file_read(file);

	state->path = g_strdup(path);
	state->files = files_part(path, COPY_PART_FILES);
	state->brought = g_array_new(FALSE, FALSE, sizeof(struct brought));
	g_array_set_clear_func(state->brought, brought_clear);
	for (const char *item = NULL; git_next(items, &item);) {
		struct brought brought = { g_strdup(item) };
		const bool is_whole = git_next(items, &item);
		if (is_whole && *item)
			brought.lower = g_strdup(item);
		g_array_append_val(state->brought, brought);
		if (!is_whole)
			break;
	}
	return state;
}

static bool save(const struct build_state *state, GError **err)
{
	g_autofree char *file = files_part(state->path, COPY_PART_BUILD_STATE);
	g_autoptr(GString) items = g_string_new(NULL);

	if (state->brought->len == 0)
		return true;
	for (guint i = 0; i < state->brought->len; i++) {
		git_add_item(items, brought_at(state, i)->path);
		git_add_item(items, text_or(brought_at(state, i)->lower, ""));
	}
	return file_save(file, span_of_string(items), FILE_CACHED, err);
}

struct build_state *build_state_open(const struct copy_pool *pool, const char *path,
				     char *const *kinds)
{
	struct build_state *state = build_state_read(path);

	state->workspace = pool->workspace;
	state->repo = pool->repo;
	state->kinds = kinds;
	state->sandbox = pool->sandbox;
	return state;
}

void build_state_free(struct build_state *state)
{
	if (!state)
		return;
	g_free(state->path);
	g_free(state->files);
	g_array_unref(state->brought);
	g_free(state);
}
AUTOPTR(BuildState, build_state, build_state_free)

void build_state_forget(struct build_state *state)
{
	g_array_set_size(state->brought, 0);
	state->changed_while_copied = false;
}

GHashTable *build_state_paths(const char *path)
{
	g_autoptr(BuildState) state = build_state_read(path);
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < state->brought->len; i++)
		g_hash_table_add(paths, g_strdup(brought_at(state, i)->path));
	return paths;
}

void build_state_list(struct build_state *state, const char *path)
{
	const struct brought brought = { g_strdup(path) };

	g_array_append_val(state->brought, brought);
}

/* `part` is "upper" or "work". The caller frees. */
static char *layer_part(const struct build_state *state, const char *folder, const char *part)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, folder, -1);

	return g_build_filename(state->path, COPY_PART_LAYERS, name, part, NULL);
}

static void add_mount(const struct build_state *state, const char *folder, const char *lower,
		      const char *target, struct mount_list *mounts)
{
	g_autofree char *upper = layer_part(state, folder, "upper");
	g_autofree char *work = layer_part(state, folder, "work");

	mount_list_add(mounts, (struct mount){ MOUNT_LAYERED_KEPT, lower, target, upper, work });
}

/* The sandbox has tried layers only on the file system of the state folder. */
static bool can_be_mounted(const struct build_state *state, const char *folder, const char *lower)
{
	const char *const argv[] = { "/bin/sh", "-c", ":", NULL };
	g_autoptr(MountList) mounts = mount_list_new();
	g_auto(ExecResult) result = { 0 };
	struct stat ours, theirs;

	if (stat(state->path, &ours) != 0 || stat(lower, &theirs) != 0)
		return false;
	if (ours.st_dev == theirs.st_dev)
		return true;
	add_mount(state, folder, lower, "/run", mounts);
	if (!exec_run(state->sandbox, (struct sandbox_spec){ .argv = argv, .mounts = mounts },
		      &(struct exec_limits){ 0 }, &result, NULL))
		return false;
	return exec_passed(&result);
}

static bool is_removed_by_commands(const struct workspace *workspace, const char *folder)
{
	g_autofree char *file = workspace_path(workspace, REMOVED_FOLDERS);
	g_autoptr(GString) items = state_file_read(file);

	for (const char *item = NULL; git_next(items, &item);)
		if (text_is(item, folder))
			return true;
	return false;
}

/* Returns the new entry, or NULL if the folder has to be copied. */
static struct brought *add_layer(struct build_state *state, const char *root, const char *folder)
{
	g_autofree char *lower = g_build_filename(root, folder, NULL);
	g_autofree char *target = g_build_filename(state->files, folder, NULL);
	g_autofree char *upper = layer_part(state, folder, "upper");
	g_autofree char *work = layer_part(state, folder, "work");

	if (!state->sandbox || !sandbox_keeps_layers(state->sandbox))
		return NULL;
	if (is_removed_by_commands(state->workspace, folder))
		return NULL;
	if (!file_make_folder(upper, 0777, NULL) || !file_make_folder(work, 0700, NULL))
		return NULL;
	if (!can_be_mounted(state, folder, lower) || !file_make_folder(target, 0777, NULL))
		return NULL;

	const struct brought brought = { g_strdup(folder), g_steal_pointer(&lower) };
	g_array_append_val(state->brought, brought);
	return brought_at(state, state->brought->len - 1);
}

/* Whether the copy lacks `path`, and has no file or symlink where its folders would be. */
static bool has_room_for(const struct build_state *state, const char *path)
{
	g_autofree char *full = g_build_filename(state->files, path, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	struct stat st;

	if (file_exists(full))
		return false;
	while (!text_is(parent, ".")) {
		text_take(&full, g_build_filename(state->files, parent, NULL));
		if (lstat(full, &st) == 0 && !S_ISDIR(st.st_mode))
			return false;
		text_take(&parent, g_path_get_dirname(parent));
	}
	return true;
}

static void remove_from_copy(const struct build_state *state, const char *path)
{
	g_autofree char *full = g_build_filename(state->files, path, NULL);

	file_remove_tree(full);
}

/* It passes over the files that are there already, which only a kept folder has. */
static bool run_cp(const struct build_state *state, const char *root, const GPtrArray *paths,
		   guint first)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;

	g_strv_builder_add_many(builder, "cp", "-a", "--update", "--reflink=auto", "--parents",
				"-t", state->files, "--", NULL);
	for (guint i = first; i < MIN(paths->len, first + PATHS_PER_COMMAND); i++)
		g_strv_builder_add(builder, paths->pdata[i]);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	const struct command command = { .argv = text_list(argv), .dir = root, .errors = errors };
	return process_run(&command, &exit, NULL) && exit.status == 0;
}

/* A file that was copied in part would pass for a whole one, so a failure leaves none of them. */
static bool copy_paths(struct build_state *state, const char *root, const GPtrArray *paths)
{
	bool copied = true;

	for (guint first = 0; copied && first < paths->len; first += PATHS_PER_COMMAND)
		copied = run_cp(state, root, paths, first);
	for (guint i = 0; i < paths->len; i++) {
		if (copied)
			build_state_list(state, paths->pdata[i]);
		else
			remove_from_copy(state, paths->pdata[i]);
	}
	return copied;
}

bool build_state_copy_folder(struct build_state *state, const char *root, const char *path)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	if (!has_room_for(state, path))
		return false;
	g_ptr_array_add(paths, (char *)path);
	return copy_paths(state, root, paths);
}

bool build_state_add_folder(struct build_state *state, const char *root, const char *path)
{
	if (!has_room_for(state, path))
		return false;
	return add_layer(state, root, path) || build_state_copy_folder(state, root, path);
}

static const struct brought *find_layer(const struct build_state *state, const char *path)
{
	for (guint i = 0; i < state->brought->len; i++) {
		const struct brought *brought = brought_at(state, i);
		if (brought->lower && file_is_within(path, brought->path))
			return brought;
	}
	return NULL;
}

const char *build_state_layer_at(const struct build_state *state, const char *path)
{
	const struct brought *layer = find_layer(state, path);

	return layer ? layer->path : NULL;
}

char *build_state_locate(const struct build_state *state, const char *path)
{
	const struct brought *layer = find_layer(state, path);
	const char *rest = path + strlen(layer->path);
	g_autofree char *upper = layer_part(state, layer->path, "upper");
	g_autofree char *written = g_strconcat(upper, rest, NULL);

	if (file_exists(written))
		return g_steal_pointer(&written);
	return g_strconcat(layer->lower, rest, NULL);
}

static bool was_brought(const struct build_state *state, const char *path)
{
	for (guint i = 0; i < state->brought->len; i++)
		if (file_is_within(path, brought_at(state, i)->path))
			return true;
	return false;
}

static bool hide(const struct build_state *state, const char *path, GError **err)
{
	const struct brought *layer = find_layer(state, path);

	if (!layer) {
		autofd int files = file_open_folder(state->files);
		g_autofree char *parent = g_path_get_dirname(path);
		autofd int folder = file_open_folder_beneath(files, parent);
		if (folder >= 0 && was_brought(state, path))
			remove_from_copy(state, path);
		return true;
	}
	if (text_is(path, layer->path))
		return true;

	g_autofree char *upper = layer_part(state, layer->path, "upper");
	return layer_hide(layer->lower, upper, path + strlen(layer->path) + 1, err);
}

bool build_state_hide(const struct build_state *state, const GPtrArray *paths, GError **err)
{
	for (guint i = 0; i < paths->len; i++)
		if (!hide(state, paths->pdata[i], err))
			return false;
	return true;
}

static bool hide_caches_in(const struct build_state *state, const char *folder, GError **err)
{
	g_autofree char *full = g_build_filename(state->workspace->root, folder, NULL);
	g_auto(GStrv) names = file_list(full);

	for (char **name = names; *name; name++) {
		if (!ignored_name_is("cachesInDependencies", *name))
			continue;
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (!hide(state, path, err))
			return false;
	}
	return true;
}

static bool is_wanted(const struct build_state *state, const struct ignored_path *ignored,
		      enum build_parts parts)
{
	if (parts == ONLY_DEPENDENCIES && ignored->role != IGNORED_DEPENDENCIES)
		return false;
	if (!has_room_for(state, ignored->path))
		return false;
	if (ignored->role != IGNORED_CACHE)
		return true;

	/* Python would take the folder of a deleted package for a package if it held a cache. */
	g_autofree char *full = g_build_filename(state->files, ignored->path, NULL);
	g_autofree char *parent = g_path_get_dirname(full);
	return file_exists(parent);
}

/* A folder that a person opens is not used again, so nothing is kept of it. */
static bool is_worth_keeping(const struct build_state *state, const struct surveyed_path *path)
{
	return path->is_large && state->sandbox;
}

/* `copied` holds struct surveyed_path. */
static void copy_surveyed(struct build_state *state, const GPtrArray *copied)
{
	g_autofree char *store = files_part(state->path, COPY_PART_KEPT);
	const struct kept_folders kept = { store, state->files, state->workspace->root };
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	const gint64 began = kept_folders_clock();

	for (guint i = 0; i < copied->len; i++) {
		const struct surveyed_path *path = copied->pdata[i];
		g_ptr_array_add(paths, path->ignored->path);
		if (is_worth_keeping(state, path))
			kept_folders_restore(&kept, path->ignored->path);
	}
	if (!copy_paths(state, state->workspace->root, paths))
		state->changed_while_copied = true;
	for (guint i = 0; i < copied->len; i++) {
		const struct surveyed_path *path = copied->pdata[i];
		if (survey_signature(state->workspace, path->ignored) == path->signature) {
			if (is_worth_keeping(state, path))
				kept_folders_note(&kept, path->ignored->path, began);
			continue;
		}
		/* It may be half written, or have gained a secret. */
		remove_from_copy(state, path->ignored->path);
		if (path->ignored->role != IGNORED_CACHE)
			state->changed_while_copied = true;
	}
}

bool build_state_bring(struct build_state *state, const struct survey *survey,
		       enum build_parts parts, GError **err)
{
	g_autoptr(GPtrArray) copied = g_ptr_array_new();

	for (guint i = 0; i < survey->paths->len; i++) {
		const struct surveyed_path *path = survey_path(survey, i);
		struct brought *layer = NULL;
		if (!is_wanted(state, path->ignored, parts))
			continue;
		if (path->is_large)
			layer = add_layer(state, state->workspace->root, path->ignored->path);
		if (layer) {
			layer->signature = path->signature;
			layer->role = path->ignored->role;
		} else {
			g_ptr_array_add(copied, (void *)path);
		}
	}
	copy_surveyed(state, copied);
	for (guint i = 0; parts == ONLY_DEPENDENCIES && i < state->brought->len; i++)
		if (!hide_caches_in(state, brought_at(state, i)->path, err))
			return false;
	if (!build_state_hide(state, survey->hidden, err))
		return false;
	state->secrets_are_hidden = true;
	return save(state, err);
}

void build_state_copy_dependencies(const struct shadow_repo *repo, char *const *kinds,
				   const char *path)
{
	g_autoptr(Survey) survey = survey_new(repo, kinds);
	g_autoptr(BuildState) state = build_state_read(path);

	state->workspace = repo->workspace;
	build_state_bring(state, survey, ONLY_DEPENDENCIES, NULL);
}

bool build_state_held_still(const struct build_state *state)
{
	if (state->changed_while_copied)
		return false;
	for (guint i = 0; i < state->brought->len; i++) {
		const struct brought *layer = brought_at(state, i);
		const struct ignored_path ignored = { layer->path, .role = layer->role };
		if (!layer->lower || !layer->signature || layer->role == IGNORED_CACHE)
			continue;
		if (survey_signature(state->workspace, &ignored) != layer->signature)
			return false;
	}
	return true;
}

/* A command may have put a symlink in the way, and the user may have removed the folder. */
static bool is_in_place(const struct build_state *state, const struct brought *layer)
{
	autofd int files = file_open_folder(state->files);
	autofd int target = file_open_folder_beneath(files, layer->path);
	struct stat st;

	return target >= 0 && lstat(layer->lower, &st) == 0 && S_ISDIR(st.st_mode);
}

/* A layer shows the checkout's folder as it is now, which may have gained a secret. */
static GPtrArray *paths_to_hide(const struct build_state *state, const struct brought *layer)
{
	const char *root = state->workspace->root;
	g_autofree char *in_checkout = g_build_filename(root, layer->path, NULL);
	struct ignored_path ignored = { layer->path, .is_folder = true };

	if (!text_is(layer->lower, in_checkout))
		return g_ptr_array_new();
	ignored.role = ignored_role_of(root, &ignored);
	return survey_hidden(state->repo, state->kinds, &ignored);
}

static bool hide_new_secrets(const struct build_state *state, const struct brought *layer,
			     GError **err)
{
	if (state->secrets_are_hidden)
		return true;

	g_autoptr(GPtrArray) hidden = paths_to_hide(state, layer);
	return build_state_hide(state, hidden, err);
}

/* Whatever the upper folder has at a path, or in the place of a folder above it, hides it. */
static bool layer_shows_secret(const struct build_state *state, const struct brought *layer)
{
	g_autoptr(GPtrArray) hidden = paths_to_hide(state, layer);
	g_autofree char *path = layer_part(state, layer->path, "upper");
	autofd int upper = file_open_folder(path);

	for (guint i = 0; i < hidden->len; i++) {
		const char *rest = (const char *)hidden->pdata[i] + strlen(layer->path);
		if (text_empty(rest))
			continue;

		autofd int cover = file_open_beneath(upper, rest + 1, O_PATH | O_NOFOLLOW, 0);
		if (cover < 0 && errno == ENOENT)
			return true;
	}
	return false;
}

bool build_state_shows_secret(const struct build_state *state)
{
	for (guint i = 0; i < state->brought->len; i++) {
		const struct brought *layer = brought_at(state, i);
		if (layer->lower && is_in_place(state, layer) && layer_shows_secret(state, layer))
			return true;
	}
	return false;
}

bool build_state_add_mounts(struct build_state *state, struct mount_list *mounts, GError **err)
{
	for (guint i = 0; i < state->brought->len; i++) {
		const struct brought *layer = brought_at(state, i);
		if (!layer->lower || !is_in_place(state, layer))
			continue;
		if (!hide_new_secrets(state, layer, err))
			return false;
		g_autofree char *target =
			g_build_filename(state->workspace->root, layer->path, NULL);
		add_mount(state, layer->path, layer->lower, target, mounts);
	}
	state->secrets_are_hidden = false;
	return true;
}

static void remember_removed(const struct workspace *workspace, const char *folder)
{
	g_autofree char *file = workspace_path(workspace, REMOVED_FOLDERS);
	g_autoptr(GString) items = state_file_read(file);

	git_add_item(items, folder);
	file_save(file, span_of_string(items), FILE_CACHED, NULL);
}

/*
 * This also takes the mount out of a sandbox that is running. Its processes may be putting a
 * symlink in the way, so the folder is not reached by its path.
 */
static void remove_mount_point(const struct build_state *state, const char *path)
{
	g_autofree char *above = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	autofd int files = file_open_folder(state->files);
	autofd int parent = file_open_folder_beneath(files, above);

	unlinkat(parent, name, AT_REMOVEDIR);
}

char *build_state_remove_emptied(struct build_state *state)
{
	for (guint i = 0; i < state->brought->len; i++) {
		struct brought *layer = brought_at(state, i);
		if (!layer->lower || !is_in_place(state, layer))
			continue;
		g_autofree char *upper = layer_part(state, layer->path, "upper");
		if (!layer_is_emptied(layer->lower, upper))
			continue;
		g_clear_pointer(&layer->lower, g_free);
		remove_mount_point(state, layer->path);
		remember_removed(state->workspace, layer->path);
		save(state, NULL);
		return g_strdup(layer->path);
	}
	return NULL;
}
