#include "tui/jobs.h"

#include "base/clock.h"
#include "board/edit.h"
#include "tui/cards.h"
#include "tui/widgets.h"

#include <pthread.h>
#include <stdio.h>

#define TICK_MS 500
/* If the saved board never shows up, as when someone puts an older file in its place. */
#define CATCH_UP_MS 2000

struct errand {
	struct session session; /* first, so that progress finds its job */
	struct jobs *jobs;
	const struct op *op;
	struct request request;
	char *guess;	  /* the id that the preview gave to a new task */
	bool shown;	  /* the preview changed something */
	gint64 started;	  /* in ticks */
	char *not_before; /* the time that its save stamps on the board is at least this */
	pthread_t thread;
	struct flag cancel;
	_Atomic(char *) news;
	char *progress;
	atomic_bool ended; /* the interface reads these only afterwards: */
	struct reply reply;
	GError *error;
};

struct jobs {
	GQueue changes; /* the first is running */
	GQueue slow;
	struct flag wake;
	bool ahead;	     /* app->board is a fork */
	char *awaited;	     /* a board stamped with this time has all our changes */
	GHashTable *renamed; /* a wrong guess -> the real id, or "" if the task was not added */
};

static void note_progress(const struct session *session, const char *line)
{
	struct errand *job = (struct errand *)session;

	g_free(atomic_exchange(&job->news, g_strdup(line)));
	flag_raise(&job->jobs->wake);
}

static struct errand *job_new(const struct app *app, struct request request)
{
	struct errand *job = g_new(struct errand, 1);

	request.args = request.args ? request.args : cJSON_CreateObject();
	*job = (struct errand){ app->session, app->jobs, op_find(request.op), request };
	g_assert(job->op);
	flag_init(&job->cancel);
	job->session.cancel = &job->cancel;
	job->session.progress = note_progress;
	return job;
}

static void job_free(struct errand *job)
{
	cJSON_Delete(job->request.args);
	cJSON_Delete(job->request.context);
	flag_clear(&job->cancel);
	reply_clear(&job->reply);
	g_clear_error(&job->error);
	g_free(job->guess);
	g_free(job->not_before);
	g_free(job->news);
	g_free(job->progress);
	g_free(job);
}

static void *work(void *data)
{
	struct errand *job = data;

	op_call(job->op, &job->session, job->request.args, &job->reply, &job->error);
	job->ended = true;
	flag_raise(&job->jobs->wake);
	return NULL;
}

/* Keeps ages moving on the screen. */
static void tick(struct app *app, struct view *view)
{
	if (app->jobs->changes.length || app->jobs->slow.length)
		app_after(app, view, TICK_MS, tick);
}

static void launch(struct app *app, struct errand *job)
{
	job->started = clock_ticks();
	job->not_before = clock_format(clock_now());
	pthread_create(&job->thread, NULL, work, job);
	tick(app, NULL);
}

static void rename_id(const struct jobs *jobs, cJSON *id)
{
	const char *real =
		id->valuestring ? g_hash_table_lookup(jobs->renamed, id->valuestring) : NULL;

	if (real)
		cJSON_SetValuestring(id, real);
}

/* A change to a task that was still being added must not hit another that got its id. */
static void launch_change(struct app *app, struct errand *job)
{
	static const char *const with_ids[] = { "id", "before", "dependsOn", NULL };

	for (cJSON *arg = job->request.args->child; arg; arg = arg->next) {
		if (!g_strv_contains(with_ids, arg->string))
			continue;
		rename_id(app->jobs, arg);
		for (cJSON *item = arg->child; item; item = item->next)
			rename_id(app->jobs, item);
	}
	launch(app, job);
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
	struct jobs *jobs = app->jobs;

	app_unhook(app, view, catch_up);
	jobs->ahead = false;
	g_clear_pointer(&jobs->awaited, g_free);
	cards_rename(app, jobs->renamed);
	g_hash_table_remove_all(jobs->renamed);
	show(app, board_ref(app->overview->board));
}

static char *stamp_of(const struct board *board)
{
	return board ? json_span_text(board_member_text(board, "updatedAt")) : NULL;
}

void jobs_follow(struct app *app)
{
	const struct jobs *jobs = app->jobs;
	g_autofree char *stamp = stamp_of(app->overview->board);

	if (!jobs->ahead || (!jobs->changes.length &&
			     (app->overview->problem || g_strcmp0(stamp, jobs->awaited) >= 0)))
		catch_up(app, NULL);
	else
		app_changed(app);
}

static void note_saved(struct jobs *jobs, const struct errand *job)
{
	g_autofree char *stamp = stamp_of(job->reply.board);
	const struct task *task =
		!job->error && job->reply.tasks->len ? job->reply.tasks->pdata[0] : NULL;

	if (job->guess && !(task && text_is(task->id, job->guess)))
		g_hash_table_insert(jobs->renamed, g_strdup(job->guess),
				    g_strdup(task ? task->id : ""));
	if (job->shown && !job->error)
		text_take(
			&jobs->awaited,
			g_strdup(g_strcmp0(stamp, job->not_before) > 0 ? stamp : job->not_before));
}

