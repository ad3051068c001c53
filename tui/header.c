/* Draws the first line. Only the width places the tabs, so they never move under the mouse. */
#include "tui/views.h"

#define BRAND PACKAGE_NAME "  "
#define GAP 2
#define FIGURES_WIDTH 26 /* kept free for what needs a person, and the lanes */
#define MAX_FIGURES 5

struct figures {
	struct {
		enum role role;
		char *text;
	} list[MAX_FIGURES]; /* the most important first */
	int count;
};

static bool click_tab(struct app *app, const struct mouse_target *target, const struct input *input)
{
	if (input->kind == INPUT_PRESS)
		app_show_tab(app, tab_views[target->index]);
	return true;
}

static int tabs_width(void)
{
	int width = 0;

	for (const struct view_ops *const *ops = tab_views; *ops; ops++)
		width += text_width((*ops)->title) + 2;
	return width;
}

static void draw_tabs(struct app *app, struct rect *line)
{
	const bool all = tabs_width() <= line->w;

	for (guint i = 0; i < app->tabs->len; i++) {
		const char *title = tab_views[i]->title;
		if (!all && i != app->tab)
			continue;
		frame_add_target(
			app, (struct mouse_target){ { line->x, line->y, text_width(title) + 2, 1 },
						    click_tab,
						    .index = (int)i });
		draw_format(line, i == app->tab ? ROLE_SELECTED : ROLE_FAINT, " %s ", title);
	}
}

/* Draws the breadcrumb. Where room is short, its last parts stay. */
static void draw_crumbs(const struct app *app, struct rect *line, int reserved)
{
	g_autoptr(GString) crumbs = g_string_new(NULL);

	for (guint i = app->stack->len; i-- > 0;) {
		const char *title = ((const struct view *)app->stack->pdata[i])->ops->title;
		if (!title)
			continue;
		g_autofree char *crumb = g_strdup_printf(" %s %s", glyph(GLYPH_RIGHT), title);
		if (text_width(crumb) + text_width(crumbs->str) + reserved <= line->w)
			g_string_prepend(crumbs, crumb);
	}
	draw_text(line, ROLE_FAINT, crumbs->str);
}

static void G_GNUC_PRINTF(3, 4)
	add_figure(struct figures *figures, enum role role, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	figures->list[figures->count].role = role;
	figures->list[figures->count++].text = g_strdup_vprintf(format, args);
	va_end(args);
}

static void gather_figures(const struct app *app, struct figures *figures)
{
	const struct live_figures *live = app->overview->live;
	const guint waiting = app->overview->inbox->len;
	const guint notices =
		app->warnings->len + g_strv_length((char **)board_notices(app->board));

	if (waiting)
		add_figure(figures, ROLE_ATTENTION, "! %u need%s you", waiting,
			   waiting == 1 ? "s" : "");
	if (notices)
		add_figure(figures, ROLE_WARNING, "! %u notice%s", notices,
			   notices == 1 ? "" : "s");
	if (!live || (!live->workers && !live->lanes))
		return;
	if (!live->max_lanes) {
		add_figure(figures, ROLE_ACTIVE, "workers %d/%d", (int)live->workers,
			   (int)live->max_workers);
		return;
	}
	g_autofree char *tokens = text_count(live->tokens);
	g_autofree char *budget = text_count(live->max_tokens);
	add_figure(figures, ROLE_ACTIVE, "lanes %d/%d", (int)live->lanes, (int)live->max_lanes);
	add_figure(figures, ROLE_FAINT, "%s/%s", tokens, budget);
}

static int width_of(const struct figures *figures, int count)
{
	int width = 0;

	for (int i = 0; i < MIN(count, figures->count); i++)
		width += GAP + draw_width(figures->list[i].text);
	return width;
}

/* Draws on the right as many figures as fit whole, and frees them all. */
static void draw_figures(struct figures *figures, struct rect line)
{
	int shown = figures->count;

	while (width_of(figures, shown) > line.w)
		shown--;
	line = rect_take_right(&line, width_of(figures, shown));
	for (int i = 0; i < figures->count; i++) {
		rect_take_left(&line, GAP);
		draw_text(&line, figures->list[i].role, figures->list[i].text);
		g_free(figures->list[i].text);
	}
}

void header_draw(struct app *app, struct rect line)
{
	g_autofree char *name = g_path_get_basename(app->workspace->root);
	const int spare = line.w - tabs_width() - FIGURES_WIDTH - (int)strlen(BRAND);
	struct figures figures = { 0 };

	gather_figures(app, &figures);
	if (spare >= 0)
		draw_text(&line, ROLE_BRAND, BRAND);
	if (spare >= draw_width(name) + GAP)
		draw_format(&line, ROLE_STRONG, "%s%*s", name, GAP, "");
	else
		add_figure(&figures, ROLE_STRONG, "%s", name);
	draw_tabs(app, &line);
	/* The count of what needs a person is the first figure, and keeps its room. */
	const int reserved = inbox_is_empty(app) ? 0 : width_of(&figures, 1);
	draw_crumbs(app, &line, reserved);
	draw_figures(&figures, line);
}
