#include "workcopy/hazards/generators.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>

#define MAX_TEXT_BYTES ((size_t)1 << 20)
#define HEADER_BYTES 1024 /* in which a generated file may name its origin */
#define MAX_HELPERS 200	  /* that are followed from the generators of one file */

#define IMPORT_LINE                                                                                \
	"^[ \\t]*(?:#[ \\t]*include|import|from|use|mod|source|require\\w*|\\.)[ \\t(].*|"         \
	"^.*(?:\\brequire\\(|\\bimport\\(|\\bfrom ['\"]).*"
/* A file that names a generated one and has none of these only reads it. */
#define WRITING                                                                                    \
	"write|dump|generat|output|create|['\"]wb?['\"]|[\\s\"']>|\\s-o\\s|\\b(?:cp|mv|tee)\\s"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

/* A file's text, with the lines that import other files apart. */
struct split_text {
	char *imports, *rest;
};

struct generator_search {
	const struct sources *sources;
	const char *root, *files;
	GRegex *import_line;
	GHashTable *by_name, *by_stem; /* the tree's paths, as a GPtrArray for each */
	GHashTable *texts;	       /* of struct split_text, by full path */
};

static void split_text_free(void *data)
{
	struct split_text *text = data;

	g_free(text->imports);
	g_free(text->rest);
	g_free(text);
}

/* It is empty for a symlink, which a worker may have pointed anywhere, and ends at a NUL. */
static char *read_text(const char *folder, const char *path)
{
	autofd int top = file_open_folder(folder);
	autofd int fd = file_open_beneath(top, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	g_autoptr(GBytes) bytes = fd < 0 ? NULL : file_read_fd(fd, path, MAX_TEXT_BYTES, NULL);

	return g_strdup(bytes ? span_of_bytes(bytes).start : "");
}

static const struct split_text *text_of(const struct generator_search *search, const char *folder,
					const char *path)
{
	g_autofree char *full = g_build_filename(folder, path, NULL);
	struct split_text *text = g_hash_table_lookup(search->texts, full);

	if (text)
		return text;

	g_autofree char *whole = read_text(folder, path);
	g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
	GString *imports = g_string_new(NULL), *rest = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		GString *part = g_regex_match(search->import_line, *line, 0, NULL) ? imports : rest;
		g_string_append_printf(part, "%s\n", *line);
	}
	text = g_new(struct split_text, 1);
	*text = (struct split_text){ g_string_free(imports, FALSE), g_string_free(rest, FALSE) };
	g_hash_table_insert(search->texts, g_steal_pointer(&full), text);
	return text;
}

static const char *name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static char *stem_of(const char *path)
{
	return g_strndup(name_of(path), strcspn(name_of(path), "."));
}

static bool is_name_character(char character)
{
	return character && strchr(NAME_CHARACTERS, character);
}

static bool mentions(const char *text, const char *name)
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

/* What a text would call a generated file. A name that a source has too is not enough. */
static const char *usual_name(const struct generator_search *search, const char *generated)
{
	if (g_hash_table_contains(search->by_name, name_of(generated)))
		return generated;
	return name_of(generated);
}

/* Adds the tree's files that `text` has a word for in `index`. Words consist of `characters`. */
static void add_named(GPtrArray *makers, GHashTable *index, const char *text,
		      const char *characters)
{
	g_autofree char *spaced = g_strcanon(g_strdup(text), characters, ' ');
	g_auto(GStrv) words = text_split(spaced, " ");

	for (char **word = words; *word; word++) {
		const GPtrArray *paths = g_hash_table_lookup(index, *word);
		for (guint i = 0; paths && i < paths->len; i++)
			if (!g_ptr_array_find_with_equal_func(makers, paths->pdata[i], g_str_equal,
							      NULL))
				g_ptr_array_add(makers, paths->pdata[i]);
	}
}

static void add_files_named(const struct generator_search *search, GPtrArray *makers,
			    const char *text)
{
	add_named(makers, search->by_name, text, NAME_CHARACTERS ".");
}

