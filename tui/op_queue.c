#include "tui/op_queue.h"

#include "base/clock.h"
#include "base/thread.h"
#include "board/edit.h"
#include "tui/board/card_list.h"
#include "tui/widgets/widgets.h"

#include <stdio.h>

#define SHORT_REPLY 200 /* bytes */

#define TICK_MS 500

struct queued_op {
	struct session session; /* first, so that progress finds its operation */
	struct op_queue *op_queue;
	const struct op *op;
	struct op_request request;
	struct workspace workspace; /* a view that keeps its configuration */
	char *guessed_id;	    /* the id that the preview gave to a new task */
	bool shown;		    /* the preview changed something */
	bool held;		    /* slow work that has no thread yet */
	gint64 started;		    /* in ticks */
	pthread_t thread;
	bool has_thread;
	struct event cancel;
	_Atomic(char *) new_progress;
	char *progress;
	atomic_bool ended; /* the interface reads these only afterwards: */
	struct reply reply;
	GError *error;
};

struct op_queue {
	GQueue changes; /* the first is running */
	GQueue slow;
	struct event wake;
	bool ahead;	     /* app->board is a fork */
	gint64 saved_at;     /* an overview that was read after this time has all our changes */
	GHashTable *renamed; /* a wrong guess -> the real id, or "" if the task was not added */
};

static void note_progress(const struct session *session, const char *line)
{
	struct queued_op *queued = (struct queued_op *)session;

	g_free(atomic_exchange(&queued->new_progress, g_strdup(line)));
	event_raise(&queued->op_queue->wake);
}

static struct queued_op *queued_op_new(const struct app *app, struct op_request request)
{
	struct queued_op *queued = g_new(struct queued_op, 1);

	if (!request.args)
		request.args = cJSON_CreateObject();
	*queued = (struct queued_op){ app->session, app->op_queue, op_find(request.op), request };
	g_assert(queued->op);
	event_init(&queued->cancel);
	queued->workspace = workspace_view(app->workspace);
	queued->session.workspace = &queued->workspace;
	queued->session.cancel = &queued->cancel;
	queued->session.progress = note_progress;
	return queued;
}

static void queued_op_free(struct queued_op *queued)
{
	cJSON_Delete(queued->request.args);
	cJSON_Delete(queued->request.context);
	event_clear(&queued->cancel);
	reply_clear(&queued->reply);
	workspace_view_clear(&queued->workspace);
	g_clear_error(&queued->error);
	g_free(queued->guessed_id);
	g_free(queued->new_progress);
	g_free(queued->progress);
	g_free(queued);
}

static void announce_end(struct queued_op *queued)
{
	queued->ended = true;
	event_raise(&queued->op_queue->wake);
}

static void *run_op(void *data)
{
	struct queued_op *queued = data;

	op_call(queued->op, &queued->session, queued->request.args, &queued->reply, &queued->error);
	announce_end(queued);
	return NULL;
}

/* Keeps ages moving on the screen. */
static void tick(struct app *app, struct view *view)
{
	if (app->op_queue->changes.length || app->op_queue->slow.length)
		app_after(app, view, TICK_MS, tick);
}

static void launch(struct app *app, struct queued_op *queued)
{
	queued->started = clock_ticks();

	const int failure = thread_start(&queued->thread, run_op, queued);
	queued->has_thread = failure == 0;
	if (failure) {
		reply_init(&queued->reply);
		error_set(&queued->error, ERR_FAILED,
			  "cannot start a thread for '%s': %s; close some programs and try again",
			  queued->op->name, g_strerror(failure));
		announce_end(queued);
	}
	tick(app, NULL);
}

static void rename_id(const struct op_queue *op_queue, cJSON *id)
{
	if (!id->valuestring)
		return;
	const char *real = g_hash_table_lookup(op_queue->renamed, id->valuestring);
	if (real)
		cJSON_SetValuestring(id, real);
}

/* A change to a task that was still being added must not hit another that got its id. */
static void launch_renamed(struct app *app, struct queued_op *queued)
{
	static const char *const with_ids[] = { "id", "before", "dependsOn", NULL };

	for (cJSON *arg = queued->request.args->child; arg; arg = arg->next) {
		if (!g_strv_contains(with_ids, arg->string))
			continue;
		rename_id(app->op_queue, arg);
		for (cJSON *item = arg->child; item; item = item->next)
			rename_id(app->op_queue, item);
	}
	launch(app, queued);
}

/* Takes the reference. The old board lives until no view can be looking at its tasks. */
static void show_board(struct app *app, const struct board *board)
{
	g_autoptr(Board) old = app->board;

	app->board = board;
	card_list_refresh(app);
}

static void catch_up(struct app *app)
{
	struct op_queue *op_queue = app->op_queue;

	op_queue->ahead = false;
	card_list_rename(app, op_queue->renamed);
	g_hash_table_remove_all(op_queue->renamed);
	show_board(app, board_ref(app->overview->board));
}

