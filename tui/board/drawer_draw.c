/* Draws the drawer: a task's fields, with their drafts, and its notes. */
#include "tui/board/drawer.h"

#include "board/details/day.h"
#include "tui/board/card_details.h"
#include "tui/board/card_list.h"
#include "tui/board/form.h"
#include "tui/board/issue_tag.h"
#include "tui/board/task_text.h"
#include "tui/keys.h"
#include "tui/widgets/widgets.h"

#define LABEL_WIDTH 13
#define BODY_LINES 6 /* that a roomy drawer keeps for the notes */

static const struct task *shown_task(const struct app *app, const struct drawer *drawer)
{
	if (!drawer->edited_task)
		return card_list_selected(app);
	const struct task *now = board_find(app->board, drawer->edited_task->id);
	return now ? now : drawer->edited_task;
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	struct drawer *drawer = (struct drawer *)target->view;

	if (input->kind == INPUT_WHEEL)
		drawer->first += input->turn * WHEEL_LINES;
	else if (input->kind == INPUT_PRESS && drawer->row == target->index)
		action_run(app, action_find(app, "change"));
	else if (input->kind == INPUT_PRESS)
		drawer->row = target->index;
	return true;
}

static void add_task_line(struct richtext *doc, const struct board *board, const char *id,
			  enum role if_open)
{
	const struct task *other = board_find(board, id);
	const int height = richtext_height(doc) + !doc->open;

	if (!other) {
		richtext_format(doc, ROLE_SUCCESS, "%s ", id);
		richtext_add(doc, ROLE_FAINT, "is not on the board");
	} else if (other->status == STATUS_DONE) {
		richtext_format(doc, ROLE_SUCCESS, "%s%s ", id, glyph(GLYPH_CHECK));
		richtext_add(doc, ROLE_FAINT, other->title);
	} else {
		richtext_format(doc, if_open, "%s ", id);
		richtext_add(doc, ROLE_FAINT, other->title);
	}
	richtext_shorten(doc, height, 0);
	richtext_break(doc);
}

static void add_day(struct richtext *doc, enum role role, const char *text, int day)
{
	richtext_add(doc, role, text);
	if (day == NO_DAY)
		return;

	g_autofree char *distance = day_format_distance(day, day_today());
	richtext_format(doc, role_in(role, ROLE_FAINT), " (%s)", distance);
}

static void add_saved(struct richtext *doc, const struct app *app, const struct task *task, int row)
{
	g_autofree char *text = form_text(task, row);

	if (!*text) {
		richtext_add(doc, ROLE_FAINT, "none");
		return;
	}
	switch (row) {
	case FORM_ROW_STATUS:
		richtext_add(doc, role_of_status(task->status), text);
		break;
	case FORM_ROW_PRIORITY:
		richtext_add(doc, role_of_priority(task->priority), text);
		break;
	case FORM_ROW_DUE:
		add_day(doc, card_due_role(task), text, task->due_day);
		break;
	case FORM_ROW_DEFER:
		add_day(doc, ROLE_TEXT, text, task->defer_day);
		break;
	case FORM_ROW_PARENT:
		add_task_line(doc, app->board, task->parent, ROLE_TEXT);
		break;
	case FORM_ROW_DEPENDS:
		for (char **id = task->depends_on; *id; id++)
			add_task_line(doc, app->board, *id, ROLE_WARNING);
		break;
	default:
		richtext_add(doc, form_rows[row].role, text);
	}
}

static struct richtext *value_doc(const struct app *app, const struct task *task, int row,
				  int width)
{
	const struct form_draft draft = form_draft(app, task, row);
	struct richtext *doc = richtext_new(width);

	if (draft.text) {
		richtext_add(doc, ROLE_WARNING, "draft: ");
		richtext_format(doc, ROLE_TEXT, "%s\n", draft.text);
	}
	if (draft.conflict)
		richtext_add(doc, ROLE_ERROR, "theirs: ");
	if (!draft.text || draft.conflict)
		add_saved(doc, app, task, row);
	return doc;
}

