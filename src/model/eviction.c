#include "model/eviction.h"

#include "base/text.h"
#include "model/exchange.h"
#include "model/request.h"

#define UNCUT_RESULT_BYTES 400 /* a result of this size or less is never halved */

struct eviction {
	struct sent_history *history;
	const struct endpoint *endpoint;
	GArray *exchanges; /* the least needed first */
	gint64 tokens;	   /* of all that is sent */
};

static const struct exchange *exchange_at(const struct eviction *eviction, guint place)
{
	return &g_array_index(eviction->exchanges, struct exchange, place);
}

/* The place after a model's message and its results. */
static guint end_of_turn(const struct sent_history *history, guint turn)
{
	guint end = turn + 1;

	while (end < history->messages->len && sent_original(history, end)->role == MESSAGE_TOOL)
		end++;
	return end;
}

static gint64 tokens_between(const struct eviction *eviction, guint start, guint end)
{
	g_autoptr(GPtrArray) messages = message_list_new();

	for (guint i = start; i < end; i++) {
		struct message *message = sent_message(eviction->history, i);
		if (message)
			g_ptr_array_add(messages, message);
	}
	return model_message_tokens(eviction->endpoint, messages);
}

static gint64 tokens_of_turn(const struct eviction *eviction, guint turn)
{
	return tokens_between(eviction, turn, end_of_turn(eviction->history, turn));
}

/* Between two of these, `tokens` follows each change by counting only the turn that changed. */
static void count_all(struct eviction *eviction)
{
	eviction->tokens = tokens_between(eviction, 0, eviction->history->messages->len);
}

static void shorten(struct eviction *eviction, const struct exchange *exchange,
		    enum sent_extent extent, size_t kept_bytes)
{
	struct sent_form *form = sent_form_at(eviction->history, exchange->result);

	if (form->extent >= SENT_OMITTED)
		return;
	eviction->tokens -= tokens_of_turn(eviction, exchange->turn);
	form->extent = extent;
	form->kept_bytes = kept_bytes;
	eviction->tokens += tokens_of_turn(eviction, exchange->turn);
}

static void omit_exchanges(struct eviction *eviction, enum exchange_need need, gint64 target)
{
	for (guint i = 0; i < eviction->exchanges->len && eviction->tokens > target; i++)
		if (exchange_at(eviction, i)->need == need)
			shorten(eviction, exchange_at(eviction, i), SENT_OMITTED, 0);
	count_all(eviction);
}

static bool turn_is_needed(const struct eviction *eviction, guint turn, enum exchange_need need)
{
	for (guint i = 0; i < eviction->exchanges->len; i++)
		if (exchange_at(eviction, i)->turn == turn &&
		    exchange_at(eviction, i)->need >= need)
			return true;
	return false;
}

static guint last_turn(const struct sent_history *history)
{
	for (guint end = history->messages->len; end > 0; end--)
		if (sent_original(history, end - 1)->role == MESSAGE_ASSISTANT)
			return end - 1;
	return 0;
}

/* Whether a turn starts here that holds nothing of the need `kept` or above. */
static bool can_drop(const struct eviction *eviction, guint turn, enum exchange_need kept)
{
	return sent_original(eviction->history, turn)->role == MESSAGE_ASSISTANT &&
	       sent_form_at(eviction->history, turn)->extent != SENT_NOT &&
	       !turn_is_needed(eviction, turn, kept);
}

/* The oldest go first. */
static void drop_turns(struct eviction *eviction, enum exchange_need kept, gint64 target)
{
	const guint last = last_turn(eviction->history);

	for (guint turn = 0; turn < last && eviction->tokens > target; turn++) {
		if (!can_drop(eviction, turn, kept))
			continue;
		eviction->tokens -= tokens_of_turn(eviction, turn);
		for (guint i = turn; i < end_of_turn(eviction->history, turn); i++)
			sent_form_at(eviction->history, i)->extent = SENT_NOT;
	}
	count_all(eviction);
}

/* The tokens of the earlier turns that show no file in use. */
static gint64 tokens_of_old_turns(const struct eviction *eviction)
{
	const guint last = last_turn(eviction->history);
	gint64 tokens = 0;

	for (guint turn = 0; turn < last; turn++)
		if (can_drop(eviction, turn, NEED_IN_USE))
			tokens += tokens_of_turn(eviction, turn);
	return tokens;
}

/* A third of the room, or where what stays is about that large, a little more than that. */
static gint64 choose_target(const struct eviction *eviction, gint64 room)
{
	const gint64 staying = eviction->tokens - tokens_of_old_turns(eviction);

	return MIN(room, MAX(room / 3, staying + (room - staying) / 6));
}

static size_t sent_result_bytes(const struct eviction *eviction, const struct exchange *exchange)
{
	const struct sent_form *form = sent_form_at(eviction->history, exchange->result);

	if (form->extent == SENT_CUT)
		return form->kept_bytes;
	return strlen(text_or(sent_original(eviction->history, exchange->result)->text, ""));
}

/* Takes away from the largest call or result of the last turn. Returns false if all are small. */
static bool shorten_last_turn(struct eviction *eviction)
{
	const struct exchange *largest = NULL;
	size_t largest_bytes = UNCUT_RESULT_BYTES;

	for (guint i = 0; i < eviction->exchanges->len; i++) {
		const struct exchange *exchange = exchange_at(eviction, i);
		if (sent_form_at(eviction->history, exchange->result)->extent >= SENT_OMITTED)
			continue;
		const size_t bytes = MAX(sent_result_bytes(eviction, exchange),
					 strlen(exchange->call->arguments));
		if (bytes > largest_bytes) {
			largest = exchange;
			largest_bytes = bytes;
		}
	}
	if (!largest)
		return false;
	if (sent_result_bytes(eviction, largest) == largest_bytes)
		shorten(eviction, largest, SENT_CUT, largest_bytes / 2);
	else
		shorten(eviction, largest, SENT_OMITTED, 0);
	count_all(eviction);
	return true;
}

void eviction_make_room(struct sent_history *history, const struct endpoint *endpoint, gint64 room)
{
	g_autoptr(GArray) exchanges = exchanges_rank(history, room);
	struct eviction eviction = { history, endpoint, exchanges, 0 };

	count_all(&eviction);
	const gint64 target = choose_target(&eviction, room);
	omit_exchanges(&eviction, NEED_STALE, 0);
	omit_exchanges(&eviction, NEED_ORDINARY, target);
	/* Shortened turns remind the model of what it has tried, so they stay while they are few.
	 */
	if (tokens_of_old_turns(&eviction) > room / 4)
		drop_turns(&eviction, NEED_IN_USE, target);
	else
		drop_turns(&eviction, NEED_IN_USE, room);

	/* Messages that are still in use are left out only until the rest fits. */
	omit_exchanges(&eviction, NEED_IN_USE, room);
	drop_turns(&eviction, NEED_UNSEEN, room);
	while (eviction.tokens > room && shorten_last_turn(&eviction))
		continue;
}
