#include "worker/agent/relay/relay.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/request.h"
#include "worker/agent/relay/forward.h"

#include <pthread.h>

#define BYTES_PER_TOKEN 4
#define MAX_NOTICES 20
#define MAX_PAUSE_MS 60000
#define STATUS_AT_TOKEN_CAP 402 /* which clients do not try again */

struct relay {
	struct http_handler handler; /* first, so that the handler is its relay */
	struct relay_setup setup;
	struct http_server *server;
	struct event news;
	atomic_bool at_token_cap, has_been_used, shows_failure;
	atomic_int open_requests;
	atomic_size_t body_bytes; /* of the bodies that were made for the open requests */
	pthread_mutex_t
		unpacking; /* a small request can unpack to a large one, so one does at a time */

	pthread_mutex_t mutex;
	GPtrArray *idle_clients; /* of struct http, whose connections are still open */
	GPtrArray *notices;	 /* each different one once */
	guint logged;		 /* how many of those */
	int queued_requests;	 /* that wait for a lane */
	gint64 queued_since;	 /* in ticks, while any does */
	gint64 queued_ms;	 /* before that */
};

/* A request whose tokens are counted. */
struct metered_request {
	struct sink sink; /* first; it is given the reply */
	struct relay *relay;
	const struct endpoint *priced; /* the configured model that it asks for, or NULL */
	struct usage_reader reader;
	struct usage counted;
	bool has_reply;
	gint64 grew_at; /* when the reply last added tokens, in ticks */
};

static void add_notice(struct relay *relay, const char *text)
{
	pthread_mutex_lock(&relay->mutex);
	if (relay->notices->len < MAX_NOTICES &&
	    !g_ptr_array_find_with_equal_func(relay->notices, text, g_str_equal, NULL))
		g_ptr_array_add(relay->notices, g_strdup(text));
	pthread_mutex_unlock(&relay->mutex);
}

static struct http *take_client(struct relay *relay, GError **err)
{
	struct http *http = NULL;

	pthread_mutex_lock(&relay->mutex);
	if (relay->idle_clients->len > 0)
		http = g_ptr_array_steal_index(relay->idle_clients, relay->idle_clients->len - 1);
	pthread_mutex_unlock(&relay->mutex);
	return http ? http : http_new(err);
}

static void give_client(struct relay *relay, struct http *http)
{
	pthread_mutex_lock(&relay->mutex);
	g_ptr_array_add(relay->idle_clients, http);
	pthread_mutex_unlock(&relay->mutex);
}

/* An agent tries again for minutes without a word, and would seem to be at work. */
static void show_failure(struct relay *relay, const char *cause)
{
	struct worker_context *work = relay->setup.work;

	relay->shows_failure = true;
	work->hooks->waiting(work, cause);
}

static void hide_failure(struct relay *relay)
{
	struct worker_context *work = relay->setup.work;

	if (atomic_exchange(&relay->shows_failure, false))
		work->hooks->waiting(work, NULL);
}

/* Returns how many ms all requests to the server must wait. `watcher` may be NULL. */
static gint64 send_upstream(struct relay *relay, struct http_exchange *exchange,
			    const struct checked_request *checked, const struct sink *watcher)
{
	g_autoptr(GError) error = NULL;
	struct forwarding forwarding = {
		.exchange = exchange,
		.request = checked,
		.providers = relay->setup.providers,
		.silence_limit = relay->setup.work->workspace->config->stall_timeout_ms,
		.watcher = watcher,
	};
	struct http *http = take_client(relay, &error);

	if (http) {
		forward(http, &forwarding, &error);
		give_client(relay, http);
	} else {
		forward_refusal(exchange, 502, error->message);
	}
	if (!error && (forwarding.status >= 500 || forwarding.status == 429))
		fail(&error, ERR_FAILED, "its provider answered with HTTP %ld", forwarding.status);
	if (error && !event_raised(&exchange->abandoned)) {
		add_notice(relay, error->message);
		if (checked->format)
			show_failure(relay, error->message);
	}
	return CLAMP(forwarding.retry_after, 0, MAX_PAUSE_MS);
}

static struct usage usage_so_far(const struct metered_request *request)
{
	struct usage usage = usage_reader_total(&request->reader);

	if (request->priced)
		endpoint_price(request->priced, &usage);
	return usage;
}

static void pause_agent(struct relay *relay)
{
	relay->at_token_cap = true;
	event_raise(&relay->news);
}

