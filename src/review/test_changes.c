#include "review/test_changes.h"

#include "base/embedded.h"
#include "base/text.h"
#include "plan/scope.h"
#include "review/file_parts.h"
#include "workcopy/hazards/file_roles.h"

bool test_changes_possible(const struct file_changes *changes)
{
	for (guint i = 0; i < changes->count; i++)
		if (file_rule_for(changes->items[i].path)->role != FILE_IS_CODE)
			return true;
	return false;
}

/* Whether the checks could not even start without this new file. */
static bool is_needed(const char *path, const char *const *commands)
{
	if (scope_covers(json_get(embedded_yaml("checks.yaml"), "declaredTests"), path))
		return true;
	for (; *commands; commands++)
		if (strstr(*commands, path))
			return true;
	return false;
}

/* How a tree to compare with is made from the result's. */
struct tree_recipe {
	bool is_wanted;
	GPtrArray *taken_back; /* paths that become as they were without the change */
	GString *joined;       /* for file_parts_put() */
};

struct recipes {
	struct tree_recipe new_tests, old_tests;
	bool loses_tests;
};

static struct tree_recipe recipe_new(void)
{
	return (struct tree_recipe){ .taken_back = g_ptr_array_new(),
				     .joined = g_string_new(NULL) };
}

static void recipe_clear(struct tree_recipe *recipe)
{
	g_ptr_array_unref(recipe->taken_back);
	g_string_free(recipe->joined, TRUE);
}

static void recipes_clear(struct recipes *recipes)
{
	recipe_clear(&recipes->new_tests);
	recipe_clear(&recipes->old_tests);
}
AUTOCLEAR(Recipes, recipes, recipes_clear)

static void add_test(struct recipes *recipes, const struct file_change *change,
		     const char *const *commands)
{
	if (change->added > 0)
		recipes->new_tests.is_wanted = true;
	if (change->kind != FILE_ADDED)
		recipes->old_tests.is_wanted = true;
	if (change->kind != FILE_ADDED || !is_needed(change->path, commands))
		g_ptr_array_add(recipes->old_tests.taken_back, change->path);
}

static void add_script(struct recipes *recipes, const struct file_change *change,
		       enum file_role role)
{
	if (change->kind == FILE_ADDED && role == FILE_IS_SCRIPT)
		return;
	recipes->old_tests.is_wanted = true;
	g_ptr_array_add(recipes->old_tests.taken_back, change->path);
}

/* In a file with both code and tests, each side's tests are joined to the other side's code. */
static bool add_mixed(struct recipes *recipes, const struct shadow_repo *repo,
		      const struct file_change *change, const struct split_change *split,
		      GError **err)
{
	if (change->kind == FILE_ADDED)
		return true;
	if (change->kind != FILE_MODIFIED || !split_change_is_known(split)) {
		recipes->loses_tests = true;
		return true;
	}

	const struct joined_file new_tests = { change->path, change->mode, split->old.rest,
					       split->new.part };
	const struct joined_file old_tests = { change->path, change->mode, split->new.rest,
					       split->old.part };
	if (split->new.part->len > 0)
		recipes->new_tests.is_wanted = true;
	if (split->old.part->len > 0)
		recipes->old_tests.is_wanted = true;
	return file_parts_join(repo, &new_tests, recipes->new_tests.joined, err) &&
	       file_parts_join(repo, &old_tests, recipes->old_tests.joined, err);
}

static bool add_change(struct recipes *recipes, const struct shadow_repo *repo,
		       const struct file_change *change, const char *const *commands, GError **err)
{
	const struct file_rule *rule = file_rule_for(change->path);
	g_auto(SplitChange) split = { 0 };

	if (rule->role == FILE_IS_TEST) {
		add_test(recipes, change, commands);
		return true;
	}
	g_ptr_array_add(recipes->new_tests.taken_back, change->path);
	if (rule->role == FILE_IS_CODE)
		return true;
	if (rule->part)
		split = split_change_read(repo, change, rule->part);
	if (split_change_is_known(&split) && g_string_equal(split.old.part, split.new.part))
		return true;
	if (rule->role == FILE_IS_MIXED)
		return add_mixed(recipes, repo, change, &split, err);
	add_script(recipes, change, rule->role);
	return true;
}

/* Leaves `tree` NULL if it is not wanted. The recipe cannot be used again. */
static bool make_tree(char **tree, const struct shadow_repo *repo, const char *before,
		      const char *after, const struct tree_recipe *recipe, GError **err)
{
	g_autofree char *taken_back = g_strdup(after);

	if (!recipe->is_wanted)
		return true;
	if (recipe->taken_back->len > 0) {
		g_ptr_array_add(recipe->taken_back, NULL);
		text_take(&taken_back,
			  shadow_drop(repo, before, after,
				      (const char *const *)recipe->taken_back->pdata, err));
		if (!taken_back)
			return false;
	}
	*tree = file_parts_put(repo, taken_back, recipe->joined, err);
	return *tree != NULL;
}

static bool has_tests(const struct shadow_repo *repo, const char *tree)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) paths = git_run(&git, NULL, "ls-tree", "-rz", "--name-only", tree, NULL);

	for (const char *path = NULL; paths && git_next(paths, &path);)
		if (file_rule_for(path)->role == FILE_IS_TEST)
			return true;
	return false;
}

bool test_changes_find(struct test_changes *found, const struct shadow_repo *repo,
		       const char *before, const char *after, const char *const *commands,
		       GError **err)
{
	g_autoptr(FileChanges) changes = shadow_changes(repo, before, after, err);
	g_auto(Recipes) recipes = { recipe_new(), recipe_new() };

	if (!changes)
		return false;
	for (guint i = 0; i < changes->count; i++)
		if (!add_change(&recipes, repo, &changes->items[i], commands, err))
			return false;
	found->loses_tests = recipes.loses_tests;
	if (!make_tree(&found->new_tests_on_old_code, repo, before, after, &recipes.new_tests, err))
		return false;
	if (recipes.loses_tests)
		return true;
	/* A new test file can switch others off, as by `.only` or by ending the test program. */
	if (!recipes.old_tests.is_wanted && recipes.old_tests.taken_back->len > 0) {
		found->only_adds_tests = has_tests(repo, before);
		recipes.old_tests.is_wanted = found->only_adds_tests;
	}
	return make_tree(&found->old_tests_on_new_code, repo, before, after, &recipes.old_tests,
			 err);
}

void test_changes_clear(struct test_changes *found)
{
	g_clear_pointer(&found->new_tests_on_old_code, g_free);
	g_clear_pointer(&found->old_tests_on_new_code, g_free);
}
