#include "tui/streams/pane.h"

#include "base/clock.h"
#include "tui/selection.h"
#include "tui/widgets/log_block.h"
#include "tui/widgets/widgets.h"

#define MAX_LAYOUTS 256
#define SEARCH_SLICE_MS 3

/* A row on the screen: where its block starts in the log, and which of its rows. */
struct log_position {
	off_t at;
	int row;
};

struct block_layout {
	struct log_block block;
	struct richtext *doc;
};

enum search_direction {
	SEARCH_UP = -1,
	SEARCH_NONE,
	SEARCH_DOWN,
};

struct pane {
	char *id, *path;
	struct log_reader *reader;
	off_t size;
	guint beat; /* of log_watch_want(), when the size was read */
	struct rect inside;
	bool scrolled;
	struct log_position top;
	struct block_layout layouts[MAX_LAYOUTS]; /* those that were shown lately */
	guint next_layout;

	char *search_text; /* folded */
	off_t found;	   /* the start of a block, or -1 */
	off_t search;	   /* how far the search has come */
	enum search_direction direction;
};

struct pane *pane_new(const char *id)
{
	struct pane *pane = g_new0(struct pane, 1);

	pane->id = g_strdup(id);
	pane->found = -1;
	return pane;
}

static void forget_layout(struct pane *pane)
{
	for (size_t i = 0; i < MAX_LAYOUTS; i++)
		g_clear_pointer(&pane->layouts[i].doc, richtext_free);
}

void pane_free(struct pane *pane)
{
	if (!pane)
		return;
	forget_layout(pane);
	log_reader_free(pane->reader);
	g_free(pane->id);
	g_free(pane->path);
	g_free(pane->search_text);
	g_free(pane);
}

const char *pane_id(const struct pane *pane)
{
	return pane->id;
}

bool pane_follows(const struct pane *pane)
{
	return !pane->scrolled;
}

static const struct richtext *lay_out(struct pane *pane, const struct log_block *block)
{
	struct block_layout *layout = pane->layouts;

	while (layout < pane->layouts + MAX_LAYOUTS &&
	       !(layout->doc && layout->block.start == block->start))
		layout++;
	if (layout == pane->layouts + MAX_LAYOUTS)
		layout = &pane->layouts[pane->next_layout++ % MAX_LAYOUTS];
	else if (layout->block.end == block->end && layout->block.last == block->last)
		return layout->doc;
	richtext_free(layout->doc);
	const char *highlight = block->start == pane->found ? pane->search_text : NULL;
	layout->block = *block;
	layout->doc = log_block_doc(pane->reader, block, pane->inside.w, highlight);
	return layout->doc;
}

static int height_of(struct pane *pane, const struct log_block *block)
{
	return richtext_height(lay_out(pane, block));
}

static struct log_position move(struct pane *pane, struct log_position position, int rows)
{
	struct log_block block;

	position.row += rows;
	while (position.row < 0 && log_block_before(pane->reader, position.at, &block))
		position = (struct log_position){ block.start,
						  position.row + height_of(pane, &block) };
	while (log_block_at(pane->reader, position.at, &block) &&
	       position.row >= height_of(pane, &block))
		position =
			(struct log_position){ block.end, position.row - height_of(pane, &block) };
	position.row = MAX(position.row, 0);
	return position;
}

static struct log_position tail(struct pane *pane)
{
	return move(pane, (struct log_position){ pane->size }, -pane->inside.h);
}

static void show(struct pane *pane, struct log_position top)
{
	const struct log_position last = tail(pane);

	pane->scrolled = top.at < last.at || (top.at == last.at && top.row < last.row);
	pane->top = last;
	if (pane->scrolled)
		pane->top = top;
}

void pane_scroll(struct pane *pane, int rows)
{
	if (pane->reader)
		show(pane, move(pane, pane->top, rows));
}

static void attach(struct app *app, struct pane *pane, const struct plan_summary *plan)
{
	const struct job *job = run_find(plan->run, pane->id);
	g_autofree char *path = journal_log_path(app->workspace, plan->run->name,
						 job ? job_files_id(job) : pane->id);
	const guint beat = log_watch_want(app, path);

	if (text_is(path, pane->path) && beat == pane->beat)
		return;
	pane->beat = beat;
	if (!text_is(path, pane->path)) {
		forget_layout(pane);
		log_reader_free(pane->reader);
		pane->reader = log_reader_new(path);
		pane->scrolled = false;
		text_take(&pane->path, g_steal_pointer(&path));
	}
	pane->size = log_reader_update(pane->reader);
}

