#include "workcopy/lockfiles.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "base/text_array.h"
#include "workcopy/file_times.h"
#include "workcopy/files.h"

#include <stdio.h>

#define KEPT "dependencies"	   /* in the state folder: a folder for each install */
#define INSTALLED "installed-from" /* in the state folder: see was_installed_from_another() */
#define MAX_KEPT 4

static const cJSON *rules(void)
{
	return json_get(embedded_yaml("warm.yaml"), "lockfiles");
}

static bool has_name(const char *path, const char *name)
{
	return text_is(file_name(path), name);
}

/* Returns NULL if there is no plain file. */
static GBytes *read_plain_file(const char *root, const char *path)
{
	g_autofree char *full = g_build_filename(root, path, NULL);
	struct stat st;

	if (lstat(full, &st) != 0 || !S_ISREG(st.st_mode))
		return NULL;
	return file_read(full, G_MAXSSIZE, NULL);
}

/* Returns the text of the group `group` in each match of the regular expression. */
static GPtrArray *find_all(const char *expression, int group, GBytes *content)
{
	g_autoptr(GRegex) pattern =
		g_regex_new(expression, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GMatchInfo) match = NULL;

	if (!content || g_bytes_get_size(content) == 0)
		return found;

	const struct span text = span_of_bytes(content);
	g_regex_match_full(pattern, text.start, (gssize)text.len, 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		g_ptr_array_add(found, g_match_info_fetch(match, group));
	return found;
}

/* Whether it matters in which part of a manifest an entry is, such as that for development. */
enum entry_kinds {
	KINDS_COUNT,
	KINDS_ARE_IGNORED,
};

static void add_entries(GPtrArray *lines, const cJSON *rule, const char *part,
			enum entry_kinds kinds)
{
	g_autoptr(GBytes) content = g_bytes_new_static(part, strlen(part));
	g_autoptr(GPtrArray) entries = find_all(json_string(rule, "entry"), 1, content);
	const int kind_len = kinds == KINDS_COUNT ? (int)strcspn(part, " \t\r\n:=") : 0;

	for (guint i = 0; i < entries->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(entries->pdata[i], " \t\r\n", -1);
		g_autofree char *entry = g_strjoinv("", words);
		g_autofree char *line = g_strdup_printf("%s %.*s", entry, kind_len, part);
		text_array_add_once(lines, line);
	}
}

/*
 * Returns what the file says of dependencies, or NULL if there is no plain file. A manifest gives a
 * line for each, so that its order, spacing and comments do not count.
 */
static GBytes *read_dependencies(const cJSON *rule, const char *root, const char *path,
				 enum entry_kinds kinds)
{
	g_autoptr(GBytes) content = read_plain_file(root, path);

	if (!content || !json_has(rule, "part"))
		return g_steal_pointer(&content);

	g_autoptr(GPtrArray) parts = find_all(json_string(rule, "part"), 0, content);
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < parts->len; i++)
		add_entries(lines, rule, parts->pdata[i], kinds);
	g_ptr_array_sort(lines, text_order);
	g_ptr_array_add(lines, NULL);

	char *text = g_strjoinv("\n", (char **)lines->pdata);
	return g_bytes_new_take(text, strlen(text));
}

/* Returns NULL if there is no plain file. */
static char *hash_file(const cJSON *rule, const char *root, const char *path)
{
	g_autoptr(GBytes) content = read_dependencies(rule, root, path, KINDS_COUNT);

	if (!content)
		return NULL;
	return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
}

char *python_package_key(const char *name)
{
	return g_strdelimit(g_ascii_strdown(name, -1), "_.", '-');
}

static GPtrArray *package_names(const cJSON *rule, const char *root, const char *path)
{
	g_autoptr(GBytes) content = read_dependencies(rule, root, path, KINDS_COUNT);
	GPtrArray *names = find_all(json_string(rule, "package"), 1, content);

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *name = names->pdata[i];
		names->pdata[i] = python_package_key(name);
	}
	return names;
}

