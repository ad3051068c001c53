/* The scheduler's life: its thread, the engine lock, and recovery. */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/text.h"
#include "review/accept.h"
#include "run/card_sync.h"
#include "run/overview_thread.h"
#include "run/prune.h"
#include "run/recovery.h"
#include "run/space.h"

#include <poll.h>

#define RETRY_MS 3000	 /* after a journal could not be written */
#define BUSY_RETRY_MS 25 /* after a journal was found locked */

void engine_fail(struct engine *e, struct run *run, const GError *error)
{
	if (!e->failure)
		e->failure = g_error_copy(error);
	if (run)
		run_set_problem(run, error->message);
	e->retry_at = clock_ticks() + RETRY_MS;
	g_free(atomic_exchange(&e->untold, g_strdup(error->message)));
	flag_raise(&e->trouble);
}

/* A lock is mostly held for a moment, so it is waited for once, and from then on only tried. */
bool engine_lock_journal(struct engine *e, struct docket *docket)
{
	const int patience = docket->busy_until ? 0 : JOURNAL_PATIENCE_MS;
	g_autoptr(GError) error = NULL;

	if (clock_ticks() < docket->busy_until)
		return false;
	const enum journal_outcome outcome = journal_lock_within(docket->journal, patience, &error);
	docket->busy_until = outcome == JOURNAL_BUSY ? clock_ticks() + BUSY_RETRY_MS : 0;
	if (error)
		engine_fail(e, docket->run, error);
	return outcome == JOURNAL_DONE;
}

struct yard *engine_yard(struct engine *e, GError **err)
{
	pthread_mutex_lock(&e->yard_mutex);
	if (!e->yard)
		e->yard = yard_open(e->workspace, NULL, err);
	struct yard *yard = e->yard;
	pthread_mutex_unlock(&e->yard_mutex);
	return yard;
}

char *engine_snapshot(struct engine *e, guint epoch, GError **err)
{
	pthread_mutex_lock(&e->yard_mutex);
	if (!e->yard) {
		e->yard = yard_open(e->workspace, &e->snapshot, err);
		e->snapshot_epoch = epoch;
	} else if (!e->snapshot || e->snapshot_epoch < epoch) {
		text_take(&e->snapshot, vault_snapshot(e->yard->vault, err));
		e->snapshot_epoch = epoch;
	}
	char *tree = g_strdup(e->snapshot);
	pthread_mutex_unlock(&e->yard_mutex);
	return tree;
}

static void recover(struct engine *e, struct docket *docket)
{
	g_autoptr(GError) error = NULL;

	journal_read(docket->journal);
	if (!docket->run->problem && run_is_running(docket->run)) {
		if (!engine_lock_journal(e, docket))
			return;
		if (!recovery_interrupt(docket, &error))
			engine_fail(e, docket->run, error);
		journal_unlock(docket->journal);
	}
	docket->recovered = true;
}

bool is_writers_copy(const char *name)
{
	return *name != '.' && strchr(name, '.');
}

static bool will_go_on(const struct engine *e, const char *copy)
{
	for (guint i = 0; i < e->desk->dockets->len; i++) {
		const struct run *run = desk_at(e->desk, i)->run;
		for (guint place = 0; g_str_has_prefix(copy, run->name) && place < run->tasks;
		     place++) {
			const struct job *job = run_job(run, place);
			g_autofree char *name = job->base && !run->discarded
							? duty_copy_name(run->name, job)
							: NULL;
			if (text_is(name, copy))
				return true;
		}
	}
	return false;
}

static void sweep(struct engine *e)
{
	g_autofree char *folder = workspace_path(e->workspace, "copies");
	g_auto(GStrv) names = file_list(folder);

	yard_sweep(e->workspace);
	for (char **name = names; *name; name++)
		if (is_writers_copy(*name) && !will_go_on(e, *name) && engine_yard(e, NULL))
			yard_rescue(e->yard, *name);
}

