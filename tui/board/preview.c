#include "tui/board/preview.h"

#include "board/describe.h"
#include "tui/board/card_list.h"
#include "tui/board/task_text.h"
#include "tui/keys.h"

#define MIN_SCREEN 150 /* columns */
#define MAX_WIDTH 80
#define BYTES_PER_CELL 4 /* notes are cut to this much, which is more than can show */

static struct richtext *lay_out(const struct app *app, const struct task *task, struct rect rect)
{
	static const char *const left_out[] = { "rev", NULL };
	struct richtext *doc = richtext_new(rect.w);
	g_autoptr(GArray) facts = describe_facts(app->board, task, FACTS_QUICK);
	g_autofree char *notes = text_cut(task->notes, (size_t)(rect.w * rect.h) * BYTES_PER_CELL);

	richtext_add(doc, ROLE_STRONG, task->title);
	richtext_gap(doc);
	task_text_add_work(doc, app, task);
	task_text_add_facts(doc, task, facts, left_out);
	if (*notes) {
		task_text_add_heading(doc, "Notes");
		richtext_add_markdown(doc, ROLE_TEXT, notes);
	}
	if (richtext_height(doc) < rect.h)
		task_text_add_comments(doc, task);
	richtext_limit(doc, MAX(rect.h, 1));
	return doc;
}

static bool preview_mouse(struct app *app, const struct mouse_target *target,
			  const struct input *input)
{
	(void)target;
	if (input->kind == INPUT_PRESS)
		action_run(app, action_find(app, "open"));
	return true;
}

void preview_draw(struct app *app, const struct view *view, struct rect *rect)
{
	const struct task *task = card_list_selected(app);

	if (!task || app->cards->hides_preview || rect->w < MIN_SCREEN ||
	    app_box(app, view) != BOX_HEAVY)
		return;

	const struct rect panel = rect_take_right(rect, MIN(rect->w * 3 / 10, MAX_WIDTH));
	const struct rect inside = rect_inset(draw_panel(panel, BOX_LIGHT, task->id), 1, 0);
	g_autoptr(RichText) doc = lay_out(app, task, inside);
	richtext_draw(doc, inside, 0);
	frame_add_target(app, (struct mouse_target){ panel, preview_mouse });
}

static const char *why_no_room(const struct app *app)
{
	if (app_focus(app)->rect.w < MIN_SCREEN)
		return "the preview needs " G_STRINGIFY(MIN_SCREEN) " columns";
	return NULL;
}

static void toggle(struct app *app)
{
	app->cards->hides_preview = !app->cards->hides_preview;
}

const struct keymap preview_keys = {
	"Wide screens",
	ACTIONS({ "preview", "v", "Hide or show the selected task beside the cards", toggle,
		  .why_not = why_no_room }),
};
