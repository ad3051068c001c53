#include "sandbox/project_kinds.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

static const cJSON *kinds(void)
{
	return json_get(embedded_yaml("sandbox.yaml"), "projects");
}

static bool project_has(const char *root, char **folders, const char *file)
{
	g_autofree char *top = g_build_filename(root, file, NULL);
	bool found = file_exists(top);

	for (char **folder = folders; *folder && !found; folder++) {
		g_autofree char *path = g_build_filename(root, *folder, file, NULL);
		found = file_exists(path);
	}
	return found;
}

/* "~/x" or "$NAME/x"; NULL if the variable is not set. */
static char *cache_path(const char *pattern)
{
	const char *rest = strchr(pattern, '/');
	g_autofree char *name = g_strndup(pattern + 1, (size_t)(rest - pattern) - 1);
	const char *folder = *pattern == '~' ? g_get_home_dir() : g_getenv(name);

	return g_path_is_absolute(text_or(folder, "")) ? g_build_filename(folder, rest, NULL)
						       : NULL;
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

static bool is_listed(const cJSON *list, const char *text)
{
	g_auto(GStrv) texts = json_texts(list);

	return g_strv_contains(text_list(texts), text);
}

cJSON *project_propose(const char *root)
{
	cJSON *proposal = cJSON_CreateObject();
	g_autoptr(GString) setup = g_string_new(NULL);
	const cJSON *project;

	cJSON_ArrayForEach(project, kinds()) {
		const char *copy = json_string(project, "copy"),
			   *command = json_string(project, "setup");
		g_autofree char *file = g_build_filename(root, json_string(project, "file"), NULL);
		g_autofree char *installed = g_build_filename(root, copy, NULL);
		if (!file_exists(file) ||
		    (copy && is_listed(json_get(proposal, "copyIgnored"), copy)))
			continue;
		g_autofree char *real = file_real_path(installed);
		if (copy && file_exists(installed) && file_is_within(real, root))
			json_push(proposal, "copyIgnored", cJSON_CreateString(copy));
		else if (command)
			g_string_append_printf(setup, "%s%s", setup->len ? " && " : "", command);
	}
	json_set_string(proposal, "setup", setup->len ? setup->str : NULL);
	return proposal;
}
