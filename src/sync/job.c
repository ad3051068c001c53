#include "sync/job.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/edit.h"
#include "sync/conflicts.h"
#include "sync/send.h"

/* The server's clock may differ from ours by this much. */
#define CLOCK_SLACK_MS (24LL * 3600 * 1000)
/* Deleted issues and discussions leave gaps in the numbers. */
#define MAX_GAP 3

void job_init(struct job *job, struct sync *sync, const struct task *task, enum sync_mode mode)
{
	*job = (struct job){
		.sync = sync,
		.mode = mode,
		.outcome = sync_add_outcome(sync, task),
		.task = task_ref(task),
		.key = binding_key(task),
	};
	job->has_pending = pending_read(sync->pending, job->key, &job->pending);
}

void job_clear(struct job *job)
{
	task_unref(job->task);
	g_free(job->key);
	issue_free(job->issue);
	card_clear(&job->pending.sent.marks);
	merge_clear(&job->merge);
}

static bool is_bound_to(const struct sync *sync, const struct binding *binding, gint64 number)
{
	return binding->number == number && sync_owns_binding(sync, binding);
}

static void mark_gone(const struct job *job, gint64 number)
{
	g_auto(Transaction) t = { 0 };
	g_auto(Binding) binding = { 0 };

	issue_cache_forget(job->sync->cache, number);
	if (job->sync->caller->dry_run)
		return;
	if (!store_begin(job->sync->caller->workspace->store, &t, NULL))
		return;
	const struct task *task = board_find(t.board, job->task->id);
	if (!task || !binding_read(&binding, task) || !is_bound_to(job->sync, &binding, number))
		return;
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	binding.gone = true;
	json_set(fields, "remote", binding_json(&binding, task));
	edit_store(t.board, job->task->id, fields);
	store_commit(&t, NULL, NULL);
}

static bool is_usable(const struct issue *issue)
{
	return issue && !issue->moved && !issue->pull_request;
}

static bool fetch_issue(struct job *job, gint64 number, GError **err)
{
	g_autoptr(GError) error = NULL;
	const char *cause = "that is a pull request";

	job->outcome->number = number;
	job->issue = client_get(job->sync->client, number, &error);
	if (is_usable(job->issue))
		return true;
	if (error && !client_found_nothing(job->sync->client))
		return fail(err, ERR_FAILED, "%s", error->message);
	mark_gone(job, number);
	if (error)
		cause = error->message;
	else if (job->issue->moved)
		cause = "moved to another project";
	return fail(err, ERR_FAILED, "%s; bind the task to another issue, or unbind it", cause);
}

/* Finds the base for merging the task with this issue. A new binding starts from a blank one. */
static bool find_base(const struct job *job, const struct board *board, const struct task *task,
		      struct card *base, GError **err)
{
	g_auto(Binding) binding = { 0 };
	const bool bound = binding_read(&binding, task);

	if (bound && is_bound_to(job->sync, &binding, job->issue->number)) {
		card_copy(base, &binding.base);
		return true;
	}
	const struct task *holder = sync_bound_task(job->sync, board, job->issue->number);
	if (holder)
		return fail(err, ERR_CONFLICT, "that issue is bound to %s; unbind that first",
			    holder->id);
	if (bound && binding.id == job->issue->id)
		card_copy(base, &binding.base);
	else
		card_blank(base);
	return true;
}

static bool save_merge(struct job *job, struct transaction *t, GError **err)
{
	const struct sync_caller *caller = job->sync->caller;
	g_autoptr(cJSON) edits = merge_edits(&job->merge);
	g_auto(ConflictValues) conflicts = { 0 };
	const struct task *task = edit_change(t->board, job->task->id, edits, err);

	if (!task)
		return false;
	merge_collect_conflicts(&job->merge, &conflicts);
	if (!conflicts_add(caller->workspace, job->key, &conflicts, err))
		return false;
	g_autofree char *label = g_strconcat("sync ", task->id, NULL);
	sync_store_binding(job->sync, t->board, task, job->issue, &job->merge.base);

	/* A change to the binding alone is not a step to undo. */
	bool saved;
	if (edits->child)
		saved = caller->commit(caller, t, label, err);
	else
		saved = store_commit(t, NULL, err);
	if (!saved)
		return false;
	task = task_ref(board_find(t->board, job->task->id));
	task_unref(job->task);
	job->task = task;
	return true;
}

/* What an unfinished write may have sent to this issue, or NULL. */
static const struct sent_fields *possibly_sent(const struct job *job)
{
	if (!job->has_pending)
		return NULL;
	if (job->pending.number != 0 && job->pending.number != job->issue->number)
		return NULL;
	return &job->pending.sent;
}

