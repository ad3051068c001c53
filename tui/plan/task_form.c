#include "tui/plan/task_form.h"

#include "board/fields.h"
#include "run/approval.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"
#include "worker/catalog.h"

#define LABEL_WIDTH 10

static const enum role style_roles[] = {
	[STYLE_TEXT] = ROLE_TEXT,     [STYLE_IDS] = ROLE_ID,	    [STYLE_COMMAND] = ROLE_CODE,
	[STYLE_PATHS] = ROLE_WARNING, [STYLE_NAME] = ROLE_ASSIGNEE, [STYLE_NETWORK] = ROLE_ERROR,
};

struct task_form {
	struct view view;
	char *id;
	int row;
};

/* The form has a row for each field that says what holds without it. Returns NULL past the last. */
static const struct task_field *field_at(int row)
{
	for (const struct task_field *field = task_fields; field->name; field++) {
		if (!field->unset)
			continue;
		if (row == 0)
			return field;
		row--;
	}
	return NULL;
}

static int count_rows(void)
{
	int rows = 0;

	while (field_at(rows))
		rows++;
	return rows;
}

static bool is_list_of_words(const struct task_field *field)
{
	return field_is_network(field) || (field->kind == FIELD_LIST && field->style == STYLE_IDS);
}

static bool is_list_of_lines(const struct task_field *field)
{
	return field->kind == FIELD_LIST && field->style != STYLE_IDS;
}

static enum role role_of(const struct task_field *field)
{
	if (text_is(field->name, "title"))
		return ROLE_STRONG;
	if (text_is(field->name, "rules"))
		return ROLE_TAG;
	return style_roles[field->style];
}

char *task_form_join(const cJSON *list)
{
	g_auto(GStrv) items = json_texts(list);
	g_autoptr(GString) text = g_string_new(NULL);

	for (char **item = items; *item; item++) {
		g_autoptr(GString) lines = g_string_new(*item);
		g_string_replace(lines, "\n", "\n\t", 0);
		if (text->len)
			g_string_append_c(text, '\n');
		g_string_append(text, lines->str);
	}
	return text_steal(&text);
}

cJSON *task_form_split(const char *text)
{
	g_auto(GStrv) items = g_regex_split_simple("\n(?!\t)", text, 0, 0);
	cJSON *list = cJSON_CreateArray();

	for (char **item = items; *item; item++) {
		g_autoptr(GString) lines = g_string_new(*item);
		g_string_replace(lines, "\n\t", "\n", 0);
		if (*g_strstrip(lines->str))
			cJSON_AddItemToArray(list, cJSON_CreateString(lines->str));
	}
	return list;
}

static bool is_set(const cJSON *value)
{
	if (cJSON_IsArray(value))
		return value->child != NULL;
	if (cJSON_IsString(value))
		return !text_empty(value->valuestring);
	return value && !cJSON_IsFalse(value);
}

void task_form_add_items(struct richtext *doc, const char *label, enum role role, char **items)
{
	g_autofree char *padded = g_strdup_printf("%-*s ", LABEL_WIDTH - 1, label);
	const size_t margin = doc->margin->len;

	richtext_add_verbatim(doc, ROLE_FAINT, padded);
	g_string_append_printf(doc->margin, "%*s", LABEL_WIDTH, "");
	for (char **item = items; *item; item++) {
		if (items[1]) {
			richtext_add_verbatim(doc, ROLE_FAINT, glyph(GLYPH_BULLET));
			richtext_add_verbatim(doc, ROLE_FAINT, " ");
		}
		/* In a command every space may count. */
		if (role == ROLE_CODE)
			richtext_add_verbatim(doc, role, g_strchomp(*item));
		else
			richtext_add(doc, role, g_strchomp(*item));
		richtext_break(doc);
	}
	g_string_truncate(doc->margin, margin);
}

static void add_value(struct richtext *doc, const char *label, enum role role, const cJSON *value)
{
	g_auto(GStrv) items = json_texts(value);

	if (is_set(value))
		task_form_add_items(doc, label, role, items);
}

void task_form_add_lines(struct richtext *doc, GArray *lines)
{
	for (guint i = 0; i < lines->len; i++) {
		const struct approval_line *line = &g_array_index(lines, struct approval_line, i);
		task_form_add_items(doc, line->label, style_roles[line->style], line->items);
	}
	g_array_unref(lines);
}

static char *text_of(const struct task_field *field, const cJSON *value)
{
	if (is_list_of_lines(field))
		return task_form_join(value);
	if (cJSON_IsFalse(value))
		return g_strdup("");
	g_auto(GStrv) items = json_texts(value);
	return g_strjoinv(is_list_of_words(field) ? " " : "\n", items);
}

