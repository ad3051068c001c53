#include "model/probe.h"

#include "base/json.h"
#include "base/text.h"

#define LOCAL_ANSWER_MS 3000
#define HOSTED_ANSWER_MS 10000
#define LOAD_MODEL_MS 300000
#define LEAST_LOADED_CONTEXT 4096 /* of Ollama and LM Studio */

struct probe {
	struct http *http;
	const struct endpoint *endpoint;
	const struct event *cancel;
	bool down;
	GError **err; /* takes the cause of a failure; NULL if more than one request is made */
};

/* The server's answer, or NULL. With `body` it is a POST that loads a model, and else a GET. */
static cJSON *ask(struct probe *probe, const char *url, const char *body)
{
	g_auto(GStrv) headers = endpoint_headers(probe->endpoint);
	g_auto(HttpResponse) response = { 0 };
	const gint64 answer_ms = probe->endpoint->local ? LOCAL_ANSWER_MS : HOSTED_ANSWER_MS;
	const struct http_request request = { .url = url,
					      .headers = text_list(headers),
					      .body = span_of(body),
					      .silence_limit = body ? LOAD_MODEL_MS : answer_ms,
					      .cancel = probe->cancel };

	const bool answered = http_send(probe->http, &request, &response, probe->err);

	/* A gateway gives 502 for a server that is gone, and a server gives 503 while it starts. */
	probe->down = !answered || response.status == 502 || response.status == 503;
	if (!answered)
		return NULL;

	g_autoptr(cJSON) json = json_parse_bounded(span_of(response.body->str), NULL);
	if (response.status == 200 && json)
		return g_steal_pointer(&json);
	return fail_null(probe->err, ERR_FAILED, "%s answered HTTP %ld: %s", url, response.status,
			 text_or(json_string(json_get(json, "error"), "message"), "no list"));
}

/* A server's own routes are at its root, beside /v1. */
static cJSON *ask_root(struct probe *probe, const char *route, const char *body)
{
	const char *base_url = probe->endpoint->base_url;
	size_t root_length = strlen(base_url);

	if (g_str_has_suffix(base_url, "/v1"))
		root_length -= strlen("/v1");
	g_autofree char *url = g_strdup_printf("%.*s%s", (int)root_length, base_url, route);
	return ask(probe, url, body);
}

static cJSON *ask_api(struct probe *probe, const char *route)
{
	g_autofree char *url = endpoint_url(probe->endpoint, route);

	return ask(probe, url, NULL);
}

/* The context size of the model in Ollama, or 0 if the model is not loaded. */
static gint64 context_in_ollama(struct probe *probe)
{
	g_autoptr(cJSON) loaded = ask_root(probe, "/api/ps", NULL);
	g_autofree char *tagged = g_strconcat(probe->endpoint->model, ":latest", NULL);
	const cJSON *model;

	cJSON_ArrayForEach(model, json_get(loaded, "models")) {
		const char *name = text_or(json_string(model, "name"), json_string(model, "model"));
		if (text_is(name, probe->endpoint->model) || text_is(name, tagged))
			return json_int(model, "context_length", 0);
	}
	return 0;
}

static void load_model(struct probe *probe, const char *route)
{
	g_autoptr(cJSON) request = json_object("model", probe->endpoint->model, NULL);
	g_autofree char *body = json_print(request);

	cJSON_Delete(ask_root(probe, route, body));
}

/* Ollama silently drops what does not fit, and it tells its size only for a loaded model. */
static struct server_capacity probe_ollama(struct probe *probe)
{
	gint64 context = context_in_ollama(probe);

	if (context <= 0 && !probe->down) {
		load_model(probe, "/api/generate");
		context = context_in_ollama(probe);
	}
	if (probe->down)
		return (struct server_capacity){ .down = true };
	if (context <= 0)
		context = LEAST_LOADED_CONTEXT;
	return (struct server_capacity){ .context = context };
}

/* The size with which LM Studio has loaded the model, or 0. `*listed` says if it has the model. */
static gint64 context_in_lm_studio(struct probe *probe, bool *listed)
{
	g_autoptr(cJSON) list = ask_root(probe, "/api/v1/models", NULL);
	const char *name = probe->endpoint->model;
	const cJSON *model, *instance;

	cJSON_ArrayForEach(model, json_get(list, "models")) {
		const bool is_ours = text_is(json_string(model, "key"), name);
		if (is_ours)
			*listed = true;
		cJSON_ArrayForEach(instance, json_get(model, "loaded_instances"))
			if (is_ours || text_is(json_string(instance, "id"), name))
				return json_int(json_get(instance, "config"), "context_length", 0);
	}
	return 0;
}

static void lower(gint64 *number, gint64 to)
{
	if (to > 0 && (*number <= 0 || to < *number))
		*number = to;
}

/* Lowers `capacity` to what a model's description says, in whichever names its server uses. */
static void read_description(const cJSON *description, struct server_capacity *capacity)
{
	static const char *const contexts[] = { "max_model_len", "context_length", "context_window",
						"max_context_length", "max_input_tokens" };
	static const char *const outputs[] = { "max_completion_tokens", "max_output_tokens",
					       "max_tokens" };

	for (size_t i = 0; i < COUNT(contexts); i++)
		lower(&capacity->context, json_int(description, contexts[i], 0));
	for (size_t i = 0; i < COUNT(outputs); i++)
		lower(&capacity->output, json_int(description, outputs[i], 0));
}

