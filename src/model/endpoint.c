#include "model/endpoint.h"

#include "base/text.h"

#define ANTHROPIC_VERSION "2026-10-21"
#define USUAL_CACHE_WRITE_FACTOR 1.25 /* of the price of input */

static const char *const api_names[] = {
	[API_CHAT] = "chat",
	[API_RESPONSES] = "responses",
	[API_MESSAGES] = "messages",
	NULL,
};

static const char *const api_routes[] = {
	[API_CHAT] = "/chat/completions",
	[API_RESPONSES] = "/responses",
	[API_MESSAGES] = "/messages",
};

bool endpoint_preset_has_url(const char *name)
{
	const struct preset *preset = preset_find(name);

	return preset && preset->base_url;
}

/* The URL without its query, and without slashes at its end. The caller frees. */
static char *without_query(const char *url)
{
	char *path = g_strstrip(g_strndup(url, strcspn(url, "?")));

	while (g_str_has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';
	return path;
}

/* The API whose route ends the URL, or -1. */
static int api_ending(const char *url)
{
	for (size_t api = 0; api < COUNT(api_routes); api++)
		if (g_str_has_suffix(url, api_routes[api]))
			return (int)api;
	return -1;
}

/*
 * Whether the entry's `body` was written for chat completions, whose members the other formats
 * refuse. Only Responses has `reasoning`, and one who names a preset for Messages writes for that.
 */
static bool has_chat_body(const cJSON *entry, const struct preset *preset)
{
	const cJSON *body = json_get(entry, "body");

	if (!body || !body->child || json_has(body, "reasoning"))
		return false;
	if (!text_is(preset->api, api_names[API_MESSAGES]))
		return true;
	return !json_has(entry, "preset") && json_has(entry, "baseUrl");
}

/* The entry's own `api` comes first, then the route in its URL, then the preset's `api`. */
static enum endpoint_api api_of(const char *url, const cJSON *entry, const struct preset *preset)
{
	int api = text_index(json_string(entry, "api"), api_names);

	if (api < 0)
		api = api_ending(url);
	if (api < 0 && !has_chat_body(entry, preset))
		api = text_index(preset->api, api_names);
	return api < 0 ? API_CHAT : (enum endpoint_api)api;
}

/* People give the server's root, its /v1, or the whole URL of the call. */
static char *base_url_of(const char *url, enum endpoint_api api, const struct preset *preset)
{
	const int ending = api_ending(url);
	const size_t route_length = ending < 0 ? 0 : strlen(api_routes[ending]);
	g_autofree char *base = g_strndup(url, strlen(url) - route_length);
	const char *scheme_end = strstr(base, "://");

	if (!scheme_end)
		return g_steal_pointer(&base);
	/* Servers of this format publish their URL without the /v1 that its clients add. */
	if (api == API_MESSAGES && ending < 0 && !g_str_has_suffix(base, "/v1"))
		return g_strconcat(base, "/v1", NULL);
	if (!strchr(scheme_end + strlen("://"), '/'))
		return g_strconcat(base, preset->path, NULL);
	return g_steal_pointer(&base);
}

static double read_price(const cJSON *prices, const char *name, double fallback)
{
	const cJSON *price = json_get(prices, name);

	return price ? price->valuedouble : fallback;
}

static struct endpoint_prices read_prices(const cJSON *prices)
{
	const double input = read_price(prices, "input", 0);

	return (struct endpoint_prices){
		.known = prices != NULL,
		.input = input,
		.cached = read_price(prices, "cached", input),
		.cache_write = read_price(prices, "cacheWrite", input * USUAL_CACHE_WRITE_FACTOR),
		.output = read_price(prices, "output", 0),
	};
}

/* An entry may also give an empty text, as it does to say that there is no key. */
static const char *given_or(const cJSON *entry, const char *name, const char *usual)
{
	if (json_has(entry, name))
		return json_string(entry, name);
	return usual;
}

static void set_limits(struct endpoint *endpoint, const struct config *config,
		       const struct preset *preset, const cJSON *entry)
{
	endpoint->limits = config->limits;
	if (!endpoint->local)
		config_apply_limits(&endpoint->limits, preset_hosted_limits());
	config_apply_limits(&endpoint->limits, preset->limits);
	config_apply_limits(&endpoint->limits, config->given);
	config_apply_limits(&endpoint->limits, entry);
}

static void read_entry(struct endpoint *endpoint, const struct config *config, const char *name,
		       const cJSON *entry)
{
	const struct preset *preset = preset_of_entry(name, entry);
	const char *given_url = text_or(given_or(entry, "baseUrl", preset->base_url), "");
	g_autofree char *url = without_query(given_url);
	const enum endpoint_api api = api_of(url, entry, preset);

	*endpoint = (struct endpoint){
		.name = g_strdup(name),
		.api = api,
		.base_url = base_url_of(url, api, preset),
		.query = g_strchomp(g_strdup(strchrnul(given_url, '?'))),
		.model = g_strdup(text_or(given_or(entry, "model", preset->model), "default")),
		.key_variable = g_strdup(given_or(entry, "apiKeyEnv", preset->key_variable)),
		.cap_field = g_strdup(preset->cap_field),
		.reasoning_field = g_strdup(preset->reasoning_field),
		.body = cJSON_CreateObject(),
		.probe = preset->probe,
		.local = preset_is_local(preset, url),
		.prices = read_prices(json_get(entry, "price")),
	};
	/* Another variable may hold a token of another kind, such as one of Microsoft Entra. */
	if (text_is(endpoint->key_variable, preset->key_variable))
		endpoint->key_header = g_strdup(preset->key_header);
	json_merge(endpoint->body, preset_body(preset, api_names[api], endpoint->model));
	json_merge(endpoint->body, json_get(entry, "body"));
	set_limits(endpoint, config, preset, entry);
}

/* People also give OpenAI's preset to gateways and imitations, of which many have only chat. */
static bool may_have_only_chat(const struct endpoint *endpoint, const struct preset *preset,
			       const cJSON *entry)
{
	return endpoint->api == API_RESPONSES && !json_has(entry, "api") &&
	       text_is(preset->api, api_names[API_RESPONSES]) &&
	       !text_is(endpoint->base_url, preset->base_url);
}

void endpoint_init(struct endpoint *endpoint, const struct config *config, const char *name,
		   const cJSON *entry)
{
	read_entry(endpoint, config, name, entry);
	if (!may_have_only_chat(endpoint, preset_of_entry(name, entry), entry))
		return;

	g_autoptr(cJSON) chat_entry = json_object("api", api_names[API_CHAT], NULL);
	json_merge(chat_entry, entry);
	endpoint->as_chat = g_new(struct endpoint, 1);
	read_entry(endpoint->as_chat, config, name, chat_entry);
}

void endpoint_clear(struct endpoint *endpoint)
{
	if (endpoint->as_chat)
		endpoint_clear(endpoint->as_chat);
	g_free(endpoint->as_chat);
	g_free(endpoint->name);
	g_free(endpoint->base_url);
	g_free(endpoint->query);
	g_free(endpoint->model);
	g_free(endpoint->key_variable);
	g_free(endpoint->key_header);
	g_free(endpoint->cap_field);
	g_free(endpoint->reasoning_field);
	cJSON_Delete(endpoint->body);
}

char *endpoint_url(const struct endpoint *endpoint, const char *route)
{
	return g_strconcat(endpoint->base_url, route, endpoint->query, NULL);
}

const char *endpoint_route(const struct endpoint *endpoint)
{
	return api_routes[endpoint->api];
}

char *endpoint_key(const struct endpoint *endpoint)
{
	if (text_empty(endpoint->key_variable))
		return NULL;

	const char *value = g_getenv(endpoint->key_variable);
	if (text_empty(value))
		return NULL;
	return g_strstrip(g_strdup(value));
}

static char *key_header_line(const struct endpoint *endpoint, const char *key)
{
	if (endpoint->key_header)
		return g_strconcat(endpoint->key_header, ": ", key, NULL);
	return g_strconcat("Authorization: Bearer ", key, NULL);
}

char **endpoint_headers(const struct endpoint *endpoint)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	g_autofree char *key = endpoint_key(endpoint);

	g_strv_builder_add(headers, "Content-Type: application/json");
	if (endpoint->api == API_MESSAGES)
		g_strv_builder_add(headers, "anthropic-version: " ANTHROPIC_VERSION);
	if (key) {
		g_autofree char *line = key_header_line(endpoint, key);
		g_strv_builder_add(headers, line);
	}
	return g_strv_builder_end(headers);
}

void endpoint_price(const struct endpoint *endpoint, struct usage *usage)
{
	const struct endpoint_prices *prices = &endpoint->prices;

	if (!prices->known)
		return;

	const gint64 uncached = usage->prompt - usage->cached - usage->cache_written;
	const double input = prices->input * (double)uncached;
	const double written = prices->cache_write * (double)usage->cache_written;
	const double cached = prices->cached * (double)usage->cached;
	const double output = prices->output * (double)usage->output;
	usage->cost = (input + written + cached + output) / 1e6;
}