/* Returns a package that the lockfile names in the checkout and not in `files`, or NULL. */
static char *find_dropped(const cJSON *rule, const char *root, const char *files, const char *path)
{
	if (!json_has(rule, "package"))
		return NULL;

	g_autoptr(GPtrArray) before = package_names(rule, root, path);
	g_autoptr(GPtrArray) after = package_names(rule, files, path);
	for (guint i = 0; i < before->len; i++)
		if (!g_ptr_array_find_with_equal_func(after, before->pdata[i], g_str_equal, NULL))
			return g_strdup(before->pdata[i]);
	return NULL;
}

static char *state_path(const struct workspace *workspace, const char *folder, const char *path,
			const char *detail)
{
	g_autofree char *key = g_strconcat(path, "\n", detail, NULL);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

	return workspace_path(workspace, "%s/%s", folder, name);
}

/* The folders of the checkout that one lockfile is installed into. */
struct installed {
	char *main;	   /* the one beside the lockfile, or NULL for a rule with no folder */
	bool exists;	   /* the checkout has that one, and it is approved */
	guint64 signature; /* of that one */
	char **all;	   /* with those of a workspace's members */
};

static void installed_clear(struct installed *installed)
{
	g_free(installed->main);
	g_strfreev(installed->all);
}
AUTOCLEAR(Installed, installed, installed_clear)

/* A folder further down with a lockfile of its own is no member. */
static bool is_member(const char *root, const char *lockfile, const char *folder)
{
	g_autofree char *top = g_path_get_dirname(lockfile);
	g_autofree char *name = g_path_get_basename(lockfile);
	g_autofree char *parent = g_path_get_dirname(folder);
	g_autofree char *own_lockfile = g_build_filename(root, parent, name, NULL);

	if (!text_is(top, ".") && !file_is_within(folder, top))
		return false;
	return !file_exists(own_lockfile);
}

static struct installed find_installed(const struct survey *survey, const cJSON *rule,
				       const char *path)
{
	const char *name = json_string(rule, "folder");
	const int parent_len = (int)(strlen(path) - strlen(json_string(rule, "file")));
	const bool has_members = text_is(name, "node_modules");
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();
	struct installed installed = { 0 };

	if (name) {
		installed.main = g_strdup_printf("%.*s%s", parent_len, path, name);
		g_strv_builder_add(all, installed.main);
	}
	for (guint i = 0; name && i < survey->paths->len; i++) {
		const char *folder = survey_path(survey, i)->ignored->path;
		if (text_is(folder, installed.main)) {
			installed.exists = true;
			installed.signature = survey_path(survey, i)->signature;
		} else if (has_members && has_name(folder, name) &&
			   is_member(survey->workspace->root, path, folder)) {
			g_strv_builder_add(all, folder);
		}
	}
	installed.all = g_strv_builder_end(all);
	return installed;
}

/*
 * Whenever a folder of packages is new to us, we note which lockfile the checkout has. If the
 * lockfile changes later and the folder does not, the folder is out of date.
 */
static bool was_installed_from_another(const struct workspace *workspace, const char *path,
				       const struct installed *installed, const char *hash)
{
	g_autofree char *file = state_path(workspace, INSTALLED, path, installed->main);
	g_autofree char *noted = file_read_text(file, 256, NULL);
	g_autofree char *start = g_strdup_printf("%" G_GUINT64_FORMAT " ", installed->signature);
	g_autofree char *now = g_strconcat(start, hash, NULL);

	if (noted && g_str_has_prefix(noted, start))
		return !text_is(noted, now);
	file_save(file, span_of(now), FILE_CACHED, NULL);
	return false;
}

static char *command_beside(const char *path, const char *command)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (text_is(folder, "."))
		return g_strdup(command);

	g_autofree char *relative = g_strconcat("./", folder, NULL);
	g_autofree char *quoted = g_shell_quote(relative);
	return g_strdup_printf("cd %s && %s", quoted, command);
}

/* An install runs the scripts of its tree, so another result with that lockfile does not get it. */
static bool was_made_from(const char *kept, const char *tree)
{
	g_autofree char *origin = files_origin(kept);

	return text_is(origin, tree);
}

