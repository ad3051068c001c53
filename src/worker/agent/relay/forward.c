#include "worker/agent/relay/forward.h"

#include "base/file.h"
#include "base/net/host.h"
#include "base/mask.h"
#include "base/text.h"
#include "worker/agent/relay/oauth.h"

struct reply_transfer {
	struct sink sink; /* first, so that the sink is its transfer */
	const struct forwarding *forwarding;
	struct http_response response;
	size_t size;
	struct oauth_access access; /* of the request's login; else zeroed */
	char **keys;		    /* that the reply must not hold */
	GString *unsent; /* the end of the body so far, while it may be the start of a key */
	bool has_begun;	 /* the agent has the head */
	bool is_broken_off;
};

void forward_refusal(struct http_exchange *exchange, long status, const char *reason)
{
	g_autoptr(GHashTable) headers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(cJSON) json = json_object("type", "error", NULL);
	g_autofree char *message = g_strconcat("dshboard: ", reason, NULL);

	json_set(json, "error", json_object("type", "relay_error", "message", message, NULL));
	g_autofree char *body = json_print(json);
	g_hash_table_insert(headers, g_strdup("content-type"), g_strdup("application/json"));
	http_exchange_begin(exchange, status, headers);
	http_exchange_write(exchange, span_of(body));
}

/* The login may have been refreshed since the provider's keys were found. */
static void hide_keys(const struct reply_transfer *transfer, GString *text)
{
	const struct provider_key *login = transfer->forwarding->request->login;

	providers_hide_keys(transfer->forwarding->providers, text);
	if (login)
		provider_key_hide(&(struct provider_key){ transfer->access.token, login->token },
				  text);
}

static void begin_reply(struct reply_transfer *transfer)
{
	g_autoptr(GHashTable) headers =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	GHashTableIter each;
	void *name, *value;

	g_hash_table_iter_init(&each, transfer->response.headers);
	while (g_hash_table_iter_next(&each, &name, &value)) {
		if (!relay_passes_header(name))
			continue;
		GString *text = g_string_new(value);
		hide_keys(transfer, text);
		g_hash_table_insert(headers, name, g_string_free(text, FALSE));
	}
	http_exchange_begin(transfer->forwarding->exchange, transfer->response.status, headers);
	transfer->has_begun = true;
}

/* A gateway or a test server may repeat the request's headers in a reply that is no error. */
static bool send_without_keys(struct reply_transfer *transfer, struct span bytes)
{
	const struct forwarding *forwarding = transfer->forwarding;
	GString *unsent = transfer->unsent;

	g_string_append_len(unsent, bytes.start, (gssize)bytes.len);
	hide_keys(transfer, unsent);

	const size_t ready = unsent->len -
			     mask_partial_at_end(text_list(transfer->keys), span_of_string(unsent));
	const bool is_sent =
		http_exchange_write(forwarding->exchange, (struct span){ unsent->str, ready });
	g_string_erase(unsent, 0, (gssize)ready);
	return is_sent;
}

static bool on_body(const struct sink *sink, struct span bytes)
{
	struct reply_transfer *transfer = (struct reply_transfer *)sink;
	const struct sink *watcher = transfer->forwarding->watcher;

	if (!transfer->has_begun)
		begin_reply(transfer);
	transfer->size += bytes.len;
	if (!send_without_keys(transfer, bytes))
		transfer->is_broken_off = true;
	if (watcher && !watcher->write(watcher, bytes))
		transfer->is_broken_off = true;
	if (transfer->size > FORWARD_MAX_REPLY)
		transfer->is_broken_off = true;
	return !transfer->is_broken_off;
}

static bool has_same_name(const char *header, char *const *others)
{
	const size_t with_colon = strcspn(header, ":") + 1;

	for (; *others; others++)
		if (strncmp(header, *others, with_colon) == 0)
			return true;
	return false;
}

/* Free with g_strfreev(). */
static char **headers_of(const struct reply_transfer *transfer)
{
	char **given = transfer->forwarding->request->headers;

	if (!transfer->access.token)
		return g_strdupv(given);

	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	g_autofree char *bearer =
		g_strconcat("authorization: Bearer ", transfer->access.token, NULL);
	g_strv_builder_add(headers, bearer);
	g_strv_builder_addv(headers, (const char **)transfer->access.headers);
	for (; *given; given++)
		if (!g_str_has_prefix(*given, "authorization:") &&
		    !has_same_name(*given, transfer->access.headers))
			g_strv_builder_add(headers, *given);
	return g_strv_builder_end(headers);
}

