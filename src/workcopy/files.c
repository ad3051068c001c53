#include "workcopy/files.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/scope.h"
#include "workcopy/setup_files.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#define SPARES 2
#define MAX_IGNORED 50 /* listed beside a diff */

char *folder_part(const char *path, const char *part)
{
	return g_build_filename(path, part, NULL);
}

bool folder_is_made(const char *path)
{
	g_autofree char *mark = folder_part(path, "made");

	return file_exists(mark);
}

char *folder_origin(const char *path)
{
	g_autofree char *mark = folder_part(path, "made");

	return file_read_text(mark, 64, NULL);
}

static void remove_part(const char *path, const char *part)
{
	g_autofree char *full = folder_part(path, part);

	file_remove_tree(full);
}

enum repositories {
	REPOSITORIES_STAY,
	REPOSITORIES_GO,
};

/*
 * Undoes what would mislead git in files that a worker has had: it takes what it may not read for
 * deleted, waits for ever on a FIFO named .gitignore, and cleans away no .git.
 */
static void scrub(char *files, enum repositories repositories)
{
	FTS *walk = fts_open((char *[]){ files, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		const bool folder = entry->fts_info == FTS_D;
		const mode_t needed = folder ? S_IRWXU : S_IRUSR;
		if (entry->fts_info == FTS_DEFAULT ||
		    (repositories == REPOSITORIES_GO && text_is(entry->fts_name, ".git"))) {
			file_remove_tree(entry->fts_path);
			fts_set(walk, entry, FTS_SKIP);
		} else if ((folder || entry->fts_info == FTS_F) &&
			   (entry->fts_statp->st_mode & needed) != needed) {
			chmod(entry->fts_path, (entry->fts_statp->st_mode & 0777) | needed);
		}
	}
	if (walk)
		fts_close(walk);
}

static bool take_spare(const struct shadow_repo *repo, const char *path)
{
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = workspace_path(repo->workspace, "copies/spare-%d", i);
		if (rename(spare, path) == 0)
			return true;
	}
	return false;
}

static bool check_out(const struct shadow_repo *repo, const char *path, const char *tree,
		      GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");
	const struct git git = { files, repo->dir, files, index };

	if (!file_exists(path) && !file_make_folder(files, 0700, err))
		return false;
	return git_ok(git_run(&git, err, "read-tree", "--reset", "-u", tree, NULL));
}

static bool start_fresh(const struct shadow_repo *repo, const char *path, const char *tree,
			GError **err)
{
	file_remove_tree(path);
	return check_out(repo, path, tree, err);
}

bool folder_start(const struct shadow_repo *repo, const char *path, const char *tree, GError **err)
{
	file_remove_tree(path);
	return (take_spare(repo, path) && check_out(repo, path, tree, NULL)) ||
	       start_fresh(repo, path, tree, err);
}

static bool put(const char *folder, const char *name, struct span content, GError **err)
{
	g_autofree char *path = folder_part(folder, name);

	return file_save(path, content, FILE_CACHED, err);
}

bool folder_finish(const struct shadow_repo *repo, const char *path, const char *tree, GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");
	const struct git git = { files, repo->dir, files, index };

	scrub(files, REPOSITORIES_STAY);
	return check_out(repo, path, tree, err) && setup_list_files(&git, path, err) &&
	       put(path, "made", span_of(tree), err);
}

bool folder_make(const struct shadow_repo *repo, const char *path, const char *tree,
		 enum folder_source source, GError **err)
{
	return (source == FOLDER_FRESH ? start_fresh : folder_start)(repo, path, tree, err) &&
	       put(path, "made", span_of(tree), err);
}

/* Leaves only the files that its index names. */
static bool clean(const struct shadow_repo *repo, const char *path)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");

	scrub(files, REPOSITORIES_GO);
	return git_ok(git_run(&(struct git){ files, repo->dir, files, index }, NULL, "clean",
			      "-ffdxq", NULL));
}

void folder_discard(const struct shadow_repo *repo, const char *path)
{
	static const char *const own[] = { "made", "furnished", "caches", SETUP_LIST };
	const bool whole = folder_is_made(path);

	for (size_t i = 0; i < COUNT(own); i++)
		remove_part(path, own[i]);

	const bool usable = whole && clean(repo, path);
	for (int i = 0; usable && i < SPARES; i++) {
		g_autofree char *spare = workspace_path(repo->workspace, "copies/spare-%d", i);
		if (rename(path, spare) == 0)
			return;
	}
	file_remove_tree(path);
}

