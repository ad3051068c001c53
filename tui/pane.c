#include "tui/pane.h"

#include "base/clock.h"
#include "tui/subject.h"
#include "tui/widgets.h"
#include "worker/stream.h"

#define LAID_LINES 256
#define SEARCH_SLICE_MS 3

/* A row on the screen: where its line starts in the stream, and which of that line's rows. */
struct spot {
	off_t at;
	int row;
};

struct laid {
	off_t start, end;
	struct doc *doc;
};

struct pane {
	char *id, *path;
	struct stream_reader *reader;
	off_t size;
	guint beat; /* of the pulse, when that was read */
	struct rect inside;
	bool scrolled;
	struct spot top;
	struct laid laid[LAID_LINES]; /* lines that were wrapped lately */
	guint next_laid;

	char *sought; /* folded */
	off_t found;  /* the start of a line, or -1 */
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
	for (size_t i = 0; i < LAID_LINES; i++)
		g_clear_pointer(&pane->laid[i].doc, doc_free);
}

void pane_free(struct pane *pane)
{
	if (!pane)
		return;
	forget_layout(pane);
	stream_reader_free(pane->reader);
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

static char *clean_text(const struct stream_line *line)
{
	g_autoptr(GString) text = g_string_sized_new(line->text.len);

	text_append_clean(text, line->text.start,
			  line->open ? text_whole(line->text.start, line->text.len)
				     : line->text.len,
			  TEXT_BLOCK);
	return text_steal(&text);
}

static struct doc *wrap(const struct stream_line *line, int width, bool found)
{
	static const struct look {
		enum stream_kind kind;
		enum role role;
		enum glyph lead;
	} looks[] = {
		{ STREAM_OUTPUT, ROLE_TEXT, GLYPH_NONE },
		{ STREAM_TEXT, ROLE_TEXT, GLYPH_NONE },
		{ STREAM_REASONING, ROLE_REASONING, GLYPH_NONE },
		{ STREAM_CALL, ROLE_ACTIVE, GLYPH_POINTER },
		{ STREAM_COMMAND, ROLE_ACTIVE, GLYPH_SHELL },
		{ STREAM_NOTE, ROLE_MARKED, GLYPH_RIGHT },
		{ STREAM_NOTICE, ROLE_FAINT, GLYPH_DOT },
		{ STREAM_ERROR, ROLE_ERROR, GLYPH_ALERT },
	};
	const struct look *look = looks + COUNT(looks) - 1;
	g_autofree char *text = clean_text(line);
	struct doc *doc = doc_new(width);

	while (look > looks && look->kind != line->kind)
		look--;
	/* A report or a plan has its sheet, so here it takes one row unless it was searched for. */
	if (!found && line->kind == STREAM_TEXT && g_str_has_prefix(text, "<orchestra-") &&
	    strstr(text, "</orchestra-")) {
		doc_add_verbatim(doc, ROLE_FAINT, text);
		doc_limit(doc, 1);
		return doc;
	}
	const enum role role = found ? ROLE_SELECTED : look->role;
	if (look->lead != GLYPH_NONE && !line->continues)
		doc_format(doc, role, "%s ", glyph(look->lead));
	if (look->lead != GLYPH_NONE)
		g_string_assign(doc->margin, "  ");
	/* Output and indented text are laid out by their spaces. */
	if (look == looks || !*text || g_ascii_isspace(*text))
		doc_add_verbatim(doc, role, text_or(text, " "));
	else
		doc_add(doc, role, text);
	return doc;
}

static const struct doc *lay_out(struct pane *pane, const struct stream_line *line)
{
	struct laid *laid = pane->laid;

	while (laid < pane->laid + LAID_LINES && !(laid->doc && laid->start == line->start))
		laid++;
	if (laid == pane->laid + LAID_LINES)
		laid = &pane->laid[pane->next_laid++ % LAID_LINES];
	else if (laid->end == line->end)
		return laid->doc;
	doc_free(laid->doc);
	*laid = (struct laid){ line->start, line->end,
			       wrap(line, pane->inside.w, line->start == pane->found) };
	return laid->doc;
}

static int height_of(struct pane *pane, const struct stream_line *line)
{
	return MAX(doc_height(lay_out(pane, line)), 1);
}

static struct spot move(struct pane *pane, struct spot spot, int rows)
{
	struct stream_line line;

	spot.row += rows;
	while (spot.row < 0 && stream_line_before(pane->reader, spot.at, &line))
		spot = (struct spot){ line.start, spot.row + height_of(pane, &line) };
	while (stream_line_at(pane->reader, spot.at, &line) && spot.row >= height_of(pane, &line))
		spot = (struct spot){ line.end, spot.row - height_of(pane, &line) };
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

static void attach(struct app *app, struct pane *pane, const struct plan_view *plan)
{
	g_autofree char *path = journal_stream_path(app->workspace, plan->run->name, pane->id);
	const guint beat = pulse_want(app, path);

	if (text_is(path, pane->path) && beat == pane->beat)
		return;
	pane->beat = beat;
	if (!text_is(path, pane->path)) {
		forget_layout(pane);
		stream_reader_free(pane->reader);
		pane->reader = stream_reader_new(path);
		pane->scrolled = false;
		text_take(&pane->path, g_steal_pointer(&path));
	}
	pane->size = stream_reader_update(pane->reader);
}

static void draw_rows(struct pane *pane)
{
	struct rect space = pane->inside;
	struct stream_line line;

	if (!pane->scrolled)
		pane->top = tail(pane);
	for (struct spot spot = pane->top; space.h && stream_line_at(pane->reader, spot.at, &line);
	     spot = (struct spot){ line.end })
		doc_draw(lay_out(pane, &line),
			 rect_take_top(&space, height_of(pane, &line) - spot.row), spot.row);
}

static void draw_foot(const struct app *app, const struct pane *pane, const struct subject *subject,
		      struct rect line)
{
	const struct job *job = subject->job;
	const off_t place = pane->heading ? pane->search : pane->top.at;
	g_autofree char *state = job_describe(app, subject->plan, job);
	g_autofree char *where =
		g_strdup_printf(" %s %d%% ", pane->heading ? "searching" : glyph(GLYPH_UP),
				(int)(place * 100 / MAX(pane->size, 1)));

	if (pane->scrolled || pane->heading)
		draw_right(&line, ROLE_WARNING, where);
	if (job->state == STATE_RUNNING
		    ? job->question || job->stopping ||
			      json_has(overview_live(app->overview, job), "reason")
		    : job->duty != DUTY_CHAT || job->state != STATE_PASSED)
		draw_format(&line, job_role(job), " %s ", state);
}

static void age(struct app *app, struct view *view)
{
	(void)app, (void)view;
}

void pane_draw(struct app *app, struct pane *pane, struct rect rect, enum box box)
{
	const struct subject subject = subject_named(app, pane->id);
	const struct rect inside = rect_inset(
		draw_box(rect, box, box == BOX_HEAVY ? ROLE_FOCUS : ROLE_BORDER, NULL), 1, 0);
	struct rect edges = rect_inset(rect, 1, 0);

	if (inside.w != pane->inside.w) {
		forget_layout(pane);
		pane->top.row = 0;
	}
	pane->inside = inside;
	if (subject.job) {
		attach(app, pane, subject.plan);
		draw_rows(pane);
		pane_draw_title(app, subject.job, rect_take_top(&edges, 1), box);
		draw_foot(app, pane, &subject, rect_take_bottom(&edges, 1));
	}
	if (!subject.job || !pane->size)
		draw_format(&(struct rect){ inside.x, inside.y, inside.w, inside.h }, ROLE_FAINT,
			    "%s has said nothing yet.", pane->id);
	if (subject.job && subject.job->state == STATE_RUNNING)
		app_after(app, NULL, 1000, age);
}

static struct pane *focused_pane(const struct app *app)
{
	const struct view *view = app_focus(app);

	/* A late reply may have opened over the view while its prompt was up. */
	return view->ops->subject == watcher_subject ? ((const struct watcher *)view)->pane : NULL;
}

const char *watcher_subject(const struct view *view)
{
	const struct pane *pane = ((const struct watcher *)view)->pane;

	return pane ? pane->id : NULL;
}

static bool wheel(struct app *app, const struct target *target, const struct input *input)
{
	(void)app;
	pane_scroll(((struct watcher *)target->view)->pane, input->turn * WHEEL_LINES);
	return true;
}

void watcher_draw(struct app *app, struct view *view, struct rect rect)
{
	pane_draw(app, ((struct watcher *)view)->pane, rect, view->field ? BOX_LIGHT : BOX_HEAVY);
	frame_add_target(app, (struct target){ rect, wheel, view });
}

void watcher_close(struct app *app, struct view *view)
{
	(void)app;
	pane_free(((struct watcher *)view)->pane);
}

static const char *unless_streaming(const struct app *app)
{
	return focused_pane(app) && focused_pane(app)->reader ? NULL : "there is no stream here";
}

static void scroll_rows(struct app *app, int rows)
{
	pane_scroll(focused_pane(app), rows);
}

static void scroll_pages(struct app *app, int pages)
{
	scroll_rows(app, pages * MAX(focused_pane(app)->inside.h - 1, 1));
}

static void go_to_start(struct app *app)
{
	show(focused_pane(app), (struct spot){ 0 });
}

static const char *unless_away(const struct app *app)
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

static bool matches(const struct pane *pane, const struct stream_line *line)
{
	g_autofree char *text = clean_text(line);
	g_autofree char *folded = text_fold(text);

	return strstr(folded, pane->sought) != NULL;
}

/* In slices, so that keys stay alive however long the stream is. */
static void search_on(struct app *app, struct view *view)
{
	struct pane *pane = ((struct watcher *)view)->pane;
	const gint64 deadline = clock_ticks() + SEARCH_SLICE_MS;
	struct stream_line line;

	while (pane && pane->heading && clock_ticks() < deadline) {
		if (!(pane->heading < 0 ? stream_line_before
					: stream_line_at)(pane->reader, pane->search, &line)) {
			app_say(app, TONE_WARNING, "'%s' is not %s here", pane->sought,
				pane->heading < 0 ? "above" : "below");
			pane->heading = 0;
			return;
		}
		pane->search = pane->heading < 0 ? line.start : line.end;
		if (!matches(pane, &line))
			continue;
		pane->heading = 0;
		pane->found = line.start;
		forget_layout(pane);
		show(pane, move(pane, (struct spot){ line.start }, -pane->inside.h / 3));
	}
	if (pane && pane->heading)
		app_after(app, view, 0, search_on);
}

static void find_next(struct app *app, int heading)
{
	struct pane *pane = focused_pane(app);
	struct stream_line line;

	pane->heading = heading;
	if (pane->found >= 0 && stream_line_at(pane->reader, pane->found, &line))
		pane->search = heading < 0 ? line.start : line.end;
	else
		pane->search = heading < 0 ? pane->size : pane->top.at;
	search_on(app, app_focus(app));
}

static bool find(struct app *app, const char *text, const cJSON *context)
{
	(void)context;
	if (unless_streaming(app))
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

static const char *unless_sought(const struct app *app)
{
	return focused_pane(app) && focused_pane(app)->sought ? NULL
							      : "nothing was searched for yet";
}

const struct keymap pane_keys = {
	"A stream",
	ACTIONS({ "last", "G End", "Follow the end again", follow, "follow", unless_away },
		{ "up", "Up k", "Scroll back", .hint = "scroll", unless_streaming, scroll_rows,
		  -1 },
		{ "down", "Down j", "Scroll on", .hint = "scroll", unless_streaming, scroll_rows,
		  1 },
		{ "page-up", "PgUp C-b", "Scroll back a page", .why_not = unless_streaming,
		  scroll_pages, -1 },
		{ "page-down", "PgDn C-f", "Scroll on a page", .why_not = unless_streaming,
		  scroll_pages, 1 },
		{ "first", "Home g", "Go to the start", go_to_start, .why_not = unless_streaming },
		{ "search", "/", "Find text, from the end upward", ask_find, "find",
		  unless_streaming },
		{ "find-next", "n", "Find it further up", .hint = "again", unless_sought, find_next,
		  -1 },
		{ "find-previous", "N", "Find it further down", .hint = "again", unless_sought,
		  find_next, 1 }),
};
