#include "run/check_proposal.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/git.h"

#include <unistd.h>

#define MAX_PROJECT_FILE (4 << 20) /* bytes */
#define MAX_QUOTED_HOOK 2000	   /* bytes */
#define KIND_OF_ALL "all"

/* Most hooks look only at what is staged. */
#define STAGE_ALL "git add -A && "

static bool project_has(const char *root, const char *name)
{
	g_autofree char *path = g_build_filename(root, name, NULL);

	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool file_matches(const char *root, const char *name, const char *pattern)
{
	g_autofree char *path = g_build_filename(root, name, NULL);
	g_autoptr(GBytes) content = file_read(path, MAX_PROJECT_FILE, NULL);

	if (!content)
		return false;
	return g_regex_match_simple(pattern, span_of_bytes(content).start,
				    G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool row_fits(const char *root, const cJSON *row)
{
	const char *file = json_string(row, "file");
	const char *beside = json_string(row, "beside");
	const char *pattern = json_string(row, "has");

	if (!project_has(root, file))
		return false;
	if (beside && !project_has(root, beside))
		return false;
	return !pattern || file_matches(root, file, pattern);
}

static void add_test_commands(GStrvBuilder *commands, const char *root)
{
	g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *row;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("checks.yaml"), "proposals")) {
		const char *kind = json_string(row, "kind");
		if (g_hash_table_contains(kinds, kind) || !row_fits(root, row))
			continue;
		g_strv_builder_add(commands, json_string(row, "run"));
		if (text_is(kind, KIND_OF_ALL))
			return;
		g_hash_table_add(kinds, (char *)kind);
	}
}

/* Git cannot simply be asked for the path, because we always run it with its hooks switched off. */
static char *hooks_folder(const char *root)
{
	const struct git git = { root };
	g_autofree char *configured = git_line(
		git_run(&git, NULL, "config", "--local", "--type=path", "core.hooksPath", NULL));

	if (configured)
		return file_expand(configured, root);
	g_autofree char *common = git_line(git_run(
		&git, NULL, "rev-parse", "--path-format=absolute", "--git-common-dir", NULL));
	if (!common)
		return NULL;
	return g_build_filename(common, "hooks", NULL);
}

/* The real path of the project's pre-commit hook, or NULL. */
static char *find_hook(const char *root)
{
	g_autofree char *git_folder = g_build_filename(root, ".git", NULL);

	if (!file_exists(git_folder))
		return NULL;
	g_autofree char *folder = hooks_folder(root);
	if (!folder)
		return NULL;
	g_autofree char *path = g_build_filename(folder, "pre-commit", NULL);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, X_OK) != 0)
		return NULL;
	return file_real_path(path);
}

/* A copy has no hooks, so a short shell script in .git is proposed with its whole text. */
static char *quoted_hook(const char *path)
{
	g_autofree char *text = file_read_text(path, MAX_QUOTED_HOOK, NULL);
	g_autoptr(GRegex) first_line = g_regex_new(
		"\\A#! ?(?:/usr)?/bin/(?:env +)?((?:ba)?sh(?: -[eux]+)?) *\n", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!text || secret_in_text(span_of(text)) || !g_regex_match(first_line, text, 0, &match))
		return NULL;
	g_autofree char *shell = g_match_info_fetch(match, 1);
	g_autofree char *script = g_shell_quote(g_strstrip(strchr(text, '\n')));
	return g_strconcat(STAGE_ALL, shell, " -c ", script, NULL);
}

static char *hook_command(const char *root)
{
	g_autofree char *hook = find_hook(root);
	g_autofree char *git_folder = g_build_filename(root, ".git", NULL);

	if (!hook)
		return NULL;
	/* These two tools install a hook that only starts them. */
	if (project_has(root, ".pre-commit-config.yaml"))
		return g_strdup(STAGE_ALL "pre-commit run");
	if (project_has(root, ".husky/pre-commit"))
		return g_strdup(STAGE_ALL "PATH=node_modules/.bin:$PATH sh -e .husky/pre-commit");
	if (file_is_within(hook, git_folder))
		return quoted_hook(hook);
	if (!file_is_within(hook, root))
		return NULL;

	g_autofree char *relative = g_strconcat(".", hook + strlen(root), NULL);
	g_autofree char *quoted = g_shell_quote(relative);
	return g_strconcat(STAGE_ALL, quoted, NULL);
}

char **check_proposal(const char *root)
{
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
	g_autofree char *hook = hook_command(root);

	add_test_commands(commands, root);
	if (hook)
		g_strv_builder_add(commands, hook);
	return g_strv_builder_end(commands);
}

char **check_proposal_of_tests(const char *root)
{
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

	add_test_commands(commands, root);
	return g_strv_builder_end(commands);
}
