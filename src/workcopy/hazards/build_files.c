#include "workcopy/hazards/build_files.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/ignored_paths.h"

#include <fnmatch.h>

#define MAX_MAKEFILE_BYTES ((size_t)4 << 20)

/* The words after an include, after a compiler's -include, or inside $(shell ...) or $(file ...).
 */
#define READING                                                                                    \
	"^[ \\t]*(?:-|s)?include[ \\t]+(.*)|[ \\t=]-include[ \\t]+(\\S+)|"                         \
	"\\$[({](?:shell|file)[ \\t]([^)}\\n]*)"
#define VARIABLE "\\$[({][^)}]*[)}]"

struct build_files {
	GHashTable *names;   /* of the files that makefiles read, without their folders */
	GPtrArray *patterns; /* the same, where a name has a wildcard or a variable */
};

static void add_name(struct build_files *files, const char *word)
{
	g_autofree char *name = g_path_get_basename(word);

	if (!strchr(name, '*'))
		g_hash_table_add(files->names, g_steal_pointer(&name));
	else if (name[strspn(name, "*.")] && !ignored_name_is("compiledSources", name))
		g_ptr_array_add(files->patterns, g_steal_pointer(&name));
}

static void read_makefile(struct build_files *files, const char *root, const char *path)
{
	g_autofree char *full = g_build_filename(root, path, NULL);
	g_autoptr(GBytes) text = file_read(full, MAX_MAKEFILE_BYTES, NULL);
	g_autoptr(GRegex) reading = g_regex_new(READING, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) variable = g_regex_new(VARIABLE, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!text)
		return;
	g_regex_match(reading, span_of_bytes(text).start, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *found =
			g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
		g_autofree char *plain =
			g_regex_replace_literal(variable, found, -1, 0, "*", 0, NULL);
		g_auto(GStrv) words = text_split(plain, " \t\r<|;'\"()");
		for (char **word = words; *word; word++)
			add_name(files, *word);
	}
}

static bool is_read_by_makefile(const struct build_files *files, const char *path)
{
	const char *name = file_name(path);

	for (guint i = 0; i < files->patterns->len; i++)
		if (fnmatch(files->patterns->pdata[i], name, 0) == 0)
			return true;
	return g_hash_table_contains(files->names, name);
}

struct build_files *build_files_find(const char *root, const struct sources *sources)
{
	struct build_files *files = g_new(struct build_files, 1);
	g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
	guint read_before;

	files->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	files->patterns = g_ptr_array_new_with_free_func(g_free);
	/* An included file may include others. */
	do {
		read_before = g_hash_table_size(read);
		for (const char *path = NULL; git_next(sources->paths, &path);) {
			const bool is_makefile = ignored_name_is("makefiles", path) ||
						 is_read_by_makefile(files, path);
			if (is_makefile && g_hash_table_add(read, (char *)path))
				read_makefile(files, root, path);
		}
	} while (g_hash_table_size(read) > read_before);
	return files;
}

void build_files_free(struct build_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->names);
	g_ptr_array_unref(files->patterns);
	g_free(files);
}

bool build_files_have(const struct build_files *files, const char *path)
{
	return ignored_name_is("buildFiles", path) || is_read_by_makefile(files, path);
}
