#include "worker/agent/relay/check.h"

#include "base/embedded.h"
#include "base/text.h"

#include <pthread.h>

#define PATH_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-_.:@"
#define QUERY_CHARACTERS PATH_CHARACTERS "=&%+,~"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-_"
#define MAX_SHOWN_PATH 100

/* A row of `routes` in data/agents.yaml. */
struct route {
	GRegex *request;
	const struct usage_format *format;
};

static GArray *routes;

static void read_routes(void)
{
	const cJSON *row;

	routes = g_array_new(FALSE, FALSE, sizeof(struct route));
	cJSON_ArrayForEach(row, json_get(embedded_yaml("agents.yaml"), "routes")) {
		const struct route route = { g_regex_new(json_string(row, "request"), 0, 0, NULL),
					     usage_format_find(json_string(row, "usage")) };
		g_array_append_val(routes, route);
	}
}

static bool consists_of(const char *text, const char *characters)
{
	return text[strspn(text, characters)] == '\0';
}

/* It takes as long whichever byte differs, so that a token cannot be guessed byte by byte. */
static bool is_token(const char *given, const char *token)
{
	int difference = 0;

	if (strlen(given) != strlen(token))
		return false;
	for (size_t i = 0; token[i]; i++)
		difference |= given[i] ^ token[i];
	return difference == 0;
}

static const struct model_provider *provider_of(const struct providers *providers,
						const char *token)
{
	for (guint i = 0; i < providers->list->len; i++) {
		const struct model_provider *provider = providers->list->pdata[i];
		if (is_token(token, provider->token))
			return provider;
	}
	return NULL;
}

/* NULL if the token stands for none of this provider's keys. */
static const char *key_of(const struct model_provider *provider, const char *token)
{
	for (guint i = 0; i < provider->keys->len; i++) {
		const struct provider_key *key = provider->keys->pdata[i];
		if (is_token(token, key->token))
			return key->key;
	}
	return NULL;
}

/* Sets `format`, and `model` where the path names it. */
static bool find_route(struct checked_request *checked, const char *method, const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	g_autofree char *request = g_strconcat(method, " ", path, NULL);
	const cJSON *more;

	if (!consists_of(method, G_CSET_A_2_Z) || !consists_of(path, PATH_CHARACTERS) ||
	    strstr(path, "/."))
		return false;
	pthread_once(&once, read_routes);
	for (guint i = 0; i < routes->len; i++) {
		const struct route *route = &g_array_index(routes, struct route, i);
		g_autoptr(GMatchInfo) match = NULL;
		if (g_regex_match(route->request, request, 0, &match)) {
			checked->format = route->format;
			checked->model = g_match_info_fetch_named(match, "model");
			return true;
		}
	}
	cJSON_ArrayForEach(more, checked->provider->paths)
		if (g_pattern_match_simple(more->valuestring, path))
			return true;
	return false;
}

bool relay_passes_header(const char *name)
{
	/* Without accept-encoding the reply comes uncompressed, so that its usage can be read. */
	static const char *const kept_back[] = {
		"accept-encoding", "alt-svc", "connection", "content-length",
		"expect",	   "host",    "keep-alive", "location",
		"set-cookie",	   "te",      "trailer",    "transfer-encoding",
		"upgrade",	   NULL
	};

	/* Some servers take another path or method from a header, which the routes would not see.
	 */
	if (strstr(name, "-override") || g_str_has_suffix(name, "-url") ||
	    text_is(name, "x-http-method"))
		return false;
	return *name && consists_of(name, NAME_CHARACTERS) && !g_strv_contains(kept_back, name) &&
	       !g_str_has_prefix(name, "proxy-") && !g_str_has_prefix(name, "x-forwarded-");
}

/*
 * The header with the real key, or NULL if it holds no token. The key goes in no other header,
 * because a server may quote those in its answer.
 */
