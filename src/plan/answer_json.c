#include "plan/answer_json.h"

#include "plan/thinking.h"

/* The JSON value that starts at `start`. Its own `start` is NULL if it is not well formed. */
static struct span value_at(const char *start, const char *end)
{
	struct scan scan = scan_of((struct span){ start, (size_t)(end - start) });

	return scan_value(&scan);
}

/* Where a search goes on after it has tried to read `value` at `start`. */
static const char *after_value(const char *start, struct span value)
{
	return value.start ? span_end(value) : start + 1;
}

static const char *last_tagged(const char *text, const char *end, const char *open,
			       const char *close)
{
	const char *found = NULL;

	/* The search goes forward, so it passes over a tag that a block quotes in a string. */
	while ((text = strstr(text, open))) {
		text += strlen(open);
		const char *content = text + strspn(text, " \t\r\n`jsonJSON");
		const char *next_tag = strchr(text, '<');
		if (*content == '{' || *content == '[') {
			found = content;
			text = after_value(content, value_at(content, end));
		} else if (next_tag && g_str_has_prefix(next_tag, close)) {
			found = content;
		}
	}
	return found;
}

static const char *last_bare(const char *text, const char *end, const char *key)
{
	const char *found = NULL;

	for (const char *brace; (brace = strchr(text, '{'));) {
		const struct span object = value_at(brace, end);
		if (span_get(object, key).start)
			found = brace;
		text = after_value(brace, object);
	}
	return found;
}

cJSON *answer_json(const char *answer, const char *tag, const char *key, GError **err)
{
	g_autofree char *open = g_strdup_printf("<%s>", tag);
	g_autofree char *close = g_strdup_printf("</%s>", tag);
	g_autofree char *text = thinking_removed(answer);
	const char *end = text + strlen(text);
	const char *start = last_tagged(text, end, open, close);

	if (!start)
		start = last_bare(text, end, key);
	if (!start)
		return fail_null(err, ERR_FAILED, "there is no %s block of JSON with \"%s\"", open,
				 key);

	const struct span value = value_at(start, end);
	/* A block that is not well formed is parsed too, so that the error says where it breaks. */
	if (!value.start)
		return json_parse_bounded(span_of(start), err);
	return json_parse_bounded(value, err);
}
