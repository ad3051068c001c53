#include "workcopy/copy_git.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "workcopy/files.h"

#include <fts.h>
#include <stdio.h>

/* A file in .git that tells a copy from a checkout. */
#define COPY_MARK "dshboard-copy"
#define HISTORY_IN_SANDBOX "/run/history"
/* From PATH/files/.git/objects. */
#define HISTORY_OUTSIDE_SANDBOX "../../../" COPY_PART_HISTORY

struct copy_git {
	const struct shadow_repo *repo;
	struct copy_git_order order;
	char *dir;
	char *git_dir, *history; /* both in `dir` */
	pthread_t thread;
	bool is_building;

	/* The thread leaves these. */
	struct index_changes *changes; /* NULL without history */
	GError *error;
};

static bool save(const struct copy_git *git, const char *name, const char *text, GError **err)
{
	g_autofree char *path = g_build_filename(git->git_dir, name, NULL);

	return file_save(path, span_of(text), FILE_CACHED, err);
}

/* Whoever asks for the log learns from this why there is no more. */
static const char *single_commit_message(const struct shadow_repo *repo)
{
	if (history_is_available(repo))
		return "The workspace, without its history, which could not be read";
	return "The workspace";
}

static bool pack_single_commit(const struct copy_git *git, const char *commit_line, GError **err)
{
	g_autofree char *packs = g_build_filename(git->git_dir, "objects/pack", NULL);
	g_autofree char *pack = g_build_filename(packs, "pack", NULL);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	struct git packer = shadow_git(git->repo);

	if (!file_make_folder(packs, 0700, err))
		return false;
	g_strv_builder_add_many(builder, "-c", "core.fsync=none", "pack-objects", "-q",
				"--window=0", "--compression=0", pack, NULL);
	/* Where the tree's own pack can be copied, only the commit is left to pack. */
	if (!shadow_copy_pack(git->repo, git->order.tree, packs))
		g_strv_builder_add(builder, "--revs");

	g_auto(GStrv) args = g_strv_builder_end(builder);
	packer.input = span_of(commit_line);
	return git_ok(git_runv(&packer, (const char *const *)args, err));
}

static bool build_single_commit(const struct copy_git *git, GError **err)
{
	const struct git shadow = shadow_git(git->repo);
	const char *tree = git->order.tree;
	g_autoptr(GString) commit_line = git_run(&shadow, err, "commit-tree", "-m",
						 single_commit_message(git->repo), tree, NULL);

	if (!shadow_git_succeeded(git->repo, commit_line, (const char *[]){ tree, tree }, err))
		return false;
	return save(git, "config", COPY_GIT_CONFIG, err) &&
	       save(git, "info/attributes", SHADOW_ATTRIBUTES, err) &&
	       save(git, "HEAD", "ref: refs/heads/work\n", err) &&
	       save(git, "refs/heads/work", commit_line->str, err) &&
	       pack_single_commit(git, commit_line->str, err);
}

static struct index_changes *build_with_history(const struct copy_git *git, GError **err)
{
	const struct history_target target = { git->git_dir, git->history, git->order.head };
	g_autofree char *objects = g_build_filename(git->git_dir, "objects", NULL);
	g_auto(History) history = { 0 };

	if (!history_share(git->repo, &target, git->order.cancel, &history, err) ||
	    !file_make_folder(objects, 0700, err))
		return NULL;
	return index_changes_find(git->repo, &history, git->order.tree, git->order.staging, err);
}

static void *build(void *data)
{
	struct copy_git *git = data;

	if (history_is_available(git->repo))
		git->changes = build_with_history(git, &git->error);
	else
		build_single_commit(git, &git->error);
	return NULL;
}

struct copy_git *copy_git_start(const struct shadow_repo *repo, const char *dir,
				const struct copy_git_order *order)
{
	struct copy_git *git = g_new(struct copy_git, 1);

	*git = (struct copy_git){ .repo = repo,
				  .order = *order,
				  .dir = g_strdup(dir),
				  .git_dir = g_build_filename(dir, "git", NULL),
				  .history = files_part(dir, COPY_PART_HISTORY),
				  .is_building = true };
	thread_start_or_abort(&git->thread, build, git);
	return git;
}

