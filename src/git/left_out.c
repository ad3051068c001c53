#include "git/left_out.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "plan/scope.h"

#include <fcntl.h>
#include <unistd.h>

/* Lists of items in the shadow repository. The first item of EXAMINED says by which rules they were
 * judged. */
#define EXAMINED "snapshot-examined"
#define LEFT_OUT "snapshot-left-out"
#define MOST_NAMED 20

struct untracked {
	const struct shadow_repo *repo;
	const struct git *lister;
	int root;
	GString *paths;
	GHashTable *is_repository; /* by folder */
	GHashTable *questions;	   /* by repository: the paths to ask it about, as a GString */
	GString *examined, *left_out;
};

static void free_list(void *list)
{
	g_string_free(list, TRUE);
}

struct untracked *untracked_new(const struct shadow_repo *repo, int root, const struct git *lister)
{
	struct untracked *u = g_new(struct untracked, 1);
	const char *rules = embedded_text("secrets.yaml");
	g_autofree char *version =
		g_strdup_printf("/%" G_GUINT64_FORMAT, text_hash(rules, strlen(rules)));

	*u = (struct untracked){
		.repo = repo,
		.lister = lister,
		.root = root,
		.paths = g_string_new(NULL),
		.is_repository = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.questions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list),
		.examined = g_string_new(NULL),
		.left_out = g_string_new(NULL),
	};
	git_add_item(u->examined, version);
	return u;
}

void untracked_free(struct untracked *u)
{
	if (!u)
		return;
	free_list(u->paths);
	g_hash_table_unref(u->is_repository);
	g_hash_table_unref(u->questions);
	free_list(u->examined);
	free_list(u->left_out);
	g_free(u);
}

static bool is_repository(struct untracked *u, const char *folder)
{
	void *known;

	if (text_is(folder, "."))
		return true;
	if (g_hash_table_lookup_extended(u->is_repository, folder, NULL, &known))
		return known != NULL;
	g_autofree char *mark = g_build_filename(folder, ".git", NULL);
	const bool found = faccessat(u->root, mark, F_OK, 0) == 0;
	char *key = g_strdup(folder);
	g_hash_table_insert(u->is_repository, key, found ? key : NULL);
	return found;
}

/* With "./", a name that starts with a colon is no pathspec magic. */
static void add_question(struct untracked *u, const char *repository, const char *path)
{
	GString *asked = g_hash_table_lookup(u->questions, repository);

	if (!asked) {
		asked = g_string_new(NULL);
		g_hash_table_insert(u->questions, g_strdup(repository), asked);
	}
	g_string_append(asked, "./");
	git_add_item(asked, text_is(repository, ".") ? path : path + strlen(repository) + 1);
}

/* The repository that listed the file has applied its own rules, and knows of no others. */
void untracked_add(struct untracked *u, const char *path, const char *repository)
{
	g_autofree char *folder = g_strdup(path);

	git_add_item(u->paths, path);
	do {
		text_take(&folder, g_path_get_dirname(folder));
		if (!text_is(folder, repository) && is_repository(u, folder))
			add_question(u, folder, path);
	} while (!text_is(folder, "."));
}

/* A .git in one of our folders may be damaged. It then has no rules, and that is no failure. */
static bool add_ignored(const struct untracked *u, const char *repository, const GString *asked,
			GHashTable *ignored, GError **err)
{
	const bool ours = text_is(repository, ".");
	g_autofree char *folder = g_build_filename(u->repo->workspace->root, repository, NULL);
	struct git git = ours ? *u->lister : (struct git){ folder };
	int none;

	git.input = span_of_string(asked);
	git.status = &none;
	g_autoptr(GString) said = git_run(&git, ours ? err : NULL, "--no-literal-pathspecs",
					  "check-ignore", "--no-index", "-z", "--stdin", NULL);
	for (const char *item = NULL; said && git_next(said, &item);) {
		const char *path = item + strlen("./");
		g_hash_table_add(ignored,
				 ours ? g_strdup(path) : g_build_filename(repository, path, NULL));
	}
	return said || !ours;
}

/* Empty if there is none. */
static GString *read_list(const struct shadow_repo *repo, const char *name)
{
	g_autofree char *path = g_build_filename(repo->dir, name, NULL);
	g_autoptr(GBytes) bytes = file_read(path, G_MAXINT, NULL);
	const struct span items = bytes ? span_of_bytes(bytes) : span_of("");

	return g_string_new_len(items.start, (gssize)items.len);
}

