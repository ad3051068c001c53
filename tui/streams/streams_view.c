/* A pane for each worker that runs, and for the last that ended; and the log of any one. */
#include "tui/views.h"

#include "base/clock.h"
#include "base/text_array.h"
#include "plan/parallel/tries.h"
#include "plan/stack/stack.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/streams/pane.h"
#include "tui/widgets/widgets.h"

#define MIN_PANE_WIDTH 36
#define WIDE_PANE 50
#define MIN_PANE_HEIGHT 5
#define MAX_QUEUED 8 /* that are looked at; more cannot show */

struct streams {
	struct log_view_base log_base;
	GPtrArray *panes;
	bool zoomed;
	gint64 cleared; /* what ended before this is not shown */
};

static struct streams *streams_of(const struct app *app)
{
	return (struct streams *)app_find(app, &streams_view);
}

static gint64 last_seen(const struct job *job)
{
	if (job->state == STATE_RUNNING)
		return G_MAXINT64;
	return MAX(job->started_at, job_result_time(job));
}

static bool deserves_pane(const struct app *app, const struct streams *streams,
			  const struct run *run, const struct job *job)
{
	if (job->kind == JOB_CHAT || !job->attempts || !tries_is_own_work(run, job))
		return false;
	const bool has_planned =
		job->kind == JOB_PLANNER && job->state == STATE_PASSED && !planner_answer(job);
	if (has_planned && !run->counts[STATE_DRAFT])
		return false;
	if (last_seen(job) <= streams->cleared)
		return false;
	return state_needs_person(job->state) || last_seen(job) > app->session.since;
}

static int by_recency(const void *left, const void *right)
{
	const gint64 left_time = last_seen(*(const struct job *const *)left);
	const gint64 right_time = last_seen(*(const struct job *const *)right);

	if (left_time == right_time)
		return 0;
	return left_time > right_time ? -1 : 1;
}

/* The ids of all that run, and of as many that ended as leave the panes a useful size. */
static GPtrArray *wanted_ids(const struct app *app, const struct streams *streams)
{
	const guint room = streams->log_base.view.rect.w >= 3 * WIDE_PANE ? 6 : 4;
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	GPtrArray *ids = g_ptr_array_new();

	for (guint p = 0; p < app->overview->plans->len; p++) {
		const struct run *run =
			((struct plan_summary *)app->overview->plans->pdata[p])->run;
		for (guint i = 0; i < run->jobs->len; i++)
			if (deserves_pane(app, streams, run, run_job(run, i)))
				g_ptr_array_add(jobs, run_job(run, i));
	}
	g_ptr_array_sort(jobs, by_recency);
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (i < room || job->state == STATE_RUNNING)
			g_ptr_array_add(ids, (char *)job->id);
	}
	return ids;
}

static guint focus_place(const struct streams *streams)
{
	guint place = 0;

	g_ptr_array_find(streams->panes, streams->log_base.pane, &place);
	return place;
}

/* Panes keep their places. A new pane replaces one that closes, and a pane that is being read stays
 * open. */
static void streams_changed(struct app *app, struct view *view)
{
	struct streams *streams = (struct streams *)view;
	g_autoptr(GPtrArray) ids = wanted_ids(app, streams);
	g_autoptr(GPtrArray) gone = g_ptr_array_new();
	guint place;

	if (!streams->panes)
		streams->panes = g_ptr_array_new();
	const guint focus = focus_place(streams);
	for (guint i = 0; i < streams->panes->len; i++) {
		struct pane *pane = streams->panes->pdata[i];
		if (g_ptr_array_find_with_equal_func(ids, pane_id(pane), g_str_equal, &place))
			g_ptr_array_remove_index(ids, place);
		else if (i != focus || (pane_follows(pane) && !streams->zoomed))
			g_ptr_array_add(gone, pane);
	}
	text_array_sort(ids);
	for (guint i = 0; i < MAX(ids->len, gone->len); i++) {
		place = streams->panes->len;
		if (i < gone->len && g_ptr_array_find(streams->panes, gone->pdata[i], &place)) {
			if (gone->pdata[i] == streams->log_base.pane)
				streams->log_base.pane = NULL;
			pane_free(g_ptr_array_remove_index(streams->panes, place));
		}
		if (i < ids->len)
			g_ptr_array_insert(streams->panes, (int)place, pane_new(ids->pdata[i]));
	}
	if (!streams->log_base.pane && streams->panes->len)
		streams->log_base.pane = streams->panes->pdata[MIN(focus, streams->panes->len - 1)];
}

