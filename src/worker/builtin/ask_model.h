/*
 * Gets the model's next answer in a conversation. It keeps each request within the job's limits,
 * waits for a lane, counts what is spent, and tries again where that can help.
 */
#pragma once

#include "model/conversation.h"
#include "model/request.h"
#include "worker/worker.h"

/* What lasts from one request of a worker to the next. It borrows its pointers. */
struct model_client {
	struct worker_context *work;
	struct conversation *conversation;
	struct http *http;
	const GPtrArray *tools;
	gint64 tool_tokens;
	double correction;    /* the server's count of tokens divided by our estimate */
	struct budget budget; /* of the last request */
	gint64 raised_cap;    /* wanted for answers since one was cut off; else 0 */
	gint64 busy_ms;	      /* the time that counts against the job's time limit */
	bool shows_wait;      /* the task's card says why it cannot go on */
};

void model_client_init(struct model_client *client, struct worker_context *work,
		       struct conversation *conversation, struct http *http,
		       const GPtrArray *tools);

/*
 * Returns false, with the reason in `answer`, if the model gave no answer. `reply` starts zeroed.
 * It is cut off only if neither the budget nor the model allows a longer one.
 */
bool ask_model(struct model_client *client, struct model_reply *reply, struct answer *answer);
