#include "tui/plan/task_form.h"

#include "run/approval.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"
#include "worker/catalog.h"

#define LABEL_WIDTH 10

enum term_kind {
	TERM_LINE,
	TERM_NUMBER,
	TERM_WORDS, /* a list on one line */
	TERM_BLOCK,
	TERM_LIST,
	TERM_FLAG,
};

enum {
	TERM_TITLE,
	TERM_RULES = 8
};

static const struct term {
	const char *name, *label;
	enum term_kind kind;
	enum role role;
	const char *unset; /* what holds without it */
} terms[] = {
	[TERM_TITLE] = { "title", "title", TERM_LINE, ROLE_STRONG, "none" },
	{ "dependsOn", "after", TERM_WORDS, ROLE_ID, "nothing" },
	{ "prompt", "prompt", TERM_BLOCK, ROLE_TEXT, "the card's title and notes" },
	{ "run", "runs", TERM_BLOCK, ROLE_CODE, "no command; a worker does it" },
	{ "writeScopes", "writes", TERM_LIST, ROLE_WARNING, "nothing" },
	{ "boundary", "boundary", TERM_BLOCK, ROLE_TEXT, "none" },
	{ "acceptance", "criteria", TERM_LIST, ROLE_TEXT, "none" },
	{ "verify", "verify", TERM_LIST, ROLE_CODE, "no commands" },
	[TERM_RULES] = { "rules", "rules", TERM_WORDS, ROLE_TAG, "those of levels 1 and 2" },
	{ "role", "role", TERM_LINE, ROLE_TEXT, "none" },
	{ "worker", "worker", TERM_LINE, ROLE_ASSIGNEE, "the default" },
	{ "contextBudget", "budget", TERM_NUMBER, ROLE_TEXT, "the model's default" },
	{ "network", "network", TERM_FLAG, ROLE_ERROR, "none" },
};

struct task_form {
	struct view view;
	char *id;
	int row, first;
};

