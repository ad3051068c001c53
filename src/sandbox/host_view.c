#include "sandbox/host_view.h"

#include "base/embedded.h"
#include "base/file.h"
#include "sandbox/places.h"
#include "sandbox/toolchain.h"

static void show_system(struct visible *visible, const char *list)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, json_get(embedded_yaml("sandbox.yaml"), list)) {
		g_auto(GStrv) paths = place_matches(pattern->valuestring);
		for (char **path = paths; *path; path++)
			visible_add_system(visible, *path);
	}
}

static void show_configured_paths(struct visible *visible, const struct workspace *workspace)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, json_get(workspace->config->tree, "sandboxRead")) {
		g_autofree char *full = file_expand(pattern->valuestring, workspace->root);
		g_auto(GStrv) paths = place_matches(full);
		/* A file that is not there yet must not be hidden when it comes. */
		if (!*paths)
			visible_add_named(visible, full);
		for (char **path = paths; *path; path++)
			visible_add_named(visible, *path);
	}
}

void host_view_init(struct host_view *view, const struct shadow_repo *repo)
{
	view->always = visible_new(repo);
	show_system(view->always, "system");
	show_system(view->always, "settings");
	visible_cover_private(view->always);
	show_configured_paths(view->always, repo->workspace);
	toolchain_show_all(view->always);
	view->with_network = visible_extend(view->always);
	show_system(view->with_network, "network");
}

void host_view_clear(struct host_view *view)
{
	visible_free(view->with_network);
	visible_free(view->always);
}

void host_view_add_mounts(const struct host_view *view, struct network_policy network,
			  struct mount_list *mounts)
{
	mount_list_add(mounts, (struct mount){ .kind = MOUNT_PROCESSES, .target = "/proc" });
	mount_list_add(mounts, (struct mount){ .kind = MOUNT_DEVICES, .target = "/dev" });
	mount_list_add(mounts, (struct mount){ .kind = MOUNT_FOLDER, .target = "/tmp" });
	mount_list_add(mounts, (struct mount){ .kind = MOUNT_FOLDER, .target = "/run" });
	visible_add_mounts(view->always, mounts);
	if (network_allows_any(network))
		visible_add_mounts(view->with_network, mounts);
}
