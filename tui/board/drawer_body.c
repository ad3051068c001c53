/* The part of the drawer that scrolls: notes with their checkboxes, comments, details, history. */
#include "tui/board/drawer.h"

#include "board/describe.h"
#include "tui/board/card_list.h"
#include "tui/board/task_text.h"
#include "tui/op_queue.h"
#include "tui/views.h"

static void take_history(struct app *app, const struct op_outcome *outcome)
{
	struct drawer *drawer = (struct drawer *)app_find(app, &drawer_view);

	/* The rest of the drawer is of use without a history, and an older reply is of none. */
	if (outcome->error)
		g_clear_pointer(&app->message, g_free);
	if (outcome->error || !drawer ||
	    !text_is(outcome->context->valuestring, drawer->history_asked))
		return;
	cJSON_Delete(drawer->history);
	drawer->history = cJSON_Duplicate(outcome->reply->json, true);
	text_take(&drawer->history_id, g_strdup(json_string(outcome->args, "id")));
	drawer->is_current = false;
}

/* The history is in a file, so it is read off this thread, once the task's changes are saved. */
static void ask_history(struct app *app, struct drawer *drawer, const struct task *task)
{
	g_autofree char *wanted = g_strconcat(task->id, " ", task->rev, NULL);

	if (app->board != app->overview->board || app->overview->problem ||
	    !board_find(app->board, task->id) || text_is(wanted, drawer->history_asked))
		return;
	op_queue_start(app, (struct op_request){ "history", json_object("id", task->id, NULL),
						 cJSON_CreateString(wanted), take_history,
						 .quiet = true });
	text_take(&drawer->history_asked, g_steal_pointer(&wanted));
}

static void add_notes(struct drawer *drawer, const struct task *task, struct form_draft draft)
{
	struct richtext *doc = drawer->body;

	if (draft.text) {
		richtext_add(doc, ROLE_WARNING, "Draft, not saved:\n");
		richtext_add_markdown(doc, ROLE_TEXT, draft.text);
		richtext_gap(doc);
	}
	if (draft.conflict) {
		richtext_add(doc, ROLE_ERROR, "theirs: ");
		richtext_add_markdown(doc, ROLE_TEXT, text_or(task->notes, "none"));
	} else if (!draft.text && *task->notes) {
		richtext_add_checklist(doc, task->notes, drawer->checkboxes);
	} else if (!draft.text) {
		richtext_add(doc, ROLE_FAINT, "none");
	}
}

static void add_details(struct richtext *doc, const struct board *board, const struct task *task)
{
	/* The fields above show these, unless there are more dependencies than they have lines. */
	static const char *const shown_above[] = { "after", "status",	"priority",
						   "tags",  "assignee", "due",
						   "defer", "parent",	NULL };
	g_autoptr(GArray) facts = describe_facts(board, task, FACTS_ALL);
	const bool has_many = g_strv_length(task->depends_on) > FORM_VALUE_LINES;

	task_text_add_heading(doc, "Details");
	task_text_add_facts(doc, task, facts, has_many ? shown_above + 1 : shown_above);
}

static void lay_out(const struct app *app, struct drawer *drawer, const struct task *task,
		    int width)
{
	const struct form_draft draft = form_draft(app, task, FORM_ROW_NOTES);
	const char *text = text_or(draft.text, "");
	g_autofree char *id = g_strconcat(task->id, " ", NULL);
	g_autofree char *key =
		g_strdup_printf("%s%s %d %d %d %" G_GUINT64_FORMAT, id, task->rev, width,
				draft.text != NULL, draft.conflict, text_hash(text, strlen(text)));

	if (drawer->is_current && text_is(key, drawer->body_key))
		return;
	if (!g_str_has_prefix(text_or(drawer->body_key, ""), id))
		drawer->first = drawer->checkbox = 0;
	richtext_free(drawer->body);
	g_clear_pointer(&drawer->checkboxes, g_array_unref);
	drawer->body = richtext_new(width);
	drawer->checkboxes = g_array_new(FALSE, FALSE, sizeof(struct checkbox));
	add_notes(drawer, task, draft);
	task_text_add_comments(drawer->body, task);
	add_details(drawer->body, app->board, task);
	if (text_is(drawer->history_id, task->id))
		task_text_add_history(drawer->body, drawer->history);
	text_take(&drawer->body_key, g_steal_pointer(&key));
	drawer->is_current = true;
}

