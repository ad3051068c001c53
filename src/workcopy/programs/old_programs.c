#include "workcopy/programs/old_programs.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "workcopy/copy_private.h"
#include "workcopy/file_times.h"
#include "workcopy/hazards/file_roles.h"
#include "workcopy/sources.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <unistd.h>

/* In the table, these stand for the extension of a program that has none. */
#define BINARY "(binary)"
#define SCRIPT "(script)"

struct changed_source {
	const char *path;
	const cJSON *row;
	bool is_test;
	gint64 changed_at;
};

struct program_search {
	const struct copy *copy;
	char *const *checks;
	const GArray *sources; /* of struct changed_source */
	GArray *found;
};

static const char *extension_of(const char *path)
{
	const char *dot = strrchr(file_name(path), '.');

	return dot ? dot + 1 : NULL;
}

static bool row_lists(const cJSON *row, const char *key, const char *extension)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(row, key))
		if (text_is(item->valuestring, extension))
			return true;
	return false;
}

static const cJSON *find_row(const char *key, const char *extension)
{
	const cJSON *row;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("warm.yaml"), "programs"))
		if (row_lists(row, key, extension))
			return row;
	return NULL;
}

/* Returns where the file is that commands see at `path`. The caller frees. */
static char *locate(const struct copy *copy, const char *path)
{
	if (copy_layer_at(copy, path))
		return build_state_locate(copy->build_state, path);
	return g_build_filename(copy->dir->files, path, NULL);
}

static bool stat_plain_file(const struct copy *copy, const char *path, struct stat *st)
{
	g_autofree char *full = locate(copy, path);

	return lstat(full, st) == 0 && S_ISREG(st->st_mode);
}

/* The result borrows the paths. */
static GArray *list_sources(const struct copy *copy, GHashTable *changed)
{
	GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct changed_source));
	GHashTableIter iter;
	void *path;
	struct stat st;

	g_hash_table_iter_init(&iter, changed);
	while (g_hash_table_iter_next(&iter, &path, NULL)) {
		const cJSON *row = find_row("sources", extension_of(path));
		if (!row || !stat_plain_file(copy, path, &st))
			continue;
		const enum file_role role = file_rule_for(path)->role;
		const struct changed_source source = { path, row,
						       .is_test = role != FILE_IS_CODE &&
								  role != FILE_IS_MIXED,
						       .changed_at = time_modified(&st) };
		g_array_append_val(sources, source);
	}
	return sources;
}

/* Returns NULL for a file that is no program. */
static const char *kind_of(const FTSENT *entry)
{
	const char *extension = extension_of(entry->fts_name);
	char start[SELFMAG];

	if (find_row("outputs", extension))
		return extension;
	if (!(entry->fts_statp->st_mode & S_IXUSR))
		return NULL;

	autofd int fd = open(entry->fts_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (file_read_all(fd, start, SELFMAG) && memcmp(start, ELFMAG, SELFMAG) == 0)
		return BINARY;
	return extension ? NULL : SCRIPT;
}

static bool is_path_character(char character)
{
	return g_ascii_isalnum(character) || (character && strchr("._-", character));
}

static bool is_named(const char *path, char *const *checks)
{
	for (; *checks; checks++)
		for (const char *at = *checks; (at = strstr(at, path)); at++)
			if ((at == *checks || !is_path_character(at[-1])) &&
			    !is_path_character(at[strlen(path)]))
				return true;
	return false;
}

/* For web/dist/js/app.js this is "web/". It is NULL unless a folder of programs holds the path. */
static char *package_of(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
		if (ignored_name_is("programFolders", folder))
			return g_strndup(folder, (size_t)(file_name(folder) - folder));
	}
	return NULL;
}

static bool have_same_stem(const char *one, const char *other)
{
	const size_t length = strcspn(file_name(one), ".");

	return length == strcspn(file_name(other), ".") &&
	       strncmp(file_name(one), file_name(other), length) == 0;
}

static bool are_side_by_side(const char *one, const char *other)
{
	const ptrdiff_t length = file_name(one) - one;

	return length == file_name(other) - other && strncmp(one, other, (size_t)length) == 0;
}

/*
 * An ignored script elsewhere, such as a generated client, is more likely an input of the code
 * than made from it. A test goes only into the program of its own name.
 */
static bool may_go_into(const struct changed_source *source, const struct old_program *program,
			const char *package)
{
	const bool same_stem = have_same_stem(source->path, program->path);

	if (program->made_at > source->changed_at || (source->is_test && !same_stem))
		return false;
	if (program->is_named || json_bool(source->row, "anywhere", false))
		return true;
	if (package && g_str_has_prefix(source->path, package))
		return true;
	return same_stem && are_side_by_side(source->path, program->path);
}