static void add_if_outdated(GArray *lockfiles, const struct survey *survey, const cJSON *rule,
			    const char *path, const char *files, const char *tree)
{
	const struct workspace *workspace = survey->workspace;
	const bool extends = json_bool(rule, "extends", false);
	g_auto(Installed) installed = find_installed(survey, rule, path);
	g_autofree char *hash = hash_file(rule, files, path);
	g_autofree char *in_checkout = hash_file(rule, workspace->root, path);
	bool outdated = !text_is(hash, in_checkout);

	if (!hash)
		return;
	/* A lockfile further down that was never installed may be an example or a test's input. */
	if (installed.main && !installed.exists && (extends || strchr(path, '/')))
		return;
	if (installed.exists &&
	    was_installed_from_another(workspace, path, &installed, in_checkout))
		outdated = true;

	g_autofree char *kept = state_path(workspace, KEPT, path, hash);
	const bool is_in_checkout = text_is(hash, in_checkout);
	const bool is_kept = is_in_checkout ? file_exists(kept) : was_made_from(kept, tree);
	if (!outdated && (installed.exists || !is_kept))
		return;

	const char *offline = text_or(json_string(rule, "offline"), json_string(rule, "install"));
	const struct lockfile lockfile = {
		.path = g_strdup(path),
		.install = command_beside(path, json_string(rule, "install")),
		.offline = command_beside(path, offline),
		.folders = g_strdupv(installed.all),
		.extends = extends,
		.dropped = find_dropped(rule, workspace->root, files, path),
		.kept = g_steal_pointer(&kept),
		.hash_in_checkout = g_steal_pointer(&in_checkout),
		.is_in_checkout = is_in_checkout,
		.is_kept = is_kept,
	};
	g_array_append_val(lockfiles, lockfile);
}

static void lockfile_clear(void *data)
{
	struct lockfile *lockfile = data;

	g_free(lockfile->path);
	g_free(lockfile->install);
	g_free(lockfile->offline);
	g_strfreev(lockfile->folders);
	g_free(lockfile->dropped);
	g_free(lockfile->kept);
	g_free(lockfile->hash_in_checkout);
}

/* Returns the path of the nearest file with one of `names`, beside `path` or above it, or NULL. */
static char *find_nearest(const cJSON *names, const char *files, const char *path)
{
	g_autofree char *folder = g_strdup(path);
	const cJSON *name;

	while (!text_is(folder, ".")) {
		text_take(&folder, g_path_get_dirname(folder));
		cJSON_ArrayForEach(name, names) {
			g_autofree char *full =
				g_build_filename(files, folder, name->valuestring, NULL);
			if (!file_exists(full))
				continue;
			if (text_is(folder, "."))
				return g_strdup(name->valuestring);
			return g_build_filename(folder, name->valuestring, NULL);
		}
	}
	return NULL;
}

/* A manifest is installed from only where no other file says what to install. */
static bool is_overruled(const cJSON *rule, const char *files, const char *path)
{
	g_autofree char *lockfile = find_nearest(json_get(rule, "lockedBy"), files, path);
	g_autofree char *other = find_nearest(json_get(rule, "unless"), files, path);

	return lockfile || other;
}

GArray *lockfiles_outdated(const struct survey *survey, const struct sources *sources,
			   const char *files)
{
	GArray *lockfiles = g_array_new(FALSE, FALSE, sizeof(struct lockfile));
	const cJSON *rule;

	g_array_set_clear_func(lockfiles, lockfile_clear);
	cJSON_ArrayForEach(rule, rules()) {
		const char *name = json_string(rule, "file");
		for (const char *path = NULL; git_next(sources->paths, &path);)
			if (has_name(path, name) && !is_overruled(rule, files, path))
				add_if_outdated(lockfiles, survey, rule, path, files,
						sources->tree);
	}
	return lockfiles;
}

static const cJSON *rule_for(const char *path)
{
	const cJSON *rule;

	cJSON_ArrayForEach(rule, rules())
		if (has_name(path, json_string(rule, "file")))
			return rule;
	return NULL;
}

