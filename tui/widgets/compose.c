/* A box in which a person types a text of several lines. */
#include "tui/widgets/widgets.h"

#include "tui/term/terminal.h"

struct compose {
	struct view view;
	struct question question;
	char *label, *original;
};

static struct compose *compose_of(const struct app *app)
{
	return (struct compose *)app_focus(app);
}

void compose_open(struct app *app, const struct question *question)
{
	struct compose *compose = (struct compose *)app_push(app, &compose_view);

	compose->question = *question;
	compose->label = g_strdup(question->label);
	compose->view.field = field_new(text_or(question->text, ""), TEXT_BLOCK);
	compose->original = g_strdup(compose->view.field->text->str);
}

static bool is_changed(const struct compose *compose)
{
	return !text_is(compose->view.field->text->str, compose->original);
}

static void compose_close(struct app *app, struct view *view)
{
	struct compose *compose = (struct compose *)view;

	if (is_changed(compose))
		text_take(&app->cut, g_strdup(view->field->text->str));
	cJSON_Delete(compose->question.context);
	g_free(compose->label);
	g_free(compose->original);
}

static void save(struct app *app)
{
	struct compose *compose = compose_of(app);
	g_autofree char *text = g_strstrip(g_strdup(compose->view.field->text->str));

	if (!is_changed(compose) ||
	    compose->question.answered(app, text, compose->question.context))
		app_close(app, &compose->view);
}

static void leave(struct app *app)
{
	if (is_changed(compose_of(app)))
		app_say(app, TONE_INFO, "not saved; C-y in any field brings your text back");
	app_back(app);
}

static void new_line(struct app *app)
{
	field_insert(app_focus(app)->field, "\n");
}

static void continue_in_editor(struct app *app)
{
	struct field *field = app_focus(app)->field;
	g_autoptr(GError) error = NULL;
	g_autofree char *text = term_edit(field->text->str, app->workspace->state, &error);

	if (!text) {
		app_say(app, TONE_ERROR, "%s", error->message);
		return;
	}
	field_set(field, text);
	save(app);
}

static void compose_draw(struct app *app, struct view *view, struct rect rect)
{
	field_draw(view->field,
		   rect_inset(draw_panel(rect, BOX_HEAVY, ((struct compose *)view)->label), 1, 0));
	field_add_target(app, view);
}

static const struct keymap compose_keys = {
	"Writing",
	ACTIONS({ "save", "C-s", "Take the text as it is", save, "save" },
		{ "new-line", "Enter", "Start a line", new_line },
		{ "editor", "C-o", "Go on in $EDITOR", continue_in_editor, "$EDITOR" },
		{ "leave", "Esc C-c", "Leave; C-y brings the text back", leave, "cancel" }),
};

const struct view_ops compose_view = {
	.size = sizeof(struct compose),
	.placement = PLACE_SIDE,
	.modal = true,
	.typing = &compose_keys,
	.draw = compose_draw,
	.close = compose_close,
};
