/*
 * Lanes for the requests that an agent sends through its relay. An agent may have several requests
 * open, each on a thread of its own, and they compete with the built-in worker's as equals.
 */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/net/host.h"
#include "base/text.h"

#include <poll.h>

struct agent_lane {
	struct admit_request request;
	const struct endpoint *endpoint;
	bool is_granted;
	struct event granted; /* only while it is among the scheduler's `agent_lanes` */
};

/* The host and the port of a URL, in one spelling. The caller frees. */
static char *server_name(const char *url)
{
	int port;
	g_autofree char *host = host_of_url(url, &port);

	if (port < 0)
		port = g_ascii_strncasecmp(url, "https:", strlen("https:")) == 0 ? 443 : 80;
	return g_strdup_printf("%s:%d", host_is_loopback(host) ? "localhost" : host, port);
}

/* Of the configured models on that server, the one of this name, or else the first. */
static const struct endpoint *configured_endpoint(const struct worker_catalog *catalog,
						  const char *server, const char *model)
{
	const struct endpoint *first = NULL;

	for (guint i = 0; i < catalog->endpoints->len; i++) {
		const struct endpoint *endpoint = catalog_endpoint(catalog, (int)i);
		g_autofree char *name = server_name(endpoint->base_url);
		if (!text_is(name, server))
			continue;
		if (text_is(endpoint->model, model))
			return endpoint;
		if (!first)
			first = endpoint;
	}
	return first;
}

/* With the mutex held. A server that no entry under `models` names gets its preset's limits. */
static const struct endpoint *unconfigured_endpoint(struct attempt *attempt, const char *server,
						    const char *url)
{
	struct scheduler_config *config = attempt->config;

	for (guint i = 0; i < config->agent_endpoints->len; i++) {
		const struct endpoint *known = config->agent_endpoints->pdata[i];
		if (text_is(known->name, server))
			return known;
	}

	g_autoptr(cJSON) entry = json_object("baseUrl", url, "apiKeyEnv", "", NULL);
	struct endpoint *endpoint = g_new(struct endpoint, 1);
	endpoint_init(endpoint, config->workspace.config, server, entry);
	g_ptr_array_add(config->agent_endpoints, endpoint);
	scheduler_update_lanes(attempt->scheduler, attempt->scheduler->config);
	return endpoint;
}

const struct endpoint *agent_lanes_endpoint(struct worker_context *work, const char *url,
					    const char *model)
{
	struct attempt *attempt = (struct attempt *)work;
	g_autofree char *server = server_name(url);
	const struct endpoint *endpoint =
		configured_endpoint(attempt->config->catalog, server, model);

	if (endpoint)
		return endpoint;
	pthread_mutex_lock(&attempt->scheduler->mutex);
	endpoint = unconfigured_endpoint(attempt, server, url);
	pthread_mutex_unlock(&attempt->scheduler->mutex);
	return endpoint;
}

static bool needs_probe(struct scheduler *scheduler, const struct endpoint *endpoint)
{
	pthread_mutex_lock(&scheduler->mutex);
	const int index = scheduler_find_lanes(scheduler, endpoint);
	const bool needs = endpoint->local && index >= 0 && !scheduler->servers[index].probed;
	pthread_mutex_unlock(&scheduler->mutex);
	return needs;
}

/* One's own server may have fewer streams than the limits allow. */
static void probe_once(struct scheduler *scheduler, const struct endpoint *endpoint,
		       const struct event *cancel)
{
	if (!needs_probe(scheduler, endpoint))
		return;

	g_autoptr(Http) http = http_new(NULL);
	if (!http)
		return;
	const struct server_capacity said = probe_server(http, endpoint, cancel);
	pthread_mutex_lock(&scheduler->mutex);
	const int index = scheduler_find_lanes(scheduler, endpoint);
	if (index >= 0) {
		server_capacity_merge(&scheduler->servers[index].capacity, &said);
		scheduler->servers[index].probed = !said.down && !event_raised(cancel);
		scheduler_limit_lanes(scheduler, index);
	}
	pthread_mutex_unlock(&scheduler->mutex);
}