static void draw_label(struct app *app, struct drawer *drawer, int row, struct rect rect)
{
	const bool here = row == drawer->row;

	if (!drawer->view.field)
		frame_add_target(
			app, (struct mouse_target){ rect, row_mouse, &drawer->view, .index = row });
	if (here)
		draw_format(&rect, ROLE_FOCUS, "%s%s ", glyph(GLYPH_POINTER), form_rows[row].label);
	else
		draw_format(&rect, ROLE_FAINT, " %s ", form_rows[row].label);
	if (row == FORM_ROW_NOTES)
		draw_fill((struct rect){ rect.x, rect.y, rect.w - 1, MIN(rect.h, 1) }, ROLE_BORDER,
			  glyph(GLYPH_RULE));
}

static void draw_value(struct app *app, struct drawer *drawer, int row, struct rect *space,
		       int most)
{
	struct field *field = row == drawer->row ? drawer->view.field : NULL;
	const int width = space->w - LABEL_WIDTH - 1;
	g_autoptr(RichText) doc = value_doc(app, shown_task(app, drawer), row, width);

	richtext_limit(doc, most);
	int height = richtext_height(doc);
	if (field)
		height = field_height(field, width, most);
	struct rect rect = rect_take_top(space, height);
	draw_label(app, drawer, row, rect);
	rect_take_left(&rect, LABEL_WIDTH);
	rect_take_right(&rect, 1);
	if (!field) {
		richtext_draw(doc, rect, 0);
		return;
	}
	field_draw(field, rect);
	if (!field->text->len && form_rows[row].example)
		draw_text(&rect, ROLE_FAINT, form_rows[row].example);
	drawer_draw_suggestions(app, drawer, space, LABEL_WIDTH);
}

static void draw_notes(struct app *app, struct drawer *drawer, struct rect rect)
{
	draw_label(app, drawer, FORM_ROW_NOTES, rect);
	rect_take_top(&rect, 1);
	rect = rect_inset(rect, 1, 0);
	drawer->page = rect.h;
	if (drawer->view.field && drawer->row == FORM_ROW_NOTES) {
		field_draw(drawer->view.field, rect);
		return;
	}
	drawer_draw_body(app, drawer, shown_task(app, drawer), rect);
}

/* What changes from moment to moment stays in sight, at the bottom. */
static void draw_work(const struct app *app, const struct task *task, struct rect *space)
{
	g_autoptr(RichText) doc = richtext_new(space->w - 2);
	enum role role = ROLE_TEXT;
	g_autofree char *issue = issue_tag(task, &role);

	task_text_add_work(doc, app, task);
	if (issue)
		richtext_add(doc, role, issue);
	richtext_limit(doc, FORM_VALUE_LINES);
	richtext_draw(doc, rect_inset(rect_take_bottom(space, richtext_height(doc)), 1, 0), 0);
}

/* In a low drawer the first fields are left out, so that the selected one stays in sight. */
static int first_row(const struct drawer *drawer, int height, bool roomy)
{
	if (roomy)
		return 0;
	if (drawer->row == FORM_ROW_NOTES)
		return FORM_ROW_NOTES;
	return MAX(drawer->row - height / 2, 0);
}

/* Returns how many of the `height` lines that are left a field's value may take. */
static int value_lines(const struct drawer *drawer, int row, int height, bool roomy)
{
	if (row == drawer->row)
		return MIN(height, FORM_VALUE_LINES);
	if (!roomy)
		return 1;
	return CLAMP(height - BODY_LINES - (FORM_ROW_NOTES - row), 1, FORM_VALUE_LINES);
}

void drawer_draw(struct app *app, struct view *view, struct rect rect)
{
	struct drawer *drawer = (struct drawer *)view;
	const struct task *task = shown_task(app, drawer);
	struct rect space = draw_panel(rect, app_box(app, view), task->id);
	const bool roomy = space.h >= FORM_ROWS + BODY_LINES;

	if (roomy)
		draw_work(app, task, &space);
	for (int row = first_row(drawer, space.h, roomy); row < FORM_ROW_NOTES; row++)
		draw_value(app, drawer, row, &space, value_lines(drawer, row, space.h, roomy));
	if (space.h > 2 * BODY_LINES)
		rect_take_top(&space, 1);
	draw_notes(app, drawer, space);
	if (view->field)
		field_add_target(app, view);
}
