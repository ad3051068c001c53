#include "git/secret_edits.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "git/path_lists.h"
#include "git/secret_links.h"
#include "git/state.h"
#include "plan/scope.h"

#include <fcntl.h>

/* This list in the shadow repository holds the paths that were found. */
#define FOUND "snapshot-secret-edits"
/*
 * This list starts with a hash of the rules that were applied. Each further item is the commit
 * that a repository was compared with, a space and the repository's prefix.
 */
#define COMPARED "snapshot-compared"
/* With more changed files than this, asking git which differ from HEAD is quicker than reading. */
#define MOST_FILES_READ 200
/* A secret can be most of a small file, so a little in common is enough to make a rename. */
#define FIND_RENAMES "--find-renames=10%"

struct secret_edits {
	const struct shadow_repo *repo;
	int root;
	GHashTable *let_in; /* the set of the paths in copyIgnored */
	struct secret_links *links;
	GHashTable *found;
	GString *as_untracked;
	GString *paths, *entries; /* of those in `found` */
	GString *compared, *compared_before;
};

/* The workspace's repository, or one inside it. */
struct repository {
	struct git git;
	const char *prefix;
	const char *head;
	const char *folder;	    /* that of `git`, from the repository's top */
	GString *staged, *unstaged; /* their list_departures(), once a file has needed them */
};

static void repository_clear(struct repository *repository)
{
	git_ok(repository->staged);
	git_ok(repository->unstaged);
}
AUTOCLEAR(Repository, repository, repository_clear)

static GHashTable *new_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GHashTable *secret_edits_recall(const struct shadow_repo *repo)
{
	g_autoptr(GString) list = path_list_read(repo, FOUND);
	GHashTable *paths = new_set();

	for (const char *path = NULL; git_next(list, &path);)
		g_hash_table_add(paths, g_strdup(path));
	return paths;
}

char **secret_edits_list(const struct shadow_repo *repo)
{
	g_autoptr(GString) list = path_list_read(repo, FOUND);

	if (!list->len)
		return NULL;

	GPtrArray *paths = g_ptr_array_new();
	for (const char *path = NULL; git_next(list, &path);)
		g_ptr_array_add(paths, g_strdup(path));
	g_ptr_array_sort(paths, text_order);
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, FALSE);
}

struct secret_edits *secret_edits_new(const struct shadow_repo *repo, int root)
{
	struct secret_edits *edits = g_new(struct secret_edits, 1);
	g_auto(GStrv) named = json_texts(json_get(repo->workspace->config->tree, "copyIgnored"));
	guint64 rules = secret_rules_hash();

	*edits = (struct secret_edits){ .repo = repo,
					.root = root,
					.let_in = new_set(),
					.links = secret_links_new(repo->workspace->root),
					.found = new_set(),
					.as_untracked = g_string_new(NULL),
					.paths = g_string_new(NULL),
					.entries = g_string_new(NULL),
					.compared = g_string_new(NULL),
					.compared_before = path_list_read(repo, COMPARED) };
	for (char **item = named; item && *item; item++) {
		char *path = scope_normal(*item, NULL);
		if (!path)
			continue;
		rules += text_hash(path, strlen(path));
		g_hash_table_add(edits->let_in, path);
	}

	g_autofree char *version = g_strdup_printf("%" G_GUINT64_FORMAT, rules);
	git_add_item(edits->compared, version);
	if (!text_is(edits->compared_before->str, version))
		g_string_truncate(edits->compared_before, 0);
	return edits;
}

void secret_edits_free(struct secret_edits *edits)
{
	if (!edits)
		return;
	g_hash_table_unref(edits->let_in);
	secret_links_free(edits->links);
	g_hash_table_unref(edits->found);
	g_string_free(edits->as_untracked, TRUE);
	g_string_free(edits->paths, TRUE);
	g_string_free(edits->entries, TRUE);
	g_string_free(edits->compared, TRUE);
	g_string_free(edits->compared_before, TRUE);
	g_free(edits);
}

