/* The tool read_file. */
#include "base/file.h"
#include "model/omission.h"
#include "worker/builtin/files/access.h"
#include "worker/builtin/files/page.h"

static gint64 positive_argument(const struct tool_use *use, const char *name, gint64 fallback)
{
	const gint64 value = json_int(use->args, name, 0);

	return value > 0 ? MIN(value, G_MAXINT) : fallback;
}

/* A page that is not the whole file ends in a note that no write may hold. */
static void append_position(GString *out, const struct page_range *range, const struct page *page,
			    gint64 lines)
{
	const int first = (int)range->first_line;
	const int last = (int)(range->first_line + page->shown_lines - 1);
	g_autofree char *advice = NULL;

	if (page->shown_lines == range->most_lines && !page->next_byte && page->bytes_behind) {
		g_autofree char *note = omission_range_note(first, last, (int)lines);
		g_string_append(out, note);
		return;
	}
	if (page->next_byte)
		advice = g_strdup_printf("line %d of %d goes on; give offset %d and column %zu for "
					 "more",
					 first, (int)lines, first, page->next_byte + 1);
	else if (page->bytes_behind)
		advice = g_strdup_printf("these are lines %d-%d of %d; give offset for more", first,
					 last, (int)lines);
	if (advice) {
		g_autofree char *note = omission_note(page->bytes_behind, advice);
		g_string_append(out, note);
	} else if (page->shown_lines == 0) {
		g_string_append_printf(out, "[the file has %d lines]", (int)lines);
	}
}

bool file_tool_read(struct tool_use *use, GError **err)
{
	const struct page_range range = {
		.first_line = positive_argument(use, "offset", 1),
		.most_lines = positive_argument(use, "limit", G_MAXINT),
		.skipped_bytes = (size_t)positive_argument(use, "column", 1) - 1,
		.limit = use->limit,
	};
	autofd int root = access_open_root(use, err);
	g_auto(FileText) file = { 0 };

	if (root < 0 || !access_read(use, root, use->path, &file, err))
		return false;
	if (file_text_is_binary(&file))
		return fail(err, ERR_FAILED, "%s is a binary file", use->path);
	access_mask(use, &file);

	const struct page page = page_append(use->result, file.text, &range);
	if (page.has_raw_bytes)
		g_string_append(use->result,
				"[Each form like " RAW_BYTE_EXAMPLE " is one byte that "
				"is not UTF-8 text. Copy it as it is to keep it.]\n");
	append_position(use->result, &range, &page, page_count_lines(file.text));
	use->summary = g_strdup_printf("%d line%s", (int)page.shown_lines,
				       page.shown_lines == 1 ? "" : "s");
	return true;
}
