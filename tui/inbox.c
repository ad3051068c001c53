/* What needs a person: announcing it, and opening it. */
#include "tui/views.h"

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

const char *why_not_needed(const struct app *app)
{
	return app->overview->inbox->len ? NULL : "nothing needs you";
}

void inbox_open(struct app *app)
{
	const struct overview *o = app->overview;
	const struct view_ops *ops = app_focus(app)->ops;
	const struct selection shown = selection_of(app);
	const int place = ops == &result_sheet_view		  ? place_of(o, shown.id)
			  : ops == &plan_sheet_view && shown.plan ? place_of(o, shown.plan->run->id)
								  : -1;
	const struct inbox_item *item = item_at(o, (guint)(place + 1) % o->inbox->len);

	app_show_tab(app, tab_views[app->tab]);
	selection_open(app, &(struct selection){ inbox_id(item), item->plan, item->job });
}

void inbox_announce(const struct app *app, const struct overview *before)
{
	const struct overview *o = app->overview;
	g_autofree char *name = g_path_get_basename(app->workspace->root);
	g_autofree char *title =
		o->inbox->len ? g_strdup_printf("(%u) %s - " PACKAGE_NAME, o->inbox->len, name)
			      : g_strdup_printf("%s - " PACKAGE_NAME, name);
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	bool news = false;

	term_set_title(title);
	for (guint i = 0; before && i < before->inbox->len; i++)
		g_hash_table_add(known, (char *)inbox_id(item_at(before, i)));
	for (guint i = 0; before && i < o->inbox->len; i++)
		news |= !g_hash_table_contains(known, inbox_id(item_at(o, i)));
	if (news && app->workspace->config->bell)
		term_ring();
}

void inbox_draw_next(const struct app *app, struct rect line)
{
	static const char *const verbs[] = {
		[INBOX_PLAN] = "approve", [INBOX_RESULT] = "review", [INBOX_STUCK] = "help"
	};

	const struct inbox_item *item = item_at(app->overview, 0);
	g_autofree char *key = keys_label(app, "inbox");
	g_autofree char *why = NULL;

	if (item->kind == INBOX_STUCK && item->job)
		why = job_describe(app, item->plan, item->job);
	else if (item->kind == INBOX_STUCK)
		why = g_strdup("its journal cannot be used");
	draw_format(&line, ROLE_ATTENTION, "Press %s to %s %s", key, verbs[item->kind],
		    inbox_id(item));
	draw_format(&line, ROLE_TEXT, ": %s",
		    text_or(why, item->job ? item->job->spec->title : item->plan->summary));
}
