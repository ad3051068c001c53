/*
 * The server that stands between one process of an agent and its providers. It runs outside the
 * sandbox, on threads of its own. It checks each request (check.h), waits for a lane, sends the
 * request with the real key (forward.h), and counts what it costs.
 */
#pragma once

#include "worker/agent/relay/check.h"
#include "worker/agent/relay/meter.h"

struct relay_setup {
	struct worker_context *work;
	const struct providers *providers;
	struct meter *meter;
	struct relay_rules rules;
};

struct relay;

/* What `setup` points to must outlive the relay. */
struct relay *relay_start(const struct relay_setup *setup, GError **err);
/* Breaks off the open requests. Their cost is counted when this returns. */
void relay_stop(struct relay *relay);
int relay_port(const struct relay *relay);

/* These take NULL for an agent that has no relay. */

/* Raised when the first request for tokens comes, and when any has been dealt with. */
const struct event *relay_news(const struct relay *relay);
/* On the attempt's thread: logs what went wrong since the last call, and lowers that event. */
void relay_log_news(struct relay *relay);
/* Whether a request was refused or broken off because the plan may spend no more. */
bool relay_is_at_token_cap(const struct relay *relay);
/* Whether the agent has sent a request for tokens yet. */
bool relay_has_been_used(const struct relay *relay);
bool relay_has_open_requests(const struct relay *relay);
/* The milliseconds during which a request has waited for a lane. */
gint64 relay_time_in_queue(struct relay *relay);
