#include "workcopy/hazards/generators.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/hazards/mentions.h"

#define HEADER_BYTES 1024 /* in which a generated file may name its origin */

/* A file that names a generated one and has none of these only reads it. */
#define WRITING                                                                                    \
	"write|dump|generat|output|create|['\"]wb?['\"]|[\\s\"']>|\\s-o\\s|\\b(?:cp|mv|tee)\\s"

struct generator_search {
	const struct sources *sources;
	const char *root, *files;
	const struct mentions *mentions;
};

/* What a text would call a generated file. A name that a source has too is not enough. */
static const char *usual_name(const struct generator_search *search, const char *generated)
{
	if (g_hash_table_contains(search->mentions->by_name, file_name(generated)))
		return generated;
	return file_name(generated);
}

static bool may_write(const char *text, const char *name)
{
	return text_mentions(text, name) &&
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
	return text_mentions(targets, name) || may_write(rule + first_line, name);
}

/* A build file speaks of many files, so only the rules or lines about this one count. */
static void add_named_by_build_file(const struct generator_search *search, GPtrArray *makers,
				    const char *path, const char *name)
{
	const bool is_makefile = ignored_name_is("makefiles", path);
	g_auto(GStrv) parts = g_regex_split_simple(
		is_makefile ? "(?<!\\\\)\\n(?!\\t)" : "\\n",
		mentions_text(search->mentions, search->root, path)->rest, G_REGEX_RAW, 0);

	for (char **part = parts; *part; part++)
		if (is_makefile ? rule_makes(*part, name) : may_write(*part, name))
			mentions_add_named(search->mentions, makers, *part);
}

/* Returns the checkout's files that make `generated`, and those that they import or name. */
static GPtrArray *find_makers(const struct generator_search *search, const GString *mentioning,
			      const char *generated)
{
	GPtrArray *makers = g_ptr_array_new();
	const char *name = usual_name(search, generated);
	g_autofree char *content = mentions_read(search->root, generated);
	g_autofree char *header =
		g_ascii_strdown(content, (gssize)MIN(strlen(content), HEADER_BYTES));

	for (const char *path = NULL; git_next(mentioning, &path);) {
		if (ignored_name_is("neverGenerators", path))
			continue;
		if (ignored_name_is("buildFiles", path))
			add_named_by_build_file(search, makers, path, name);
		else if (may_write(mentions_text(search->mentions, search->root, path)->rest, name))
			g_ptr_array_add(makers, (char *)path);
	}
	if (strstr(header, "generated") || strstr(header, "do not edit")) {
		content[strlen(header)] = '\0';
		mentions_add_named(search->mentions, makers, content);
	}
	mentions_add_helpers(search->mentions, makers, NULL);
	return makers;
}

/* The module is the file's stem, or the ignored folder that it is in, unless a source has that
 * name. */
static bool starts_to_import(const struct generator_search *search, const char *changed,
			     const char *module)
{
	if (g_hash_table_contains(search->mentions->by_stem, module))
		return false;
	return text_mentions(mentions_text(search->mentions, search->files, changed)->imports,
			     module) &&
	       !text_mentions(mentions_text(search->mentions, search->root, changed)->imports,
			      module);
}

static bool starts_to_use(const struct generator_search *search, const char *changed,
			  const struct generated_file *generated)
{
	const char *name = usual_name(search, generated->path);
	g_autofree char *stem = file_stem(generated->path);
	g_autofree char *folder = g_path_get_dirname(generated->path);

	if (starts_to_import(search, changed, stem))
		return true;
	if (!generated->is_loose && starts_to_import(search, changed, file_name(folder)))
		return true;
	return text_mentions(mentions_text(search->mentions, search->files, changed)->rest, name) &&
	       !text_mentions(mentions_text(search->mentions, search->root, changed)->rest, name);
}

/* This finds a template, such as version.h.in, and a generator that is told its output's name. */
static bool is_named_as_maker(const char *path, const struct generated_file *generated)
{
	g_autofree char *start = g_strconcat(file_name(generated->path), ".", NULL);

	if (g_str_has_prefix(file_name(path), start))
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
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < generated->len; i++)
		g_string_append_printf(
			names, "%s\n",
			usual_name(search,
				   g_array_index(generated, struct generated_file, i).path));
	return mentions_search(search->sources->repo, names);
}

char *generators_find_suspects(const struct survey *survey, const struct sources *sources,
			       const char *files, GPtrArray *suspects)
{
	char *first_reason = NULL;

	if (survey->generated->len == 0 || g_hash_table_size(sources->changed) == 0)
		return NULL;

	g_auto(Mentions) mentions = mentions_index(sources);
	const struct generator_search search = { sources, mentions.root, files, &mentions };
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