static void add_text(struct richtext *doc, const char *label, enum role role, const char *text)
{
	g_autoptr(cJSON) value = cJSON_CreateString(text);

	add_value(doc, label, role, value);
}

static void add_field(struct richtext *doc, const struct task_field *field, const cJSON *value)
{
	if (!is_set(value))
		return;
	if (is_list_of_lines(field)) {
		add_value(doc, field->label, role_of(field), value);
	} else if (field->kind == FIELD_HOSTS && cJSON_IsTrue(value)) {
		add_text(doc, field->label, role_of(field), "the host's whole network");
	} else {
		g_autofree char *text = text_of(field, value);
		add_text(doc, field->label, role_of(field), text);
	}
}

/* An agent that has the network has it whatever the task asks. */
static void add_agent_network(struct richtext *doc, const struct worker_catalog *catalog,
			      const struct task_spec *spec)
{
	g_autofree char *hosts = network_describe_hosts(catalog_agent_network(catalog, spec));

	if (!hosts || spec->network.access == NETWORK_HOST)
		return;

	g_autofree char *text = g_strconcat(hosts, ", through its agent", NULL);
	add_text(doc, "network", ROLE_ERROR, text);
}

void task_form_describe(struct richtext *doc, const struct worker_catalog *catalog,
			const struct task_spec *spec)
{
	task_form_add_lines(doc, approval_task_lines(catalog, spec));
}

static bool change(struct app *app, struct op_request request)
{
	json_set_bool(request.args, "approve", true);
	if (!op_queue_try(app, request))
		return false;
	plan_sheet_expect(app);
	return true;
}

bool task_form_change(struct app *app, const char *op, cJSON *args)
{
	return change(app, (struct op_request){ op, args });
}

/* Returns NULL if the field is a number and the text is not. */
static cJSON *value_of(const struct task_field *field, const char *text)
{
	g_auto(GStrv) words = text_split(text, " ,");
	gint64 number;

	if (is_list_of_words(field))
		return json_from_texts(text_list(words));
	if (is_list_of_lines(field))
		return task_form_split(text);
	if (field->kind != FIELD_NUMBER)
		return cJSON_CreateString(text);
	if (g_ascii_string_to_signed(text_or(text, "0"), 10, 0, G_MAXINT, &number, NULL))
		return cJSON_CreateNumber((double)number);
	return NULL;
}

/* `begun` has the arguments that refuse the edit if the same field has changed meanwhile. */
static bool save(struct app *app, const char *text, const cJSON *begun)
{
	const struct task_field *field = field_find(json_string(begun, "field"));
	cJSON *value = value_of(field, text);

	if (!value) {
		if (text_is(field->name, "tries"))
			app_say(app, TONE_ERROR, "tries is a number, such as 3");
		else
			app_say(app, TONE_ERROR, "the %s is a number of tokens, such as 32768",
				field->label);
		return false;
	}
	cJSON *args = cJSON_Duplicate(json_get(begun, "args"), true);
	if (text_is(field->name, "writeScopes"))
		json_set_bool(args, "readOnly", !value->child);
	json_set(args, field->kind == FIELD_HOSTS ? "hosts" : field->name, value);
	return change(app, (struct op_request){ "edit", args, cJSON_CreateString(text),
						keep_refused_text });
}

static void edit(struct app *app, const struct task_field *field)
{
	const struct task *card = board_find(app->board, selection_of(app).id);
	g_autoptr(cJSON) fields = task_json(card);
	cJSON *args = json_object("id", card->id, NULL);

	if (field->kind == FIELD_FLAG) {
		json_set_bool(args, field->name, !json_bool(fields, field->name, false));
		task_form_change(app, "edit", args);
		return;
	}
	g_autofree char *text = text_of(field, json_get(fields, field->name));
	const bool is_one_line =
		field->kind == FIELD_LINE || field->kind == FIELD_NUMBER || is_list_of_words(field);
	const char *label_end = "";
	if (field->kind == FIELD_HOSTS)
		label_end = " (hosts, or true for all): ";
	else if (is_one_line)
		label_end = ": ";
	else if (is_list_of_lines(field))
		label_end = ", one to a line";
	g_autofree char *label = g_strdup_printf("%s %s%s", card->id, field->label, label_end);
	const struct question question = { label,
					   text,
					   field->unset,
					   .context = cJSON_CreateObject(),
					   .answered = save,
					   .optional = true };
	json_set_bool(args, "set", true);
	json_set_string(args, "rev", card->rev);
	json_set(args, "base", g_steal_pointer(&fields));
	json_set(question.context, "args", args);
	json_set_string(question.context, "field", field->name);
	if (is_one_line)
		prompt_open(app, &question);
	else
		compose_open(app, &question);
}

const char *why_not_plan_task(const struct app *app)
{
	const char *id = selection_of(app).id;
	const struct task *card = NULL;

	if (id)
		card = board_find(app->board, id);
	if (!card || !card->plan)
		return "no task of a plan is selected";
	return why_not_writable(app);
}

