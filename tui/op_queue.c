#include "tui/op_queue.h"

#include "base/clock.h"
#include "board/edit.h"
#include "tui/board/card_list.h"
#include "tui/widgets/widgets.h"

#include <pthread.h>
#include <stdio.h>

#define TICK_MS 500
/* If the saved board never shows up, as when someone puts an older file in its place. */
#define CATCH_UP_MS 2000

struct errand {
	struct session session; /* first, so that progress finds its errand */
	struct errands *errands;
	const struct op *op;
	struct request request;
	char *guess;	  /* the id that the preview gave to a new task */
	bool shown;	  /* the preview changed something */
	bool held;	  /* slow work that has no thread yet */
	gint64 started;	  /* in ticks */
	char *not_before; /* the time that its save stamps on the board is at least this */
	pthread_t thread;
	bool has_thread;
	struct event cancel;
	_Atomic(char *) news;
	char *progress;
	atomic_bool ended; /* the interface reads these only afterwards: */
	struct reply reply;
	GError *error;
};

struct errands {
	GQueue changes; /* the first is running */
	GQueue slow;
	struct event wake;
	bool ahead;	     /* app->board is a fork */
	char *awaited;	     /* a board stamped with this time has all our changes */
	GHashTable *renamed; /* a wrong guess -> the real id, or "" if the task was not added */
};

static void note_progress(const struct session *session, const char *line)
{
	struct errand *errand = (struct errand *)session;

	g_free(atomic_exchange(&errand->news, g_strdup(line)));
	event_raise(&errand->errands->wake);
}

static struct errand *errand_new(const struct app *app, struct request request)
{
	struct errand *errand = g_new(struct errand, 1);

	request.args = request.args ? request.args : cJSON_CreateObject();
	*errand = (struct errand){ app->session, app->errands, op_find(request.op), request };
	g_assert(errand->op);
	event_init(&errand->cancel);
	errand->session.cancel = &errand->cancel;
	errand->session.progress = note_progress;
	return errand;
}

static void errand_free(struct errand *errand)
{
	cJSON_Delete(errand->request.args);
	cJSON_Delete(errand->request.context);
	event_clear(&errand->cancel);
	reply_clear(&errand->reply);
	g_clear_error(&errand->error);
	g_free(errand->guess);
	g_free(errand->not_before);
	g_free(errand->news);
	g_free(errand->progress);
	g_free(errand);
}

static void announce_end(struct errand *errand)
{
	errand->ended = true;
	event_raise(&errand->errands->wake);
}

static void *work(void *data)
{
	struct errand *errand = data;

	op_call(errand->op, &errand->session, errand->request.args, &errand->reply, &errand->error);
	announce_end(errand);
	return NULL;
}

/* Keeps ages moving on the screen. */
static void tick(struct app *app, struct view *view)
{
	if (app->errands->changes.length || app->errands->slow.length)
		app_after(app, view, TICK_MS, tick);
}

static void launch(struct app *app, struct errand *errand)
{
	errand->started = clock_ticks();
	errand->not_before = clock_format(clock_now());

	const int failure = pthread_create(&errand->thread, NULL, work, errand);
	errand->has_thread = failure == 0;
	if (failure) {
		reply_init(&errand->reply);
		error_set(&errand->error, ERR_FAILED,
			  "cannot start a thread for '%s': %s; close some programs and try again",
			  errand->op->name, g_strerror(failure));
		announce_end(errand);
	}
	tick(app, NULL);
}

static void rename_id(const struct errands *errands, cJSON *id)
{
	const char *real =
		id->valuestring ? g_hash_table_lookup(errands->renamed, id->valuestring) : NULL;

	if (real)
		cJSON_SetValuestring(id, real);
}

/* A change to a task that was still being added must not hit another that got its id. */
static void launch_renamed(struct app *app, struct errand *errand)
{
	static const char *const with_ids[] = { "id", "before", "dependsOn", NULL };

	for (cJSON *arg = errand->request.args->child; arg; arg = arg->next) {
		if (!g_strv_contains(with_ids, arg->string))
			continue;
		rename_id(app->errands, arg);
		for (cJSON *item = arg->child; item; item = item->next)
			rename_id(app->errands, item);
	}
	launch(app, errand);
}

/* Takes the reference. The old board lives until no view can be looking at its tasks. */
static void show(struct app *app, const struct board *board)
{
	g_autoptr(Board) old = app->board;

	app->board = board;
	cards_refresh(app);
}

