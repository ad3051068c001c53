/* The scheduler's life: its thread, the scheduler lock, and recovery. */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "plan/parallel/tries.h"
#include "review/accept.h"
#include "run/card_sync.h"
#include "run/daily_tokens.h"
#include "run/overview_thread.h"
#include "run/upkeep/prune.h"
#include "run/upkeep/recovery.h"
#include "run/upkeep/space.h"
#include "scheduler/pull_poller.h"

#include <poll.h>

#define NEW_DAY_CHECK_MS 60000

static void recover(struct scheduler *scheduler, struct open_plan *open_plan)
{
	g_autoptr(GError) error = NULL;

	journal_read(open_plan->journal);
	if (!open_plan->run->problem && run_is_running(open_plan->run)) {
		if (!scheduler_lock_journal(scheduler, open_plan))
			return;
		if (!recovery_interrupt(open_plan, &error))
			scheduler_fail(scheduler, open_plan->run, error);
		journal_unlock(open_plan->journal);
	}
	open_plan->recovered = true;
}

static bool copy_is_needed(const struct scheduler *scheduler, const char *copy)
{
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		const struct run *run = plan_set_at(scheduler->plan_set, i)->run;
		if (run->discarded || !g_str_has_prefix(copy, run->name))
			continue;
		for (guint index = 0; index < run->jobs->len; index++) {
			const struct job *job = run_job(run, index);
			if (!job->base || !tries_is_own_work(run, job))
				continue;
			g_autofree char *name = job_copy_name(run->name, job);
			if (text_is(name, copy))
				return true;
		}
	}
	return false;
}

static void sweep_copies(struct scheduler *scheduler)
{
	g_autofree char *folder = workspace_path(scheduler->workspace, "copies");
	g_auto(GStrv) names = file_list(folder);

	copy_pool_sweep(scheduler->workspace);
	for (char **name = names; *name; name++)
		if (is_writers_copy(*name) && !copy_is_needed(scheduler, *name) &&
		    scheduler_pool(scheduler, scheduler->config, NULL))
			copy_pool_rescue(scheduler->config->pool, *name);
}

static bool detach(const struct workspace *workspace, const char **words, GError **err)
{
	g_autofree char *log = workspace_path(workspace, "detached.log");
	g_auto(GStrv) argv = workspace_command(workspace, words);

	return process_detach(&(struct command){ text_list(argv), "/" }, log, err);
}

/* Releases the lock, and forgets the workspace's files and the servers' limits, which may change.
 */
static void stand_down(struct scheduler *scheduler)
{
	const bool held = scheduler->lock.held &&
			  !scheduler_lock_is_lost(&scheduler->lock, scheduler->workspace);

	if (held)
		sweep_copies(scheduler);
	g_clear_pointer(&scheduler->config->pool, copy_pool_free);
	g_clear_pointer(&scheduler->snapshot, g_free);
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++)
		plan_set_at(scheduler->plan_set, i)->recovered = false;

	pthread_mutex_lock(&scheduler->mutex);
	scheduler_forget_servers(scheduler);
	scheduler->in_charge = false;
	pthread_mutex_unlock(&scheduler->mutex);
	scheduler_lock_release(&scheduler->lock, scheduler->workspace);
	if (held && prune_is_due(scheduler->workspace))
		detach(scheduler->workspace, (const char *[]){ "prune", NULL }, NULL);
}

/* False if the scheduler lock can neither be taken nor waited for. */
static bool try_to_take_charge(struct scheduler *scheduler)
{
	g_autoptr(GError) error = NULL;

	if (!scheduler->only && scheduler->lock.fd < 0)
		scheduler_lock_attend(&scheduler->lock, scheduler->workspace);
	const bool ok = scheduler_lock_try(&scheduler->lock, scheduler->workspace, &error);
	if (!ok)
		scheduler_fail(scheduler, NULL, error);
	if (scheduler->lock.held) {
		workspace_record_owner(scheduler->workspace);
		space_reserve(scheduler->workspace);
	}
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->in_charge = scheduler->lock.held;
	pthread_mutex_unlock(&scheduler->mutex);
	return ok;
}

