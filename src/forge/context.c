#include "forge/context.h"

#include "base/text.h"
#include "board/edit.h"
#include "forge/state_files.h"

struct sync *sync_open(const struct sync_caller *caller, GError **err)
{
	g_autoptr(Sync) sync = g_new0(struct sync, 1);

	sync->caller = caller;
	sync->lock = -1;
	sync->outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)sync_outcome_free);
	sync->repository = forge_repository_open(caller->workspace, err);
	if (!sync->repository)
		return NULL;
	sync->client = forge_client_new(sync->repository, &caller->observer, err);
	if (!sync->client)
		return NULL;
	sync->lock = sync_state_lock(caller->workspace, &caller->observer, err);
	if (sync->lock < 0)
		return NULL;
	sync->cache = issue_cache_open(caller->workspace, sync->client);
	sync->pending = pending_open(caller->workspace, sync->client->issues);
	return g_steal_pointer(&sync);
}

bool sync_finish(struct sync *sync, GError **err)
{
	if (sync->caller->dry_run)
		return true;
	/* This refresh only spares the next sync some pages, so its failure is ignored. */
	if (issue_cache_is_behind(sync->cache))
		issue_cache_refresh(sync->cache, REACH_RECENT, NULL);
	return issue_cache_save(sync->cache, err);
}

void sync_free(struct sync *sync)
{
	if (!sync)
		return;
	pending_free(sync->pending);
	issue_cache_free(sync->cache);
	file_close(&sync->lock);
	forge_client_free(sync->client);
	forge_repository_free(sync->repository);
	g_ptr_array_unref(sync->outcomes);
	g_free(sync->list_problem);
	g_free(sync);
}

struct sync_outcome *sync_add_outcome(struct sync *sync, const struct task *task)
{
	struct sync_outcome *outcome = sync_outcome_new(task);

	g_ptr_array_add(sync->outcomes, outcome);
	return outcome;
}

bool sync_owns_binding(const struct sync *sync, const struct binding *binding)
{
	return text_is(binding->host, sync->repository->host) &&
	       g_ascii_strcasecmp(binding->repo, sync->repository->repo) == 0;
}

void sync_store_binding(const struct sync *sync, struct board *board, const struct task *task,
			const struct issue *issue, const struct synced_fields *base)
{
	const struct binding binding = {
		.host = sync->repository->host,
		.repo = sync->repository->repo,
		.url = issue->url,
		.number = issue->number,
		.id = issue->id,
		.base = *base,
	};
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	g_autofree char *id = g_strdup(task->id);

	json_set(fields, "remote", binding_json(&binding, task));

	/* A binding that has not changed keeps the spelling that the file has for it. */
	g_autofree char *remote = json_print(json_get(fields, "remote"));
	if (!json_same(span_of(remote), span_of(task->remote)))
		edit_store(board, id, fields);
}

const struct task *sync_bound_task(const struct sync *sync, const struct board *board,
				   gint64 number)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct span remote = span_get(board_text_at(board, row), "remote");
		if ((gint64)span_number(span_get(remote, "number")) != number)
			continue;
		const struct task *task = board_at(board, row);
		g_auto(Binding) binding = { 0 };
		if (task && binding_read(&binding, task) && sync_owns_binding(sync, &binding))
			return task;
	}
	return NULL;
}

bool sync_list(struct sync *sync, gint64 reach, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (sync->list_problem)
		return fail(err, ERR_FAILED, "%s", sync->list_problem);
	if (sync->listed && issue_cache_reaches(sync->cache, reach))
		return true;
	sync->listed = true;
	if (issue_cache_refresh(sync->cache, reach, &error))
		return true;
	sync->list_problem = g_strdup_printf("cannot list the issues of %s: %s",
					     sync->repository->repo, error->message);
	return fail(err, ERR_FAILED, "%s", sync->list_problem);
}

struct board *sync_begin(const struct sync *sync, struct transaction *t, GError **err)
{
	struct store *store = sync->caller->workspace->store;

	if (sync->caller->dry_run) {
		g_autoptr(Board) board = store_read(store, err);
		if (!board)
			return NULL;
		return board_fork(board);
	}
	if (!store_begin(store, t, err))
		return NULL;
	return (struct board *)board_ref(t->board);
}
