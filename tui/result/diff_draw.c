/*
 * Lays out a diff view, and draws only what is on the screen. A narrow screen has one box. A wide
 * one has the diff on the right, and on the left the doc or, while the cursor is in the diff, a
 * narrower list of files.
 */
#include "tui/result/diff_view.h"

#include "base/text.h"
#include "tui/keys.h"
#include "tui/result/diff_rows.h"
#include "tui/widgets/widgets.h"

#define HEADING_ROWS 6 /* of a diff, at most, before its first change */
#define MAX_LIST_WIDTH 44

/* A box that shows the positions from `from` up to `to`. */
struct diff_pane {
	struct rect space;
	int from, to;
	int *first; /* counted from `from` */
	bool has_cursor;
};

/* The cursor has the first column and the scroll bar the last. */
static int height_at(const struct diff_view *diff, const struct diff_pane *pane, int position)
{
	const int lines = diff_view_lines(diff);

	if (position < lines)
		return 1;
	return diff_row_height(diff, (guint)(position - lines), pane->space.w - 2);
}

/* The lowest value of `first` at which all of that position is still in the pane. */
static int first_that_shows(const struct diff_view *diff, const struct diff_pane *pane,
			    int position)
{
	int room = pane->space.h - height_at(diff, pane, position);

	for (; position > pane->from; position--) {
		room -= height_at(diff, pane, position - 1);
		if (room < 0)
			break;
	}
	return position - pane->from;
}

static void settle_scrolling(const struct diff_view *diff, const struct diff_pane *pane)
{
	const int position = diff_view_position(diff);
	int first = MAX(*pane->first, 0);

	if (pane->has_cursor) {
		first = MIN(first, position - pane->from);
		const int lowest = first_that_shows(diff, pane, position);
		first = MAX(first, lowest);
	}
	if (pane->from + first + pane->space.h >= pane->to) {
		const int highest = first_that_shows(diff, pane, pane->to - 1);
		first = MIN(first, highest);
	}
	*pane->first = first;
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	struct diff_view *diff = (struct diff_view *)target->view;
	const bool in_right_box = target->rect.x > diff->view.rect.x + 2;

	(void)app;
	int *first = in_right_box ? &diff->first_on_right : &diff->first;
	*first += input->turn * WHEEL_LINES;
	if (input->kind == INPUT_PRESS || input->kind == INPUT_WHEEL)
		diff_view_go_to(diff, target->index + input->turn * WHEEL_LINES);
	return true;
}

static void draw_position(const struct app *app, const struct diff_view *diff, int position,
			  struct rect rect)
{
	const int lines = diff_view_lines(diff);
	const guint row = (guint)(position - lines);

	if (position < lines) {
		richtext_draw(diff->doc, rect_inset(rect, 1, 0), position);
	} else {
		diff_row_draw(app, diff, row, rect_inset(rect, 1, 0));
		if (patch_at(diff->patch, row)->kind == PATCH_FILE)
			rect = rect_take_bottom(&rect, 1);
	}
	if (position == diff_view_position(diff) && position > 0)
		draw_text(&rect, ROLE_FOCUS, glyph(GLYPH_GUTTER));
}

static void draw_pane(struct app *app, struct diff_view *diff, const struct diff_pane *pane)
{
	struct rect space = pane->space;

	if (pane->from == pane->to)
		return;
	settle_scrolling(diff, pane);

	const int top = pane->from + *pane->first;
	int at = top;
	for (; at < pane->to && space.h; at++) {
		const struct rect rect = rect_take_top(&space, height_at(diff, pane, at));
		frame_add_target(
			app, (struct mouse_target){ rect, row_mouse, &diff->view, .index = at });
		draw_position(app, diff, at, rect);
	}
	frame_add_target(app,
			 (struct mouse_target){ space, row_mouse, &diff->view, .index = at - 1 });
	if (pane->has_cursor)
		diff->page = at - top;

	/* The bar counts positions, so those in sight stand for the pane's whole height. */
	space = pane->space;
	draw_scroll_bar(rect_take_right(&space, 1), *pane->first,
			pane->to - pane->from - (at - top) + pane->space.h);
}

static bool file_mouse(struct app *app, const struct mouse_target *target,
		       const struct input *input)
{
	struct diff_view *diff = (struct diff_view *)target->view;
	int place = target->index + input->y - target->rect.y;

	(void)app;
	if (!diff_view_in_file(diff) || (input->kind != INPUT_PRESS && input->kind != INPUT_WHEEL))
		return true;
	if (input->kind == INPUT_WHEEL)
		place = (int)patch_at(diff->patch, (guint)diff->cursor)->file + input->turn;
	if (place >= 0 && place < (int)diff->patch->files->len)
		diff_view_show_row(diff, (int)patch_file_at(diff->patch, (guint)place)->row);
	return true;
}

