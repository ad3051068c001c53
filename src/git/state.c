#include "git/state.h"

#include "base/file.h"
#include "base/text.h"
#include "git/secret_edits.h"

#define BRANCH_PREFIX "refs/heads/"
#define SUBMODULE_MODE "160000"
#define UNKNOWN_OPERATION "git cannot tell what it is doing"
#define MAX_UNCOMMITTED 100 /* kept in a record */

static char *branch_of(const char *ref)
{
	if (g_str_has_prefix(ref, BRANCH_PREFIX))
		return g_strdup(ref + strlen(BRANCH_PREFIX));
	return g_strdup(ref);
}

/* The ref that a symbolic ref's file names, or NULL if it is no such file. */
static char *read_symbolic_ref(const char *root, const char *name)
{
	g_autofree char *path = g_build_filename(root, ".git", name, NULL);
	g_autofree char *text = file_read_text(path, PATH_MAX, NULL);

	if (!text || !g_str_has_prefix(text, "ref: "))
		return NULL;
	return g_strdup(g_strchomp(text) + strlen("ref: "));
}

/*
 * Every sheet shows the branch, and starting git would take a good part of its time. NULL unless
 * the repository is of the usual kind: one with reftables has a dummy in HEAD.
 */
static char *read_plain_branch(const char *root)
{
	g_autofree char *ref = read_symbolic_ref(root, "HEAD");

	if (!ref || !g_str_has_prefix(ref, BRANCH_PREFIX) || text_is(ref, BRANCH_PREFIX ".invalid"))
		return NULL;

	g_autofree char *alias_of = read_symbolic_ref(root, ref);
	if (alias_of)
		return NULL;
	return branch_of(ref);
}

char *checkout_branch(const char *root)
{
	char *plain = read_plain_branch(root);

	if (plain)
		return plain;

	int detached = 0;
	/* With --short, the name would change when a tag of the same name is made. */
	g_autofree char *ref = git_line(git_run(&(struct git){ root, .status = &detached }, NULL,
						"symbolic-ref", "--quiet", "HEAD", NULL));

	if (!ref)
		return NULL;
	if (detached)
		return g_strdup(BRANCH_DETACHED);
	return branch_of(ref);
}

char *checkout_commit_id(const char *root)
{
	return git_line(
		git_run(&(struct git){ root }, NULL, "rev-parse", "--verify", "HEAD", NULL));
}

bool checkout_descends_from(const char *root, const char *commit)
{
	return git_ok(git_run(&(struct git){ root }, NULL, "merge-base", "--is-ancestor", commit,
			      "HEAD", NULL));
}

bool checkout_has_branch(const struct shadow_repo *repo, const char *branch)
{
	g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch, NULL);

	return repo->top && git_ok(git_run(&(struct git){ repo->top }, NULL, "show-ref", "--verify",
					   "--quiet", ref, NULL));
}

void git_head_read(struct git_head *head, const struct shadow_repo *repo)
{
	*head = (struct git_head){ 0 };
	if (!repo->top)
		return;

	/* A detached HEAD is its own full name. This fails before the branch's first commit. */
	g_autoptr(GString) said =
		git_run(&(struct git){ repo->top }, NULL, "-c", "core.warnAmbiguousRefs=false",
			"rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", NULL);
	g_auto(GStrv) lines = text_split(said ? said->str : "", "\n");
	if (g_strv_length(lines) == 3) {
		head->commit = g_strdup(lines[0]);
		head->branch = branch_of(lines[1]);
		return;
	}
	head->branch = checkout_branch(repo->top);
	head->commit = checkout_commit_id(repo->top);
}

void git_head_clear(struct git_head *head)
{
	g_free(head->branch);
	g_free(head->commit);
	*head = (struct git_head){ 0 };
}

struct git_operation {
	const char *mark;
	const char *words;
};

/* These marks are refs, which need not be files: a reftable repository keeps them in its tables. */
static const char *under_way_by_ref(const struct shadow_repo *repo)
{
	static const struct git_operation operations[] = {
		{ "MERGE_HEAD", "a merge or rebase is under way" },
		{ "CHERRY_PICK_HEAD", "a cherry-pick is under way" },
		{ "REVERT_HEAD", "a revert is under way" },
	};
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < COUNT(operations); i++)
		g_string_append_printf(names, "%s\n", operations[i].mark);
	g_autoptr(GString) said =
		git_run(&(struct git){ repo->top, .input = span_of_string(names) }, NULL,
			"cat-file", "--batch-check=%(objecttype)", NULL);
	if (!said)
		return UNKNOWN_OPERATION;
	g_auto(GStrv) types = text_split(said->str, "\n");
	if (g_strv_length(types) != COUNT(operations))
		return UNKNOWN_OPERATION;
	for (size_t i = 0; i < COUNT(operations); i++)
		if (text_is(types[i], "commit"))
			return operations[i].words;
	return NULL;
}