static void draw_rows(struct pane *pane)
{
	struct rect space = pane->inside;
	struct log_block block;

	if (!pane->scrolled)
		pane->top = tail(pane);
	for (struct log_position position = pane->top;
	     space.h && log_block_at(pane->reader, position.at, &block);
	     position = (struct log_position){ block.end })
		richtext_draw(lay_out(pane, &block),
			      rect_take_top(&space, height_of(pane, &block) - position.row),
			      position.row);
}

/* A job that simply runs, and a chat that has answered or not begun, need no word about their
 * state. */
static bool has_notable_state(const struct app *app, const struct job *job)
{
	if (job->state == STATE_RUNNING)
		return job->question || job->stopping || overview_live(app->overview, job)->reason;
	if (job->kind == JOB_CHAT && job->state == STATE_STOPPED && !job->attempts)
		return false;
	return job->kind != JOB_CHAT || job->state != STATE_PASSED;
}

static void draw_percentage(struct rect *line, const char *label, off_t offset, off_t size)
{
	g_autofree char *text =
		g_strdup_printf(" %s %d%% ", label, (int)(offset * 100 / MAX(size, 1)));

	draw_right(line, ROLE_WARNING, text);
}

static void draw_foot(const struct app *app, const struct pane *pane,
		      const struct selection *selection, struct rect line)
{
	const struct job *job = selection->job;
	g_autofree char *state = job_describe(app, selection->plan, job);

	if (pane->direction != SEARCH_NONE)
		draw_percentage(&line, "searching", pane->search, pane->size);
	else if (pane->scrolled)
		draw_percentage(&line, glyph(GLYPH_UP), pane->top.at, pane->size);
	if (has_notable_state(app, job))
		draw_format(&line, job_role(job), " %s ", state);
}

/* Any hook makes the screen be drawn again, which moves the age in the title. */
static void redraw_age(struct app *app, struct view *view)
{
	(void)app, (void)view;
}

void pane_draw(struct app *app, struct pane *pane, struct rect rect, enum box box)
{
	const struct selection selection = selection_named(app, pane->id);
	const struct rect inside = rect_inset(draw_panel(rect, box, NULL), 1, 0);
	struct rect edges = rect_inset(rect, 1, 0);

	if (inside.w != pane->inside.w) {
		forget_layout(pane);
		pane->top.row = 0;
	}
	pane->inside = inside;
	if (selection.job) {
		attach(app, pane, selection.plan);
		draw_rows(pane);
		pane_draw_title(app, selection.job, rect_take_top(&edges, 1), box);
		draw_foot(app, pane, &selection, rect_take_bottom(&edges, 1));
	}
	if (!selection.job || !pane->size)
		draw_format(&(struct rect){ inside.x, inside.y, inside.w, inside.h }, ROLE_FAINT,
			    "%s has said nothing yet.", pane->id);
	if (selection.job && selection.job->state == STATE_RUNNING)
		app_after(app, NULL, 1000, redraw_age);
}

static struct pane *focused_pane(const struct app *app)
{
	const struct view *view = app_focus(app);

	/* A late reply may have opened over the view while its prompt was up. */
	if (view->ops->selection != log_view_subject)
		return NULL;
	return ((const struct log_view_base *)view)->pane;
}

const char *log_view_subject(const struct view *view)
{
	const struct pane *pane = ((const struct log_view_base *)view)->pane;

	return pane ? pane->id : NULL;
}

static bool wheel(struct app *app, const struct mouse_target *target, const struct input *input)
{
	(void)app;
	pane_scroll(((struct log_view_base *)target->view)->pane, input->turn * WHEEL_LINES);
	return true;
}

void log_view_draw(struct app *app, struct view *view, struct rect rect)
{
	pane_draw(app, ((struct log_view_base *)view)->pane, rect,
		  view->field ? BOX_LIGHT : app_box(app, view));
	frame_add_target(app, (struct mouse_target){ rect, wheel, view });
}

void log_view_close(struct app *app, struct view *view)
{
	(void)app;
	pane_free(((struct log_view_base *)view)->pane);
}

static bool focus_has_log(const struct app *app)
{
	const struct pane *pane = focused_pane(app);

	return pane && pane->reader;
}

static const char *why_not_streaming(const struct app *app)
{
	if (focus_has_log(app))
		return NULL;
	return "there is no stream here";
}

static void scroll_rows(struct app *app, int rows)
{
	pane_scroll(focused_pane(app), rows);
}

void log_view_scroll_pages(struct app *app, int pages)
{
	scroll_rows(app, pages * MAX(focused_pane(app)->inside.h - 1, 1));
}