/* Leaves the cause without the URL, which may hold a password. */
static bool send_request(struct http *http, struct reply_transfer *transfer, GError **err)
{
	const struct forwarding *forwarding = transfer->forwarding;
	const struct http_exchange *exchange = forwarding->exchange;
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) headers = headers_of(transfer);
	struct http_request request = { .method = exchange->method,
					.url = forwarding->request->url,
					.headers = text_list(headers),
					.sink = &transfer->sink,
					.silence_limit = forwarding->silence_limit,
					.cancel = &exchange->abandoned };

	if (exchange->body->len > 0 || text_is(exchange->method, "POST"))
		request.body = checked_request_body(forwarding->request, exchange);
	if (!http_send(http, &request, &transfer->response, &error)) {
		const char *cause = error->message;
		if (g_str_has_prefix(cause, request.url))
			cause += strlen(request.url) + strlen(": ");
		return fail(err, ERR_FAILED, "%s", cause);
	}
	if (transfer->size > FORWARD_MAX_REPLY)
		return fail(err, ERR_FAILED, "the answer is larger than %zu MiB",
			    FORWARD_MAX_REPLY >> 20);
	if (transfer->response.status / 100 == 3)
		return fail(err, ERR_FAILED,
			    "it answered with a redirect, which is not followed; correct the "
			    "agent's base URL");
	return true;
}

/* An error may quote the key. */
static void send_whole_reply(struct reply_transfer *transfer)
{
	begin_reply(transfer);
	hide_keys(transfer, transfer->response.body);
	http_exchange_write(transfer->forwarding->exchange,
			    span_of_string(transfer->response.body));
}

static bool send_to_provider(struct http *http, struct reply_transfer *transfer, GError **err)
{
	g_auto(GStrv) keys = providers_secrets(transfer->forwarding->providers);
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();
	int port;

	g_strv_builder_addv(all, (const char **)keys);
	if (transfer->access.token)
		g_strv_builder_add(all, transfer->access.token);
	g_strfreev(transfer->keys);
	transfer->keys = g_strv_builder_end(all);
	http_response_clear(&transfer->response);
	if (send_request(http, transfer, err))
		return true;

	g_autofree char *host = host_of_url(transfer->forwarding->request->url, &port);
	g_prefix_error(err, "the request to %s failed: ", host);
	return false;
}

/* A provider may end a token before its time. The request is then sent once more, with a new one.
 */
static bool send_with_login(struct http *http, struct reply_transfer *transfer, GError **err)
{
	const struct forwarding *forwarding = transfer->forwarding;
	const struct provider_key *key = forwarding->request->login;
	struct oauth_request request = { .login = key->login,
					 .url = key->refresh_url,
					 .cancel = &forwarding->exchange->abandoned };

	if (!oauth_get_access(http, &request, &transfer->access, err) ||
	    !send_to_provider(http, transfer, err))
		return false;
	if (transfer->response.status != 401)
		return true;

	g_autofree char *rejected = g_strdup(transfer->access.token);
	request.rejected = rejected;
	if (!oauth_get_access(http, &request, &transfer->access, err))
		return false;
	return text_is(rejected, transfer->access.token) || send_to_provider(http, transfer, err);
}

/* Clients try again after 502, which is in vain while the user has to mend something. */
static long status_of_failure(const GError *error)
{
	return error_code(error) == ERR_USAGE ? 400 : 502;
}

bool forward(struct http *http, struct forwarding *forwarding, GError **err)
{
	g_autoptr(GString) unsent = g_string_new(NULL);
	struct reply_transfer transfer = { .sink = { on_body },
					   .forwarding = forwarding,
					   .unsent = unsent };
	g_autoptr(GError) error = NULL;

	if (forwarding->request->login)
		send_with_login(http, &transfer, &error);
	else
		send_to_provider(http, &transfer, &error);
	forwarding->status = transfer.response.status;
	if (transfer.response.status == 429)
		forwarding->retry_after = http_retry_after(&transfer.response);
	if (!transfer.has_begun && error)
		forward_refusal(forwarding->exchange, status_of_failure(error), error->message);
	else if (!transfer.has_begun)
		send_whole_reply(&transfer);
	else if (error || transfer.is_broken_off)
		http_exchange_break_off(forwarding->exchange);
	else
		http_exchange_write(forwarding->exchange, span_of_string(unsent));
	http_response_clear(&transfer.response);
	oauth_access_clear(&transfer.access);
	g_strfreev(transfer.keys);
	if (!error)
		return true;
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}
