/* Starts the interface, runs its event loop, and ends it. */
#include "tui/tui.h"

#include "base/clock.h"
#include "base/foreground.h"
#include "base/text.h"
#include "scheduler/scheduler.h"
#include "tui/board/card_list.h"
#include "tui/conflicts.h"
#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/streams/pane.h"
#include "tui/term/terminal.h"
#include "tui/views.h"
#include "worker/catalog.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define ESCAPE_MS 25
#define PASTE_MS 5000 /* without a limit, a paste whose end is lost would swallow every key */
#define READ_SIZE 65536

struct loop {
	struct app app; /* first, so that hooks find the rest */
	struct input_decoder decoder;
	int signal; /* that ends us */
};

/* A hang-up leaves the work going, so it does not replace a signal that stops it. */
static void end_by(struct loop *loop, int signal)
{
	if (!loop->signal || loop->signal == SIGHUP)
		loop->signal = signal;
}

static void handle(struct app *app, const struct input *input)
{
	const bool mouse = input->kind >= INPUT_PRESS;
	const bool typed =
		input->kind == INPUT_KEY && app_focus(app)->field && input_typed(input->text);

	/* Input can come faster than frames, and all but typing acts on the layout. */
	if (!app->laid_out && !typed)
		frame_lay_out(app);
	app->laid_out = false;
	if (input->kind != INPUT_RELEASE)
		g_clear_pointer(&app->message, g_free);
	app->wheeled = input->kind == INPUT_WHEEL || (mouse && app->dragged && app->wheeled);
	if (mouse) {
		frame_mouse(app, input);
		return;
	}
	g_clear_pointer(&app->dragged, g_free);
	g_clear_pointer(&app->drop_label, g_free);
	keys_dispatch(app, input);
}

static void take_input(struct loop *loop, enum input_wait patience)
{
	g_auto(Input) input = { 0 };

	while (!loop->app.quitting && input_next(&loop->decoder, patience, &input))
		handle(&loop->app, &input);
}

static void on_silence(struct app *app, struct view *view)
{
	(void)view;
	take_input((struct loop *)app, INPUT_NO_MORE);
}

static void on_input(struct app *app, struct view *view)
{
	struct loop *loop = (struct loop *)app;
	char bytes[READ_SIZE];
	const ssize_t got = read(STDIN_FILENO, bytes, sizeof(bytes));

	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	if (got <= 0) {
		end_by(loop, SIGHUP);
		return;
	}
	/* Keys can overtake the signal of a resize. */
	if (term_fit())
		app->laid_out = false;
	app_unhook(app, view, on_silence);
	g_string_append_len(loop->decoder.bytes, bytes, got);
	take_input(loop, INPUT_MORE_MAY_COME);
	if (loop->decoder.bytes->len)
		app_after(app, view, loop->decoder.pasting ? PASTE_MS : ESCAPE_MS, on_silence);
}

static void on_signal(struct app *app, struct view *view)
{
	const int number = term_take_signals();

	(void)view;
	if (number)
		end_by((struct loop *)app, number);
}

/* Whether the task that the message is about has ended a round since the overview `before`. */
static bool message_is_stale(const struct app *app, const struct overview *before)
{
	const struct task *task =
		app->message_task ? board_find(app->board, app->message_task) : NULL;
	const struct plan_summary *plan;

	if (!task)
		return false;

	const struct job *earlier = overview_card_job(before, task, &plan);
	const struct job *job = overview_card_job(app->overview, task, &plan);
	if (!earlier || !job || job->state == STATE_QUEUED || job->state == STATE_RUNNING)
		return false;
	return earlier->state == STATE_RUNNING || job->attempts > earlier->attempts;
}

static void on_overview(struct app *app, struct view *view)
{
	struct overview *overview = overview_thread_take(app->overview_thread);

	(void)view;
	if (!overview)
		return;
	if (app->overview->problem && !overview->problem)
		app_say(app, TONE_INFO, "the board's file is sound again");
	g_autoptr(Overview) old = app->overview;
	app->overview = overview;
	if (message_is_stale(app, old))
		g_clear_pointer(&app->message, g_free);
	app_follow_config(app, old);
	op_queue_follow(app);
	inbox_announce(app, old);
	known_conflicts_follow(app);
}

