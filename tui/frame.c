/*
 * Lays out the screen with its banner, status line and footer, and sends clicks to their targets.
 */
#include "tui/app.h"

#include "tui/board/card_list.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/views.h"

#define MIN_WIDTH 30
#define MIN_HEIGHT 8
#define SIDE_BY_SIDE 72 /* below this width a side view covers the one below */
#define HINT_GAP 2

void frame_add_target(struct app *app, struct mouse_target target)
{
	target.id = g_strdup(target.id);
	g_array_append_val(app->targets, target);
}

void frame_clear_targets(struct app *app)
{
	for (guint i = 0; i < app->targets->len; i++)
		g_free((char *)g_array_index(app->targets, struct mouse_target, i).id);
	g_array_set_size(app->targets, 0);
}

void frame_mouse(struct app *app, const struct input *input)
{
	g_clear_pointer(&app->drop_label, g_free);
	for (guint i = app->targets->len; i-- > 0;) {
		const struct mouse_target *target =
			&g_array_index(app->targets, struct mouse_target, i);
		if (!rect_contains(target->rect, input->x, input->y))
			continue;
		if (target->action && input->kind == INPUT_PRESS)
			action_run(app, target->action);
		if (target->action || target->mouse(app, target, input))
			break;
	}
	if (input->kind == INPUT_RELEASE)
		g_clear_pointer(&app->dragged, g_free);
}

/* Draws a text in rows that it takes from one end of `body`, at most about a third of them. */
static void draw_wrapped(struct rect *body, struct rect (*take)(struct rect *, int), enum role role,
			 const char *label, const char *text)
{
	g_autoptr(RichText) doc = richtext_new(body->w - 2);
	g_autofree char *start = text_cut(text, 4096);

	richtext_format(doc, role, "%s%s", label, start);
	richtext_limit(doc, MAX(body->h / 3, 2));
	richtext_draw(doc, rect_inset(take(body, richtext_height(doc)), 1, 0), 0);
}

static void draw_message(const struct app *app, struct rect *body)
{
	static const enum role roles[] = {
		[TONE_INFO] = ROLE_TEXT, [TONE_WARNING] = ROLE_WARNING, [TONE_ERROR] = ROLE_ERROR
	};

	draw_wrapped(body, rect_take_bottom, roles[app->tone], app->tone == TONE_INFO ? "" : "! ",
		     app->message);
}

static void draw_problem(const struct app *app, struct rect *body)
{
	const char *problem = app->overview->problem;
	g_autofree char *offer = NULL;

	if (!problem)
		return;
	if (app->cards->in_conflict) {
		g_autofree char *key = keys_label(app, "merge-board");
		offer = g_strdup_printf(
			"the board has a git conflict. Press %s to merge both sides.", key);
	}
	draw_wrapped(body, rect_take_top, ROLE_ERROR, "Read-only: ", text_or(offer, problem));
}

static bool offers_inbox(const struct app *app)
{
	return !app->stack->len && !app_is_asking(app) && !inbox_is_empty(app);
}

static bool has_status(const struct app *app, const char *work)
{
	return work || app->drop_label || *app->cards->filter ||
	       g_hash_table_size(app->cards->marks);
}

static void draw_status(const struct app *app, struct rect line, const char *work)
{
	const struct card_list *cards = app->cards;

	if (app->drop_label)
		draw_format(&line, ROLE_MARKED, "%s  ", app->drop_label);
	if (g_hash_table_size(cards->marks))
		draw_format(&line, ROLE_MARKED, "%s %u marked  ", glyph(GLYPH_MARK),
			    g_hash_table_size(cards->marks));
	if (*cards->filter) {
		draw_format(&line, ROLE_FOCUS, "/%s", cards->filter);
		draw_format(&line, ROLE_FAINT, "  %u of %u  ", cards->shown->len, cards->all->len);
	}
	if (work)
		draw_text(&line, ROLE_WARNING, work);
	if (offers_inbox(app))
		inbox_draw_next(app, line);
}

struct footer_hint {
	const struct action *action;
	char *keys;
	int width;
};

static const char *key_symbol(const char *key)
{
	static const char *const names[] = { "Enter", "Up", "Down", "Left", "Right", NULL };
	static const enum glyph glyphs[] = { GLYPH_ENTER, GLYPH_UP, GLYPH_DOWN, GLYPH_LEFT,
					     GLYPH_RIGHT };
	const int index = text_index(key, names);

	if (index < 0 || !theme_is_unicode())
		return key;
	return glyph(glyphs[index]);
}

/* Whether the key would run this action, and not another that comes first. */
static bool is_runnable(const struct app *app, const struct action *action)
{
	return *keys_of(app, action) && !action_why_not(app, action) &&
	       action_of_key(app, *keys_of(app, action)) == action;
}

static bool has_hint(const struct app *app, const struct action *action)
{
	return action->hint && (!action->is_hinted || action->is_hinted(app));
}

