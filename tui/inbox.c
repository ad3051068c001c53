/* Announces and opens the plans, results and questions that need a person. */
#include "tui/views.h"

#include "run/stack_inbox.h"
#include "tui/conflicts.h"
#include "tui/host_question.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/term/terminal.h"

static const struct inbox_item *item_at(const struct overview *overview, guint i)
{
	return &g_array_index(overview->inbox, struct inbox_item, i);
}

static int place_of(const struct overview *overview, const char *id)
{
	int place = (int)overview->inbox->len - 1;

	while (place >= 0 && !text_is(inbox_id(item_at(overview, (guint)place)), id))
		place--;
	return place;
}

bool inbox_is_empty(const struct app *app)
{
	return app->overview->inbox->len == 0;
}

const char *why_not_needed(const struct app *app)
{
	if (inbox_is_empty(app))
		return "nothing needs you";
	return NULL;
}

/* Returns the place in the inbox of the item whose sheet has the focus, or -1. */
static int shown_place(const struct app *app)
{
	const struct view_ops *ops = app_focus(app)->ops;
	const struct selection shown = selection_of(app);

	if (ops == &result_sheet_view)
		return place_of(app->overview, shown.id);
	if (ops == &plan_sheet_view && shown.plan)
		return place_of(app->overview, shown.plan->run->id);
	return -1;
}

void inbox_open(struct app *app)
{
	const guint next = (guint)(shown_place(app) + 1) % app->overview->inbox->len;
	const struct inbox_item *item = item_at(app->overview, next);

	app_show_tab(app, tab_views[app->tab]);
	/* Chat and subagents have no sheet. */
	if (item->kind == INBOX_HOST && run_is_chat(item->plan->run)) {
		host_question_ask(app, inbox_id(item), item->hosts);
		return;
	}
	if (item->kind == INBOX_STACK)
		result_sheet_open(app, inbox_id(item));
	else
		selection_open(app, &(struct selection){ inbox_id(item), item->plan, item->job });
	if (!why_no_refused_host(app))
		host_question_open(app);
}

static bool has_new_item(const struct overview *now, const struct overview *before)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < before->inbox->len; i++)
		g_hash_table_add(known, (char *)inbox_id(item_at(before, i)));
	for (guint i = 0; i < now->inbox->len; i++)
		if (!g_hash_table_contains(known, inbox_id(item_at(now, i))))
			return true;
	return false;
}

void inbox_announce(const struct app *app, const struct overview *before)
{
	g_autofree char *name = g_path_get_basename(app->workspace->root);
	g_autoptr(GString) title = g_string_new(NULL);

	if (!inbox_is_empty(app))
		g_string_printf(title, "(%u) ", app->overview->inbox->len);
	g_string_append_printf(title, "%s - " PACKAGE_NAME, name);
	term_set_title(title->str);
	if (before && app->workspace->config->bell && has_new_item(app->overview, before))
		term_ring();
}

void inbox_draw_next(const struct app *app, struct rect line)
{
	static const char *const verbs[] = {
		[INBOX_PLAN] = "approve", [INBOX_RESULT] = "review", [INBOX_STUCK] = "help",
		[INBOX_STACK] = "review", [INBOX_HOST] = "help",
	};

	const struct inbox_item *item = item_at(app->overview, 0);
	g_autofree char *key = keys_label(app, "inbox");
	g_autofree char *why = NULL;
	const char *verb = verbs[item->kind];

	if (planner_question(item->job)) {
		verb = "answer";
		why = text_clean(planner_question(item->job), TEXT_LINE);
	} else if (item->hosts) {
		why = g_strconcat("the sandbox refused it ", *item->hosts, NULL);
	} else if (item->kind == INBOX_STUCK && item->job) {
		why = job_describe(app, item->plan, item->job);
	} else if (item->kind == INBOX_STUCK) {
		why = g_strdup("its journal cannot be used");
	} else if (item->kind == INBOX_RESULT || item->kind == INBOX_STACK) {
		why = known_conflicts_describe(app, item->plan->run, item->job);
	}
	if (!why && item->kind == INBOX_STACK)
		why = stack_inbox_trouble(item->plan->run);
	draw_format(&line, ROLE_ATTENTION, "Press %s to %s %s", key, verb, inbox_id(item));
	const char *title = item->job ? item->job->spec->title : item->plan->summary;
	draw_format(&line, ROLE_TEXT, ": %s", text_or(why, title));
}