/* Moving it away first keeps a worker from taking a spare that is half removed. */
void folder_remove_spares(const struct workspace *workspace)
{
	g_autofree char *doomed = workspace_path(workspace, "copies/spare-removed");

	file_remove_tree(doomed);
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = workspace_path(workspace, "copies/spare-%d", i);
		/* On a full disk even that may fail. */
		file_remove_tree(rename(spare, doomed) == 0 ? doomed : spare);
	}
}

struct repository {
	char *dir, *line; /* its commit's id */
	struct git_async *packing;
};

struct repository *repository_start(const struct shadow_repo *repo, const char *dir,
				    const char *tree, GError **err)
{
	static const char config[] = "[core]\n\trepositoryformatversion = 0\n"
				     "[user]\n\tname = worker\n\temail = worker@localhost\n";
	g_autofree char *packs = folder_part(dir, "objects/pack");
	g_autofree char *pack = folder_part(packs, "pack");
	g_autofree char *commit = shadow_commit(repo, tree, NULL, err);
	g_autofree char *line = g_strconcat(commit, "\n", NULL);

	if (!commit || !file_make_folder(packs, 0700, err) ||
	    !put(dir, "config", span_of(config), err) ||
	    !put(dir, "info/attributes", span_of(SHADOW_ATTRIBUTES), err) ||
	    !put(dir, "HEAD", span_of("ref: refs/heads/work\n"), err) ||
	    !put(dir, "refs/heads/work", span_of(line), err))
		return NULL;

	/* Without --revs, only the commit is packed. */
	const char *reach = shadow_copy_pack(repo, tree, packs) ? NULL : "--revs";
	struct repository *repository = g_new(struct repository, 1);
	*repository = (struct repository){ g_strdup(dir), g_steal_pointer(&line) };
	repository->packing =
		git_start(&(struct git){ repo->dir, repo->dir, .input = span_of(repository->line) },
			  (const char *[]){ "-c", "core.fsync=none", "pack-objects", "-q",
					    "--window=0", "--compression=0", pack, reach, NULL });
	return repository;
}

void repository_free(struct repository *repository)
{
	if (!repository)
		return;
	if (repository->packing)
		git_ok(git_finish(repository->packing, NULL));
	file_remove_tree(repository->dir);
	g_free(repository->dir);
	g_free(repository->line);
	g_free(repository);
}

bool folder_add_git(const char *path, struct repository *repository, GError **err)
{
	g_autofree char *place = folder_part(path, "files/.git");
	g_autofree char *ours = folder_part(path, "index");
	g_autofree char *theirs = folder_part(repository->dir, "index");

	file_remove_tree(place);
	return git_copy_index(ours, theirs, err) &&
	       git_ok(git_finish(g_steal_pointer(&repository->packing), err)) &&
	       (rename(repository->dir, place) == 0 || fail_errno(err, "cannot make %s", place));
}

/* Neither side may lead through a symlink, or cp would read or write outside. */
static bool bring(const char *root, const char *files, const char *name, GError **err)
{
	g_autofree char *from = g_build_filename(root, name, NULL);
	g_autofree char *to = g_build_filename(files, name, NULL);
	g_autofree char *parent = g_path_get_dirname(to);
	g_autofree char *real_from = file_real_path(from);
	g_autofree char *real_files = file_real_path(files);
	g_autofree char *real_parent = file_real_path(parent);
	g_autoptr(GString) said = g_string_new(NULL);
	struct exit exit;

	if (!file_exists(from) || file_exists(to))
		return true;
	if (!file_is_within(real_from, root) || !file_is_within(real_parent, real_files))
		return fail(err, ERR_FAILED, "copyIgnored: %s leads outside the workspace", name);
	const char *const argv[] = { "cp", "-a", "--reflink=auto", "--", real_from, to, NULL };
	return file_make_folder(parent, 0777, err) &&
	       process_run(&(struct command){ argv, .errors = said }, &exit, err) &&
	       (!exit.status || fail(err, ERR_FAILED, "copyIgnored: %s", g_strstrip(said->str)));
}

bool folder_add_ignored(const struct shadow_repo *repo, const char *path, const cJSON *paths,
			GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	const cJSON *item;

	cJSON_ArrayForEach(item, paths) {
		g_autofree char *name = scope_normal(item->valuestring, err);
		if (!name || !bring(repo->workspace->root, files, name, err))
			return false;
	}
	return true;
}