/* Whether the overview's board can replace the fork without a change seeming to be undone. */
static bool overview_has_caught_up(const struct app *app)
{
	const struct op_queue *op_queue = app->op_queue;

	if (!op_queue->ahead)
		return true;
	if (op_queue->changes.length)
		return false;
	if (app->overview->problem)
		return true;
	return app->overview->read_at >= op_queue->saved_at;
}

void op_queue_follow(struct app *app)
{
	if (overview_has_caught_up(app))
		catch_up(app);
	else
		app_changed(app);
}

/* Returns the id that the operation gave to its new task, or "" if it added none. */
static const char *added_id(const struct queued_op *queued)
{
	if (queued->error || !queued->reply.tasks->len)
		return "";
	const struct task *task = queued->reply.tasks->pdata[0];
	return task->id;
}

static void note_saved(struct app *app, const struct queued_op *queued)
{
	struct op_queue *op_queue = app->op_queue;

	if (queued->guessed_id && !text_is(added_id(queued), queued->guessed_id))
		g_hash_table_insert(op_queue->renamed, g_strdup(queued->guessed_id),
				    g_strdup(added_id(queued)));
	if (!queued->shown || queued->error)
		return;
	op_queue->saved_at = g_get_monotonic_time();
	overview_thread_renew(app->overview_thread);
}

static void release_held(struct app *app)
{
	for (const GList *link = app->op_queue->slow.head; link; link = link->next) {
		struct queued_op *queued = link->data;
		if (queued->held)
			launch_renamed(app, queued);
		queued->held = false;
	}
}

static void end_op(struct app *app, GQueue *queue, struct queued_op *queued, GError **err)
{
	if (queued->has_thread)
		pthread_join(queued->thread, NULL);
	g_queue_remove(queue, queued);
	if (queue == &app->op_queue->changes) {
		note_saved(app, queued);
		if (queue->length)
			launch_renamed(app, g_queue_peek_head(queue));
		else
			release_held(app);
	}
	if (queued->error)
		app_say(app, TONE_ERROR, "%s", queued->error->message);
	if (queued->request.done)
		queued->request.done(app,
				     &(struct op_outcome){ queued->op->name, queued->request.args,
							   queued->request.context, &queued->reply,
							   queued->error });
	if (queued->error && err && !*err)
		g_propagate_prefixed_error(err, g_steal_pointer(&queued->error), "not saved: ");
	queued_op_free(queued);
}

static void on_wake(struct app *app, struct view *view)
{
	struct op_queue *op_queue = app->op_queue;
	struct queued_op *change = g_queue_peek_head(&op_queue->changes);

	(void)view;
	event_lower(&op_queue->wake);
	if (change && change->ended) {
		end_op(app, &op_queue->changes, change, NULL);
		if (op_queue->ahead && !op_queue->changes.length)
			op_queue_follow(app);
	}
	for (guint i = op_queue->slow.length; i-- > 0;) {
		struct queued_op *queued = g_queue_peek_nth(&op_queue->slow, i);
		char *new_progress = atomic_exchange(&queued->new_progress, NULL);
		if (new_progress)
			text_take(&queued->progress, new_progress);
		if (queued->ended)
			end_op(app, &op_queue->slow, queued, NULL);
	}
}

struct op_queue *op_queue_new(struct app *app)
{
	struct op_queue *op_queue = g_new0(struct op_queue, 1);

	event_init(&op_queue->wake);
	op_queue->renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	app_watch(app, NULL, event_fd(&op_queue->wake), on_wake);
	return op_queue;
}

static void warn_of_waiting(struct op_queue *op_queue)
{
	const struct queued_op *queued = g_queue_peek_head(&op_queue->changes);

	event_lower(&op_queue->wake);
	if (queued && !queued->ended && !event_wait(&op_queue->wake, TICK_MS))
		fputs(PACKAGE_NAME ": waiting to save; another program may hold the board's lock\n",
		      stderr);
}

bool op_queue_finish(struct app *app, GError **err)
{
	struct op_queue *op_queue = app->op_queue;
	GError *first = NULL;

	warn_of_waiting(op_queue);
	while (op_queue->changes.length || op_queue->slow.length) {
		op_queue_cancel(app);
		if (op_queue->changes.length)
			end_op(app, &op_queue->changes, g_queue_peek_head(&op_queue->changes),
			       &first);
		else
			end_op(app, &op_queue->slow, g_queue_peek_head(&op_queue->slow), NULL);
	}
	app_unhook(app, NULL, NULL);
	event_clear(&op_queue->wake);
	g_hash_table_unref(op_queue->renamed);
	g_clear_pointer(&app->op_queue, g_free);
	if (first)
		g_propagate_error(err, first);
	return !first;
}

/* Refuses a change to a read-only board, and otherwise shows it if its operation has a preview. */
static bool preview(struct app *app, struct queued_op *queued, GError **err)
{
	const char *reason = why_not_writable(app);

	if (reason)
		return fail(err, ERR_FAILED, "%s", reason);
	if (!queued->op->preview)
		return true;

	g_autoptr(NewBoard) fork = board_fork(app->board);
	if (!queued->op->preview(fork, queued->request.args, err))
		return false;
	if (board_last_number(fork) > board_last_number(app->board))
		queued->guessed_id = edit_next_id(app->board, 0);
	queued->shown = board_changes(fork)->len > 0;
	app->op_queue->ahead = true;
	show_board(app, g_steal_pointer(&fork));
	return true;
}

