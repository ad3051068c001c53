/* The rules that workers are given, by level. */
#include "tui/views.h"

#include "plan/rules.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

#define MAX_RULE_LINES 6

struct rules {
	struct view view;
	cJSON *list; /* NULL until it is read */
	char *selected;
	bool current, asking;
	int first;
};

static struct rules *rules_of(const struct app *app)
{
	return (struct rules *)app_find(app, &rules_view);
}

static const cJSON *selected_rule(const struct app *app)
{
	const struct rules *rules = rules_of(app);
	const cJSON *rule = NULL;

	if (rules->selected)
		rule = rules_find(rules->list, rules->selected);
	if (rule)
		return rule;
	return cJSON_GetArrayItem(rules->list, 0);
}

static void select_rule(struct rules *rules, const cJSON *rule)
{
	if (rule)
		text_take(&rules->selected, g_strdup(json_string(rule, "id")));
}

/* Every operation on rules replies with all of them. */
static void listed(struct app *app, const struct op_outcome *outcome)
{
	struct rules *rules = rules_of(app);

	if (text_is(outcome->op, "rules"))
		rules->asking = false;
	if (outcome->context)
		keep_refused_text(app, outcome);
	if (outcome->error)
		return;
	cJSON_Delete(rules->list);
	rules->list = cJSON_Duplicate(outcome->reply->json, true);
	if (text_is(outcome->op, "rules add"))
		text_take(&rules->selected, g_strchomp(g_strdup(outcome->reply->text->str)));
}

static void rules_changed(struct app *app, struct view *view)
{
	(void)app;
	((struct rules *)view)->current = false;
}

static void rules_close(struct app *app, struct view *view)
{
	(void)app;
	cJSON_Delete(((struct rules *)view)->list);
	g_free(((struct rules *)view)->selected);
}

static void step_rule(struct app *app, int step)
{
	const cJSON *rule = selected_rule(app);

	if (!rule)
		return;
	if (step > 0)
		select_rule(rules_of(app), rule->next);
	else if (step < 0 && rule != rules_of(app)->list->child)
		select_rule(rules_of(app), rule->prev);
}

static bool rule_mouse(struct app *app, const struct mouse_target *target,
		       const struct input *input)
{
	step_rule(app, input->turn);
	if (input->kind == INPUT_PRESS)
		select_rule(rules_of(app), rules_find(rules_of(app)->list, target->id));
	return true;
}

static void add_rule(struct richtext *doc, const cJSON *rule)
{
	const bool enabled = json_bool(rule, "enabled", true);
	g_autofree char *label = g_strdup_printf("%-5s ", json_string(rule, "id"));
	g_autofree char *text =
		text_cut(json_string(rule, "text"), (size_t)doc->width * MAX_RULE_LINES * 4);
	const int before = richtext_height(doc);

	richtext_add_verbatim(doc, ROLE_ID, label);
	g_string_printf(doc->margin, "%*s", text_width(label), "");
	if (!enabled)
		richtext_add(doc, ROLE_WARNING, "off ");
	richtext_add(doc, enabled ? ROLE_TEXT : ROLE_FAINT, text);
	richtext_limit(doc, before + MAX_RULE_LINES);
	g_string_truncate(doc->margin, 0);
}

struct placed_rule {
	const cJSON *rule;
	int start, end;
};

static void lay_out(struct richtext *doc, const cJSON *list, GArray *spans)
{
	static const char *const levels[RULE_LEVELS] = { "Always, on all your boards",
							 "Every task on this board",
							 "Tasks that select it",
							 "Reference, for tasks that name it" };
	const cJSON *rule;

	for (int level = 1; level <= RULE_LEVELS; level++) {
		const guint before = spans->len;
		richtext_gap(doc);
		richtext_format(doc, ROLE_HEADING, "%d %s\n", level, levels[level - 1]);
		cJSON_ArrayForEach(rule, list) {
			struct placed_rule span = { rule, richtext_height(doc) };
			if (json_int(rule, "level", 0) != level)
				continue;
			add_rule(doc, rule);
			span.end = richtext_height(doc);
			g_array_append_val(spans, span);
		}
		if (spans->len == before)
			richtext_add(doc, ROLE_FAINT, "none");
	}
}