static void start(struct loop *loop)
{
	struct app *app = &loop->app;

	app->targets = g_array_new(FALSE, FALSE, sizeof(struct mouse_target));
	app->hooks = g_ptr_array_new();
	app->warnings = g_ptr_array_new_with_free_func(g_free);
	app->overview = overview_thread_take(app->overview_thread);
	workspace_view_change(app->workspace, app->overview->config);
	app_configure(app);
	app->cards = card_list_new();
	app->drafts = drafts_new(app->workspace);
	app->conflicts = known_conflicts_new();
	app->op_queue = op_queue_new(app);
	app_open_views(app);
	op_queue_follow(app);
	inbox_announce(app, NULL);
	known_conflicts_follow(app);

	g_autoptr(GPtrArray) notices = app_notices(app);
	if (notices->len)
		app_say(app, TONE_WARNING, "%s", (const char *)notices->pdata[0]);
	loop->decoder.bytes = g_string_new(NULL);
	app_watch(app, NULL, STDIN_FILENO, on_input);
	app_watch(app, NULL, term_signal_fd(), on_signal);
	app_watch(app, NULL, overview_thread_fd(app->overview_thread), on_overview);
}

static void on_trouble(struct app *app, struct view *view)
{
	g_autofree char *cause = scheduler_take_trouble(app->scheduler);

	(void)view;
	if (cause)
		app_say(app, TONE_ERROR, "%s; trying again shortly", cause);
}

/* This runs after the first frame, so that the frame does not wait for it. */
static void start_scheduler(struct app *app)
{
	g_autoptr(GError) error = NULL;

	app->scheduler = op_start_scheduler(app->session.workspace, NULL, &error);
	if (error)
		app_say(app, TONE_ERROR, "plans cannot run here: %s", error->message);
	else
		app_watch(app, NULL, scheduler_trouble_fd(app->scheduler), on_trouble);
}

/* An operation that was started from the board, such as an acceptance, outlasts the terminal. */
static void finish_slow_operations(struct loop *loop)
{
	struct app *app = &loop->app;

	app_unhook(app, NULL, on_input);
	app_unhook(app, NULL, on_silence);
	/* Closing the views keeps typed text as drafts, for a board that is opened meanwhile. */
	app_show_tab(app, tab_views[app->tab]);
	while (op_queue_is_busy(app) && loop->signal == SIGHUP)
		g_main_context_iteration(NULL, TRUE);
}

static void print_error(const char *message)
{
	g_autofree char *clean = text_clean(message, TEXT_BLOCK);

	fprintf(stderr, PACKAGE_NAME ": %s\n", clean);
}

/* Returns when nothing can move without a person, or at a signal other than a hang-up. */
static void await_idle(struct scheduler *scheduler)
{
	struct pollfd fds[] = { { event_fd(scheduler_idle(scheduler)), POLLIN, 0 },
				{ scheduler_trouble_fd(scheduler), POLLIN, 0 },
				{ term_signal_fd(), POLLIN, 0 } };

	for (;;) {
		const int number = term_take_ending();
		g_autofree char *trouble = scheduler_take_trouble(scheduler);

		if (trouble)
			print_error(trouble);
		if ((number && number != SIGHUP) || event_raised(scheduler_idle(scheduler)))
			return;
		poll(fds, COUNT(fds), -1);
	}
}

/* Returns the shell's prompt, and goes on with the work. `failure` is that of the last save. */
static void go_on_in_background(const struct loop *loop, const GError *failure)
{
	g_autofree char *log = workspace_path(loop->app.workspace, "detached.log");
	int status = 0;

	if (loop->signal)
		status = 128 + loop->signal;
	if (failure) {
		print_error(failure->message);
		status = (int)error_code(failure);
	}
	foreground_leave(status, log);
	await_idle(loop->app.scheduler);
}

