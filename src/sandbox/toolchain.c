#include "sandbox/toolchain.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/places.h"
#include "sandbox/script.h"

#define MOST_LINKS 40
#define MOST_INTERPRETERS 4 /* as when a wrapper starts a script, which has an interpreter */
#define MOST_LISTED_ENVIRONMENTS 16
#define MOST_PROGRAMS_READ 1000 /* of a larger folder on PATH, only the links are followed */
#define LARGEST_LIST (1 << 20)
/* Each mount slows the start of a command, so with more programs their bin is shown whole. */
#define MOST_SINGLE_PROGRAMS 3

enum program_origin {
	PROGRAM_NAMED,	 /* by the user, who wants it to run whatever it holds */
	PROGRAM_ON_PATH, /* it is only there, so less is taken to belong to it */
};

enum folder_kind {
	FOLDER_PLAIN = 1, /* a table gives 0 for a folder that it lacks */
	FOLDER_FORBIDDEN,
	FOLDER_TOOLCHAIN,
	FOLDER_NODE_PACKAGE,
};

struct program_search {
	struct visible *visible;
	enum program_origin origin;
	GHashTable *followed;	  /* the paths that have been followed */
	GHashTable *folder_kinds; /* most programs share their folders, so each is examined once */
	GPtrArray *single_programs; /* the folder of each program that is shown by itself */
};

static const cJSON *default_list(const char *name)
{
	return json_get(embedded_yaml("sandbox.yaml"), name);
}

static bool folder_has(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return file_exists(path);
}

static bool is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & 0111) != 0;
}

/* Many programs keep their private data under such a folder, as under ~/.local. */
static bool holds_user_data(const char *folder)
{
	g_autofree char *real = file_real_path(folder);
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, default_list("userData")) {
		g_autofree char *data = place_expand(pattern->valuestring);
		g_autofree char *real_data = file_real_path(data);
		if (file_is_within(real_data, real))
			return true;
	}
	return false;
}

static bool is_toolchain(const char *folder)
{
	const cJSON *mark;

	cJSON_ArrayForEach(mark, default_list("toolchainMarks"))
		if (folder_has(folder, mark->valuestring))
			return true;
	return false;
}

static bool names_path(const cJSON *relative, const char *folder, const char *path)
{
	if (!cJSON_IsString(relative))
		return false;

	g_autofree char *named = g_canonicalize_filename(relative->valuestring, folder);
	return text_is(named, path);
}

/* Whether the folder is a Node package whose "bin" names the program. */
static bool package_declares(const char *folder, const char *program)
{
	g_autofree char *path = g_build_filename(folder, "package.json", NULL);
	g_autoptr(GBytes) text = file_read(path, LARGEST_LIST, NULL);
	const cJSON *item;

	if (!text)
		return false;

	g_autoptr(cJSON) package = json_parse(span_of_bytes(text), NULL);
	const cJSON *bin = json_get(package, "bin");
	cJSON_ArrayForEach(item, bin)
		if (names_path(item, folder, program))
			return true;
	return names_path(bin, folder, program);
}

static enum folder_kind examine_folder(const struct visible *visible, const char *folder)
{
	if (visible_forbids(visible, folder))
		return FOLDER_FORBIDDEN;
	if (is_toolchain(folder) && !holds_user_data(folder))
		return FOLDER_TOOLCHAIN;
	if (folder_has(folder, "package.json") && !holds_user_data(folder))
		return FOLDER_NODE_PACKAGE;
	return FOLDER_PLAIN;
}

static enum folder_kind kind_of(const struct program_search *search, const char *folder)
{
	enum folder_kind kind = GPOINTER_TO_INT(g_hash_table_lookup(search->folder_kinds, folder));

	if (!kind) {
		kind = examine_folder(search->visible, folder);
		g_hash_table_insert(search->folder_kinds, g_strdup(folder), GINT_TO_POINTER(kind));
	}
	return kind;
}

