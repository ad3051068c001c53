#include "forge/task_sync.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/edit.h"
#include "forge/conflicts.h"
#include "forge/issue_api.h"
#include "forge/send.h"

/* The server's clock may differ from ours by this much. */
#define CLOCK_SLACK_MS (24LL * 3600 * 1000)
/* Deleted issues and discussions leave gaps in the numbers. */
#define MAX_GAP 3
/* An issue that another clone made at the same moment is at most this far below ours. */
#define MAX_DUPLICATE_DISTANCE 20
#define MAX_SENDS 3

void task_sync_init(struct task_sync *ts, struct sync *sync, const struct task *task,
		    enum sync_mode mode)
{
	*ts = (struct task_sync){
		.sync = sync,
		.mode = mode,
		.outcome = sync_add_outcome(sync, task),
		.task = task_ref(task),
		.key = binding_key(task),
	};
	ts->has_pending = pending_read(sync->pending, ts->key, &ts->pending);
}

void task_sync_clear(struct task_sync *ts)
{
	task_unref(ts->task);
	g_free(ts->key);
	issue_free(ts->issue);
	synced_fields_clear(&ts->pending.sent.marks);
	merge_clear(&ts->merge);
}

static bool is_bound_to(const struct sync *sync, const struct binding *binding, gint64 number)
{
	return binding->number == number && sync_owns_binding(sync, binding);
}

static void mark_gone(const struct task_sync *ts, gint64 number)
{
	g_auto(Transaction) t = { 0 };
	g_auto(Binding) binding = { 0 };

	issue_cache_forget(ts->sync->cache, number);
	if (ts->sync->caller->dry_run)
		return;
	if (!store_begin(ts->sync->caller->workspace->store, &t, NULL))
		return;
	const struct task *task = board_find(t.board, ts->task->id);
	if (!task || !binding_read(&binding, task) || !is_bound_to(ts->sync, &binding, number))
		return;
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	binding.gone = true;
	json_set(fields, "remote", binding_json(&binding, task));
	edit_store(t.board, ts->task->id, fields);
	store_commit(&t, NULL, NULL);
}

static bool is_usable(const struct issue *issue)
{
	return issue && !issue->moved && !issue->pull_request;
}

static bool fetch_issue(struct task_sync *ts, gint64 number, GError **err)
{
	g_autoptr(GError) error = NULL;
	const char *cause = "that is a pull request";

	ts->outcome->number = number;
	ts->issue = issue_api_get(ts->sync->client, number, &error);
	if (is_usable(ts->issue))
		return true;
	if (error && !forge_client_found_nothing(ts->sync->client))
		return fail(err, ERR_FAILED, "%s", error->message);
	mark_gone(ts, number);
	if (error)
		cause = error->message;
	else if (ts->issue->moved)
		cause = "moved to another project";
	return fail(err, ERR_FAILED, "%s; bind the task to another issue, or unbind it", cause);
}

/* Finds the base for merging the task with this issue. A new binding starts from a blank one. */
static bool find_base(const struct task_sync *ts, const struct board *board,
		      const struct task *task, struct synced_fields *base, GError **err)
{
	g_auto(Binding) binding = { 0 };
	const bool bound = binding_read(&binding, task);

	if (bound && is_bound_to(ts->sync, &binding, ts->issue->number)) {
		synced_fields_copy(base, &binding.base);
		return true;
	}
	const struct task *holder = sync_bound_task(ts->sync, board, ts->issue->number);
	if (holder)
		return fail(err, ERR_CONFLICT, "that issue is bound to %s; unbind that first",
			    holder->id);
	if (bound && binding.id == ts->issue->id)
		synced_fields_copy(base, &binding.base);
	else
		synced_fields_blank(base);
	return true;
}

