#include "tui/streams/pane.h"

#include "base/clock.h"
#include "tui/selection.h"
#include "tui/widgets/log_block.h"
#include "tui/widgets/widgets.h"

#define MAX_LAID 256
#define SEARCH_SLICE_MS 3

/* A row on the screen: where its block starts in the log, and which of its rows. */
struct spot {
	off_t at;
	int row;
};

struct laid {
	struct log_block block;
	struct richtext *doc;
};

struct pane {
	char *id, *path;
	struct log_reader *reader;
	off_t size;
	guint beat; /* of the pulse, when that was read */
	struct rect inside;
	bool scrolled;
	struct spot top;
	struct laid laid[MAX_LAID]; /* those that were shown lately */
	guint next_laid;

	char *sought; /* folded */
	off_t found;  /* the start of a block, or -1 */
	off_t search; /* how far the search has come */
	int heading;  /* -1 or 1 while it goes on */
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
	for (size_t i = 0; i < MAX_LAID; i++)
		g_clear_pointer(&pane->laid[i].doc, richtext_free);
}

void pane_free(struct pane *pane)
{
	if (!pane)
		return;
	forget_layout(pane);
	log_reader_free(pane->reader);
	g_free(pane->id);
	g_free(pane->path);
	g_free(pane->sought);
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
	struct laid *laid = pane->laid;

	while (laid < pane->laid + MAX_LAID && !(laid->doc && laid->block.start == block->start))
		laid++;
	if (laid == pane->laid + MAX_LAID)
		laid = &pane->laid[pane->next_laid++ % MAX_LAID];
	else if (laid->block.end == block->end && laid->block.last == block->last)
		return laid->doc;
	richtext_free(laid->doc);
	*laid = (struct laid){ *block,
			       log_block_doc(pane->reader, block, pane->inside.w,
					     block->start == pane->found ? pane->sought : NULL) };
	return laid->doc;
}

static int height_of(struct pane *pane, const struct log_block *block)
{
	return richtext_height(lay_out(pane, block));
}

static struct spot move(struct pane *pane, struct spot spot, int rows)
{
	struct log_block block;

	spot.row += rows;
	while (spot.row < 0 && log_block_before(pane->reader, spot.at, &block))
		spot = (struct spot){ block.start, spot.row + height_of(pane, &block) };
	while (log_block_at(pane->reader, spot.at, &block) && spot.row >= height_of(pane, &block))
		spot = (struct spot){ block.end, spot.row - height_of(pane, &block) };
	spot.row = MAX(spot.row, 0);
	return spot;
}

static struct spot tail(struct pane *pane)
{
	return move(pane, (struct spot){ pane->size }, -pane->inside.h);
}

static void show(struct pane *pane, struct spot top)
{
	const struct spot last = tail(pane);

	pane->scrolled = top.at < last.at || (top.at == last.at && top.row < last.row);
	pane->top = pane->scrolled ? top : last;
}

void pane_scroll(struct pane *pane, int rows)
{
	if (pane->reader)
		show(pane, move(pane, pane->top, rows));
}

static void attach(struct app *app, struct pane *pane, const struct plan_summary *plan)
{
	g_autofree char *path = journal_log_path(app->workspace, plan->run->name, pane->id);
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
	for (struct spot spot = pane->top; space.h && log_block_at(pane->reader, spot.at, &block);
	     spot = (struct spot){ block.end })
		richtext_draw(lay_out(pane, &block),
			      rect_take_top(&space, height_of(pane, &block) - spot.row), spot.row);
}

