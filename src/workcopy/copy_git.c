#include "workcopy/copy_git.h"

#include "base/file.h"
#include "workcopy/files.h"

#include <stdio.h>

struct copy_git {
	char *dir;
	char *commit_line; /* the id of its commit, and a line feed */
	struct git_async *packing;
};

static bool save(const char *dir, const char *name, const char *text, GError **err)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	return file_save(path, span_of(text), FILE_CACHED, err);
}

static bool save_config_and_branch(const char *dir, const char *commit_line, GError **err)
{
	static const char config[] = "[core]\n\trepositoryformatversion = 0\n"
				     "[user]\n\tname = worker\n\temail = worker@localhost\n";

	return save(dir, "config", config, err) &&
	       save(dir, "info/attributes", SHADOW_ATTRIBUTES, err) &&
	       save(dir, "HEAD", "ref: refs/heads/work\n", err) &&
	       save(dir, "refs/heads/work", commit_line, err);
}

struct copy_git *copy_git_start(const struct shadow_repo *repo, const char *dir, const char *tree,
				GError **err)
{
	g_autofree char *packs = g_build_filename(dir, "objects/pack", NULL);
	g_autofree char *pack = g_build_filename(packs, "pack", NULL);
	g_autofree char *commit = shadow_commit(repo, tree, NULL, err);

	if (!commit)
		return NULL;

	g_autofree char *commit_line = g_strconcat(commit, "\n", NULL);
	if (!file_make_folder(packs, 0700, err) || !save_config_and_branch(dir, commit_line, err))
		return NULL;

	/* Where the tree's own pack can be copied, only the commit is left to pack. */
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add_many(builder, "-c", "core.fsync=none", "pack-objects", "-q",
				"--window=0", "--compression=0", pack, NULL);
	if (!shadow_copy_pack(repo, tree, packs))
		g_strv_builder_add(builder, "--revs");
	g_auto(GStrv) args = g_strv_builder_end(builder);

	struct copy_git *git = g_new(struct copy_git, 1);
	git->dir = g_strdup(dir);
	git->commit_line = g_steal_pointer(&commit_line);
	const struct git packer = { repo->dir, repo->dir, .input = span_of(git->commit_line) };
	git->packing = git_start(&packer, (const char *const *)args);
	return git;
}

bool copy_git_install(struct copy_git *git, const char *path, GError **err)
{
	g_autofree char *target = files_part(path, COPY_PART_FILES "/.git");
	g_autofree char *our_index = files_part(path, COPY_PART_INDEX);
	g_autofree char *its_index = g_build_filename(git->dir, "index", NULL);

	file_remove_tree(target);
	if (!git_copy_index(our_index, its_index, err))
		return false;
	if (!git_ok(git_finish(g_steal_pointer(&git->packing), err)))
		return false;
	if (rename(git->dir, target) != 0)
		return fail_errno(err, "cannot make %s", target);
	return true;
}

void copy_git_free(struct copy_git *git)
{
	if (!git)
		return;
	if (git->packing)
		git_abandon(git->packing);
	file_remove_tree(git->dir);
	g_free(git->dir);
	g_free(git->commit_line);
	g_free(git);
}