bool lockfile_is_at(const char *path)
{
	return rule_for(path) != NULL;
}

const char *lockfiles_find_changed(const struct sources *sources)
{
	GHashTableIter iter;
	void *path;

	g_hash_table_iter_init(&iter, sources->changed);
	while (g_hash_table_iter_next(&iter, &path, NULL))
		if (lockfile_is_at(path) && !json_has(rule_for(path), "part"))
			return path;
	return NULL;
}

/* A lockfile further up names the folders of its members. Any other manifest may be an example. */
static bool is_locked_by(const cJSON *rule, const char *files, const char *manifest,
			 const char *lockfile)
{
	g_autofree char *top = g_path_get_dirname(lockfile);
	g_autofree char *folder = g_path_get_dirname(manifest);

	if (text_is(top, folder))
		return true;

	const char *member = text_is(top, ".") ? folder : folder + strlen(top) + 1;
	if (json_bool(rule, "membersByName", false))
		member = file_name(member);

	g_autofree char *expression = g_regex_escape_string(member, -1);
	g_autoptr(GBytes) content = read_plain_file(files, lockfile);
	g_autoptr(GPtrArray) mentions = find_all(expression, 0, content);
	return mentions->len > 0;
}

static bool changes_dependencies(const cJSON *rule, const char *root, const char *files,
				 const char *path, const char *lockfile)
{
	const bool lacks_kinds = has_name(lockfile, json_string(rule, "withoutKinds"));
	const enum entry_kinds kinds = lacks_kinds ? KINDS_ARE_IGNORED : KINDS_COUNT;
	g_autoptr(GBytes) before = read_dependencies(rule, root, path, kinds);
	g_autoptr(GBytes) after = read_dependencies(rule, files, path, kinds);

	return before && after && !g_bytes_equal(before, after);
}

/* A setup command may have written a lockfile that is no part of the project. */
static bool is_in_tree(const struct sources *sources, const char *file)
{
	for (const char *path = NULL; git_next(sources->paths, &path);)
		if (text_is(path, file))
			return true;
	return false;
}

static char *find_stale_lockfile(const cJSON *rule, const struct sources *sources, const char *root,
				 const char *files, const char *manifest)
{
	if (!has_name(manifest, json_string(rule, "file")))
		return NULL;

	g_autofree char *lockfile = find_nearest(json_get(rule, "lockedBy"), files, manifest);
	if (!lockfile || g_hash_table_contains(sources->changed, lockfile) ||
	    !changes_dependencies(rule, root, files, manifest, lockfile) ||
	    !is_locked_by(rule, files, manifest, lockfile) || !is_in_tree(sources, lockfile))
		return NULL;
	return g_steal_pointer(&lockfile);
}

char *lockfiles_find_stale(const struct sources *sources, const char *root, const char *files,
			   const char **manifest)
{
	const cJSON *rule;
	GHashTableIter iter;
	void *path;

	g_hash_table_iter_init(&iter, sources->changed);
	while (g_hash_table_iter_next(&iter, &path, NULL)) {
		cJSON_ArrayForEach(rule, json_get(embedded_yaml("warm.yaml"), "manifests")) {
			char *lockfile = find_stale_lockfile(rule, sources, root, files, path);
			if (!lockfile)
				continue;
			*manifest = path;
			return lockfile;
		}
	}
	return NULL;
}

/*
 * Copies `from`/`path` to `to`/`path`, if it exists. The caches of two installs may hold the same
 * files, which Go makes read-only, so a file that is already there is left alone.
 */
static bool copy_below(const char *from, const char *to, const char *path)
{
	const char *const argv[] = { "cp",	  "-a", "--update", "--reflink=auto",
				     "--parents", "-t", to,	    "--",
				     path,	  NULL };
	g_autofree char *source = g_build_filename(from, path, NULL);
	g_autofree char *real_source = file_real_path(source);
	g_autofree char *real_from = file_real_path(from);
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;

	if (!file_exists(source))
		return true;
	/* An install runs the project's scripts, which may have left a symlink on the way. */
	if (!file_is_within(real_source, real_from) || !file_make_folder(to, 0700, NULL))
		return false;
	if (!process_run(&(struct command){ .argv = argv, .dir = from, .errors = errors }, &exit,
			 NULL))
		return false;
	return exit.status == 0;
}

