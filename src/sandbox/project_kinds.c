#include "sandbox/project_kinds.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

static const cJSON *kinds(void)
{
	return json_get(embedded_yaml("sandbox.yaml"), "projects");
}

/* Whether the file is at the top of the project or in one of its `folders`. */
static bool project_has(const char *root, char *const *folders, const char *file)
{
	g_autofree char *top = g_build_filename(root, file, NULL);

	if (file_exists(top))
		return true;
	for (char *const *folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(root, *folder, file, NULL);
		if (file_exists(path))
			return true;
	}
	return false;
}

/* Expands "~/x" or "$NAME/x". Returns NULL if the variable holds no absolute path. */
static char *cache_path(const char *pattern)
{
	const char *rest = strchr(pattern, '/');
	g_autofree char *name = g_strndup(pattern + 1, (size_t)(rest - pattern) - 1);
	const char *folder = *pattern == '~' ? g_get_home_dir() : g_getenv(name);

	if (!folder || !g_path_is_absolute(folder))
		return NULL;
	return g_build_filename(folder, rest, NULL);
}

char **project_caches(const char *root)
{
	g_autoptr(GStrvBuilder) caches = g_strv_builder_new();
	g_auto(GStrv) folders = file_list(root);
	const cJSON *project, *pattern;

	cJSON_ArrayForEach(project, kinds()) {
		if (!project_has(root, folders, json_string(project, "file")))
			continue;
		cJSON_ArrayForEach(pattern, json_get(project, "caches")) {
			g_autofree char *path = cache_path(pattern->valuestring);
			if (path)
				g_strv_builder_add(caches, path);
		}
	}
	return g_strv_builder_end(caches);
}

/* A folder that is a link to somewhere outside the project cannot be copied. */
static bool is_installed(const char *root, const char *folder)
{
	g_autofree char *path = g_build_filename(root, folder, NULL);
	g_autofree char *real = file_real_path(path);

	return file_exists(path) && file_is_within(real, root);
}

struct copy_setup project_propose_setup(const char *root)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	g_autoptr(GPtrArray) commands = g_ptr_array_new();
	struct copy_setup setup = { 0 };
	const cJSON *kind;

	cJSON_ArrayForEach(kind, kinds()) {
		const char *folder = json_string(kind, "copy");
		const char *command = json_string(kind, "setup");
		g_autofree char *file = g_build_filename(root, json_string(kind, "file"), NULL);
		if (!file_exists(file))
			continue;
		if (folder && g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
			continue;
		if (folder && is_installed(root, folder))
			g_ptr_array_add(folders, (char *)folder);
		else if (command)
			g_ptr_array_add(commands, (char *)command);
	}
	if (folders->len > 0) {
		g_ptr_array_add(folders, NULL);
		setup.copy_ignored = g_strdupv((char **)folders->pdata);
	}
	if (commands->len > 0) {
		g_ptr_array_add(commands, NULL);
		setup.command = g_strjoinv(" && ", (char **)commands->pdata);
	}
	return setup;
}