static void end(struct app *app, GQueue *queue, struct errand *job, GError **err)
{
	pthread_join(job->thread, NULL);
	g_queue_remove(queue, job);
	if (queue == &app->jobs->changes) {
		note_saved(app->jobs, job);
		if (queue->length)
			launch_change(app, g_queue_peek_head(queue));
		else if (app->jobs->ahead)
			app_after(app, NULL, CATCH_UP_MS, catch_up);
	}
	if (job->error)
		app_say(app, TONE_ERROR, "%s", job->error->message);
	if (job->request.done)
		job->request.done(app, &(struct errand_end){ job->op->name, job->request.args,
							     job->request.context, &job->reply,
							     job->error });
	if (job->error && err && !*err)
		g_propagate_prefixed_error(err, g_steal_pointer(&job->error), "not saved: ");
	job_free(job);
}

static void on_wake(struct app *app, struct view *view)
{
	struct jobs *jobs = app->jobs;
	struct errand *change = g_queue_peek_head(&jobs->changes);

	(void)view;
	flag_lower(&jobs->wake);
	if (change && change->ended) {
		end(app, &jobs->changes, change, NULL);
		if (jobs->ahead && !jobs->changes.length)
			jobs_follow(app);
	}
	for (guint i = jobs->slow.length; i-- > 0;) {
		struct errand *job = g_queue_peek_nth(&jobs->slow, i);
		char *news = atomic_exchange(&job->news, NULL);
		if (news)
			text_take(&job->progress, news);
		if (job->ended)
			end(app, &jobs->slow, job, NULL);
	}
}

struct jobs *jobs_new(struct app *app)
{
	struct jobs *jobs = g_new0(struct jobs, 1);

	flag_init(&jobs->wake);
	jobs->renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	app_watch(app, NULL, flag_fd(&jobs->wake), on_wake);
	return jobs;
}

static void warn_of_waiting(struct jobs *jobs)
{
	const struct errand *job = g_queue_peek_head(&jobs->changes);

	flag_lower(&jobs->wake);
	if (job && !job->ended && !flag_wait(&jobs->wake, TICK_MS))
		fputs(PACKAGE_NAME ": waiting to save; another program may hold the board's lock\n",
		      stderr);
}

bool jobs_finish(struct app *app, GError **err)
{
	struct jobs *jobs = app->jobs;
	GError *first = NULL;

	warn_of_waiting(jobs);
	while (jobs->changes.length || jobs->slow.length) {
		jobs_cancel(app);
		if (jobs->changes.length)
			end(app, &jobs->changes, g_queue_peek_head(&jobs->changes), &first);
		else
			end(app, &jobs->slow, g_queue_peek_head(&jobs->slow), NULL);
	}
	app_unhook(app, NULL, NULL);
	flag_clear(&jobs->wake);
	g_hash_table_unref(jobs->renamed);
	g_free(jobs->awaited);
	g_clear_pointer(&app->jobs, g_free);
	if (first)
		g_propagate_error(err, first);
	return !first;
}

static bool preview(struct app *app, struct errand *job, GError **err)
{
	g_autoptr(NewBoard) fork = board_fork(app->board);

	if (!job->op->preview(fork, job->request.args, err))
		return false;
	if (board_last_number(fork) > board_last_number(app->board))
		job->guess = edit_next_id(app->board, 0);
	job->shown = board_changes(fork)->len > 0;
	app->jobs->ahead = true;
	show(app, g_steal_pointer(&fork));
	return true;
}

bool jobs_change(struct app *app, struct request request, GError **err)
{
	struct errand *job = job_new(app, request);
	const char *reason = unless_writable(app);

	if (reason ? !fail(err, ERR_FAILED, "%s", reason)
		   : job->op->preview && !preview(app, job, err)) {
		job_free(job);
		return false;
	}
	app_unhook(app, NULL, catch_up);
	g_queue_push_tail(&app->jobs->changes, job);
	if (app->jobs->changes.length == 1)
		launch_change(app, job);
	return true;
}

bool jobs_try(struct app *app, struct request request)
{
	g_autoptr(GError) error = NULL;

	if (!jobs_change(app, request, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
	return !error;
}

void jobs_start(struct app *app, struct request request)
{
	struct errand *job = job_new(app, request);

	g_queue_push_tail(&app->jobs->slow, job);
	launch(app, job);
}

void jobs_cancel(struct app *app)
{
	for (const GList *link = app->jobs->slow.head; link; link = link->next)
		flag_raise(&((struct errand *)link->data)->cancel);
}

guint jobs_slow_count(const struct app *app)
{
	guint count = 0;

	for (const GList *link = app->jobs->slow.head; link; link = link->next)
		count += !((const struct errand *)link->data)->request.quiet;
	return count;
}

char *jobs_describe(const struct app *app)
{
	const GList *link = app->jobs->slow.tail;

	while (link && ((const struct errand *)link->data)->request.quiet)
		link = link->prev;
	const struct errand *slow = link ? link->data : NULL;
	const struct errand *job = slow ? slow : g_queue_peek_head(&app->jobs->changes);

	if (!job || (!job->progress && clock_ticks() - job->started < TICK_MS))
		return NULL;
	g_autofree char *age = clock_format_age(clock_ticks() - job->started);
	return g_strdup_printf("%s %s %s", slow ? job->op->name : "saving", age,
			       flag_raised(&job->cancel) ? "cancelling"
							 : text_or(job->progress, ""));
}

void jobs_show_reply(struct app *app, const struct errand_end *outcome)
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
	if (strchr(g_strchomp(text->str), '\n'))
		pager_open(app, outcome->error ? "Failed" : "Reply", text->str);
	else
		app_say(app,
			outcome->error	? TONE_ERROR
			: reply->status ? TONE_WARNING
					: TONE_INFO,
			"%s", text_or(text->str, reply->form == REPLY_TASKS ? "no tasks" : "done"));
}
