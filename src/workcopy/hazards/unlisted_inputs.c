#include "workcopy/hazards/unlisted_inputs.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/hazards/makefiles.h"
#include "workcopy/hazards/mentions.h"

#include <fnmatch.h>

/* These name files or folders without reading them: some commands, and a compiler's search path. */
#define NOT_READING                                                                                \
	"(?:^|[;&|])[ \\t@+-]*(?:echo|printf|mkdir|rm|test)[ \\t][^;&|`()<\\n]*|^[ \\t]*#.*|"      \
	"\\s-(?:I|L|isystem|iquote)[ \\t]*\\S+"

/* How much of a path a word of a makefile has to match. */
enum reach {
	REACH_FILE = 0,
	REACH_FOLDER = FNM_LEADING_DIR,
};

/* A set of words is a GHashTable that owns them. */
struct input_search {
	const struct survey *survey;
	const struct makefiles *makefiles;
	const struct mentions *mentions;
	GRegex *not_reading;
	GHashTable *outputs; /* the set of the ignored paths that hold old outputs */
	GHashTable *listed;  /* by target: the set of the prerequisites in all of its rules */
};

static GHashTable *words_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void add_words(GHashTable *words, char *const *added)
{
	for (; *added; added++)
		g_hash_table_add(words, g_strdup(*added));
}

/* A makefile is run from a folder that we do not know, so any end of the path counts. */
static bool word_matches(const char *word, const char *path, enum reach reach)
{
	for (const char *end = path; end; end = strchr(end, '/')) {
		if (*end == '/')
			end++;
		if (fnmatch(word, end, (int)reach) == 0)
			return true;
	}
	return false;
}

static bool any_word_matches(GHashTable *words, const char *path, enum reach reach)
{
	GHashTableIter iter;
	void *word;

	g_hash_table_iter_init(&iter, words);
	while (g_hash_table_iter_next(&iter, &word, NULL))
		if (word_matches(word, path, reach))
			return true;
	return false;
}

