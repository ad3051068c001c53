/* The selected task's fields, on the right. Each is saved by itself. */
#include "tui/views.h"

#include "tui/cards.h"
#include "tui/subject.h"
#include "tui/form.h"
#include "tui/issue_tag.h"
#include "tui/jobs.h"
#include "tui/keys.h"
#include "tui/term.h"
#include "tui/widgets.h"

#define LABEL_WIDTH 13
#define VALUE_LINES 4

struct drawer {
	struct view view;
	int row;
	cJSON *edit;		 /* while there is a field */
	const struct task *held; /* what that edit began on, in case the task goes */
	struct doc *notes;	 /* laid out for: */
	char *notes_key;
	int first, page;
};

static struct drawer *drawer_of(const struct app *app)
{
	return (struct drawer *)app_find(app, &drawer_view);
}

static const struct task *task_in(const struct app *app, const struct drawer *drawer)
{
	if (!drawer->held)
		return cards_selected(app);
	const struct task *now = board_find(app->board, drawer->held->id);
	return now ? now : drawer->held;
}

void drawer_open(struct app *app)
{
	if (!drawer_of(app))
		app_push(app, &drawer_view);
}

static void begin(struct app *app, struct drawer *drawer)
{
	drawer->held = task_ref(cards_selected(app));
	drawer->edit = form_begin(app, drawer->held, drawer->row);
	drawer->view.field = field_new(json_string(drawer->edit, "text"),
				       drawer->row == FORM_ROW_NOTES ? TEXT_BLOCK : TEXT_LINE);
}

static const cJSON *typed_edit(struct drawer *drawer)
{
	json_set_string(drawer->edit, "text", drawer->view.field->text->str);
	return drawer->edit;
}

static void end(struct drawer *drawer)
{
	g_clear_pointer(&drawer->view.field, field_free);
	g_clear_pointer(&drawer->edit, cJSON_Delete);
	task_unref(g_steal_pointer(&drawer->held));
}

/* It never turns to another task unasked, where the next key would edit the wrong one. */
static void drawer_changed(struct app *app, struct view *view)
{
	if (!view->field && app->cards->slipped)
		app_close(app, view);
}

static void end_or_close(struct app *app, struct drawer *drawer)
{
	const bool same = text_is(drawer->held->id, app->cards->selected);

	end(drawer);
	if (!same)
		app_close(app, &drawer->view);
}

/* A crash then loses only the last moments of typing. */
static void autosave(struct app *app, struct view *view)
{
	if (view->field)
		form_keep(app, typed_edit((struct drawer *)view));
}

static void drawer_typed(struct app *app, struct view *view)
{
	app_after(app, view, 1000, autosave);
}

static void drawer_close(struct app *app, struct view *view)
{
	struct drawer *drawer = (struct drawer *)view;

	autosave(app, view);
	end(drawer);
	doc_free(drawer->notes);
	g_free(drawer->notes_key);
}

static void leave(struct app *app)
{
	struct drawer *drawer = drawer_of(app);
	g_autofree char *key = keys_label(app, "save");

	if (board_find(app->board, drawer->held->id))
		app_say(app, TONE_INFO, "kept as a draft; %s saves it", key);
	else
		app_say(app, TONE_WARNING, "%s is gone; C-y in any field brings your text back",
			drawer->held->id);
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

	/* After a conflict the field closes, so that both versions can be seen. */
	if (!form_save(app, typed_edit(drawer), &error) && error_code(error) != ERR_CONFLICT)
		return;
	end_or_close(app, drawer);
}

static void edit_outside(struct app *app, cJSON *edit)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = term_edit(json_string(edit, "text"), app->workspace->state, &error);

	if (!text) {
		app_say(app, TONE_ERROR, "%s", error->message);
		return;
	}
	json_set_string(edit, "text", text);
	form_save(app, edit, NULL);
}

