/* The keys of the drawer: moving between a task's fields, and editing them. */
#include "tui/board/drawer.h"

#include "tui/board/card_list.h"
#include "tui/board/form.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/term/terminal.h"
#include "tui/views.h"

static struct drawer *drawer_of(const struct app *app)
{
	return (struct drawer *)app_find(app, &drawer_view);
}

void drawer_open(struct app *app)
{
	if (!drawer_of(app))
		app_push(app, &drawer_view);
}

static void begin_edit(struct app *app, struct drawer *drawer)
{
	drawer->edited_task = task_ref(card_list_selected(app));
	drawer->edit = form_begin(app, drawer->edited_task, drawer->row);
	drawer->view.field = field_new(drawer->edit->text, form_shape(drawer->row));
}

/* Returns the edit, brought up to date with what was typed. */
static const struct form_edit *typed_edit(struct drawer *drawer)
{
	text_take(&drawer->edit->text, g_strdup(drawer->view.field->text->str));
	return drawer->edit;
}

static void end_edit(struct drawer *drawer)
{
	g_clear_pointer(&drawer->view.field, field_free);
	g_clear_pointer(&drawer->edit, form_edit_free);
	g_clear_pointer(&drawer->suggestions, g_ptr_array_unref);
	task_unref(g_steal_pointer(&drawer->edited_task));
}

/* The drawer closes when its task disappears, so that the next key cannot edit another task. */
static void drawer_changed(struct app *app, struct view *view)
{
	struct drawer *drawer = (struct drawer *)view;

	/* The details name other tasks, so any change to the board can outdate them. */
	if (drawer->board != app->board) {
		board_unref(drawer->board);
		drawer->board = board_ref(app->board);
		drawer->is_current = false;
	}
	if (!view->field && app->cards->selection_lost)
		app_close(app, view);
}

static void end_or_close(struct app *app, struct drawer *drawer)
{
	const bool same = text_is(drawer->edited_task->id, app->cards->selected);

	end_edit(drawer);
	if (!same)
		app_close(app, &drawer->view);
}

/* The draft is saved while the person types, so that a crash loses very little. */
static void autosave(struct app *app, struct view *view)
{
	if (view->field)
		form_keep(app, typed_edit((struct drawer *)view));
}

static void drawer_typed(struct app *app, struct view *view)
{
	drawer_suggest(app, (struct drawer *)view);
	app_after(app, view, 1000, autosave);
}

static void drawer_close(struct app *app, struct view *view)
{
	struct drawer *drawer = (struct drawer *)view;

	autosave(app, view);
	end_edit(drawer);
	drawer_clear_body(drawer);
	board_unref(drawer->board);
}

static void leave(struct app *app)
{
	struct drawer *drawer = drawer_of(app);
	g_autofree char *key = keys_label(app, "save");

	if (board_find(app->board, drawer->edited_task->id))
		app_say(app, TONE_INFO, "kept as a draft; %s saves it", key);
	else
		app_say(app, TONE_WARNING, "%s is gone; C-y in any field brings your text back",
			drawer->edited_task->id);
	if (!form_keep(app, typed_edit(drawer)))
		g_clear_pointer(&app->message, g_free);
	else
		text_take(&app->cut, g_strdup(drawer->view.field->text->str));
	end_or_close(app, drawer);
}

static void save_typed(struct app *app)
{
	struct drawer *drawer = drawer_of(app);
	g_autoptr(GError) error = NULL;

	/* Only a suggestion that the person moved to replaces what they typed. */
	if (drawer->suggestion > 0 && drawer_can_complete(drawer))
		drawer_complete(drawer);
	/* After a conflict the field closes, so that both versions can be seen. */
	if (!form_save(app, typed_edit(drawer), &error) && error_code(error) != ERR_CONFLICT)
		return;
	end_or_close(app, drawer);
}

