/*
 * Takes up a changed configuration. An attempt keeps the one that it started with, but all attempts
 * share the slots, and the lanes of each endpoint that is still the same.
 */
#include "scheduler/internal.h"

#include "base/text.h"

static void endpoint_free(void *endpoint)
{
	endpoint_clear(endpoint);
	g_free(endpoint);
}

static struct scheduler_config *scheduler_config_new(const struct workspace *workspace)
{
	struct scheduler_config *config = g_new(struct scheduler_config, 1);

	*config = (struct scheduler_config){ .references = 1,
					     .workspace = workspace_view(workspace),
					     .catalog = catalog_new(workspace->config),
					     .agent_endpoints = g_ptr_array_new_with_free_func(
						     endpoint_free) };
	return config;
}

struct scheduler_config *scheduler_config_ref(struct scheduler_config *config)
{
	config->references++;
	return config;
}

void scheduler_config_unref(struct scheduler_config *config)
{
	if (!config || --config->references > 0)
		return;
	copy_pool_free(config->pool);
	g_ptr_array_unref(config->agent_endpoints);
	catalog_free(config->catalog);
	workspace_view_clear(&config->workspace);
	g_free(config);
}

static gboolean is_same_endpoint(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;

	return text_is(a->name, b->name) && text_is(a->base_url, b->base_url) &&
	       text_is(a->model, b->model);
}

static void add_if_new(GPtrArray *endpoints, const struct endpoint *endpoint)
{
	if (!g_ptr_array_find_with_equal_func(endpoints, endpoint, is_same_endpoint, NULL))
		g_ptr_array_add(endpoints, (struct endpoint *)endpoint);
}

/* An agent's requests may go to any endpoint of the configuration that it started with. */
static void add_all_of(GPtrArray *endpoints, const struct scheduler_config *config)
{
	for (guint i = 0; i < config->catalog->endpoints->len; i++)
		add_if_new(endpoints, catalog_endpoint(config->catalog, (int)i));
	for (guint i = 0; i < config->agent_endpoints->len; i++)
		add_if_new(endpoints, config->agent_endpoints->pdata[i]);
}

/* The catalog's endpoints in its order, and after them those that only running attempts have. */
static GPtrArray *endpoints_in_use(const struct scheduler *scheduler,
				   const struct scheduler_config *config)
{
	GPtrArray *endpoints = g_ptr_array_new();

	add_all_of(endpoints, config);
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		if (attempt->work.endpoint)
			add_if_new(endpoints, attempt->work.endpoint);
		else if (attempt->work.agent)
			add_all_of(endpoints, attempt->config);
	}
	return endpoints;
}

int scheduler_find_lanes(const struct scheduler *scheduler, const struct endpoint *endpoint)
{
	for (guint i = 0; i < scheduler->capacity.count; i++)
		if (is_same_endpoint(scheduler->servers[i].endpoint, endpoint))
			return (int)i;
	return -1;
}

void scheduler_limit_lanes(struct scheduler *scheduler, int index)
{
	const struct known_server *server = &scheduler->servers[index];
	struct lanes *lanes = &scheduler->capacity.endpoints[index];

	lanes->name = server->endpoint->name;
	/* The name that the model from OPENAI_* gets would tell a person nothing. */
	if (text_is(lanes->name, "env"))
		lanes->name = text_or(server->endpoint->model, "the model");
	lanes->limits = server_capacity_limit(&server->capacity, server->endpoint->limits);
	lanes->server_streams = server->capacity.streams;
	lanes->server_tokens = server->capacity.total_context;
}

void scheduler_free_lanes(struct scheduler *scheduler)
{
	for (guint i = 0; i < scheduler->capacity.count; i++)
		g_array_unref(scheduler->capacity.endpoints[i].open);
	g_free(scheduler->capacity.endpoints);
	g_free(scheduler->servers);
}