static bool may_write(const char *text, const char *name)
{
	return mentions(text, name) &&
	       g_regex_match_simple(WRITING, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A rule that only needs the file, as "a.o: a.c table.h" does, says nothing of what makes it. */
static bool rule_makes(const char *rule, const char *name)
{
	const size_t first_line = strcspn(rule, "\n");
	const size_t colon = strcspn(rule, ":");
	g_autofree char *targets = g_strndup(rule, colon);

	if (colon >= first_line)
		return may_write(rule, name);
	return mentions(targets, name) || may_write(rule + first_line, name);
}

/* A build file speaks of many files, so only the rules or lines about this one count. */
static void add_named_by_build_file(const struct generator_search *search, GPtrArray *makers,
				    const char *path, const char *name)
{
	const bool is_makefile = ignored_name_is("makefiles", path);
	g_auto(GStrv) parts =
		g_regex_split_simple(is_makefile ? "(?<!\\\\)\\n(?!\\t)" : "\\n",
				     text_of(search, search->root, path)->rest, G_REGEX_RAW, 0);

	for (char **part = parts; *part; part++)
		if (is_makefile ? rule_makes(*part, name) : may_write(*part, name))
			add_files_named(search, makers, *part);
}

/* Returns the checkout's files that make `generated`, and those that they import or name. */
static GPtrArray *find_makers(const struct generator_search *search, const GString *mentioning,
			      const char *generated)
{
	GPtrArray *makers = g_ptr_array_new();
	const char *name = usual_name(search, generated);
	g_autofree char *content = read_text(search->root, generated);
	g_autofree char *header =
		g_ascii_strdown(content, (gssize)MIN(strlen(content), HEADER_BYTES));

	for (const char *path = NULL; git_next(mentioning, &path);) {
		if (ignored_name_is("neverGenerators", path))
			continue;
		if (ignored_name_is("buildFiles", path))
			add_named_by_build_file(search, makers, path, name);
		else if (may_write(text_of(search, search->root, path)->rest, name))
			g_ptr_array_add(makers, (char *)path);
	}
	if (strstr(header, "generated") || strstr(header, "do not edit")) {
		content[strlen(header)] = '\0';
		add_files_named(search, makers, content);
	}
	for (guint i = 0; i < MIN(makers->len, MAX_HELPERS); i++) {
		if (ignored_name_is("buildFiles", makers->pdata[i]))
			continue;
		const struct split_text *text = text_of(search, search->root, makers->pdata[i]);
		add_named(makers, search->by_stem, text->imports, NAME_CHARACTERS);
		add_files_named(search, makers, text->rest);
	}
	return makers;
}

/* The module is the file's stem, or the ignored folder that it is in, unless a source has that
 * name. */
static bool starts_to_import(const struct generator_search *search, const char *changed,
			     const char *module)
{
	if (g_hash_table_contains(search->by_stem, module))
		return false;
	return mentions(text_of(search, search->files, changed)->imports, module) &&
	       !mentions(text_of(search, search->root, changed)->imports, module);
}

static bool starts_to_use(const struct generator_search *search, const char *changed,
			  const struct generated_file *generated)
{
	const char *name = usual_name(search, generated->path);
	g_autofree char *stem = stem_of(generated->path);
	g_autofree char *folder = g_path_get_dirname(generated->path);

	if (starts_to_import(search, changed, stem))
		return true;
	if (!generated->is_loose && starts_to_import(search, changed, name_of(folder)))
		return true;
	return mentions(text_of(search, search->files, changed)->rest, name) &&
	       !mentions(text_of(search, search->root, changed)->rest, name);
}

/* This finds a template, such as version.h.in, and a generator that is told its output's name. */
static bool is_named_as_maker(const char *path, const struct generated_file *generated)
{
	g_autofree char *start = g_strconcat(name_of(generated->path), ".", NULL);

	if (g_str_has_prefix(name_of(path), start))
		return true;
	return generated->is_loose && ignored_name_is("generators", path);
}

static char *why_suspect(const struct generator_search *search, const GString *mentioning,
			 const struct generated_file *generated)
{
	g_autoptr(GPtrArray) makers = find_makers(search, mentioning, generated->path);
	GHashTableIter iter;
	void *key;

	g_hash_table_iter_init(&iter, search->sources->changed);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const char *changed = key;
		if (ignored_name_is("neverGenerators", changed))
			continue;
		if (is_named_as_maker(changed, generated) ||
		    g_ptr_array_find_with_equal_func(makers, changed, g_str_equal, NULL))
			return g_strdup_printf("the change alters %s, which may go into making %s",
					       changed, generated->path);
		if (starts_to_use(search, changed, generated))
			return g_strdup_printf("the change makes %s use %s, which git ignores",
					       changed, generated->path);
	}
	return NULL;
}

/* Returns the checkout's files that hold the name of any generated one. */
static GString *find_mentioning(const struct generator_search *search, const GArray *generated)
{
	const struct shadow_repo *repo = search->sources->repo;
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	g_autoptr(GString) names = g_string_new(NULL);
	int status;

	for (guint i = 0; i < generated->len; i++)
		g_string_append_printf(
			names, "%s\n",
			usual_name(search,
				   g_array_index(generated, struct generated_file, i).path));

	const struct git git = {
		search->root,	  repo->dir, search->root, index, .input = span_of_string(names),
		.status = &status
	};
	return git_run(&git, NULL, "grep", "-z", "-l", "-I", "-F", "-f", "-", NULL);
}

static void search_clear(struct generator_search *search)
{
	g_regex_unref(search->import_line);
	g_hash_table_unref(search->by_name);
	g_hash_table_unref(search->by_stem);
	g_hash_table_unref(search->texts);
}
AUTOCLEAR(GeneratorSearch, generator_search, search_clear)

static struct generator_search search_start(const struct sources *sources, const char *files)
{
	const GDestroyNotify free_paths = (GDestroyNotify)g_ptr_array_unref;
	const struct generator_search search = {
		.sources = sources,
		.root = sources->repo->workspace->root,
		.files = files,
		.import_line = g_regex_new(IMPORT_LINE, G_REGEX_RAW, 0, NULL),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths),
		.by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paths),
		.texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, split_text_free),
	};

	for (const char *path = NULL; git_next(sources->paths, &path);) {
		add_to_index(search.by_name, g_strdup(name_of(path)), path);
		add_to_index(search.by_stem, stem_of(path), path);
	}
	return search;
}

char *generators_find_suspects(const struct survey *survey, const struct sources *sources,
			       const char *files, GPtrArray *suspects)
{
	char *first_reason = NULL;

	if (survey->generated->len == 0 || g_hash_table_size(sources->changed) == 0)
		return NULL;

	g_auto(GeneratorSearch) search = search_start(sources, files);
	g_autoptr(GString) found = find_mentioning(&search, survey->generated);
	/* If git cannot search them, all files are read. */
	const GString *mentioning = found ? found : sources->paths;
	for (guint i = 0; i < survey->generated->len; i++) {
		const struct generated_file *file =
			&g_array_index(survey->generated, struct generated_file, i);
		g_autofree char *reason = why_suspect(&search, mentioning, file);
		if (!reason)
			continue;
		g_ptr_array_add(suspects, g_strdup(file->path));
		if (!first_reason)
			first_reason = g_steal_pointer(&reason);
	}
	return first_reason;
}