static void toggle_writer(struct app *app)
{
	const char *id = selection_of(app).id;
	g_autoptr(cJSON) fields = task_json(board_find(app->board, id));
	const bool writes = !json_bool(fields, "readOnly", true);
	cJSON *args = json_object("id", id, NULL);

	json_set_bool(args, "set", true);
	json_set_bool(args, "readOnly", writes);
	json_set(args, "writeScopes", task_form_split(writes ? "" : "**"));
	if (!task_form_change(app, "edit", args))
		return;
	if (writes)
		app_say(app, TONE_INFO, "it now only reads");
	else
		app_say(app, TONE_INFO, "it may now write anywhere in the workspace");
}

static struct task_form *form_of(const struct app *app)
{
	return (struct task_form *)app_find(app, &task_form_view);
}

static const char *why_not_openable(const struct app *app)
{
	if (app_focus(app)->ops == &task_form_view)
		return "";
	return why_not_plan_task(app);
}

static void open_form(struct app *app)
{
	char *id = g_strdup(selection_of(app).id);

	app_close(app, app_find(app, &task_form_view));
	((struct task_form *)app_push(app, &task_form_view))->id = id;
}

static void edit_row(struct app *app)
{
	edit(app, field_at(form_of(app)->row));
}

static void edit_rules(struct app *app)
{
	edit(app, field_find("rules"));
}

static void step_row(struct app *app, int step)
{
	struct task_form *form = form_of(app);

	form->row = CLAMP(form->row + step, 0, count_rows() - 1);
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	struct task_form *form = (struct task_form *)target->view;

	step_row(app, input->turn);
	if (input->kind == INPUT_PRESS && form->row == target->index)
		action_run(app, action_find(app, "change"));
	else if (input->kind == INPUT_PRESS)
		form->row = target->index;
	return true;
}

static void form_draw(struct app *app, struct view *view, struct rect rect)
{
	struct task_form *form = (struct task_form *)view;
	const struct task *card = board_find(app->board, form->id);
	g_autoptr(cJSON) fields = NULL;
	const struct job *job = selection_named(app, form->id).job;
	struct rect space = draw_panel(rect, BOX_HEAVY, form->id);
	const int first = MAX(form->row + 1 - space.h, 0);
	const int rows = count_rows();

	if (card)
		fields = task_json(card);
	for (int row = first; row < rows; row++) {
		const struct task_field *field = field_at(row);
		g_autoptr(RichText) doc = richtext_new(space.w - 2);
		add_field(doc, field, json_get(fields, field->name));
		if (field->kind == FIELD_HOSTS && job)
			add_agent_network(doc, app->catalog, job->spec);
		if (!richtext_height(doc))
			add_text(doc, field->label, ROLE_FAINT, field->unset);
		richtext_limit(doc, MAX((space.h - (rows - row)) / 2 + 1, 1));

		struct rect place = rect_take_top(&space, richtext_height(doc));
		frame_add_target(app,
				 (struct mouse_target){ place, row_mouse, view, .index = row });
		richtext_draw(doc, rect_inset(place, 1, 0), 0);
		if (row == form->row)
			draw_format(&place, ROLE_FOCUS, "%s%s", glyph(GLYPH_POINTER), field->label);
	}
}

static void form_close(struct app *app, struct view *view)
{
	(void)app;
	g_free(((struct task_form *)view)->id);
}

static const char *form_subject(const struct view *view)
{
	return ((const struct task_form *)view)->id;
}

const struct keymap task_form_keys = {
	"A task of a plan",
	ACTIONS({ "open", "Enter", "Edit its prompt, commands, scopes and other terms", open_form,
		  "edit", why_not_openable },
		{ "writer", "W", "Make it a reader or a writer", toggle_writer, "reader/writer",
		  why_not_plan_task },
		{ "attach-rules", "+", "Choose its rules of levels 3 and 4", edit_rules,
		  .why_not = why_not_plan_task }),
};

static const struct keymap form_keys = {
	"Terms",
	ACTIONS({ "change", "Enter", "Edit the term", edit_row, "edit", why_not_plan_task },
		{ "back", "Esc q", "Close", app_back, "close" },
		{ "up", "Up k", "Go to the term above", .hint = "term", .run_with = step_row, -1 },
		{ "down", "Down j", "Go to the term below", .hint = "term", .run_with = step_row,
		  1 }),
};

const struct view_ops task_form_view = {
	.title = "Terms",
	.size = sizeof(struct task_form),
	.placement = PLACE_SIDE,
	.keymaps = KEYMAPS(&form_keys, &task_form_keys),
	.draw = form_draw,
	.close = form_close,
	.selection = form_subject,
};
