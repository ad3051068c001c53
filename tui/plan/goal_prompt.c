/* Asks for a goal and has it planned. If there is no model yet, it offers those that are here. */
#include "tui/views.h"

#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/plan/setup_form.h"
#include "tui/widgets/widgets.h"
#include "worker/catalog.h"

#define GOAL_DRAFT "goal"

/* The choices of the operation `setup`. */
struct offers {
	struct view view;
	char *goal;   /* to plan once a model is connected; may be NULL */
	cJSON *reply; /* the last that had choices, or NULL */
	int row;
	bool saved; /* the choice is in the user's file, and the board has yet to take that up */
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

static struct offers *offers_of(const struct app *app)
{
	return (struct offers *)app_find(app, &offers_view);
}

static const cJSON *choices_of(const struct offers *offers)
{
	return json_get(offers->reply, "choices");
}

/* Takes `args`, and adds the goal to them. The goal stays in the view if it cannot be planned. */
static void plan_kept_goal(struct app *app, struct offers *offers, cJSON *args)
{
	g_autofree char *goal = g_steal_pointer(&offers->goal);

	json_set_string(args, "goal", goal);
	if (!plan(app, args))
		offers->goal = g_steal_pointer(&goal);
}

static void go_on_once_connected(struct app *app, struct view *view)
{
	struct offers *offers = (struct offers *)view;

	if (!offers->saved || !catalog_has_planner(app->catalog))
		return;
	offers->saved = false;
	if (offers->goal)
		plan_kept_goal(app, offers, cJSON_CreateObject());
	else
		app_close(app, view);
}

/* Planning closes views, so it waits until all of them have been told of the change. */
static void offers_changed(struct app *app, struct view *view)
{
	app_after(app, view, 0, go_on_once_connected);
}

static void show_choices(struct offers *offers, const cJSON *reply)
{
	cJSON_Delete(offers->reply);
	offers->reply = cJSON_Duplicate(reply, true);
	offers->row = 0;
}

static void call_setup(struct app *app, cJSON *arguments);

static void setup_replied(struct app *app, const struct op_outcome *outcome)
{
	struct offers *offers = offers_of(app);
	const struct reply *reply = outcome->reply;

	if (!offers)
		return;
	if (outcome->error) {
		/* The form takes what a choice lacks, such as the name of an Azure deployment. */
		if (error_code(outcome->error) == ERR_USAGE && app_focus(app) == &offers->view)
			setup_form_open(app, outcome->args, call_setup);
		return;
	}
	/* A prompt of the form needs the form below it. */
	if (!app_is_asking(app))
		app_close(app, app_find(app, &setup_view));
	if (json_has(reply->json, "choices")) {
		show_choices(offers, reply->json);
		return;
	}
	if (reply->notice->len)
		app_say(app, TONE_WARNING, "%s", reply->notice->str);
	else
		app_say(app, TONE_INFO, "%s", reply->text->str);
	offers->saved = true;
	offers_changed(app, &offers->view);
}

/* Takes `arguments`, which may be NULL. */
static void call_setup(struct app *app, cJSON *arguments)
{
	op_queue_start(app, (struct op_request){ "setup", arguments, .done = setup_replied });
}

static struct offers *push_offers(struct app *app)
{
	app_close(app, app_find(app, &setup_view));
	app_close(app, app_find(app, &offers_view));
	return (struct offers *)app_push(app, &offers_view);
}

void offers_open(struct app *app, const cJSON *reply)
{
	show_choices(push_offers(app), reply);
}

static bool take_goal(struct app *app, const char *goal, const cJSON *context)
{
	(void)context;
	if (catalog_has_planner(app->catalog))
		return plan(app, json_object("goal", goal, NULL));

	push_offers(app)->goal = g_strdup(goal);
	call_setup(app, NULL);
	return true;
}

void goal_prompt_open(struct app *app)
{
	prompt_open(app, &(struct question){ "Goal: ", .example = "what is to be done",
					     .draft = GOAL_DRAFT, .answered = take_goal });
}

static void offers_close(struct app *app, struct view *view)
{
	struct offers *offers = (struct offers *)view;

	if (offers->goal)
		drafts_give_back(app, GOAL_DRAFT, offers->goal);
	g_free(offers->goal);
	cJSON_Delete(offers->reply);
}

static void draw_choices(const struct offers *offers, struct rect *space, int height)
{
	const int first = MAX(offers->row + 1 - height, 0);
	const cJSON *choice = cJSON_GetArrayItem(choices_of(offers), first);

	for (int row = first; choice && row < first + height; row++, choice = choice->next) {
		struct rect line = rect_take_top(space, 1);
		g_autofree char *label = text_clean(json_string(choice, "label"), TEXT_LINE);
		if (row == offers->row)
			draw_format(&line, ROLE_FOCUS, "%s%s", glyph(GLYPH_POINTER), label);
		else
			draw_format(&line, ROLE_TEXT, " %s", label);
	}
}

static void offers_draw(struct app *app, struct view *view, struct rect rect)
{
	const struct offers *offers = (const struct offers *)view;
	struct rect space = draw_panel(rect, app_box(app, view), "Connect a model");
	struct rect heading = rect_take_top(&space, 1);
	g_autoptr(RichText) doc = richtext_new(space.w - 2);

	draw_format(&heading, ROLE_STRONG, " %s",
		    text_or(json_string(offers->reply, "question"), ""));
	draw_choices(offers, &space, space.h);
	richtext_format(doc, ROLE_WARNING, "\n%s", text_or(json_string(offers->reply, "note"), ""));
	richtext_format(doc, ROLE_FAINT,
			"Your choice goes into your own configuration. No key is used before you "
			"choose it, and none is saved.");
	richtext_draw(doc, rect_inset(space, 1, 0), 0);
}

static void step_row(struct app *app, int step)
{
	struct offers *offers = offers_of(app);
	const int last = MAX(cJSON_GetArraySize(choices_of(offers)) - 1, 0);

	offers->row = CLAMP(offers->row + step, 0, last);
}

static const cJSON *chosen_arguments(const struct app *app)
{
	const struct offers *offers = offers_of(app);

	return json_get(cJSON_GetArrayItem(choices_of(offers), offers->row), "arguments");
}

static const char *why_cannot_choose(const struct app *app)
{
	if (!chosen_arguments(app) || offers_of(app)->saved)
		return "";
	return why_not_idle(app);
}

static void choose(struct app *app)
{
	call_setup(app, cJSON_Duplicate(chosen_arguments(app), true));
}

static void edit(struct app *app)
{
	setup_form_open(app, chosen_arguments(app), call_setup);
}

static const char *why_no_goal(const struct app *app)
{
	return offered_if(offers_of(app)->goal != NULL);
}

static void plan_without(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "noModel", true);
	plan_kept_goal(app, offers_of(app), args);
}