static void draw_foot(const struct app *app, const struct pane *pane,
		      const struct selection *selection, struct rect line)
{
	const struct job *job = selection->job;
	const off_t place = pane->heading ? pane->search : pane->top.at;
	g_autofree char *state = job_describe(app, selection->plan, job);
	g_autofree char *where =
		g_strdup_printf(" %s %d%% ", pane->heading ? "searching" : glyph(GLYPH_UP),
				(int)(place * 100 / MAX(pane->size, 1)));

	if (pane->scrolled || pane->heading)
		draw_right(&line, ROLE_WARNING, where);
	if (job->state == STATE_RUNNING
		    ? job->question || job->stopping ||
			      json_has(overview_live(app->overview, job), "reason")
		    : job->kind != JOB_CHAT || job->state != STATE_PASSED)
		draw_format(&line, job_role(job), " %s ", state);
}

static void age(struct app *app, struct view *view)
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
		app_after(app, NULL, 1000, age);
}

static struct pane *focused_pane(const struct app *app)
{
	const struct view *view = app_focus(app);

	/* A late reply may have opened over the view while its prompt was up. */
	return view->ops->selection == log_view_subject ? ((const struct log_view_base *)view)->pane
							: NULL;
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

static const char *why_not_streaming(const struct app *app)
{
	return focused_pane(app) && focused_pane(app)->reader ? NULL : "there is no stream here";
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
	show(focused_pane(app), (struct spot){ 0 });
}

static const char *why_not_away(const struct app *app)
{
	const struct pane *pane = focused_pane(app);

	return pane && (pane->scrolled || pane->heading || pane->found >= 0) ? NULL : "";
}

void pane_stop_search(struct pane *pane)
{
	pane->heading = 0;
}

void pane_follow(struct pane *pane)
{
	pane->scrolled = false;
	pane->heading = 0;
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

	return strstr(folded, pane->sought) != NULL;
}

/* In slices, so that keys stay alive however long the log is. */
static void search_on(struct app *app, struct view *view)
{
	struct pane *pane = ((struct log_view_base *)view)->pane;
	const gint64 deadline = clock_ticks() + SEARCH_SLICE_MS;
	struct log_block block;

	while (pane && pane->heading && clock_ticks() < deadline) {
		if (!(pane->heading < 0 ? log_block_before : log_block_at)(pane->reader,
									   pane->search, &block)) {
			app_say(app, TONE_WARNING, "'%s' is not %s here", pane->sought,
				pane->heading < 0 ? "above" : "below");
			pane->heading = 0;
			return;
		}
		pane->search = pane->heading < 0 ? block.start : block.end;
		if (!matches(pane, &block))
			continue;
		pane->heading = 0;
		pane->found = block.start;
		forget_layout(pane);
		show(pane, move(pane, (struct spot){ block.start }, -pane->inside.h / 3));
	}
	if (pane && pane->heading)
		app_after(app, view, 0, search_on);
}

static void find_next(struct app *app, int heading)
{
	struct pane *pane = focused_pane(app);
	struct log_block block;

	pane->heading = heading;
	if (pane->found >= 0 && log_block_at(pane->reader, pane->found, &block))
		pane->search = heading < 0 ? block.start : block.end;
	else
		pane->search = heading < 0 ? pane->size : pane->top.at;
	search_on(app, app_focus(app));
}

static bool find(struct app *app, const char *text, const cJSON *context)
{
	(void)context;
	if (why_not_streaming(app))
		return true;
	text_take(&focused_pane(app)->sought, text_fold(text));
	focused_pane(app)->found = -1;
	find_next(app, -1);
	return true;
}

static void ask_find(struct app *app)
{
	prompt_open(app, &(struct question){ "/", .example = "text to find, from the end upward",
					     .answered = find });
}

static const char *why_not_sought(const struct app *app)
{
	return focused_pane(app) && focused_pane(app)->sought ? NULL
							      : "nothing was searched for yet";
}

const struct keymap pane_keys = {
	"A stream",
	ACTIONS({ "last", "G End", "Follow the end again", follow, "follow", why_not_away },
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
		{ "find-next", "n", "Find it further up", .hint = "again", why_not_sought,
		  find_next, -1 },
		{ "find-previous", "N", "Find it further down", .hint = "again", why_not_sought,
		  find_next, 1 }),
};
