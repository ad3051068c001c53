#include "sandbox/host_view.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/places.h"
#include "sandbox/toolchain.h"

#define MAX_CERTIFICATES_BYTES ((size_t)64 << 20)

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

/* Some people keep a private key in one file with its certificate, and that file stays out. */
static void show_certificate_file(struct visible *visible, const char *path)
{
	if (visible_has(visible, path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;

	g_autoptr(GBytes) bytes = file_read(path, MAX_CERTIFICATES_BYTES, NULL);
	if (!bytes)
		return;

	const struct span content = span_of_bytes(bytes);
	if (!text_find_ascii(content.start, content.len, "private key-----"))
		visible_add_named(visible, path);
}

/* OpenSSL reads only the files that are named by a hash, and others beside them may be secret. */
static void show_certificate_folder(struct visible *visible, const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		if (g_regex_match_simple("^[0-9a-f]{8}\\.[0-9]+$", name, G_REGEX_RAW, 0))
			show_certificate_file(visible, file);
	}
}

static void show_certificates(struct visible *visible)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, json_get(embedded_yaml("sandbox.yaml"), "certificateVariables")) {
		g_auto(GStrv) paths = text_split(text_or(g_getenv(name->valuestring), ""), ":");
		for (char **given = paths; *given; given++) {
			g_autofree char *path = g_canonicalize_filename(*given, "/");
			if (!g_path_is_absolute(*given) || visible_has(visible, path))
				continue;
			if (g_file_test(path, G_FILE_TEST_IS_DIR))
				show_certificate_folder(visible, path);
			else
				show_certificate_file(visible, path);
		}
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
	show_certificates(view->with_network);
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
	if (network_reaches_hosts(network))
		visible_add_mounts(view->with_network, mounts);
}
