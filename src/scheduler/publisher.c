/*
 * The scheduler's slow writing, on a thread of its own: live figures, cards' statuses in batches,
 * and the `notify` command.
 */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/text.h"
#include "run/card_sync.h"
#include "run/overview.h"

#include <poll.h>

#define LIVE_MS 100

static void add_attempt(struct live_figures *live, const struct scheduler *scheduler,
			const struct attempt *attempt)
{
	struct job_figures *job = live_figures_add_job(live, attempt->job.id);

	job->activity = g_strdup(attempt->activity);
	job->paused = attempt->waiting != NULL;
	if (attempt->waiting)
		job->reason = g_strdup(attempt->waiting);
	else if (attempt->wants_lane || attempt->work.agent)
		job->reason = g_strdup(
			json_string(json_get(scheduler->waits, attempt->job.id), "reason"));
	job->context = attempt->context;
	job->budget = attempt->budget;
	job->spent = usage_tokens(&attempt->spent) - usage_tokens(&attempt->recorded);
}

static struct live_figures *figures_of(const struct scheduler *scheduler)
{
	struct live_figures *live = live_figures_new();
	bool in_use[ADMIT_MAX_ENDPOINTS] = { false };
	const cJSON *wait;

	cJSON_ArrayForEach(wait, scheduler->waits)
		live_figures_add_job(live, wait->string)->reason =
			g_strdup(json_string(wait, "reason"));
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		add_attempt(live, scheduler, attempt);
		if (attempt->work.endpoint)
			in_use[attempt->endpoint] = true;
	}
	for (guint i = 0; i < scheduler->capacity.count; i++) {
		const struct lanes *endpoint = &scheduler->capacity.endpoints[i];
		if (!in_use[i] && endpoint->open->len == 0)
			continue;
		live->lanes += endpoint->open->len;
		live->max_lanes += tier_width(&endpoint->limits, 1);
		live->tokens += lanes_tokens(endpoint);
		live->max_tokens += endpoint->limits.total_context;
	}
	live->workers = scheduler->capacity.slots_used;
	live->max_workers = scheduler->capacity.slots;
	live->preferred_workers = scheduler->preferred_workers;
	return live;
}

struct publisher {
	struct scheduler *scheduler;
	struct workspace *workspace; /* a view that follows the scheduler's configuration */
	struct plan_set *plan_set;
	char *published; /* the text of the live figures as last written, or NULL */
	gint64 next_sync;
};

static void publish(struct publisher *publisher)
{
	struct scheduler *scheduler = publisher->scheduler;
	g_autoptr(LiveFigures) live = NULL;

	pthread_mutex_lock(&scheduler->mutex);
	workspace_view_change(publisher->workspace, scheduler->config->workspace.config);
	if (scheduler->in_charge)
		live = figures_of(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);

	if (live)
		live_figures_write(scheduler->workspace, live, &publisher->published);
	else
		g_clear_pointer(&publisher->published, g_free);
}

static void run_notify(const struct workspace *workspace, const char *command, const char *id,
		       const char *message)
{
	g_autofree char *clean = text_clean(message, TEXT_LINE);
	g_auto(GStrv) env =
		g_environ_setenv(g_environ_setenv(g_get_environ(), "DSHBOARD_ID", id, TRUE),
				 "DSHBOARD_MESSAGE", clean, TRUE);
	g_autofree char *log = workspace_path(workspace, "notify.log");

	process_detach(&(struct command){ (const char *[]){ "/bin/sh", "-c", command, NULL },
					  workspace->root, text_list(env) },
		       log, NULL);
}

/* What has been announced is in a file, so that several schedulers announce each thing once. */
static void notify(struct plan_set *plan_set)
{
	const struct workspace *workspace = plan_set->workspace;
	const char *command = json_string(workspace->config->tree, "notify");

	if (text_empty(command) || !plan_set->plans)
		return;
	g_autoptr(Overview) overview = overview_new(plan_set);
	g_autofree char *path = workspace_path(workspace, "notified");
	autofd int lock = file_lock(workspace->state, NULL);
	g_autofree char *known = file_read_text(path, G_MAXINT, NULL);
	g_autoptr(GString) now = g_string_new(NULL);
	for (guint i = 0; i < overview->inbox->len; i++) {
		const struct inbox_item *item =
			&g_array_index(overview->inbox, struct inbox_item, i);
		g_autofree char *key = g_strdup_printf("<%s %d %d>\n", inbox_id(item), item->kind,
						       item->job ? item->job->attempts : 0);
		g_autofree char *message = inbox_describe(overview, item);
		g_string_append(now, key);
		if (!known || !strstr(known, key))
			run_notify(workspace, command, inbox_id(item), message);
	}
	if (!text_is(now->str, text_or(known, "")))
		file_save(path, span_of_string(now), FILE_CACHED, NULL);
}

/* The next sync is put off, so that saving a large board takes at most a tenth of the time. */
static void sync_cards(struct publisher *publisher, GError **err)
{
	const gint64 began = clock_ticks();

	cards_sync(publisher->plan_set, NULL, err);
	notify(publisher->plan_set);
	g_auto(GStrv) open = journal_open_names(publisher->plan_set->workspace);
	if (!*open)
		plan_set_clear(publisher->plan_set);
	publisher->next_sync = clock_ticks() + 10 * (clock_ticks() - began);
}

void *publisher_run(void *data)
{
	struct scheduler *scheduler = data;
	struct workspace workspace = workspace_view(scheduler->workspace);
	struct publisher publisher = { scheduler, &workspace,
				       plan_set_new(&workspace, PLAN_SET_OPEN) };
	struct pollfd fds[] = { { event_fd(&scheduler->news), POLLIN, 0 },
				{ event_fd(&scheduler->closing), POLLIN, 0 } };
	bool had_news = false, sync_is_due = false;

	while (!event_raised(&scheduler->closing)) {
		poll(fds, COUNT(fds), sync_is_due ? 0 : -1);
		if (event_lower(&scheduler->news)) {
			sync_is_due = true;
			had_news = true;
		}
		/* This short wait leaves the processor to a worker that is just starting. */
		if (event_wait(&scheduler->closing, LIVE_MS / 4))
			break;
		publish(&publisher);
		if (sync_is_due && clock_ticks() >= publisher.next_sync) {
			sync_cards(&publisher, NULL);
			sync_is_due = false;
		}
		event_wait(&scheduler->closing, LIVE_MS * 3 / 4);
	}
	g_autoptr(GError) error = NULL;
	if (had_news || event_raised(&scheduler->news))
		sync_cards(&publisher, &error);
	if (error)
		scheduler_fail(scheduler, NULL, error);
	g_free(publisher.published);
	plan_set_free(publisher.plan_set);
	workspace_view_clear(&workspace);
	return NULL;
}
