#include "sync/job.h"

#include "base/text.h"
#include "board/edit.h"

/* With more issues to fetch than this, reading the whole list is likely to be cheaper. */
#define MAX_SINGLE_FETCHES 20

void outcome_free(struct outcome *outcome)
{
	g_free(outcome->id);
	g_free(outcome->title);
	g_free(outcome->url);
	cJSON_Delete(outcome->losers);
	g_ptr_array_unref(outcome->problems);
	g_free(outcome);
}

struct outcome *outcome_add(struct sync *sync, const struct task *task)
{
	struct outcome *outcome = g_new(struct outcome, 1);

	*outcome = (struct outcome){
		.id = g_strdup(task->id),
		.title = g_strdup(task->title),
		.losers = cJSON_CreateObject(),
		.problems = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(sync->outcomes, outcome);
	return outcome;
}

struct sync *sync_open(const struct sync_caller *caller, GError **err)
{
	g_autoptr(Sync) sync = g_new0(struct sync, 1);

	sync->caller = caller;
	sync->outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
	sync->site = site_open(caller->workspace, err);
	sync->client = sync->site ? client_new(sync->site, &caller->observer, err) : NULL;
	sync->ledger = sync->client ? ledger_open(caller->workspace, sync->client, err) : NULL;
	return sync->ledger ? g_steal_pointer(&sync) : NULL;
}

bool sync_finish(struct sync *sync, GError **err)
{
	if (sync->caller->dry_run)
		return true;
	/* This only spares the next sync some pages, so it may fail. */
	if (ledger_is_behind(sync->ledger))
		ledger_refresh(sync->ledger, LEDGER_NEWS, NULL);
	return ledger_save(sync->ledger, err);
}

void sync_free(struct sync *sync)
{
	if (!sync)
		return;
	ledger_free(sync->ledger);
	client_free(sync->client);
	site_free(sync->site);
	g_ptr_array_unref(sync->outcomes);
	g_free(sync->list_problem);
	g_free(sync);
}

bool sync_is_here(const struct sync *sync, const struct binding *binding)
{
	return text_is(binding->host, sync->site->host) &&
	       g_ascii_strcasecmp(binding->repo, sync->site->repo) == 0;
}

void sync_store_binding(const struct sync *sync, struct board *board, const struct task *task,
			const struct issue *issue, const struct card *base)
{
	const struct binding binding = { sync->site->host, sync->site->repo, issue->url,
					 issue->number,	   issue->id,	     .base = *base };
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	g_autofree char *id = g_strdup(task->id);

	json_set(fields, "remote", binding_json(&binding, task));
	edit_store(board, id, fields);
}

const struct task *sync_holder(const struct sync *sync, const struct board *board, gint64 number)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct span remote = span_get(board_text_at(board, row), "remote");
		if ((gint64)span_number(span_get(remote, "number")) != number)
			continue;
		const struct task *task = board_at(board, row);
		g_auto(Binding) binding = { 0 };
		if (task && binding_read(&binding, task) && sync_is_here(sync, &binding))
			return task;
	}
	return NULL;
}

bool sync_list(struct sync *sync, gint64 reach, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (!sync->list_problem && !(sync->listed && ledger_reaches(sync->ledger, reach)) &&
	    !ledger_refresh(sync->ledger, reach, &error))
		sync->list_problem = g_strdup_printf("cannot list the issues of %s: %s",
						     sync->site->repo, error->message);
	sync->listed = true;
	return !sync->list_problem || fail(err, ERR_FAILED, "%s", sync->list_problem);
}

struct board *sync_begin(const struct sync *sync, struct transaction *t, GError **err)
{
	struct store *store = sync->caller->workspace->store;

	if (!sync->caller->dry_run)
		return store_begin(store, t, err) ? (struct board *)board_ref(t->board) : NULL;
	g_autoptr(Board) board = store_read(store, err);
	return board ? board_fork(board) : NULL;
}

/* Nothing is sent for a board that could not record it. */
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

/* An issue keeps its number and id when its repository is renamed. */
static bool check_place(struct sync *sync, const struct binding *binding, GError **err)
{
	if (sync_is_here(sync, binding))
		return true;
	if (text_is(binding->host, sync->site->host)) {
		ledger_want(sync->ledger, binding->number);
		if (!sync_list(sync, LEDGER_NEWS, err))
			return false;
		const struct issue *copy = ledger_copy(sync->ledger, binding->number);
		if (copy && copy->id == binding->id)
			return true;
	}
	return fail(err, ERR_FAILED,
		    "it is bound to %s on %s, but this workspace syncs with %s on %s; bind it anew "
		    "or unbind it",
		    binding->repo, binding->host, sync->site->repo, sync->site->host);
}

