#include "run/upkeep/space.h"

#include "base/text.h"
#include "run/plan_set.h"
#include "run/scheduler_lock.h"
#include "workcopy/copy.h"
#include "workcopy/copy_git.h"
#include "workcopy/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RESERVE_FILE SCHEDULER_FOLDER "/reserve"
#define RESERVE_BYTES ((off_t)1 << 20)
/* With less than this free, the disk counts as full. */
#define ENOUGH_BYTES (2 * RESERVE_BYTES)

/* Returns 0, or an errno. */
static int allocate(const char *path, off_t bytes)
{
	autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;
	return posix_fallocate(fd, 0, bytes);
}

/* A real allocation is tried, because only that also notices quotas and a lack of inodes. */
static bool is_full(const struct workspace *workspace)
{
	g_autofree char *path =
		workspace_path(workspace, SCHEDULER_FOLDER "/trial.%d", (int)gettid());
	const int cause = allocate(path, ENOUGH_BYTES);

	unlink(path);
	return cause == ENOSPC || cause == EDQUOT;
}

void space_reserve(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, RESERVE_FILE);

	if (file_exists(path) || is_full(workspace))
		return;
	if (allocate(path, RESERVE_BYTES) != 0)
		unlink(path);
}

void space_drop_caches(const struct workspace *workspace)
{
	g_autofree char *diffs = workspace_path(workspace, "diffs");
	g_auto(GStrv) names = file_list(diffs);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(diffs, *name, NULL);
		file_remove_tree(path);
	}
	files_remove_spares(workspace);
	copy_pool_sweep(workspace);
	history_remove(workspace);
}

/* A git that runs out of space leaves its unfinished objects and packs. */
static void remove_unfinished_objects(const char *folder)
{
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (g_str_has_prefix(*name, "tmp_"))
			file_remove_tree(path);
		else if (strlen(*name) == 2 || text_is(*name, "pack"))
			remove_unfinished_objects(path);
	}
}

static void drop_leftovers(const struct workspace *workspace)
{
	g_autofree char *objects = workspace_path(workspace, "git/objects");

	space_drop_caches(workspace);
	if (!scheduler_lock_is_held(workspace))
		remove_unfinished_objects(objects);
}

bool space_make_room(const struct workspace *workspace)
{
	g_autofree char *reserve = workspace_path(workspace, RESERVE_FILE);
	g_autofree char *copies = workspace_path(workspace, "copies");

	/* Where no scheduler has run, there is nothing to give up. */
	if (!file_exists(copies) || !is_full(workspace))
		return false;
	unlink(reserve);
	drop_leftovers(workspace);
	return true;
}

struct writer_copy {
	char *name, *path;
	gint64 size;
};

static void writer_copy_clear(void *data)
{
	const struct writer_copy *copy = data;

	g_free(copy->name);
	g_free(copy->path);
}

static int largest_first(const void *left, const void *right)
{
	const struct writer_copy *first = left, *second = right;

	if (first->size == second->size)
		return 0;
	return first->size > second->size ? -1 : 1;
}

static GArray *writer_copies(const struct workspace *workspace)
{
	GArray *copies = g_array_new(FALSE, FALSE, sizeof(struct writer_copy));
	g_autofree char *folder = workspace_path(workspace, "copies");
	g_auto(GStrv) names = file_list(folder);

	g_array_set_clear_func(copies, writer_copy_clear);
	for (char **name = names; *name; name++) {
		if (!is_writers_copy(*name))
			continue;
		char *path = g_build_filename(folder, *name, NULL);
		const struct writer_copy copy = { g_strdup(*name), path,
						  copy_git_size_without_history(path) };
		g_array_append_val(copies, copy);
	}
	g_array_sort(copies, largest_first);
	return copies;
}

static const struct job *job_of(const struct run *run, const char *copy)
{
	for (guint place = 0; place < run->jobs->len; place++) {
		g_autofree char *name = job_copy_name(run->name, run_job(run, place));
		if (text_is(name, copy))
			return run_job(run, place);
	}
	return NULL;
}

/* A plan that is not on the board at all may only be on another branch. */
static bool was_removed(const struct plan_set *plan_set, const struct open_plan *open_plan,
			const struct job *job)
{
	if (open_plan->run->discarded)
		return true;
	return open_plan->rev && !board_find_summary(plan_set->plans->board, job->id);
}

/* Returns whether the work in it was saved. */
static bool remove_copy(const struct workspace *workspace, const struct writer_copy *copy)
{
	g_autoptr(CopyPool) pool = copy_pool_open(workspace, NULL, NULL);

	if (pool)
		copy_pool_rescue(pool, copy->name);
	const bool saved = !file_exists(copy->path);
	file_remove_tree(copy->path);
	drop_leftovers(workspace);
	return saved;
}

/* Under its journal's lock, the job cannot start and find its copy half gone. */
static void free_copy(struct plan_set *plan_set, const struct writer_copy *copy,
		      enum space_scope scope, GString *told)
{
	g_auto(GStrv) parts = g_strsplit(copy->name, ".", 3);
	g_autofree char *journal = g_strjoin(".", parts[0], parts[1], NULL);
	g_autofree char *size = g_format_size((guint64)copy->size);
	const struct open_plan *open_plan = plan_set_by_journal(plan_set, journal);

	if (open_plan->run->made && !journal_lock(open_plan->journal, NULL))
		return;
	const struct job *job = job_of(open_plan->run, copy->name);
	const char *id = job ? job->id : copy->name;
	const bool removed = job && was_removed(plan_set, open_plan, job);
	if (job && job->state == STATE_RUNNING && scheduler_lock_is_held(plan_set->workspace)) {
		g_string_append_printf(
			told, "the disk is full; %s still runs, and its copy takes %s\n", id, size);
	} else if (scope == SPACE_OF_REMOVED && !removed) {
		g_string_append_printf(
			told,
			"the disk is full, and the copy of %s takes %s; 'prune --force' "
			"removes it, even if its work cannot be saved\n",
			id, size);
	} else {
		const bool saved = remove_copy(plan_set->workspace, copy);
		g_string_append_printf(told, "removed the copy of %s (%s); %s\n", id, size,
				       saved ? "its work is saved"
					     : "there was no room to save its work");
	}
	journal_unlock(open_plan->journal);
}

void space_free_copies(const struct workspace *workspace, enum space_scope scope, GString *told)
{
	g_autoptr(PlanSet) plan_set = plan_set_new(workspace, PLAN_SET_NAMED);
	g_autoptr(Board) board = plan_set_read_board(plan_set, NULL);
	g_autoptr(GArray) copies = writer_copies(workspace);

	plan_set_update(plan_set, board);
	for (guint i = 0; i < copies->len && is_full(workspace); i++)
		free_copy(plan_set, &g_array_index(copies, struct writer_copy, i), scope, told);
}
