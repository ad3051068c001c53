#include "workcopy/ignored_paths.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>

const char *ignored_name_pattern(const char *list, const char *path)
{
	const char *name = file_name(path);
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, json_get(embedded_yaml("warm.yaml"), list))
		if (fnmatch(pattern->valuestring, name, FNM_CASEFOLD) == 0)
			return pattern->valuestring;
	return NULL;
}

bool ignored_name_is(const char *list, const char *path)
{
	return ignored_name_pattern(list, path) != NULL;
}

static bool holds_dependencies(const char *root, const char *folder)
{
	const cJSON *mark;

	if (ignored_name_is("dependencyFolders", folder))
		return true;
	cJSON_ArrayForEach(mark, json_get(embedded_yaml("warm.yaml"), "dependencyMarks")) {
		g_autofree char *path = g_build_filename(root, folder, mark->valuestring, NULL);
		if (file_exists(path))
			return true;
	}
	return false;
}

enum ignored_role ignored_role_of(const char *root, const struct ignored_path *ignored)
{
	if (ignored_name_is("caches", ignored->path))
		return IGNORED_CACHE;
	if (ignored->is_folder && holds_dependencies(root, ignored->path))
		return IGNORED_DEPENDENCIES;
	return IGNORED_OUTPUT;
}

static char *kind_of(const struct ignored_path *ignored)
{
	if (!ignored->is_folder) {
		const char *pattern = ignored_name_pattern("filesEverywhere", ignored->path);
		return g_strdup(text_or(pattern, ignored->path));
	}

	const char *name = ignored_name_pattern("foldersEverywhere", ignored->path);
	if (name)
		return g_strconcat("**/", name, "/", NULL);
	return g_strconcat(ignored->path, "/", NULL);
}

/* Returns the real paths of the folders and files that are dshboard's own. */
static char **find_ours(const struct workspace *workspace)
{
	g_autofree char *board = g_build_filename(workspace->root, ".dsh", NULL);
	g_autofree char *store = store_real_path(workspace->store);
	g_autofree char *config = config_user_path("");
	g_autofree char *states = g_path_get_dirname(workspace->state);
	const char *const paths[] = { board, store, config, states };
	g_autoptr(GStrvBuilder) ours = g_strv_builder_new();

	for (size_t i = 0; i < COUNT(paths); i++) {
		if (!paths[i])
			continue;
		g_autofree char *real = file_real_path(paths[i]);
		if (file_is_within(real, workspace->root))
			g_strv_builder_add(ours, real);
	}
	return g_strv_builder_end(ours);
}

static bool touches_ours(const char *root, char *const *ours, const char *path)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	for (; *ours; ours++)
		if (file_is_within(full, *ours) || file_is_within(*ours, full))
			return true;
	return strstr(full + strlen(root), "/.dsh/") || g_str_has_suffix(full, "/.dsh");
}

static GString *ask_git(const struct shadow_repo *repo, const char *const *args)
{
	const char *root = repo->workspace->root;
	g_autofree char *no_index = g_build_filename(repo->dir, "no-index", NULL);
	struct git git = { root };

	if (!repo->top)
		git = (struct git){ root, repo->dir, root, no_index };
	return git_runv(&git, args, NULL);
}

GString *ignored_paths_list_others(const struct shadow_repo *repo)
{
	return ask_git(repo, (const char *[]){ "ls-files", "-z", "--cached", "--others",
					       "--exclude-standard", NULL });
}

/*
 * Git also lists a folder that no rule names, if all that it holds now is ignored, and then goes on
 * to list its content. A worker may add sources to such a folder, so only its content counts. The
 * exception is a folder that ignores itself by a .gitignore of its own, as a venv does.
 */
static bool is_ignored_as_a_whole(const GString *listing, const char *folder)
{
	const char *item = folder;
	bool lists_content = false;

	while (git_next(listing, &item) && g_str_has_prefix(item, folder)) {
		if (text_is(item + strlen(folder), ".gitignore"))
			return true;
		lists_content = true;
	}
	return !lists_content;
}

static void ignored_path_clear(void *data)
{
	struct ignored_path *ignored = data;

	g_free(ignored->path);
	g_free(ignored->kind);
}

static void add_item(GArray *paths, const char *root, char *const *ours, const char *item)
{
	struct ignored_path ignored = { g_strdup(item), .is_folder = g_str_has_suffix(item, "/") };

	if (ignored.is_folder)
		ignored.path[strlen(item) - 1] = '\0';
	if (text_is(ignored.path, ".") || touches_ours(root, ours, ignored.path)) {
		ignored_path_clear(&ignored);
		return;
	}
	ignored.kind = kind_of(&ignored);
	ignored.role = ignored_role_of(root, &ignored);
	g_array_append_val(paths, ignored);
}

GArray *ignored_paths_list(const struct shadow_repo *repo)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(struct ignored_path));
	g_autoptr(GString) listing =
		ask_git(repo, (const char *[]){ "ls-files", "-z", "--others", "--ignored",
						"--exclude-standard", "--directory", NULL });
	const char *last_folder = NULL;

	g_array_set_clear_func(paths, ignored_path_clear);
	if (!listing || listing->len == 0)
		return paths;

	g_auto(GStrv) ours = find_ours(repo->workspace);
	for (const char *item = NULL; git_next(listing, &item);) {
		if (last_folder && g_str_has_prefix(item, last_folder))
			continue;
		if (g_str_has_suffix(item, "/")) {
			if (!is_ignored_as_a_whole(listing, item))
				continue;
			last_folder = item;
		}
		add_item(paths, repo->workspace->root, ours, item);
	}
	return paths;
}
