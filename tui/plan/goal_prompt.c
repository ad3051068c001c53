/* Asks for a goal and has it planned. If there is no model yet, a short form sets one up. */
#include "tui/views.h"

#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/widgets/widgets.h"
#include "worker/catalog.h"

#define GOAL_DRAFT "goal"

/* The arguments of the operation `setup`, in their order. */
static const char *const labels[] = { "Kind", "URL", "Model", "Key in $" };

struct setup_form {
	struct view view;
	char *goal;
	cJSON *args;
	int row, kind;
};

static void planned(struct app *app, const struct op_outcome *outcome)
{
	if (outcome->error) {
		drafts_give_back(app, GOAL_DRAFT, json_string(outcome->args, "goal"));
		app_say(app, TONE_ERROR, "%s; your goal is kept for the next time",
			outcome->error->message);
	}
}

/* Takes `args`. */
static bool plan(struct app *app, cJSON *args)
{
	json_set_bool(args, "start", true);
	if (!op_queue_try(app, (struct op_request){ "plan", args, .done = planned }))
		return false;
	app_show_tab(app, &streams_view);
	return true;
}

static const struct arg *setup_arg(int row)
{
	return &op_find("setup")->args[row];
}

static bool take_goal(struct app *app, const char *goal, const cJSON *context)
{
	(void)context;
	if (catalog_has_planner(app->catalog))
		return plan(app, json_object("goal", goal, NULL));

	app_close(app, app_find(app, &setup_view));
	struct setup_form *setup = (struct setup_form *)app_push(app, &setup_view);
	setup->goal = g_strdup(goal);
	setup->args = json_object(setup_arg(0)->name, *setup_arg(0)->choices, NULL);
	return true;
}

void goal_prompt_open(struct app *app)
{
	prompt_open(app, &(struct question){ "Goal: ", .example = "what is to be done",
					     .draft = GOAL_DRAFT, .answered = take_goal });
}

static struct setup_form *setup_of(const struct app *app)
{
	return (struct setup_form *)app_find(app, &setup_view);
}

static void setup_close(struct app *app, struct view *view)
{
	struct setup_form *setup = (struct setup_form *)view;

	if (setup->goal)
		drafts_give_back(app, GOAL_DRAFT, setup->goal);
	g_free(setup->goal);
	cJSON_Delete(setup->args);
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
	struct rect space = draw_panel(rect, BOX_HEAVY, "Connect a model");
	g_autoptr(RichText) doc = richtext_new(space.w - 2);
	g_autofree char *key = keys_label(app, "fixed-plan");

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
	richtext_format(
		doc, ROLE_FAINT,
		"Planning needs a model, and none is set up. This goes into your own "
		"configuration; the key itself is never saved.\n\nWithout one, %s makes a fixed "
		"read-only plan.",
		key);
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

static void saved(struct app *app, const struct op_outcome *outcome)
{
	g_autofree char *key = keys_label(app, "plan");

	if (outcome->error || app->quitting)
		return;
	if (outcome->reply->notice->len)
		app_say(app, TONE_WARNING, "%s", outcome->reply->notice->str);
	else
		app_say(app, TONE_INFO, "the model is set up; %s has your goal ready", key);
}

static void save(struct app *app)
{
	op_queue_try(app, (struct op_request){ "setup", cJSON_Duplicate(setup_of(app)->args, true),
					       .done = saved });
}

static void plan_without(struct app *app)
{
	g_autofree char *goal = g_steal_pointer(&setup_of(app)->goal);
	cJSON *args = json_object("goal", goal, NULL);

	json_set_bool(args, "noModel", true);
	if (!plan(app, args))
		setup_of(app)->goal = g_steal_pointer(&goal);
}

static const struct keymap setup_keys = {
	"Connecting a model",
	ACTIONS({ "save", "C-s", "Save the model in your own configuration", save, "save" },
		{ "change", "Enter", "Edit the field", change, "edit" },
		{ "left", "Left h", "Choose the kind before", .hint = "kind", .run_with = step_kind,
		  -1 },
		{ "right", "Right l", "Choose the next kind", .hint = "kind", .run_with = step_kind,
		  1 },
		{ "up", "Up k", "Go to the field above", .run_with = step_row, -1 },
		{ "down", "Down j", "Go to the field below", .run_with = step_row, 1 },
		{ "fixed-plan", "f", "Make the fixed read-only plan instead", plan_without,
		  "fixed plan" },
		{ "back", "Esc q", "Close; the goal is kept", app_back, "close" }),
};

const struct view_ops setup_view = {
	.title = "Set-up",
	.size = sizeof(struct setup_form),
	.placement = PLACE_SIDE,
	.keymaps = KEYMAPS(&setup_keys),
	.draw = setup_draw,
	.close = setup_close,
};
