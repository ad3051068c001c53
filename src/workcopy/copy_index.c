#include "workcopy/copy_index.h"

#include "base/file.h"
#include "base/text.h"

#define SUBMODULE_MODE "160000 "
#define NO_ENTRY "0 0000000000000000000000000000000000000000\t"

/* Each GString is a list of items for `git update-index`. */
struct index_changes {
	bool starts_empty;  /* the tree's index is of another object format */
	bool needs_refresh; /* some entries lack the times of files that may be unchanged */
	GString *entries;   /* that make the index HEAD's */
	GString *unwatched; /* the paths that git would wrongly take for changed */
	GString *staged;
};

/* The tables borrow their paths from the lists. */
struct index_comparison {
	const struct shadow_repo *repo;
	enum staging staging;
	GHashTable *in_head, *in_tree; /* a path's line of `git ls-tree` */
	GHashTable *filtered, *staged_by_user, *not_checked_out;
	GString *tree_entries, *user_staged, *user_index;
};

static void comparison_clear(struct index_comparison *comparison)
{
	g_clear_pointer(&comparison->in_head, g_hash_table_unref);
	g_clear_pointer(&comparison->in_tree, g_hash_table_unref);
	g_clear_pointer(&comparison->filtered, g_hash_table_unref);
	g_clear_pointer(&comparison->staged_by_user, g_hash_table_unref);
	g_clear_pointer(&comparison->not_checked_out, g_hash_table_unref);
	git_ok(comparison->tree_entries);
	git_ok(comparison->user_staged);
	git_ok(comparison->user_index);
}
AUTOCLEAR(IndexComparison, index_comparison, comparison_clear)

static const char *path_of(const char *entry)
{
	return strchr(entry, '\t') + 1;
}

static GHashTable *entries_by_path(const GString *entries)
{
	GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);

	for (const char *entry = NULL; git_next(entries, &entry);)
		g_hash_table_insert(table, (char *)path_of(entry), (char *)entry);
	return table;
}

/* The set of the items that start with `prefix`, without it. */
static GHashTable *set_of(const GString *items, const char *prefix)
{
	GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

	for (const char *item = NULL; items && git_next(items, &item);)
		if (g_str_has_prefix(item, prefix))
			g_hash_table_add(set, (char *)item + strlen(prefix));
	return set;
}

static bool is_staged(struct index_comparison *comparison, const char *path)
{
	if (comparison->staging == STAGE_EVERYTHING)
		return true;
	if (!comparison->staged_by_user) {
		comparison->user_staged = git_run(
			&(struct git){ comparison->repo->workspace->root }, NULL, "diff",
			"--cached", "--relative", "--name-only", "--no-renames", "-z", NULL);
		comparison->staged_by_user = set_of(comparison->user_staged, "");
	}
	return g_hash_table_contains(comparison->staged_by_user, path);
}

/* Whether no copy has this path of HEAD's, although nobody has deleted it. */
static bool is_left_out(struct index_comparison *comparison, const char *entry)
{
	const char *path = path_of(entry);

	if (g_str_has_prefix(entry, SUBMODULE_MODE) || file_is_within(path, ".dsh") ||
	    strstr(path, "/.dsh/"))
		return true;
	if (!comparison->not_checked_out) {
		comparison->user_index = git_run(&(struct git){ comparison->repo->workspace->root },
						 NULL, "ls-files", "-t", "-z", NULL);
		comparison->not_checked_out = set_of(comparison->user_index, "S ");
	}
	return g_hash_table_contains(comparison->not_checked_out, path);
}

static bool is_in_submodule(const struct index_comparison *comparison, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
		const char *entry = g_hash_table_lookup(comparison->in_head, folder);
		if (entry && g_str_has_prefix(entry, SUBMODULE_MODE))
			return true;
	}
	return false;
}

static void note_added(struct index_changes *changes, struct index_comparison *comparison,
		       const char *path)
{
	if (!changes->starts_empty) {
		g_string_append(changes->entries, NO_ENTRY);
		git_add_item(changes->entries, path);
	}
	if (!is_in_submodule(comparison, path) && is_staged(comparison, path))
		git_add_item(changes->staged, path);
}