static bool is_within_outputs(const struct input_search *search, const char *path)
{
	g_autofree char *above = g_strdup(path);

	while (!g_hash_table_contains(search->outputs, above)) {
		char *slash = strrchr(above, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

static bool matches_an_output(const struct survey *survey, const char *pattern)
{
	for (guint i = 0; i < survey->paths->len; i++)
		if (word_matches(pattern, survey_path(survey, i)->ignored->path, REACH_FILE))
			return true;
	for (guint i = 0; i < survey->compiled->len; i++)
		if (word_matches(pattern, survey_compiled(survey, i)->path, REACH_FILE))
			return true;
	return false;
}

/* `target` is a path from the workspace, or from the folder of the file `neighbour`. */
static bool is_old_output(const struct input_search *search, const char *neighbour,
			  const char *target)
{
	const int folder_len = (int)(file_name(neighbour) - neighbour);
	g_autofree char *beside = g_strdup_printf("%.*s%s", folder_len, neighbour, target);

	if (is_within_outputs(search, target) || is_within_outputs(search, beside))
		return true;
	return strchr(target, '*') && matches_an_output(search->survey, target);
}

static bool is_phony(const struct input_search *search, const char *target)
{
	GHashTable *phony = g_hash_table_lookup(search->listed, ".PHONY");

	return text_is(target, "FORCE") || (phony && g_hash_table_contains(phony, target));
}

/* Whether make runs the rule for `target` every time. */
static bool is_always_made(const struct input_search *search, const char *target)
{
	GHashTableIter iter;
	void *prerequisite;

	g_hash_table_iter_init(&iter, g_hash_table_lookup(search->listed, target));
	while (g_hash_table_iter_next(&iter, &prerequisite, NULL))
		if (is_phony(search, prerequisite))
			return true;
	return is_phony(search, target);
}

/* Returns a target of the rule that make may take from the checkout as it is, or NULL. */
static const char *find_reused_target(const struct input_search *search,
				      const struct make_rule *rule)
{
	for (char **target = rule->targets; *target; target++)
		if (is_old_output(search, rule->makefile, *target) &&
		    !is_always_made(search, *target))
			return *target;
	return NULL;
}

/* Adds the tree's files that `words` name, since any of them but a C source may be a script. */
static void add_scripts(const struct input_search *search, GPtrArray *scripts, GHashTable *words)
{
	GHashTableIter iter;
	void *word;

	g_hash_table_iter_init(&iter, words);
	while (g_hash_table_iter_next(&iter, &word, NULL)) {
		const GPtrArray *named =
			g_hash_table_lookup(search->mentions->by_name, file_name(word));
		if (!named || ignored_name_is("cSources", word))
			continue;
		for (guint i = 0; i < named->len; i++)
			if (word_matches(word, named->pdata[i], REACH_FILE))
				g_ptr_array_add(scripts, named->pdata[i]);
	}
}

/* Returns the set of the words for what the recipe may read, without those that are `listed`. */
static GHashTable *find_read(const struct input_search *search, const struct make_rule *rule,
			     GHashTable *listed)
{
	g_autofree char *recipe = makefiles_expand(search->makefiles, rule->recipe);
	g_autofree char *reading =
		g_regex_replace_literal(search->not_reading, recipe, -1, 0, " ", 0, NULL);
	g_auto(GStrv) words = makefile_words(reading);
	g_autoptr(GPtrArray) scripts = g_ptr_array_new();
	GHashTable *read = words_new();
	GHashTableIter iter;
	void *word;

	add_words(read, words);
	add_scripts(search, scripts, read);
	add_scripts(search, scripts, listed);
	mentions_add_helpers(search->mentions, scripts, "cSources");
	for (guint i = 0; i < scripts->len; i++)
		g_hash_table_add(read, g_strdup(scripts->pdata[i]));
	g_hash_table_iter_init(&iter, listed);
	while (g_hash_table_iter_next(&iter, &word, NULL))
		g_hash_table_remove(read, word);
	for (char **target = rule->targets; *target; target++)
		g_hash_table_remove(read, *target);
	return read;
}

static const char *find_unlisted_in_rule(const struct input_search *search,
					 const struct make_rule *rule, const GPtrArray *paths)
{
	const bool has_recipe = strpbrk(rule->recipe, ";\t");
	const char *target = has_recipe ? find_reused_target(search, rule) : NULL;

	if (!target)
		return NULL;

	GHashTable *listed = g_hash_table_lookup(search->listed, target);
	g_autoptr(GHashTable) read = find_read(search, rule, listed);
	for (guint i = 0; i < paths->len; i++)
		if (any_word_matches(read, paths->pdata[i], REACH_FOLDER) &&
		    !any_word_matches(listed, paths->pdata[i], REACH_FILE))
			return paths->pdata[i];
	return NULL;
}

/* A project may have sources that its usual build leaves out, such as one that includes all. */
static bool may_have_been_compiled(const struct input_search *search, const char *path)
{
	g_autofree char *stem = file_stem(path);
	g_autofree char *object = g_strconcat(stem, ".*", NULL);
	GHashTableIter iter;
	void *target, *listed;

	if (ignored_name_is("headers", path) || matches_an_output(search->survey, stem) ||
	    matches_an_output(search->survey, object))
		return true;
	g_hash_table_iter_init(&iter, search->listed);
	while (g_hash_table_iter_next(&iter, &target, &listed))
		if (!strchr(target, '*') && any_word_matches(listed, path, REACH_FILE) &&
		    is_old_output(search, path, target))
			return true;
	return false;
}

/* A compiler lists what is included, but not what a program opens while the build runs it. */
static bool may_be_missed_by_compiler(const struct survey *survey, const char *path)
{
	if (!ignored_name_is("cSources", path))
		return true;
	return !survey->has_dependency_files && !survey->was_configured;
}

static const char *find_quoted_in(const struct survey *survey, const char *source,
				  const GPtrArray *paths)
{
	g_autofree char *text = mentions_read(survey->workspace->root, source);

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autofree char *quoted = g_strconcat(file_name(path), "\"", NULL);
		g_autofree char *bracketed = g_strconcat(file_name(path), ">", NULL);
		if (text_is(path, source))
			continue;
		if (text_mentions(text, quoted) || text_mentions(text, bracketed))
			return path;
	}
	return NULL;
}

static const char *find_quoted_by_a_source(const struct input_search *search,
					   const struct sources *sources, const GPtrArray *paths)
{
	const struct survey *survey = search->survey;
	g_autoptr(GPtrArray) missed = g_ptr_array_new();
	g_autoptr(GString) endings = g_string_new(NULL);
	const char *quoted = NULL;

	for (guint i = 0; i < paths->len; i++) {
		const char *name = file_name(paths->pdata[i]);
		/* A program's messages often hold its own name. */
		if (is_within_outputs(search, paths->pdata[i]) &&
		    !ignored_name_is("cSources", name))
			continue;
		if (!may_be_missed_by_compiler(survey, name))
			continue;
		g_ptr_array_add(missed, paths->pdata[i]);
		g_string_append_printf(endings, "%s\"\n%s>\n", name, name);
	}
	if (missed->len == 0 || survey->compiled->len == 0)
		return NULL;

	g_autoptr(GString) found = mentions_search(sources->repo, endings);
	/* If git cannot search them, all files are read. */
	const GString *quoting = found ? found : sources->paths;
	for (const char *path = NULL; !quoted && git_next(quoting, &path);)
		if (ignored_name_is("cSources", path) && may_have_been_compiled(search, path))
			quoted = find_quoted_in(survey, path, missed);
	return quoted;
}

/* The changed files, and the old outputs that make builds again because of them. */
struct changes {
	GPtrArray *paths;   /* it owns them */
	GHashTable *causes; /* by path: the changed file that it comes from */
};

static void changes_clear(struct changes *changes)
{
	g_hash_table_unref(changes->causes);
	g_ptr_array_unref(changes->paths);
}
AUTOCLEAR(Changes, changes, changes_clear)

static void add_change(const struct changes *changes, const char *path, const char *cause)
{
	if (g_hash_table_contains(changes->causes, path))
		return;

	char *own = g_strdup(path);
	g_ptr_array_add(changes->paths, own);
	g_hash_table_insert(changes->causes, own, (char *)cause);
}

/* `target` is made from `path`, by a rule in the folder of `neighbour`. It may be a pattern. */
static void add_rebuilt(const struct input_search *search, const struct changes *changes,
			const char *neighbour, const char *target, const char *path)
{
	g_autofree char *stem = file_stem(path);
	g_autoptr(GString) output = g_string_new(target);

	g_string_replace(output, "*", stem, 1);
	if (!is_within_outputs(search, output->str))
		g_string_prepend_len(output, neighbour, file_name(neighbour) - neighbour);
	if (is_within_outputs(search, output->str))
		add_change(changes, output->str, g_hash_table_lookup(changes->causes, path));
}

/* A bare name in one folder's Makefile does not mean the file of that name in another folder. */
static bool is_prerequisite(const struct make_rule *rule, const char *path)
{
	const size_t folder_len = (size_t)(file_name(rule->makefile) - rule->makefile);
	const bool is_near = !g_str_has_suffix(rule->makefile, "akefile") ||
			     strncmp(path, rule->makefile, folder_len) == 0;

	for (char **word = rule->prerequisites; *word; word++)
		if ((is_near || strchr(*word, '/')) && word_matches(*word, path, REACH_FILE))
			return true;
	return false;
}

static struct changes follow_changes(const struct input_search *search, const GPtrArray *changed)
{
	const struct changes changes = { g_ptr_array_new_with_free_func(g_free),
					 g_hash_table_new(g_str_hash, g_str_equal) };

	for (guint i = 0; i < changed->len; i++)
		add_change(&changes, changed->pdata[i], changed->pdata[i]);
	for (guint i = 0; i < changes.paths->len; i++) {
		const char *path = changes.paths->pdata[i];
		/* make has this rule built in. */
		if (ignored_name_is("cSources", path))
			add_rebuilt(search, &changes, path, "*.o", path);
		for (guint j = 0; j < search->makefiles->rules->len; j++) {
			const struct make_rule *rule = makefiles_rule(search->makefiles, j);
			if (!is_prerequisite(rule, path))
				continue;
			for (char **target = rule->targets; *target; target++)
				add_rebuilt(search, &changes, rule->makefile, *target, path);
		}
	}
	return changes;
}

static const char *find_unlisted(const struct input_search *search, const struct sources *sources,
				 const GPtrArray *paths)
{
	for (guint i = 0; i < search->makefiles->rules->len; i++) {
		const char *unlisted =
			find_unlisted_in_rule(search, makefiles_rule(search->makefiles, i), paths);
		if (unlisted)
			return unlisted;
	}
	return find_quoted_by_a_source(search, sources, paths);
}

static GHashTable *collect_outputs(const struct survey *survey)
{
	GHashTable *outputs = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < survey->paths->len; i++) {
		const struct ignored_path *ignored = survey_path(survey, i)->ignored;
		if (ignored->role == IGNORED_OUTPUT)
			g_hash_table_add(outputs, ignored->path);
	}
	return outputs;
}

static GHashTable *collect_prerequisites(const struct makefiles *makefiles)
{
	GHashTable *listed = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						   (GDestroyNotify)g_hash_table_unref);

	for (guint i = 0; i < makefiles->rules->len; i++) {
		const struct make_rule *rule = makefiles_rule(makefiles, i);
		for (char **target = rule->targets; *target; target++) {
			if (!g_hash_table_contains(listed, *target))
				g_hash_table_insert(listed, *target, words_new());
			add_words(g_hash_table_lookup(listed, *target), rule->prerequisites);
		}
	}
	return listed;
}

const char *unlisted_inputs_find(const struct survey *survey, const struct sources *sources,
				 const GPtrArray *paths)
{
	g_autoptr(GPtrArray) makefile_paths = g_ptr_array_new();

	if (paths->len == 0)
		return NULL;
	for (const char *path = NULL; git_next(sources->paths, &path);)
		if (ignored_name_is("makefiles", path))
			g_ptr_array_add(makefile_paths, (char *)path);
	if (makefile_paths->len == 0)
		return NULL;

	g_auto(Makefiles) makefiles = makefiles_read(survey->workspace->root, makefile_paths);
	g_auto(Mentions) mentions = mentions_index(sources);
	g_autoptr(GRegex) not_reading =
		g_regex_new(NOT_READING, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) outputs = collect_outputs(survey);
	g_autoptr(GHashTable) listed = collect_prerequisites(&makefiles);
	const struct input_search search = { survey,	  &makefiles, &mentions,
					     not_reading, outputs,    listed };
	g_auto(Changes) changes = follow_changes(&search, paths);
	const char *unlisted = find_unlisted(&search, sources, changes.paths);

	return unlisted ? g_hash_table_lookup(changes.causes, unlisted) : NULL;
}
