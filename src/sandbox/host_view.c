#include "sandbox/host_view.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/hiding.h"
#include "sandbox/project_kinds.h"

#include <glob.h>

struct host_view {
	const struct workspace *workspace;
	char *home;		    /* only its toolchains may be shown */
	GPtrArray *private_folders; /* nothing in them may be shown */
	GPtrArray *shown;	    /* the paths that are mounted */
	GPtrArray *caches;
	struct mount_list *mounts;
	struct mount_list *network_mounts; /* only for commands that have the network */
	struct hiding *hiding;		   /* the secrets in tools' folders */
};

static const cJSON *default_list(const char *name)
{
	return json_get(embedded_yaml("sandbox.yaml"), name);
}

static bool is_within_any(const char *path, const GPtrArray *folders)
{
	for (guint i = 0; i < folders->len; i++)
		if (file_is_within(path, folders->pdata[i]))
			return true;
	return false;
}

static bool would_show_private(const struct host_view *view, const char *path)
{
	g_autofree char *real = file_real_path(path);

	if (file_is_within(view->home, real))
		return true;
	for (guint i = 0; i < view->private_folders->len; i++)
		if (file_is_within(view->private_folders->pdata[i], real))
			return true;
	return is_within_any(real, view->private_folders);
}

bool host_view_forbids(const struct host_view *view, const char *path)
{
	return text_is(path, "/tmp") || would_show_private(view, path);
}

bool host_view_shows(const struct host_view *view, const char *path)
{
	const bool in_home = file_is_within(path, view->home);

	for (guint i = 0; i < view->shown->len; i++) {
		const char *folder = view->shown->pdata[i];
		/* A system folder, such as /opt, does not show a home folder inside it. */
		if (in_home && !file_is_within(folder, view->home))
			continue;
		if (file_is_within(path, folder))
			return true;
	}
	return false;
}

/* A symlink directly under the root, such as /bin, stays a symlink. */
static void show(struct host_view *view, struct mount_list *mounts, const char *path)
{
	g_autofree char *link = NULL;

	if (!g_file_test(path, G_FILE_TEST_EXISTS) || host_view_shows(view, path))
		return;
	if (strrchr(path, '/') == path)
		link = g_file_read_link(path, NULL);
	if (link)
		mount_list_add(mounts, (struct mount){ MOUNT_SYMLINK, link, path });
	else
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, path, path });
	g_ptr_array_add(view->shown, g_strdup(path));
}

/* Returns the paths that the patterns match. The caller frees. */
static char **expand(const struct host_view *view, const cJSON *patterns)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, patterns) {
		g_autofree char *full = file_expand(pattern->valuestring, view->workspace->root);
		glob_t found = { 0 };
		glob(full, GLOB_NOCHECK, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			g_strv_builder_add(paths, found.gl_pathv[i]);
		globfree(&found);
	}
	return g_strv_builder_end(paths);
}

static void show_each(struct host_view *view, struct mount_list *mounts, const cJSON *patterns)
{
	g_auto(GStrv) paths = expand(view, patterns);

	for (char **path = paths; *path; path++)
		show(view, mounts, *path);
}

/* Returns the path without "..", or NULL if no sandbox may be given it. */
static char *allowed_path(const struct host_view *view, const char *path)
{
	if (!path || !g_path_is_absolute(path))
		return NULL;

	g_autofree char *plain = g_canonicalize_filename(path, "/");
	if (host_view_forbids(view, plain))
		return NULL;
	return g_steal_pointer(&plain);
}

/* A folder that is shown already, such as /usr/bin, is not searched for secrets. */
static void show_tool_folder(struct host_view *view, const char *path, enum hiding_reach reach)
{
	g_autofree char *plain = allowed_path(view, path);

	if (!plain || host_view_shows(view, plain) || !file_exists(plain))
		return;
	show(view, view->mounts, plain);
	hiding_add_folder(view->hiding, plain, reach);
}

/* The user has named these paths, so nothing in them is hidden. */
static void show_configured_paths(struct host_view *view)
{
	g_auto(GStrv) paths = expand(view, json_get(view->workspace->config->tree, "sandboxRead"));

	for (char **path = paths; *path; path++) {
		g_autofree char *plain = allowed_path(view, *path);
		if (!plain)
			continue;
		show(view, view->mounts, plain);
		hiding_allow(view->hiding, plain);
	}
}

static bool belongs_to_toolchain(const char *bin)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, default_list("toolchainMarks")) {
		g_autofree char *mark = g_build_filename(bin, "..", name->valuestring, NULL);
		if (file_exists(mark))
			return true;
	}
	return false;
}

