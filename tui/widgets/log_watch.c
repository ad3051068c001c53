/* Redraws the screen when the logs on it grow, but at most once in REST_MS. */
#include "tui/streams/pane.h"

#define REST_MS 50

struct pulse {
	/* It is NULL if the system has no watches left. The logs are then polled. */
	struct watch *watch;
	GHashTable *folders;
	guint ticks;
	bool armed;  /* a hook is set */
	bool wanted; /* a log pane was drawn since the last tick */
};

static void on_tick(struct app *app, struct view *view)
{
	struct pulse *pulse = app->pulse;

	app_unhook(app, view, on_tick);
	if (pulse->wanted && pulse->watch)
		pulse->armed = watch_drain(pulse->watch);
	else
		pulse->armed = pulse->wanted;
	pulse->wanted = false;
	pulse->ticks++;
	if (pulse->armed)
		app_after(app, view, REST_MS, on_tick);
}

guint pulse_want(struct app *app, const char *log_path)
{
	g_autofree char *folder = g_path_get_dirname(log_path);

	if (!app->pulse) {
		app->pulse = g_new(struct pulse, 1);
		*app->pulse = (struct pulse){ watch_new(NULL),
					      g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								    NULL) };
	}
	struct pulse *pulse = app->pulse;
	if (pulse->watch && g_hash_table_add(pulse->folders, g_strdup(folder)))
		watch_add(pulse->watch, folder, NULL);
	if (!pulse->armed && pulse->watch)
		app_watch(app, NULL, watch_fd(pulse->watch), on_tick);
	else if (!pulse->armed)
		app_after(app, NULL, REST_MS, on_tick);
	pulse->armed = pulse->wanted = true;
	return pulse->ticks;
}

void pulse_free(struct pulse *pulse)
{
	if (!pulse)
		return;
	watch_free(pulse->watch);
	g_hash_table_unref(pulse->folders);
	g_free(pulse);
}