static bool save_merge(struct task_sync *ts, struct transaction *t, GError **err)
{
	const struct sync_caller *caller = ts->sync->caller;
	g_autoptr(cJSON) edits = merge_edits(&ts->merge);
	g_auto(ConflictValues) conflicts = { 0 };
	const struct task *task = edit_change(t->board, ts->task->id, edits, err);

	if (!task)
		return false;
	merge_collect_conflicts(&ts->merge, &conflicts);
	if (!conflicts_add(caller->workspace, ts->key, &conflicts, err))
		return false;
	g_autofree char *label = g_strconcat("sync ", task->id, NULL);
	sync_store_binding(ts->sync, t->board, task, ts->issue, &ts->merge.base);

	/* A change to the binding alone is not a step to undo. */
	bool saved;
	if (edits->child)
		saved = caller->commit(caller, t, label, err);
	else
		saved = store_commit(t, NULL, err);
	if (!saved)
		return false;
	task = task_ref(board_find(t->board, ts->task->id));
	task_unref(ts->task);
	ts->task = task;
	return true;
}

/* What an unfinished write may have sent to this issue, or NULL. */
static const struct sent_fields *possibly_sent(const struct task_sync *ts)
{
	if (!ts->has_pending)
		return NULL;
	if (ts->pending.number != 0 && ts->pending.number != ts->issue->number)
		return NULL;
	return &ts->pending.sent;
}

/* Merges the issue with the task as it is now, under the store's lock. */
static bool merge_into_task(struct task_sync *ts, GError **err)
{
	const struct issue *issue = ts->issue;
	g_auto(Transaction) t = { 0 };
	g_auto(SyncedFields) base = { 0 };

	ts->outcome->number = issue->number;
	text_take(&ts->outcome->url, g_strdup(issue->url));
	issue_cache_put(ts->sync->cache, issue);
	g_autoptr(NewBoard) board = sync_begin(ts->sync, &t, err);
	if (!board)
		return false;
	const struct task *task = board_find(board, ts->task->id);
	if (!task || !text_is(task->created_at, ts->task->created_at) ||
	    !json_same(span_of(task->remote), span_of(ts->task->remote)))
		return fail(err, ERR_CONFLICT,
			    "the task was removed or bound anew during the sync");
	if (!find_base(ts, board, task, &base, err))
		return false;
	merge_clear(&ts->merge);
	merge_run(&ts->merge, &(struct merge_input){ ts->sync->repository, task, issue, &base,
						     possibly_sent(ts) });
	if (!ts->sync->caller->dry_run && !save_merge(ts, &t, err))
		return false;
	sync_outcome_add_merge(ts->outcome, &ts->merge);
	return true;
}

static bool send_and_merge_again(struct task_sync *ts, GError **err)
{
	for (int sends = 1;; sends++) {
		g_autoptr(GError) error = NULL;
		const bool sent = send_changes(ts, &error);
		const bool again = !sent && error_code(error) == ERR_CONFLICT && sends < MAX_SENDS;

		if (ts->sync->caller->dry_run)
			return true;
		if (!sent && !again)
			sync_outcome_problem(ts->outcome, "%s", error->message);
		if (!merge_into_task(ts, err))
			return false;
		if (sent)
			pending_drop(ts->sync->caller->workspace, ts->key);
		if (!again)
			return true;
	}
}

static bool finish_without_sending(struct task_sync *ts, GError **err)
{
	if (ts->sync->caller->dry_run)
		return true;
	if (!ts->merge.outgoing) {
		pending_drop(ts->sync->caller->workspace, ts->key);
		return true;
	}
	if (!ts->has_pending)
		return true;
	/* The base now has what arrived of the old pending write, which must not count twice. */
	return send_save_pending(ts, &ts->merge.result, err);
}

static bool reconcile(struct task_sync *ts, GError **err)
{
	if (!merge_into_task(ts, err))
		return false;
	if (ts->mode == SYNC_PULL || (ts->mode == SYNC_BOTH && !ts->merge.outgoing))
		return finish_without_sending(ts, err);
	return send_and_merge_again(ts, err);
}

bool task_sync_with_issue(struct task_sync *ts, gint64 number, GError **err)
{
	if (ts->mode != SYNC_PULL)
		forge_client_wait_to_write(ts->sync->client);
	if (!fetch_issue(ts, number, err))
		return false;
	return reconcile(ts, err);
}

