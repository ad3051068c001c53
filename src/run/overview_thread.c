#include "run/overview_thread.h"

#include "base/clock.h"
#include "base/event.h"
#include "run/damage.h"
#include "run/scheduler_lock.h"

#include <poll.h>
#include <pthread.h>

struct follower {
	struct desk *desk;
	struct watch *watch;
	pthread_t thread;
	struct flag stop, asked, ready;
	_Atomic(struct overview *) next;
	_Atomic(char *) wanted;
	bool scheduled;
};

struct watch *follow_watch(const struct workspace *workspace, GError **err)
{
	struct watch *watch = watch_new(err);
	g_autofree char *store = store_real_path(workspace->store);
	g_autofree char *journals = workspace_path(workspace, "plans/open");
	g_autofree char *engine = workspace_path(workspace, ENGINE_FOLDER);

	if (!watch)
		return NULL;
	if (store) {
		g_autofree char *folder = g_path_get_dirname(store);
		g_autofree char *name = g_path_get_basename(store);
		watch_add(watch, folder, name);
	}
	watch_add(watch, journals, NULL);
	watch_add(watch, engine, "lock");
	return watch;
}

static void publish(struct follower *f)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Board) board = desk_read_board(f->desk, &error);
	g_autofree char *wanted = atomic_exchange(&f->wanted, NULL);

	desk_update(f->desk, board);
	if (wanted)
		desk_plan(f->desk, wanted, NULL);

	struct overview *overview = overview_new(f->desk);
	overview->problem = g_strdup(error ? error->message : board_read_only(board));
	f->scheduled = overview->scheduled;
	overview_free(atomic_exchange(&f->next, overview));
	flag_raise(&f->ready);
}

static void *follow(void *data)
{
	struct follower *f = data;
	struct pollfd fds[] = { { watch_fd(f->watch), POLLIN, 0 },
				{ flag_fd(&f->stop), POLLIN, 0 },
				{ flag_fd(&f->asked), POLLIN, 0 } };

	board_prepare_search(f->desk->plans->board);
	if (damage_take_up(f->desk, DAMAGE_IN_CHANGED))
		publish(f);
	for (bool recheck = false; !flag_raised(&f->stop);) {
		const bool woken = poll(fds, COUNT(fds), recheck ? ENGINE_RECHECK_MS : -1) != 0;
		const bool asked = flag_lower(&f->asked);
		const gint64 began = clock_ticks();
		g_autoptr(Board) before = board_ref(f->desk->plans->board);
		if ((woken ? watch_drain(f->watch) : !engine_lock_is_held(f->desk->workspace)) ||
		    asked)
			publish(f);
		if (before != f->desk->plans->board)
			board_prepare_search(f->desk->plans->board);
		recheck = woken && f->scheduled;
		/* A busy run changes all the time; following it may take a tenth of a core. */
		if (recheck)
			flag_wait(&f->stop, MIN(10 * (clock_ticks() - began) + 15, 500));
	}
	return NULL;
}

static void release(struct follower *f)
{
	overview_free(f->next);
	g_free(f->wanted);
	desk_free(f->desk);
	watch_free(f->watch);
	flag_clear(&f->stop);
	flag_clear(&f->asked);
	flag_clear(&f->ready);
	g_free(f);
}

struct follower *follower_new(const struct workspace *workspace, GError **err)
{
	struct watch *watch = follow_watch(workspace, err);
	g_autofree char *engine = workspace_path(workspace, ENGINE_FOLDER);

	if (!watch)
		return NULL;
	watch_add(watch, engine, "live.json");

	struct follower *f = g_new0(struct follower, 1);
	f->desk = desk_new(workspace, DESK_WAITING);
	f->watch = watch;
	flag_init(&f->stop);
	flag_init(&f->asked);
	flag_init(&f->ready);
	publish(f);

	const int cause = pthread_create(&f->thread, NULL, follow, f);
	if (!cause)
		return f;
	release(f);
	return fail_null(err, ERR_FAILED, "cannot start a thread to follow the board: %s",
			 g_strerror(cause));
}

void follower_free(struct follower *f)
{
	if (!f)
		return;
	flag_raise(&f->stop);
	pthread_join(f->thread, NULL);
	release(f);
}

int follower_fd(const struct follower *follower)
{
	return flag_fd(&follower->ready);
}

struct overview *follower_take(struct follower *follower)
{
	flag_lower(&follower->ready);
	return atomic_exchange(&follower->next, NULL);
}

void follower_include(struct follower *follower, const char *plan)
{
	g_free(atomic_exchange(&follower->wanted, g_strdup(plan)));
	flag_raise(&follower->asked);
}