/* Returns the repository's HEAD at the last snapshot, or NULL if that is not known. */
static char *head_before(const struct secret_edits *edits, const char *prefix)
{
	for (const char *item = NULL; git_next(edits->compared_before, &item);) {
		const char *space = strchr(item, ' ');
		if (space && text_is(space + 1, prefix))
			return g_strndup(item, (size_t)(space - item));
	}
	return NULL;
}

/* This takes `names`, which is a list of paths from the repository. It is NULL if git failed. */
static bool add_names(GHashTable *suspects, const struct repository *repository, GString *names)
{
	g_autoptr(GString) list = names;

	if (!list)
		return false;
	for (const char *name = NULL; git_next(list, &name);)
		g_hash_table_add(suspects, g_build_filename(repository->prefix, name, NULL));
	return true;
}

/* Lists the files that are marked as skip-worktree or assume-unchanged. */
static GString *list_unwatched(const struct git *git)
{
	g_autoptr(GString) index = git_run(git, NULL, "ls-files", "-z", "-v", NULL);

	if (!index)
		return NULL;

	GString *names = g_string_new(NULL);
	for (const char *item = NULL; git_next(index, &item);)
		if (checkout_tag_is_unwatched(*item))
			git_add_item(names, item + strlen("S "));
	return names;
}

/* A filter may strip a secret, and git then sees no edit. LFS strips nothing. */
static GString *list_filtered(const struct git *git)
{
	return git_run(git, NULL, "ls-files", "-z", "--", ".", ":(exclude,attr:!filter)",
		       ":(exclude,attr:filter=lfs)", NULL);
}

/* Adds every file that may differ from HEAD. Returns false if git cannot tell. */
static bool add_edited(GHashTable *suspects, const struct repository *repository)
{
	const struct git *git = &repository->git;
	GString *edited = git_run(git, NULL, "diff-index", "-z", "--name-only", "--relative",
				  "--ignore-submodules", repository->head, "--", NULL);

	return add_names(suspects, repository, edited) &&
	       add_names(suspects, repository, list_unwatched(git)) &&
	       add_names(suspects, repository, list_filtered(git));
}

/*
 * The last snapshot's verdict stands unless the file or its committed version has changed, so this
 * adds only those. Returns false if that does not give a short list.
 */
static bool add_changed(GHashTable *suspects, const struct secret_edits *edits,
			const struct repository *repository, const GPtrArray *changed)
{
	g_autofree char *before = head_before(edits, repository->prefix);

	if (!before || changed->len > MOST_FILES_READ)
		return false;
	for (guint i = 0; i < changed->len; i++)
		g_hash_table_add(suspects, g_strdup(changed->pdata[i]));
	if (text_is(before, repository->head))
		return true;

	GString *committed = git_run(&repository->git, NULL, "diff-tree", "-r", "-z", "--name-only",
				     "--relative", before, repository->head, "--", NULL);
	return add_names(suspects, repository, committed) &&
	       g_hash_table_size(suspects) <= MOST_FILES_READ;
}

/* Returns the set of the files to read, as paths from the workspace. */
static GHashTable *choose_suspects(const struct secret_edits *edits,
				   const struct repository *repository, const GPtrArray *changed)
{
	GHashTable *suspects = new_set();

	if (add_changed(suspects, edits, repository, changed))
		return suspects;
	g_hash_table_remove_all(suspects);
	if (add_edited(suspects, repository))
		return suspects;
	/* A damaged repository does not keep a task from running, so all that changed is read. */
	for (guint i = 0; i < changed->len; i++)
		g_hash_table_add(suspects, g_strdup(changed->pdata[i]));
	return suspects;
}

