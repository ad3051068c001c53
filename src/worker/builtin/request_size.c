#include "worker/builtin/request_size.h"

/* What is left for the messages, by our count, beside an answer of `output` tokens. */
static gint64 room_beside(const struct model_client *client, gint64 output)
{
	const gint64 left = client->budget.total - client->budget.safety - output;

	return (gint64)((double)left / client->correction) - client->tool_tokens;
}

struct request_size request_size_of(struct model_client *client, enum answer_room answer_room)
{
	struct worker_context *work = client->work;
	const struct limits limits = work->hooks->limits(work, client->http);
	const struct budget budget = budget_of(work->spec, work->budget, &limits);
	gint64 wanted = MAX(client->raised_cap, budget.output);
	gint64 reserve = budget.output;

	client->budget = budget;
	if (limits.max_output)
		wanted = MIN(wanted, limits.max_output);
	if (answer_room == ANSWER_ROOM_WIDE)
		reserve = MAX(reserve, MIN(wanted, budget.total / 2));

	struct request_size size = { .room = room_beside(client, budget.output) };
	size.messages = conversation_fit(client->conversation, work->endpoint,
					 room_beside(client, reserve), &size.estimate);
	size.prompt = (gint64)((double)(size.estimate + client->tool_tokens) * client->correction);
	size.cap = MAX(budget.output, MIN(wanted, budget.total - budget.safety - size.prompt));
	return size;
}

void request_size_clear(struct request_size *size)
{
	g_clear_pointer(&size->messages, g_ptr_array_unref);
}