static void edit_in_editor(struct app *app, struct form_edit *edit)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = term_edit(edit->text, app->workspace->state, &error);

	if (!text) {
		app_say(app, TONE_ERROR, "%s", error->message);
		return;
	}
	text_take(&edit->text, g_steal_pointer(&text));
	form_save(app, edit, NULL);
}

void drawer_edit_notes(struct app *app)
{
	g_autoptr(FormEdit) edit = form_begin(app, card_list_selected(app), FORM_ROW_NOTES);

	drawer_open(app);
	drawer_of(app)->row = FORM_ROW_NOTES;
	edit_in_editor(app, edit);
}

static void continue_in_editor(struct app *app)
{
	struct drawer *drawer = drawer_of(app);
	form_keep(app, typed_edit(drawer));
	g_autoptr(FormEdit) edit = g_steal_pointer(&drawer->edit);
	end_or_close(app, drawer);
	edit_in_editor(app, edit);
}

static const char *why_cannot_start_line(const struct app *app)
{
	return drawer_of(app)->row == FORM_ROW_NOTES ? NULL : "";
}

static const char *why_cannot_submit(const struct app *app)
{
	return drawer_of(app)->row == FORM_ROW_NOTES ? "" : NULL;
}

static void new_line(struct app *app)
{
	field_insert(drawer_of(app)->view.field, "\n");
}

static const char *why_cannot_choose(const struct app *app)
{
	if (form_rows[drawer_of(app)->row].kind != FORM_CHOICE)
		return "";
	return why_not_writable(app);
}

static void step_choice(struct app *app, int step)
{
	const struct task *task = card_list_selected(app);
	const int row = drawer_of(app)->row;
	const char *word;

	if (row == FORM_ROW_STATUS)
		word = status_names[((int)task->status + step + STATUS_COUNT) % STATUS_COUNT];
	else
		word = priority_names[((int)task->priority + step + PRIORITY_COUNT) %
				      PRIORITY_COUNT];

	op_queue_try(app,
		     (struct op_request){ "edit", json_object("id", task->id, form_rows[row].name,
							      word, NULL) });
}

static void change(struct app *app)
{
	struct drawer *drawer = drawer_of(app);

	if (form_rows[drawer->row].kind == FORM_CHOICE)
		step_choice(app, 1);
	else
		begin_edit(app, drawer);
}

static const char *why_cannot_use_draft(const struct app *app)
{
	if (!form_draft(app, card_list_selected(app), drawer_of(app)->row).text)
		return "this field has no draft";
	return NULL;
}

static void save_draft(struct app *app)
{
	g_autoptr(FormEdit) edit = form_begin(app, card_list_selected(app), drawer_of(app)->row);

	form_save(app, edit, NULL);
}

static void discard_draft(struct app *app)
{
	form_discard(app, card_list_selected(app), drawer_of(app)->row);
	app_say(app, TONE_INFO, "discarded; C-y in any field brings the text back");
}

static void step_field(struct app *app, int step)
{
	struct drawer *drawer = drawer_of(app);

	drawer->row = (drawer->row + step + FORM_ROWS) % FORM_ROWS;
}

/* Moves to the field above or below. In the last field it moves through the notes instead. */
static void step_row(struct app *app, int step)
{
	struct drawer *drawer = drawer_of(app);

	if (drawer->row != FORM_ROW_NOTES || !drawer_step_body(drawer, step))
		drawer->row = CLAMP(drawer->row + step, 0, FORM_ROWS - 1);
}

static void step_pages(struct app *app, int pages)
{
	struct drawer *drawer = drawer_of(app);

	drawer->first = MAX(drawer->first + pages * MAX(drawer->page - 1, 1), 0);
}

static void save_and_step(struct app *app, int step)
{
	save_typed(app);
	if (drawer_of(app) && !drawer_of(app)->view.field && !app->message)
		step_field(app, step);
}

static const char *why_cannot_tick(const struct app *app)
{
	if (!drawer_checkbox(drawer_of(app)))
		return "";
	return why_not_writable(app);
}

static void tick(struct app *app)
{
	drawer_tick(app, drawer_checkbox(drawer_of(app)));
}