/* `entry` is the file's item of `git ls-tree`, which starts with its mode. */
static bool use_committed(struct secret_edits *edits, const char *path, const char *entry,
			  const GString *content, GError **err)
{
	g_autofree char *blob = shadow_store(edits->repo, span_of_string(content), err);

	if (!blob)
		return false;
	g_string_append_printf(edits->entries, "%.*s %s\t", (int)strcspn(entry, " "), entry, blob);
	git_add_item(edits->entries, path);
	git_add_item(edits->paths, path);
	g_hash_table_add(edits->found, g_strdup(path));
	return true;
}

/*
 * Returns the item of `git ls-tree`, which is empty if HEAD has nothing of that name. Here and
 * below, a name is a path from the repository's top.
 */
static GString *entry_in_head(const struct repository *repository, const char *name, GError **err)
{
	g_autofree char *literal = g_strconcat(":(literal)", name, NULL);

	return git_run(&repository->git, err, "ls-tree", "-z", "--full-tree", repository->head,
		       "--", literal, NULL);
}

/*
 * Lists the committed files that have left their places, also outside the workspace. Each has a
 * status, its old name and, if it was renamed, its new one.
 */
static bool list_departures(struct repository *repository, GError **err)
{
	if (repository->unstaged)
		return true;
	repository->staged =
		git_run(&repository->git, err, "diff-index", "--cached", "-z", "--name-status",
			FIND_RENAMES, "--diff-filter=DR", repository->head, "--", NULL);
	if (!repository->staged)
		return false;
	repository->unstaged =
		git_run(&repository->git, err, "diff-index", "-z", "--name-status", FIND_RENAMES,
			"--diff-filter=DR", repository->head, "--", NULL);
	return repository->unstaged != NULL;
}

/* The first old name that became `new_name`, or with NULL the first that was deleted; or NULL. */
static const char *find_departure(const GString *departures, const char *new_name)
{
	for (const char *item = NULL; git_next(departures, &item);) {
		const bool is_rename = *item == 'R';
		if (!git_next(departures, &item))
			break;
		const char *old_name = item;
		if (is_rename && !git_next(departures, &item))
			break;
		if (is_rename ? text_is(item, new_name) : !new_name)
			return old_name;
	}
	return NULL;
}

/* As entry_in_head(), but it follows a rename. */
static GString *committed_entry(struct repository *repository, const char *name, GError **err)
{
	g_autoptr(GString) entry = entry_in_head(repository, name, err);

	if (!entry || entry->len > 0)
		return g_steal_pointer(&entry);
	if (!list_departures(repository, err))
		return NULL;

	const char *old_name = text_or(find_departure(repository->staged, name),
				       find_departure(repository->unstaged, name));
	if (!old_name)
		return g_steal_pointer(&entry);
	return entry_in_head(repository, old_name, err);
}

/* It is read as a checkout would write it, with filters and line endings. ":0" is the index. */
static GString *read_version(const struct repository *repository, const char *revision,
			     const char *name, GError **err)
{
	g_autofree char *object = g_strconcat(revision, ":", name, NULL);

	return git_run(&repository->git, err, "cat-file", "--filters", object, NULL);
}

static bool holds_secret(const struct secret_edits *edits, const char *path,
			 enum secret_passwords passwords)
{
	return secret_added_to_file(edits->root, path, passwords, span_of("")) ||
	       secret_links_lead_from(edits->links, edits->root, path);
}

/* All of a hard link to a secret is secret, so there any difference counts. */
static bool adds_secret(const struct secret_edits *edits, const char *path,
			enum secret_passwords passwords, const GString *version)
{
	const struct span before = span_of_string(version);

	if (!secret_links_lead_from(edits->links, edits->root, path))
		return secret_added_to_file(edits->root, path, passwords, before);