/* The programs in a folder named bin need the libraries in the folders beside it. */
static void show_path_folder(struct host_view *view, const char *folder)
{
	const cJSON *name;

	if (!g_str_has_suffix(folder, "/bin")) {
		show_tool_folder(view, folder, HIDE_BELOW);
		return;
	}

	const enum hiding_reach reach = belongs_to_toolchain(folder) ? HIDE_AT_TOP : HIDE_BELOW;
	show_tool_folder(view, folder, reach);
	cJSON_ArrayForEach(name, default_list("besideBin")) {
		g_autofree char *beside = g_build_filename(folder, "..", name->valuestring, NULL);
		show_tool_folder(view, beside, reach);
	}
}

static void show_toolchains(struct host_view *view)
{
	g_auto(GStrv) toolchains = expand(view, default_list("toolchains"));
	g_auto(GStrv) path = text_split(text_or(g_getenv("PATH"), ""), ":");
	const cJSON *variable;

	for (char **folder = toolchains; *folder; folder++)
		show_tool_folder(view, *folder, HIDE_AT_TOP);
	show_configured_paths(view);
	cJSON_ArrayForEach(variable, default_list("folders"))
		show_tool_folder(view, g_getenv(variable->valuestring), HIDE_AT_TOP);
	for (char **folder = path; *folder; folder++)
		show_path_folder(view, *folder);
}

static void add_without_source(struct host_view *view, enum mount_kind kind, const char *target)
{
	mount_list_add(view->mounts, (struct mount){ .kind = kind, .target = target });
}

static void hide_if_shown(struct host_view *view, const char *folder)
{
	if (is_within_any(folder, view->shown) && file_exists(folder))
		add_without_source(view, MOUNT_HIDDEN_FOLDER, folder);
}

static void show_system(struct host_view *view)
{
	show_each(view, view->mounts, default_list("system"));
	show_each(view, view->mounts, default_list("settings"));
	add_without_source(view, MOUNT_PROCESSES, "/proc");
	add_without_source(view, MOUNT_DEVICES, "/dev");
	add_without_source(view, MOUNT_FOLDER, "/tmp");
	add_without_source(view, MOUNT_FOLDER, "/run");
	hide_if_shown(view, view->home);
	for (guint i = 0; i < view->private_folders->len; i++)
		hide_if_shown(view, view->private_folders->pdata[i]);
	add_without_source(view, MOUNT_FOLDER, g_get_home_dir());
}

static void find_private_folders(struct host_view *view, const struct shadow_repo *repo)
{
	g_autofree char *states = g_path_get_dirname(view->workspace->state);
	g_autofree char *config = config_user_path("");
	const char *project = view->workspace->root;

	/* A repository that holds the home folder also holds toolchains, which must be shown. */
	if (repo->top && !file_is_within(view->home, repo->top))
		project = repo->top;
	g_ptr_array_add(view->private_folders, file_real_path(states));
	g_ptr_array_add(view->private_folders, file_real_path(config));
	g_ptr_array_add(view->private_folders, g_strdup(project));
}

static void find_caches(struct host_view *view)
{
	g_auto(GStrv) caches = project_caches(view->workspace->root);

	for (char **path = caches; *path; path++)
		if (!is_within_any(*path, view->caches) && !would_show_private(view, *path))
			g_ptr_array_add(view->caches, g_strdup(*path));
}

struct host_view *host_view_new(const struct shadow_repo *repo)
{
	struct host_view *view = g_new(struct host_view, 1);

	*view = (struct host_view){
		.workspace = repo->workspace,
		.home = file_real_path(g_get_home_dir()),
		.private_folders = g_ptr_array_new_with_free_func(g_free),
		.shown = g_ptr_array_new_with_free_func(g_free),
		.caches = g_ptr_array_new_with_free_func(g_free),
		.mounts = mount_list_new(),
		.network_mounts = mount_list_new(),
		.hiding = hiding_new(),
	};
	find_private_folders(view, repo);
	show_system(view);
	show_toolchains(view);
	show_each(view, view->network_mounts, default_list("network"));
	find_caches(view);
	return view;
}

void host_view_free(struct host_view *view)
{
	g_free(view->home);
	g_ptr_array_unref(view->private_folders);
	g_ptr_array_unref(view->shown);
	g_ptr_array_unref(view->caches);
	mount_list_free(view->mounts);
	mount_list_free(view->network_mounts);
	hiding_free(view->hiding);
	g_free(view);
}

void host_view_add_mounts(const struct host_view *view, struct network_policy network,
			  struct mount_list *mounts)
{
	mount_list_add_all(mounts, view->mounts);
	hiding_add_mounts(view->hiding, mounts);
	if (network_allows_any(network))
		mount_list_add_all(mounts, view->network_mounts);
}

const GPtrArray *host_view_caches(const struct host_view *view)
{
	return view->caches;
}