/* Fetches an issue and sets `exists`. The task takes it if it has the task's anchor. */
static bool try_number(struct task_sync *ts, gint64 number, bool *exists, GError **err)
{
	struct forge_client *client = ts->sync->client;
	g_autoptr(Issue) issue = issue_api_get(client, number, err);

	*exists = issue != NULL;
	if (!issue && !forge_client_found_nothing(client))
		return false;
	g_clear_error(err);
	if (!is_usable(issue))
		return true;
	g_autofree char *anchor = issue_anchor(issue);
	/* Another clone may be making the issues of the tasks that come next. */
	if (anchor)
		issue_cache_put(ts->sync->cache, issue);
	if (text_is(anchor, ts->key))
		ts->issue = g_steal_pointer(&issue);
	return true;
}

/* Looks for the task's issue among the cached ones whose number is above `after`. */
static bool find_listed(struct task_sync *ts, gint64 after, GError **err)
{
	struct issue_cache *cache = ts->sync->cache;
	bool exists;

	while (!ts->issue) {
		const gint64 number = issue_cache_find_anchor(cache, ts->key, after);
		if (!number)
			break;
		if (!try_number(ts, number, &exists, err))
			return false;
		if (!ts->issue)
			issue_cache_forget(cache, number);
	}
	return true;
}

/* A new issue may be missing from lists for a while, but its number is one of the next. */
static bool find_unlisted(struct task_sync *ts, GError **err)
{
	const gint64 last = issue_cache_last_number(ts->sync->cache);
	int gap = 0;
	bool exists;

	for (gint64 number = ts->pending.after + 1; !ts->issue && gap < MAX_GAP; number++) {
		if (issue_cache_get(ts->sync->cache, number))
			continue;
		if (!try_number(ts, number, &exists, err))
			return false;
		if (exists || number < last)
			gap = 0;
		else
			gap++;
	}
	return true;
}

/* Looks for an issue that was made for the task earlier. False only for an error. */
static bool find_own_issue(struct task_sync *ts, GError **err)
{
	const bool creation_pending = ts->has_pending && ts->pending.number == 0;
	gint64 created = 0;

	clock_parse(text_or(ts->task->created_at, ""), &created);
	if (!sync_list(ts->sync, MAX(created - CLOCK_SLACK_MS, REACH_ALL), err))
		return false;
	if (creation_pending) {
		if (!find_listed(ts, ts->pending.after, err))
			return false;
		return find_unlisted(ts, err);
	}
	if (ts->mode == SYNC_PUSH_NEW)
		return true;
	return find_listed(ts, 0, err);
}

/*
 * Another clone may have made an issue for the task since we read the list. Both clones keep the
 * one with the lower number, so whoever made the other closes it.
 */
static bool keep_first_issue(struct task_sync *ts, GError **err)
{
	g_autoptr(Issue) made = g_steal_pointer(&ts->issue);
	gint64 number = MAX(ts->pending.after + 1, made->number - MAX_DUPLICATE_DISTANCE);
	bool exists;

	for (; !ts->issue && number < made->number; number++)
		if (!try_number(ts, number, &exists, err))
			return false;

	g_autoptr(Issue) first = g_steal_pointer(&ts->issue);
	ts->issue = g_steal_pointer(&made);
	if (!first)
		return true;

	g_autoptr(GError) error = NULL;
	if (send_duplicate_of(ts, first->number, &error))
		ts->outcome->duplicate = ts->issue->number;
	else
		sync_outcome_problem(ts->outcome,
				     "close its duplicate #%" G_GINT64_FORMAT " by hand: %s",
				     ts->issue->number, error->message);
	issue_cache_put(ts->sync->cache, ts->issue);
	issue_free(ts->issue);
	ts->issue = g_steal_pointer(&first);
	ts->outcome->action = SYNC_BOUND;
	ts->has_pending = false;
	return true;
}

bool task_sync_publish(struct task_sync *ts, GError **err)
{
	if (!find_own_issue(ts, err))
		return false;
	if (ts->issue) {
		ts->outcome->action = SYNC_BOUND;
		return reconcile(ts, err);
	}
	ts->outcome->action = SYNC_CREATED;
	if (!send_new_issue(ts, err))
		return false;
	if (!ts->issue)
		return true;
	return keep_first_issue(ts, err) && reconcile(ts, err);
}