static const struct keymap offers_keys = {
	"Connecting a model",
	ACTIONS({ "choose", "Enter y", "Connect this, and plan the goal", choose, "connect",
		  why_cannot_choose },
		{ "other-server", "e", "Give another address, model or key", edit, "other server" },
		{ "up", "Up k", "Go to the choice above", .run_with = step_row, -1 },
		{ "down", "Down j", "Go to the choice below", .run_with = step_row, 1 },
		{ "page-up", "PgUp C-b", "Go ten choices up", .run_with = step_row, -10 },
		{ "page-down", "PgDn C-f", "Go ten choices down", .run_with = step_row, 10 },
		{ "first", "Home g", "Go to the first choice", .run_with = step_row,
		  -G_MAXINT / 2 },
		{ "last", "End G", "Go to the last choice", .run_with = step_row, G_MAXINT / 2 },
		{ "fixed-plan", "f", "Make the fixed read-only plan instead", plan_without,
		  "fixed plan", why_no_goal },
		{ "back", "Esc q", "Close; the goal is kept", app_back, "close" }),
};

const struct view_ops offers_view = {
	.title = "Set-up",
	.size = sizeof(struct offers),
	.placement = PLACE_FULL,
	.keymaps = KEYMAPS(&offers_keys),
	.draw = offers_draw,
	.changed = offers_changed,
	.close = offers_close,
};
