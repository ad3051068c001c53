/* Takes up the configuration that the overview thread has read. */
#include "tui/app.h"

#include "tui/keys.h"
#include "tui/term/terminal.h"
#include "tui/term/theme.h"
#include "worker/catalog.h"

void app_configure(struct app *app)
{
	const struct config *config = app->workspace->config;

	g_ptr_array_set_size(app->warnings, 0);
	if (app->overview->config_problem)
		g_ptr_array_add(app->warnings, g_strdup(app->overview->config_problem));
	if (app->overview->store_moved)
		g_ptr_array_add(app->warnings,
				g_strdup("storePath names another board now; ':reload' opens it"));
	for (guint i = 0; i < config->warnings->len; i++)
		g_ptr_array_add(app->warnings, g_strdup(config->warnings->pdata[i]));
	theme_load(config, app->warnings);
	term_capture_mouse(config->mouse);
	g_clear_pointer(&app->bindings, bindings_free);
	app->bindings = bindings_new(config->keys, app->warnings);
	catalog_free(app->catalog);
	app->catalog = catalog_new(config);
}

void app_follow_config(struct app *app, const struct overview *before)
{
	const struct overview *now = app->overview;

	if (now->config == before->config && now->store_moved == before->store_moved &&
	    text_is(now->config_problem, before->config_problem))
		return;
	workspace_view_change(app->workspace, now->config);
	app_configure(app);
	if (app->warnings->len)
		app_say(app, TONE_WARNING, "%s", (const char *)app->warnings->pdata[0]);
	else if (!app->message || app->tone == TONE_WARNING)
		app_say(app, TONE_INFO, "the changed configuration is in effect");
}
