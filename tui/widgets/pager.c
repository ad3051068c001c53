/* The keys and drawing that scrolling views share, and the pager, which shows a long text. */
#include "tui/widgets/widgets.h"

static struct scroller *scroller_of(const struct app *app)
{
	return (struct scroller *)app_focus(app);
}

static void scroll_lines(struct app *app, int lines)
{
	struct scroller *scroller = scroller_of(app);

	scroller->first = CLAMP(scroller->first + lines, 0, G_MAXINT / 2);
}

static void scroll_pages(struct app *app, int pages)
{
	scroll_lines(app, pages * MAX(scroller_of(app)->page - 1, 1));
}

const struct keymap scroll_keys = {
	"Reading",
	ACTIONS({ "back", "Esc q", "Close", app_back, "close" },
		{ "up", "Up k", "Scroll up", .hint = "scroll", .run_with = scroll_lines, -1 },
		{ "down", "Down j", "Scroll down", .hint = "scroll", .run_with = scroll_lines, 1 },
		{ "page-up", "PgUp C-b", "Scroll up a page", .run_with = scroll_pages, -1 },
		{ "page-down", "PgDn C-f Space", "Scroll down a page", .run_with = scroll_pages,
		  1 },
		{ "first", "Home g", "Go to the start", .run_with = scroll_lines, -G_MAXINT / 2 },
		{ "last", "End G", "Go to the end", .run_with = scroll_lines, G_MAXINT / 2 }),
};

static bool wheel(struct app *app, const struct mouse_target *target, const struct input *input)
{
	(void)app;
	((struct scroller *)target->view)->first += input->turn * WHEEL_LINES;
	return true;
}

int scroller_width(struct rect rect)
{
	return MAX(rect.w - 4, 2);
}

void scroller_draw(struct app *app, struct scroller *scroller, struct rect rect, const char *title)
{
	const struct rect inside =
		rect_inset(draw_panel(rect, app_box(app, &scroller->view), title), 1, 0);

	scroller->page = inside.h;
	richtext_draw_scrolled(scroller->doc, inside, &scroller->first);
	frame_add_target(app, (struct mouse_target){ rect, wheel, &scroller->view });
}

struct pager {
	struct scroller scroller;
	char *title, *text;
	char *search; /* folded */
	int found;    /* the line of the last match plus one, or 0 */
	void (*yes)(struct app *app, const cJSON *context); /* set if the title is a question */
	cJSON *context;
};

void pager_open(struct app *app, const char *title, const char *text)
{
	struct view *below = app_focus(app);
	struct pager *pager = (struct pager *)app_push(app, &pager_view);

	pager->title = g_strdup(title);
	pager->text = g_strdup(text);
	/* An open field keeps the focus, so that the next letters are not taken as commands. */
	if (below->field && g_ptr_array_remove(app->stack, below))
		g_ptr_array_add(app->stack, below);
}

void pager_ask(struct app *app, const char *text, const char *question,
	       void (*yes)(struct app *app, const cJSON *context), cJSON *context)
{
	struct pager *pager = (struct pager *)app_push(app, &pager_view);

	*pager = (struct pager){ pager->scroller, g_strdup(question), g_strdup(text), .yes = yes,
				 .context = context };
}

static void pager_close(struct app *app, struct view *view)
{
	struct pager *pager = (struct pager *)view;

	(void)app;
	richtext_free(pager->scroller.doc);
	g_free(pager->title);
	g_free(pager->text);
	g_free(pager->search);
	cJSON_Delete(pager->context);
}

static void lay_out(struct pager *pager, int width)
{
	if (pager->scroller.doc && pager->scroller.doc->width == width)
		return;
	richtext_free(pager->scroller.doc);
	pager->found = 0;
	pager->scroller.doc = richtext_new(width);
	richtext_add_verbatim(pager->scroller.doc, ROLE_TEXT, pager->text);
}

static bool shows_found(const struct pager *pager)
{
	return pager->found > pager->scroller.first &&
	       pager->found <= pager->scroller.first + pager->scroller.page;
}

static void pager_draw(struct app *app, struct view *view, struct rect rect)
{
	struct pager *pager = (struct pager *)view;

	lay_out(pager, scroller_width(rect));
	scroller_draw(app, &pager->scroller, rect, pager->title);
	if (shows_found(pager))
		draw_fill((struct rect){ rect.x + 1, rect.y + pager->found - pager->scroller.first,
					 1, 1 },
			  ROLE_FOCUS, glyph(GLYPH_POINTER));
}

static const char *why_cannot_find_next(const struct app *app)
{
	if (!((struct pager *)app_focus(app))->search)
		return "nothing was searched for yet";
	return NULL;
}

static void find_next(struct app *app)
{
	struct pager *pager = (struct pager *)app_focus(app);
	struct scroller *scroller = &pager->scroller;

	lay_out(pager, scroller_width(scroller->view.rect));
	const int from = shows_found(pager) ? pager->found : scroller->first;
	for (int step = 0; step < richtext_height(scroller->doc); step++) {
		const int line = (from + step) % richtext_height(scroller->doc);
		g_autofree char *text = richtext_line(scroller->doc, line);
		g_autofree char *folded = text_fold(text);
		if (strstr(folded, pager->search)) {
			pager->found = line + 1;
			if (!shows_found(pager))
				scroller->first = line;
			return;
		}
	}
	app_say(app, TONE_WARNING, "'%s' is not here", pager->search);
}

static bool find(struct app *app, const char *text, const cJSON *context)
{
	(void)context;
	text_take(&((struct pager *)app_focus(app))->search, text_fold(text));
	find_next(app);
	return true;
}

static void ask_find(struct app *app)
{
	prompt_open(app, &(struct question){ "/", .answered = find });
}

static const char *why_cannot_agree(const struct app *app)
{
	const struct pager *pager = (const struct pager *)app_focus(app);
	const struct scroller *s = &pager->scroller;

	if (!pager->yes)
		return "";
	if (!s->doc || s->first + s->page < richtext_height(s->doc))
		return "read on to the end first";
	return NULL;
}

static void agree(struct app *app)
{
	struct pager *pager = (struct pager *)app_focus(app);
	g_autoptr(cJSON) context = g_steal_pointer(&pager->context);
	void (*const yes)(struct app *, const cJSON *) = pager->yes;

	app_back(app);
	yes(app, context);
}

static const struct keymap pager_keys = {
	"Pager",
	ACTIONS({ "yes", "y Y", "Agree, where the title is a question", agree, "yes",
		  why_cannot_agree },
		{ "search", "/", "Find text", ask_find, "find" },
		{ "find-next", "n", "Find it again", find_next, "next", why_cannot_find_next }),
};

const struct view_ops pager_view = {
	.size = sizeof(struct pager),
	.keymaps = KEYMAPS(&scroll_keys, &pager_keys),
	.draw = pager_draw,
	.close = pager_close,
};