static void catch_up(struct app *app, struct view *view)
{
	struct errands *errands = app->errands;

	app_unhook(app, view, catch_up);
	errands->ahead = false;
	g_clear_pointer(&errands->awaited, g_free);
	cards_rename(app, errands->renamed);
	g_hash_table_remove_all(errands->renamed);
	show(app, board_ref(app->overview->board));
}

static char *stamp_of(const struct board *board)
{
	return board ? json_span_text(board_member_text(board, "updatedAt")) : NULL;
}

void errands_follow(struct app *app)
{
	const struct errands *errands = app->errands;
	g_autofree char *stamp = stamp_of(app->overview->board);

	if (!errands->ahead ||
	    (!errands->changes.length &&
	     (app->overview->problem || g_strcmp0(stamp, errands->awaited) >= 0)))
		catch_up(app, NULL);
	else
		app_changed(app);
}

static void note_saved(struct errands *errands, const struct errand *errand)
{
	g_autofree char *stamp = stamp_of(errand->reply.board);
	const struct task *task =
		!errand->error && errand->reply.tasks->len ? errand->reply.tasks->pdata[0] : NULL;

	if (errand->guess && !(task && text_is(task->id, errand->guess)))
		g_hash_table_insert(errands->renamed, g_strdup(errand->guess),
				    g_strdup(task ? task->id : ""));
	if (errand->shown && !errand->error)
		text_take(&errands->awaited,
			  g_strdup(g_strcmp0(stamp, errand->not_before) > 0 ? stamp
									    : errand->not_before));
}

static void release_held(struct app *app)
{
	for (const GList *link = app->errands->slow.head; link; link = link->next) {
		struct errand *errand = link->data;
		if (errand->held)
			launch_renamed(app, errand);
		errand->held = false;
	}
}

static void end(struct app *app, GQueue *queue, struct errand *errand, GError **err)
{
	if (errand->has_thread)
		pthread_join(errand->thread, NULL);
	g_queue_remove(queue, errand);
	if (queue == &app->errands->changes) {
		note_saved(app->errands, errand);
		if (queue->length)
			launch_renamed(app, g_queue_peek_head(queue));
		else
			release_held(app);
		if (!queue->length && app->errands->ahead)
			app_after(app, NULL, CATCH_UP_MS, catch_up);
	}
	if (errand->error)
		app_say(app, TONE_ERROR, "%s", errand->error->message);
	if (errand->request.done)
		errand->request.done(app,
				     &(struct errand_end){ errand->op->name, errand->request.args,
							   errand->request.context, &errand->reply,
							   errand->error });
	if (errand->error && err && !*err)
		g_propagate_prefixed_error(err, g_steal_pointer(&errand->error), "not saved: ");
	errand_free(errand);
}

static void on_wake(struct app *app, struct view *view)
{
	struct errands *errands = app->errands;
	struct errand *change = g_queue_peek_head(&errands->changes);

	(void)view;
	event_lower(&errands->wake);
	if (change && change->ended) {
		end(app, &errands->changes, change, NULL);
		if (errands->ahead && !errands->changes.length)
			errands_follow(app);
	}
	for (guint i = errands->slow.length; i-- > 0;) {
		struct errand *errand = g_queue_peek_nth(&errands->slow, i);
		char *news = atomic_exchange(&errand->news, NULL);
		if (news)
			text_take(&errand->progress, news);
		if (errand->ended)
			end(app, &errands->slow, errand, NULL);
	}
}

struct errands *errands_new(struct app *app)
{
	struct errands *errands = g_new0(struct errands, 1);

	event_init(&errands->wake);
	errands->renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	app_watch(app, NULL, event_fd(&errands->wake), on_wake);
	return errands;
}

static void warn_of_waiting(struct errands *errands)
{
	const struct errand *errand = g_queue_peek_head(&errands->changes);

	event_lower(&errands->wake);
	if (errand && !errand->ended && !event_wait(&errands->wake, TICK_MS))
		fputs(PACKAGE_NAME ": waiting to save; another program may hold the board's lock\n",
		      stderr);
}

bool errands_finish(struct app *app, GError **err)
{
	struct errands *errands = app->errands;
	GError *first = NULL;

	warn_of_waiting(errands);
	while (errands->changes.length || errands->slow.length) {
		errands_cancel(app);
		if (errands->changes.length)
			end(app, &errands->changes, g_queue_peek_head(&errands->changes), &first);
		else
			end(app, &errands->slow, g_queue_peek_head(&errands->slow), NULL);
	}
	app_unhook(app, NULL, NULL);
	event_clear(&errands->wake);
	g_hash_table_unref(errands->renamed);
	g_free(errands->awaited);
	g_clear_pointer(&app->errands, g_free);
	if (first)
		g_propagate_error(err, first);
	return !first;
}

