#include "review/edit_result.h"

#include "base/text.h"
#include "git/drop_hunk.h"
#include "plan/stack/stack.h"
#include "plan/whole/waiting.h"
#include "review/merge_results.h"
#include "review/start_tree.h"
#include "run/decisions.h"
#include "run/diffs/kept.h"
#include "workcopy/build_state.h"
#include "workcopy/collect.h"
#include "workcopy/copy_git.h"
#include "workcopy/files.h"
#include "workcopy/ignored.h"

#define SHELL_SUFFIX "+shell-" /* follows the opened folder's name; an escaped id has no plus */
#define SHELL_COPY "copy"
/* An opened folder has this part once a merge has left conflicts in its files. */
#define PART_CONFLICTED "conflicted"
/* This part, with the id of a result's base, holds the tree that the files were moved onto. */
#define PART_NEW_BASE "base-"

struct job *result_edit_find(const struct open_plan *open_plan, const char *id, GError **err)
{
	struct job *job = decide_find(open_plan, id, err);
	const struct gate_request request = { ACTOR_PERSON, DECIDE_ACCEPT, id, open_plan->run,
					      job };

	if (!job || !gate_allows(&request, err))
		return NULL;
	return job;
}

const struct job *result_find_to_pass(const struct open_plan *open_plan, const char *id,
				      GError **err)
{
	const struct job *job = run_find(open_plan->run, id);

	if (job && job_is_objecting_reader(job))
		return job;
	return result_edit_find(open_plan, id, err);
}

bool result_edit_check_as_seen(const struct open_plan *open_plan, const struct job *seen,
			       GError **err)
{
	const struct job *job = result_find_to_pass(open_plan, seen->id, err);

	if (!job)
		return false;
	if (job->result != seen->result)
		return fail(err, ERR_CONFLICT,
			    "the result of %s has changed meanwhile; look at it again", job->id);
	/* The landing would go on with the files that it began with. */
	if (job->landing)
		return fail(err, ERR_CONFLICT,
			    "%s is being brought into %s; 'accept %s' finishes that", job->id,
			    text_or(job->landing->target.branch, "the checkout"), job->id);
	return true;
}

bool result_edit_append(struct open_plan *open_plan, const struct job *seen,
			const struct record *record, GError **err)
{
	if (!journal_lock(open_plan->journal, err))
		return false;

	const bool appended = result_edit_check_as_seen(open_plan, seen, err) &&
			      journal_append(open_plan->journal, record, FILE_DURABLE, err);
	journal_unlock(open_plan->journal);
	return appended;
}

static char *opened_path(const struct open_plan *open_plan, const struct job *job)
{
	g_autofree char *name = g_uri_escape_string(job->id, NULL, FALSE);

	return workspace_path(open_plan->journal->workspace, "opened/%s.%s", open_plan->run->name,
			      name);
}

/* A person's edits get a ref at once, since they may wait long to be taken in. */
static bool keep_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, const char *from, const char *to, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s-edits", open_plan->run->name, job->id);

	return text_is(from, to) || shadow_keep(repo, name, from, to, err);
}

static const struct copy_setup *copy_setup_of(const struct open_plan *open_plan)
{
	static const struct copy_setup none;

	if (!open_plan->run->approval)
		return &none;
	return &open_plan->run->approval->copy_setup;
}

static char *collect_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
			   const struct job *job, const char *origin, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *tree =
		collect_tree(repo, path, copy_setup_of(open_plan)->copy_ignored, ignored, err);

	if (!tree || !keep_edits(open_plan, repo, job, origin, tree, err))
		return NULL;
	return g_steal_pointer(&tree);
}

/* Gives the opened folder the files of a merge, with any conflicts for the person to resolve. */
static bool put_merge(const struct shadow_repo *repo, const char *path,
		      const struct merge_result *merge, GError **err)
{
	g_autofree char *mark = files_part(path, PART_CONFLICTED);

	if (merge->conflicts && !file_save(mark, span_of(""), FILE_DURABLE, err))
		return false;
	return files_check_out(repo, path, merge->tree, err);
}

