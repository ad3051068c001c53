/* The lists of views, and the keys that work in all of them. */
#include "tui/host_question.h"
#include "tui/views.h"

#include "scheduler/scheduler.h"
#include "tui/board/card_list.h"
#include "tui/op_queue.h"
#include "tui/term/terminal.h"
#include "tui/widgets/widgets.h"

static const struct view_ops leave_view;

const struct view_ops *const tab_views[] = { &board_view, &list_view, &graph_view, &streams_view,
					     &rules_view, &chat_view, NULL };

const struct view_ops *const pushed_views[] = {
	&drawer_view,  &plan_sheet_view, &task_form_view,     &result_sheet_view, &log_view,
	&offers_view,  &setup_view,	 &help_view,	      &pager_view,	  &prompt_view,
	&compose_view, &confirm_view,	 &host_question_view, &leave_view,	  NULL,
};

static void step_tab(struct app *app, int step)
{
	const int count = (int)app->tabs->len;

	app_show_tab(app, tab_views[((int)app->tab + step + count) % count]);
}

static void undo(struct app *app)
{
	op_queue_try(app, (struct op_request){ "undo", .done = op_queue_show_reply });
}

static void redo(struct app *app)
{
	op_queue_try(app, (struct op_request){ "redo", .done = op_queue_show_reply });
}

static const char *why_not_in_conflict(const struct app *app)
{
	if (!app->cards->in_conflict)
		return "the board's file has no git conflict";
	return why_not_idle(app);
}

static void merge_board(struct app *app)
{
	op_queue_start(app, (struct op_request){ "merge", .done = op_queue_show_reply });
}

static const char *why_no_notices(const struct app *app)
{
	if (app->warnings->len || *board_notices(app->board) || app->overview->problem)
		return NULL;
	return "there are no notices";
}

static void show_notices(struct app *app)
{
	g_autoptr(GPtrArray) lines = app_notices(app);

	if (app->overview->problem)
		g_ptr_array_insert(lines, 0, g_strdup(app->overview->problem));
	g_ptr_array_add(lines, NULL);
	g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
	pager_open(app, "Notices", text);
}

static const char *why_not_busy(const struct app *app)
{
	if (op_queue_is_busy(app))
		return NULL;
	return "nothing is running";
}

static guint running_workers(const struct app *app)
{
	if (!app->scheduler)
		return 0;
	return scheduler_running(app->scheduler);
}

static void leave_draw(struct app *app, struct view *view, struct rect line)
{
	(void)app, (void)view;
	draw_text(&line, ROLE_WARNING, "Workers are running. Keep them going in the background?");
}

static void leave(struct app *app, int keep)
{
	app->keep_going = keep;
	app->quitting = true;
}

static const struct keymap leave_keys = {
	"Quitting while workers run",
	ACTIONS({ "keep-going", "k y", "Quit, and go on with the work in the background",
		  .hint = "keep going", .run_with = leave, true },
		{ "stop-and-quit", "s", "Quit; the work goes on when the board is next opened",
		  .hint = "stop until next time", .run_with = leave, false },
		{ "stay", "Esc n Enter C-c", "Do not quit", app_back, "stay" }),
};

static const struct view_ops leave_view = {
	.placement = PLACE_LINE,
	.modal = true,
	.keymaps = KEYMAPS(&leave_keys),
	.draw = leave_draw,
};

/* A worker's thread outlasts the record of its end by a moment. */
static bool has_work_left(const struct app *app)
{
	for (guint i = 0; i < app->overview->plans->len; i++) {
		const struct run *run =
			((const struct plan_summary *)app->overview->plans->pdata[i])->run;
		for (guint place = 0; place < run->jobs->len; place++)
			if (run_job(run, place)->state == STATE_QUEUED ||
			    run_job(run, place)->state == STATE_RUNNING)
				return true;
	}
	return false;
}

static void quit_now(struct app *app, const cJSON *context)
{
	(void)context;
	if (running_workers(app) && has_work_left(app))
		app_push(app, &leave_view);
	else
		app->quitting = true;
}

static void quit(struct app *app)
{
	if (op_queue_is_busy(app))
		confirm_open(app, "Cancel what is running and quit?", quit_now, NULL);
	else
		quit_now(app, NULL);
}

/* Starts the interface again, as another board or a lapse of trust needs. Views close. */
static void reload(struct app *app)
{
	const char *reason = why_not_idle(app);
	g_autoptr(GError) error = NULL;

	if (running_workers(app))
		reason = "changed settings apply by themselves, and another board once no worker "
			 "runs";
	if (reason) {
		app_say(app, TONE_WARNING, "%s", reason);
		return;
	}
	app->next = workspace_open(app->workspace->root, app->workspace->extra_config, &error);
	app->quitting = !error;
	if (error)
		app_say(app, TONE_ERROR, "%s", error->message);
	else
		app_say(app, TONE_INFO, "opened the workspace afresh");
}

static void suspend(struct app *app)
{
	(void)app;
	term_suspend();
}

static void repaint(struct app *app)
{
	(void)app;
	term_repaint();
}

const struct keymap global_keys = {
	"Everywhere",
	ACTIONS({ "cancel", "C-c", "Cancel the slow operations that are running", op_queue_cancel,
		  "cancel", why_not_busy },
		{ "merge-board", "M", "Resolve git's conflict in the board's file", merge_board,
		  "merge", why_not_in_conflict },
		{ "notices", "!", "Show what is wrong in the configuration or the board's file",
		  show_notices, "notices", why_no_notices },
		{ "inbox", "i", "Open the next plan, result or question that needs you", inbox_open,
		  "inbox", why_not_needed },
		{ "plan", "P", "Plan a goal", goal_prompt_open, "plan", why_not_writable },
		{ "next-view", "Tab", "Go to the next view", .hint = "view", .run_with = step_tab,
		  1 },
		{ "previous-view", "S-Tab", "Go to the previous view", .run_with = step_tab, -1 },
		{ "undo", "u", "Take back the latest change, whoever made it", undo, "undo",
		  why_not_writable },
		{ "redo", "Z", "Do again what was last undone", redo, .why_not = why_not_writable },
		{ "command", ":", "Run an action or a command by name", command_prompt_open },
		{ "reload", "C-r", "Open the workspace afresh, as after a change of storePath",
		  reload },
		{ "repaint", "C-l", "Paint the screen again", repaint },
		{ "suspend", "C-z", "Stop, and return to the shell", suspend },
		{ "quit", "q C-c", "Quit, once every change is saved", quit, "quit" },
		{ "help", "? F1", "Show the keys", help_open, "help" }),
};
