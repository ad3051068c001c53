#include "workcopy/hazards/mentions.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/ignored_paths.h"

#include <fcntl.h>

#define MAX_TEXT_BYTES ((size_t)1 << 20)
#define MAX_HELPERS 200 /* that are followed from one list of files */

#define IMPORT_LINE                                                                                \
	"^[ \\t]*(?:#[ \\t]*include|import|from|use|mod|source|require\\w*|\\.)[ \\t(].*|"         \
	"^.*(?:\\brequire\\(|\\bimport\\(|\\bfrom ['\"]).*"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

static void split_text_free(void *data)
{
	struct split_text *text = data;

	g_free(text->imports);
	g_free(text->rest);
	g_free(text);
}

char *mentions_read(const char *folder, const char *path)
{
	autofd int top = file_open_folder(folder);
	autofd int fd = file_open_beneath(top, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	g_autoptr(GBytes) bytes = fd < 0 ? NULL : file_read_fd(fd, path, MAX_TEXT_BYTES, NULL);

	return g_strdup(bytes ? span_of_bytes(bytes).start : "");
}

const struct split_text *mentions_text(const struct mentions *mentions, const char *folder,
				       const char *path)
{
	g_autofree char *full = g_build_filename(folder, path, NULL);
	struct split_text *text = g_hash_table_lookup(mentions->texts, full);

	if (text)
		return text;

	g_autofree char *whole = mentions_read(folder, path);
	g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
	GString *imports = g_string_new(NULL), *rest = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		GString *part =
			g_regex_match(mentions->import_line, *line, 0, NULL) ? imports : rest;
		g_string_append_printf(part, "%s\n", *line);
	}
	text = g_new(struct split_text, 1);
	*text = (struct split_text){ g_string_free(imports, FALSE), g_string_free(rest, FALSE) };
	g_hash_table_insert(mentions->texts, g_steal_pointer(&full), text);
	return text;
}

static bool is_name_character(char character)
{
	return character && strchr(NAME_CHARACTERS, character);
}

bool text_mentions(const char *text, const char *name)
{
	if (!*name)
		return false;
	for (const char *at = text; (at = strstr(at, name)); at++)
		if ((at == text || !is_name_character(at[-1])) &&
		    !is_name_character(at[strlen(name)]))
			return true;
	return false;
}

/* This takes `key`. */
static void add_to_index(GHashTable *index, char *key, const char *path)
{
	GPtrArray *paths = g_hash_table_lookup(index, key);

	if (paths) {
		g_free(key);
	} else {
		paths = g_ptr_array_new();
		g_hash_table_insert(index, key, paths);
	}
	g_ptr_array_add(paths, (char *)path);
}

/* Adds the tree's files that `text` has a word for in `index`. Words consist of `characters`. */
static void add_named(GPtrArray *found, GHashTable *index, const char *text, const char *characters)
{
	g_autofree char *spaced = g_strcanon(g_strdup(text), characters, ' ');
	g_auto(GStrv) words = text_split(spaced, " ");

	for (char **word = words; *word; word++) {
		const GPtrArray *paths = g_hash_table_lookup(index, *word);
		for (guint i = 0; paths && i < paths->len; i++)
			if (!g_ptr_array_find_with_equal_func(found, paths->pdata[i], g_str_equal,
							      NULL))
				g_ptr_array_add(found, paths->pdata[i]);
	}
}

void mentions_add_named(const struct mentions *mentions, GPtrArray *paths, const char *text)
{
	add_named(paths, mentions->by_name, text, NAME_CHARACTERS ".");
}

void mentions_add_helpers(const struct mentions *mentions, GPtrArray *paths, const char *skipped)
{
	for (guint i = 0; i < MIN(paths->len, MAX_HELPERS); i++) {
		const char *path = paths->pdata[i];
		if (ignored_name_is("buildFiles", path) || ignored_name_is("neverGenerators", path))
			continue;
		if (skipped && ignored_name_is(skipped, path))
			continue;
		const struct split_text *text = mentions_text(mentions, mentions->root, path);
		add_named(paths, mentions->by_stem, text->imports, NAME_CHARACTERS);
		mentions_add_named(mentions, paths, text->rest);
	}
}

GString *mentions_search(const struct shadow_repo *repo, const GString *lines)
{
	const char *root = repo->workspace->root;
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	int status;
	const struct git git = {
		root, repo->dir, root, index, .input = span_of_string(lines), .status = &status
	};
	g_autoptr(GString) found =
		git_run(&git, NULL, "grep", "-z", "-l", "-I", "-F", "-f", "-", NULL);

	/* The status is 1 if no file holds any. */
	if (!found || status > 1)
		return NULL;
	return g_steal_pointer(&found);
}

struct mentions mentions_index(const struct sources *sources)
{
	const GDestroyNotify free_paths = (GDestroyNotify)g_ptr_array_unref;
	const struct mentions mentions = {
		.root = sources->repo->workspace->root,
		.import_line = g_regex_new(IMPORT_LINE, G_REGEX_RAW, 0, NULL),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths),
		.by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths),
		.texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, split_text_free),
	};

	for (const char *path = NULL; git_next(sources->paths, &path);) {
		add_to_index(mentions.by_name, g_strdup(file_name(path)), path);
		add_to_index(mentions.by_stem, file_stem(path), path);
	}
	return mentions;
}

void mentions_clear(struct mentions *mentions)
{
	g_regex_unref(mentions->import_line);
	g_hash_table_unref(mentions->by_name);
	g_hash_table_unref(mentions->by_stem);
	g_hash_table_unref(mentions->texts);
}
