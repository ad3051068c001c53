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

static cJSON *job_figures(const struct engine *e, const struct attempt *a)
{
	cJSON *figures = json_object(
		"activity", a->activity, "reason",
		a->wants_lane ? json_string(json_get(e->waits, a->job.id), "reason") : NULL, NULL);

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

static cJSON *figures_of(const struct engine *e)
{
	cJSON *live = cJSON_CreateObject(),
	      *jobs = e->waits ? cJSON_Duplicate(e->waits, true) : cJSON_CreateObject();
	gint64 lanes = 0, max_lanes = 0, tokens = 0, max_tokens = 0;
	guint64 used = 0;

	for (guint i = 0; i < e->attempts->len; i++) {
		const struct attempt *a = e->attempts->pdata[i];
		json_set(jobs, a->job.id, job_figures(e, a));
		used |= a->work.endpoint ? 1ULL << a->endpoint : 0;
	}
	for (guint i = 0; i < e->capacity.count; i++) {
		const struct lanes *endpoint = &e->capacity.endpoints[i];
		if (!(used >> i & 1))
			continue;
		lanes += endpoint->open->len;
		max_lanes += tier_width(&endpoint->limits, 1);
		tokens += lanes_tokens(endpoint);
		max_tokens += endpoint->limits.total_context;
	}
	json_set_int(live, "workers", e->capacity.slots_used);
	json_set_int(live, "maxWorkers", e->capacity.slots);
	json_set_int(live, "preferredWorkers", roster_limits(e->roster)->preferred_workers);
	json_set_int(live, "lanes", lanes);
	json_set_int(live, "maxLanes", max_lanes);
	json_set_int(live, "tokens", tokens);
	json_set_int(live, "maxTokens", max_tokens);
	json_set(live, "jobs", jobs);
	return live;
}

struct clerk {
	struct engine *engine;
	struct desk *desk;
	cJSON *published;
	gint64 next_sync;
};

static void publish(struct clerk *c)
{
	pthread_mutex_lock(&c->engine->mutex);
	cJSON *live = c->engine->in_charge ? figures_of(c->engine) : NULL;
	pthread_mutex_unlock(&c->engine->mutex);

	if (live && !cJSON_Compare(live, c->published, true))
		engine_live_write(c->engine->workspace, live);
	cJSON_Delete(c->published);
	c->published = live;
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
static void notify(struct desk *desk)
{
	const struct workspace *w = desk->workspace;
	const char *command = json_string(w->config->tree, "notify");

	if (text_empty(command) || !desk->plans)
		return;
	g_autoptr(Overview) overview = overview_new(desk);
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
static void sync_cards(struct clerk *c, GError **err)
{
	const gint64 began = clock_ticks();

	cards_sync(c->desk, NULL, err);
	notify(c->desk);
	g_auto(GStrv) open = journal_open_names(c->desk->workspace);
	if (!*open)
		desk_clear(c->desk);
	c->next_sync = clock_ticks() + 10 * (clock_ticks() - began);
}

void *clerk_run(void *engine)
{
	struct engine *e = engine;
	g_autoptr(Desk) desk = desk_new(e->workspace, DESK_OPEN);
	struct clerk c = { e, desk };
	struct pollfd fds[] = { { flag_fd(&e->news), POLLIN, 0 },
				{ flag_fd(&e->closing), POLLIN, 0 } };
	bool worked = false, owed = false;

	while (!flag_raised(&e->closing)) {
		poll(fds, COUNT(fds), owed ? 0 : -1);
		owed |= flag_lower(&e->news);
		worked |= owed;
		/* The first moments belong to the worker that is starting. */
		if (flag_wait(&e->closing, LIVE_MS / 4))
			break;
		publish(&c);
		if (owed && clock_ticks() >= c.next_sync) {
			sync_cards(&c, NULL);
			owed = false;
		}
		flag_wait(&e->closing, LIVE_MS * 3 / 4);
	}
	g_autoptr(GError) error = NULL;
	if (worked || flag_raised(&e->news))
		sync_cards(&c, &error);
	if (error)
		engine_fail(e, NULL, error);
	cJSON_Delete(c.published);
	return NULL;
}