static void streams_close(struct app *app, struct view *view)
{
	GPtrArray *panes = ((struct streams *)view)->panes;

	(void)app;
	for (guint i = 0; i < panes->len; i++)
		pane_free(panes->pdata[i]);
	g_ptr_array_unref(panes);
}

static void focus_pane(struct streams *streams, struct pane *pane)
{
	pane_stop_search(streams->log_base.pane);
	streams->log_base.pane = pane;
}

static bool pane_mouse(struct app *app, const struct mouse_target *target,
		       const struct input *input)
{
	struct streams *streams = streams_of(app);
	struct pane *pane = streams->panes->pdata[target->index];

	pane_scroll(pane, input->turn * WHEEL_LINES);
	if (input->kind == INPUT_PRESS) {
		streams->zoomed = pane == streams->log_base.pane && !streams->zoomed;
		focus_pane(streams, pane);
	}
	return true;
}

static int panes_across(const struct streams *streams, int width)
{
	if (streams->zoomed)
		return 1;
	if (streams->panes->len > 4 && width >= 3 * WIDE_PANE)
		return width / WIDE_PANE;
	return CLAMP(width / MIN_PANE_WIDTH, 1, 2);
}

static int panes_down(const struct streams *streams, int height)
{
	if (streams->zoomed)
		return 1;
	return MAX(height / MIN_PANE_HEIGHT, 1);
}

/* Draws the page of panes that has the focus, and returns how many that is. */
static int draw_panes(struct app *app, struct streams *streams, struct rect rect)
{
	const int all = (int)streams->panes->len;
	const int across = panes_across(streams, rect.w);
	const int page = across * panes_down(streams, rect.h);
	const int first = (int)focus_place(streams) / page * page;
	const int count = MIN(page, all - first);

	for (int done = 0, rows = (count + across - 1) / across; rows; rows--) {
		struct rect row = rect_take_top(&rect, rect.h / rows);
		for (int left = MIN(across, count - done); left; left--, done++) {
			struct pane *pane = streams->panes->pdata[first + done];
			const struct rect cell = rect_take_left(&row, row.w / left);
			pane_draw(app, pane, cell,
				  pane == streams->log_base.pane ? BOX_HEAVY : BOX_LIGHT);
			frame_add_target(app, (struct mouse_target){ cell, pane_mouse,
								     .index = first + done });
		}
	}
	return count;
}

/* Says why queued tasks wait, giving a shared reason once. If none waits, says how the plan stands.
 */
static char *describe_queue(const struct app *app, const struct streams *streams)
{
	const struct plan_summary *focused =
		selection_named(app, log_view_subject(&streams->log_base.view)).plan;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *before = NULL;
	guint named = 0, queued = 0;

	for (guint p = 0; p < app->overview->plans->len; p++) {
		const struct plan_summary *plan = app->overview->plans->pdata[p];
		queued += plan->run->counts[STATE_QUEUED];
		for (guint i = 0; i < plan->run->jobs->len && named < MAX_QUEUED; i++) {
			const struct job *job = run_job(plan->run, i);
			if (job->state != STATE_QUEUED || job_is_trying(job))
				continue;
			g_autofree char *why = job_describe(app, plan, job);
			if (!text_is(why, before) || stack_blocker(plan->run, job))
				g_string_append_printf(
					text, "%s %s %s ",
					named ? glyph(GLYPH_DOT) : "queued:", job->id, why);
			text_take(&before, g_steal_pointer(&why));
			named++;
		}
	}
	if (!named && focused && !run_is_chat(focused->run))
		return plan_describe(focused);
	if (queued > 2)
		return g_strdup_printf("%u %s", queued, text->str);
	return g_strchomp(text_steal(&text));
}