/* When the first journal that was found locked may be tried again, if that is before `wake_at`. */
static gint64 next_lock_try(const struct scheduler *scheduler, gint64 now, gint64 wake_at)
{
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		const gint64 until = plan_set_at(scheduler->plan_set, i)->busy_until;
		if (until > now && (!wake_at || until < wake_at))
			wake_at = until;
	}
	return wake_at;
}

/* Returns when to look again even if nothing happens, or 0. */
static gint64 step(struct scheduler *scheduler, gint64 now)
{
	const struct daily_cap daily_cap = daily_tokens_cap(scheduler->config->workspace.config);
	const bool at_daily_cap = daily_tokens_reached(scheduler->workspace, daily_cap);
	gint64 wake_at = 0;
	bool wanted = !event_raised(&scheduler->stop) && scheduler_has_work(scheduler, now);

	if (wanted && !scheduler->lock.held)
		wanted = try_to_take_charge(scheduler);
	if (scheduler->lock.held && !event_raised(&scheduler->stop)) {
		for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++)
			if (!plan_set_at(scheduler->plan_set, i)->recovered)
				recover(scheduler, plan_set_at(scheduler->plan_set, i));
		wake_at = scheduler_admit(scheduler, now);
		wanted = scheduler->attempts->len || scheduler_has_work(scheduler, now);
	}
	if (wanted || scheduler->attempts->len) {
		event_lower(&scheduler->idle);
	} else {
		stand_down(scheduler);
		event_raise(&scheduler->idle);
	}
	/* No file changes when the day does. */
	if (at_daily_cap && !wake_at)
		wake_at = now + NEW_DAY_CHECK_MS;
	return next_lock_try(scheduler, now, wake_at);
}

/* A full disk may have been cleared, so the runs that it stopped are read afresh. */
static void try_again(struct scheduler *scheduler, gint64 now)
{
	if (!scheduler->retry_at || now < scheduler->retry_at || scheduler->attempts->len)
		return;
	stand_down(scheduler);
	plan_set_clear(scheduler->plan_set);
	g_clear_error(&scheduler->failure);
	scheduler->retry_at = 0;
}

static void describe_loss(const struct scheduler *scheduler, GError **err)
{
	error_set(err, ERR_FAILED,
		  "the state folder %s, or a journal in it, was deleted or moved while it was in "
		  "use; 'dshboard status' shows what is left",
		  scheduler->workspace->state);
}

/* Without the scheduler lock's file another scheduler could start, so all our jobs must end. */
static void notice_loss(struct scheduler *scheduler)
{
	const bool lock_lost = scheduler_lock_is_lost(&scheduler->lock, scheduler->workspace);
	const bool in_use = scheduler->lock.held || scheduler->lock.waiting;
	const bool journal_lost = scheduler->plan_set->lost_journal;
	g_autoptr(GError) error = NULL;

	scheduler->plan_set->lost_journal = false;
	if (in_use && (lock_lost || journal_lost) && !scheduler->state_lost) {
		describe_loss(scheduler, &error);
		scheduler_fail(scheduler, NULL, error);
		scheduler->state_lost = true;
	}
	for (guint i = 0; lock_lost && i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		run_set_problem(attempt->open_plan->run, "the scheduler's lock was deleted");
	}
	if (lock_lost && !scheduler->attempts->len) {
		stand_down(scheduler);
		file_close(&scheduler->lock.fd);
	}
}

/* Without an open plan the board is neither read nor kept. */
static const struct board *read_board(const struct scheduler *scheduler)
{
	g_auto(GStrv) open = journal_open_names(scheduler->workspace);

	if (!*open && !scheduler->plan_set->open_plans->len)
		return board_new();
	return plan_set_read_board(scheduler->plan_set, NULL);
}