/* A later result with another base stands on newer files itself, so it has no such part. */
static char *new_base_part(const char *path, const struct job *job)
{
	return g_strconcat(path, "/" PART_NEW_BASE, job->base, NULL);
}

/* The tree that the files in the opened folder stand on. */
static char *opened_base(const char *path, const struct job *job)
{
	g_autofree char *part = new_base_part(path, job);
	char *base = file_read_text(part, 64, NULL);

	return base ? base : g_strdup(job->base);
}

/* Finds the conflicts that are left in the opened folder, whose files are `tree`. */
static bool find_unresolved(const struct shadow_repo *repo, const char *path, const struct job *job,
			    const char *tree, struct unresolved *unresolved, GError **err)
{
	g_autofree char *mark = files_part(path, PART_CONFLICTED);

	if (!file_exists(mark))
		return true;

	g_autofree char *base = opened_base(path, job);
	g_autoptr(FileChanges) files = shadow_changes_uncounted(repo, base, tree, err);
	if (!files)
		return false;
	*unresolved = unresolved_find(repo, tree, files);
	return true;
}

static bool check_resolved(const struct shadow_repo *repo, const char *path, const struct job *job,
			   const char *tree, const char *cause, GError **err)
{
	g_auto(Unresolved) unresolved = { 0 };

	if (!find_unresolved(repo, path, job, tree, &unresolved, err))
		return false;
	if (!unresolved.paths)
		return true;
	return fail(err, ERR_CONFLICT, "%s/files %s. %s Then run 'dshboard open %s --done'", path,
		    cause, unresolved.advice, job->id);
}

/* Makes the change from one tree to another in the opened folder, which it opens if need be. */
static bool add_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
		      const struct job *job, const char *from, const char *to,
		      struct merge_result *merge, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);

	if (!keep_edits(open_plan, repo, job, from, to, err))
		return false;
	if (!files_are_made(path) && !files_make(repo, path, job->tree, FILES_FRESH, err))
		return false;

	g_autofree char *origin = files_origin(path);
	g_autofree char *present = collect_edits(open_plan, repo, job, origin, err);
	if (!present || !unresolved_merge(repo, from, SIDE_FOLDER, present, to, merge, err))
		return false;
	return put_merge(repo, path, merge, err);
}

/* A shell's folder is removed only once its edits are in the opened one. */
static bool take_from_shell(const struct open_plan *open_plan, const struct shadow_repo *repo,
			    const struct job *job, const char *folder, bool *edited, GError **err)
{
	g_autofree char *copy = g_build_filename(folder, SHELL_COPY, NULL);
	g_autofree char *from = files_origin(copy);
	g_auto(MergeResult) merge = { 0 };

	*edited = false;
	if (from) {
		g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
		g_autofree char *to = collect_tree(
			repo, copy, copy_setup_of(open_plan)->copy_ignored, ignored, err);
		if (!to)
			return false;
		*edited = !text_is(from, to);
		if (*edited && !add_edits(open_plan, repo, job, from, to, &merge, err))
			return false;
	}
	files_discard(repo, copy);
	file_remove_tree(folder);
	if (!merge.conflicts)
		return true;

	g_autofree char *path = opened_path(open_plan, job);
	return check_resolved(repo, path, job, merge.tree, "was edited meanwhile", err);
}

/* The folders of the job's shells. The process of a shell that is open has its folder locked. */
static char **list_shell_folders(const struct open_plan *open_plan, const struct job *job)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *prefix = g_strconcat(path, SHELL_SUFFIX, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	g_auto(GStrv) names = file_list(parent);
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();

	for (char **name = names; *name; name++) {
		g_autofree char *folder = g_build_filename(parent, *name, NULL);
		if (g_str_has_prefix(folder, prefix))
			g_strv_builder_add(folders, folder);
	}
	return g_strv_builder_end(folders);
}

static bool take_from_dead_shells(const struct open_plan *open_plan, const struct shadow_repo *repo,
				  const struct job *job, GError **err)
{
	g_auto(GStrv) folders = list_shell_folders(open_plan, job);
	bool edited;

	for (char **folder = folders; *folder; folder++) {
		autofd int lock = file_try_lock(*folder);
		if (lock >= 0 && !take_from_shell(open_plan, repo, job, *folder, &edited, err))
			return false;
	}
	return true;
}