static void note_absent(struct index_changes *changes, struct index_comparison *comparison,
			const char *entry)
{
	if (is_left_out(comparison, entry)) {
		git_add_item(changes->entries, entry);
		git_add_item(changes->unwatched, path_of(entry));
	} else if (!is_staged(comparison, path_of(entry))) {
		git_add_item(changes->entries, entry);
	}
}

/* Git converts line endings itself, but a copy has none of the user's filters. */
static void note_different(struct index_changes *changes, struct index_comparison *comparison,
			   const char *entry)
{
	const char *path = path_of(entry);

	git_add_item(changes->entries, entry);
	if (g_hash_table_contains(comparison->filtered, path))
		git_add_item(changes->unwatched, path);
	else if (is_staged(comparison, path))
		git_add_item(changes->staged, path);
	else
		changes->needs_refresh = true;
}

static void compare(struct index_changes *changes, struct index_comparison *comparison,
		    const GString *head_entries)
{
	for (const char *entry = NULL; git_next(comparison->tree_entries, &entry);)
		if (!g_hash_table_contains(comparison->in_head, path_of(entry)))
			note_added(changes, comparison, path_of(entry));
	for (const char *entry = NULL; git_next(head_entries, &entry);) {
		const char *in_tree = g_hash_table_lookup(comparison->in_tree, path_of(entry));
		if (!in_tree)
			note_absent(changes, comparison, entry);
		else if (!text_is(in_tree, entry))
			note_different(changes, comparison, entry);
	}
}

struct index_changes *index_changes_find(const struct shadow_repo *repo,
					 const struct history *history, const char *tree,
					 enum staging staging, GError **err)
{
	const struct git shadow = shadow_git(repo);
	g_auto(IndexComparison) comparison = { .repo = repo, .staging = staging };
	g_autoptr(IndexChanges) changes = g_new(struct index_changes, 1);

	*changes = (struct index_changes){ .starts_empty = !history->is_sha1,
					   .entries = g_string_new(NULL),
					   .unwatched = g_string_new(NULL),
					   .staged = g_string_new(NULL) };
	if (text_is(tree, history->tree))
		return g_steal_pointer(&changes);
	comparison.tree_entries = git_run(&shadow, err, "ls-tree", "-r", "-z", tree, NULL);
	if (!comparison.tree_entries)
		return NULL;
	comparison.in_tree = entries_by_path(comparison.tree_entries);
	comparison.in_head = entries_by_path(history->entries);
	comparison.filtered = set_of(history->filtered, "");
	compare(changes, &comparison, history->entries);
	return g_steal_pointer(&changes);
}

static bool update_index(struct git git, const GString *items, const char *how, const char *from,
			 GError **err)
{
	if (items->len == 0)
		return true;
	git.input = span_of_string(items);
	return git_ok(git_run(&git, err, "update-index", how, "-z", from, NULL));
}

/* Git stores the staged files in the copy's own .git, converted as their attributes say. */
static bool stage_and_refresh(struct git git, const GString *paths, GError **err)
{
	git.input = span_of_string(paths);
	return git_ok(git_run(&git, err, "-c", "core.fsync=none", "-c", "core.looseCompression=0",
			      "update-index", "-q", "--refresh", "--add", "--replace", "-z",
			      "--stdin", NULL));
}

bool index_changes_apply(const struct index_changes *changes, const struct git *git,
			 const char *tree_index, GError **err)
{
	g_autofree char *index = g_build_filename(git->dir, "index", NULL);

	if (!changes->starts_empty && !git_copy_index(tree_index, index, err))
		return false;
	if (!update_index(*git, changes->entries, "--replace", "--index-info", err) ||
	    !update_index(*git, changes->unwatched, "--skip-worktree", "--stdin", err))
		return false;
	if (changes->staged->len == 0 && !changes->needs_refresh)
		return true;
	return stage_and_refresh(*git, changes->staged, err);
}

void index_changes_free(struct index_changes *changes)
{
	if (!changes)
		return;
	g_string_free(changes->entries, TRUE);
	g_string_free(changes->unwatched, TRUE);
	g_string_free(changes->staged, TRUE);
	g_free(changes);
}
