/* Start, the event loop, and the end. */
#include "tui/tui.h"

#include "base/clock.h"
#include "engine/engine.h"
#include "tui/cards.h"
#include "tui/drafts.h"
#include "tui/errands.h"
#include "tui/keys.h"
#include "tui/pane.h"
#include "tui/term.h"
#include "tui/views.h"
#include "worker/roster.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define ESCAPE_MS 25
#define PASTE_MS 5000 /* without a limit, a paste whose end is lost would swallow every key */
#define READ_SIZE 65536

struct loop {
	struct app app; /* first, so that hooks find the rest */
	struct decoder decoder;
	int signal; /* that ends us */
};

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
	g_clear_pointer(&app->drop, g_free);
	keys_dispatch(app, input);
}

static void take_input(struct loop *loop, enum patience patience)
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
		loop->signal = SIGHUP;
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
		((struct loop *)app)->signal = number;
}

static void on_overview(struct app *app, struct view *view)
{
	struct overview *overview = follower_take(app->follower);

	(void)view;
	if (!overview)
		return;
	if (app->overview && app->overview->problem && !overview->problem)
		app_say(app, TONE_INFO, "the board's file is sound again");
	g_autoptr(Overview) old = app->overview;
	app->overview = overview;
	errands_follow(app);
	inbox_announce(app, old);
}

static void start(struct loop *loop)
{
	struct app *app = &loop->app;
	const struct config *config = app->workspace->config;

	app->targets = g_array_new(FALSE, FALSE, sizeof(struct target));
	app->hooks = g_ptr_array_new();
	app->warnings = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < config->warnings->len; i++)
		g_ptr_array_add(app->warnings, g_strdup(config->warnings->pdata[i]));
	theme_load(config, app->warnings);
	app->bindings = bindings_new(config->keys, app->warnings);
	app->roster = roster_new(config);
	app->cards = cards_new();
	app->drafts = drafts_new(app->workspace);
	app->errands = errands_new(app);
	app_open_views(app);
	on_overview(app, NULL);

	g_autoptr(GPtrArray) notices = app_notices(app);
	if (notices->len)
		app_say(app, TONE_WARNING, "%s", (const char *)notices->pdata[0]);
	loop->decoder.bytes = g_string_new(NULL);
	app_watch(app, NULL, STDIN_FILENO, on_input);
	app_watch(app, NULL, term_signal_fd(), on_signal);
	app_watch(app, NULL, follower_fd(app->follower), on_overview);
}

static void on_trouble(struct app *app, struct view *view)
{
	g_autofree char *cause = engine_take_trouble(app->engine);

	(void)view;
	if (cause)
		app_say(app, TONE_ERROR, "%s; trying again shortly", cause);
}

/* After the first frame, which need not wait for it. */
static void start_engine(struct app *app)
{
	g_autoptr(GError) error = NULL;

	app->engine = op_start_engine(app->workspace, NULL, &error);
	if (error)
		app_say(app, TONE_ERROR, "plans cannot run here: %s", error->message);
	else
		app_watch(app, NULL, engine_trouble_fd(app->engine), on_trouble);
}

static bool stop_engine(struct app *app, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (app->engine)
		engine_stop(g_steal_pointer(&app->engine), &error);
	if (app->detaching)
		engine_detach(app->workspace, error ? NULL : &error);
	if (!error)
		return true;
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

static bool finish(struct loop *loop, GError **err)
{
	struct app *app = &loop->app;

	/* Typed text becomes drafts first, since a save may have to wait for a lock. */
	app_show_tab(app, tab_views[app->tab]);
	const bool saved = errands_finish(app, err);
	const bool stopped = stop_engine(app, saved ? err : NULL);
	app_close_views(app);
	pulse_free(app->pulse);
	frame_clear_targets(app);
	g_array_unref(app->targets);
	g_ptr_array_unref(app->tabs);
	g_ptr_array_unref(app->stack);
	g_ptr_array_unref(app->hooks);
	g_ptr_array_unref(app->warnings);
	roster_free(app->roster);
	bindings_free(app->bindings);
	cards_free(app->cards);
	drafts_free(app->drafts);
	board_unref(app->board);
	overview_free(app->overview);
	g_string_free(loop->decoder.bytes, TRUE);
	g_free(app->cut);
	g_free(app->dragged);
	g_free(app->drop);
	return saved && stopped;
}

/* What one run of the interface hands to the next, after a reload. */
struct sequel {
	struct workspace *workspace;
	char *message;
	enum tone tone;
};

static bool run(const struct session *session, struct sequel *sequel, GError **err)
{
	/* The terminal comes first: it sets the locale, which no other thread may be using. */
	if (!term_open(session->workspace->config, err))
		return false;
	g_autoptr(Follower) follower = follower_new(session->workspace, err);
	if (!follower) {
		term_close();
		term_release_signals();
		return false;
	}

	struct loop loop = { { session->workspace, *session, follower,
			       .message = g_steal_pointer(&sequel->message),
			       .tone = sequel->tone } };
	start(&loop);
	frame_draw(&loop.app);
	start_engine(&loop.app);
	while (!loop.app.quitting && !loop.signal) {
		frame_draw(&loop.app);
		g_main_context_iteration(NULL, TRUE);
	}
	loop.app.quitting = true;
	term_close();
	const bool saved = finish(&loop, err);
	term_release_signals();
	*sequel = (struct sequel){ loop.app.next, loop.app.message, loop.app.tone };
	if (loop.signal && saved)
		raise(loop.signal);
	return saved;
}

bool tui_run(const char *dir, const char *extra_config, GError **err)
{
	struct sequel sequel = { workspace_open(dir, extra_config, err) };
	g_autofree char *id = g_uuid_string_random();
	const gint64 since = clock_now();
	bool ok = sequel.workspace != NULL;

	while (ok && sequel.workspace) {
		g_autoptr(Workspace) workspace = g_steal_pointer(&sequel.workspace);
		ok = run(&(struct session){ workspace, ACTOR_PERSON, id, since }, &sequel, err);
	}
	workspace_free(sequel.workspace);
	g_free(sequel.message);
	return ok;
}
