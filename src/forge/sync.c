#include "forge/sync.h"

#include "base/text.h"
#include "forge/task_sync.h"

/* With more issues to fetch than this, reading the whole list is likely to be cheaper. */
#define MAX_SINGLE_FETCHES 20

/* Refuses a read-only board, because it could not record what was sent. */
static const struct board *read_board(const struct sync *sync, GError **err)
{
	g_autoptr(Board) board = store_read(sync->caller->workspace->store, err);

	if (board && board_read_only(board))
		return fail_null(err, ERR_FAILED, "the board is read-only: %s",
				 board_read_only(board));
	return g_steal_pointer(&board);
}

static bool refuse_foreign(const struct task *task, GError **err)
{
	return fail(err, ERR_FAILED,
		    "its remote was written by another tool; 'dshboard sync unbind %s --force' "
		    "removes that",
		    task->id);
}

/*
 * Checks that the bound issue is in the configured repository. That may have been renamed, in which
 * case the issue has kept its number and id.
 */
static bool check_repository(struct sync *sync, const struct binding *binding, GError **err)
{
	if (sync_owns_binding(sync, binding))
		return true;
	if (text_is(binding->host, sync->repository->host)) {
		issue_cache_want(sync->cache, binding->number);
		if (!sync_list(sync, REACH_RECENT, err))
			return false;
		const struct issue *cached = issue_cache_get(sync->cache, binding->number);
		if (cached && cached->id == binding->id)
			return true;
	}
	return fail(err, ERR_FAILED,
		    "it is bound to %s on %s, but this workspace syncs with %s on %s; bind it anew "
		    "or unbind it",
		    binding->repo, binding->host, sync->repository->repo, sync->repository->host);
}

static bool sync_one(struct task_sync *ts, GError **err)
{
	g_auto(Binding) binding = { 0 };

	if (binding_read(&binding, ts->task)) {
		if (!check_repository(ts->sync, &binding, err))
			return false;
		return task_sync_with_issue(ts, binding.number, err);
	}
	if (ts->task->remote)
		return refuse_foreign(ts->task, err);
	if (ts->mode == SYNC_PULL)
		return fail(err, ERR_FAILED, "it has no issue; use 'sync push' or 'sync bind'");
	return task_sync_publish(ts, err);
}

static void sync_each(struct sync *sync, const GPtrArray *tasks, enum sync_mode mode)
{
	const struct observer *observer = &sync->caller->observer;

	for (guint i = 0; i < tasks->len; i++) {
		const struct task *task = tasks->pdata[i];
		g_autofree char *line =
			g_strdup_printf("syncing %s (%u of %u)", task->id, i + 1, tasks->len);
		g_autoptr(GError) error = NULL;
		g_auto(TaskSync) ts = { 0 };
		if (tasks->len > 1 && !sync->client->halted)
			observer->progress(observer, line);
		task_sync_init(&ts, sync, task, mode);
		if (!sync_one(&ts, &error))
			sync_outcome_problem(ts.outcome, "%s", error->message);
	}
}

bool sync_tasks(struct sync *sync, const char *const *ids, enum sync_mode mode, GError **err)
{
	g_autoptr(Board) board = read_board(sync, err);
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();

	if (!board)
		return false;
	for (; *ids; ids++) {
		const struct task *task = board_require(board, *ids, err);
		if (!task)
			return false;
		if (!g_ptr_array_find(tasks, task, NULL))
			g_ptr_array_add(tasks, (struct task *)task);
	}
	sync_each(sync, tasks, mode);
	return true;
}

static bool bind_one(struct task_sync *ts, gint64 number, GError **err)
{
	g_auto(Binding) binding = { 0 };

	ts->outcome->action = SYNC_BOUND;
	if (ts->pending.number != number)
		ts->has_pending = false;
	if (ts->task->remote && !binding_read(&binding, ts->task))
		return refuse_foreign(ts->task, err);
	return task_sync_with_issue(ts, number, err);
}

bool sync_bind(struct sync *sync, const char *id, const char *issue, GError **err)
{
	g_autoptr(Board) board = read_board(sync, err);

	if (!board)
		return false;
	const struct task *task = board_require(board, id, err);
	if (!task)
		return false;
	const gint64 number = forge_repository_issue_number(sync->repository, issue, err);
	if (!number)
		return false;

	g_autoptr(GError) error = NULL;
	g_auto(TaskSync) ts = { 0 };
	task_sync_init(&ts, sync, task, SYNC_PUSH);
	if (!bind_one(&ts, number, &error))
		sync_outcome_problem(ts.outcome, "%s", error->message);
	return true;
}

static bool is_in_step(const struct sync *sync, const struct task *task,
		       const struct binding *binding)
{
	const struct issue *cached = issue_cache_get(sync->cache, binding->number);
	g_auto(Merge) merge = { 0 };

	if (!cached || cached->moved || binding->gone || !sync_owns_binding(sync, binding))
		return false;
	merge_run(&merge,
		  &(struct merge_input){ sync->repository, task, cached, &binding->base, NULL });
	return !merge.incoming && !merge.outgoing &&
	       !synced_fields_differences(&merge.base, &binding->base);
}

/* Also counts the tasks that are in step. */
static bool needs_sync(struct sync *sync, const struct task *task)
{
	g_auto(Binding) binding = { 0 };
	g_autofree char *key = binding_key(task);
	struct pending_write pending = { 0 };
	const bool has_pending = pending_read(sync->pending, key, &pending);
	const bool creation_pending = has_pending && pending.number == 0;

	synced_fields_clear(&pending.sent.marks);
	if (!binding_read(&binding, task))
		return creation_pending && !task->remote;
	if (has_pending || !is_in_step(sync, task, &binding))
		return true;
	sync->in_step++;
	return false;
}

/* Asks the cache to keep every bound issue, and returns how many of them it lacks. */
static int want_bound_issues(struct sync *sync, const struct board *board)
{
	int lacking = 0;

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		g_auto(Binding) binding = { 0 };
		if (!task || !binding_read(&binding, task) ||
		    !text_is(binding.host, sync->repository->host))
			continue;
		if (!binding.gone && !issue_cache_get(sync->cache, binding.number))
			lacking++;
		issue_cache_want(sync->cache, binding.number);
	}
	return lacking;
}

bool sync_all(struct sync *sync, gint64 reach, GError **err)
{
	g_autoptr(Board) board = read_board(sync, err);
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();

	if (!board)
		return false;
	if (want_bound_issues(sync, board) > MAX_SINGLE_FETCHES)
		reach = REACH_ALL;
	const bool listed = sync_list(sync, reach, err);
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		if (task && needs_sync(sync, task))
			g_ptr_array_add(tasks, (struct task *)task);
	}
	/* Without the list, local changes can still go out, but nothing is known to be in step. */
	if (!listed)
		sync->in_step = 0;
	sync_each(sync, tasks, SYNC_BOTH);
	return listed;
}