/* These have no ref. Git keeps them as files in every kind of repository. */
static const char *under_way_by_file(const char *dir)
{
	static const struct git_operation operations[] = {
		{ "rebase-apply/applying", "git am is under way" },
		{ "rebase-apply", "a merge or rebase is under way" },
		{ "rebase-merge", "a merge or rebase is under way" },
		{ "sequencer", "a cherry-pick or revert is under way" },
		{ "BISECT_LOG", "a bisection is under way" },
	};

	for (size_t i = 0; i < COUNT(operations); i++) {
		g_autofree char *path = g_build_filename(dir, operations[i].mark, NULL);
		if (file_exists(path))
			return operations[i].words;
	}
	return NULL;
}

const char *checkout_under_way(const struct shadow_repo *repo)
{
	const char *words = under_way_by_file(repo->git_dir);

	if (words)
		return words;
	return under_way_by_ref(repo);
}

const char *checkout_folder(const struct shadow_repo *repo)
{
	const char *folder = repo->workspace->root + strlen(repo->top);

	return *folder == '/' ? folder + 1 : folder;
}

const char *checkout_inner_path(const struct shadow_repo *repo, const char *path)
{
	const char *prefix = checkout_folder(repo);

	if (!*prefix)
		return path;
	if (!file_is_within(path, prefix) || text_is(path, prefix))
		return NULL;
	return path + strlen(prefix) + 1;
}

struct changed_paths {
	GHashTable *files;   /* borrowed from the changes */
	GHashTable *folders; /* all that lie above those files */
};

struct changed_paths *changed_paths_new(GHashTable *files)
{
	struct changed_paths *changed = g_new(struct changed_paths, 1);
	GHashTableIter iter;
	void *file;

	changed->files = files;
	changed->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_iter_init(&iter, files);
	while (g_hash_table_iter_next(&iter, &file, NULL)) {
		const char *path = file;
		for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
			g_hash_table_add(changed->folders, g_strndup(path, (size_t)(slash - path)));
	}
	return changed;
}

bool changed_paths_overlap(const struct changed_paths *changed, const char *path)
{
	if (text_empty(path))
		return false;
	if (g_hash_table_contains(changed->files, path) ||
	    g_hash_table_contains(changed->folders, path))
		return true;
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, (size_t)(slash - path));
		if (g_hash_table_contains(changed->files, above))
			return true;
	}
	return false;
}

void changed_paths_free(struct changed_paths *changed)
{
	g_hash_table_unref(changed->files);
	g_hash_table_unref(changed->folders);
	g_free(changed);
}

/* One item of list_index(), which it borrows from. */
struct index_entry {
	const char *path;
	bool submodule;
	bool unwatched; /* skip-worktree or assume-unchanged, so the status says nothing of it */
};

static GString *list_index(const struct shadow_repo *repo, GError **err)
{
	return git_run(&(struct git){ repo->workspace->root }, err, "ls-files", "-z", "-v",
		       "--stage", NULL);
}

bool checkout_tag_is_unwatched(char tag)
{
	return tag == 'S' || g_ascii_islower(tag);
}

/* An item is "TAG MODE BLOB STAGE", a tab and the path. */
static struct index_entry read_entry(const char *item)
{
	return (struct index_entry){
		.path = strchr(item, '\t') + 1,
		.submodule = g_str_has_prefix(item + 2, SUBMODULE_MODE),
		.unwatched = checkout_tag_is_unwatched(*item),
	};
}

static bool is_repository(const char *root, const char *folder)
{
	g_autofree char *mark = g_build_filename(root, folder, ".git", NULL);

	return file_exists(mark);
}

bool checkout_check_tracked(const struct shadow_repo *repo, const struct file_changes *changes,
			    GError **err)
{
	const char *root = repo->workspace->root;
	g_autoptr(ChangedPaths) added =
		changed_paths_new(file_changes_paths_of(changes, FILE_ADDED));
	g_autoptr(GHashTable) deleted = file_changes_paths_of(changes, FILE_DELETED);

	if (!repo->top || !g_hash_table_size(added->files))
		return true;
	g_autoptr(GString) index = list_index(repo, err);
	if (!index)
		return false;
	for (const char *item = NULL; git_next(index, &item);) {
		const struct index_entry entry = read_entry(item);
		const bool may_be_missing = entry.submodule || entry.unwatched;
		if (!may_be_missing || g_hash_table_contains(deleted, entry.path))
			continue;
		if (!changed_paths_overlap(added, entry.path))
			continue;
		if (!entry.submodule)
			return fail(err, ERR_CONFLICT,
				    "it would replace %s, which git tracks but is not checked out "
				    "here; check that out, or drop what is in its place",
				    entry.path);
		if (!is_repository(root, entry.path))
			return fail(err, ERR_CONFLICT,
				    "it would replace the submodule %s, which is not checked out; "
				    "run 'git submodule update --init', or drop what is in its "
				    "place",
				    entry.path);
	}
	return true;
}