static void finish_landings(const struct workspace *workspace)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_OPEN, NULL);

	if (plan_set && plan_set->open_plans->len) {
		accept_recover(plan_set);
		cards_sync(plan_set, NULL, NULL);
	}
}

/*
 * This comes after the journals are read, so that a job which was queued after an edit starts with
 * that edit. The events that it takes from the watch call for another reading.
 */
static void notice_config(struct scheduler *scheduler)
{
	const bool files_changed = watch_drain(scheduler->watch);

	if (config_watch_update(&scheduler->config_watch) || files_changed)
		event_raise(&scheduler->wake);
	scheduler_follow_config(scheduler);
}

static void note_acted(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->readings_acted_on = scheduler->readings_done;
	pthread_cond_broadcast(&scheduler->acted);
	pthread_mutex_unlock(&scheduler->mutex);
}

/* A journal that was rewritten while an attempt used it may hold work, now that it is free. */
static bool must_read_again(const struct scheduler *scheduler)
{
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		const struct open_plan *open_plan = plan_set_at(scheduler->plan_set, i);
		if (open_plan->journal->outdated && !open_plan->pin_count)
			return true;
	}
	return false;
}

static void *schedule(void *data)
{
	struct scheduler *scheduler = data;
	struct pollfd fds[] = { { watch_fd(scheduler->watch), POLLIN, 0 },
				{ event_fd(&scheduler->wake), POLLIN, 0 } };
	g_auto(GStrv) open = journal_open_names(scheduler->workspace);
	struct pull_poller *pull_poller = NULL;

	if (!scheduler->only)
		scheduler_lock_attend(&scheduler->lock, scheduler->workspace);
	workspace_record_owner(scheduler->workspace);
	if (*open)
		finish_landings(scheduler->workspace);
	for (bool woken = true;;) {
		event_lower(&scheduler->wake);
		watch_drain(scheduler->watch);
		try_again(scheduler, clock_ticks());
		attempts_collect(scheduler);
		const struct board *board = read_board(scheduler);
		plan_set_update(scheduler->plan_set, board);
		board_unref(board);
		notice_config(scheduler);
		notice_loss(scheduler);
		attempts_inform(scheduler);
		if (must_read_again(scheduler))
			continue;

		const gint64 now = clock_ticks();
		gint64 wake_at = step(scheduler, now);
		note_acted(scheduler);
		if (!wake_at && !scheduler->attempts->len)
			wake_at = scheduler->retry_at;
		if (scheduler->lock.waiting && woken)
			wake_at = now + SCHEDULER_RECHECK_MS;
		if (event_raised(&scheduler->stop) && !scheduler->attempts->len &&
		    !scheduler->lock.held) {
			pull_poller_stop(pull_poller);
			return NULL;
		}
		pull_poller_attend(&pull_poller, scheduler->plan_set);
		if (scheduler->plan_set->open_plans->len)
			event_raise(&scheduler->news);
		woken = poll(fds, COUNT(fds), wake_at ? clock_until(wake_at) : -1) != 0;
	}
}

static void scheduler_free(struct scheduler *scheduler)
{
	struct event *const events[] = {
		&scheduler->wake,    &scheduler->news, &scheduler->stop,
		&scheduler->closing, &scheduler->idle, &scheduler->trouble
	};

	for (size_t i = 0; i < COUNT(events); i++)
		event_clear(events[i]);
	scheduler_free_lanes(scheduler);
	g_ptr_array_unref(scheduler->attempts);
	cJSON_Delete(scheduler->waits);
	file_close(&scheduler->lock.fd);
	watch_free(scheduler->watch);
	plan_set_free(scheduler->plan_set);
	scheduler_config_unref(scheduler->config);
	config_watch_clear(&scheduler->config_watch);
	g_clear_error(&scheduler->failure);
	g_free(scheduler->unreported_error);
	g_free(scheduler->only);
	g_free(scheduler);
}

