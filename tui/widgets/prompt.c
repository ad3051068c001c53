/* Questions in the status line: a prompt for a line of text, and a question of yes or no. */
#include "tui/widgets/widgets.h"

#include "tui/drafts.h"

struct prompt {
	struct view view;
	struct question question;
	char *label;
};

static struct prompt *prompt_of(const struct app *app)
{
	return (struct prompt *)app_focus(app);
}

void prompt_open(struct app *app, const struct question *question)
{
	struct prompt *prompt = (struct prompt *)app_push(app, &prompt_view);
	const char *kept = NULL;

	if (question->draft)
		kept = json_string(drafts_get(app, question->draft), "text");

	prompt->question = *question;
	prompt->label = g_strdup(question->label);
	prompt->view.field = field_new(text_or(question->text, text_or(kept, "")), TEXT_LINE);
	if (kept && !question->text)
		drafts_put(app, question->draft, NULL);
}

static void prompt_close(struct app *app, struct view *view)
{
	struct prompt *prompt = (struct prompt *)view;

	if (prompt->question.draft && view->field->text->len)
		drafts_give_back(app, prompt->question.draft, view->field->text->str);
	cJSON_Delete(prompt->question.context);
	g_free(prompt->label);
}

static void submit(struct app *app)
{
	struct prompt *prompt = prompt_of(app);
	g_autofree char *text = g_strstrip(g_strdup(prompt->view.field->text->str));
	g_autofree char *label = g_steal_pointer(&prompt->label);
	struct question question = prompt->question;

	prompt->question = (struct question){ 0 };
	app_back(app);
	question.label = label;
	question.text = text;
	bool accepted = true;
	if ((*text || question.optional) && question.answered)
		accepted = question.answered(app, text, question.context);
	if (!accepted)
		prompt_open(app, &question);
	else
		cJSON_Delete(question.context);
}

static void leave(struct app *app)
{
	const struct question question = prompt_of(app)->question;
	const GString *text = app_focus(app)->field->text;

	if (text->len && question.draft)
		app_say(app, TONE_INFO, "your text is kept for the next time");
	else if (text->len)
		text_take(&app->cut, g_strdup(text->str));
	app_back(app);
	if (question.typed)
		question.typed(app, "");
}

static void prompt_typed(struct app *app, struct view *view)
{
	const struct prompt *prompt = (struct prompt *)view;

	if (prompt->question.typed)
		prompt->question.typed(app, view->field->text->str);
}

static const char *why_cannot_complete(const struct app *app)
{
	const struct question *question = &prompt_of(app)->question;

	return offered_if(question->words || question->last_words);
}

/* The caller frees the list of the words that could replace `typed`. */
static GPtrArray *choices_for(const struct app *app, const struct question *question,
			      const char *typed)
{
	if (question->last_words)
		return question->last_words(app, typed);

	GPtrArray *words = question->words(app);
	for (guint i = words->len; i-- > 0;)
		if (!g_str_has_prefix(words->pdata[i], typed))
			g_ptr_array_remove_index(words, i);
	return words;
}

static void complete(struct app *app)
{
	struct prompt *prompt = prompt_of(app);
	const char *line = prompt->view.field->text->str, *typed = line;

	if (prompt->question.last_words && strrchr(line, ' '))
		typed = strrchr(line, ' ') + 1;

	g_autoptr(GPtrArray) choices = choices_for(app, &prompt->question, typed);
	if (!choices->len) {
		app_say(app, TONE_INFO, "nothing starts like that");
		return;
	}

	const char *first = choices->pdata[0];
	g_autoptr(GString) list = g_string_new(first);
	size_t same = strlen(first);
	for (guint i = 1; i < choices->len; i++) {
		while (strncmp(first, choices->pdata[i], same) != 0)
			same--;
		g_string_append_printf(list, ", %s", (const char *)choices->pdata[i]);
	}
	same = text_whole(first, same);
	if (same >= strlen(typed)) {
		g_autofree char *completed =
			g_strdup_printf("%.*s%.*s", (int)(typed - line), line, (int)same, first);
		field_set(prompt->view.field, completed);
		prompt_typed(app, &prompt->view);
	}
	if (choices->len > 1)
		app_say(app, TONE_INFO, "%s", list->str);
}

static bool field_mouse(struct app *app, const struct mouse_target *target,
			const struct input *input)
{
	struct field *field = target->view->field;

	(void)app;
	if (input->kind == INPUT_PRESS)
		field_point(field, input->x, input->y);
	if (input->kind == INPUT_WHEEL)
		field_move(field, input->turn < 0 ? MOTION_UP : MOTION_DOWN);
	return true;
}

void field_add_target(struct app *app, struct view *view)
{
	frame_add_target(app, (struct mouse_target){ view->field->rect, field_mouse, view });
}

static void prompt_draw(struct app *app, struct view *view, struct rect line)
{
	const struct prompt *prompt = (struct prompt *)view;

	draw_text(&line, ROLE_FOCUS, prompt->label);
	field_draw(view->field, line);
	field_add_target(app, view);
	if (!view->field->text->len && prompt->question.example)
		draw_text(&line, ROLE_FAINT, prompt->question.example);
}

static const struct keymap prompt_keys = {
	"Prompt",
	ACTIONS({ "submit", "Enter", "Take the line as it is", submit, "ok" },
		{ "leave", "Esc C-c", "Leave; the text is kept, or C-y brings it back", leave,
		  "cancel" },
		{ "complete", "Tab", "Complete the name", complete, "complete",
		  why_cannot_complete }),
};

const struct view_ops prompt_view = {
	.size = sizeof(struct prompt),
	.placement = PLACE_LINE,
	.modal = true,
	.typing = &prompt_keys,
	.draw = prompt_draw,
	.typed = prompt_typed,
	.close = prompt_close,
};

struct confirm {
	struct view view;
	char *question;
	void (*yes)(struct app *app, const cJSON *context);
	cJSON *context;
};

void confirm_open(struct app *app, const char *question,
		  void (*yes)(struct app *app, const cJSON *context), cJSON *context)
{
	struct confirm *confirm = (struct confirm *)app_push(app, &confirm_view);

	*confirm = (struct confirm){ confirm->view, g_strdup(question), yes, context };
}

static void confirm_close(struct app *app, struct view *view)
{
	const struct confirm *confirm = (struct confirm *)view;

	(void)app;
	g_free(confirm->question);
	cJSON_Delete(confirm->context);
}

static void agree(struct app *app)
{
	struct confirm *confirm = (struct confirm *)app_focus(app);
	g_autoptr(cJSON) context = g_steal_pointer(&confirm->context);
	void (*const yes)(struct app *, const cJSON *) = confirm->yes;

	app_back(app);
	yes(app, context);
}

static void confirm_draw(struct app *app, struct view *view, struct rect line)
{
	(void)app;
	draw_text(&line, ROLE_WARNING, ((struct confirm *)view)->question);
}

static const struct keymap confirm_keys = {
	"Question",
	ACTIONS({ "yes", "y Y", "Go ahead", agree, "yes" },
		{ "no", "n N Enter Esc C-c", "Do not", app_back, "no" }),
};

const struct view_ops confirm_view = {
	.size = sizeof(struct confirm),
	.placement = PLACE_LINE,
	.modal = true,
	.keymaps = KEYMAPS(&confirm_keys),
	.draw = confirm_draw,
	.close = confirm_close,
};