/* Merges the issue with the task as it is now, under the store's lock. */
static bool merge_into_task(struct job *job, GError **err)
{
	const struct issue *issue = job->issue;
	g_auto(Transaction) t = { 0 };
	g_auto(Card) base = { 0 };

	job->outcome->number = issue->number;
	text_take(&job->outcome->url, g_strdup(issue->url));
	issue_cache_put(job->sync->cache, issue);
	g_autoptr(NewBoard) board = sync_begin(job->sync, &t, err);
	if (!board)
		return false;
	const struct task *task = board_find(board, job->task->id);
	if (!task || !text_is(task->created_at, job->task->created_at) ||
	    !text_is(task->remote, job->task->remote))
		return fail(err, ERR_CONFLICT,
			    "the task was removed or bound anew during the sync");
	if (!find_base(job, board, task, &base, err))
		return false;
	merge_clear(&job->merge);
	merge_run(&job->merge,
		  &(struct merge_input){ job->sync->site, task, issue, &base, possibly_sent(job) });
	if (!job->sync->caller->dry_run && !save_merge(job, &t, err))
		return false;
	sync_outcome_add_merge(job->outcome, &job->merge);
	return true;
}

static bool send_and_merge_again(struct job *job, GError **err)
{
	const bool sent = send_changes(job);

	if (job->sync->caller->dry_run)
		return true;
	if (!merge_into_task(job, err))
		return false;
	if (sent)
		intent_drop(job->sync->caller->workspace, job->key);
	return true;
}

static bool finish_without_sending(struct job *job, GError **err)
{
	if (job->sync->caller->dry_run)
		return true;
	if (!job->merge.outgoing) {
		intent_drop(job->sync->caller->workspace, job->key);
		return true;
	}
	if (!job->has_pending)
		return true;
	/* The base now has what arrived of the old pending write, which must not count twice. */
	return send_save_pending(job, &job->merge.result, err);
}

static bool reconcile(struct job *job, GError **err)
{
	if (!merge_into_task(job, err))
		return false;
	if (job->mode == SYNC_PULL || (job->mode == SYNC_BOTH && !job->merge.outgoing))
		return finish_without_sending(job, err);
	return send_and_merge_again(job, err);
}

bool job_with_issue(struct job *job, gint64 number, GError **err)
{
	if (!fetch_issue(job, number, err))
		return false;
	return reconcile(job, err);
}

/* Fetches an issue and says whether it exists. It becomes the task's if it has the task's anchor.
 */
static bool try_number(struct job *job, gint64 number, bool *exists, GError **err)
{
	struct client *client = job->sync->client;
	g_autoptr(Issue) issue = client_get(client, number, err);

	*exists = issue != NULL;
	if (!issue && !client_found_nothing(client))
		return false;
	g_clear_error(err);
	if (!is_usable(issue))
		return true;
	g_autofree char *anchor = issue_anchor(issue);
	if (text_is(anchor, job->key))
		job->issue = g_steal_pointer(&issue);
	return true;
}

/* Looks for the task's issue among the cached ones whose number is above `after`. */
static bool find_listed(struct job *job, gint64 after, GError **err)
{
	struct issue_cache *cache = job->sync->cache;
	bool exists;

	while (!job->issue) {
		const gint64 number = issue_cache_find_anchor(cache, job->key, after);
		if (!number)
			break;
		if (!try_number(job, number, &exists, err))
			return false;
		if (!job->issue)
			issue_cache_forget(cache, number);
	}
	return true;
}

/* A new issue may be missing from lists for a while, but its number is one of the next. */
static bool find_unlisted(struct job *job, GError **err)
{
	const gint64 last = issue_cache_last_number(job->sync->cache);
	int gap = 0;
	bool exists;

	for (gint64 number = job->pending.after + 1; !job->issue && gap < MAX_GAP; number++) {
		if (issue_cache_get(job->sync->cache, number))
			continue;
		if (!try_number(job, number, &exists, err))
			return false;
		if (exists || number < last)
			gap = 0;
		else
			gap++;
	}
	return true;
}

/* Looks for an issue that was made for the task earlier. False only for an error. */
static bool find_own_issue(struct job *job, GError **err)
{
	const bool creation_pending = job->has_pending && job->pending.number == 0;
	gint64 created = 0;

	clock_parse(text_or(job->task->created_at, ""), &created);
	if (!sync_list(job->sync, MAX(created - CLOCK_SLACK_MS, LEDGER_ALL), err))
		return false;
	if (creation_pending) {
		if (!find_listed(job, job->pending.after, err))
			return false;
		return find_unlisted(job, err);
	}
	if (job->mode == SYNC_PUSH_NEW)
		return true;
	return find_listed(job, 0, err);
}

bool job_publish(struct job *job, GError **err)
{
	if (!find_own_issue(job, err))
		return false;
	if (job->issue) {
		job->outcome->action = SYNC_BOUND;
		return reconcile(job, err);
	}
	job->outcome->action = SYNC_CREATED;
	if (!send_new_issue(job, err))
		return false;
	if (!job->issue)
		return true;
	return reconcile(job, err);
}
