/* Draws the drawer: a task's fields, with their drafts, and its notes. */
#include "tui/board/drawer.h"

#include "tui/board/card_list.h"
#include "tui/board/form.h"
#include "tui/board/issue_tag.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

#define LABEL_WIDTH 13
#define VALUE_LINES 4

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

static void add_dependencies(struct richtext *doc, const struct app *app, const struct task *task)
{
	for (char **id = task->depends_on; *id; id++) {
		const struct task *other = board_find(app->board, *id);
		const int height = richtext_height(doc);
		if (!other) {
			richtext_format(doc, ROLE_SUCCESS, "%s ", *id);
			richtext_add(doc, ROLE_FAINT, "is not on the board");
		} else if (other->status == STATUS_DONE) {
			richtext_format(doc, ROLE_SUCCESS, "%s%s ", *id, glyph(GLYPH_CHECK));
			richtext_add(doc, ROLE_FAINT, other->title);
		} else {
			richtext_format(doc, ROLE_WARNING, "%s ", *id);
			richtext_add(doc, ROLE_FAINT, other->title);
		}
		richtext_limit(doc, height + 1);
	}
}

static void add_saved(struct richtext *doc, const struct app *app, const struct task *task, int row)
{
	g_autofree char *text = form_text(task, row);

	if (!*text)
		richtext_add(doc, ROLE_FAINT, "none");
	else if (row == FORM_ROW_DEPENDS)
		add_dependencies(doc, app, task);
	else if (row == FORM_ROW_NOTES)
		richtext_add_markdown(doc, ROLE_TEXT, text);
	else if (row == FORM_ROW_STATUS)
		richtext_add(doc, role_of_status(task->status), text);
	else if (row == FORM_ROW_PRIORITY)
		richtext_add(doc, role_of_priority(task->priority), text);
	else
		richtext_add(doc, form_rows[row].role, text);
}

static struct richtext *value_doc(const struct app *app, const struct task *task, int row,
				  int width)
{
	const struct form_draft draft = form_draft(app, task, row);
	struct richtext *doc = richtext_new(width);

	if (draft.text && row == FORM_ROW_NOTES) {
		richtext_add(doc, ROLE_WARNING, "Draft, not saved:\n");
		richtext_add_markdown(doc, ROLE_TEXT, draft.text);
		richtext_gap(doc);
	} else if (draft.text) {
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
	if (field)
		field_draw(field, rect);
	else
		richtext_draw(doc, rect, 0);
}

static void lay_out_notes(const struct app *app, struct drawer *drawer, int width)
{
	const struct task *task = shown_task(app, drawer);
	const struct form_draft draft = form_draft(app, task, FORM_ROW_NOTES);
	const char *text = text_or(draft.text, "");
	g_autofree char *id = g_strconcat(task->id, " ", NULL);
	g_autofree char *key =
		g_strdup_printf("%s%s %d %d %d %" G_GUINT64_FORMAT, id, task->rev, width,
				draft.text != NULL, draft.conflict, text_hash(text, strlen(text)));

	if (text_is(key, drawer->notes_key))
		return;
	if (!g_str_has_prefix(text_or(drawer->notes_key, ""), id))
		drawer->first = 0;
	richtext_free(drawer->notes);
	drawer->notes = value_doc(app, task, FORM_ROW_NOTES, width);
	text_take(&drawer->notes_key, g_steal_pointer(&key));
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
	lay_out_notes(app, drawer, rect.w);
	richtext_draw_scrolled(drawer->notes, rect, &drawer->first);
}

static void draw_origin(const struct task *task, struct rect line)
{
	enum role role = ROLE_TEXT;
	g_autofree char *issue = issue_tag(task, &role);

	if (issue)
		draw_format(&line, role, " %s %s", issue, glyph(GLYPH_DOT));
	draw_format(&line, ROLE_FAINT, " added %.10s by %s", text_or(task->created_at, "?"),
		    text_or(task->created_by, "user"));
	if (task->plan)
		draw_format(&line, ROLE_FAINT, " %s plan %s", glyph(GLYPH_DOT), task->plan);
}

static void draw_work(const struct app *app, const struct task *task, struct rect *space)
{
	const struct selection selection = selection_named(app, task->id);

	if (!selection.job)
		return;
	g_autofree char *what = job_describe(app, selection.plan, selection.job);
	g_autofree char *spent = job_spending(app, selection.job);
	g_autoptr(RichText) doc = richtext_new(space->w - 2);
	richtext_format(doc, job_role(selection.job), "%s %s", job_mark(selection.job), what);
	if (*spent)
		richtext_format(doc, ROLE_FAINT, " %s tokens %s", glyph(GLYPH_DOT), spent);
	richtext_limit(doc, 2);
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
		return MIN(height, VALUE_LINES);
	if (!roomy)
		return 1;
	return CLAMP(height - 2 * FORM_ROWS + 4 + row, 1, VALUE_LINES);
}

void drawer_draw(struct app *app, struct view *view, struct rect rect)
{
	struct drawer *drawer = (struct drawer *)view;
	const struct task *task = shown_task(app, drawer);
	struct rect space = draw_panel(rect, app_box(app, view), task->id);
	const bool roomy = space.h >= 2 * FORM_ROWS;

	if (roomy) {
		draw_origin(task, rect_take_bottom(&space, 1));
		draw_work(app, task, &space);
	}
	for (int row = first_row(drawer, space.h, roomy); row < FORM_ROW_NOTES; row++)
		draw_value(app, drawer, row, &space, value_lines(drawer, row, space.h, roomy));
	if (roomy)
		rect_take_top(&space, 1);
	draw_notes(app, drawer, space);
	if (view->field)
		field_add_target(app, view);
}