/* Call this after take_from_dead_shells(). */
static bool check_no_shell_is_open(const struct open_plan *open_plan, const struct job *job,
				   GError **err)
{
	g_auto(GStrv) folders = list_shell_folders(open_plan, job);

	for (char **folder = folders; *folder; folder++) {
		autofd int lock = file_try_lock(*folder);
		if (lock < 0)
			return fail(
				err, ERR_CONFLICT,
				"a shell is open in the result of %s, and edits made there would "
				"be left out; exit that shell first",
				job->id);
	}
	return true;
}

/* Whoever makes, reads or removes an opened folder holds this lock. */
static int lock_opened(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *folder = workspace_path(repo->workspace, "opened");

	if (!file_make_folder(folder, 0700, err))
		return -1;
	return file_lock(folder, err);
}

/* Takes that lock, and gives the job's opened folder all the edits that are due to it. */
static int lock_with_all_edits(const struct open_plan *open_plan, const struct shadow_repo *repo,
			       const struct job *job, GError **err)
{
	int lock = lock_opened(repo, err);

	if (lock >= 0 && !take_from_dead_shells(open_plan, repo, job, err))
		file_close(&lock);
	return lock;
}

static bool close_opened(const struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *origin = files_origin(path);

	if (origin) {
		g_autofree char *tree = collect_edits(open_plan, repo, job, origin, err);
		if (!tree)
			return false;
		if (!text_is(tree, origin))
			return fail(err, ERR_FAILED,
				    "your edits in %s/files are not in its result; 'dshboard open "
				    "%s --done' takes them in, or remove %s",
				    path, job->id, path);
	}
	file_remove_tree(path);
	return true;
}

bool result_edit_close(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err)
{
	autofd int lock = lock_with_all_edits(open_plan, repo, job, err);

	if (lock < 0 || !check_no_shell_is_open(open_plan, job, err))
		return false;
	return close_opened(open_plan, repo, job, err);
}

/* The checks are dropped, because they ran on other files. */
static bool replace_tree(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, const char *base, const char *tree, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s", open_plan->run->name, job->id);

	if (!shadow_keep(repo, name, base, tree, err))
		return false;
	g_autoptr(FileChanges) files = shadow_changes(repo, base, tree, err);
	if (!files)
		return false;

	const struct kept_diff diff = { repo->workspace, open_plan->run->name, base, tree };
	g_free(kept_diff_make(&diff, NULL));

	struct result amended = result_borrow(job);
	amended.base = (char *)base;
	amended.tree = (char *)tree;
	amended.files = files;
	amended.checks = NULL;
	amended.verified = NULL;
	const struct record record = { RECORD_AMEND, job->id, .amended = &amended };
	return result_edit_append(open_plan, job, &record, err);
}

/* Copies the job, which must wait with files, and opens the shadow repository that has them. */
static struct shadow_repo *open_waiting_work(const struct open_plan *open_plan, const char *id,
					     struct job *job, GError **err)
{
	const struct job *found = result_edit_find(open_plan, id, err);

	if (!found)
		return NULL;
	*job = *found;
	if (!job->tree)
		return fail_null(err, ERR_FAILED, "%s is read-only, so it has no files", id);
	return shadow_open(open_plan->journal->workspace, err);
}

static bool check_tree(const struct job *job, const char *expected, GError **err)
{
	if (expected && !text_is(job->tree, expected))
		return fail(err, ERR_CONFLICT,
			    "the result of %s has changed meanwhile; look at it again", job->id);
	return true;
}

bool result_drop(struct open_plan *open_plan, const struct drop_order *order, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, order->job, &job, err);
	g_autofree char *tree = NULL;

	if (!repo || !check_tree(&job, order->tree, err))
		return false;
	if (order->hunk)
		tree = shadow_drop_hunk(repo, job.base, job.tree, *order->paths, order->hunk, err);
	else
		tree = shadow_drop_files(repo, job.base, job.tree, order->paths, err);
	if (!tree)
		return false;
	if (text_is(tree, job.tree))
		return fail(err, ERR_FAILED, "%s did not change %s; 'diff %s' shows what it did",
			    job.id, *order->paths, job.id);
	return replace_tree(open_plan, repo, &job, job.base, tree, err);
}