	autofd int fd = openat(edits->root, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 || !file_holds(fd, &before, 1);
}

/*
 * Staging a new file with its secret lets it in. But while a committed file is missing, the new
 * one may be that file, changed beyond recognition.
 */
static bool was_added_on_purpose(const struct secret_edits *edits,
				 const struct repository *repository, const char *path,
				 const char *name)
{
	if (repository->unstaged && find_departure(repository->unstaged, NULL))
		return false;

	g_autoptr(GString) staged = read_version(repository, ":0", name, NULL);
	return staged && !adds_secret(edits, path, secret_passwords_in(path), staged);
}

static char *name_in(const struct repository *repository, const char *path)
{
	if (*repository->prefix)
		return g_strdup(path + strlen(repository->prefix) + 1);
	return g_build_filename(repository->folder, path, NULL);
}

static bool compare_with_head(struct secret_edits *edits, struct repository *repository,
			      const char *path, GError **err)
{
	g_autofree char *name = name_in(repository, path);
	const bool is_secret_as_named = holds_secret(edits, path, secret_passwords_in(path));
	g_autoptr(GString) entry =
		committed_entry(repository, name, is_secret_as_named ? err : NULL);

	if (!entry)
		return !is_secret_as_named;

	const char *type = strchr(entry->str, ' ');
	if (!type || !g_str_has_prefix(type, " blob ")) {
		if (is_secret_as_named && !was_added_on_purpose(edits, repository, path, name))
			git_add_item(edits->as_untracked, path);
		return true;
	}

	const char *committed_name = strchr(entry->str, '\t') + 1;
	/* A settings file stays one under a new name. */
	const enum secret_passwords passwords =
		MAX(secret_passwords_in(path), secret_passwords_in(committed_name));
	if (!holds_secret(edits, path, passwords))
		return true;

	g_autoptr(GString) content =
		read_version(repository, repository->head, committed_name, err);
	if (!content)
		return false;
	if (!adds_secret(edits, path, passwords, content))
		return true;
	return use_committed(edits, path, entry->str, content, err);
}

/* A workspace that the repository around it ignores has no HEAD of its own. */
static char *read_head(const struct shadow_repo *repo, const char *prefix, const char *folder)
{
	if (!*prefix && !repo->top)
		return NULL;
	return checkout_commit_id(folder);
}

bool secret_edits_find(struct secret_edits *edits, const char *prefix, GHashTable *tracked,
		       const GPtrArray *changed, GError **err)
{
	g_autofree char *folder = g_build_filename(edits->repo->workspace->root, prefix, NULL);
	g_autofree char *head = read_head(edits->repo, prefix, folder);
	g_auto(Repository) repository = { { folder }, prefix, head, "" };
	GHashTableIter iter;
	void *path;

	if (!head)
		return true;
	if (!*prefix)
		repository.folder = checkout_folder(edits->repo);
	g_string_append_printf(edits->compared, "%s ", head);
	git_add_item(edits->compared, prefix);

	g_autoptr(GHashTable) suspects = choose_suspects(edits, &repository, changed);
	g_hash_table_iter_init(&iter, suspects);
	while (g_hash_table_iter_next(&iter, &path, NULL)) {
		if (!g_hash_table_contains(tracked, path) || secret_edits_include(edits, path) ||
		    g_hash_table_contains(edits->let_in, path) ||
		    !holds_secret(edits, path, PASSWORDS_COUNT))
			continue;
		if (!compare_with_head(edits, &repository, path, err)) {
			g_prefix_error(err,
				       "%s holds a secret, and its committed version cannot be "
				       "read (copyIgnored lets yours in): ",
				       (const char *)path);
			return false;
		}
	}
	return true;
}

bool secret_edits_include(const struct secret_edits *edits, const char *path)
{
	return g_hash_table_contains(edits->found, path);
}

GString *secret_edits_take_untracked(struct secret_edits *edits)
{
	GString *paths = edits->as_untracked;

	edits->as_untracked = g_string_new(NULL);
	return paths;
}

const GString *secret_edits_entries(const struct secret_edits *edits)
{
	return edits->entries;
}

bool secret_edits_record(const struct secret_edits *edits, GError **err)
{
	return path_list_save(edits->repo, FOUND, edits->paths, err) &&
	       path_list_save(edits->repo, COMPARED, edits->compared, err);
}