static void stop_publisher(struct scheduler *scheduler)
{
	event_raise(&scheduler->closing);
	pthread_join(scheduler->publisher, NULL);
}

/* The publisher comes first, since it can be stopped without interrupting any work. */
static bool start_threads(struct scheduler *scheduler, GError **err)
{
	int cause = thread_start(&scheduler->publisher, publisher_run, scheduler);

	if (!cause) {
		cause = thread_start(&scheduler->thread, schedule, scheduler);
		if (cause)
			stop_publisher(scheduler);
	}
	if (cause)
		return fail(err, ERR_FAILED, "cannot start the scheduler's threads: %s",
			    g_strerror(cause));
	return true;
}

struct scheduler *scheduler_start(const struct workspace *workspace,
				  const struct scheduler_options *options, GError **err)
{
	struct watch *watch = workspace_watch(workspace, err);

	if (!watch)
		return NULL;
	/* The watches on the folders inside it do not tell when the state folder is moved. */
	watch_add(watch, workspace->state, SCHEDULER_FOLDER);

	struct scheduler *scheduler = g_new(struct scheduler, 1);
	*scheduler = (struct scheduler){ .workspace = workspace,
					 .only = g_strdup(options->only),
					 .toolbox = options->toolbox,
					 .mutex = PTHREAD_MUTEX_INITIALIZER,
					 .granted = PTHREAD_COND_INITIALIZER,
					 .acted = PTHREAD_COND_INITIALIZER,
					 .lock = { .fd = -1 },
					 .attempts = g_ptr_array_new(),
					 .copy_pool_mutex = PTHREAD_MUTEX_INITIALIZER,
					 .probe_mutex = PTHREAD_MUTEX_INITIALIZER,
					 .watch = watch };
	config_watch_init(&scheduler->config_watch, workspace, watch);
	scheduler->plan_set = plan_set_new(&scheduler->config_watch.workspace, PLAN_SET_OPEN);
	scheduler_follow_config(scheduler);
	struct event *const events[] = {
		&scheduler->wake,    &scheduler->news, &scheduler->stop,
		&scheduler->closing, &scheduler->idle, &scheduler->trouble
	};
	for (size_t i = 0; i < COUNT(events); i++)
		event_init(events[i]);
	if (start_threads(scheduler, err))
		return scheduler;
	scheduler_free(scheduler);
	return NULL;
}

bool scheduler_stop(struct scheduler *scheduler, GError **err)
{
	event_raise(&scheduler->stop);
	event_raise(&scheduler->wake);
	pthread_join(scheduler->thread, NULL);
	stop_publisher(scheduler);

	const bool ok = !scheduler->failure && !scheduler->state_lost;
	if (scheduler->state_lost)
		describe_loss(scheduler, err);
	else if (scheduler->failure)
		g_propagate_error(err, g_steal_pointer(&scheduler->failure));
	scheduler_free(scheduler);
	return ok;
}

const struct event *scheduler_idle(const struct scheduler *scheduler)
{
	return &scheduler->idle;
}

void scheduler_catch_up(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	const guint64 next_reading = scheduler->readings_begun + 1;
	event_raise(&scheduler->wake);
	while (scheduler->readings_acted_on < next_reading)
		pthread_cond_wait(&scheduler->acted, &scheduler->mutex);
	pthread_mutex_unlock(&scheduler->mutex);
}

guint scheduler_running(const struct scheduler *scheduler)
{
	return scheduler->running;
}

int scheduler_trouble_fd(const struct scheduler *scheduler)
{
	return event_fd(&scheduler->trouble);
}

char *scheduler_take_trouble(struct scheduler *scheduler)
{
	event_lower(&scheduler->trouble);
	return atomic_exchange(&scheduler->unreported_error, NULL);
}

bool scheduler_detach(const struct workspace *workspace, GError **err)
{
	return detach(workspace, (const char *[]){ "run", "--started", "--quiet", NULL }, err);
}