static void remove_oldest(const char *folder)
{
	g_auto(GStrv) names = file_list(folder);
	g_autofree char *oldest = NULL;
	gint64 oldest_time = G_MAXINT64;
	struct stat st;

	if (g_strv_length(names) <= MAX_KEPT)
		return;
	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (lstat(path, &st) != 0 || time_changed(&st) >= oldest_time)
			continue;
		oldest_time = time_changed(&st);
		text_take(&oldest, g_steal_pointer(&path));
	}
	if (oldest)
		file_remove_tree(oldest);
}

static bool copy_install(const struct lockfile *lockfile, const char *path, const char *draft)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *draft_files = files_part(draft, COPY_PART_FILES);

	for (char **folder = lockfile->folders; *folder; folder++)
		if (!copy_below(files, draft_files, *folder))
			return false;
	return copy_below(path, draft, COPY_PART_CACHES "/upper");
}

/* It is put together beside the copy's files and then renamed, so that it is whole or absent. */
void lockfile_keep(const struct lockfile *lockfile, const char *path, const char *tree)
{
	g_autofree char *draft = files_part(path, "install");
	g_autofree char *folder = g_path_get_dirname(lockfile->kept);

	if (files_mark_made(draft, tree, NULL) && file_make_folder(folder, 0700, NULL) &&
	    copy_install(lockfile, path, draft)) {
		/* A later round replaces an earlier one. What has landed may be in use. */
		if (!lockfile->is_in_checkout)
			file_remove_tree(lockfile->kept);
		rename(draft, lockfile->kept);
		remove_oldest(folder);
	}
	file_remove_tree(draft);
}

bool lockfile_restore_caches(const struct lockfile *lockfile, const char *path)
{
	return copy_below(lockfile->kept, path, COPY_PART_CACHES "/upper");
}

bool lockfile_restore_checkouts_caches(const struct lockfile *lockfile,
				       const struct workspace *workspace, const char *path)
{
	const char *hash = lockfile->hash_in_checkout;

	if (!hash)
		return false;

	g_autofree char *kept = state_path(workspace, KEPT, lockfile->path, hash);
	return file_exists(kept) && copy_below(kept, path, COPY_PART_CACHES "/upper");
}

bool lockfiles_any_kept(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, KEPT);

	return file_exists(folder);
}

/* `pattern` is a path from the workspace, or starts with a variable. */
static bool exists_expanded(const char *root, const char *pattern)
{
	const size_t first_len = strcspn(pattern, "/");
	g_autofree char *first = g_strndup(pattern, first_len);
	const char *start = *first == '$' ? g_getenv(first + 1) : first;

	if (text_empty(start))
		return false;

	g_autofree char *joined = g_strconcat(start, pattern + first_len, NULL);
	g_autofree char *path = file_expand(joined, root);
	/* A symlink in the workspace leads to packages that a copy cannot see. */
	if (*first != '$' && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return false;
	return file_exists(path);
}

static bool needs_install(const char *root, const cJSON *rule)
{
	const cJSON *pattern;

	if (!json_has(rule, "installed") || !exists_expanded(root, json_string(rule, "file")))
		return false;
	cJSON_ArrayForEach(pattern, json_get(rule, "installed"))
		if (exists_expanded(root, pattern->valuestring))
			return false;
	return true;
}

char *lockfiles_propose_setup(const char *root)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const cJSON *rule;

	cJSON_ArrayForEach(rule, rules())
		if (needs_install(root, rule))
			g_strv_builder_add(builder, json_string(rule, "install"));

	g_auto(GStrv) commands = g_strv_builder_end(builder);
	if (!*commands)
		return NULL;
	return g_strjoinv(" && ", commands);
}