static bool is_root_of(const struct program_search *search, const char *folder, const char *path)
{
	const enum folder_kind kind = kind_of(search, folder);

	if (kind == FOLDER_PLAIN)
		return false;
	if (search->origin == PROGRAM_NAMED)
		return true;
	if (kind == FOLDER_NODE_PACKAGE)
		return package_declares(folder, path);
	/* Of repositories only version managers are toolchains. Others just look like one. */
	return !folder_has(folder, ".git") || folder_has(folder, "shims");
}

/* Returns the folder above `path` that holds nothing but installed packages, or NULL. */
static char *install_folder_around(const char *path)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, default_list("installFolders")) {
		g_autofree char *part = g_strconcat("/", name->valuestring, "/", NULL);
		const char *found = strstr(path, part);
		if (found)
			return g_strndup(path, (size_t)(found - path) + strlen(part) - 1);
	}
	return NULL;
}

/* Returns NULL if the path is in no package or toolchain that a sandbox may be given. */
static char *root_around(const struct program_search *search, const char *path)
{
	g_autofree char *folder = install_folder_around(path);

	if (folder && kind_of(search, folder) != FOLDER_FORBIDDEN)
		return g_steal_pointer(&folder);
	text_take(&folder, g_path_get_dirname(path));
	while (kind_of(search, folder) != FOLDER_FORBIDDEN) {
		if (is_root_of(search, folder, path))
			return g_steal_pointer(&folder);
		text_take(&folder, g_path_get_dirname(folder));
	}
	return NULL;
}

/* Returns the paths below `folder` that the patterns of a list match. The caller frees. */
static char **matches_below(const char *folder, const char *list)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, default_list(list)) {
		g_autofree char *full = g_build_filename(folder, pattern->valuestring, NULL);
		g_auto(GStrv) found = place_matches(full);
		g_strv_builder_addv(paths, (const char **)found);
	}
	return g_strv_builder_end(paths);
}

static void show_below(struct visible *visible, const char *folder, const char *list,
		       enum hiding_reach reach)
{
	g_auto(GStrv) paths = matches_below(folder, list);

	for (char **path = paths; *path; path++)
		visible_add_searched(visible, *path, reach);
}

static void search_below(struct visible *visible, const char *folder, const char *list,
			 enum hiding_reach reach)
{
	g_auto(GStrv) paths = matches_below(folder, list);

	for (char **path = paths; *path; path++)
		visible_search(visible, *path, reach);
}

/* Returns whether it was not shown before. */
static bool show_toolchain(struct visible *visible, const char *root)
{
	if (!visible_add_searched(visible, root, HIDE_AT_TOP))
		return false;
	search_below(visible, root, "toolchainSettings", HIDE_IF_LOGIN);

	g_auto(GStrv) marks = matches_below(root, "innerToolchainMarks");
	for (char **mark = marks; *mark; mark++) {
		g_autofree char *inner = g_path_get_dirname(*mark);
		visible_search(visible, inner, HIDE_AT_TOP);
		search_below(visible, inner, "toolchainSettings", HIDE_IF_LOGIN);
	}
	return true;
}

static void show_root(const struct program_search *search, const char *root)
{
	/* A person works in a package that is linked from its source, so it may hold anything. */
	if (search->origin == PROGRAM_ON_PATH && folder_has(root, "package.json")) {
		visible_add_searched(search->visible, root, HIDE_BELOW);
		return;
	}
	if (!show_toolchain(search->visible, root))
		return;
	search_below(search->visible, root, "searchedInToolchain", HIDE_AT_TOP);
	if (g_str_has_suffix(root, "/Cellar"))
		show_below(search->visible, root, "besideCellar", HIDE_BELOW);
}

/* The programs in a folder named bin need the libraries and data in the folders beside it. */
static void show_beside(struct visible *visible, const char *folder)
{
	g_autofree char *prefix = g_path_get_dirname(folder);

	if (!g_str_has_suffix(folder, "/bin") || visible_has(visible, prefix))
		return;
	show_below(visible, prefix, "besideBin", is_toolchain(prefix) ? HIDE_AT_TOP : HIDE_BELOW);
}

static guint count_of(const GPtrArray *texts, const char *text)
{
	guint count = 0;

	for (guint i = 0; i < texts->len; i++)
		if (text_is(texts->pdata[i], text))
			count++;
	return count;
}

