#include "board/merge/joined_rows.h"

/* Returns how often the row has the member, and leaves in `value` that of the part, or the last. */
static guint find_member(struct span row, struct span name, guint part, struct span *value)
{
	struct scan scan = scan_of(row);
	g_autofree char *copy = NULL;
	struct span key;
	guint count = 0;

	for (scan_enter(&scan, '{'); scan_named_member(&scan, &key, &copy);) {
		const struct span found = scan_value(&scan);
		if (span_same(key, name) && count++ <= part)
			*value = found;
	}
	return count;
}

guint joined_row_count(struct span row)
{
	struct span title;

	return find_member(row, span_of("title"), 0, &title);
}

GString *joined_row_part(struct span row, guint part, const char *indent)
{
	const char *closing = span_end(row) - 1;
	GString *own = g_string_new("{");
	struct scan scan = scan_of(row);
	struct span key, value = { 0 };

	while (g_ascii_isspace(closing[-1]))
		closing--;
	g_string_append_len(own, closing, span_end(row) - closing);
	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		g_autofree char *name = json_key_text(key);
		find_member(row, span_of(name), part, &value);
		span_set(own, name, value, indent);
	}
	return own;
}