static const char *why_cannot_complete(const struct app *app)
{
	return offered_if(drawer_can_complete(drawer_of(app)));
}

static void complete(struct app *app)
{
	drawer_complete(drawer_of(app));
}

static const char *why_no_suggestions(const struct app *app)
{
	return offered_if(drawer_of(app)->suggestions != NULL);
}

static void step_suggestion(struct app *app, int step)
{
	struct drawer *drawer = drawer_of(app);
	const int count = (int)drawer->suggestions->len;

	drawer->suggestion = (drawer->suggestion + step + count) % count;
}

static const struct keymap drawer_keys = {
	"Drawer",
	ACTIONS({ "save", "C-s", "Save the field's draft", save_draft, "save draft",
		  why_cannot_use_draft },
		{ "discard", "X", "Discard the field's draft", discard_draft, "discard",
		  why_cannot_use_draft },
		{ "checkbox", "Space", "Tick or clear the checkbox in the notes", tick, "tick",
		  why_cannot_tick },
		{ "change", "Enter", "Edit the field", change, "edit", why_not_writable },
		{ "back", "Esc q", "Close the drawer", app_back, "close" },
		{ "left", "Left h", "Choose the previous status or priority", .hint = "choose",
		  why_cannot_choose, step_choice, -1 },
		{ "right", "Right l", "Choose the next", .hint = "choose", why_cannot_choose,
		  step_choice, 1 },
		{ "up", "Up k", "Go to the field above", .hint = "field", .run_with = step_row,
		  -1 },
		{ "down", "Down j", "Go to the field below, then through the notes",
		  .hint = "field", .run_with = step_row, 1 },
		{ "next-field", "Tab", "Go round the fields", .run_with = step_field, 1 },
		{ "previous-field", "S-Tab", "Go round them backward", .run_with = step_field, -1 },
		{ "page-up", "PgUp C-b", "Scroll the notes up", .run_with = step_pages, -1 },
		{ "page-down", "PgDn C-f", "Scroll the notes down", .run_with = step_pages, 1 },
		{ "edit-notes", "e", "Edit the notes in $EDITOR", drawer_edit_notes, "$EDITOR",
		  why_not_writable },
		{ "comment-task", "c", "Add a comment of one line", .hint = "comment",
		  why_not_writable, card_ask_comment, TEXT_LINE }),
};

static const struct keymap drawer_typing_keys = {
	"Editing a field",
	ACTIONS({ "complete", "Tab", "Take the suggested tag, name or task", complete, "complete",
		  why_cannot_complete },
		{ "previous-suggestion", "Up C-p", "Go to the suggestion above",
		  .why_not = why_no_suggestions, step_suggestion, -1 },
		{ "next-suggestion", "Down C-n", "Go to the suggestion below",
		  .why_not = why_no_suggestions, step_suggestion, 1 },
		{ "submit", "Enter", "Save a field of one line", save_typed, "save",
		  why_cannot_submit },
		{ "new-line", "Enter", "Start a line in the notes", new_line,
		  .why_not = why_cannot_start_line },
		{ "save", "C-s", "Save the field", save_typed, "save" },
		{ "next-field", "Tab", "Save, and go to the next field", .run_with = save_and_step,
		  1 },
		{ "previous-field", "S-Tab", "Save, and go to the one before",
		  .run_with = save_and_step, -1 },
		{ "editor", "C-o", "Go on in $EDITOR", continue_in_editor, "$EDITOR" },
		{ "leave", "Esc C-c", "Keep the text as a draft, and preview it", leave,
		  "preview" }),
};

const struct view_ops drawer_view = {
	.title = "Task",
	.size = sizeof(struct drawer),
	.placement = PLACE_SIDE,
	.keymaps = KEYMAPS(&drawer_keys, &card_keys, &job_keys, &sync_keys),
	.typing = &drawer_typing_keys,
	.draw = drawer_draw,
	.changed = drawer_changed,
	.typed = drawer_typed,
	.close = drawer_close,
};