static bool detach(const struct workspace *w, const char **words, GError **err)
{
	g_autofree char *self = process_self();
	g_autofree char *log = workspace_path(w, "detached.log");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, self, "-C", w->root, w->extra_config ? "--config" : NULL,
				w->extra_config, NULL);
	g_strv_builder_addv(builder, words);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	return process_detach(&(struct command){ text_list(argv), "/" }, log, err);
}

/* What was learnt of the workspace and the servers may not hold for the next work. */
static void let_go(struct engine *e)
{
	const bool held = e->lock.held && !engine_lock_is_lost(&e->lock, e->workspace);

	if (held)
		sweep(e);
	g_clear_pointer(&e->yard, yard_free);
	g_clear_pointer(&e->snapshot, g_free);
	for (guint i = 0; i < e->desk->dockets->len; i++)
		desk_at(e->desk, i)->recovered = false;
	e->probed = 0;

	pthread_mutex_lock(&e->mutex);
	for (guint i = 0; i < e->capacity.count; i++)
		e->capacity.endpoints[i].limits = roster_endpoint(e->roster, (int)i)->limits;
	e->in_charge = false;
	pthread_mutex_unlock(&e->mutex);
	engine_lock_release(&e->lock, e->workspace);
	if (held && prune_is_due(e->workspace))
		detach(e->workspace, (const char *[]){ "prune", NULL }, NULL);
}

/* False if the engine lock can neither be taken nor waited for. */
static bool try_to_take_charge(struct engine *e)
{
	g_autoptr(GError) error = NULL;

	if (!e->only && e->lock.fd < 0)
		engine_lock_attend(&e->lock, e->workspace);
	const bool ok = engine_lock_try(&e->lock, e->workspace, &error);
	if (!ok)
		engine_fail(e, NULL, error);
	if (e->lock.held) {
		workspace_record_owner(e->workspace);
		space_reserve(e->workspace);
	}
	pthread_mutex_lock(&e->mutex);
	e->in_charge = e->lock.held;
	pthread_mutex_unlock(&e->mutex);
	return ok;
}

/* When the first journal that was found locked may be tried again, if that is before `again`. */
static gint64 next_lock_try(const struct engine *e, gint64 now, gint64 again)
{
	for (guint i = 0; i < e->desk->dockets->len; i++) {
		const gint64 until = desk_at(e->desk, i)->busy_until;
		if (until > now && (!again || until < again))
			again = until;
	}
	return again;
}

/* Returns when to look again even if nothing happens, or 0. */
static gint64 step(struct engine *e, gint64 now)
{
	gint64 again = 0;
	bool wanted = !flag_raised(&e->stop) && engine_has_work(e, now);

	if (wanted && !e->lock.held)
		wanted = try_to_take_charge(e);
	if (e->lock.held && !flag_raised(&e->stop)) {
		for (guint i = 0; i < e->desk->dockets->len; i++)
			if (!desk_at(e->desk, i)->recovered)
				recover(e, desk_at(e->desk, i));
		again = engine_admit(e, now);
		wanted = e->attempts->len || engine_has_work(e, now);
	}
	if (wanted || e->attempts->len) {
		flag_lower(&e->idle);
	} else {
		let_go(e);
		flag_raise(&e->idle);
	}
	return next_lock_try(e, now, again);
}

/* A full disk may have been cleared, so the runs that it stopped are read afresh. */
static void try_again(struct engine *e, gint64 now)
{
	if (!e->retry_at || now < e->retry_at || e->attempts->len)
		return;
	let_go(e);
	desk_clear(e->desk);
	g_clear_error(&e->failure);
	e->retry_at = 0;
}

static void describe_loss(const struct engine *e, GError **err)
{
	error_set(err, ERR_FAILED,
		  "the state folder %s, or a journal in it, was deleted or moved while it was in "
		  "use; 'dshboard status' shows what is left",
		  e->workspace->state);
}

