#include "model/exchange.h"

#include "base/text.h"
#include "plan/admit.h"

static struct exchange *exchange_at(const GArray *exchanges, guint place)
{
	return &g_array_index(exchanges, struct exchange, place);
}

static void exchange_clear(void *data)
{
	struct exchange *exchange = data;

	g_free(exchange->path);
}

/* These are the tools of worker/builtin. A call that failed shows nothing of its file. */
static enum exchange_kind kind_of(const struct message_call *call, const struct message *result)
{
	if (g_str_has_prefix(text_or(result->text, ""), "error:"))
		return EXCHANGE_OTHER;
	if (text_is(call->name, "read_file"))
		return EXCHANGE_READ;
	if (text_is(call->name, "write_file"))
		return EXCHANGE_WRITE;
	if (text_is(call->name, "edit_file"))
		return EXCHANGE_EDIT;
	return EXCHANGE_OTHER;
}

/* "a.c" and "./a.c" give the same. */
static char *path_of(const struct message_call *call)
{
	g_autoptr(cJSON) arguments = json_parse(span_of(call->arguments), NULL);

	return g_canonicalize_filename(text_or(json_string(arguments, "path"), "."), "/");
}

static void add_turn(GArray *exchanges, const struct sent_history *history, guint turn)
{
	const struct message *original = sent_original(history, turn);
	g_autoptr(Message) sent = sent_message(history, turn);

	for (guint i = 0; sent && i < sent->calls->len && turn + 1 + i < history->forms->len; i++) {
		const struct message_call *sent_call = sent->calls->pdata[i];
		struct exchange exchange = { .turn = turn,
					     .result = turn + 1 + i,
					     .call = original->calls->pdata[i],
					     .need = NEED_ORDINARY };
		g_autoptr(Message) result = sent_message(history, exchange.result);
		if (!result || result->role != MESSAGE_TOOL)
			return;
		exchange.tokens = tokens_estimate(sent_call->arguments) +
				  tokens_estimate(text_or(result->text, ""));
		exchange.kind = kind_of(exchange.call, result);
		if (exchange.kind != EXCHANGE_OTHER)
			exchange.path = path_of(exchange.call);
		g_array_append_val(exchanges, exchange);
	}
}

static bool replaces(const struct exchange *later, const struct exchange *earlier)
{
	if (later->kind == EXCHANGE_WRITE && text_is(later->path, earlier->path))
		return true;
	return text_is(later->call->name, earlier->call->name) &&
	       text_is(later->call->arguments, earlier->call->arguments);
}

static bool is_stale(const GArray *exchanges, guint place)
{
	for (guint later = place + 1; later < exchanges->len; later++)
		if (replaces(exchange_at(exchanges, later), exchange_at(exchanges, place)))
			return true;
	return false;
}

/* Marks what shows that file, the newest first, while the sum of all marked stays in `limit`. */
static void mark_in_use(GArray *exchanges, const struct sent_history *history, const char *path,
			gint64 limit, gint64 *sum)
{
	for (guint place = exchanges->len; place > 0; place--) {
		struct exchange *exchange = exchange_at(exchanges, place - 1);
		const bool is_shown =
			sent_form_at(history, exchange->result)->extent < SENT_OMITTED;
		if (exchange->need != NEED_ORDINARY || !is_shown || !text_is(exchange->path, path))
			continue;
		if (*sum + exchange->tokens > limit)
			continue;
		exchange->need = NEED_IN_USE;
		*sum += exchange->tokens;
	}
}

/* The file that was changed last, or else the one that was read last before the last turn. */
static const char *main_path(const GArray *exchanges)
{
	const char *read_last = NULL;

	for (guint place = exchanges->len; place > 0; place--) {
		const struct exchange *exchange = exchange_at(exchanges, place - 1);
		if (exchange->kind == EXCHANGE_WRITE || exchange->kind == EXCHANGE_EDIT)
			return exchange->path;
		if (!read_last && exchange->need != NEED_UNSEEN)
			read_last = exchange->path;
	}
	return read_last;
}

static void mark_files_in_use(GArray *exchanges, const struct sent_history *history, gint64 room)
{
	const char *path = main_path(exchanges);
	gint64 sum = 0;

	if (path)
		mark_in_use(exchanges, history, path, room / 2, &sum);
	for (guint place = exchanges->len; place > 0; place--) {
		path = exchange_at(exchanges, place - 1)->path;
		if (path)
			mark_in_use(exchanges, history, path, room / 6, &sum);
	}
}

/* Among those that are needed alike, the large and the old come first. */
static int compare_needs(const void *first, const void *second, void *data)
{
	const struct exchange *a = first, *b = second;
	const struct sent_history *history = data;
	const gint64 weight_a = a->tokens * (history->messages->len - a->turn);
	const gint64 weight_b = b->tokens * (history->messages->len - b->turn);

	if (a->need != b->need)
		return (int)a->need - (int)b->need;
	return (weight_a < weight_b) - (weight_a > weight_b);
}

GArray *exchanges_rank(const struct sent_history *history, gint64 room)
{
	GArray *exchanges = g_array_new(FALSE, FALSE, sizeof(struct exchange));
	guint last_turn = 0;

	g_array_set_clear_func(exchanges, exchange_clear);
	for (guint i = 0; i < history->messages->len; i++) {
		if (sent_original(history, i)->role == MESSAGE_ASSISTANT) {
			add_turn(exchanges, history, i);
			last_turn = i;
		}
	}
	for (guint place = 0; place < exchanges->len; place++) {
		struct exchange *exchange = exchange_at(exchanges, place);
		if (exchange->turn == last_turn)
			exchange->need = NEED_UNSEEN;
		else if (is_stale(exchanges, place))
			exchange->need = NEED_STALE;
	}
	mark_files_in_use(exchanges, history, room);
	g_array_sort_with_data(exchanges, compare_needs, (void *)history);
	return exchanges;
}
