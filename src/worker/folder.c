#include "worker/folder.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/scope.h"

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

static void remove_part(const char *path, const char *part)
{
	g_autofree char *full = folder_part(path, part);

	file_remove_tree(full);
}

static bool take_spare(const struct vault *vault, const char *path)
{
	for (int i = 0; i < SPARES; i++) {
		g_autofree char *spare = workspace_path(vault->workspace, "copies/spare-%d", i);
		if (rename(spare, path) == 0)
			return true;
	}
	return false;
}

static bool check_out(const struct vault *vault, const char *path, const char *tree, bool used,
		      GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");
	const struct git git = { files, vault->dir, files, index };

	return file_make_folder(files, 0700, err) &&
	       (!used || git_ok(git_run(&git, err, "clean", "-ffdxq", NULL))) &&
	       git_ok(git_run(&git, err, "read-tree", "--reset", "-u", tree, NULL));
}

bool folder_make(const struct vault *vault, const char *path, const char *tree,
		 enum folder_source source, GError **err)
{
	g_autofree char *mark = folder_part(path, "made");

	file_remove_tree(path);
	if (source == FOLDER_FRESH || !take_spare(vault, path) ||
	    !check_out(vault, path, tree, true, NULL)) {
		file_remove_tree(path);
		if (!check_out(vault, path, tree, false, err))
			return false;
	}
	return file_save(mark, span_of(tree), FILE_CACHED, err);
}

void folder_discard(const struct vault *vault, const char *path)
{
	static const char *const own[] = { "made", "furnished", "caches", "files/.git" };
	const bool whole = folder_is_made(path);

	for (size_t i = 0; i < COUNT(own); i++)
		remove_part(path, own[i]);
	for (int i = 0; whole && i < SPARES; i++) {
		g_autofree char *spare = workspace_path(vault->workspace, "copies/spare-%d", i);
		if (rename(path, spare) == 0)
			return;
	}
	file_remove_tree(path);
}

static bool put(const char *folder, const char *name, struct span content, GError **err)
{
	g_autofree char *path = folder_part(folder, name);

	return file_save(path, content, FILE_CACHED, err);
}

/* It is built beside the files and moved in, so nothing that a worker left there is followed. */
bool folder_add_git(const struct vault *vault, const char *path, const char *tree, GError **err)
{
	static const char config[] = "[core]\n\trepositoryformatversion = 0\n"
				     "[user]\n\tname = worker\n\temail = worker@localhost\n";
	g_autofree char *dir = folder_part(path, "git");
	g_autofree char *place = folder_part(path, "files/.git");
	g_autofree char *packs = folder_part(dir, "objects/pack");
	g_autofree char *pack = folder_part(packs, "pack");
	g_autofree char *index_path = folder_part(path, "index");
	g_autofree char *commit = vault_commit(vault, tree, NULL, err);
	g_autofree char *line = g_strconcat(commit, "\n", NULL);
	g_autoptr(GBytes) index = commit ? file_read(index_path, G_MAXINT, err) : NULL;
	const struct git git = { vault->dir, vault->dir, .input = span_of(line) };

	file_remove_tree(dir);
	file_remove_tree(place);
	return index && file_make_folder(packs, 0700, err) &&
	       put(dir, "config", span_of(config), err) &&
	       put(dir, "HEAD", span_of("ref: refs/heads/work\n"), err) &&
	       put(dir, "refs/heads/work", span_of(line), err) &&
	       put(dir, "index", span_of_bytes(index), err) &&
	       git_ok(git_run(&git, err, "-c", "core.fsync=none", "pack-objects", "--revs", "-q",
			      "--window=0", "--compression=0", pack, NULL)) &&
	       (rename(dir, place) == 0 || fail_errno(err, "cannot make %s", place));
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

bool folder_add_ignored(const struct vault *vault, const char *path, const cJSON *paths,
			GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	const cJSON *item;

	cJSON_ArrayForEach(item, paths) {
		g_autofree char *name = scope_normal(item->valuestring, err);
		if (!name || !bring(vault->workspace->root, files, name, err))
			return false;
	}
	return true;
}

static bool was_brought(const cJSON *brought, const char *path)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, brought) {
		g_autofree char *name = scope_normal(item->valuestring, NULL);
		if (name && file_is_within(path, name))
			return true;
	}
	return false;
}

/* Git does not look inside a repository that a worker made, so its .git goes first. */
static GString *list_new(const struct git *git, const cJSON *brought, GError **err)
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

/* The user's repository has rules that a copy lacks: its own excludes, and those of folders above.
 */
static GString *without_ignored(const struct vault *vault, const GString *paths, cJSON *ignored)
{
	g_autoptr(GHashTable) skip = g_hash_table_new(g_str_hash, g_str_equal);
	int status;
	const struct git git = { vault->workspace->root, .input = span_of_string(paths),
				 .status = &status };
	g_autoptr(GString) said = vault->top && paths->len ? git_run(&git, NULL, "check-ignore",
								     "-z", "--stdin", NULL)
							   : NULL;
	GString *kept = g_string_new(NULL);

	for (const char *path = NULL; said && git_next(said, &path);)
		g_hash_table_add(skip, (char *)path);
	for (const char *path = NULL; git_next(paths, &path);) {
		if (g_hash_table_contains(skip, path))
			note_ignored(ignored, path);
		else
			git_add_item(kept, path);
	}
	return kept;
}

static bool update_index(struct git git, const GString *paths, GError **err)
{
	git.input = span_of_string(paths);
	return !paths->len || git_ok(git_run(&git, err, "-c", "core.fsync=loose-object", "-c",
					     "core.fsyncMethod=batch", "update-index", "--add",
					     "--replace", "-z", "--stdin", NULL));
}

char *folder_collect(const struct vault *vault, const char *path, const cJSON *brought,
		     cJSON *ignored, GError **err)
{
	g_autofree char *files = folder_part(path, "files");
	g_autofree char *index = folder_part(path, "index");
	const struct git git = { files, vault->dir, files, index };

	remove_part(path, "index.lock");
	if (!git_ok(git_run(&git, err, "-c", "core.fsync=loose-object", "-c",
			    "core.fsyncMethod=batch", "add", "--update", NULL)))
		return NULL;
	g_autoptr(GString) found = list_new(&git, brought, err);
	g_autoptr(GString) added = found ? without_ignored(vault, found, ignored) : NULL;
	if (!added || !update_index(git, added, err))
		return NULL;
	g_autoptr(GString) rest =
		git_run(&git, NULL, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
			"--directory", "--no-empty-directory", NULL);
	for (const char *name = NULL; rest && git_next(rest, &name);)
		if (!was_brought(brought, name))
			note_ignored(ignored, name);
	return git_line(git_run(&git, err, "-c", "core.fsync=loose-object", "write-tree", NULL));
}
