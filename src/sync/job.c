#include "sync/job.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/edit.h"

#define CLOCK_SLACK_MS (24LL * 3600 * 1000)
/* Deleted issues and discussions leave gaps in the numbers. */
#define MAX_GAP 3

void job_init(struct job *job, struct sync *sync, const struct task *task, enum sync_mode mode)
{
	*job = (struct job){ sync, mode, outcome_add(sync, task), task_ref(task),
			     binding_key(task) };
	job->intended = intent_read(sync->ledger, job->key, &job->intent);
}

void job_clear(struct job *job)
{
	task_unref(job->task);
	g_free(job->key);
	issue_free(job->issue);
	card_clear(&job->intent.attempt.sent);
	merge_clear(&job->merge);
}

void job_problem(struct job *job, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(job->outcome->problems, g_strdup_vprintf(format, args));
	va_end(args);
}

static void mark_gone(const struct job *job, gint64 number)
{
	g_auto(Transaction) t = { 0 };
	g_auto(Binding) binding = { 0 };

	ledger_forget(job->sync->ledger, number);
	if (job->sync->caller->dry_run ||
	    !store_begin(job->sync->caller->workspace->store, &t, NULL))
		return;
	const struct task *task = board_find(t.board, job->task->id);
	if (!task || !binding_read(&binding, task) || !sync_is_here(job->sync, &binding) ||
	    binding.number != number)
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

bool job_fetch(struct job *job, gint64 number, GError **err)
{
	g_autoptr(GError) error = NULL;

	job->outcome->number = number;
	job->issue = client_get(job->sync->client, number, &error);
	if (is_usable(job->issue))
		return true;
	if (error && !client_found_nothing(job->sync->client))
		return fail(err, ERR_FAILED, "%s", error->message);
	mark_gone(job, number);
	return fail(err, ERR_FAILED, "%s; bind the task to another issue, or unbind it",
		    error		? error->message
		    : job->issue->moved ? "moved to another project"
					: "that is a pull request");
}

/* The base that the task has for the job's issue. A new binding starts from a blank one. */
static bool find_base(const struct job *job, const struct board *board, const struct task *task,
		      struct card *base, GError **err)
{
	g_auto(Binding) binding = { 0 };
	const bool bound = binding_read(&binding, task);

	if (bound && binding.number == job->issue->number && sync_is_here(job->sync, &binding)) {
		card_copy(base, &binding.base);
		return true;
	}
	const struct task *holder = sync_holder(job->sync, board, job->issue->number);
	if (holder)
		return fail(err, ERR_CONFLICT, "that issue is bound to %s; unbind that first",
			    holder->id);
	if (bound && binding.id == job->issue->id)
		card_copy(base, &binding.base);
	else
		card_blank(base);
	return true;
}

static bool save_merge(struct job *job, struct transaction *t, const struct task *task,
		       GError **err)
{
	const struct sync_caller *caller = job->sync->caller;
	g_autoptr(cJSON) edits = merge_edits(&job->merge);
	g_autoptr(cJSON) losers = merge_losers(&job->merge);
	g_autofree char *label = g_strconcat("sync ", task->id, NULL);

	task = edit_change(t->board, job->task->id, edits, err);
	if (!task || (losers->child && !losers_add(caller->workspace, job->key, losers, err)))
		return false;
	sync_store_binding(job->sync, t->board, task, job->issue, &job->merge.base);
	if (!(edits->child ? caller->commit(caller, t, label, err) : store_commit(t, NULL, err)))
		return false;
	task = task_ref(board_find(t->board, job->task->id));
	task_unref(job->task);
	job->task = task;
	return true;
}

static void note_merge(const struct job *job)
{
	const struct merge *merge = &job->merge;
	g_autoptr(cJSON) losers = merge_losers(merge);

	job->outcome->received |= merge->incoming;
	job->outcome->unsent = merge->outgoing;
	job->outcome->overruled |= merge->conflicts & merge->incoming;
	json_merge(job->outcome->losers, losers);
}

/* Merges the issue with the task as it is now, under the store's lock. */
static bool settle(struct job *job, GError **err)
{
	const struct issue *issue = job->issue;
	const bool attempted =
		job->intended && (!job->intent.number || job->intent.number == issue->number);
	g_auto(Transaction) t = { 0 };
	g_auto(Card) base = { 0 };

	job->outcome->number = issue->number;
	text_take(&job->outcome->url, g_strdup(issue->url));
	ledger_put(job->sync->ledger, issue);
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
	merge_run(&job->merge, &(struct merge_input){ job->sync->site, task, issue, &base,
						      attempted ? &job->intent.attempt : NULL });
	if (!job->sync->caller->dry_run && !save_merge(job, &t, task, err))
		return false;
	note_merge(job);
	return true;
}

bool job_reconcile(struct job *job, GError **err)
{
	bool finished;

	if (!settle(job, err))
		return false;
	if (job->mode == SYNC_PULL || (job->mode == SYNC_BOTH && !job->merge.outgoing)) {
		finished = !job->merge.outgoing;
		/* What the old intent tells is in the base now, and must not be counted again. */
		if (!finished && job->intended && !job->sync->caller->dry_run &&
		    !job_intend(job, &job->merge.result, err))
			return false;
	} else {
		finished = job_send(job);
		if (!job->sync->caller->dry_run && !settle(job, err))
			return false;
	}
	if (finished && !job->sync->caller->dry_run)
		intent_drop(job->sync->caller->workspace, job->key);
	return true;
}

/* Sets job->issue if that issue is there and has the task's anchor; *exists if it is there. */
static bool try_number(struct job *job, gint64 number, bool *exists, GError **err)
{
	struct client *client = job->sync->client;
	g_autoptr(Issue) issue = client_get(client, number, err);
	g_autofree char *anchor = is_usable(issue) ? issue_anchor(issue) : NULL;

	*exists = issue != NULL;
	if (!issue && !client_found_nothing(client))
		return false;
	g_clear_error(err);
	if (text_is(anchor, job->key))
		job->issue = g_steal_pointer(&issue);
	return true;
}

static bool find_listed(struct job *job, gint64 after, GError **err)
{
	struct ledger *ledger = job->sync->ledger;
	bool exists;

	for (gint64 number;
	     !job->issue && (number = ledger_find_anchor(ledger, job->key, after));) {
		if (!try_number(job, number, &exists, err))
			return false;
		if (!job->issue)
			ledger_forget(ledger, number);
	}
	return true;
}

/* A new issue may be missing from lists for a while, but its number is one of the next. */
static bool find_unlisted(struct job *job, GError **err)
{
	const gint64 last = ledger_last_number(job->sync->ledger);
	gint64 number = job->intent.after;
	bool exists;

	for (int gap = 0; !job->issue && gap < MAX_GAP;) {
		if (ledger_copy(job->sync->ledger, ++number))
			continue;
		if (!try_number(job, number, &exists, err))
			return false;
		gap = exists || number < last ? 0 : gap + 1;
	}
	return true;
}

bool job_publish(struct job *job, GError **err)
{
	const bool unfinished = job->intended && !job->intent.number;
	gint64 born = 0;

	clock_parse(text_or(job->task->created_at, ""), &born);
	if (!sync_list(job->sync, MAX(born - CLOCK_SLACK_MS, LEDGER_ALL), err))
		return false;
	if ((unfinished || job->mode != SYNC_PUSH_NEW) &&
	    !find_listed(job, unfinished ? job->intent.after : 0, err))
		return false;
	if (unfinished && !find_unlisted(job, err))
		return false;
	job->outcome->action = job->issue ? SYNC_BOUND : SYNC_CREATED;
	if (!job->issue && !job_create(job, err))
		return false;
	return !job->issue || job_reconcile(job, err);
}