bool result_change_tree(struct open_plan *open_plan, const char *id, const char *from,
			const char *to, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, id, &job, err);

	return repo && check_tree(&job, from, err) &&
	       replace_tree(open_plan, repo, &job, job.base, to, err);
}

static bool add_git(const struct shadow_repo *repo, const char *path, const char *tree,
		    const char *head, GError **err)
{
	g_autofree char *existing = files_part(path, COPY_PART_FILES "/.git");
	g_autofree char *draft = files_part(path, "new-git");
	const struct copy_git_order order = { .tree = tree,
					      .head = head,
					      .staging = STAGE_AS_CHECKOUT };

	/* The person may have made a repository of their own there. */
	if (file_exists(existing))
		return true;
	file_remove_tree(draft);

	g_autoptr(CopyGit) git = copy_git_start(repo, draft, &order);
	return copy_git_install(git, path, err);
}

/* The setup command is not run, since here it would run a worker's files outside the sandbox. */
static bool prepare_to_build(const struct open_plan *open_plan, const struct shadow_repo *repo,
			     const struct job *job, GError **err)
{
	const struct copy_setup *setup = copy_setup_of(open_plan);
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *mark = files_part(path, COPY_PART_PREPARED);

	if (file_exists(mark))
		return true;
	/* The .git is made from the folder's index, which holds any edits that were collected. */
	g_autofree char *tree = collect_edits(open_plan, repo, job, job->tree, err);
	g_autofree char *head = start_commit(repo, open_plan->run, job);
	if (!tree || !add_git(repo, path, tree, head, err))
		return false;
	if (!ignored_copy_in(repo->workspace->root, files, setup->copy_ignored, err))
		return false;
	build_state_copy_dependencies(repo, setup->warm, path);
	return file_save(mark, span_of(""), FILE_CACHED, err);
}

/* Makes the opened folder, unless it is there for the job's present result. */
static bool open_files(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err)
{
	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *origin = files_origin(path);

	if (text_is(origin, job->tree))
		return true;
	return close_opened(open_plan, repo, job, err) &&
	       files_make(repo, path, job->tree, FILES_FRESH, err);
}

char *result_open_folder(struct open_plan *open_plan, const char *id, enum opened_parts parts,
			 GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, id, &job, err);

	if (!repo)
		return NULL;
	autofd int lock = lock_with_all_edits(open_plan, repo, &job, err);
	if (lock < 0 || !open_files(open_plan, repo, &job, err))
		return NULL;
	if (parts == OPEN_TO_BUILD && !prepare_to_build(open_plan, repo, &job, err))
		return NULL;

	g_autofree char *path = opened_path(open_plan, &job);
	return files_part(path, COPY_PART_FILES);
}

/* What the job would start from now, with the waiting results that it stands on. */
static char *present_base(const struct shadow_repo *repo, const struct run *run,
			  const struct job *job, GError **err)
{
	g_autofree char *snapshot = shadow_snapshot(repo, err);
	g_autofree char *start = snapshot ? start_tree(repo, run, job, snapshot, err) : NULL;
	g_autoptr(GPtrArray) below = stack_below(run, job);
	g_auto(MergeResult) merge = { 0 };

	if (!start || merge_results(repo, start, below, &merge, err) < 0)
		return NULL;
	if (merge.conflicts)
		return fail_null(err, ERR_CONFLICT,
				 "the work below %s conflicts in %s; resolve that first", job->id,
				 merge.conflicts);
	return g_steal_pointer(&merge.tree);
}