static void go_to_start(struct app *app)
{
	show(focused_pane(app), (struct log_position){ 0 });
}

static const char *why_not_scrolled(const struct app *app)
{
	const struct pane *pane = focused_pane(app);

	return offered_if(pane && (pane->scrolled || pane->direction || pane->found >= 0));
}

void pane_stop_search(struct pane *pane)
{
	pane->direction = SEARCH_NONE;
}

void pane_follow(struct pane *pane)
{
	pane->scrolled = false;
	pane->direction = SEARCH_NONE;
	pane->found = -1;
	forget_layout(pane);
}

static void follow(struct app *app)
{
	pane_follow(focused_pane(app));
}

static bool matches(const struct pane *pane, const struct log_block *block)
{
	g_autofree char *text = log_block_text(pane->reader, block);
	g_autofree char *folded = text_fold(text);

	return strstr(folded, pane->search_text) != NULL;
}

/* Reads the next block in the search's direction, and moves the search past it. */
static bool step_search(struct pane *pane, struct log_block *block)
{
	if (pane->direction == SEARCH_UP) {
		if (!log_block_before(pane->reader, pane->search, block))
			return false;
		pane->search = block->start;
		return true;
	}
	if (!log_block_at(pane->reader, pane->search, block))
		return false;
	pane->search = block->end;
	return true;
}

/* The search runs in short slices, so that keys still work however long the log is. */
static void continue_search(struct app *app, struct view *view)
{
	struct pane *pane = ((struct log_view_base *)view)->pane;
	const gint64 deadline = clock_ticks() + SEARCH_SLICE_MS;
	struct log_block block;

	while (pane && pane->direction && clock_ticks() < deadline) {
		if (!step_search(pane, &block)) {
			app_say(app, TONE_WARNING, "'%s' is not %s here", pane->search_text,
				pane->direction == SEARCH_UP ? "above" : "below");
			pane->direction = SEARCH_NONE;
			return;
		}
		if (!matches(pane, &block))
			continue;
		pane->direction = SEARCH_NONE;
		pane->found = block.start;
		forget_layout(pane);
		show(pane, move(pane, (struct log_position){ block.start }, -pane->inside.h / 3));
	}
	if (pane && pane->direction)
		app_after(app, view, 0, continue_search);
}

static void find_next(struct app *app, int direction)
{
	struct pane *pane = focused_pane(app);
	struct log_block block;

	pane->direction = direction;
	if (pane->found >= 0 && log_block_at(pane->reader, pane->found, &block))
		pane->search = direction == SEARCH_UP ? block.start : block.end;
	else if (direction == SEARCH_UP)
		pane->search = pane->size;
	else
		pane->search = pane->top.at;
	continue_search(app, app_focus(app));
}

static bool find(struct app *app, const char *text, const cJSON *context)
{
	(void)context;
	if (!focus_has_log(app))
		return true;
	text_take(&focused_pane(app)->search_text, text_fold(text));
	focused_pane(app)->found = -1;
	find_next(app, SEARCH_UP);
	return true;
}

static void ask_find(struct app *app)
{
	prompt_open(app, &(struct question){ "/", .example = "text to find, from the end upward",
					     .answered = find });
}

static const char *why_no_search(const struct app *app)
{
	const struct pane *pane = focused_pane(app);

	if (!pane || !pane->search_text)
		return "nothing was searched for yet";
	return NULL;
}

const struct keymap pane_keys = {
	"A stream",
	ACTIONS({ "last", "G End", "Follow the end again", follow, "follow", why_not_scrolled },
		{ "up", "Up k", "Scroll back", .hint = "scroll", why_not_streaming, scroll_rows,
		  -1 },
		{ "down", "Down j", "Scroll on", .hint = "scroll", why_not_streaming, scroll_rows,
		  1 },
		{ "page-up", "PgUp C-b", "Scroll back a page", .why_not = why_not_streaming,
		  log_view_scroll_pages, -1 },
		{ "page-down", "PgDn C-f", "Scroll on a page", .why_not = why_not_streaming,
		  log_view_scroll_pages, 1 },
		{ "first", "Home g", "Go to the start", go_to_start, .why_not = why_not_streaming },
		{ "search", "/", "Find text, from the end upward", ask_find, "find",
		  why_not_streaming },
		{ "find-next", "n", "Find it further up", .hint = "again", why_no_search, find_next,
		  SEARCH_UP },
		{ "find-previous", "N", "Find it further down", .hint = "again", why_no_search,
		  find_next, SEARCH_DOWN }),
};
