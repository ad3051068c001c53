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

static cJSON *job_figures(const struct scheduler *scheduler, const struct attempt *a)
{
	cJSON *figures = json_object(
		"activity", a->activity, "reason",
		a->wants_lane ? json_string(json_get(scheduler->waits, a->job.id), "reason") : NULL,
		NULL);

	if (a->waiting) {
		json_set_string(figures, "reason", a->waiting);
		json_set_bool(figures, "paused", true);
	}
	if (a->budget) {
		json_set_int(figures, "context", a->context);
		json_set_int(figures, "budget", a->budget);
		json_set_int(figures, "spent",
			     usage_tokens(&a->spent) - usage_tokens(&a->recorded));
	}
	return figures;
}

static cJSON *figures_of(const struct scheduler *scheduler)
{
	cJSON *live = cJSON_CreateObject(),
	      *jobs = scheduler->waits ? cJSON_Duplicate(scheduler->waits, true)
				       : cJSON_CreateObject();
	gint64 lanes = 0, max_lanes = 0, tokens = 0, max_tokens = 0;
	guint64 used = 0;

	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *a = scheduler->attempts->pdata[i];
		json_set(jobs, a->job.id, job_figures(scheduler, a));
		used |= a->work.endpoint ? 1ULL << a->endpoint : 0;
	}
	for (guint i = 0; i < scheduler->capacity.count; i++) {
		const struct lanes *endpoint = &scheduler->capacity.endpoints[i];
		if (!(used >> i & 1))
			continue;
		lanes += endpoint->open->len;
		max_lanes += tier_width(&endpoint->limits, 1);
		tokens += lanes_tokens(endpoint);
		max_tokens += endpoint->limits.total_context;
	}
	json_set_int(live, "workers", scheduler->capacity.slots_used);
	json_set_int(live, "maxWorkers", scheduler->capacity.slots);
	json_set_int(live, "preferredWorkers",
		     catalog_limits(scheduler->catalog)->preferred_workers);
	json_set_int(live, "lanes", lanes);
	json_set_int(live, "maxLanes", max_lanes);
	json_set_int(live, "tokens", tokens);
	json_set_int(live, "maxTokens", max_tokens);
	json_set(live, "jobs", jobs);
	return live;
}

struct publisher {
	struct scheduler *scheduler;
	struct plan_set *plan_set;
	cJSON *published;
	gint64 next_sync;
};

static void publish(struct publisher *publisher)
{
	pthread_mutex_lock(&publisher->scheduler->mutex);
	cJSON *live = publisher->scheduler->in_charge ? figures_of(publisher->scheduler) : NULL;
	pthread_mutex_unlock(&publisher->scheduler->mutex);

	if (live && !cJSON_Compare(live, publisher->published, true))
		live_figures_write(publisher->scheduler->workspace, live);
	cJSON_Delete(publisher->published);
	publisher->published = live;
}

static void run_notify(const struct workspace *w, const char *command, const char *id,
		       const char *message)
{
	g_autofree char *clean = text_clean(message, TEXT_LINE);
	g_auto(GStrv) env =
		g_environ_setenv(g_environ_setenv(g_get_environ(), "DSHBOARD_ID", id, TRUE),
				 "DSHBOARD_MESSAGE", clean, TRUE);
	g_autofree char *log = workspace_path(w, "notify.log");

	process_detach(&(struct command){ (const char *[]){ "/bin/sh", "-c", command, NULL },
					  w->root, text_list(env) },
		       log, NULL);
}

/* What has been announced is in a file, so that several schedulers announce each thing once. */
static void notify(struct plan_set *plan_set)
{
	const struct workspace *w = plan_set->workspace;
	const char *command = json_string(w->config->tree, "notify");

	if (text_empty(command) || !plan_set->plans)
		return;
	g_autoptr(Overview) overview = overview_new(plan_set);
	g_autofree char *path = workspace_path(w, "notified");
	autofd int lock = file_lock(w->state, NULL);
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
			run_notify(w, command, inbox_id(item), message);
	}
	if (!text_is(now->str, text_or(known, "")))
		file_save(path, span_of_string(now), FILE_CACHED, NULL);
}

/* Saving a large board may take a tenth of the time. */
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
	g_autoptr(PlanSet) plan_set = plan_set_new(scheduler->workspace, PLAN_SET_OPEN);
	struct publisher publisher = { scheduler, plan_set };
	struct pollfd fds[] = { { event_fd(&scheduler->news), POLLIN, 0 },
				{ event_fd(&scheduler->closing), POLLIN, 0 } };
	bool worked = false, owed = false;

	while (!event_raised(&scheduler->closing)) {
		poll(fds, COUNT(fds), owed ? 0 : -1);
		owed |= event_lower(&scheduler->news);
		worked |= owed;
		/* The first moments belong to the worker that is starting. */
		if (event_wait(&scheduler->closing, LIVE_MS / 4))
			break;
		publish(&publisher);
		if (owed && clock_ticks() >= publisher.next_sync) {
			sync_cards(&publisher, NULL);
			owed = false;
		}
		event_wait(&scheduler->closing, LIVE_MS * 3 / 4);
	}
	g_autoptr(GError) error = NULL;
	if (worked || event_raised(&scheduler->news))
		sync_cards(&publisher, &error);
	if (error)
		scheduler_fail(scheduler, NULL, error);
	cJSON_Delete(publisher.published);
	return NULL;
}