static GPtrArray *copied_in(const struct git *git, const cJSON *brought)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const cJSON *item;

	cJSON_ArrayForEach(item, brought) {
		g_autofree char *name = scope_normal(item->valuestring, NULL);
		g_autofree char *known =
			name ? git_line(git_run(git, NULL, "ls-files", "--", name, NULL)) : NULL;
		if (known && !*known)
			g_ptr_array_add(paths, g_steal_pointer(&name));
	}
	return paths;
}

static bool was_brought(const GPtrArray *brought, const char *path)
{
	for (guint i = 0; i < brought->len; i++)
		if (file_is_within(path, brought->pdata[i]))
			return true;
	return false;
}

/* Git does not look inside a repository that a worker made, so its .git goes first. */
static GString *list_new(const struct git *git, const GPtrArray *brought, GError **err)
{
	g_autoptr(GString) said =
		git_run(git, err, "ls-files", "-z", "--others", "--exclude-standard", NULL);
	g_autoptr(GString) list = g_string_new(NULL);
	bool again = false;

	for (const char *path = NULL; said && git_next(said, &path);) {
		if (was_brought(brought, path))
			continue;
		if (!g_str_has_suffix(path, "/")) {
			git_add_item(list, path);
			continue;
		}
		g_autofree char *inner = g_build_filename(git->work_tree, path, ".git", NULL);
		const bool there = file_exists(inner);
		file_remove_tree(inner);
		again |= there && !file_exists(inner);
	}
	return !said ? NULL : again ? list_new(git, brought, err) : g_steal_pointer(&list);
}

static void note_ignored(cJSON *ignored, const char *path)
{
	if (cJSON_GetArraySize(ignored) < MAX_IGNORED)
		cJSON_AddItemToArray(ignored, cJSON_CreateString(path));
}

/* The user's repository has rules that a copy lacks: its excludes, and those of folders above. */
static GString *without_ignored(const struct shadow_repo *repo, const GString *paths,
				cJSON *ignored)
{
	g_autoptr(GHashTable) skip = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) asked = g_string_new(NULL);
	GString *kept = g_string_new(NULL);
	int status;

	/* With "./", a name that starts with a colon is no pathspec magic. */
	for (const char *path = NULL; repo->top && git_next(paths, &path);)
		git_add_item(g_string_append(asked, "./"), path);
	const struct git git = { repo->workspace->root, .input = span_of_string(asked),
				 .status = &status };
	g_autoptr(GString) said = asked->len ? git_run(&git, NULL, "check-ignore", "--no-index",
						       "-z", "--stdin", NULL)
					     : NULL;
	for (const char *path = NULL; said && git_next(said, &path);)
		g_hash_table_add(skip, (char *)path + strlen("./"));
	for (const char *path = NULL; git_next(paths, &path);) {
		if (g_hash_table_contains(skip, path))
			note_ignored(ignored, path);
		else
			git_add_item(kept, path);
	}
	return kept;
}

/*
 * `git add --update` would take a file that has become a repository for a submodule, and from then
 * on run git in it, under the worker's configuration.
 */
static bool update_known(const struct git *git, GError **err)
{
	autofd int root = open(git->work_tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_autoptr(GString) said = git_run(git, err, "ls-files", "-z", "--modified", NULL);
	g_autoptr(GString) changed = g_string_new(NULL);
	g_autoptr(GString) gone = g_string_new(NULL);

	for (const char *path = NULL; said && git_next(said, &path);)
		git_add_item(shadow_can_hold(root, path) ? changed : gone, path);
	return said && git_update_index(*git, "--force-remove", gone, err) &&
	       git_update_index(*git, "--add", changed, err);
}

char *folder_collect(const struct shadow_repo *repo, const char *path, const cJSON *brought,
		     cJSON *ignored, GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");
	const struct git git = { files, repo->dir, files, index };

	git_unlock_index(index);
	scrub(files, REPOSITORIES_STAY);
	g_autoptr(GPtrArray) copied = copied_in(&git, brought);
	g_autoptr(GString) found = update_known(&git, err) ? list_new(&git, copied, err) : NULL;
	g_autoptr(GString) workers = found ? setup_leave_out(&git, path, found) : NULL;
	g_autoptr(GString) added = workers ? without_ignored(repo, workers, ignored) : NULL;
	if (!added || !git_update_index(git, "--add", added, err))
		return NULL;
	g_autoptr(GString) rest =
		git_run(&git, NULL, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
			"--directory", "--no-empty-directory", NULL);
	for (const char *name = NULL; rest && git_next(rest, &name);)
		if (!was_brought(copied, name))
			note_ignored(ignored, name);
	return git_line(git_run(&git, err, "write-tree", NULL));
}
