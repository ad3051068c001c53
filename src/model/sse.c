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

	sse->searched = end ? (size_t)(end - text) + 1 : sse->pending->len;
	if (!end)
		return false;
	const char *start = text + sse->at;
	if (!sse->begun)
		start = scan_of((struct span){ start, (size_t)(end - start) }).at;
	*line = (struct span){ start, (size_t)(end - start) - (end > start && end[-1] == '\r') };
	sse->at = sse->searched;
	sse->begun = true;
	return true;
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
		if (line.len < 5 || memcmp(line.start, "data:", 5) != 0)
			continue;
		const size_t skip = line.len > 5 && line.start[5] == ' ' ? 6 : 5;
		g_string_append_c(g_string_append_len(sse->data, line.start + skip,
						      (gssize)(line.len - skip)),
				  '\n');
	}
	return NULL;
}