static bool sends_only_keep_alives(const struct metered_request *request)
{
	const struct config *config = request->relay->setup.work->workspace->config;

	return clock_ticks() - request->grew_at >
	       config->stall_timeout_ms * MODEL_KEEP_ALIVE_FACTOR;
}

/* A reply that is complete is not broken off at the cap, since it is paid for. */
static bool on_reply(const struct sink *sink, struct span bytes)
{
	struct metered_request *request = (struct metered_request *)sink;
	struct worker_context *work = request->relay->setup.work;

	request->has_reply = true;
	hide_failure(request->relay);
	usage_reader_feed(&request->reader, bytes);

	const struct usage usage = usage_so_far(request);
	if (usage_tokens(&usage) != usage_tokens(&request->counted))
		request->grew_at = clock_ticks();
	meter_count_open(request->relay->setup.meter, &request->counted, &usage);
	if (sends_only_keep_alives(request)) {
		add_notice(request->relay,
			   "a reply that added nothing was broken off (stallTimeoutMs)");
		return false;
	}
	const bool is_growing = usage.estimated && request->reader.body_kind == BODY_EVENTS;
	if (!is_growing || work->hooks->allowance(work) > 0)
		return true;
	pause_agent(request->relay);
	return false;
}

static bool check_allowance(struct relay *relay, struct http_exchange *exchange, gint64 prompt)
{
	struct worker_context *work = relay->setup.work;

	if (work->hooks->allowance(work) > prompt)
		return true;
	pause_agent(relay);
	forward_refusal(exchange, STATUS_AT_TOKEN_CAP, "the plan may spend no more tokens for now");
	return false;
}

/* Images make a request far longer than its tokens, but no request holds more than a context. */
static gint64 estimate_prompt(struct span body, const struct endpoint *endpoint)
{
	return MIN((gint64)body.len / BYTES_PER_TOKEN, endpoint->limits.hard_context);
}

static struct agent_lane *wait_for_lane(struct relay *relay, struct http_exchange *exchange,
					const struct endpoint *endpoint, gint64 prompt)
{
	struct worker_context *work = relay->setup.work;

	pthread_mutex_lock(&relay->mutex);
	if (relay->queued_requests++ == 0)
		relay->queued_since = clock_ticks();
	pthread_mutex_unlock(&relay->mutex);

	struct agent_lane *lane =
		work->hooks->take_agent_lane(work, endpoint, prompt, &exchange->abandoned);

	pthread_mutex_lock(&relay->mutex);
	if (--relay->queued_requests == 0)
		relay->queued_ms += clock_ticks() - relay->queued_since;
	pthread_mutex_unlock(&relay->mutex);
	return lane;
}

static void serve_metered(struct relay *relay, struct http_exchange *exchange,
			  const struct checked_request *checked)
{
	struct worker_context *work = relay->setup.work;
	const struct endpoint *endpoint =
		work->hooks->endpoint_at(work, checked->provider->url, checked->model);
	const gint64 prompt = estimate_prompt(checked_request_body(checked, exchange), endpoint);
	struct metered_request request = { .sink = { on_reply }, .relay = relay };
	struct agent_lane *lane = wait_for_lane(relay, exchange, endpoint, prompt);
	gint64 pause = 0;

	if (!lane)
		return;
	if (text_is(endpoint->model, checked->model))
		request.priced = endpoint;
	usage_reader_init(&request.reader, checked->format, prompt);
	if (check_allowance(relay, exchange, prompt))
		pause = send_upstream(relay, exchange, checked, &request.sink);
	work->hooks->give_agent_lane(work, lane, pause);
	if (request.has_reply) {
		usage_reader_end(&request.reader);
		const struct usage total = usage_so_far(&request);
		meter_count_ended(relay->setup.meter, &request.counted, &total);
	}
	usage_reader_clear(&request.reader);
}

/* Agents ask for pages that tell only whether the server is up, and try WebSockets first. */
static bool is_worth_logging(const struct http_exchange *exchange,
			     const struct checked_request *checked)
{
	if (checked->provider && checked->provider->account_path)
		return false;
	return !text_is(exchange->method, "HEAD") && !text_is(exchange->method, "GET");
}

static void note_removals(struct relay *relay, const struct checked_request *checked)
{
	for (guint i = 0; checked->removed && i < checked->removed->len; i++) {
		g_autofree char *notice =
			g_strdup_printf("its provider is not sent %s, which could reach the "
					"network; " RELAY_OPENED_BY,
					(const char *)checked->removed->pdata[i]);
		add_notice(relay, notice);
	}
}

