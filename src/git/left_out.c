#include "git/left_out.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/path_lists.h"
#include "git/secret_edits.h"
#include "git/secret_links.h"
#include "plan/scope.h"

#include <fcntl.h>
#include <unistd.h>

/*
 * These files in the shadow repository are lists of paths. The first item of EXAMINED is a hash of
 * the rules by which its paths were found to be harmless.
 */
#define EXAMINED "snapshot-examined"
#define LEFT_OUT "snapshot-left-out"

struct untracked {
	const struct shadow_repo *repo;
	const struct git *lister;
	int root;
	GString *paths;
	GHashTable *is_repository; /* by folder */
	GHashTable *to_check;	   /* by repository: the paths that it may ignore, as a GString */
	GString *examined, *left_out;
};

static void free_list(void *list)
{
	g_string_free(list, TRUE);
}

struct untracked *untracked_new(const struct shadow_repo *repo, int root, const struct git *lister)
{
	struct untracked *untracked = g_new(struct untracked, 1);
	g_autofree char *version = g_strdup_printf("/%" G_GUINT64_FORMAT, secret_rules_hash());

	*untracked = (struct untracked){
		.repo = repo,
		.lister = lister,
		.root = root,
		.paths = g_string_new(NULL),
		.is_repository = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.to_check = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list),
		.examined = g_string_new(NULL),
		.left_out = g_string_new(NULL),
	};
	git_add_item(untracked->examined, version);
	return untracked;
}

void untracked_free(struct untracked *untracked)
{
	if (!untracked)
		return;
	free_list(untracked->paths);
	g_hash_table_unref(untracked->is_repository);
	g_hash_table_unref(untracked->to_check);
	free_list(untracked->examined);
	free_list(untracked->left_out);
	g_free(untracked);
}

static bool is_repository(struct untracked *untracked, const char *folder)
{
	void *known;

	if (text_is(folder, "."))
		return true;
	if (g_hash_table_lookup_extended(untracked->is_repository, folder, NULL, &known))
		return known != NULL;
	g_autofree char *mark = g_build_filename(folder, ".git", NULL);
	const bool found = faccessat(untracked->root, mark, F_OK, 0) == 0;
	char *key = g_strdup(folder);
	g_hash_table_insert(untracked->is_repository, key, found ? key : NULL);
	return found;
}

/* The "./" keeps git from taking a name that starts with a colon for a special pathspec. */
static void check_later(struct untracked *untracked, const char *repository, const char *path)
{
	GString *asked = g_hash_table_lookup(untracked->to_check, repository);

	if (!asked) {
		asked = g_string_new(NULL);
		g_hash_table_insert(untracked->to_check, g_strdup(repository), asked);
	}
	g_string_append(asked, "./");
	if (text_is(repository, "."))
		git_add_item(asked, path);
	else
		git_add_item(asked, path + strlen(repository) + 1);
}

/* The repository that listed the file applied only its own rules, so the others are asked too. */
void untracked_add(struct untracked *untracked, const char *path, const char *repository)
{
	g_autofree char *folder = g_strdup(path);

	git_add_item(untracked->paths, path);
	do {
		text_take(&folder, g_path_get_dirname(folder));
		if (!text_is(folder, repository) && is_repository(untracked, folder))
			check_later(untracked, folder, path);
	} while (!text_is(folder, "."));
}

/* Returns the paths among `asked` that this repository ignores, each with its "./". */
static GString *check_ignore(struct git git, const GString *asked, GError **err)
{
	int status;

	git.input = span_of_string(asked);
	git.status = &status;
	return git_run(&git, err, "--no-literal-pathspecs", "check-ignore", "--no-index", "-z",
		       "--stdin", NULL);
}

static bool add_ignored(const struct untracked *untracked, const char *repository,
			const GString *asked, GHashTable *ignored, GError **err)
{
	g_autoptr(GString) matches = NULL;
	const char *prefix = "";

	if (text_is(repository, ".")) {
		matches = check_ignore(*untracked->lister, asked, err);
		if (!matches)
			return false;
	} else {
		g_autofree char *folder =
			g_build_filename(untracked->repo->workspace->root, repository, NULL);
		matches = check_ignore((struct git){ folder }, asked, NULL);
		/* A nested repository may be damaged. It then has no rules, and that is no failure.
		 */
		if (!matches)
			return true;
		prefix = repository;
	}
	for (const char *item = NULL; git_next(matches, &item);)
		g_hash_table_add(ignored, g_build_filename(prefix, item + strlen("./"), NULL));
	return true;
}

static bool is_secret(int root, struct secret_links *links, const char *path)
{
	return secret_file(root, path) || secret_links_lead_from(links, root, path);
}

