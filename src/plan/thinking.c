#include "plan/thinking.h"

#include "base/json_scan.h"
#include "base/text.h"

static const char *const opening_tags[] = { "<think>",	   "<thinking>",   "<thought>",
					    "<reasoning>", "<seed:think>", "[think]",
					    NULL };
static const char *const closing_tags[] = {
	"</think>", "</thinking>", "</thought>", "</reasoning>", "</seed:think>", "[/think]", NULL
};

/* The length of the tag that starts at `at`, or 0. */
static size_t tag_length(const char *at, const char *const *tags)
{
	if (*at != '<' && *at != '[')
		return 0;
	for (; *tags; tags++)
		if (g_ascii_strncasecmp(at, *tags, strlen(*tags)) == 0)
			return strlen(*tags);
	return 0;
}

/* The length of the JSON object that starts at `at`, or else of one byte. */
static size_t text_length(const char *at, const char *end)
{
	if (*at != '{')
		return 1;
	struct scan scan = scan_of((struct span){ at, (size_t)(end - at) });
	const struct span object = scan_value(&scan);

	return object.start ? object.len : 1;
}

static bool is_quoted(const char *answer, const char *tag, size_t length)
{
	return tag > answer && strchr("`'\"", tag[-1]) && tag[length] == tag[-1];
}

char *thinking_removed(const char *answer)
{
	const char *end = answer + strlen(answer);
	GString *kept = g_string_new(NULL);
	bool thinking = false;

	for (const char *at = answer; at < end;) {
		const size_t opening = tag_length(at, opening_tags);
		const size_t closing = tag_length(at, closing_tags);

		if (opening && !is_quoted(answer, at, opening)) {
			thinking = true;
			at += opening;
		} else if (closing && !is_quoted(answer, at, closing)) {
			if (!thinking)
				g_string_truncate(kept, 0);
			thinking = false;
			at += closing;
		} else {
			const size_t length = text_length(at, end);
			if (!thinking)
				g_string_append_len(kept, at, (gssize)length);
			at += length;
		}
	}
	return g_string_free(kept, FALSE);
}