static bool touches_inner_repository(const char *root, const struct changed_paths *changed)
{
	GHashTableIter folders;
	void *folder;

	g_hash_table_iter_init(&folders, changed->folders);
	while (g_hash_table_iter_next(&folders, &folder, NULL))
		if (is_repository(root, folder))
			return true;
	return false;
}

static const char *why_not_by_index(const struct shadow_repo *repo,
				    const struct changed_paths *changed)
{
	g_autoptr(GString) index = list_index(repo, NULL);

	if (!index)
		return "git ls-files failed";
	for (const char *item = NULL; git_next(index, &item);) {
		const struct index_entry entry = read_entry(item);
		if (entry.submodule && changed_paths_overlap(changed, entry.path))
			return "it changes a submodule";
		if (entry.unwatched && changed_paths_overlap(changed, entry.path))
			return "git is told not to watch some of its files";
	}
	return NULL;
}

/* The paths, from the workspace's root, at which the index or the files differ from HEAD. */
static char **list_uncommitted(const struct shadow_repo *repo)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autoptr(GString) status =
		git_run(&(struct git){ repo->workspace->root }, NULL, "status", "--porcelain", "-z",
			"--no-renames", "--untracked-files=all", "--ignore-submodules=none", "--",
			".", NULL);

	if (!status)
		return NULL;
	for (const char *item = NULL; git_next(status, &item);) {
		const char *path = checkout_inner_path(repo, item + strlen("XY "));
		if (!text_empty(path))
			g_strv_builder_add(paths, path);
	}
	return g_strv_builder_end(paths);
}

const char *checkout_why_no_commit(const struct shadow_repo *repo,
				   const struct file_changes *changes)
{
	g_autoptr(ChangedPaths) changed = changed_paths_new(file_changes_paths(changes));

	if (!repo->top)
		return "this is not a git repository";
	const char *why = checkout_under_way(repo);
	if (why)
		return why;
	if (touches_inner_repository(repo->workspace->root, changed))
		return "it changes a submodule";
	why = why_not_by_index(repo, changed);
	if (why)
		return why;

	g_auto(GStrv) uncommitted = list_uncommitted(repo);
	if (!uncommitted)
		return "git status failed";
	for (char **path = uncommitted; *path; path++)
		if (changed_paths_overlap(changed, *path))
			return "you have uncommitted edits in its files";
	return NULL;
}

static bool is_only_the_board(char *const *paths)
{
	for (; *paths; paths++)
		if (!file_is_within(*paths, ".dsh"))
			return false;
	return true;
}

/* A file that is on disk and not in the tree, such as the board or a secret, was left out. */
static bool affects_tree(const char *root, const char *path, GHashTable *in_tree)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (file_is_within(path, ".dsh"))
		return false;
	return g_hash_table_contains(in_tree, path) || !file_exists(full) ||
	       is_repository(root, path);
}

struct uncommitted checkout_find_uncommitted(const struct shadow_repo *repo, const char *tree)
{
	struct uncommitted found = { .as_committed = secret_edits_list(repo) };

	if (!repo->top)
		return found;
	g_auto(GStrv) paths = list_uncommitted(repo);
	if (!paths || is_only_the_board(paths))
		return found;

	const struct git git = shadow_git(repo);
	g_autoptr(GString) files =
		git_run(&git, NULL, "ls-tree", "-r", "-z", "--name-only", tree, NULL);
	g_autoptr(GHashTable) in_tree = g_hash_table_new(g_str_hash, g_str_equal);
	for (const char *path = NULL; files && git_next(files, &path);)
		g_hash_table_add(in_tree, (char *)path);

	g_autoptr(GStrvBuilder) first = g_strv_builder_new();
	for (char **path = paths; *path; path++) {
		const bool is_held_back =
			found.as_committed && g_strv_contains(text_list(found.as_committed), *path);
		if (is_held_back || !affects_tree(repo->workspace->root, *path, in_tree))
			continue;
		found.count++;
		if (found.count <= MAX_UNCOMMITTED)
			g_strv_builder_add(first, *path);
	}
	if (found.count)
		found.paths = g_strv_builder_end(first);
	return found;
}

static bool is_as_committed(const struct shadow_repo *repo, const struct file_change *change)
{
	g_autofree char *name = g_strconcat("HEAD:./", change->path, NULL);
	g_autofree char *blob = git_line(git_run(&(struct git){ repo->workspace->root }, NULL,
						 "rev-parse", "--verify", name, NULL));

	return text_is(blob, change->blob);
}

const char *checkout_edit_lost_to(const struct shadow_repo *repo,
				  const struct file_changes *changes)
{
	g_auto(GStrv) uncommitted = repo->top ? list_uncommitted(repo) : NULL;
	g_autoptr(GHashTable) edited = g_hash_table_new(g_str_hash, g_str_equal);

	for (char **path = uncommitted; path && *path; path++)
		g_hash_table_add(edited, *path);
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (!g_hash_table_contains(edited, change->path))
			continue;
		if (change->kind == FILE_DELETED || is_as_committed(repo, change))
			return change->path;
	}
	return NULL;
}
