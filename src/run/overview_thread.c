#include "run/overview_thread.h"

#include "base/clock.h"
#include "base/event.h"
#include "base/thread.h"
#include "board/config_watch.h"
#include "run/scheduler_lock.h"
#include "sandbox/network/allowed_hosts.h"

#include <poll.h>

struct overview_thread {
	struct plan_set *plan_set;
	struct watch *watch;
	struct config_watch config_watch;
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
	g_autofree char *hosts = workspace_path(workspace, HOSTS_FOLDER);

	if (!watch)
		return NULL;
	if (store) {
		g_autofree char *folder = g_path_get_dirname(store);
		g_autofree char *name = g_path_get_basename(store);
		watch_add(watch, folder, name);
	}
	watch_add(watch, journals, NULL);
	watch_add(watch, hosts, NULL);
	watch_add(watch, scheduler, "lock");
	return watch;
}

static void publish(struct overview_thread *overview_thread)
{
	g_autoptr(GError) error = NULL;
	const gint64 read_at = g_get_monotonic_time();
	g_autoptr(Board) board = plan_set_read_board(overview_thread->plan_set, &error);
	g_autofree char *wanted = atomic_exchange(&overview_thread->wanted, NULL);

	plan_set_update(overview_thread->plan_set, board);
	if (wanted)
		plan_set_find(overview_thread->plan_set, wanted, NULL);

	struct overview *overview = overview_new(overview_thread->plan_set);
	overview->problem = g_strdup(error ? error->message : board_read_only(board));
	overview->read_at = read_at;
	overview->config_problem = g_strdup(overview_thread->config_watch.problem);
	overview->store_moved = overview_thread->config_watch.store_moved;
	overview_thread->scheduled = overview->scheduled;
	overview_free(atomic_exchange(&overview_thread->next, overview));
	event_raise(&overview_thread->ready);
}

/* A scheduler that dies sends its last event before its lock is gone, so a timeout looks again. */
static bool has_changed(struct overview_thread *overview_thread, bool woken)
{
	if (!woken)
		return !scheduler_lock_is_held(overview_thread->plan_set->workspace);

	const bool changed = watch_drain(overview_thread->watch);
	config_watch_update(&overview_thread->config_watch);
	return changed;
}

static void *watch_and_publish(void *data)
{
	struct overview_thread *overview_thread = data;
	struct pollfd fds[] = { { watch_fd(overview_thread->watch), POLLIN, 0 },
				{ event_fd(&overview_thread->stop), POLLIN, 0 },
				{ event_fd(&overview_thread->asked), POLLIN, 0 } };

	board_prepare_search(overview_thread->plan_set->plans->board);
	if (plan_set_include_damaged(overview_thread->plan_set, DAMAGE_IN_CHANGED))
		publish(overview_thread);
	for (bool recheck = false; !event_raised(&overview_thread->stop);) {
		const bool woken = poll(fds, COUNT(fds), recheck ? SCHEDULER_RECHECK_MS : -1) != 0;
		const bool asked = event_lower(&overview_thread->asked);
		const gint64 began = clock_ticks();
		g_autoptr(Board) before = board_ref(overview_thread->plan_set->plans->board);
		if (has_changed(overview_thread, woken) || asked)
			publish(overview_thread);
		if (before != overview_thread->plan_set->plans->board)
			board_prepare_search(overview_thread->plan_set->plans->board);
		recheck = woken && overview_thread->scheduled;
		/* A busy run changes all the time. This pause keeps the thread to a tenth of a
		 * core. */
		if (recheck)
			event_wait(&overview_thread->stop,
				   MIN(10 * (clock_ticks() - began) + 15, 500));
	}
	return NULL;
}

static void release(struct overview_thread *overview_thread)
{
	overview_free(overview_thread->next);
	g_free(overview_thread->wanted);
	plan_set_free(overview_thread->plan_set);
	config_watch_clear(&overview_thread->config_watch);
	watch_free(overview_thread->watch);
	event_clear(&overview_thread->stop);
	event_clear(&overview_thread->asked);
	event_clear(&overview_thread->ready);
	g_free(overview_thread);
}

struct overview_thread *overview_thread_new(const struct workspace *workspace, GError **err)
{
	struct watch *watch = workspace_watch(workspace, err);
	g_autofree char *scheduler = workspace_path(workspace, SCHEDULER_FOLDER);

	if (!watch)
		return NULL;
	watch_add(watch, scheduler, "live.json");

	struct overview_thread *overview_thread = g_new0(struct overview_thread, 1);
	config_watch_init(&overview_thread->config_watch, workspace, watch);
	overview_thread->plan_set =
		plan_set_new(&overview_thread->config_watch.workspace, PLAN_SET_WAITING);
	overview_thread->plan_set->shares_jobs = true;
	overview_thread->watch = watch;
	event_init(&overview_thread->stop);
	event_init(&overview_thread->asked);
	event_init(&overview_thread->ready);
	publish(overview_thread);

	const int cause =
		thread_start(&overview_thread->thread, watch_and_publish, overview_thread);
	if (!cause)
		return overview_thread;
	release(overview_thread);
	return fail_null(err, ERR_FAILED, "cannot start a thread to follow the board: %s",
			 g_strerror(cause));
}

void overview_thread_free(struct overview_thread *overview_thread)
{
	if (!overview_thread)
		return;
	event_raise(&overview_thread->stop);
	pthread_join(overview_thread->thread, NULL);
	release(overview_thread);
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

void overview_thread_renew(struct overview_thread *overview_thread)
{
	event_raise(&overview_thread->asked);
}

void overview_thread_include(struct overview_thread *overview_thread, const char *plan)
{
	g_free(atomic_exchange(&overview_thread->wanted, g_strdup(plan)));
	event_raise(&overview_thread->asked);
}
