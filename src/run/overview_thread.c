#include "run/overview_thread.h"

#include "base/clock.h"
#include "base/event.h"
#include "run/damage.h"
#include "run/scheduler_lock.h"

#include <poll.h>
#include <pthread.h>

struct overview_thread {
	struct plan_set *plan_set;
	struct watch *watch;
	pthread_t thread;
	struct event stop, asked, ready;
	_Atomic(struct overview *) next;
	_Atomic(char *) wanted;
	bool scheduled;
};

struct watch *workspace_watch(const struct workspace *workspace, GError **err)
{
	struct watch *watch = watch_new(err);
	g_autofree char *store = store_real_path(workspace->store);
	g_autofree char *journals = workspace_path(workspace, "plans/open");
	g_autofree char *scheduler = workspace_path(workspace, SCHEDULER_FOLDER);

	if (!watch)
		return NULL;
	if (store) {
		g_autofree char *folder = g_path_get_dirname(store);
		g_autofree char *name = g_path_get_basename(store);
		watch_add(watch, folder, name);
	}
	watch_add(watch, journals, NULL);
	watch_add(watch, scheduler, "lock");
	return watch;
}

static void publish(struct overview_thread *f)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Board) board = plan_set_read_board(f->plan_set, &error);
	g_autofree char *wanted = atomic_exchange(&f->wanted, NULL);

	plan_set_update(f->plan_set, board);
	if (wanted)
		plan_set_find(f->plan_set, wanted, NULL);

	struct overview *overview = overview_new(f->plan_set);
	overview->problem = g_strdup(error ? error->message : board_read_only(board));
	f->scheduled = overview->scheduled;
	overview_free(atomic_exchange(&f->next, overview));
	event_raise(&f->ready);
}

static void *follow(void *data)
{
	struct overview_thread *f = data;
	struct pollfd fds[] = { { watch_fd(f->watch), POLLIN, 0 },
				{ event_fd(&f->stop), POLLIN, 0 },
				{ event_fd(&f->asked), POLLIN, 0 } };

	board_prepare_search(f->plan_set->plans->board);
	if (damage_take_up(f->plan_set, DAMAGE_IN_CHANGED))
		publish(f);
	for (bool recheck = false; !event_raised(&f->stop);) {
		const bool woken = poll(fds, COUNT(fds), recheck ? SCHEDULER_RECHECK_MS : -1) != 0;
		const bool asked = event_lower(&f->asked);
		const gint64 began = clock_ticks();
		g_autoptr(Board) before = board_ref(f->plan_set->plans->board);
		if ((woken ? watch_drain(f->watch)
			   : !scheduler_lock_is_held(f->plan_set->workspace)) ||
		    asked)
			publish(f);
		if (before != f->plan_set->plans->board)
			board_prepare_search(f->plan_set->plans->board);
		recheck = woken && f->scheduled;
		/* A busy run changes all the time; following it may take a tenth of a core. */
		if (recheck)
			event_wait(&f->stop, MIN(10 * (clock_ticks() - began) + 15, 500));
	}
	return NULL;
}

static void release(struct overview_thread *f)
{
	overview_free(f->next);
	g_free(f->wanted);
	plan_set_free(f->plan_set);
	watch_free(f->watch);
	event_clear(&f->stop);
	event_clear(&f->asked);
	event_clear(&f->ready);
	g_free(f);
}

struct overview_thread *overview_thread_new(const struct workspace *workspace, GError **err)
{
	struct watch *watch = workspace_watch(workspace, err);
	g_autofree char *scheduler = workspace_path(workspace, SCHEDULER_FOLDER);

	if (!watch)
		return NULL;
	watch_add(watch, scheduler, "live.json");

	struct overview_thread *f = g_new0(struct overview_thread, 1);
	f->plan_set = plan_set_new(workspace, PLAN_SET_WAITING);
	f->watch = watch;
	event_init(&f->stop);
	event_init(&f->asked);
	event_init(&f->ready);
	publish(f);

	const int cause = pthread_create(&f->thread, NULL, follow, f);
	if (!cause)
		return f;
	release(f);
	return fail_null(err, ERR_FAILED, "cannot start a thread to follow the board: %s",
			 g_strerror(cause));
}

void overview_thread_free(struct overview_thread *f)
{
	if (!f)
		return;
	event_raise(&f->stop);
	pthread_join(f->thread, NULL);
	release(f);
}

int overview_thread_fd(const struct overview_thread *overview_thread)
{
	return event_fd(&overview_thread->ready);
}

struct overview *overview_thread_take(struct overview_thread *overview_thread)
{
	event_lower(&overview_thread->ready);
	return atomic_exchange(&overview_thread->next, NULL);
}

void overview_thread_include(struct overview_thread *overview_thread, const char *plan)
{
	g_free(atomic_exchange(&overview_thread->wanted, g_strdup(plan)));
	event_raise(&overview_thread->asked);
}