static void rules_draw(struct app *app, struct view *view, struct rect rect)
{
	struct rules *rules = (struct rules *)view;
	g_autoptr(RichText) doc = richtext_new(rect.w - 3);
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct placed_rule));

	/* The rules are read only while this view is shown. */
	if (!rules->current && !rules->asking) {
		rules->current = rules->asking = true;
		op_queue_start(app, (struct op_request){ "rules", .done = listed, .quiet = true });
	}
	if (!rules->list)
		return;
	lay_out(doc, rules->list, spans);
	for (guint i = 0; i < spans->len; i++) {
		const struct placed_rule *span = &g_array_index(spans, struct placed_rule, i);
		if (span->rule == selected_rule(app))
			rules->first = MIN(MAX(rules->first, span->end - rect.h), span->start - 1);
	}
	richtext_draw_scrolled(doc, (struct rect){ rect.x + 2, rect.y, doc->width, rect.h },
			       &rules->first);
	for (guint i = 0; i < spans->len; i++) {
		const struct placed_rule *span = &g_array_index(spans, struct placed_rule, i);
		const int from = MAX(span->start - rules->first, 0);
		const int height = MIN(span->end - rules->first, rect.h) - from;
		frame_add_target(app,
				 (struct mouse_target){ { rect.x, rect.y + from, rect.w, height },
							rule_mouse,
							.id = json_string(span->rule, "id") });
		if (span->rule == selected_rule(app))
			draw_fill((struct rect){ rect.x + 1, rect.y + from, 1, height }, ROLE_FOCUS,
				  glyph(GLYPH_GUTTER));
	}
}

static const char *why_not_rule(const struct app *app)
{
	if (!selected_rule(app))
		return "the rules have not been read";
	return why_not_writable(app);
}

static cJSON *args_of(const struct app *app)
{
	return json_object("id", json_string(selected_rule(app), "id"), NULL);
}

static bool save(struct app *app, const char *text, const cJSON *context)
{
	cJSON *args = cJSON_Duplicate(context, true);

	json_set_string(args, "text", text);
	return op_queue_try(app,
			    (struct op_request){ json_has(args, "id") ? "rules edit" : "rules add",
						 args, cJSON_CreateString(text), listed });
}

static void ask_new(struct app *app)
{
	prompt_open(app,
		    &(struct question){
			    "New rule: ", .example = "for every task here; 1 to 4 then move it",
			    .draft = "rule", .context = cJSON_CreateObject(), .answered = save });
}

static void ask_wording(struct app *app)
{
	const cJSON *rule = selected_rule(app);

	compose_open(app, &(struct question){ json_string(rule, "id"), json_string(rule, "text"),
					      .context = args_of(app), .answered = save });
}

static void set_level(struct app *app, int level)
{
	cJSON *args = args_of(app);

	json_set_int(args, "level", level);
	op_queue_try(app, (struct op_request){ "rules edit", args, .done = listed });
}

static void toggle_enabled(struct app *app)
{
	cJSON *args = args_of(app);

	if (json_bool(selected_rule(app), "enabled", true))
		json_set_bool(args, "disable", true);
	else
		json_set_bool(args, "enable", true);
	op_queue_try(app, (struct op_request){ "rules edit", args, .done = listed });
}

static void remove_rule(struct app *app, const cJSON *args)
{
	op_queue_try(app, (struct op_request){ "rules rm", cJSON_Duplicate(args, true),
					       .done = listed });
}

static void ask_remove(struct app *app)
{
	g_autofree char *question =
		g_strdup_printf("Delete rule %s?", json_string(selected_rule(app), "id"));

	confirm_open(app, question, remove_rule, args_of(app));
}

#define TO_LEVEL(level) .hint = "level", why_not_rule, set_level, level

static const struct keymap rules_keys = {
	"Rules",
	ACTIONS({ "new", "N n", "Add a rule of level 2", ask_new, "new", why_not_writable },
		{ "change", "Enter", "Reword it", ask_wording, "edit", why_not_rule },
		{ "enable", "Space", "Turn it off or on", toggle_enabled, "off/on", why_not_rule },
		{ "level-1", "1", "Apply it always, on all your boards", TO_LEVEL(1) },
		{ "level-2", "2", "Apply it to every task on this board", TO_LEVEL(2) },
		{ "level-3", "3", "Apply it to tasks that select it", TO_LEVEL(3) },
		{ "level-4", "4", "Make it reference for tasks that name it", TO_LEVEL(4) },
		{ "delete", "D Delete", "Delete it", ask_remove, "delete", why_not_rule },
		{ "up", "Up k", "Select the rule above", .run_with = step_rule, -1 },
		{ "down", "Down j", "Select the rule below", .run_with = step_rule, 1 }),
};

const struct view_ops rules_view = {
	.title = "Rules",
	.size = sizeof(struct rules),
	.keymaps = KEYMAPS(&rules_keys),
	.draw = rules_draw,
	.changed = rules_changed,
	.close = rules_close,
};