void drawer_clear_body(struct drawer *drawer)
{
	richtext_free(drawer->body);
	g_free(drawer->body_key);
	g_clear_pointer(&drawer->checkboxes, g_array_unref);
	cJSON_Delete(drawer->history);
	g_free(drawer->history_id);
	g_free(drawer->history_asked);
}

/* Returns NULL unless there is such a checkbox and it is on the screen. */
static const struct checkbox *visible_checkbox(const struct drawer *drawer, int index)
{
	if (!drawer->checkboxes || index < 0 || index >= (int)drawer->checkboxes->len)
		return NULL;

	const struct checkbox *box = &g_array_index(drawer->checkboxes, struct checkbox, index);
	if (box->line < drawer->first || box->line >= drawer->first + drawer->page)
		return NULL;
	return box;
}

const struct checkbox *drawer_checkbox(const struct drawer *drawer)
{
	if (drawer->row != FORM_ROW_NOTES)
		return NULL;
	return visible_checkbox(drawer, drawer->checkbox);
}

bool drawer_step_body(struct drawer *drawer, int step)
{
	if (!visible_checkbox(drawer, drawer->checkbox + step)) {
		if (drawer->first + step < 0)
			return false;
		drawer->first += step;
	}
	if (visible_checkbox(drawer, drawer->checkbox + step))
		drawer->checkbox += step;
	return true;
}

void drawer_tick(struct app *app, const struct checkbox *checkbox)
{
	g_autoptr(FormEdit) edit = form_begin(app, card_list_selected(app), FORM_ROW_NOTES);

	if (checkbox->offset >= strlen(edit->text))
		return;

	char *mark = &edit->text[checkbox->offset];
	*mark = *mark == ' ' ? 'x' : ' ';
	form_save(app, edit, NULL);
}

static bool checkbox_mouse(struct app *app, const struct mouse_target *target,
			   const struct input *input)
{
	struct drawer *drawer = (struct drawer *)target->view;

	if (input->kind != INPUT_PRESS)
		return false;
	drawer->row = FORM_ROW_NOTES;
	drawer->checkbox = target->index;
	if (!why_not_writable(app))
		drawer_tick(app, drawer_checkbox(drawer));
	return true;
}

static void draw_checkboxes(struct app *app, struct drawer *drawer, struct rect rect)
{
	for (int i = 0; i < (int)drawer->checkboxes->len; i++) {
		const struct checkbox *box = visible_checkbox(drawer, i);
		if (!box)
			continue;
		/* After scrolling, the cursor comes to the first checkbox in sight. */
		if (!visible_checkbox(drawer, drawer->checkbox))
			drawer->checkbox = i;

		const int y = rect.y + box->line - drawer->first;
		frame_add_target(app, (struct mouse_target){ { rect.x, y, rect.w, 1 },
							     checkbox_mouse,
							     &drawer->view,
							     .index = i });
		if (box == drawer_checkbox(drawer))
			draw_fill((struct rect){ rect.x - 1, y, 1, 1 }, ROLE_FOCUS,
				  glyph(GLYPH_GUTTER));
	}
}

void drawer_draw_body(struct app *app, struct drawer *drawer, const struct task *task,
		      struct rect rect)
{
	ask_history(app, drawer, task);
	lay_out(app, drawer, task, rect.w);
	richtext_draw_scrolled(drawer->body, rect, &drawer->first);
	if (!drawer->view.field)
		draw_checkboxes(app, drawer, rect);
}
