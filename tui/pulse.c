#include "tui/pane.h"

#define REST_MS 50

struct pulse {
	struct watch *watch; /* NULL if the system has none left; then it beats regardless */
	GHashTable *folders;
	guint beats;
	bool armed;  /* a hook is set */
	bool wanted; /* a pane was drawn since the last beat */
};

static void beat(struct app *app, struct view *view)
{
	struct pulse *pulse = app->pulse;

	app_unhook(app, view, beat);
	pulse->armed = pulse->wanted && (!pulse->watch || watch_drain(pulse->watch));
	pulse->wanted = false;
	pulse->beats++;
	if (pulse->armed)
		app_after(app, view, REST_MS, beat);
}

guint pulse_want(struct app *app, const char *stream_path)
{
	g_autofree char *folder = g_path_get_dirname(stream_path);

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
		app_watch(app, NULL, watch_fd(pulse->watch), beat);
	else if (!pulse->armed)
		app_after(app, NULL, REST_MS, beat);
	pulse->armed = pulse->wanted = true;
	return pulse->beats;
}

void pulse_free(struct pulse *pulse)
{
	if (!pulse)
		return;
	watch_free(pulse->watch);
	g_hash_table_unref(pulse->folders);
	g_free(pulse);
}