char *task_form_join(const cJSON *list)
{
	g_auto(GStrv) items = json_texts(list);
	g_autoptr(GString) text = g_string_new(NULL);

	for (char **item = items; *item; item++) {
		g_autoptr(GString) lines = g_string_new(*item);
		g_string_replace(lines, "\n", "\n\t", 0);
		g_string_append_printf(text, "%s%s", text->len ? "\n" : "", lines->str);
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
	return cJSON_IsArray(value)    ? value->child != NULL
	       : cJSON_IsString(value) ? *value->valuestring
				       : value && !cJSON_IsFalse(value);
}

static void add_items(struct richtext *doc, const char *label, enum role role, char **items)
{
	g_autofree char *padded = g_strdup_printf("%-*s ", LABEL_WIDTH - 1, label);
	const size_t margin = doc->margin->len;

	richtext_add_verbatim(doc, ROLE_FAINT, padded);
	g_string_append_printf(doc->margin, "%*s", LABEL_WIDTH, "");
	for (char **item = items; *item; item++) {
		if (items[1])
			richtext_format(doc, ROLE_FAINT, "%s ", glyph(GLYPH_BULLET));
		/* In a command every space may count. */
		if (role == ROLE_CODE)
			richtext_add_verbatim(doc, role, g_strchomp(*item));
		else
			richtext_add(doc, role, g_strchomp(*item));
		richtext_break(doc);
	}
	g_string_truncate(doc->margin, margin);
}

void task_form_add_line(struct richtext *doc, const char *label, enum role role, const cJSON *value)
{
	g_auto(GStrv) items = json_texts(value);

	if (is_set(value))
		add_items(doc, label, role, items);
}

void task_form_add_lines(struct richtext *doc, GArray *lines)
{
	static const enum role roles[] = {
		[STYLE_TEXT] = ROLE_TEXT,     [STYLE_IDS] = ROLE_ID,
		[STYLE_COMMAND] = ROLE_CODE,  [STYLE_PATHS] = ROLE_WARNING,
		[STYLE_NAME] = ROLE_ASSIGNEE, [STYLE_NETWORK] = ROLE_ERROR,
	};

	for (guint i = 0; i < lines->len; i++) {
		const struct approval_line *line = &g_array_index(lines, struct approval_line, i);
		add_items(doc, line->label, roles[line->style], line->items);
	}
	g_array_unref(lines);
}

static char *text_of(const struct term *term, const cJSON *value)
{
	g_auto(GStrv) items = json_texts(value);

	return term->kind == TERM_LIST ? task_form_join(value)
				       : g_strjoinv(term->kind == TERM_WORDS ? " " : "\n", items);
}

static void add_term(struct richtext *doc, const struct term *term, const cJSON *value)
{
	g_autofree char *text = text_of(term, value);
	g_autoptr(cJSON) line =
		cJSON_CreateString(term->kind == TERM_FLAG ? "the host's whole network" : text);

	if (is_set(value))
		task_form_add_line(doc, term->label, term->role,
				   term->kind == TERM_LIST ? value : line);
}

/* An agent that has the network has it whatever the task asks. */
static void add_agent_network(struct richtext *doc, const struct worker_catalog *catalog,
			      const struct task_spec *spec)
{
	g_autoptr(cJSON) line = cJSON_CreateString("the host's whole network, through its agent");

	if (!spec_has_network(spec) && catalog_has_network(catalog, spec))
		task_form_add_line(doc, "network", ROLE_ERROR, line);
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

/* NULL for what is no number. */
static cJSON *value_of(const struct term *term, const char *text)
{
	g_auto(GStrv) words = text_split(text, " ,");
	gint64 number;

	if (term->kind == TERM_WORDS)
		return json_from_texts(text_list(words));
	if (term->kind == TERM_LIST)
		return task_form_split(text);
	if (term->kind != TERM_NUMBER)
		return cJSON_CreateString(text);
	if (g_ascii_string_to_signed(text_or(text, "0"), 10, 0, G_MAXINT, &number, NULL))
		return cJSON_CreateNumber((double)number);
	return NULL;
}

/* `begun` has the arguments that refuse the edit if the same field has changed meanwhile. */
static bool save(struct app *app, const char *text, const cJSON *begun)
{
	const struct term *term = &terms[json_int(begun, "term", 0)];
	cJSON *value = value_of(term, text);

	if (!value) {
		app_say(app, TONE_ERROR, "the %s is a number of tokens, such as 32768",
			term->label);
		return false;
	}
	cJSON *args = cJSON_Duplicate(json_get(begun, "args"), true);
	if (text_is(term->name, "writeScopes"))
		json_set_bool(args, "readOnly", !value->child);
	json_set(args, term->name, value);
	return change(app, (struct op_request){ "edit", args, cJSON_CreateString(text),
						keep_refused_text });
}

static void edit(struct app *app, int row)
{
	const struct term *term = &terms[row];
	const struct task *card = board_find(app->board, selection_of(app).id);
	g_autoptr(cJSON) fields = task_json(card);
	cJSON *args = json_object("id", card->id, NULL);

	if (term->kind == TERM_FLAG) {
		json_set_bool(args, term->name, !json_bool(fields, term->name, false));
		task_form_change(app, "edit", args);
		return;
	}
	g_autofree char *text = text_of(term, json_get(fields, term->name));
	g_autofree char *label = g_strdup_printf("%s %s%s", card->id, term->label,
						 term->kind == TERM_LIST    ? ", one to a line"
						 : term->kind == TERM_BLOCK ? ""
									    : ": ");
	const struct question question = { label,
					   text,
					   term->unset,
					   .context = cJSON_CreateObject(),
					   .answered = save,
					   .optional = true };
	json_set_bool(args, "set", true);
	json_set_string(args, "rev", card->rev);
	json_set(args, "base", g_steal_pointer(&fields));
	json_set(question.context, "args", args);
	json_set_int(question.context, "term", row);
	(term->kind >= TERM_BLOCK ? compose_open : prompt_open)(app, &question);
}

const char *why_not_plan_task(const struct app *app)
{
	const char *id = selection_of(app).id;
	const struct task *card = id ? board_find(app->board, id) : NULL;

	return card && card->plan ? why_not_writable(app) : "no task of a plan is selected";
}

static void turn_writer(struct app *app)
{
	const char *id = selection_of(app).id;
	g_autoptr(cJSON) fields = task_json(board_find(app->board, id));
	const bool writes = !json_bool(fields, "readOnly", true);
	cJSON *args = json_object("id", id, NULL);

	json_set_bool(args, "set", true);
	json_set_bool(args, "readOnly", writes);
	json_set(args, "writeScopes", task_form_split(writes ? "" : "**"));
	if (task_form_change(app, "edit", args))
		app_say(app, TONE_INFO, "%s",
			writes ? "it now only reads"
			       : "it may now write anywhere in the workspace");
}

static struct task_form *form_of(const struct app *app)
{
	return (struct task_form *)app_find(app, &task_form_view);
}

static const char *why_not_openable(const struct app *app)
{
	return app_focus(app)->ops == &task_form_view ? "" : why_not_plan_task(app);
}

static void open_form(struct app *app)
{
	char *id = g_strdup(selection_of(app).id);

	app_close(app, app_find(app, &task_form_view));
	((struct task_form *)app_push(app, &task_form_view))->id = id;
}

static void edit_row(struct app *app)
{
	edit(app, form_of(app)->row);
}

static void step_row(struct app *app, int step)
{
	form_of(app)->row = CLAMP(form_of(app)->row + step, 0, (int)COUNT(terms) - 1);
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
	g_autoptr(cJSON) fields = card ? task_json(card) : NULL;
	const struct job *job = selection_named(app, form->id).job;
	struct rect space = draw_panel(rect, BOX_HEAVY, form->id);
	const int first = MAX(form->row + 1 - space.h, 0);

	for (int row = first; row < (int)COUNT(terms); row++) {
		const struct term *term = &terms[row];
		g_autoptr(RichText) doc = richtext_new(space.w - 2);
		g_autoptr(cJSON) unset = cJSON_CreateString(term->unset);
		add_term(doc, term, json_get(fields, term->name));
		if (term->kind == TERM_FLAG && job)
			add_agent_network(doc, app->catalog, job->spec);
		if (!richtext_height(doc))
			task_form_add_line(doc, term->label, ROLE_FAINT, unset);
		richtext_limit(doc, MAX((space.h - ((int)COUNT(terms) - row)) / 2 + 1, 1));

		struct rect place = rect_take_top(&space, richtext_height(doc));
		frame_add_target(app,
				 (struct mouse_target){ place, row_mouse, view, .index = row });
		richtext_draw(doc, rect_inset(place, 1, 0), 0);
		if (row == form->row)
			draw_format(&place, ROLE_FOCUS, "%s%s", glyph(GLYPH_POINTER), term->label);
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
		{ "writer", "W", "Make it a reader or a writer", turn_writer, "reader/writer",
		  why_not_plan_task },
		{ "attach-rules", "+", "Choose its rules of levels 3 and 4",
		  .why_not = why_not_plan_task, edit, TERM_RULES }),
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