void drawer_edit_notes(struct app *app)
{
	g_autoptr(cJSON) edit = form_begin(app, cards_selected(app), FORM_ROW_NOTES);

	drawer_open(app);
	drawer_of(app)->row = FORM_ROW_NOTES;
	edit_outside(app, edit);
}

static void continue_outside(struct app *app)
{
	struct drawer *drawer = drawer_of(app);
	g_autoptr(cJSON) edit = cJSON_Duplicate(typed_edit(drawer), true);

	form_keep(app, edit);
	end_or_close(app, drawer);
	edit_outside(app, edit);
}

static const char *unless_in_notes(const struct app *app)
{
	return drawer_of(app)->row == FORM_ROW_NOTES ? NULL : "";
}

static const char *unless_in_line(const struct app *app)
{
	return unless_in_notes(app) ? NULL : "";
}

static void new_line(struct app *app)
{
	field_insert(drawer_of(app)->view.field, "\n");
}

static const char *unless_choice(const struct app *app)
{
	return form_rows[drawer_of(app)->row].kind == FORM_CHOICE ? unless_writable(app) : "";
}

static void step_choice(struct app *app, int step)
{
	const struct task *task = cards_selected(app);
	const int row = drawer_of(app)->row;
	const char *word =
		row == FORM_ROW_STATUS
			? status_names[((int)task->status + step + STATUS_COUNT) % STATUS_COUNT]
			: priority_names[((int)task->priority + step + PRIORITY_COUNT) %
					 PRIORITY_COUNT];

	jobs_try(app, (struct request){ "edit", json_object("id", task->id, form_rows[row].name,
							    word, NULL) });
}

static void change(struct app *app)
{
	struct drawer *drawer = drawer_of(app);

	if (form_rows[drawer->row].kind == FORM_CHOICE)
		step_choice(app, 1);
	else
		begin(app, drawer);
}

static const char *unless_draft(const struct app *app)
{
	return form_draft(app, cards_selected(app), drawer_of(app)->row)
		       ? NULL
		       : "this field has no draft";
}

static void save_draft(struct app *app)
{
	g_autoptr(cJSON) edit = form_begin(app, cards_selected(app), drawer_of(app)->row);

	form_save(app, edit, NULL);
}

static void discard_draft(struct app *app)
{
	form_discard(app, cards_selected(app), drawer_of(app)->row);
	app_say(app, TONE_INFO, "discarded; C-y in any field brings the text back");
}

static void step_field(struct app *app, int step)
{
	struct drawer *drawer = drawer_of(app);

	drawer->row = (drawer->row + step + FORM_ROWS) % FORM_ROWS;
}