bool op_queue_change(struct app *app, struct op_request request, GError **err)
{
	struct queued_op *queued = queued_op_new(app, request);

	if (!preview(app, queued, err)) {
		queued_op_free(queued);
		return false;
	}
	g_queue_push_tail(&app->op_queue->changes, queued);
	if (app->op_queue->changes.length == 1)
		launch_renamed(app, queued);
	return true;
}

bool op_queue_try(struct app *app, struct op_request request)
{
	g_autoptr(GError) error = NULL;

	if (!op_queue_change(app, request, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	return !error;
}

void op_queue_start(struct app *app, struct op_request request)
{
	struct queued_op *queued = queued_op_new(app, request);

	g_queue_push_tail(&app->op_queue->slow, queued);
	queued->held = app->op_queue->changes.length && !request.quiet;
	queued->started = clock_ticks();
	if (!queued->held)
		launch(app, queued);
}

/* A redo keeps its place among the changes, but may run verify commands and so become slow work. */
static struct queued_op *slow_redo(const struct app *app)
{
	struct queued_op *change = g_queue_peek_head(&app->op_queue->changes);

	if (!change || !text_is(change->op->name, "redo"))
		return NULL;
	if (clock_ticks() - change->started < TICK_MS)
		return NULL;
	return change;
}

void op_queue_cancel(struct app *app)
{
	struct queued_op *redo = slow_redo(app);

	if (redo)
		event_raise(&redo->cancel);
	for (const GList *link = app->op_queue->slow.head; link; link = link->next)
		event_raise(&((struct queued_op *)link->data)->cancel);
}

/* Returns the newest slow operation that a person waits for, or NULL. */
static const struct queued_op *slow_work(const struct app *app)
{
	const GList *link = app->op_queue->slow.tail;

	while (link && ((const struct queued_op *)link->data)->request.quiet)
		link = link->prev;
	if (link)
		return link->data;
	return slow_redo(app);
}

bool op_queue_is_busy(const struct app *app)
{
	return slow_work(app) != NULL;
}

const char *why_not_idle(const struct app *app)
{
	if (op_queue_is_busy(app))
		return "wait for what is running, or cancel it";
	return NULL;
}

char *op_queue_describe(const struct app *app)
{
	const struct queued_op *queued = slow_work(app);
	const char *name = "saving";

	if (queued)
		name = queued->op->name;
	else
		queued = g_queue_peek_head(&app->op_queue->changes);
	if (!queued)
		return NULL;
	const gint64 elapsed = clock_ticks() - queued->started;
	if (!queued->progress && elapsed < TICK_MS)
		return NULL;
	g_autofree char *age = clock_format_age(elapsed);
	if (event_raised(&queued->cancel))
		return g_strdup_printf("%s %s cancelling", name, age);
	return g_strdup_printf("%s %s %s", name, age, text_or(queued->progress, ""));
}

static char *text_of(const struct op_outcome *outcome)
{
	const struct reply *reply = outcome->reply;

	if (outcome->error)
		return g_strconcat(reply->notice->str, outcome->error->message, NULL);
	if (reply->text->len)
		return g_strconcat(reply->notice->str, reply->text->str, NULL);

	g_autoptr(GString) text = g_string_new(reply->notice->str);
	for (guint i = 0; i < reply->tasks->len; i++) {
		const struct task *task = reply->tasks->pdata[i];
		g_string_append_printf(text, "%-6s %-11s %s %s\n", task->id,
				       status_names[task->status], priority_names[task->priority],
				       task->title);
	}
	return text_steal(&text);
}

static enum tone tone_of(const struct op_outcome *outcome)
{
	if (outcome->error)
		return TONE_ERROR;
	if (outcome->reply->status)
		return TONE_WARNING;
	return TONE_INFO;
}

/* A short notice and one line after it fit above the footer, so they need no pager. */
static bool needs_pager(const char *text, const struct reply *reply)
{
	const char *line_end = strchr(text, '\n');

	if (!line_end)
		return false;
	return !reply->notice->len || strchr(line_end + 1, '\n') || strlen(text) > SHORT_REPLY;
}

void op_queue_show_reply(struct app *app, const struct op_outcome *outcome)
{
	g_autofree char *text = g_strchomp(text_of(outcome));
	const char *if_empty = outcome->reply->form == REPLY_TASKS ? "no tasks" : "done";
	/* Over a tab that is being typed in, a pager would take the letters as commands. */
	const bool is_typing_in_tab = !app->stack->len && app_is_asking(app);

	if (needs_pager(text, outcome->reply) && !is_typing_in_tab)
		pager_open(app, outcome->error ? "Failed" : "Reply", text);
	else
		app_say(app, tone_of(outcome), "%s", text_or(text, if_empty));
}
