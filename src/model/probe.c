/* Asks a local server how much it can hold. */
#include "model/chat_completions.h"

#include "base/text.h"

#define PROBE_MS 3000
#define LOAD_MS 300000
#define OLLAMA_LEAST_CONTEXT 4096

struct probe {
	struct http *http;
	const struct endpoint *endpoint;
	const struct event *cancel;
	bool down;
};

/* These routes are at the server's root, beside /v1. */
static cJSON *ask(struct probe *p, const char *route, const char *body)
{
	const char *base = p->endpoint->base_url;
	g_autofree char *url = g_strdup_printf(
		"%.*s%s", (int)strlen(base) - (g_str_has_suffix(base, "/v1") ? 3 : 0), base, route);
	g_auto(GStrv) headers = chat_headers(p->endpoint);
	g_auto(HttpResponse) response = { 0 };
	const struct http_request request = { .url = url,
					      .headers = text_list(headers),
					      .body = span_of(body),
					      .silence_limit = body ? LOAD_MS : PROBE_MS,
					      .cancel = p->cancel };

	const bool answered = http_send(p->http, &request, &response, NULL);

	/* A gateway gives 502 for a server that is gone, and a server 503 while it starts. */
	p->down = !answered || response.status == 502 || response.status == 503;
	if (!answered || response.status != 200)
		return NULL;
	return json_parse_bounded(span_of(response.body->str), NULL);
}

static gint64 loaded_context(struct probe *p)
{
	g_autoptr(cJSON) loaded = ask(p, "/api/ps", NULL);
	g_autofree char *tagged = g_strconcat(p->endpoint->model, ":latest", NULL);
	const cJSON *model;

	cJSON_ArrayForEach(model, json_get(loaded, "models")) {
		const char *name = text_or(json_string(model, "name"), json_string(model, "model"));
		if (text_is(name, p->endpoint->model) || text_is(name, tagged))
			return json_int(model, "context_length", 0);
	}
	return 0;
}

/* Ollama drops what does not fit without a word, and tells its size only for a loaded model. */
static gint64 ollama_context(struct probe *p)
{
	g_autoptr(cJSON) load = json_object("model", p->endpoint->model, NULL);
	g_autofree char *body = json_print(load);
	gint64 context = loaded_context(p);

	if (context <= 0 && !p->down) {
		cJSON_Delete(ask(p, "/api/generate", body));
		context = loaded_context(p);
	}
	if (p->down)
		return 0;
	return context > 0 ? context : OLLAMA_LEAST_CONTEXT;
}

struct chat_capacity chat_probe(struct http *http, const struct endpoint *endpoint,
				const struct event *cancel)
{
	struct probe p = { http, endpoint, cancel };
	const char *kind = json_string(endpoint->settings, "probe");

	if (text_is(kind, "ollama")) {
		const gint64 context = ollama_context(&p);
		return (struct chat_capacity){ .context = context, .down = p.down };
	}

	g_autoptr(cJSON) props = kind ? ask(&p, "/props", NULL) : NULL;
	return (struct chat_capacity){
		json_int(props, "total_slots", 0),
		json_int(json_get(props, "default_generation_settings"), "n_ctx", 0), p.down
	};
}
