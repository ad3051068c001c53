#include "tui/app.h"

#include <glib-unix.h>

struct hook {
	struct app *app;
	struct view *view;
	hook_fn *run;
	guint source;
};

struct view *app_focus(const struct app *app)
{
	if (app->stack->len)
		return app->stack->pdata[app->stack->len - 1];
	return app->tabs->pdata[app->tab];
}

bool app_is_asking(const struct app *app)
{
	return app_focus(app)->field || app_focus(app)->ops->modal;
}

/* The tabs, then the stack from its bottom; NULL after those. */
static struct view *view_at(const struct app *app, guint index)
{
	if (index < app->tabs->len)
		return app->tabs->pdata[index];
	index -= app->tabs->len;
	if (index < app->stack->len)
		return app->stack->pdata[index];
	return NULL;
}

/* Returns the topmost view that is not in the status line. */
static const struct view *top_panel(const struct app *app)
{
	for (guint i = app->stack->len; i-- > 0;) {
		const struct view *view = app->stack->pdata[i];
		if (view->ops->placement != PLACE_LINE)
			return view;
	}
	return app->tabs->pdata[app->tab];
}

enum box app_box(const struct app *app, const struct view *view)
{
	return view == top_panel(app) ? BOX_HEAVY : BOX_LIGHT;
}

struct view *app_find(const struct app *app, const struct view_ops *ops)
{
	guint i = 0;

	while (view_at(app, i) && view_at(app, i)->ops != ops)
		i++;
	return view_at(app, i);
}

static struct view *add_view(GPtrArray *views, const struct view_ops *ops)
{
	struct view *view = g_malloc0(MAX(ops->size, sizeof(*view)));

	view->ops = ops;
	g_ptr_array_add(views, view);
	return view;
}

static void free_view(struct app *app, struct view *view)
{
	if (view->ops->close)
		view->ops->close(app, view);
	app_unhook(app, view, NULL);
	field_free(view->field);
	g_free(view);
}

struct view *app_push(struct app *app, const struct view_ops *ops)
{
	return add_view(app->stack, ops);
}

void app_close(struct app *app, struct view *view)
{
	if (g_ptr_array_remove(app->stack, view))
		free_view(app, view);
}

void app_back(struct app *app)
{
	app_close(app, app_focus(app));
}

void app_show_tab(struct app *app, const struct view_ops *ops)
{
	while (app->stack->len)
		app_back(app);
	g_ptr_array_find(app->tabs, app_find(app, ops), &app->tab);
	if (ops->shown)
		ops->shown(app);
}

void app_open_views(struct app *app)
{
	app->tabs = g_ptr_array_new();
	app->stack = g_ptr_array_new();
	for (const struct view_ops *const *ops = tab_views; *ops; ops++)
		add_view(app->tabs, *ops);
}

void app_close_views(struct app *app)
{
	app_show_tab(app, tab_views[0]);
	while (app->tabs->len)
		free_view(app, g_ptr_array_remove_index(app->tabs, app->tabs->len - 1));
}

void app_changed(struct app *app)
{
	/* The loop runs downward, because a view may close itself. */
	for (guint i = app->tabs->len + app->stack->len; i-- > 0;) {
		struct view *view = view_at(app, i);
		if (view && view->ops->changed)
			view->ops->changed(app, view);
	}
}

void app_say(struct app *app, enum tone tone, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_take(&app->message, g_strchomp(g_strdup_vprintf(format, args)));
	va_end(args);
	app->tone = tone;
	app->message_task = NULL;
}

GPtrArray *app_notices(const struct app *app)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < app->warnings->len; i++)
		g_ptr_array_add(lines, g_strdup(app->warnings->pdata[i]));
	for (const char *const *notice = board_notices(app->board); *notice; notice++)
		g_ptr_array_add(lines, g_strdup_printf("%s: %s", app->workspace->config->store_path,
						       *notice));
	return lines;
}

const char *offered_if(bool condition)
{
	return condition ? NULL : "";
}

const char *why_not_writable(const struct app *app)
{
	if (app->overview->problem)
		return "the board is read-only for the reason above";
	return NULL;
}

static gboolean on_readable(int fd, GIOCondition condition, void *data)
{
	const struct hook hook = *(struct hook *)data;

	(void)fd, (void)condition;
	hook.run(hook.app, hook.view);
	hook.app->laid_out = false;
	return G_SOURCE_CONTINUE;
}

static gboolean on_time(void *data)
{
	const struct hook hook = *(struct hook *)data;

	app_unhook(hook.app, hook.view, hook.run);
	hook.run(hook.app, hook.view);
	hook.app->laid_out = false;
	return G_SOURCE_REMOVE;
}

static struct hook *add_hook(struct app *app, struct view *view, hook_fn *run)
{
	struct hook *hook = g_new(struct hook, 1);

	app_unhook(app, view, run);
	*hook = (struct hook){ .app = app, .view = view, .run = run };
	g_ptr_array_add(app->hooks, hook);
	return hook;
}

void app_watch(struct app *app, struct view *view, int fd, hook_fn *run)
{
	struct hook *hook = add_hook(app, view, run);

	hook->source = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP | G_IO_ERR, on_readable, hook);
}

void app_after(struct app *app, struct view *view, guint ms, hook_fn *run)
{
	struct hook *hook = add_hook(app, view, run);

	hook->source = g_timeout_add(ms, on_time, hook);
}

void app_unhook(struct app *app, const struct view *view, hook_fn *run)
{
	for (guint i = app->hooks->len; i-- > 0;) {
		const struct hook *hook = app->hooks->pdata[i];
		if (hook->view != view || (run && hook->run != run))
			continue;
		g_source_remove(hook->source);
		g_free(g_ptr_array_remove_index(app->hooks, i));
	}
}