static void wait_until_built(struct copy_git *git)
{
	if (git->is_building)
		pthread_join(git->thread, NULL);
	git->is_building = false;
}

static bool move(const char *from, const char *path, const char *part, GError **err)
{
	g_autofree char *target = files_part(path, part);

	file_remove_tree(target);
	if (rename(from, target) != 0)
		return fail_errno(err, "cannot make %s", target);
	return true;
}

static bool finish_with_history(const struct copy_git *git, const char *path, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *tree_index = files_part(path, COPY_PART_INDEX);
	const struct git in_files = { files, git->git_dir, files, .alternates = git->history };
	const char *history = git->order.in_sandbox ? HISTORY_IN_SANDBOX : HISTORY_OUTSIDE_SANDBOX;

	return index_changes_apply(git->changes, &in_files, tree_index, err) &&
	       save(git, "objects/info/alternates", history, err) &&
	       move(git->history, path, COPY_PART_HISTORY, err);
}

static bool finish_single_commit(const struct copy_git *git, const char *path, GError **err)
{
	g_autofree char *tree_index = files_part(path, COPY_PART_INDEX);
	g_autofree char *index = g_build_filename(git->git_dir, "index", NULL);

	return git_copy_index(tree_index, index, err);
}

/* A damaged repository does not keep a task from running. */
static bool start_again_without_history(const struct copy_git *git, GError **err)
{
	if (git->order.cancel && event_raised(git->order.cancel))
		return fail(err, ERR_FAILED, "stopped");
	if (git->order.log)
		log_print(git->order.log, LOG_NOTICE, "the copy has no history: %s",
			  git->error->message);
	file_remove_tree(git->dir);
	return build_single_commit(git, err);
}

static bool finish(struct copy_git *git, const char *path, GError **err)
{
	if (git->changes && finish_with_history(git, path, &git->error))
		return true;
	if (history_is_available(git->repo)) {
		if (!start_again_without_history(git, err))
			return false;
	} else if (git->error) {
		g_propagate_error(err, g_steal_pointer(&git->error));
		return false;
	}
	return finish_single_commit(git, path, err);
}

bool copy_git_install(struct copy_git *git, const char *path, GError **err)
{
	wait_until_built(git);
	return finish(git, path, err) && save(git, COPY_MARK, "", err) &&
	       move(git->git_dir, path, COPY_PART_FILES "/.git", err);
}

void copy_git_free(struct copy_git *git)
{
	if (!git)
		return;
	wait_until_built(git);
	file_remove_tree(git->dir);
	index_changes_free(git->changes);
	g_clear_error(&git->error);
	g_free(git->dir);
	g_free(git->git_dir);
	g_free(git->history);
	g_free(git);
}

bool copy_git_encloses(const char *dir)
{
	g_autofree char *folder = file_real_path(dir);

	for (;; text_take(&folder, g_path_get_dirname(folder))) {
		g_autofree char *git_dir = g_build_filename(folder, ".git", NULL);
		g_autofree char *mark = g_build_filename(git_dir, COPY_MARK, NULL);
		if (file_exists(git_dir) || text_is(folder, "/"))
			return file_exists(mark);
	}
}

void copy_git_add_mount(const char *path, struct mount_list *mounts)
{
	g_autofree char *history = files_part(path, COPY_PART_HISTORY);

	mount_list_add(mounts,
		       (struct mount){ MOUNT_READ_ONLY_IF_PRESENT, history, HISTORY_IN_SANDBOX });
}

static bool is_shared_pack(const FTSENT *entry)
{
	if (entry->fts_info != FTS_F || entry->fts_statp->st_nlink == 1)
		return false;

	g_autofree char *folder = g_path_get_dirname(entry->fts_path);
	return g_str_has_suffix(folder, "/" COPY_PART_HISTORY "/pack");
}

gint64 copy_git_size_without_history(const char *folder)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	gint64 size = 0;

	if (!walk)
		return 0;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		/* A folder comes a second time, as FTS_DP, after its content. */
		const bool has_size = entry->fts_info != FTS_NS && entry->fts_info != FTS_DP;
		if (has_size && !is_shared_pack(entry))
			size += entry->fts_statp->st_blocks * 512;
	}
	fts_close(walk);
	return size;
}
