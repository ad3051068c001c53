#include "model/endpoint.h"

#include "base/embedded.h"
#include "base/text.h"

static const cJSON *all_presets(void)
{
	return embedded_yaml("endpoints.yaml");
}

bool endpoint_preset_has_url(const char *name)
{
	return json_has(json_get(all_presets(), name), "baseUrl");
}

/* Whether the URL has one of the preset's hosts or ports, followed by a slash or by nothing. */
static bool url_points_to(const char *url, const cJSON *preset)
{
	const cJSON *part;

	cJSON_ArrayForEach(part, json_get(preset, "urls")) {
		const char *found = strstr(url, part->valuestring);
		if (!found)
			continue;
		const char next = found[strlen(part->valuestring)];
		if (next == '/' || next == '\0')
			return true;
	}
	return false;
}

static const cJSON *preset_of(const char *name, const cJSON *entry)
{
	const cJSON *presets = all_presets(), *preset;
	const char *url = text_or(json_string(entry, "baseUrl"), "");

	if (json_has(entry, "preset") || json_has(presets, name))
		return json_get(presets, text_or(json_string(entry, "preset"), name));
	cJSON_ArrayForEach(preset, presets)
		if (url_points_to(url, preset))
			return preset;
	return json_get(presets, "generic");
}

/* The path in the preset's own URL, which may be empty. */
static const char *usual_path(const cJSON *preset)
{
	const char *url = json_string(preset, "baseUrl");

	if (!url)
		return "/v1";
	return strchrnul(strstr(url, "://") + strlen("://"), '/');
}

/* People give the server's root, its /v1, or the whole URL of the call. */
static char *base_url_of(const char *given, const cJSON *preset)
{
	g_autoptr(GRegex) tail = g_regex_new("(/chat/completions)?/*\\s*$", 0, 0, NULL);
	g_autofree char *base = g_regex_replace_literal(tail, given, -1, 0, "", 0, NULL);
	const char *scheme_end = strstr(base, "://");
	const bool is_root = scheme_end && !strchr(scheme_end + strlen("://"), '/');

	if (is_root)
		return g_strconcat(base, usual_path(preset), NULL);
	return g_steal_pointer(&base);
}

static enum endpoint_probe probe_named(const char *name)
{
	if (!name)
		return PROBE_NONE;
	if (text_is(name, "ollama"))
		return PROBE_OLLAMA;
	return PROBE_PROPS;
}

static double read_price(const cJSON *prices, const char *name, double fallback)
{
	const cJSON *price = json_get(prices, name);

	return price ? price->valuedouble : fallback;
}

static struct endpoint_prices read_prices(const cJSON *prices)
{
	const double input = read_price(prices, "input", 0);

	return (struct endpoint_prices){ .known = prices != NULL,
					 .input = input,
					 .cached = read_price(prices, "cached", input),
					 .output = read_price(prices, "output", 0) };
}

void endpoint_init(struct endpoint *endpoint, const struct config *config, const char *name,
		   const cJSON *entry)
{
	const cJSON *preset = preset_of(name, entry);
	g_autoptr(cJSON) settings = cJSON_Duplicate(preset, true);

	json_merge(settings, entry);
	*endpoint = (struct endpoint){
		.name = g_strdup(name),
		.base_url = base_url_of(text_or(json_string(settings, "baseUrl"), ""), preset),
		.model = g_strdup(text_or(json_string(settings, "model"), "default")),
		.key_variable = g_strdup(json_string(settings, "apiKeyEnv")),
		.cap_field = g_strdup(json_string(settings, "cap")),
		.reasoning_field = g_strdup(json_string(settings, "reasoning")),
		.body = cJSON_CreateObject(),
		.probe = probe_named(json_string(settings, "probe")),
		.prices = read_prices(json_get(settings, "price")),
		.limits = config->limits,
	};
	if (text_is(endpoint->model, json_string(preset, "model")))
		json_merge(endpoint->body, json_get(settings, "modelBody"));
	json_merge(endpoint->body, json_get(settings, "body"));
	config_apply_limits(&endpoint->limits, json_get(preset, "limits"));
	config_apply_limits(&endpoint->limits, config->given);
	config_apply_limits(&endpoint->limits, settings);
}

void endpoint_clear(struct endpoint *endpoint)
{
	g_free(endpoint->name);
	g_free(endpoint->base_url);
	g_free(endpoint->model);
	g_free(endpoint->key_variable);
	g_free(endpoint->cap_field);
	g_free(endpoint->reasoning_field);
	cJSON_Delete(endpoint->body);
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

char **endpoint_headers(const struct endpoint *endpoint)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	g_autofree char *key = endpoint_key(endpoint);

	g_strv_builder_add(headers, "Content-Type: application/json");
	if (key) {
		g_autofree char *authorization = g_strconcat("Authorization: Bearer ", key, NULL);
		g_strv_builder_add(headers, authorization);
	}
	return g_strv_builder_end(headers);
}

void endpoint_price(const struct endpoint *endpoint, struct usage *usage)
{
	const struct endpoint_prices *prices = &endpoint->prices;

	if (!prices->known)
		return;

	const double input = prices->input * (double)(usage->prompt - usage->cached);
	const double cached = prices->cached * (double)usage->cached;
	const double output = prices->output * (double)usage->output;
	usage->cost = (input + cached + output) / 1e6;
}