/* Returns the bytes that it has added to `body_bytes`. */
static size_t check(struct relay *relay, const struct http_exchange *exchange,
		    struct checked_request *checked)
{
	const bool is_packed = g_hash_table_contains(exchange->headers, "content-encoding");

	if (is_packed)
		pthread_mutex_lock(&relay->unpacking);
	relay_check(relay->setup.providers, relay->setup.rules, exchange, checked);
	if (is_packed)
		pthread_mutex_unlock(&relay->unpacking);

	const size_t bytes = checked->body ? g_bytes_get_size(checked->body) : 0;
	if (atomic_fetch_add(&relay->body_bytes, bytes) + bytes > HTTP_SERVER_MAX_BODIES) {
		g_clear_pointer(&checked->body, g_bytes_unref);
		checked->refusal = 503;
		text_take(&checked->reason, g_strdup("too many large requests are open"));
	}
	return bytes;
}

static void serve(struct http_handler *handler, struct http_exchange *exchange)
{
	struct relay *relay = (struct relay *)handler;
	g_auto(CheckedRequest) checked;
	const size_t body_bytes = check(relay, exchange, &checked);

	note_removals(relay, &checked);
	relay->open_requests++;
	if (checked.format && !atomic_exchange(&relay->has_been_used, true))
		event_raise(&relay->news);
	if (checked.refusal)
		forward_refusal(exchange, checked.refusal, checked.reason);
	else if (checked.format)
		serve_metered(relay, exchange, &checked);
	else
		send_upstream(relay, exchange, &checked, NULL);
	if (checked.refusal && is_worth_logging(exchange, &checked)) {
		g_autofree char *notice =
			g_strconcat("a request was refused: ", checked.reason, NULL);
		add_notice(relay, notice);
	}
	relay->body_bytes -= body_bytes;
	relay->open_requests--;
	event_raise(&relay->news);
}

struct relay *relay_start(const struct relay_setup *setup, GError **err)
{
	struct relay *relay = g_new(struct relay, 1);

	*relay = (struct relay){
		.handler = { serve },
		.setup = *setup,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.unpacking = PTHREAD_MUTEX_INITIALIZER,
		.idle_clients = g_ptr_array_new_with_free_func((GDestroyNotify)http_free),
		.notices = g_ptr_array_new_with_free_func(g_free),
	};
	event_init(&relay->news);
	relay->server = http_server_start(&relay->handler, err);
	if (relay->server)
		return relay;
	relay_stop(relay);
	return NULL;
}

void relay_stop(struct relay *relay)
{
	if (!relay)
		return;
	http_server_stop(relay->server);
	hide_failure(relay);
	relay_log_news(relay);
	g_ptr_array_unref(relay->idle_clients);
	g_ptr_array_unref(relay->notices);
	event_clear(&relay->news);
	g_free(relay);
}

int relay_port(const struct relay *relay)
{
	return http_server_port(relay->server);
}

const struct event *relay_news(const struct relay *relay)
{
	return relay ? &relay->news : NULL;
}

/* The text lasts as long as the relay. */
static const char *next_notice(struct relay *relay)
{
	const char *notice = NULL;

	pthread_mutex_lock(&relay->mutex);
	if (relay->logged < relay->notices->len)
		notice = relay->notices->pdata[relay->logged++];
	pthread_mutex_unlock(&relay->mutex);
	return notice;
}

void relay_log_news(struct relay *relay)
{
	if (!relay)
		return;
	event_lower(&relay->news);
	for (const char *notice; (notice = next_notice(relay));)
		log_print(relay->setup.work->log, LOG_NOTICE, "%s", notice);
}

bool relay_is_at_token_cap(const struct relay *relay)
{
	return relay && relay->at_token_cap;
}

bool relay_has_been_used(const struct relay *relay)
{
	return relay && relay->has_been_used;
}

bool relay_has_open_requests(const struct relay *relay)
{
	return relay && relay->open_requests > 0;
}

gint64 relay_time_in_queue(struct relay *relay)
{
	if (!relay)
		return 0;
	pthread_mutex_lock(&relay->mutex);
	gint64 ms = relay->queued_ms;
	if (relay->queued_requests > 0)
		ms += clock_ticks() - relay->queued_since;
	pthread_mutex_unlock(&relay->mutex);
	return ms;
}
