#include "worker/agent/relay/forward.h"

#include "base/file.h"
#include "base/host.h"
#include "base/mask.h"
#include "base/text.h"

struct reply_transfer {
	struct sink sink; /* first, so that the sink is its transfer */
	const struct forwarding *forwarding;
	struct http_response response;
	size_t size;
	const char *const *keys;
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
		providers_hide_keys(transfer->forwarding->providers, text);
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
	providers_hide_keys(forwarding->providers, unsent);

	const size_t ready =
		unsent->len - mask_partial_at_end(transfer->keys, span_of_string(unsent));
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

/* Leaves the cause without the URL, which may hold a password. */
static bool send_request(struct http *http, struct reply_transfer *transfer, GError **err)
{
	const struct forwarding *forwarding = transfer->forwarding;
	const struct http_exchange *exchange = forwarding->exchange;
	g_autoptr(GError) error = NULL;
	struct http_request request = { .method = exchange->method,
					.url = forwarding->request->url,
					.headers = text_list(forwarding->request->headers),
					.sink = &transfer->sink,
					.silence_limit = forwarding->silence_limit,
					.cancel = &exchange->abandoned };

	if (exchange->body->len > 0 || text_is(exchange->method, "POST"))
		request.body = span_of_string(exchange->body);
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
	providers_hide_keys(transfer->forwarding->providers, transfer->response.body);
	http_exchange_write(transfer->forwarding->exchange,
			    span_of_string(transfer->response.body));
}

bool forward(struct http *http, struct forwarding *forwarding, GError **err)
{
	g_auto(GStrv) keys = providers_secrets(forwarding->providers);
	g_autoptr(GString) unsent = g_string_new(NULL);
	struct reply_transfer transfer = { .sink = { on_body },
					   .forwarding = forwarding,
					   .keys = text_list(keys),
					   .unsent = unsent };
	g_autoptr(GError) error = NULL;

	if (!send_request(http, &transfer, &error)) {
		int port;
		g_autofree char *host = host_of_url(forwarding->request->url, &port);
		g_prefix_error(&error, "the request to %s failed: ", host);
	}
	if (transfer.response.status == 429)
		forwarding->retry_after = http_retry_after(&transfer.response);
	if (!transfer.has_begun && error)
		forward_refusal(forwarding->exchange, 502, error->message);
	else if (!transfer.has_begun)
		send_whole_reply(&transfer);
	else if (error || transfer.is_broken_off)
		http_exchange_break_off(forwarding->exchange);
	else
		http_exchange_write(forwarding->exchange, span_of_string(unsent));
	http_response_clear(&transfer.response);
	if (!error)
		return true;
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}