/* Makes lanes for `endpoints`. One that had lanes keeps its open requests and what is known. */
static void replace_lanes(struct scheduler *scheduler, const GPtrArray *endpoints)
{
	struct lanes *lanes = g_new0(struct lanes, endpoints->len);
	struct known_server *servers = g_new0(struct known_server, endpoints->len);

	for (guint i = 0; i < endpoints->len; i++) {
		for (guint old = 0; old < scheduler->capacity.count; old++) {
			if (!is_same_endpoint(scheduler->servers[old].endpoint,
					      endpoints->pdata[i]))
				continue;
			servers[i] = scheduler->servers[old];
			lanes[i] = scheduler->capacity.endpoints[old];
			g_array_ref(lanes[i].open);
		}
		servers[i].endpoint = endpoints->pdata[i];
		if (!lanes[i].open)
			lanes[i].open = g_array_new(FALSE, FALSE, sizeof(struct lane));
	}
	scheduler_free_lanes(scheduler);
	scheduler->servers = servers;
	scheduler->capacity.endpoints = lanes;
	scheduler->capacity.count = endpoints->len;
	for (guint i = 0; i < endpoints->len; i++)
		scheduler_limit_lanes(scheduler, (int)i);
}

static void renumber_attempts(struct scheduler *scheduler, GPtrArray *endpoints)
{
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		struct attempt *attempt = scheduler->attempts->pdata[i];
		guint index = 0;
		if (!attempt->work.endpoint)
			continue;
		g_ptr_array_find_with_equal_func(endpoints, attempt->work.endpoint,
						 is_same_endpoint, &index);
		attempt->endpoint = attempt->request.endpoint = (int)index;
		attempt->request.pool = 1ULL << index;
	}
}

bool scheduler_update_lanes(struct scheduler *scheduler, const struct scheduler_config *config)
{
	g_autoptr(GPtrArray) endpoints = endpoints_in_use(scheduler, config);

	if (endpoints->len > ADMIT_MAX_ENDPOINTS)
		return false;
	replace_lanes(scheduler, endpoints);
	renumber_attempts(scheduler, endpoints);
	return true;
}

/* Makes `config` the current one. False if admission has no room for its endpoints yet. */
static bool use_config(struct scheduler *scheduler, struct scheduler_config *config)
{
	const struct limits *usual = catalog_limits(config->catalog);
	struct scheduler_config *before = scheduler->config;

	pthread_mutex_lock(&scheduler->mutex);
	if (!scheduler_update_lanes(scheduler, config)) {
		pthread_mutex_unlock(&scheduler->mutex);
		return false;
	}
	scheduler->capacity.slots = usual->max_concurrent_agents;
	scheduler->capacity.aging_ms = config->workspace.config->aging_ms;
	scheduler->preferred_workers = usual->preferred_workers;
	scheduler->config = scheduler_config_ref(config);
	pthread_mutex_unlock(&scheduler->mutex);
	scheduler_config_unref(before);
	return true;
}

void scheduler_follow_config(struct scheduler *scheduler)
{
	const struct workspace *latest = &scheduler->config_watch.workspace;

	if (scheduler->config && scheduler->config->workspace.config == latest->config)
		return;

	struct scheduler_config *config = scheduler_config_new(latest);
	use_config(scheduler, config);
	scheduler_config_unref(config);
}

void scheduler_drop_old_endpoints(struct scheduler *scheduler)
{
	use_config(scheduler, scheduler->config);
}

void scheduler_forget_servers(struct scheduler *scheduler)
{
	for (guint i = 0; i < scheduler->capacity.count; i++) {
		const struct endpoint *endpoint = scheduler->servers[i].endpoint;
		/* A provider's model keeps its size, but one's own server may be started with
		 * another. */
		if (endpoint->local || endpoint->probe == PROBE_PROPS)
			scheduler->servers[i] = (struct known_server){ .endpoint = endpoint };
		scheduler_limit_lanes(scheduler, (int)i);
	}
}