/* Stops the scheduler, at once or when its work is done. An earlier failure stays in `failure`. */
static void end_scheduler(struct loop *loop, GError **failure)
{
	struct app *app = &loop->app;
	const bool keep_going = loop->signal == SIGHUP || (!loop->signal && app->keep_going);

	if (!app->scheduler)
		return;
	/* The last thing done on the board may have made work ready. */
	if (keep_going)
		scheduler_catch_up(app->scheduler);
	if (keep_going && !event_raised(scheduler_idle(app->scheduler)))
		go_on_in_background(loop, *failure);
	if (*failure)
		scheduler_stop(g_steal_pointer(&app->scheduler), NULL);
	else
		scheduler_stop(g_steal_pointer(&app->scheduler), failure);
}

static void finish(struct loop *loop, GError **err)
{
	struct app *app = &loop->app;

	/* Typed text becomes drafts first, since a save may have to wait for a lock. */
	app_show_tab(app, tab_views[app->tab]);
	op_queue_finish(app, err);
	app_close_views(app);
	log_watch_free(app->log_watch);
	frame_clear_targets(app);
	g_array_unref(app->targets);
	g_ptr_array_unref(app->tabs);
	g_ptr_array_unref(app->stack);
	g_ptr_array_unref(app->hooks);
	g_ptr_array_unref(app->warnings);
	catalog_free(app->catalog);
	bindings_free(app->bindings);
	card_list_free(app->cards);
	drafts_free(app->drafts);
	known_conflicts_free(app->conflicts);
	board_unref(app->board);
	overview_free(app->overview);
	g_string_free(loop->decoder.bytes, TRUE);
	g_free(app->cut);
	g_free(app->dragged);
	g_free(app->drop_label);
	g_clear_pointer(&app->overview_thread, overview_thread_free);
}

/* What one run of the interface hands to the next, after a reload. */
struct reload_state {
	struct workspace *workspace;
	char *message;
	enum tone tone;
};

static bool run(const struct session *session, struct reload_state *reload, GError **err)
{
	/* The terminal comes first: it sets the locale, which no other thread may be using. */
	if (!term_open(session->workspace->config, err))
		return false;
	struct overview_thread *overview_thread = overview_thread_new(session->workspace, err);
	if (!overview_thread) {
		term_close();
		term_release_signals();
		return false;
	}

	struct workspace view = workspace_view(session->workspace);
	struct loop loop = { { &view, *session, overview_thread,
			       .message = g_steal_pointer(&reload->message),
			       .tone = reload->tone } };
	start(&loop);
	frame_draw(&loop.app);
	start_scheduler(&loop.app);
	while (!loop.app.quitting && !loop.signal) {
		frame_draw(&loop.app);
		g_main_context_iteration(NULL, TRUE);
	}
	loop.app.quitting = true;
	if (loop.signal == SIGHUP)
		finish_slow_operations(&loop);
	term_close();

	GError *failure = NULL;
	finish(&loop, &failure);
	end_scheduler(&loop, &failure);
	term_release_signals();
	workspace_view_clear(&view);
	*reload = (struct reload_state){ loop.app.next, loop.app.message, loop.app.tone };
	if (failure) {
		g_propagate_error(err, failure);
		return false;
	}
	if (loop.signal)
		raise(loop.signal);
	return true;
}

bool tui_run(const char *dir, const char *extra_config, GError **err)
{
	if (!foreground_fork(err))
		return false;

	struct reload_state reload = { workspace_open(dir, extra_config, err) };
	g_autofree char *id = g_uuid_string_random();
	const gint64 since = clock_now();
	bool ok = reload.workspace != NULL;

	while (ok && reload.workspace) {
		g_autoptr(Workspace) workspace = g_steal_pointer(&reload.workspace);
		ok = run(&(struct session){ workspace, ACTOR_PERSON, id, since }, &reload, err);
	}
	workspace_free(reload.workspace);
	g_free(reload.message);
	return ok;
}
