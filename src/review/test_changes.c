#include "review/test_changes.h"

#include "base/embedded.h"
#include "base/text.h"
#include "plan/scope.h"

/* checks.yaml explains these. */
enum file_role {
	FILE_IS_TEST,
	FILE_IS_SCRIPT,
	FILE_IS_SETTINGS,
	FILE_IS_CODE,
};
static const char *const role_names[] = { "test", "script", "settings", NULL };

struct file_rule {
	enum file_role role;
	cJSON *scopes;
	const char *part; /* or NULL */
};

static GArray *read_rules(void)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct file_rule));
	const cJSON *row, *path;

	cJSON_ArrayForEach(row, json_get(embedded_yaml("checks.yaml"), "files")) {
		const int role = text_index(json_string(row, "role"), role_names);
		g_assert(role >= 0);

		const struct file_rule rule = { (enum file_role)role, cJSON_CreateArray(),
						json_string(row, "part") };
		cJSON_ArrayForEach(path, json_get(row, "paths")) {
			g_autofree char *scope = g_strconcat("**/", path->valuestring, NULL);
			cJSON_AddItemToArray(rule.scopes, cJSON_CreateString(scope));
		}
		g_array_append_val(rules, rule);
	}
	return rules;
}

static GArray *file_rules;

static void load_rules(void)
{
	file_rules = read_rules();
}

static const struct file_rule *rule_for(const char *path)
{
	static const struct file_rule code = { FILE_IS_CODE };
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_rules);
	for (guint i = 0; i < file_rules->len; i++) {
		const struct file_rule *rule = &g_array_index(file_rules, struct file_rule, i);
		if (scope_covers(rule->scopes, path))
			return rule;
	}
	return &code;
}

bool test_changes_possible(const struct file_changes *changes)
{
	for (guint i = 0; i < changes->count; i++)
		if (rule_for(changes->items[i].path)->role != FILE_IS_CODE)
			return true;
	return false;
}

/* Joins all that `pattern` matches in one side of a change. NULL if that cannot be told. */
static GString *read_part(const struct shadow_repo *repo, const char *blob, unsigned mode,
			  const char *pattern)
{
	const struct git git = shadow_git(repo);

	if (mode == GIT_MODE_ABSENT)
		return g_string_new(NULL);
	if (mode == GIT_MODE_SYMLINK)
		return NULL;
	g_autoptr(GString) content = git_run(&git, NULL, "cat-file", "blob", blob, NULL);
	if (!content)
		return NULL;

	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GString) part = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) error = NULL;
	g_regex_match_full(regex, content->str, (gssize)content->len, 0, 0, &match, &error);
	while (!error && g_match_info_matches(match)) {
		g_autofree char *text = g_match_info_fetch(match, 0);
		g_string_append(part, g_strchomp(text));
		g_match_info_next(match, &error);
	}
	if (error)
		return NULL;
	return g_steal_pointer(&part);
}

static enum file_role role_of(const struct shadow_repo *repo, const struct file_change *change)
{
	const struct file_rule *rule = rule_for(change->path);

	if (!rule->part)
		return rule->role;
	g_autoptr(GString) old = read_part(repo, change->old_blob, change->old_mode, rule->part);
	g_autoptr(GString) new = read_part(repo, change->blob, change->mode, rule->part);
	if (old && new &&g_string_equal(old, new))
		return FILE_IS_CODE;
	return rule->role;
}

static bool is_named(const char *path, const char *const *commands)
{
	for (; *commands; commands++)
		if (strstr(*commands, path))
			return true;
	return false;
}

/* Whether the change is taken back in order to run the old tests. */
static bool differs_from_old_tests(const struct file_change *change, enum file_role role,
				   const char *const *commands)
{
	if (role == FILE_IS_CODE)
		return false;
	if (change->kind != FILE_ADDED || role == FILE_IS_SETTINGS)
		return true;
	return role == FILE_IS_TEST && !is_named(change->path, commands);
}

static bool may_weaken_tests(const struct file_change *change, enum file_role role)
{
	if (change->kind == FILE_ADDED)
		return role == FILE_IS_SETTINGS;
	return role != FILE_IS_CODE;
}

static bool adds_to_tests(const struct file_change *change, enum file_role role)
{
	return role == FILE_IS_TEST && change->added > 0;
}

/* Returns `after` with these paths as they are in `before`. It ends the list of paths. */
static char *take_back(const struct shadow_repo *repo, const char *before, const char *after,
		       GPtrArray *paths, GError **err)
{
	if (!paths->len)
		return g_strdup(after);
	g_ptr_array_add(paths, NULL);
	return shadow_drop(repo, before, after, (const char *const *)paths->pdata, err);
}

bool test_changes_find(struct test_changes *found, const struct shadow_repo *repo,
		       const char *before, const char *after, const char *const *commands,
		       GError **err)
{
	g_autoptr(FileChanges) changes = shadow_changes(repo, before, after, err);
	g_autoptr(GPtrArray) not_tests = g_ptr_array_new();
	g_autoptr(GPtrArray) tests_and_scripts = g_ptr_array_new();
	bool adds = false, may_weaken = false;

	if (!changes)
		return false;
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		const enum file_role role = role_of(repo, change);
		if (role != FILE_IS_TEST)
			g_ptr_array_add(not_tests, change->path);
		if (differs_from_old_tests(change, role, commands))
			g_ptr_array_add(tests_and_scripts, change->path);
		if (adds_to_tests(change, role))
			adds = true;
		if (may_weaken_tests(change, role))
			may_weaken = true;
	}
	if (adds) {
		found->new_tests_on_old_code = take_back(repo, before, after, not_tests, err);
		if (!found->new_tests_on_old_code)
			return false;
	}
	if (!may_weaken)
		return true;
	found->old_tests_on_new_code = take_back(repo, before, after, tests_and_scripts, err);
	return found->old_tests_on_new_code != NULL;
}

void test_changes_clear(struct test_changes *found)
{
	g_clear_pointer(&found->new_tests_on_old_code, g_free);
	g_clear_pointer(&found->old_tests_on_new_code, g_free);
}