static void consider(const struct program_search *search, const FTSENT *entry, const char *path)
{
	const char *kind = kind_of(entry);
	struct stat st;

	if (!kind || ignored_name_is("toolsOfBuild", path))
		return;
	if (!stat_plain_file(search->copy, path, &st))
		return;

	g_autofree char *package = package_of(path);
	struct old_program program = { (char *)path, .is_named = is_named(path, search->checks),
				       .made_at = time_modified(&st) };
	for (guint i = 0; i < search->sources->len; i++) {
		const struct changed_source *source =
			&g_array_index(search->sources, struct changed_source, i);
		if (!row_lists(source->row, "outputs", kind) ||
		    !may_go_into(source, &program, package))
			continue;
		program.path = g_strdup(path);
		program.source = g_strdup(source->path);
		program.language = json_string(source->row, "name");
		g_array_append_val(search->found, program);
		return;
	}
}

static bool is_from_elsewhere(const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	for (char **name = names; *name; name++)
		if (ignored_name_is("downloadFolders", *name))
			return true;
	return false;
}

static void search_path(const struct program_search *search, char *path)
{
	const struct copy *copy = search->copy;
	const char *root =
		copy_layer_at(copy, path) ? copy->pool->workspace->root : copy->dir->files;
	g_autofree char *full = g_build_filename(root, path, NULL);
	const struct ignored_path ignored = { path,
					      .is_folder = g_file_test(full, G_FILE_TEST_IS_DIR) };

	if (ignored_role_of(root, &ignored) != IGNORED_OUTPUT || is_from_elsewhere(path))
		return;

	FTS *fts = fts_open((char *[]){ full, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	if (!fts)
		return;
	for (FTSENT *entry; (entry = fts_read(fts));) {
		const bool is_inner_folder = entry->fts_info == FTS_D && entry->fts_level > 0;
		if (is_inner_folder && ignored_name_is("foldersOfTools", entry->fts_name))
			fts_set(fts, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F)
			consider(search, entry, entry->fts_path + strlen(root) + 1);
	}
	fts_close(fts);
}

/* Returns a new reference to the set of the files that differ from the checkout's, or NULL. */
static GHashTable *find_changed(const struct copy *copy)
{
	if (copy->outputs.changed)
		return g_hash_table_ref(copy->outputs.changed);

	g_autoptr(Sources) sources =
		sources_compare(copy->pool->repo, copy->order.tree, copy->dir->path, NULL);
	return sources ? g_hash_table_ref(sources->changed) : NULL;
}

/* A setup command may build too, and it does so before the change is put in. */
static GHashTable *find_ignored(struct copy *copy)
{
	if (copy->setup.command || copy->setup.copy_ignored)
		return copy_find_ignored(copy, NULL);
	return build_state_paths(copy->dir->path);
}

static void old_program_clear(void *data)
{
	struct old_program *program = data;

	g_free(program->path);
	g_free(program->source);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct old_program *)a)->path, ((const struct old_program *)b)->path);
}

GArray *old_programs_find(struct copy *copy, char *const *checks)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct old_program));
	g_autoptr(GHashTable) changed = find_changed(copy);
	g_autoptr(GArray) sources = changed ? list_sources(copy, changed) : NULL;
	GHashTableIter iter;
	void *path;

	g_array_set_clear_func(found, old_program_clear);
	if (!sources || sources->len == 0)
		return found;

	const struct program_search search = { copy, checks, sources, found };
	g_autoptr(GHashTable) ignored = find_ignored(copy);
	if (!ignored)
		return found;
	g_hash_table_iter_init(&iter, ignored);
	while (g_hash_table_iter_next(&iter, &path, NULL))
		search_path(&search, path);
	g_array_sort(found, by_path);
	return found;
}

bool old_program_hide(const struct copy *copy, const struct old_program *program, GError **err)
{
	g_autofree char *parent = g_path_get_dirname(program->path);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	if (copy_layer_at(copy, program->path)) {
		g_ptr_array_add(paths, program->path);
		return build_state_hide(copy->build_state, paths, err);
	}

	autofd int files = file_open_folder(copy->dir->files);
	autofd int folder = file_open_folder_beneath(files, parent);
	if (folder >= 0 && unlinkat(folder, file_name(program->path), 0) != 0 && errno != ENOENT)
		return fail_errno(err, "cannot remove %s from the copy", program->path);
	return true;
}

bool old_program_was_rebuilt(const struct copy *copy, const struct old_program *program)
{
	struct stat st;

	return stat_plain_file(copy, program->path, &st) && time_modified(&st) != program->made_at;
}

bool old_program_exists(const struct copy *copy, const struct old_program *program)
{
	struct stat st;

	return stat_plain_file(copy, program->path, &st);
}
