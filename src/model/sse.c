#include "model/sse.h"

void sse_init(struct sse *sse)
{
	*sse = (struct sse){ .pending = g_string_new(NULL), .data = g_string_new(NULL) };
}

void sse_clear(struct sse *sse)
{
	g_string_free(sse->pending, TRUE);
	g_string_free(sse->data, TRUE);
}

bool sse_feed(struct sse *sse, struct span bytes)
{
	g_string_erase(sse->pending, 0, (gssize)sse->at);
	sse->searched -= sse->at;
	sse->at = 0;
	g_string_append_len(sse->pending, bytes.start, (gssize)bytes.len);
	return sse->pending->len + sse->data->len <= SSE_MAX_EVENT;
}

static bool next_line(struct sse *sse, struct span *line)
{
	const char *text = sse->pending->str;
	const char *end = memchr(text + sse->searched, '\n', sse->pending->len - sse->searched);

	if (!end) {
		sse->searched = sse->pending->len;
		return false;
	}
	sse->searched = (size_t)(end - text) + 1;

	const char *start = text + sse->at;
	/* A scan starts after the byte order mark, which the first line may have. */
	if (!sse->begun)
		start = scan_of((struct span){ start, (size_t)(end - start) }).at;
	if (end > start && end[-1] == '\r')
		end--;
	*line = (struct span){ start, (size_t)(end - start) };
	sse->at = sse->searched;
	sse->begun = true;
	return true;
}

/* Comments and other fields are ignored. */
static void take_line(struct sse *sse, struct span line)
{
	size_t skip = strlen("data:");

	if (line.len < skip || memcmp(line.start, "data:", skip) != 0)
		return;
	if (line.len > skip && line.start[skip] == ' ')
		skip++;
	g_string_append_len(sse->data, line.start + skip, (gssize)(line.len - skip));
	g_string_append_c(sse->data, '\n');
}

const char *sse_next(struct sse *sse)
{
	struct span line;

	if (sse->delivered)
		g_string_truncate(sse->data, 0);
	sse->delivered = false;
	while (next_line(sse, &line)) {
		if (!line.len && sse->data->len) {
			sse->delivered = true;
			return g_string_truncate(sse->data, sse->data->len - 1)->str;
		}
		take_line(sse, line);
	}
	return NULL;
}
