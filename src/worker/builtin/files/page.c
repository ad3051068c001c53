#include "worker/builtin/files/page.h"

#include "base/text.h"
#include "worker/builtin/files/file_text.h"
#include "worker/builtin/files/line_numbers.h"
#include "worker/builtin/files/lines.h"

#define NUMBER_BYTES 8 /* about what its number adds to a line */

static size_t shown_size(struct span line)
{
	return NUMBER_BYTES + line.len + raw_bytes_count(line) * (strlen(RAW_BYTE_EXAMPLE) - 1);
}

static struct span part_that_fits(struct span line, size_t limit)
{
	struct span part = { line.start, text_prefix(line.start, line.len, limit) };

	while (shown_size(part) > limit + NUMBER_BYTES)
		part.len = text_prefix(part.start, part.len, part.len * 3 / 4);
	return part;
}

struct page page_append(GString *out, struct span text, const struct page_range *range)
{
	const size_t start = out->len;
	struct page page = { 0 };
	struct text_line line;

	for (gint64 number = 1; number < range->first_line && lines_next(&text, &line); number++)
		continue;
	while (page.shown_lines < range->most_lines && lines_next(&text, &line)) {
		struct span part = line.text;
		if (page.shown_lines == 0) {
			const size_t skipped =
				text_prefix(part.start, part.len, range->skipped_bytes);
			part = part_that_fits(
				(struct span){ part.start + skipped, part.len - skipped },
				range->limit);
		} else if (out->len - start + shown_size(part) > range->limit) {
			break;
		}
		line_numbers_append(out, range->first_line + page.shown_lines++, part);
		page.has_raw_bytes = page.has_raw_bytes || raw_bytes_count(part) > 0;
		page.bytes_behind = text.len + (size_t)(span_end(line.text) - span_end(part));
		if (span_end(part) < span_end(line.text)) {
			page.next_byte = (size_t)(span_end(part) - line.text.start);
			break;
		}
	}
	return page;
}

gint64 page_count_lines(struct span text)
{
	gint64 count = 0;

	for (struct text_line line; lines_next(&text, &line);)
		count++;
	return count;
}
