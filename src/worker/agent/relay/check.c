#include "worker/agent/relay/check.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "worker/agent/relay/request_filter.h"
#include "worker/agent/relay/request_names.h"
#include "worker/agent/relay/zstd.h"

#include <pthread.h>

#define PATH_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-_.:@"
#define QUERY_CHARACTERS PATH_CHARACTERS "=&%+,~"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-_"
#define MAX_SHOWN_PATH 100

/* A row of `routes` in data/agents.yaml. */
struct route {
	GRegex *request;
	const struct usage_format *format;
	bool needs_network;
};

static GArray *routes;

static void read_routes(void)
{
	const cJSON *row;

	routes = g_array_new(FALSE, FALSE, sizeof(struct route));
	cJSON_ArrayForEach(row, json_get(embedded_yaml("agents.yaml"), "routes")) {
		const struct route route = { g_regex_new(json_string(row, "request"), 0, 0, NULL),
					     usage_format_find(json_string(row, "usage")),
					     json_bool(row, "needsNetwork", false) };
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
static const struct provider_key *key_of(const struct model_provider *provider, const char *token)
{
	for (guint i = 0; i < provider->keys->len; i++) {
		const struct provider_key *key = provider->keys->pdata[i];
		if (is_token(token, key->token))
			return key;
	}
	return NULL;
}

static bool is_plain_request(const char *method, const char *path, const char *query)
{
	return consists_of(method, G_CSET_A_2_Z) && consists_of(path, PATH_CHARACTERS) &&
	       !strstr(path, "/.") && consists_of(query, QUERY_CHARACTERS);
}

/* Sets `format`, and `model` where the path names it. */
static const struct route *find_route(struct checked_request *checked, const char *method,
				      const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	g_autofree char *request = g_strconcat(method, " ", path, NULL);

	pthread_once(&once, read_routes);
	for (guint i = 0; i < routes->len; i++) {
		const struct route *route = &g_array_index(routes, struct route, i);
		g_autoptr(GMatchInfo) match = NULL;
		if (g_regex_match(route->request, request, 0, &match)) {
			checked->format = route->format;
			checked->model = g_match_info_fetch_named(match, "model");
			return route;
		}
	}
	return NULL;
}

static bool is_users_path(const struct model_provider *provider, const char *path)
{
	const cJSON *more;

	cJSON_ArrayForEach(more, provider->paths)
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

/* A key goes in no other header, because a server may quote those in its answer. */
static bool is_key_header(const char *name)
{
	static const char *const names[] = { "authorization", "x-api-key", "x-goog-api-key",
					     "api-key", NULL };

	return g_strv_contains(names, name);
}

/* Adds the header with the real key, if it holds the token of one. */
static bool add_key_header(struct checked_request *checked, GStrvBuilder *headers, const char *name,
			   const char *value)
{
	const char *scheme = g_str_has_prefix(value, "Bearer ") ? "Bearer " : "";
	const struct provider_key *key = key_of(checked->provider, value + strlen(scheme));

	if (!key)
		return false;
	if (key->login) {
		checked->login = key;
		return true;
	}
	g_autofree char *line = g_strconcat(name, ": ", scheme, key->key, NULL);
	g_strv_builder_add(headers, line);
	return true;
}

/* With a key of its own, an agent could leave what it has read in another's account. */
static bool may_send_own_key(const struct model_provider *provider, struct relay_rules rules)
{
	return provider->keys->len == 0 || rules.has_shared_login;
}

static bool query_has_key(const char *query)
{
	return *query &&
	       g_regex_match_simple("(^|&)((api[-_]?)?key|\\w*_token|[^&=]*%[^&=]*)=", query,
				    G_REGEX_CASELESS, 0);
}

/* Returns whether one of the headers held a token. */
static bool make_headers(struct checked_request *checked, struct relay_rules rules,
			 GHashTable *given)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	const bool passes_own_keys =
		rules.has_whole_network || may_send_own_key(checked->provider, rules);
	bool has_token = false;
	GHashTableIter each;
	void *name, *value;

	g_hash_table_iter_init(&each, given);
	while (g_hash_table_iter_next(&each, &name, &value)) {
		if (!relay_passes_header(name) || strpbrk(value, "\r\n"))
			continue;
		if (is_key_header(name) && add_key_header(checked, headers, name, value)) {
			has_token = true;
			continue;
		}
		if (!passes_own_keys && (is_key_header(name) || text_is(name, "cookie")))
			continue;
		/* The provider must read the body as we did: as JSON in UTF-8. */
		if (checked->body && g_str_has_prefix(name, "content-"))
			continue;
		g_autofree char *line = g_strconcat(name, ": ", value, NULL);
		g_strv_builder_add(headers, line);
	}
	if (checked->body)
		g_strv_builder_add(headers, "content-type: application/json");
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
static char *model_in_body(struct span body)
{
	struct scan scan = scan_of(body);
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

static void refuse_without_network(struct checked_request *checked, const char *cause)
{
	checked->refusal = 400;
	checked->reason = g_strconcat(cause, "; " RELAY_OPENED_BY, NULL);
}

struct span checked_request_body(const struct checked_request *checked,
				 const struct http_exchange *exchange)
{
	return checked->body ? span_of_bytes(checked->body) : span_of_string(exchange->body);
}

static bool unpack_body(struct checked_request *checked, struct relay_rules rules,
			const struct http_exchange *exchange, GError **err)
{
	const char *encoding = g_hash_table_lookup(exchange->headers, "content-encoding");

	if (text_is(encoding, "zstd")) {
		checked->body =
			zstd_unpack(span_of_string(exchange->body), HTTP_SERVER_MAX_BODY, err);
		return checked->body != NULL;
	}
	if (encoding && !text_is(encoding, "identity") && !rules.has_whole_network)
		return fail(err, ERR_FAILED, "its body is compressed, and cannot be checked");
	return true;
}

static bool filter_body(struct checked_request *checked, const struct http_exchange *exchange,
			GError **err)
{
	g_auto(FilteredRequest) filtered;

	if (!request_filter(checked_request_body(checked, exchange), checked->provider->members,
			    &filtered, err))
		return false;
	g_clear_pointer(&checked->body, g_bytes_unref);
	checked->body = g_steal_pointer(&filtered.body);
	checked->removed = g_steal_pointer(&filtered.removed);
	return true;
}

/* A path that the user has added has no route, and its format is not known. */
static void check_body(struct checked_request *checked, struct relay_rules rules,
		       const struct route *route, const struct http_exchange *exchange)
{
	g_autoptr(GError) error = NULL;

	if (!route || !text_is(exchange->method, "POST"))
		return;
	if (!unpack_body(checked, rules, exchange, &error)) {
		refuse(checked, 415, error->message);
		return;
	}
	if (rules.has_whole_network)
		return;
	if (route->needs_network || (checked->model && request_model_searches(checked->model)))
		refuse_without_network(checked, "it searches the web");
	else if (!filter_body(checked, exchange, &error))
		refuse_without_network(checked, error->message);
}

void relay_check(const struct providers *providers, struct relay_rules rules,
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

	const bool is_plain = is_plain_request(exchange->method, path, query);
	const struct route *route = is_plain ? find_route(checked, exchange->method, path) : NULL;
	if (!route && !(is_plain && is_users_path(checked->provider, path))) {
		refuse_path(checked, exchange->method, path);
		return;
	}
	const bool needs_token = !may_send_own_key(checked->provider, rules);
	if (needs_token && !rules.has_whole_network && query_has_key(query)) {
		refuse_without_network(checked, "its URL holds a key");
		return;
	}
	check_body(checked, rules, route, exchange);
	if (checked->refusal)
		return;
	if (!make_headers(checked, rules, exchange->headers) && needs_token) {
		refuse(checked, 401, "the request lacks the token that stands for the key");
		return;
	}
	checked->url = upstream_url(checked->provider->url, path, query);
	if (checked->format && !checked->model)
		checked->model = model_in_body(checked_request_body(checked, exchange));
}

void checked_request_clear(struct checked_request *checked)
{
	g_free(checked->reason);
	g_free(checked->url);
	g_strfreev(checked->headers);
	g_free(checked->model);
	g_clear_pointer(&checked->body, g_bytes_unref);
	g_clear_pointer(&checked->removed, g_ptr_array_unref);
}
