#include "sandbox/mount_program.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/hiding.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_LINKS 40

struct view {
	const struct sandbox *sandbox;
	GPtrArray *folders; /* and single files */
	GPtrArray *links;
};

char *program_find(const char *name)
{
	g_autofree char *full = *name == '~' ? file_expand(name, "/") : g_strdup(name);
	g_autofree char *found = g_find_program_in_path(full);

	return found ? g_canonicalize_filename(found, NULL) : NULL;
}

static bool is_package(const char *folder)
{
	const cJSON *mark;

	cJSON_ArrayForEach(mark, json_get(embedded_yaml("agents.yaml"), "packageMarks")) {
		g_autofree char *path = g_build_filename(folder, mark->valuestring, NULL);
		if (file_exists(path))
			return true;
	}
	return false;
}

/* A Node package finds its dependencies in any node_modules above it. */
static char *package_around(const struct sandbox *sandbox, const char *path)
{
	const char *modules = strstr(path, "/node_modules/");
	g_autofree char *folder =
		modules ? g_strndup(path, (size_t)(modules - path) + strlen("/node_modules"))
			: g_path_get_dirname(path);

	for (; !sandbox_forbids(sandbox, folder); text_take(&folder, g_path_get_dirname(folder)))
		if (modules || is_package(folder))
			return g_steal_pointer(&folder);
	return NULL;
}

char *program_package(const struct sandbox *sandbox, const char *path)
{
	g_autofree char *real = file_real_path(path);
	char *package = package_around(sandbox, real);

	return package ? package : g_steal_pointer(&real);
}

static bool is_covered(const struct view *view, const char *path)
{
	for (guint i = 0; i < view->folders->len; i++)
		if (file_is_within(path, view->folders->pdata[i]))
			return true;
	return sandbox_shows(view->sandbox, path);
}

static void show(const struct view *view, const char *path)
{
	if (path && g_file_test(path, G_FILE_TEST_EXISTS) && !is_covered(view, path) &&
	    !sandbox_forbids(view->sandbox, path))
		g_ptr_array_add(view->folders, g_strdup(path));
}

static void show_libraries(const struct view *view, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	const cJSON *name;

	if (!g_str_has_suffix(folder, "/bin"))
		return;
	cJSON_ArrayForEach(name, json_get(embedded_yaml("sandbox.yaml"), "besideBin")) {
		g_autofree char *up = g_path_get_dirname(folder);
		g_autofree char *beside = g_build_filename(up, name->valuestring, NULL);
		show(view, beside);
	}
}

/* Each link on the way is kept, since some programs go by the name that they are called by. */
static void follow(const struct view *view, const char *path)
{
	g_autofree char *at = g_strdup(path);

	for (int links = 0; links < MAX_LINKS; links++) {
		g_autofree char *package = package_around(view->sandbox, at);
		g_autofree char *target = g_file_read_link(at, NULL);
		g_autofree char *folder = g_path_get_dirname(at);
		show(view, package);
		if (!target)
			break;
		if (!g_ptr_array_find_with_equal_func(view->links, at, g_str_equal, NULL))
			g_ptr_array_add(view->links, g_strdup(at));
		text_take(&at, g_canonicalize_filename(target, folder));
	}
	show(view, at);
	show_libraries(view, at);
}

static char *interpreter_of(const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	char head[256] = "";

	if (read(fd, head, sizeof(head) - 1) < 2 || !g_str_has_prefix(head, "#!"))
		return NULL;
	head[strcspn(head, "\n")] = '\0';

	g_auto(GStrv) words = text_split(head + 2, " \t");
	char **word = words;
	if (*word && g_str_has_suffix(*word, "/env"))
		for (word++; *word && (**word == '-' || strchr(*word, '='));)
			word++;
	return *word ? program_find(*word) : NULL;
}

static void mount_without_secrets(const GPtrArray *folders, GStrvBuilder *mounts)
{
	g_autoptr(Hiding) hiding = hiding_new();

	for (guint i = 0; i < folders->len; i++) {
		const char *folder = folders->pdata[i];
		const bool installed =
			is_package(folder) || g_str_has_suffix(folder, "/node_modules");
		g_strv_builder_add_many(mounts, "--ro-bind", folder, folder, NULL);
		hiding_add_folder(hiding, folder, installed ? HIDE_AT_TOP : HIDE_BELOW);
	}
	g_auto(GStrv) hidden = hiding_arguments(hiding);
	g_strv_builder_addv(mounts, (const char **)hidden);
}

void program_show(const struct sandbox *sandbox, const char *path, GStrvBuilder *mounts)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *interpreter = interpreter_of(path);
	const struct view view = { sandbox, folders, links };

	follow(&view, path);
	if (interpreter)
		follow(&view, interpreter);
	mount_without_secrets(folders, mounts);
	for (guint i = 0; i < links->len; i++) {
		g_autofree char *target = g_file_read_link(links->pdata[i], NULL);
		if (target && !is_covered(&view, links->pdata[i]))
			g_strv_builder_add_many(mounts, "--symlink", target, links->pdata[i], NULL);
	}
}