/* Most servers wrap their list of models, and a few do not. */
static const cJSON *models_in(const cJSON *list)
{
	if (cJSON_IsArray(list))
		return list;
	return json_get(list, "data");
}

static struct server_capacity probe_list(struct probe *probe)
{
	g_autoptr(cJSON) list = ask_api(probe, "/models");
	struct server_capacity capacity = { .down = probe->down };
	const cJSON *model;

	cJSON_ArrayForEach(model, models_in(list)) {
		if (!text_is(json_string(model, "id"), probe->endpoint->model))
			continue;
		read_description(model, &capacity);
		/* OpenRouter gives here the limits of the provider that it tries first. */
		read_description(json_get(model, "top_provider"), &capacity);
	}
	return capacity;
}

/* Unlike the list, this route also knows a model by its alias. */
static struct server_capacity probe_entry(struct probe *probe)
{
	g_autofree char *name = g_uri_escape_string(probe->endpoint->model, NULL, FALSE);
	g_autofree char *route = g_strconcat("/models/", name, NULL);
	g_autoptr(cJSON) model = ask_api(probe, route);
	struct server_capacity capacity = { .down = probe->down };

	read_description(model, &capacity);
	return capacity;
}

static struct server_capacity probe_props(struct probe *probe)
{
	g_autoptr(cJSON) props = ask_root(probe, "/props", NULL);
	const gint64 streams = CLAMP(json_int(props, "total_slots", 0), 0, G_MAXINT);
	const cJSON *settings = json_get(props, "default_generation_settings");
	const gint64 context = CLAMP(json_int(settings, "n_ctx", 0), 0, G_MAXINT);

	if (!streams && !context && !probe->down)
		return probe_list(probe);
	return (struct server_capacity){ .streams = streams,
					 .context = context,
					 .total_context = streams * context,
					 .down = probe->down };
}

/* Like Ollama, LM Studio may drop what does not fit the size with which a model is loaded. */
static struct server_capacity probe_lm_studio(struct probe *probe)
{
	bool listed = false;
	gint64 context = context_in_lm_studio(probe, &listed);

	if (context <= 0 && listed) {
		load_model(probe, "/api/v1/models/load");
		context = context_in_lm_studio(probe, &listed);
	}
	if (probe->down)
		return (struct server_capacity){ .down = true };
	/* Another kind of server may have LM Studio's port. */
	if (context <= 0 && !listed)
		return probe_props(probe);
	if (context <= 0)
		context = LEAST_LOADED_CONTEXT;
	return (struct server_capacity){ .context = context };
}

struct server_capacity probe_server(struct http *http, const struct endpoint *endpoint,
				    const struct event *cancel)
{
	struct probe probe = { .http = http, .endpoint = endpoint, .cancel = cancel };

	switch (endpoint->probe) {
	case PROBE_PROPS:
		return probe_props(&probe);
	case PROBE_LIST:
		return probe_list(&probe);
	case PROBE_ENTRY:
		return probe_entry(&probe);
	case PROBE_OLLAMA:
		return probe_ollama(&probe);
	case PROBE_LM_STUDIO:
		return probe_lm_studio(&probe);
	case PROBE_NONE:
		break;
	}
	return (struct server_capacity){ 0 };
}

void server_capacity_merge(struct server_capacity *known, const struct server_capacity *news)
{
	lower(&known->streams, news->streams);
	lower(&known->context, news->context);
	lower(&known->output, news->output);
	lower(&known->total_context, news->total_context);
}

struct limits server_capacity_limit(const struct server_capacity *capacity, struct limits limits)
{
	lower(&limits.max_active_generations, capacity->streams);
	lower(&limits.hard_context, capacity->context);
	lower(&limits.max_output, capacity->output);
	lower(&limits.total_context, capacity->total_context);
	return limits;
}

/* A list of models does not say what each is for, so their names must. */
static bool can_chat(const char *name)
{
	static const char other_work[] = "embed|rerank|moderation|whisper|transcribe|tts|audio|"
					 "realtime|image|dall-e|sora|veo-";

	return !g_regex_match_simple(other_work, name, G_REGEX_CASELESS, 0);
}

char **probe_model_names(struct http *http, const struct endpoint *endpoint,
			 const struct event *cancel, GError **err)
{
	struct probe probe = { .http = http, .endpoint = endpoint, .cancel = cancel, .err = err };
	/* Anthropic gives only twenty unless it is asked for more. */
	const bool is_paged = endpoint->api == API_MESSAGES && !*endpoint->query;
	g_autoptr(cJSON) list = ask_api(&probe, is_paged ? "/models?limit=1000" : "/models");
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	const cJSON *model;

	if (!list)
		return NULL;
	cJSON_ArrayForEach(model, models_in(list)) {
		const char *name = json_string(model, "id");
		if (!text_empty(name) && can_chat(name))
			g_strv_builder_add(names, name);
	}
	return g_strv_builder_end(names);
}