/* Shows a program that is no link and is in no package. */
static void show_file(const struct program_search *search, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (g_str_has_suffix(folder, "/bin") &&
	    count_of(search->single_programs, folder) >= MOST_SINGLE_PROGRAMS)
		visible_add_searched(search->visible, folder, HIDE_BELOW);
	if (search->origin == PROGRAM_NAMED)
		visible_add_named(search->visible, path);
	else if (visible_add_searched(search->visible, path, HIDE_BELOW))
		g_ptr_array_add(search->single_programs, g_strdup(folder));
	show_beside(search->visible, folder);
}

/*
 * Returns the first part of `path` that is a symlink in the sandbox too, or NULL. A mount follows
 * the links on the way to its source, so only those below it count.
 */
static char *first_link(const struct visible *visible, const char *path)
{
	const char *holder = visible_holder(visible, path);
	const char *slash = holder ? path + strlen(holder) : strrchr(path, '/');

	while (*slash) {
		slash += 1 + strcspn(slash + 1, "/");
		g_autofree char *part = g_strndup(path, (size_t)(slash - path));
		if (g_file_test(part, G_FILE_TEST_IS_SYMLINK))
			return g_steal_pointer(&part);
	}
	return NULL;
}

/* Keeps `link`, which is a part of `path`, and returns where the path leads past it. */
static char *pass_link(struct visible *visible, const char *path, const char *link)
{
	g_autofree char *target = g_file_read_link(link, NULL);
	g_autofree char *folder = g_path_get_dirname(link);
	g_autofree char *rest = g_strconcat(text_or(target, "."), path + strlen(link), NULL);
	g_autofree char *next = g_canonicalize_filename(rest, folder);

	if (target)
		visible_add_link(visible, link, target);
	if (file_exists(next))
		return g_steal_pointer(&next);

	/* On the host the link's folder is a link too, so its ".." leads elsewhere there. */
	char *real = file_real_path(path);
	if (!visible_forbids(visible, next))
		visible_add_link(visible, next, real);
	return real;
}

/* A toolchain or a folder of the system has all that its programs need. */
static bool is_complete(const struct visible *visible, const char *path)
{
	const char *holder = visible_holder(visible, path);
	g_autofree char *folder = g_path_get_dirname(path);

	return holder && !text_is(holder, folder);
}

/* The sandbox has a /proc of its own. */
static bool is_out_of_reach(const struct visible *visible, const char *path)
{
	if (file_is_within(path, "/proc"))
		return true;
	return !visible_has(visible, path) && visible_forbids(visible, path);
}

/*
 * Each link on the way is kept, because some programs act on the name that started them. Returns
 * false if the program is in a folder that may not be shown.
 */
static bool show_through_links(const struct program_search *search, const char *path)
{
	g_autofree char *current = g_strdup(path);

	for (int links = 0; links < MOST_LINKS; links++) {
		if (is_out_of_reach(search->visible, current))
			return false;
		if (!is_complete(search->visible, current)) {
			g_autofree char *root = root_around(search, current);
			if (root)
				show_root(search, root);
		}

		g_autofree char *link = first_link(search->visible, current);
		if (!link)
			break;
		text_take(&current, pass_link(search->visible, current, link));
	}
	if (!visible_has(search->visible, current))
		show_file(search, current);
	return true;
}

static void show_program(const struct program_search *search, const char *path, int depth)
{
	if (depth > MOST_INTERPRETERS || !g_hash_table_add(search->followed, g_strdup(path)))
		return;

	if (!show_through_links(search, path))
		return;

	g_auto(GStrv) started = script_programs(path);
	for (char **name = started; *name; name++) {
		g_autofree char *program = program_find(*name);
		if (program)
			show_program(search, program, depth + 1);
	}
}

static struct program_search search_start(struct visible *visible, enum program_origin origin)
{
	return (struct program_search){
		.visible = visible,
		.origin = origin,
		.followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.folder_kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.single_programs = g_ptr_array_new_with_free_func(g_free),
	};
}

static void search_end(struct program_search *search)
{
	g_hash_table_unref(search->followed);
	g_hash_table_unref(search->folder_kinds);
	g_ptr_array_unref(search->single_programs);
}