/* Without the engine lock's file another scheduler could start, so all our jobs must end. */
static void notice_loss(struct engine *e)
{
	const bool lock_lost = engine_lock_is_lost(&e->lock, e->workspace);
	const bool in_use = e->lock.held || e->lock.waiting;
	const bool journal_lost = e->desk->lost_journal;
	g_autoptr(GError) error = NULL;

	e->desk->lost_journal = false;
	if (in_use && (lock_lost || journal_lost) && !e->state_lost) {
		describe_loss(e, &error);
		engine_fail(e, NULL, error);
		e->state_lost = true;
	}
	for (guint i = 0; lock_lost && i < e->attempts->len; i++) {
		const struct attempt *a = e->attempts->pdata[i];
		run_set_problem(a->docket->run, "the scheduler's lock was deleted");
	}
	if (lock_lost && !e->attempts->len) {
		let_go(e);
		file_close(&e->lock.fd);
	}
}

/* Without an open plan the board is neither read nor kept. */
static const struct board *read_board(const struct engine *e)
{
	g_auto(GStrv) open = journal_open_names(e->workspace);

	return *open || e->desk->dockets->len ? desk_read_board(e->desk, NULL) : board_new();
}

static void finish_landings(const struct workspace *w)
{
	g_autoptr(Desk) desk = desk_open(w, DESK_OPEN, NULL);

	if (desk && desk->dockets->len) {
		accept_recover(desk);
		cards_sync(desk, NULL, NULL);
	}
}

static void note_acted(struct engine *e)
{
	pthread_mutex_lock(&e->mutex);
	e->readings_acted_on = e->readings_done;
	pthread_cond_broadcast(&e->acted);
	pthread_mutex_unlock(&e->mutex);
}

static void *schedule(void *data)
{
	struct engine *e = data;
	struct pollfd fds[] = { { watch_fd(e->watch), POLLIN, 0 },
				{ flag_fd(&e->wake), POLLIN, 0 } };
	g_auto(GStrv) open = journal_open_names(e->workspace);

	if (!e->only)
		engine_lock_attend(&e->lock, e->workspace);
	workspace_record_owner(e->workspace);
	if (*open)
		finish_landings(e->workspace);
	for (bool woken = true;;) {
		flag_lower(&e->wake);
		watch_drain(e->watch);
		try_again(e, clock_ticks());
		attempts_collect(e);
		const struct board *board = read_board(e);
		desk_update(e->desk, board);
		board_unref(board);
		notice_loss(e);
		attempts_inform(e);

		const gint64 now = clock_ticks();
		gint64 again = step(e, now);
		note_acted(e);
		if (!again && !e->attempts->len)
			again = e->retry_at;
		if (e->lock.waiting && woken)
			again = now + ENGINE_RECHECK_MS;
		if (flag_raised(&e->stop) && !e->attempts->len && !e->lock.held)
			return NULL;
		if (e->desk->dockets->len)
			flag_raise(&e->news);
		woken = poll(fds, COUNT(fds), again ? clock_until(again) : -1) != 0;
	}
}

static void set_up_capacity(struct engine *e)
{
	e->capacity =
		(struct capacity){ .slots = roster_limits(e->roster)->max_concurrent_agents,
				   .aging_ms = e->workspace->config->aging_ms,
				   .endpoints = g_new0(struct lanes, e->roster->endpoints->len),
				   .count = e->roster->endpoints->len };
	for (guint i = 0; i < e->capacity.count; i++) {
		const struct endpoint *endpoint = roster_endpoint(e->roster, (int)i);
		e->capacity.endpoints[i] =
			(struct lanes){ endpoint->name, endpoint->limits,
					g_array_new(FALSE, FALSE, sizeof(struct lane)) };
	}
}

