/* Redraws the screen when the logs on it grow, but at most once in REST_MS. */
#include "tui/streams/pane.h"

#define REST_MS 50

struct log_watch {
	/* It is NULL if the system has no watches left. The logs are then polled. */
	struct watch *watch;
	GHashTable *folders;
	guint ticks;
	bool armed;  /* a hook is set */
	bool wanted; /* a log pane was drawn since the last tick */
};

static void on_tick(struct app *app, struct view *view)
{
	struct log_watch *log_watch = app->log_watch;

	app_unhook(app, view, on_tick);
	if (log_watch->wanted && log_watch->watch)
		log_watch->armed = watch_drain(log_watch->watch);
	else
		log_watch->armed = log_watch->wanted;
	log_watch->wanted = false;
	log_watch->ticks++;
	if (log_watch->armed)
		app_after(app, view, REST_MS, on_tick);
}

guint log_watch_want(struct app *app, const char *log_path)
{
	g_autofree char *folder = g_path_get_dirname(log_path);

	if (!app->log_watch) {
		app->log_watch = g_new(struct log_watch, 1);
		*app->log_watch = (struct log_watch){ watch_new(NULL),
						      g_hash_table_new_full(g_str_hash, g_str_equal,
									    g_free, NULL) };
	}
	struct log_watch *log_watch = app->log_watch;
	if (log_watch->watch && g_hash_table_add(log_watch->folders, g_strdup(folder)))
		watch_add(log_watch->watch, folder, NULL);
	if (!log_watch->armed && log_watch->watch)
		app_watch(app, NULL, watch_fd(log_watch->watch), on_tick);
	else if (!log_watch->armed)
		app_after(app, NULL, REST_MS, on_tick);
	log_watch->armed = log_watch->wanted = true;
	return log_watch->ticks;
}

void log_watch_free(struct log_watch *log_watch)
{
	if (!log_watch)
		return;
	watch_free(log_watch->watch);
	g_hash_table_unref(log_watch->folders);
	g_free(log_watch);
}
