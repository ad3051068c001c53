/* Draws a diff view: its boxes, and the rows of the patch that are on the screen. */
#include "tui/result/diff_view.h"

#include "base/text.h"
#include "tui/keys.h"
#include "tui/widgets/widgets.h"

#define HEADING_ROWS 6 /* of a diff, at most, before its first change */

static void draw_code(const struct diff_view *diff, guint row, struct rect line, enum role role)
{
	g_autofree char *text = patch_text(diff->patch, row, DIFF_MAX_SHOWN);
	g_autoptr(GString) code = g_string_new(text + 1);

	g_string_replace(code, "\t", "    ", 0);
	draw_format(&line, ROLE_FAINT, "%4u ", (guint)patch_at(diff->patch, row)->number);
	draw_format(&line, role, "%c%s", *text, code->str + text_fit(code->str, diff->shift));
}

static void draw_row(const struct app *app, const struct diff_view *diff, guint row,
		     struct rect line)
{
	static const enum role roles[] = {
		[PATCH_FILE] = ROLE_HEADING, [PATCH_REMARK] = ROLE_WARNING,
		[PATCH_HUNK] = ROLE_FAINT,   [PATCH_CONTEXT] = ROLE_TEXT,
		[PATCH_ADDED] = ROLE_ADDED,  [PATCH_REMOVED] = ROLE_REMOVED,
	};
	const enum patch_kind kind = patch_at(diff->patch, row)->kind;
	const char *note = diff->note ? diff->note(app, diff, row) : NULL;

	if (note) {
		struct rect place = rect_take_right(&line, MIN(line.w / 2, draw_width(note) + 3));
		draw_format(&place, ROLE_MARKED, " %s %s", glyph(GLYPH_MARK), note);
	}
	if (kind == PATCH_FILE) {
		g_autofree char *path = patch_path(diff->patch, row);
		draw_format(&line, roles[kind], "%s ", path);
		draw_fill(line, ROLE_BORDER, glyph(GLYPH_RULE));
	} else if (kind == PATCH_REMARK || kind == PATCH_HUNK) {
		g_autofree char *text = patch_text(diff->patch, row, DIFF_MAX_SHOWN);
		draw_format(&line, roles[kind], "     %s ", text);
	} else {
		draw_code(diff, row, line, roles[kind]);
	}
}

/* Returns where the scroll position of the left or the right box is kept. */
static int *first_of(struct diff_view *diff, bool right_box)
{
	return right_box ? &diff->first_on_right : &diff->first;
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	struct diff_view *diff = (struct diff_view *)target->view;
	const bool in_right_box = target->rect.x > diff->view.rect.x + 2;

	(void)app;
	*first_of(diff, in_right_box) += input->turn * WHEEL_LINES;
	if (input->kind == INPUT_PRESS || input->kind == INPUT_WHEEL)
		diff_view_go_to(diff, target->index + input->y - target->rect.y +
					      input->turn * WHEEL_LINES);
	return true;
}

static bool box_has_cursor(const struct diff_view *diff, int from, int to)
{
	const int position = diff_view_position(diff);

	if (from > 0)
		return position >= from && position < to;
	return !diff->in_diff || to > diff_view_lines(diff);
}

/* Draws the positions from `from` up to `to`, in a box that has the focus if the cursor is there.
 */
static void draw_positions(struct app *app, struct diff_view *diff, struct rect rect, int from,
			   int to, const char *title)
{
	const int cursor = diff_view_position(diff) - from;
	const bool here = box_has_cursor(diff, from, to);
	struct rect space = draw_panel(rect, here ? app_box(app, &diff->view) : BOX_LIGHT, title);
	int *first = first_of(diff, from > 0);

	if (here)
		*first = CLAMP(*first, cursor - space.h + 1, cursor);
	*first = CLAMP(*first, 0, MAX(to - from - space.h, 0));
	diff->page = space.h;
	frame_add_target(app, (struct mouse_target){ space, row_mouse, &diff->view,
						     .index = from + *first });
	draw_scroll_bar((struct rect){ space.x + space.w - 1, space.y, 1, space.h }, *first,
			to - from);
	for (int at = from + *first; at < to && space.h; at++) {
		struct rect line = rect_take_top(&space, 1);
		if (at < diff_view_lines(diff))
			richtext_draw(diff->doc, rect_inset(line, 1, 0), at);
		else
			draw_row(app, diff, (guint)(at - diff_view_lines(diff)),
				 rect_inset(line, 1, 0));
		if (at == diff_view_position(diff) && at)
			draw_text(&line, ROLE_FOCUS, glyph(GLYPH_GUTTER));
	}
}

static struct rect foot_of(struct rect box)
{
	return rect_inset(rect_take_bottom(&box, 1), 1, 0);
}

static struct rect doc_box(const struct diff_view *diff, struct rect rect)
{
	if (diff_view_is_split(diff, rect))
		rect.w = rect.w * 3 / 7;
	return rect;
}

int diff_view_doc_width(const struct diff_view *diff, struct rect rect)
{
	return scroller_width(doc_box(diff, rect));
}

static void draw_place(const struct diff_view *diff, struct rect *foot)
{
	g_autofree char *path = patch_path(diff->patch, (guint)diff->cursor);
	g_autofree char *place = g_strdup_printf(" %s ", path);

	draw_right(foot, ROLE_TEXT, place);
}

static void draw_way_down(const struct app *app, struct rect *foot)
{
	g_autofree char *next = keys_label(app, "next-file");
	g_autofree char *more = g_strdup_printf(" %s to the diff below ", next);

	draw_right(foot, ROLE_WARNING, more);
}

struct rect diff_view_draw(struct app *app, struct diff_view *diff, struct rect rect,
			   const char *title)
{
	const int lines = diff_view_lines(diff), all = lines + diff_view_rows(diff);
	const struct rect left = rect_take_left(&rect, doc_box(diff, rect).w);
	struct rect foot = foot_of(left);

	if (!diff->in_diff)
		diff->cursor = MIN(diff->cursor, MAX(lines - 1, 0));
	else if (!diff_view_is_pending(diff)) /* else it keeps its row for the new diff */
		diff_view_go_to(diff, diff_view_position(diff));
	if (rect.w) {
		struct rect own_foot = foot_of(rect);
		draw_positions(app, diff, left, 0, lines, title);
		draw_positions(app, diff, rect, lines, all,
			       diff->patch ? "Diff" : "Making the diff");
		if (diff_view_in_file(diff))
			draw_place(diff, &own_foot);
		return foot;
	}
	draw_positions(app, diff, left, 0, all, title);
	if (diff_view_in_file(diff))
		draw_place(diff, &foot);
	else if (all > lines && diff->first + diff->page <= lines + HEADING_ROWS)
		draw_way_down(app, &foot);
	return foot;
}