static bool save_list(const struct shadow_repo *repo, const char *name, const GString *list,
		      GError **err)
{
	g_autofree char *path = g_build_filename(repo->dir, name, NULL);
	g_autoptr(GString) old = read_list(repo, name);

	return g_string_equal(old, list) || file_save(path, span_of_string(list), FILE_CACHED, err);
}

GString *untracked_choose(struct untracked *u, GHashTable *unchanged, GError **err)
{
	g_autoptr(GHashTable) ignored =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) harmless = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) earlier = read_list(u->repo, EXAMINED);
	const bool same_rules = text_is(earlier->str, u->examined->str);
	GHashTableIter questions;
	void *repository, *asked;

	g_hash_table_iter_init(&questions, u->questions);
	while (g_hash_table_iter_next(&questions, &repository, &asked))
		if (!add_ignored(u, repository, asked, ignored, err))
			return NULL;
	for (const char *path = NULL; same_rules && git_next(earlier, &path);)
		if (g_hash_table_contains(unchanged, path))
			g_hash_table_add(harmless, (char *)path);

	GString *chosen = g_string_new(NULL);
	for (const char *path = NULL; git_next(u->paths, &path);) {
		if (g_hash_table_contains(ignored, path))
			continue;
		if (g_hash_table_contains(harmless, path) || !secret_file(u->root, path))
			git_add_item(chosen, path);
		else
			git_add_item(u->left_out, path);
	}
	g_string_append_len(u->examined, chosen->str, (gssize)chosen->len);
	return chosen;
}

bool untracked_record(const struct untracked *u, GError **err)
{
	return save_list(u->repo, EXAMINED, u->examined, err) &&
	       save_list(u->repo, LEFT_OUT, u->left_out, err);
}

static char *name_some(const GPtrArray *paths)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < MIN(paths->len, MOST_NAMED); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)paths->pdata[i]);
	if (paths->len > MOST_NAMED)
		g_string_append_printf(names, " and %u more", paths->len - MOST_NAMED);
	return paths->len ? text_clean(names->str, TEXT_LINE) : NULL;
}

static bool tree_has(const struct shadow_repo *repo, const char *tree, const char *path)
{
	g_autofree char *name = g_strconcat(tree, ":", path, NULL);

	return git_ok(
		git_run(&(struct git){ repo->dir, repo->dir }, NULL, "cat-file", "-e", name, NULL));
}

/* copyIgnored brings a folder only if the copy has none of that name. */
static bool is_brought(const struct shadow_repo *repo, const char *tree, const cJSON *copy_ignored,
		       const char *path)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, copy_ignored) {
		g_autofree char *name = scope_normal(item->valuestring, NULL);
		if (name && file_is_within(path, name) && !tree_has(repo, tree, name))
			return true;
	}
	return false;
}

char *leftout_names(const struct shadow_repo *repo, const char *tree, const cJSON *copy_ignored)
{
	g_autoptr(GString) left_out = read_list(repo, LEFT_OUT);
	g_autoptr(GPtrArray) missing = g_ptr_array_new();

	for (const char *path = NULL; git_next(left_out, &path);)
		if (!is_brought(repo, tree, copy_ignored, path))
			g_ptr_array_add(missing, (char *)path);
	return name_some(missing);
}

static void add_secrets_in(GPtrArray *secrets, const char *root, const char *folder)
{
	g_autofree char *full = g_build_filename(root, folder, NULL);
	autofd int fd = open(full, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_auto(GStrv) names = file_list(full);
	struct stat st;

	for (char **name = names; *name; name++)
		if (fstatat(fd, *name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st.st_mode) &&
		    secret_file(fd, *name))
			g_ptr_array_add(secrets, g_build_filename(folder, *name, NULL));
}

char *leftout_brought(const struct shadow_repo *repo, const char *tree, const cJSON *copy_ignored)
{
	g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
	const cJSON *item;

	cJSON_ArrayForEach(item, copy_ignored) {
		g_autofree char *folder = scope_normal(item->valuestring, NULL);
		const guint before = secrets->len;
		if (folder)
			add_secrets_in(secrets, repo->workspace->root, folder);
		if (secrets->len > before && tree_has(repo, tree, folder))
			g_ptr_array_set_size(secrets, (int)before);
	}
	return name_some(secrets);
}
