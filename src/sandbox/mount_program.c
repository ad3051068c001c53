#include "sandbox/mount_program.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/hiding.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_LINKS 40

struct program_view {
	const struct sandbox *sandbox;
	GPtrArray *folders; /* and single files */
	GPtrArray *links;
};

char *program_find(const char *name)
{
	g_autofree char *full = *name == '~' ? file_expand(name, "/") : g_strdup(name);
	g_autofree char *found = g_find_program_in_path(full);

	if (!found)
		return NULL;
	return g_canonicalize_filename(found, NULL);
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

/* Returns NULL if the file is in no package that a sandbox may be given. */
static char *package_around(const struct sandbox *sandbox, const char *path)
{
	const char *modules = strstr(path, "/node_modules/");
	g_autofree char *folder = NULL;

	/* A Node package finds its dependencies in any node_modules above it. */
	if (modules)
		folder = g_strndup(path, (size_t)(modules - path) + strlen("/node_modules"));
	else
		folder = g_path_get_dirname(path);
	while (!sandbox_forbids(sandbox, folder)) {
		if (modules || is_package(folder))
			return g_steal_pointer(&folder);
		text_take(&folder, g_path_get_dirname(folder));
	}
	return NULL;
}

char *program_package(const struct sandbox *sandbox, const char *path)
{
	g_autofree char *real = file_real_path(path);
	char *package = package_around(sandbox, real);

	if (package)
		return package;
	return g_steal_pointer(&real);
}

static bool is_covered(const struct program_view *view, const char *path)
{
	for (guint i = 0; i < view->folders->len; i++)
		if (file_is_within(path, view->folders->pdata[i]))
			return true;
	return sandbox_shows(view->sandbox, path);
}

static void show(const struct program_view *view, const char *path)
{
	if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
		return;
	if (!is_covered(view, path) && !sandbox_forbids(view->sandbox, path))
		g_ptr_array_add(view->folders, g_strdup(path));
}

static void show_libraries(const struct program_view *view, const char *path)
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

/* Each link on the way is kept, because some programs act on the name that started them. */
static void show_through_links(const struct program_view *view, const char *path)
{
	g_autofree char *current = g_strdup(path);

	for (int links = 0; links < MAX_LINKS; links++) {
		g_autofree char *package = package_around(view->sandbox, current);
		g_autofree char *target = g_file_read_link(current, NULL);
		g_autofree char *folder = g_path_get_dirname(current);
		show(view, package);
		if (!target)
			break;
		if (!g_ptr_array_find_with_equal_func(view->links, current, g_str_equal, NULL))
			g_ptr_array_add(view->links, g_strdup(current));
		text_take(&current, g_canonicalize_filename(target, folder));
	}
	show(view, current);
	show_libraries(view, current);
}

static bool is_option_or_variable(const char *word)
{
	return *word == '-' || strchr(word, '=');
}

/* Returns the program that a script's first line names, or NULL. */
static char *interpreter_of(const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	char head[256] = "";

	if (read(fd, head, sizeof(head) - 1) < 2 || !g_str_has_prefix(head, "#!"))
		return NULL;
	head[strcspn(head, "\n")] = '\0';

	g_auto(GStrv) words = text_split(head + 2, " \t");
	char **word = words;
	if (*word && g_str_has_suffix(*word, "/env")) {
		word++;
		while (*word && is_option_or_variable(*word))
			word++;
	}
	if (!*word)
		return NULL;
	return program_find(*word);
}

static void mount_without_secrets(const GPtrArray *folders, struct mount_list *mounts)
{
	g_autoptr(Hiding) hiding = hiding_new();

	for (guint i = 0; i < folders->len; i++) {
		const char *folder = folders->pdata[i];
		const bool installed =
			is_package(folder) || g_str_has_suffix(folder, "/node_modules");
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, folder, folder });
		hiding_add_folder(hiding, folder, installed ? HIDE_AT_TOP : HIDE_BELOW);
	}
	hiding_add_mounts(hiding, mounts);
}

void program_show(const struct sandbox *sandbox, const char *path, struct mount_list *mounts)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *interpreter = interpreter_of(path);
	const struct program_view view = { sandbox, folders, links };

	show_through_links(&view, path);
	if (interpreter)
		show_through_links(&view, interpreter);
	mount_without_secrets(folders, mounts);
	for (guint i = 0; i < links->len; i++) {
		const char *link = links->pdata[i];
		g_autofree char *target = g_file_read_link(link, NULL);
		if (target && !is_covered(&view, link))
			mount_list_add(mounts, (struct mount){ MOUNT_SYMLINK, target, link });
	}
}