GString *untracked_choose(struct untracked *untracked, GHashTable *unchanged, GError **err)
{
	g_autoptr(GHashTable) ignored =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) harmless = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) earlier = path_list_read(untracked->repo, EXAMINED);
	g_autoptr(SecretLinks) links = secret_links_new(untracked->repo->workspace->root);
	const bool same_rules = text_is(earlier->str, untracked->examined->str);
	GHashTableIter iter;
	void *repository, *asked;

	g_hash_table_iter_init(&iter, untracked->to_check);
	while (g_hash_table_iter_next(&iter, &repository, &asked))
		if (!add_ignored(untracked, repository, asked, ignored, err))
			return NULL;
	for (const char *path = NULL; same_rules && git_next(earlier, &path);)
		if (g_hash_table_contains(unchanged, path))
			g_hash_table_add(harmless, (char *)path);

	GString *chosen = g_string_new(NULL);
	for (const char *path = NULL; git_next(untracked->paths, &path);) {
		if (g_hash_table_contains(ignored, path))
			continue;
		if (g_hash_table_contains(harmless, path) ||
		    !is_secret(untracked->root, links, path))
			git_add_item(chosen, path);
		else
			git_add_item(untracked->left_out, path);
	}
	g_string_append_len(untracked->examined, chosen->str, (gssize)chosen->len);
	return chosen;
}

bool untracked_record(const struct untracked *untracked, GError **err)
{
	return path_list_save(untracked->repo, EXAMINED, untracked->examined, err) &&
	       path_list_save(untracked->repo, LEFT_OUT, untracked->left_out, err);
}

static char *name_some(const GPtrArray *paths, guint most)
{
	g_autoptr(GString) names = g_string_new(NULL);

	if (paths->len == 0)
		return NULL;
	for (guint i = 0; i < MIN(paths->len, most); i++) {
		if (i > 0)
			g_string_append(names, ", ");
		g_string_append(names, paths->pdata[i]);
	}
	if (paths->len > most)
		g_string_append_printf(names, " and %u more", paths->len - most);
	return text_clean(names->str, TEXT_LINE);
}

static bool tree_has(const struct shadow_repo *repo, const char *tree, const char *path)
{
	g_autofree char *name = g_strconcat(tree, ":", path, NULL);

	return git_ok(
		git_run(&(struct git){ repo->dir, repo->dir }, NULL, "cat-file", "-e", name, NULL));
}

/* copyIgnored brings a folder only if the copy has none of that name. */
static bool is_brought(const struct shadow_repo *repo, const char *tree, char *const *copy_ignored,
		       const char *path)
{
	for (char *const *item = copy_ignored; item && *item; item++) {
		g_autofree char *name = scope_normal(*item, NULL);
		if (name && file_is_within(path, name) && !tree_has(repo, tree, name))
			return true;
	}
	return false;
}

char *leftout_names(const struct shadow_repo *repo, const char *tree, char *const *copy_ignored,
		    guint most)
{
	g_autoptr(GString) left_out = path_list_read(repo, LEFT_OUT);
	g_autoptr(GPtrArray) missing = g_ptr_array_new();

	for (const char *path = NULL; git_next(left_out, &path);)
		if (!is_brought(repo, tree, copy_ignored, path))
			g_ptr_array_add(missing, (char *)path);
	return name_some(missing, most);
}

char *leftout_edits(const struct shadow_repo *repo)
{
	g_auto(GStrv) found = secret_edits_list(repo);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	for (char **path = found; path && *path; path++)
		g_ptr_array_add(paths, *path);
	return name_some(paths, LEFTOUT_ALL);
}

const char *leftout_find_changed(const struct shadow_repo *repo, const struct file_changes *changes)
{
	if (!changes)
		return NULL;

	g_autoptr(GString) left_out = path_list_read(repo, LEFT_OUT);
	g_autoptr(GHashTable) by_path = file_changes_by_path(changes);

	for (const char *path = NULL; git_next(left_out, &path);) {
		const struct file_change *change = g_hash_table_lookup(by_path, path);
		if (change && change->kind != FILE_ADDED)
			return change->path;
	}
	return NULL;
}

static void add_secrets_in(GPtrArray *secrets, const char *root, const char *folder)
{
	g_autofree char *full = g_build_filename(root, folder, NULL);
	autofd int fd = file_open_folder(full);
	g_auto(GStrv) names = file_list(full);
	struct stat st;

	for (char **name = names; *name; name++) {
		if (fstatat(fd, *name, &st, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(st.st_mode))
			continue;
		if (secret_file(fd, *name))
			g_ptr_array_add(secrets, g_build_filename(folder, *name, NULL));
	}
}

char *leftout_brought(const struct shadow_repo *repo, const char *tree, char *const *copy_ignored)
{
	g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);

	for (char *const *item = copy_ignored; item && *item; item++) {
		g_autofree char *folder = scope_normal(*item, NULL);
		const guint before = secrets->len;
		if (folder)
			add_secrets_in(secrets, repo->workspace->root, folder);
		if (secrets->len > before && tree_has(repo, tree, folder))
			g_ptr_array_set_size(secrets, (int)before);
	}
	return name_some(secrets, LEFTOUT_ALL);
}