static bool work(struct job *job, GError **err)
{
	g_auto(Binding) binding = { 0 };

	if (binding_read(&binding, job->task))
		return check_place(job->sync, &binding, err) &&
		       job_fetch(job, binding.number, err) && job_reconcile(job, err);
	if (job->task->remote)
		return refuse_foreign(job->task, err);
	if (job->mode == SYNC_PULL)
		return fail(err, ERR_FAILED, "it has no issue; use 'sync push' or 'sync bind'");
	return job_publish(job, err);
}

static void run_jobs(struct sync *sync, const GPtrArray *tasks, enum sync_mode mode)
{
	const struct observer *observer = &sync->caller->observer;

	for (guint i = 0; i < tasks->len; i++) {
		const struct task *task = tasks->pdata[i];
		g_autofree char *line =
			g_strdup_printf("syncing %s (%u of %u)", task->id, i + 1, tasks->len);
		g_autoptr(GError) error = NULL;
		g_auto(Job) job = { 0 };
		if (tasks->len > 1 && !sync->client->halted)
			observer->progress(observer, line);
		job_init(&job, sync, task, mode);
		if (!work(&job, &error))
			job_problem(&job, "%s", error->message);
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
	run_jobs(sync, tasks, mode);
	return true;
}

static bool bind_job(struct job *job, gint64 number, GError **err)
{
	g_auto(Binding) binding = { 0 };

	job->outcome->action = SYNC_BOUND;
	job->intended = job->intended && job->intent.number == number;
	if (job->task->remote && !binding_read(&binding, job->task))
		return refuse_foreign(job->task, err);
	return job_fetch(job, number, err) && job_reconcile(job, err);
}

bool sync_bind(struct sync *sync, const char *id, const char *issue, GError **err)
{
	g_autoptr(Board) board = read_board(sync, err);
	const struct task *task = board ? board_require(board, id, err) : NULL;
	const gint64 number = task ? site_issue_number(sync->site, issue, err) : 0;
	g_autoptr(GError) error = NULL;
	g_auto(Job) job = { 0 };

	if (!number)
		return false;
	job_init(&job, sync, task, SYNC_PUSH);
	if (!bind_job(&job, number, &error))
		job_problem(&job, "%s", error->message);
	return true;
}

static bool is_in_step(const struct sync *sync, const struct task *task,
		       const struct binding *binding)
{
	const struct issue *copy = ledger_copy(sync->ledger, binding->number);
	g_auto(Merge) merge = { 0 };

	if (!copy || copy->moved || binding->gone || !sync_is_here(sync, binding))
		return false;
	merge_run(&merge, &(struct merge_input){ sync->site, task, copy, &binding->base, NULL });
	return !merge.incoming && !merge.outgoing && !card_differences(&merge.base, &binding->base);
}

/* Also counts the tasks that need nothing. */
static bool needs_job(struct sync *sync, const struct task *task)
{
	g_auto(Binding) binding = { 0 };
	g_autofree char *key = binding_key(task);
	struct intent intent = { 0 };
	const bool intended = intent_read(sync->ledger, key, &intent);

	card_clear(&intent.attempt.sent);
	if (!binding_read(&binding, task))
		return intended && !intent.number && !task->remote;
	if (intended || !is_in_step(sync, task, &binding))
		return true;
	sync->in_step++;
	return false;
}

/* Returns how many of the bound issues the ledger has never seen. */
static int want_bound(struct sync *sync, const struct board *board)
{
	int unknown = 0;

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		g_auto(Binding) binding = { 0 };
		if (!task || !binding_read(&binding, task) ||
		    !text_is(binding.host, sync->site->host))
			continue;
		unknown += !binding.gone && !ledger_copy(sync->ledger, binding.number);
		ledger_want(sync->ledger, binding.number);
	}
	return unknown;
}

bool sync_all(struct sync *sync, gint64 reach, GError **err)
{
	g_autoptr(Board) board = read_board(sync, err);
	g_autoptr(GPtrArray) tasks = g_ptr_array_new();

	if (!board)
		return false;
	const bool many = want_bound(sync, board) > MAX_SINGLE_FETCHES;
	const bool listed = sync_list(sync, many ? LEDGER_ALL : reach, err);
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		if (task && needs_job(sync, task))
			g_ptr_array_add(tasks, (struct task *)task);
	}
	/* Without the list, local changes can still go out, but nothing is known to be in step. */
	sync->in_step = listed ? sync->in_step : 0;
	run_jobs(sync, tasks, SYNC_BOTH);
	return listed;
}