char *result_open_to_merge(struct open_plan *open_plan, const char *id,
			   struct unresolved *unresolved, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, id, &job, err);

	if (!repo)
		return NULL;
	/* A landing takes the shadow repository's lock first, so the snapshot is made before ours.
	 */
	g_autofree char *base = present_base(repo, open_plan->run, &job, err);
	if (!base)
		return NULL;
	autofd int lock = lock_with_all_edits(open_plan, repo, &job, err);
	if (lock < 0 || !open_files(open_plan, repo, &job, err))
		return NULL;

	g_autofree char *path = opened_path(open_plan, &job);
	g_autofree char *old_base = opened_base(path, &job);
	g_autofree char *edited = collect_edits(open_plan, repo, &job, job.tree, err);
	g_auto(MergeResult) merge = { 0 };
	if (!edited || !unresolved_merge(repo, old_base, SIDE_RESULT, edited, base, &merge, err))
		return NULL;

	g_autofree char *part = new_base_part(path, &job);
	if (!keep_edits(open_plan, repo, &job, base, merge.tree, err) ||
	    !put_merge(repo, path, &merge, err) ||
	    !file_save(part, span_of(base), FILE_DURABLE, err) ||
	    !find_unresolved(repo, path, &job, merge.tree, unresolved, err))
		return NULL;
	return files_part(path, COPY_PART_FILES);
}

char *result_with_edits(struct open_plan *open_plan, const char *id, struct job *job, GError **err)
{
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, id, job, err);

	if (!repo)
		return NULL;
	autofd int lock = lock_with_all_edits(open_plan, repo, job, err);
	if (lock < 0)
		return NULL;

	g_autofree char *path = opened_path(open_plan, job);
	g_autofree char *origin = files_origin(path);
	if (text_is(origin, job->tree))
		return collect_edits(open_plan, repo, job, origin, err);
	if (!close_opened(open_plan, repo, job, err))
		return NULL;
	return g_strdup(job->tree);
}

bool result_begin_shell(const struct open_plan *open_plan, const struct shadow_repo *repo,
			const struct job *job, struct shell_folder *shell, GError **err)
{
	g_autofree char *opened = opened_path(open_plan, job);
	autofd int lock = lock_opened(repo, err);

	if (lock < 0)
		return false;
	shell->path = g_strconcat(opened, SHELL_SUFFIX "XXXXXX", NULL);
	if (!g_mkdtemp(shell->path))
		return fail_errno(err, "cannot make %s", shell->path);
	shell->copy = g_build_filename(shell->path, SHELL_COPY, NULL);
	shell->lock = file_lock(shell->path, err);
	return shell->lock >= 0;
}

bool result_end_shell(const struct open_plan *open_plan, const struct shadow_repo *repo,
		      const struct job *job, const struct shell_folder *shell, bool *edited,
		      GError **err)
{
	autofd int lock = lock_opened(repo, err);

	if (lock < 0)
		return false;
	return take_from_shell(open_plan, repo, job, shell->path, edited, err);
}

void shell_folder_clear(struct shell_folder *shell)
{
	g_free(shell->path);
	g_free(shell->copy);
	file_close(&shell->lock);
}

bool result_take_edits(struct open_plan *open_plan, const char *id, GError **err)
{
	struct job job;
	g_autoptr(ShadowRepo) repo = open_waiting_work(open_plan, id, &job, err);

	if (!repo)
		return false;
	autofd int lock = lock_with_all_edits(open_plan, repo, &job, err);
	if (lock < 0)
		return false;

	g_autofree char *path = opened_path(open_plan, &job);
	g_autofree char *origin = files_origin(path);
	if (!origin)
		return fail(err, ERR_FAILED, "the result of %s has not been opened", id);
	g_autofree char *edited = collect_edits(open_plan, repo, &job, origin, err);
	g_autofree char *base = opened_base(path, &job);
	if (!edited || !check_resolved(repo, path, &job, edited, "is not merged yet", err))
		return false;

	/* The edits are merged, because the result may have changed since it was opened. */
	g_auto(MergeResult) merge = { 0 };
	if (!unresolved_merge(repo, origin, SIDE_EDITS, edited, job.tree, &merge, err))
		return false;
	if (merge.conflicts &&
	    (!put_merge(repo, path, &merge, err) || !files_mark_made(path, job.tree, err) ||
	     !check_resolved(repo, path, &job, merge.tree,
			     "now holds both your edits and the newer result", err)))
		return false;

	const bool is_same = text_is(merge.tree, job.tree) && text_is(base, job.base);
	if (!is_same && !replace_tree(open_plan, repo, &job, base, merge.tree, err))
		return false;
	file_remove_tree(path);
	return true;
}
