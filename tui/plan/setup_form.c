#include "tui/plan/setup_form.h"

#include "model/preset.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

/* The first arguments of the operation `setup`, in their order. */
static const char *const labels[] = { "Kind", "URL", "Model", "Key in $" };

struct setup_form {
	struct view view;
	cJSON *args;
	int row, kind;
	void (*save)(struct app *app, cJSON *arguments);
};

static const struct arg *setup_arg(int row)
{
	return &op_find("setup")->args[row];
}

void setup_form_open(struct app *app, const cJSON *arguments,
		     void (*save)(struct app *app, cJSON *arguments))
{
	struct setup_form *setup = (struct setup_form *)app_push(app, &setup_view);
	const struct arg *kind = setup_arg(0);

	setup->save = save;
	setup->kind = MAX(text_index(json_string(arguments, kind->name), kind->choices), 0);
	setup->args = json_object(kind->name, kind->choices[setup->kind], NULL);
	for (int row = 1; row < (int)COUNT(labels); row++)
		if (json_has(arguments, setup_arg(row)->name))
			json_set_copy(setup->args, setup_arg(row)->name,
				      json_get(arguments, setup_arg(row)->name));
}

static struct setup_form *setup_of(const struct app *app)
{
	return (struct setup_form *)app_find(app, &setup_view);
}

static void setup_close(struct app *app, struct view *view)
{
	(void)app;
	cJSON_Delete(((struct setup_form *)view)->args);
}

/* What the chosen kind of server takes when the field is left empty. */
static const char *usual_value(const struct setup_form *setup, int row)
{
	const struct preset *preset = preset_find(setup_arg(0)->choices[setup->kind]);
	const char *const values[] = { preset->name, preset->base_url, preset->model,
				       preset->key_variable };

	return text_or(values[row], "none");
}

static void setup_draw(struct app *app, struct view *view, struct rect rect)
{
	const struct setup_form *setup = (const struct setup_form *)view;
	struct rect space = draw_panel(rect, BOX_HEAVY, "Another server");
	g_autoptr(RichText) doc = richtext_new(space.w - 2);

	(void)app;
	for (int row = MAX(setup->row + 1 - space.h, 0); row < (int)COUNT(labels); row++) {
		const char *value = json_string(setup->args, setup_arg(row)->name);
		struct rect line = rect_take_top(&space, 1);
		draw_format(&line, row == setup->row ? ROLE_FOCUS : ROLE_FAINT, "%s%-10s",
			    row == setup->row ? glyph(GLYPH_POINTER) : " ", labels[row]);
		if (row)
			draw_text(&line, value ? ROLE_TEXT : ROLE_FAINT,
				  text_or(value, usual_value(setup, row)));
		else
			draw_format(&line, ROLE_STRONG, "%s %s %s", glyph(GLYPH_LEFT), value,
				    glyph(GLYPH_RIGHT));
	}
	richtext_format(doc, ROLE_TEXT, "\n%s.\n\n", setup_arg(setup->row)->help);
	richtext_format(doc, ROLE_FAINT,
			"Where no model is named, the server is asked for its models.");
	richtext_draw(doc, rect_inset(space, 1, 0), 0);
}

static void step_row(struct app *app, int step)
{
	setup_of(app)->row = CLAMP(setup_of(app)->row + step, 0, (int)COUNT(labels) - 1);
}

static void step_kind(struct app *app, int step)
{
	struct setup_form *setup = setup_of(app);
	const struct arg *arg = setup_arg(0);
	const int count = (int)g_strv_length((char **)arg->choices);

	setup->kind = (setup->kind + step + count) % count;
	json_set_string(setup->args, arg->name, arg->choices[setup->kind]);
}

static bool take_value(struct app *app, const char *text, const cJSON *name)
{
	if (*text)
		json_set_string(setup_of(app)->args, name->valuestring, text);
	else
		json_set(setup_of(app)->args, name->valuestring, NULL);
	return true;
}

static void change(struct app *app)
{
	const struct setup_form *setup = setup_of(app);
	const char *name = setup_arg(setup->row)->name;
	g_autofree char *label = g_strconcat(labels[setup->row], ": ", NULL);

	if (setup->row)
		prompt_open(app, &(struct question){ label, json_string(setup->args, name),
						     .context = cJSON_CreateString(name),
						     .answered = take_value, .optional = true });
	else
		step_kind(app, 1);
}

static void save(struct app *app)
{
	setup_of(app)->save(app, cJSON_Duplicate(setup_of(app)->args, true));
}

static const struct keymap setup_keys = {
	"Another server",
	ACTIONS({ "save", "C-s", "Save the model in your own configuration", save, "save" },
		{ "change", "Enter", "Edit the field", change, "edit" },
		{ "left", "Left h", "Choose the kind before", .hint = "kind", .run_with = step_kind,
		  -1 },
		{ "right", "Right l", "Choose the next kind", .hint = "kind", .run_with = step_kind,
		  1 },
		{ "up", "Up k", "Go to the field above", .run_with = step_row, -1 },
		{ "down", "Down j", "Go to the field below", .run_with = step_row, 1 },
		{ "back", "Esc q", "Go back to the offers", app_back, "back" }),
};

const struct view_ops setup_view = {
	.title = "Server",
	.size = sizeof(struct setup_form),
	.placement = PLACE_SIDE,
	.keymaps = KEYMAPS(&setup_keys),
	.draw = setup_draw,
	.close = setup_close,
};
