#include "board/config_watch.h"

#include "base/clock.h"
#include "base/text.h"

#include <poll.h>

#define QUIET_MS 40
#define MAX_SETTLE_MS 1000

/* A link may be pointed elsewhere, and its target may be edited, so both are watched. */
static void watch_file(struct watch *watch, const char *path)
{
	g_autofree char *real = file_real_path(path);

	watch_add_edited(watch, path);
	watch_add_edited(watch, real);
}

static void watch_files(const struct config_watch *config_watch)
{
	g_auto(GStrv) paths = workspace_config_paths(&config_watch->workspace);

	for (char **path = paths; *path; path++)
		watch_file(config_watch->watch, *path);
}

/* An editor may save in steps, between which the file is missing or empty. */
static void wait_until_quiet(struct watch *watch)
{
	struct pollfd events = { watch_fd(watch), POLLIN, 0 };
	const gint64 latest = clock_ticks() + MAX_SETTLE_MS;
	gint64 quiet_at = clock_ticks() + QUIET_MS;

	while (clock_ticks() < quiet_at) {
		poll(&events, 1, clock_until(quiet_at));
		watch_drain(watch);
		if (watch_take_edit(watch))
			quiet_at = MIN(clock_ticks() + QUIET_MS, latest);
	}
}

static bool names_another_store(const struct workspace *workspace, const struct config *config)
{
	g_autofree char *board = NULL;

	workspace_find_board(workspace, config, &board, NULL);
	return !text_is(board, workspace->board);
}

static void read_again(struct config_watch *config_watch)
{
	struct workspace *workspace = &config_watch->workspace;
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = workspace_read_config(workspace, &error);

	g_clear_pointer(&config_watch->problem, g_free);
	if (!config) {
		config_watch->problem = g_strdup_printf(
			"%s; the last good configuration stays in effect", error->message);
		return;
	}
	/* Without trust, the workspace's checks and models would be dropped in the midst of work.
	 */
	if (workspace->config->trusted && !config->trusted) {
		config_watch->problem = g_strdup("the workspace's configuration needs 'dshboard "
						 "trust'; until then the last good one stays");
		return;
	}
	config_watch->store_moved = names_another_store(workspace, config);
	if (!config_same(config, workspace->config))
		workspace_view_change(workspace, config);
}

void config_watch_init(struct config_watch *config_watch, const struct workspace *opened,
		       struct watch *watch)
{
	const char *extra = opened->extra_config;

	*config_watch =
		(struct config_watch){ .workspace = workspace_view(opened), .watch = watch };
	/* A pipe that was given as --config would be empty when read again. */
	if (extra && file_exists(extra) && !g_file_test(extra, G_FILE_TEST_IS_REGULAR))
		return;
	watch_files(config_watch);
	/* A file may have changed since the workspace was opened. */
	read_again(config_watch);
}

void config_watch_clear(struct config_watch *config_watch)
{
	workspace_view_clear(&config_watch->workspace);
	g_clear_pointer(&config_watch->problem, g_free);
}

bool config_watch_update(struct config_watch *config_watch)
{
	if (!watch_take_edit(config_watch->watch))
		return false;
	wait_until_quiet(config_watch->watch);
	watch_files(config_watch);
	/* A file that is still open for writing is read when it is closed. */
	if (!watch_is_being_edited(config_watch->watch))
		read_again(config_watch);
	return true;
}