/* With the mutex held. An endpoint's place changes with the configuration. */
static void update_pool(const struct scheduler *scheduler, struct agent_lane *lane)
{
	const int index = scheduler_find_lanes(scheduler, lane->endpoint);

	lane->request.pool = index < 0 ? 0 : 1ULL << index;
}

/* With the mutex held. Where nobody waits, the request need not wait for the scheduling thread. */
static bool grant_at_once(struct scheduler *scheduler, struct agent_lane *lane)
{
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	if (scheduler->agent_lanes || cJSON_GetArraySize(scheduler->waits) > 0)
		return false;
	update_pool(scheduler, lane);
	g_ptr_array_add(alone, &lane->request);
	return admit(alone, &scheduler->capacity, clock_ticks()) != NULL;
}

/* With the mutex held, which is released while it waits. */
static void wait_for_grant(struct scheduler *scheduler, struct agent_lane *lane,
			   const struct event *cancel)
{
	event_init(&lane->granted);
	scheduler->agent_lanes = g_list_append(scheduler->agent_lanes, lane);
	event_raise(&scheduler->wake);
	pthread_mutex_unlock(&scheduler->mutex);

	struct pollfd events[] = { { event_fd(&lane->granted), POLLIN, 0 },
				   { event_fd(cancel), POLLIN, 0 } };
	TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1));

	pthread_mutex_lock(&scheduler->mutex);
	scheduler->agent_lanes = g_list_remove(scheduler->agent_lanes, lane);
	event_clear(&lane->granted);
}

struct agent_lane *agent_lanes_take(struct worker_context *work, const struct endpoint *endpoint,
				    gint64 prompt, const struct event *cancel)
{
	struct attempt *attempt = (struct attempt *)work;
	struct scheduler *scheduler = attempt->scheduler;
	struct agent_lane *lane = g_new0(struct agent_lane, 1);
	const gint64 cost =
		prompt + endpoint->limits.output_reserve + endpoint->limits.safety_reserve;

	probe_once(scheduler, endpoint, cancel);
	pthread_mutex_lock(&scheduler->mutex);
	lane->endpoint = endpoint;
	lane->request = ready_request(attempt->request.run, &attempt->job, clock_ticks());
	lane->request.priority = attempt->standing.job.priority;
	lane->request.needs_slot = false;
	lane->request.tier = tier_of(cost);
	lane->request.cost = cost;
	lane->is_granted = grant_at_once(scheduler, lane);
	if (!lane->is_granted)
		wait_for_grant(scheduler, lane, cancel);
	pthread_mutex_unlock(&scheduler->mutex);

	if (lane->is_granted && !event_raised(cancel) && !event_raised(work->cancel))
		return lane;
	agent_lanes_give(work, lane, 0);
	return NULL;
}

void agent_lanes_give(struct worker_context *work, struct agent_lane *lane, gint64 pause)
{
	struct scheduler *scheduler = ((struct attempt *)work)->scheduler;

	pthread_mutex_lock(&scheduler->mutex);
	const int index = scheduler_find_lanes(scheduler, lane->endpoint);
	if (lane->is_granted && index >= 0) {
		struct lanes *lanes = &scheduler->capacity.endpoints[index];
		lanes_release(lanes, lane->request.lane);
		if (pause > 0)
			lanes->paused_until = MAX(lanes->paused_until, clock_ticks() + pause);
	}
	event_raise(&scheduler->wake);
	pthread_mutex_unlock(&scheduler->mutex);
	g_free(lane);
}

void agent_lanes_add_requests(const struct scheduler *scheduler, GPtrArray *requests)
{
	for (const GList *each = scheduler->agent_lanes; each; each = each->next) {
		struct agent_lane *lane = each->data;
		update_pool(scheduler, lane);
		g_ptr_array_add(requests, &lane->request);
	}
}

bool agent_lanes_grant(struct scheduler *scheduler, const struct admit_request *granted)
{
	for (GList *each = scheduler->agent_lanes; each; each = each->next) {
		struct agent_lane *lane = each->data;
		if (&lane->request != granted)
			continue;
		scheduler->agent_lanes = g_list_delete_link(scheduler->agent_lanes, each);
		lane->is_granted = true;
		event_raise(&lane->granted);
		return true;
	}
	return false;
}
