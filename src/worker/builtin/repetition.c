#include "worker/builtin/repetition.h"

/* One turn that is repeated at once is a loop sooner than a cycle of several is. */
#define SAME_TO_WARN 2
#define SAME_TO_END 4
#define STALE_TO_WARN 4
#define STALE_TO_END 8

/* What differs between two equal runs of a command: how long it took, and where its output is. */
#define NOISE "\\b[0-9]+\\.[0-9]+ ?(s|secs?|seconds)\\b|\\b[0-9.]+ ?ms\\b|output/[0-9]+\\.log"

void repetition_clear(struct repetition *repetition)
{
	g_clear_pointer(&repetition->last_seen, g_hash_table_unref);
	*repetition = (struct repetition){ 0 };
}

static char *digest_of(const struct message_call *call, const char *result)
{
	g_autoptr(GRegex) noise = g_regex_new(NOISE, G_REGEX_RAW, 0, NULL);
	g_autofree char *steady = g_regex_replace_literal(noise, result, -1, 0, "", 0, NULL);
	g_autoptr(cJSON) arguments = json_parse_bounded(span_of(call->arguments), NULL);
	g_autoptr(GString) all = g_string_new(call->name);

	if (arguments)
		json_append(all, arguments);
	else
		json_append_string(all, call->arguments);
	json_append_string(all, steady ? steady : result);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA1, all->str, (gssize)all->len);
}

void repetition_add(struct repetition *repetition, const struct message_call *call,
		    const char *result)
{
	const int turn = repetition->turn + 1;
	char *digest = digest_of(call, result);

	if (!repetition->last_seen)
		repetition->last_seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	const int seen = GPOINTER_TO_INT(g_hash_table_lookup(repetition->last_seen, digest));
	if (!seen || turn - seen > REPETITION_MEMORY)
		repetition->turn_has_news = true;
	if (!seen || turn - seen > 1)
		repetition->turn_differs_from_last = true;
	g_hash_table_insert(repetition->last_seen, digest, GINT_TO_POINTER(turn));
}

enum repetition_verdict repetition_end_turn(struct repetition *repetition)
{
	repetition->turn++;
	repetition->turns_without_news++;
	repetition->turns_like_last++;
	if (repetition->turn_has_news)
		repetition->turns_without_news = 0;
	if (repetition->turn_differs_from_last)
		repetition->turns_like_last = 0;
	repetition->turn_has_news = repetition->turn_differs_from_last = false;

	if (repetition->turns_like_last >= SAME_TO_END ||
	    repetition->turns_without_news >= STALE_TO_END)
		return REPETITION_END;
	if (repetition->turns_like_last >= SAME_TO_WARN ||
	    repetition->turns_without_news >= STALE_TO_WARN)
		return REPETITION_WARN;
	return REPETITION_NONE;
}