static void draw_file_list(struct app *app, struct diff_view *diff, struct rect space)
{
	const int current = (int)patch_at(diff->patch, (guint)diff->cursor)->file;
	const int count = (int)diff->patch->files->len;
	const int first = CLAMP(current - space.h / 2, 0, MAX(count - space.h, 0));

	frame_add_target(app,
			 (struct mouse_target){ space, file_mouse, &diff->view, .index = first });
	draw_scroll_bar(rect_take_right(&space, 1), first, count);
	for (int place = first; place < count && space.h; place++) {
		struct rect line = rect_take_top(&space, 1);
		const bool is_read = diff_ticks_has(&diff->ticks, (guint)place);
		enum role role = is_read ? ROLE_FAINT : ROLE_TEXT;
		if (place == current)
			role = ROLE_STRONG;
		draw_text(&line, ROLE_FOCUS, place == current ? glyph(GLYPH_POINTER) : " ");
		if (!is_read)
			rect_take_left(&line, 2);
		diff_file_draw(diff, (guint)place, role, &line);
	}
}

static struct rect foot_of(struct rect box)
{
	return rect_inset(rect_take_bottom(&box, 1), 1, 0);
}

static int doc_box_width(const struct diff_view *diff, struct rect rect)
{
	if (diff_view_is_split(diff, rect))
		return rect.w * 3 / 7;
	return rect.w;
}

int diff_view_doc_width(const struct diff_view *diff, struct rect rect)
{
	rect.w = doc_box_width(diff, rect);
	return scroller_width(rect);
}

/* Says where the cursor is, and how many files have been read. */
static void draw_place(const struct app *app, const struct diff_view *diff, struct rect foot)
{
	const guint row = (guint)diff->cursor, count = diff->patch->files->len;
	g_autofree char *path = patch_path(diff->patch, row);
	g_autofree char *key = keys_label(app, "tick");
	g_autoptr(GString) place = g_string_new(NULL);

	g_string_printf(place, " %s %s %u of %u ", path, glyph(GLYPH_DOT),
			patch_at(diff->patch, row)->file + 1, count);
	if (diff_ticks_count(&diff->ticks))
		g_string_append_printf(place, "%s %u read ", glyph(GLYPH_DOT),
				       diff_ticks_count(&diff->ticks));
	else
		g_string_append_printf(place, "%s %s ticks it off ", glyph(GLYPH_DOT), key);
	draw_right(&foot, ROLE_TEXT, place->str);
}

static void draw_way_down(const struct app *app, struct rect *foot)
{
	g_autofree char *next = keys_label(app, "next-file");
	g_autofree char *more = g_strdup_printf(" %s to the diff below ", next);

	draw_right(foot, ROLE_WARNING, more);
}

static struct rect draw_split(struct app *app, struct diff_view *diff, struct rect rect,
			      const char *title)
{
	const int lines = diff_view_lines(diff), all = lines + diff_view_rows(diff);
	const enum box focus = app_box(app, &diff->view);
	const int width =
		diff->in_diff ? MIN(rect.w / 4, MAX_LIST_WIDTH) : doc_box_width(diff, rect);
	const struct rect left = rect_take_left(&rect, width);
	const struct rect on_left = draw_panel(left, diff->in_diff ? BOX_LIGHT : focus, title);
	const struct rect on_right = draw_panel(rect, diff->in_diff ? focus : BOX_LIGHT,
						diff->patch ? "Diff" : "Making the diff");
	struct rect foot = foot_of(diff->in_diff ? rect : left);

	draw_pane(
		app, diff,
		&(struct diff_pane){ on_right, lines, all, &diff->first_on_right, diff->in_diff });
	if (!diff->in_diff)
		draw_pane(app, diff, &(struct diff_pane){ on_left, 0, lines, &diff->first, true });
	if (diff_view_in_file(diff)) {
		draw_file_list(app, diff, on_left);
		draw_place(app, diff, foot);
	}
	return foot;
}

static struct rect draw_single(struct app *app, struct diff_view *diff, struct rect rect,
			       const char *title)
{
	const int lines = diff_view_lines(diff), all = lines + diff_view_rows(diff);
	struct rect space = draw_panel(rect, app_box(app, &diff->view), title);
	struct rect foot = foot_of(rect);

	/* The code gets the columns of the box's sides too. */
	if (diff->in_diff) {
		space = rect_inset(rect, 0, 1);
		draw_fill(space, ROLE_TEXT, " ");
	}
	if (diff->in_diff && !diff_view_in_file(diff))
		return foot;
	draw_pane(app, diff, &(struct diff_pane){ space, 0, all, &diff->first, true });
	if (diff->in_diff)
		draw_place(app, diff, foot);
	else if (all > lines && diff->first + space.h <= lines + HEADING_ROWS)
		draw_way_down(app, &foot);
	return foot;
}

struct rect diff_view_draw(struct app *app, struct diff_view *diff, struct rect rect,
			   const char *title)
{
	if (!diff->in_diff)
		diff->cursor = MIN(diff->cursor, MAX(diff_view_lines(diff) - 1, 0));
	else if (!diff_view_is_pending(diff)) /* else it keeps its row for the new diff */
		diff_view_go_to(diff, diff_view_position(diff));
	if (diff_view_is_split(diff, rect))
		return draw_split(app, diff, rect, title);
	return draw_single(app, diff, rect, title);
}