/* Adds one hint for `first` and the following actions with the same hint. Returns the last one. */
static const struct action *add_hint(GArray *hints, const struct app *app,
				     const struct action *first)
{
	const struct action *last = first;
	const char *key = key_symbol(*keys_of(app, first));

	while (text_is(last[1].hint, first->hint) && is_runnable(app, last + 1))
		last++;
	struct footer_hint hint = { .action = first };
	if (last == first) {
		hint.keys = g_strdup(key);
	} else {
		const char *separator = last == first + 1 ? "/" : "-";
		hint.keys = g_strconcat(key, separator, key_symbol(*keys_of(app, last)), NULL);
	}
	hint.width = text_width(hint.keys) + 1 + text_width(first->hint);
	g_array_append_val(hints, hint);
	return last;
}

static void draw_hint(struct app *app, struct rect *line, const struct footer_hint *hint)
{
	/* A hint for several actions cannot be clicked, because a click could mean any of them. */
	if (!text_is(hint->action[1].hint, hint->action->hint))
		frame_add_target(app, (struct mouse_target){ { line->x, line->y, hint->width, 1 },
							     .action = hint->action });
	draw_text(line, ROLE_KEY, hint->keys);
	draw_format(line, ROLE_FAINT, " %s", hint->action->hint);
	rect_take_left(line, HINT_GAP);
}

static void draw_footer(struct app *app, struct rect line)
{
	g_autoptr(GPtrArray) keymaps = keymaps_of(app_focus(app));
	g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(struct footer_hint));

	for (guint i = 0; i < keymaps->len; i++) {
		const struct keymap *keymap = keymaps->pdata[i];
		for (const struct action *action = keymap->actions; action->name; action++)
			if (has_hint(app, action) && is_runnable(app, action))
				action = add_hint(hints, app, action);
	}
	/* The last hint, which is help where there is help, always stays. */
	bool full = false;
	for (guint i = 0; i < hints->len; i++) {
		const struct footer_hint *hint = &g_array_index(hints, struct footer_hint, i);
		const struct footer_hint *last =
			&g_array_index(hints, struct footer_hint, hints->len - 1);
		if (hint->width + HINT_GAP + last->width > line.w)
			full = true;
		if (!full || hint == last)
			draw_hint(app, &line, hint);
		g_free(hint->keys);
	}
}

static void draw_view(struct app *app, struct view *view, struct rect rect)
{
	/* While a question or a field is open, the views below it ignore the mouse. */
	if (view->field || view->ops->modal)
		frame_clear_targets(app);
	view->rect = rect;
	view->ops->draw(app, view, rect);
}

static void draw_body(struct app *app, struct rect body)
{
	struct view *main = app->tabs->pdata[app->tab], *side = NULL;

	for (guint i = 0; i < app->stack->len; i++) {
		struct view *view = app->stack->pdata[i];
		if (view->ops->placement == PLACE_SIDE && body.w >= SIDE_BY_SIDE) {
			side = view;
		} else if (view->ops->placement != PLACE_LINE) {
			main = view;
			side = NULL;
		}
	}
	if (!side) {
		draw_view(app, main, body);
		return;
	}
	const struct rect right = rect_take_right(&body, CLAMP(body.w * 2 / 5, 46, 90));
	draw_view(app, main, body);
	draw_view(app, side, right);
}

static void draw_all(struct app *app, struct rect body)
{
	struct view *focus = app_focus(app);
	const bool asking = focus->ops->placement == PLACE_LINE;
	g_autofree char *work = op_queue_describe(app);
	const struct rect footer = rect_inset(rect_take_bottom(&body, 1), 1, 0);
	const bool shows_status =
		asking || has_status(app, work) || !app->message || offers_inbox(app);
	const struct rect line = rect_inset(rect_take_bottom(&body, shows_status ? 1 : 0), 1, 0);

	header_draw(app, rect_inset(rect_take_top(&body, 1), 1, 0));
	draw_problem(app, &body);
	if (app->message)
		draw_message(app, &body);
	draw_body(app, body);
	if (asking)
		draw_view(app, focus, line);
	else
		draw_status(app, line, work);
	draw_footer(app, footer);
}

void frame_lay_out(struct app *app)
{
	const struct rect screen = draw_begin();

	frame_clear_targets(app);
	if (screen.w >= MIN_WIDTH && screen.h >= MIN_HEIGHT) {
		draw_all(app, screen);
	} else {
		g_autoptr(RichText) doc = richtext_new(screen.w);
		richtext_format(doc, ROLE_WARNING, "Terminal too small: make it %dx%d or more",
				MIN_WIDTH, MIN_HEIGHT);
		richtext_draw_centred(doc, screen);
	}
	app->laid_out = true;
}

void frame_draw(struct app *app)
{
	frame_lay_out(app);
	draw_end();
}