static void engine_free(struct engine *e)
{
	struct flag *const flags[] = { &e->wake,    &e->news, &e->stop,
				       &e->closing, &e->idle, &e->trouble };

	for (size_t i = 0; i < COUNT(flags); i++)
		flag_clear(flags[i]);
	for (guint i = 0; i < e->capacity.count; i++)
		g_array_unref(e->capacity.endpoints[i].open);
	g_free(e->capacity.endpoints);
	g_ptr_array_unref(e->attempts);
	cJSON_Delete(e->waits);
	file_close(&e->lock.fd);
	watch_free(e->watch);
	desk_free(e->desk);
	roster_free(e->roster);
	g_clear_error(&e->failure);
	g_free(e->untold);
	g_free(e->only);
	g_free(e);
}

static void stop_clerk(struct engine *e)
{
	flag_raise(&e->closing);
	pthread_join(e->clerk, NULL);
}

/* The clerk comes first, since it can be stopped without interrupting any work. */
static bool start_threads(struct engine *e, GError **err)
{
	int cause = pthread_create(&e->clerk, NULL, clerk_run, e);

	if (!cause) {
		cause = pthread_create(&e->thread, NULL, schedule, e);
		if (cause)
			stop_clerk(e);
	}
	return !cause ||
	       fail(err, ERR_FAILED, "cannot start the scheduler's threads: %s", g_strerror(cause));
}

struct engine *engine_start(const struct workspace *workspace, const struct engine_options *options,
			    GError **err)
{
	struct watch *watch = follow_watch(workspace, err);

	if (!watch)
		return NULL;
	/* The watches on the folders inside it do not tell when the state folder is moved. */
	watch_add(watch, workspace->state, ENGINE_FOLDER);

	struct engine *e = g_new(struct engine, 1);
	*e = (struct engine){ .workspace = workspace,
			      .roster = roster_new(workspace->config),
			      .only = g_strdup(options->only),
			      .toolbox = options->toolbox,
			      .mutex = PTHREAD_MUTEX_INITIALIZER,
			      .granted = PTHREAD_COND_INITIALIZER,
			      .acted = PTHREAD_COND_INITIALIZER,
			      .desk = desk_new(workspace, DESK_OPEN),
			      .lock = { .fd = -1 },
			      .attempts = g_ptr_array_new(),
			      .yard_mutex = PTHREAD_MUTEX_INITIALIZER,
			      .probe_mutex = PTHREAD_MUTEX_INITIALIZER,
			      .watch = watch };
	set_up_capacity(e);
	struct flag *const flags[] = { &e->wake,    &e->news, &e->stop,
				       &e->closing, &e->idle, &e->trouble };
	for (size_t i = 0; i < COUNT(flags); i++)
		flag_init(flags[i]);
	if (start_threads(e, err))
		return e;
	engine_free(e);
	return NULL;
}

bool engine_stop(struct engine *e, GError **err)
{
	flag_raise(&e->stop);
	flag_raise(&e->wake);
	pthread_join(e->thread, NULL);
	stop_clerk(e);

	const bool ok = !e->failure && !e->state_lost;
	if (e->state_lost)
		describe_loss(e, err);
	else if (e->failure)
		g_propagate_error(err, g_steal_pointer(&e->failure));
	engine_free(e);
	return ok;
}

const struct flag *engine_idle(const struct engine *e)
{
	return &e->idle;
}

void engine_catch_up(struct engine *e)
{
	pthread_mutex_lock(&e->mutex);
	const guint64 next_reading = e->readings_begun + 1;
	flag_raise(&e->wake);
	while (e->readings_acted_on < next_reading)
		pthread_cond_wait(&e->acted, &e->mutex);
	pthread_mutex_unlock(&e->mutex);
}

guint engine_running(const struct engine *e)
{
	return e->running;
}

int engine_trouble_fd(const struct engine *e)
{
	return flag_fd(&e->trouble);
}

char *engine_take_trouble(struct engine *e)
{
	flag_lower(&e->trouble);
	return atomic_exchange(&e->untold, NULL);
}

bool engine_detach(const struct workspace *w, GError **err)
{
	return detach(w, (const char *[]){ "run", "--started", "--quiet", NULL }, err);
}