char *toolchain_root(const struct visible *visible, const char *path)
{
	g_autoptr(Visible) scratch = visible_extend(visible);
	struct program_search search = search_start(scratch, PROGRAM_NAMED);
	char *root = root_around(&search, path);

	search_end(&search);
	return root;
}

void toolchain_show_program(struct visible *visible, const char *path)
{
	struct program_search search = search_start(visible, PROGRAM_NAMED);

	show_program(&search, path, 0);
	search_end(&search);
}

static void show_path_folder(const struct program_search *search, const char *folder)
{
	g_autofree char *any_program = g_strconcat(folder, "/program", NULL);

	if (visible_has(search->visible, folder) || !g_file_test(folder, G_FILE_TEST_IS_DIR))
		return;

	g_autofree char *root = root_around(search, any_program);
	if (root) {
		show_root(search, root);
		return;
	}
	visible_add_searched(search->visible, folder, HIDE_BELOW);
	show_beside(search->visible, folder);
}

/* The distribution's programs are many, and need nothing but the system's folders. */
static bool is_distributions(const char *folder)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, default_list("distributionBins"))
		if (file_is_within(folder, name->valuestring))
			return true;
	return false;
}

static void show_programs_in(const struct program_search *search, const char *folder)
{
	g_autofree char *prefix = g_path_get_dirname(folder);
	g_auto(GStrv) names = file_list(folder);
	/* A toolchain's scripts have their interpreters in it, so only its links can lead out. */
	const bool only_links = is_toolchain(prefix) || g_strv_length(names) > MOST_PROGRAMS_READ;

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (only_links && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			continue;
		if (is_program(path))
			show_program(search, path, 0);
	}
}

static char **path_folders(void)
{
	g_auto(GStrv) given = text_split(text_or(g_getenv("PATH"), ""), ":");
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();

	for (char **folder = given; *folder; folder++) {
		g_autofree char *plain = g_canonicalize_filename(*folder, "/");
		if (g_path_is_absolute(*folder) && !is_distributions(plain))
			g_strv_builder_add(folders, plain);
	}
	return g_strv_builder_end(folders);
}

/* conda and mamba list the environments that they have made, the newest last. */
static void show_listed_environments(struct visible *visible)
{
	g_autofree char *list = place_expand(default_list("environmentList")->valuestring);
	g_autofree char *text = file_read_text(list, LARGEST_LIST, NULL);
	g_auto(GStrv) lines = text_split(text_or(text, ""), "\n");
	int shown = 0;

	for (guint i = g_strv_length(lines); i > 0 && shown < MOST_LISTED_ENVIRONMENTS; i--) {
		g_autofree char *root = g_canonicalize_filename(lines[i - 1], "/");
		if (!folder_has(root, "conda-meta") || holds_user_data(root))
			continue;
		if (show_toolchain(visible, root))
			shown++;
	}
}

static void show_usual_toolchains(struct visible *visible)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, default_list("toolchains")) {
		g_auto(GStrv) paths = place_matches(item->valuestring);
		for (char **path = paths; *path; path++)
			show_toolchain(visible, *path);
	}
	cJSON_ArrayForEach(item, default_list("folders")) {
		g_autofree char *pattern = g_strconcat("$", item->valuestring, NULL);
		g_autofree char *path = place_expand(pattern);
		if (path)
			show_toolchain(visible, path);
	}
}

void toolchain_show_all(struct visible *visible)
{
	struct program_search search = search_start(visible, PROGRAM_ON_PATH);
	g_auto(GStrv) folders = path_folders();

	show_usual_toolchains(visible);
	for (char **folder = folders; *folder; folder++)
		show_path_folder(&search, *folder);
	for (char **folder = folders; *folder; folder++)
		if (visible_has(visible, *folder))
			show_programs_in(&search, *folder);
	show_listed_environments(visible);
	search_end(&search);
}

char *program_find(const char *name)
{
	g_autofree char *full = *name == '~' ? file_expand(name, "/") : g_strdup(name);
	g_autofree char *found = g_find_program_in_path(full);

	if (!found)
		return NULL;
	return g_canonicalize_filename(found, NULL);
}