static void streams_draw(struct app *app, struct view *view, struct rect rect)
{
	struct streams *streams = (struct streams *)view;
	g_autofree char *queue = describe_queue(app, streams);
	struct rect line = rect_inset(rect_take_bottom(&rect, 1), 1, 0);

	if (!streams->panes->len) {
		g_autofree char *plan = keys_label(app, "plan");
		g_autofree char *dispatch = keys_label(app, "dispatch");
		richtext_draw_notice(rect, "No worker is running.",
				     "%s plans a goal, and %s gives a card to a worker.", plan,
				     dispatch);
	} else if (draw_panes(app, streams, rect) < (int)streams->panes->len) {
		g_autofree char *place = g_strdup_printf(" pane %u of %u", focus_place(streams) + 1,
							 streams->panes->len);
		draw_right(&line, ROLE_FOCUS, place);
	}
	draw_text(&line, ROLE_FAINT, queue);
}

static const char *why_not_several(const struct app *app)
{
	return offered_if(streams_of(app)->panes->len > 1);
}

static void step_pane(struct app *app, int step)
{
	struct streams *streams = streams_of(app);
	const int count = (int)streams->panes->len;

	focus_pane(streams,
		   streams->panes->pdata[((int)focus_place(streams) + step + count) % count]);
}

static const char *why_not_zoomed(const struct app *app)
{
	return offered_if(streams_of(app)->zoomed);
}

static const char *why_not_zoomable(const struct app *app)
{
	return offered_if(streams_of(app)->zoomed || streams_of(app)->panes->len > 1);
}

static void zoom(struct app *app)
{
	streams_of(app)->zoomed = !streams_of(app)->zoomed;
}

static void clear(struct app *app)
{
	struct streams *streams = streams_of(app);

	streams->cleared = clock_now();
	streams->zoomed = false;
	streams_changed(app, &streams->log_base.view);
}

static void show_board(struct app *app)
{
	app_show_tab(app, &board_view);
}

static const struct keymap streams_keys = {
	"Streams",
	ACTIONS({ "back", "Esc", "Show all the panes again", zoom, "all panes", why_not_zoomed },
		{ "back", "Esc", "Go to the board", show_board, "board" },
		{ "left", "Left h", "Go to the pane before", .hint = "pane", why_not_several,
		  step_pane, -1 },
		{ "right", "Right l", "Go to the next pane", .hint = "pane", why_not_several,
		  step_pane, 1 },
		{ "zoom", "Enter z", "Give the pane the whole screen, or take that back", zoom,
		  "zoom", why_not_zoomable },
		{ "clear-panes", "c", "Close the panes of workers that have ended", clear }),
};

const struct view_ops streams_view = {
	.title = "Streams",
	.size = sizeof(struct streams),
	.keymaps = KEYMAPS(&streams_keys, &pane_keys, &job_keys),
	.draw = streams_draw,
	.changed = streams_changed,
	.close = streams_close,
	.selection = log_view_subject,
};

void log_view_open(struct app *app, const char *id)
{
	struct pane *pane = pane_new(id);

	app_close(app, app_find(app, &log_view));
	((struct log_view_base *)app_push(app, &log_view))->pane = pane;
}

static const struct keymap log_keys = {
	"Log",
	ACTIONS({ "back", "Esc q", "Close", app_back, "close" }),
};

const struct view_ops log_view = {
	.title = "Log",
	.size = sizeof(struct log_view_base),
	.keymaps = KEYMAPS(&log_keys, &pane_keys, &job_keys),
	.draw = log_view_draw,
	.close = log_view_close,
	.selection = log_view_subject,
};