/* Below the last field, it scrolls the notes. */
static void step_row(struct app *app, int step)
{
	struct drawer *drawer = drawer_of(app);

	if (drawer->row == FORM_ROW_NOTES && drawer->first + step >= 0)
		drawer->first += step;
	else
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

static bool row_mouse(struct app *app, const struct target *target, const struct input *input)
{
	struct drawer *drawer = (struct drawer *)target->view;

	if (input->kind == INPUT_WHEEL)
		drawer->first += input->turn * 3;
	else if (input->kind == INPUT_PRESS && drawer->row == target->index)
		action_run(app, action_find(app, "change"));
	else if (input->kind == INPUT_PRESS)
		drawer->row = target->index;
	return true;
}

static void add_dependencies(struct doc *doc, const struct app *app, const struct task *task)
{
	for (char **id = task->depends_on; *id; id++) {
		const struct task *other = board_find(app->board, *id);
		const bool open = other && other->status != STATUS_DONE;
		const int height = doc_height(doc);
		doc_format(doc, open ? ROLE_WARNING : ROLE_SUCCESS, "%s%s ", *id,
			   open || !other ? "" : glyph(GLYPH_CHECK));
		doc_add(doc, ROLE_FAINT, other ? other->title : "is not on the board");
		doc_limit(doc, height + 1);
	}
}

static void add_saved(struct doc *doc, const struct app *app, const struct task *task, int row)
{
	g_autofree char *text = form_text(task, row);
	const unsigned shade = row == FORM_ROW_STATUS	  ? task->status
			       : row == FORM_ROW_PRIORITY ? task->priority
							  : 0;

	if (!*text)
		doc_add(doc, ROLE_FAINT, "none");
	else if (row == FORM_ROW_DEPENDS)
		add_dependencies(doc, app, task);
	else if (row == FORM_ROW_NOTES)
		doc_add_markdown(doc, ROLE_TEXT, text);
	else
		doc_add(doc, form_rows[row].role + shade, text);
}

static struct doc *value_doc(const struct app *app, const struct task *task, int row, int width)
{
	const cJSON *draft = form_draft(app, task, row);
	struct doc *doc = doc_new(width);

	if (draft && row == FORM_ROW_NOTES) {
		doc_add(doc, ROLE_WARNING, "Draft, not saved:");
		doc_add_markdown(doc, ROLE_TEXT, json_string(draft, "text"));
		doc_gap(doc);
	} else if (draft) {
		doc_add(doc, ROLE_WARNING, "draft: ");
		doc_format(doc, ROLE_TEXT, "%s\n", json_string(draft, "text"));
	}
	if (json_bool(draft, "conflict", false))
		doc_add(doc, ROLE_ERROR, "theirs: ");
	if (!draft || json_bool(draft, "conflict", false))
		add_saved(doc, app, task, row);
	return doc;
}

static void draw_label(struct app *app, struct drawer *drawer, int row, struct rect rect)
{
	const bool here = row == drawer->row;

	if (!drawer->view.field)
		frame_add_target(app,
				 (struct target){ rect, row_mouse, &drawer->view, .index = row });
	draw_format(&rect, here ? ROLE_FOCUS : ROLE_FAINT, "%s%s ",
		    here ? glyph(GLYPH_POINTER) : " ", form_rows[row].label);
	if (row == FORM_ROW_NOTES)
		draw_fill((struct rect){ rect.x, rect.y, rect.w - 1, MIN(rect.h, 1) }, ROLE_BORDER,
			  glyph(GLYPH_RULE));
}

static void draw_value(struct app *app, struct drawer *drawer, int row, struct rect *space,
		       int most)
{
	struct field *field = row == drawer->row ? drawer->view.field : NULL;
	const int width = space->w - LABEL_WIDTH - 1;
	g_autoptr(Doc) doc = value_doc(app, task_in(app, drawer), row, width);

	doc_limit(doc, most);
	struct rect rect =
		rect_take_top(space, field ? field_height(field, width, most) : doc_height(doc));
	draw_label(app, drawer, row, rect);
	rect_take_left(&rect, LABEL_WIDTH);
	rect_take_right(&rect, 1);
	if (field)
		field_draw(field, rect);
	else
		doc_draw(doc, rect, 0);
}

static void lay_out_notes(const struct app *app, struct drawer *drawer, int width)
{
	const struct task *task = task_in(app, drawer);
	const cJSON *draft = form_draft(app, task, FORM_ROW_NOTES);
	const char *text = text_or(json_string(draft, "text"), "");
	g_autofree char *id = g_strconcat(task->id, " ", NULL);
	g_autofree char *key = g_strdup_printf(
		"%s%s %d %d %d %" G_GUINT64_FORMAT, id, task->rev, width, draft != NULL,
		json_bool(draft, "conflict", false), text_hash(text, strlen(text)));

	if (text_is(key, drawer->notes_key))
		return;
	if (!g_str_has_prefix(text_or(drawer->notes_key, ""), id))
		drawer->first = 0;
	doc_free(drawer->notes);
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
	doc_draw_scrolled(drawer->notes, rect, &drawer->first);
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
	const struct subject subject = subject_named(app, task->id);

	if (!subject.job)
		return;
	g_autofree char *what = job_describe(app, subject.plan, subject.job);
	g_autofree char *spent = job_spending(app, subject.job);
	g_autoptr(Doc) doc = doc_new(space->w - 2);
	doc_format(doc, job_role(subject.job), "%s %s", job_mark(subject.job), what);
	if (*spent)
		doc_format(doc, ROLE_FAINT, " %s tokens %s", glyph(GLYPH_DOT), spent);
	doc_limit(doc, 2);
	doc_draw(doc, rect_inset(rect_take_bottom(space, doc_height(doc)), 1, 0), 0);
}

static void drawer_draw(struct app *app, struct view *view, struct rect rect)
{
	struct drawer *drawer = (struct drawer *)view;
	const struct task *task = task_in(app, drawer);
	const bool focused = app_focus(app) == view;
	struct rect space = draw_box(rect, focused ? BOX_HEAVY : BOX_LIGHT,
				     focused ? ROLE_FOCUS : ROLE_BORDER, task->id);
	const bool roomy = space.h >= 2 * FORM_ROWS;

	if (roomy) {
		draw_origin(task, rect_take_bottom(&space, 1));
		draw_work(app, task, &space);
	}
	/* Where room is short, the rows above give way to the one in use. */
	const int first = roomy				  ? 0
			  : drawer->row == FORM_ROW_NOTES ? FORM_ROW_NOTES
							  : MAX(drawer->row - space.h / 2, 0);
	for (int row = first; row < FORM_ROW_NOTES; row++)
		draw_value(app, drawer, row, &space,
			   row == drawer->row ? MIN(space.h, VALUE_LINES)
			   : roomy ? CLAMP(space.h - 2 * FORM_ROWS + 4 + row, 1, VALUE_LINES)
				   : 1);
	rect_take_top(&space, roomy);
	draw_notes(app, drawer, space);
	if (view->field)
		field_add_target(app, view);
}

static const struct keymap drawer_keys = {
	"Drawer",
	ACTIONS({ "save", "C-s", "Save the field's draft", save_draft, "save draft", unless_draft },
		{ "discard", "X", "Discard the field's draft", discard_draft, "discard",
		  unless_draft },
		{ "change", "Enter", "Edit the field", change, "edit", unless_writable },
		{ "back", "Esc q", "Close the drawer", app_back, "close" },
		{ "left", "Left h", "Choose the previous status or priority", .hint = "choose",
		  unless_choice, step_choice, -1 },
		{ "right", "Right l", "Choose the next", .hint = "choose", unless_choice,
		  step_choice, 1 },
		{ "up", "Up k", "Go to the field above", .hint = "field", .run_with = step_row,
		  -1 },
		{ "down", "Down j", "Go to the field below, then scroll the notes", .hint = "field",
		  .run_with = step_row, 1 },
		{ "next-field", "Tab", "Go round the fields", .run_with = step_field, 1 },
		{ "previous-field", "S-Tab", "Go round them backward", .run_with = step_field, -1 },
		{ "page-up", "PgUp C-b", "Scroll the notes up", .run_with = step_pages, -1 },
		{ "page-down", "PgDn C-f", "Scroll the notes down", .run_with = step_pages, 1 },
		{ "edit-notes", "e", "Edit the notes in $EDITOR", drawer_edit_notes, "$EDITOR",
		  unless_writable }),
};

static const struct keymap drawer_typing_keys = {
	"Editing a field",
	ACTIONS({ "submit", "Enter", "Save a field of one line", save_typed, "save",
		  unless_in_line },
		{ "new-line", "Enter", "Start a line in the notes", new_line,
		  .why_not = unless_in_notes },
		{ "save", "C-s", "Save the field", save_typed, "save" },
		{ "next-field", "Tab", "Save, and go to the next field", .run_with = save_and_step,
		  1 },
		{ "previous-field", "S-Tab", "Save, and go to the one before",
		  .run_with = save_and_step, -1 },
		{ "editor", "C-o", "Go on in $EDITOR", continue_outside, "$EDITOR" },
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