static char *header_with_key(const struct model_provider *provider, const char *name,
			     const char *value)
{
	static const char *const key_headers[] = { "authorization", "x-api-key", "x-goog-api-key",
						   "api-key", NULL };
	const char *scheme = g_str_has_prefix(value, "Bearer ") ? "Bearer " : "";
	const char *key = key_of(provider, value + strlen(scheme));

	if (!key || !g_strv_contains(key_headers, name))
		return NULL;
	return g_strconcat(name, ": ", scheme, key, NULL);
}

/* Returns whether one of the headers held a token. */
static bool make_headers(struct checked_request *checked, GHashTable *given)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	bool has_token = false;
	GHashTableIter each;
	void *name, *value;

	g_hash_table_iter_init(&each, given);
	while (g_hash_table_iter_next(&each, &name, &value)) {
		if (!relay_passes_header(name) || strpbrk(value, "\r\n"))
			continue;
		g_autofree char *line = header_with_key(checked->provider, name, value);
		if (line)
			has_token = true;
		else
			line = g_strconcat(name, ": ", value, NULL);
		g_strv_builder_add(headers, line);
	}
	checked->headers = g_strv_builder_end(headers);
	return has_token;
}

/* The user's base URL may have a query of its own. `query` is without its question mark. */
static char *upstream_url(const char *base, const char *path, const char *query)
{
	const char *base_query = strchrnul(base, '?');
	GString *url = g_string_new_len(base, base_query - base);

	while (g_str_has_suffix(url->str, "/"))
		g_string_truncate(url, url->len - 1);
	g_string_append_printf(url, "%s%s", path, base_query);
	if (*query)
		g_string_append_printf(url, "%c%s", *base_query ? '&' : '?', query);
	return g_string_free(url, FALSE);
}

/* Stops at the member, which clients send first, so that a long request is not read through. */
static char *model_in_body(const GString *body)
{
	struct scan scan = scan_of((struct span){ body->str, body->len });
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		if (!scan.problem && span_names(key, "model"))
			return json_span_text(value);
	}
	return NULL;
}

static void refuse(struct checked_request *checked, long status, const char *reason)
{
	checked->refusal = status;
	checked->reason = g_strdup(reason);
}

static void refuse_path(struct checked_request *checked, const char *method, const char *path)
{
	g_autofree char *request = g_strconcat(method, " ", path, NULL);
	g_autofree char *clean = text_clean(request, TEXT_LINE);
	g_autofree char *shown = text_cut(clean, MAX_SHOWN_PATH);

	checked->refusal = 404;
	checked->reason = g_strdup_printf(
		"%s is not relayed; the provider's 'paths' in the config can allow it", shown);
}

void relay_check(const struct providers *providers, bool has_login,
		 const struct http_exchange *exchange, struct checked_request *checked)
{
	const char *target = exchange->target + strspn(exchange->target, "/");
	g_autofree char *token = g_strndup(target, strcspn(target, "/?"));
	const char *rest = target + strlen(token);
	g_autofree char *path = g_strndup(rest, strcspn(rest, "?"));
	const char *query = strchr(rest, '?') ? strchr(rest, '?') + 1 : "";

	*checked = (struct checked_request){ .provider = provider_of(providers, token) };
	if (!checked->provider) {
		refuse(checked, 401, "the token in the URL is wrong, or its attempt has ended");
		return;
	}
	/* This status makes a client that tries a WebSocket go on with plain requests. */
	if (g_hash_table_contains(exchange->headers, "sec-websocket-key")) {
		refuse(checked, 426, "WebSockets are not relayed");
		return;
	}
	if (!find_route(checked, exchange->method, path) || !consists_of(query, QUERY_CHARACTERS)) {
		refuse_path(checked, exchange->method, path);
		return;
	}
	const bool has_token = make_headers(checked, exchange->headers);
	if (!has_token && checked->provider->keys->len > 0 && !has_login) {
		refuse(checked, 401, "the request lacks the token that stands for the key");
		return;
	}
	checked->url = upstream_url(checked->provider->url, path, query);
	if (checked->format && !checked->model)
		checked->model = model_in_body(exchange->body);
}

void checked_request_clear(struct checked_request *checked)
{
	g_free(checked->reason);
	g_free(checked->url);
	g_strfreev(checked->headers);
	g_free(checked->model);
}