static bool preview(struct app *app, struct errand *errand, GError **err)
{
	g_autoptr(NewBoard) fork = board_fork(app->board);

	if (!errand->op->preview(fork, errand->request.args, err))
		return false;
	if (board_last_number(fork) > board_last_number(app->board))
		errand->guess = edit_next_id(app->board, 0);
	errand->shown = board_changes(fork)->len > 0;
	app->errands->ahead = true;
	show(app, g_steal_pointer(&fork));
	return true;
}

bool errands_change(struct app *app, struct request request, GError **err)
{
	struct errand *errand = errand_new(app, request);
	const char *reason = unless_writable(app);

	if (reason ? !fail(err, ERR_FAILED, "%s", reason)
		   : errand->op->preview && !preview(app, errand, err)) {
		errand_free(errand);
		return false;
	}
	app_unhook(app, NULL, catch_up);
	g_queue_push_tail(&app->errands->changes, errand);
	if (app->errands->changes.length == 1)
		launch_renamed(app, errand);
	return true;
}

bool errands_try(struct app *app, struct request request)
{
	g_autoptr(GError) error = NULL;

	if (!errands_change(app, request, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	return !error;
}

void errands_start(struct app *app, struct request request)
{
	struct errand *errand = errand_new(app, request);

	g_queue_push_tail(&app->errands->slow, errand);
	errand->held = app->errands->changes.length && !request.quiet;
	errand->started = clock_ticks();
	if (!errand->held)
		launch(app, errand);
}

/* A redo keeps its place among the changes, but may run verify commands and so become slow work. */
static struct errand *slow_redo(const struct app *app)
{
	struct errand *change = g_queue_peek_head(&app->errands->changes);

	if (!change || !text_is(change->op->name, "redo"))
		return NULL;
	return clock_ticks() - change->started >= TICK_MS ? change : NULL;
}

void errands_cancel(struct app *app)
{
	struct errand *redo = slow_redo(app);

	if (redo)
		event_raise(&redo->cancel);
	for (const GList *link = app->errands->slow.head; link; link = link->next)
		event_raise(&((struct errand *)link->data)->cancel);
}

/* The newest that a person waits for, or NULL. */
static const struct errand *slow_work(const struct app *app)
{
	const GList *link = app->errands->slow.tail;

	while (link && ((const struct errand *)link->data)->request.quiet)
		link = link->prev;
	return link ? link->data : slow_redo(app);
}

const char *unless_idle(const struct app *app)
{
	return slow_work(app) ? "wait for what is running, or cancel it" : NULL;
}

char *errands_describe(const struct app *app)
{
	const struct errand *slow = slow_work(app);
	const struct errand *errand = slow ? slow : g_queue_peek_head(&app->errands->changes);

	if (!errand || (!errand->progress && clock_ticks() - errand->started < TICK_MS))
		return NULL;
	g_autofree char *age = clock_format_age(clock_ticks() - errand->started);
	return g_strdup_printf("%s %s %s", slow ? errand->op->name : "saving", age,
			       event_raised(&errand->cancel) ? "cancelling"
							     : text_or(errand->progress, ""));
}

void errands_show_reply(struct app *app, const struct errand_end *outcome)
{
	const struct reply *reply = outcome->reply;
	g_autoptr(GString) text = g_string_new(reply->notice->str);

	g_string_append(text, outcome->error ? outcome->error->message : reply->text->str);
	for (guint i = 0; !outcome->error && !reply->text->len && i < reply->tasks->len; i++) {
		const struct task *task = reply->tasks->pdata[i];
		g_string_append_printf(text, "%-6s %-11s %s %s\n", task->id,
				       status_names[task->status], priority_names[task->priority],
				       task->title);
	}
	/* Over a tab that is being typed in, a pager would take the letters as commands. */
	if (strchr(g_strchomp(text->str), '\n') && (app->stack->len || !app_is_asking(app)))
		pager_open(app, outcome->error ? "Failed" : "Reply", text->str);
	else
		app_say(app,
			outcome->error	? TONE_ERROR
			: reply->status ? TONE_WARNING
					: TONE_INFO,
			"%s", text_or(text->str, reply->form == REPLY_TASKS ? "no tasks" : "done"));
}
