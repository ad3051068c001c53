#include "review/python_imports.h"

#include "base/embedded.h"
#include "base/text.h"
#include "workcopy/lockfiles.h"

/* These only find candidates. Python's own parser then tells which of them are real imports. */
#define IMPORT "^[ \t]*(import[ \t][^#;]+|from[ \t]+[A-Za-z0-9_.]+[ \t]+import)"
#define MODULE_IN_IMPORT "(?:^\\s*(?:import|from)\\s|,)\\s*([A-Za-z_]\\w*)"
#define PACKAGE_WORD "[A-Za-z0-9][A-Za-z0-9_.-]*"
#define PROVIDERS "provided by " /* starts each line of the command `findProviders` */

static const cJSON *settings(void)
{
	return json_get(embedded_yaml("checks.yaml"), "python");
}

/* Returns the sources that the change adds or alters as words of the shell, each after a space. */
static GString *quote_changed_sources(const struct file_changes *files)
{
	GString *words = g_string_new(NULL);

	for (guint i = 0; files && i < files->count; i++) {
		const struct file_change *change = &files->items[i];
		if (change->kind == FILE_DELETED || !g_str_has_suffix(change->path, ".py"))
			continue;
		g_autofree char *word = g_shell_quote(change->path);
		g_string_append_printf(words, " %s", word);
	}
	return words;
}

/* Returns all matches in the files of `tree` that the setting `files` names. */
static char **find_matches(const struct shadow_repo *repo, const char *tree, const char *expression,
			   const char *files)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) paths = json_texts(json_get(settings(), files));
	struct git git = shadow_git(repo);
	int status;

	git.status = &status;
	g_strv_builder_add_many(builder, "--no-literal-pathspecs", "grep", "-IhoE", "-e",
				expression, tree, "--", NULL);
	g_strv_builder_addv(builder, (const char **)paths);
	g_auto(GStrv) args = g_strv_builder_end(builder);
	g_autoptr(GString) found = git_runv(&git, text_list(args), NULL);
	return text_split(found ? found->str : "", "\n");
}

static GHashTable *find_required(const struct shadow_repo *repo, const char *tree)
{
	GHashTable *packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) words = find_matches(repo, tree, PACKAGE_WORD, "requirements");

	for (char **word = words; *word; word++)
		g_hash_table_add(packages, python_package_key(*word));
	return packages;
}

static GHashTable *find_imports(const struct shadow_repo *repo, const char *tree)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GRegex) pattern = g_regex_new(MODULE_IN_IMPORT, G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) lines = find_matches(repo, tree, IMPORT, "sources");

	for (char **line = lines; *line; line++) {
		g_autoptr(GMatchInfo) match = NULL;
		g_regex_match(pattern, *line, 0, &match);
		for (; g_match_info_matches(match); g_match_info_next(match, NULL))
			g_hash_table_add(modules, g_match_info_fetch(match, 1));
	}
	return modules;
}

/* An installed package may have a module of the same name, such as `tests`. */
static void remove_own_modules(GHashTable *modules, const struct shadow_repo *repo,
			       const char *tree)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) paths = git_run(&git, NULL, "ls-tree", "-rz", "--name-only", tree, NULL);

	for (const char *path = NULL; paths && git_next(paths, &path);) {
		if (!g_str_has_suffix(path, ".py"))
			continue;
		g_autofree char *module = g_strndup(path, strlen(path) - strlen(".py"));
		g_auto(GStrv) names = text_split(module, "/");
		for (char **name = names; *name; name++)
			g_hash_table_remove(modules, *name);
	}
}

/* Returns their names with spaces between, or NULL if there are none. */
static char *find_new_modules(const struct shadow_repo *repo, const struct checked_change *change)
{
	g_autoptr(GHashTable) before = find_imports(repo, change->before);
	g_autoptr(GHashTable) modules = find_imports(repo, change->after);
	GHashTableIter iter;
	void *module;

	g_hash_table_iter_init(&iter, before);
	while (g_hash_table_iter_next(&iter, &module, NULL))
		g_hash_table_remove(modules, module);
	if (g_hash_table_size(modules) > 0)
		remove_own_modules(modules, repo, change->after);
	if (g_hash_table_size(modules) == 0)
		return NULL;

	g_autofree char **names = (char **)g_hash_table_get_keys_as_array(modules, NULL);
	return g_strjoinv(" ", names);
}

static bool is_any_required(char *const *packages, GHashTable *required)
{
	for (; *packages; packages++)
		if (g_hash_table_contains(required, *packages))
			return true;
	return false;
}

char *python_find_unrequired(struct copy *copy, const struct shadow_repo *repo,
			     const struct checked_change *change)
{
	g_autoptr(GString) sources = quote_changed_sources(change->files);
	if (sources->len == 0)
		return NULL;
	g_autofree char *modules = find_new_modules(repo, change);
	if (!modules)
		return NULL;
	g_autoptr(GHashTable) required = find_required(repo, change->after);
	/* A project without requirements says nothing about where it is meant to run. */
	if (g_hash_table_size(required) == 0)
		return NULL;

	g_autofree char *quoted = g_shell_quote(modules);
	g_autofree char *script = g_strdup_printf("set -- %s%s\n%s", quoted, sources->str,
						  json_string(settings(), "findProviders"));
	g_auto(ExecResult) result = { 0 };
	if (!copy_ask(copy, script, &result, NULL) || !exec_passed(&result))
		return NULL;

	g_auto(GStrv) lines = text_split(result.output->str, "\n");
	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, PROVIDERS))
			continue;
		g_auto(GStrv) packages = text_split(*line + strlen(PROVIDERS), " ");
		if (*packages && !is_any_required(packages, required))
			return text_clean(packages[0], TEXT_LINE);
	}
	return NULL;
}
