#include "model/probe.h"

#include "base/json.h"
#include "base/text.h"

#define ANSWER_MS 3000
#define LOAD_MODEL_MS 300000
#define OLLAMA_LEAST_CONTEXT 4096

struct probe {
	struct http *http;
	const struct endpoint *endpoint;
	const struct event *cancel;
	bool down;
};

/* The routes that a probe uses are at the server's root, beside /v1. */
static char *url_of(const struct endpoint *endpoint, const char *route)
{
	size_t root_length = strlen(endpoint->base_url);

	if (g_str_has_suffix(endpoint->base_url, "/v1"))
		root_length -= strlen("/v1");
	return g_strdup_printf("%.*s%s", (int)root_length, endpoint->base_url, route);
}

/* The server's answer, or NULL. `body` is NULL for a GET. */
static cJSON *ask(struct probe *probe, const char *route, const char *body, gint64 silence_limit)
{
	g_autofree char *url = url_of(probe->endpoint, route);
	g_auto(GStrv) headers = endpoint_headers(probe->endpoint);
	g_auto(HttpResponse) response = { 0 };
	const struct http_request request = { .url = url,
					      .headers = text_list(headers),
					      .body = span_of(body),
					      .silence_limit = silence_limit,
					      .cancel = probe->cancel };

	const bool answered = http_send(probe->http, &request, &response, NULL);

	/* A gateway gives 502 for a server that is gone, and a server gives 503 while it starts. */
	probe->down = !answered || response.status == 502 || response.status == 503;
	if (!answered || response.status != 200)
		return NULL;
	return json_parse_bounded(span_of(response.body->str), NULL);
}

/* The context size of the model in Ollama, or 0 if the model is not loaded. */
static gint64 loaded_context(struct probe *probe)
{
	g_autoptr(cJSON) loaded = ask(probe, "/api/ps", NULL, ANSWER_MS);
	g_autofree char *tagged = g_strconcat(probe->endpoint->model, ":latest", NULL);
	const cJSON *model;

	cJSON_ArrayForEach(model, json_get(loaded, "models")) {
		const char *name = text_or(json_string(model, "name"), json_string(model, "model"));
		if (text_is(name, probe->endpoint->model) || text_is(name, tagged))
			return json_int(model, "context_length", 0);
	}
	return 0;
}

static void load_model(struct probe *probe)
{
	g_autoptr(cJSON) request = json_object("model", probe->endpoint->model, NULL);
	g_autofree char *body = json_print(request);

	cJSON_Delete(ask(probe, "/api/generate", body, LOAD_MODEL_MS));
}

/* Ollama silently drops what does not fit, and it tells its size only for a loaded model. */
static struct server_capacity probe_ollama(struct probe *probe)
{
	gint64 context = loaded_context(probe);

	if (context <= 0 && !probe->down) {
		load_model(probe);
		context = loaded_context(probe);
	}
	if (probe->down)
		return (struct server_capacity){ .down = true };
	if (context <= 0)
		context = OLLAMA_LEAST_CONTEXT;
	return (struct server_capacity){ .context = context };
}

static struct server_capacity probe_props(struct probe *probe)
{
	g_autoptr(cJSON) props = ask(probe, "/props", NULL, ANSWER_MS);

	return (struct server_capacity){
		.streams = json_int(props, "total_slots", 0),
		.context = json_int(json_get(props, "default_generation_settings"), "n_ctx", 0),
		.down = probe->down,
	};
}

struct server_capacity probe_server(struct http *http, const struct endpoint *endpoint,
				    const struct event *cancel)
{
	struct probe probe = { .http = http, .endpoint = endpoint, .cancel = cancel };

	switch (endpoint->probe) {
	case PROBE_OLLAMA:
		return probe_ollama(&probe);
	case PROBE_PROPS:
		return probe_props(&probe);
	case PROBE_NONE:
		break;
	}
	return (struct server_capacity){ 0 };
}
