/* The tools write_file and edit_file. */
#include "base/file.h"
#include "base/text.h"
#include "base/text_search.h"
#include "model/omission.h"
#include "worker/builtin/files/access.h"
#include "worker/builtin/files/line_numbers.h"
#include "worker/builtin/files/lines.h"
#include "worker/builtin/files/nearest.h"
#include "worker/builtin/files/page.h"
#include "worker/builtin/files/text_edit.h"
#include "worker/unmask.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd" /* a command's output has it for a raw byte */
#define EXCERPT_BYTES 2000
#define LINES_AROUND 2

static bool holds(struct span text, const char *part)
{
	return memmem(text.start, text.len, part, strlen(part)) != NULL;
}

/* Turns what read_file shows for raw bytes and secrets back into them. */
static GString *take_argument(const struct tool_use *use, const char *name, struct span file,
			      GError **err)
{
	g_autoptr(GString) text = g_string_new(json_string(use->args, name));

	if (!unmask_text(use->work, file, text, err))
		return NULL;
	if (raw_bytes_count(file))
		raw_bytes_restore(text);
	return g_steal_pointer(&text);
}

/* Takes copied line numbers out of text that is to be written, or fails where it cannot be sure. */
static bool remove_numbers(const struct tool_use *use, GString *text, struct span file,
			   GError **err)
{
	const enum numbering numbering = line_numbers_find(span_of_string(text), use->path, file);

	if (numbering == NUMBERS_SUSPECT)
		return fail(err, ERR_FAILED,
			    "the lines start with line numbers, so nothing was written. Send them "
			    "without; if the file is to hold such numbers, use run_command");
	if (numbering == NUMBERS_COPIED)
		line_numbers_remove(text, use->path, file);
	return true;
}

/* Stores the text, unless it holds something that we showed in the place of real text. */
static bool store(const struct tool_use *use, const struct file_text *before, struct span text,
		  GError **err)
{
	if (omission_count(text) > omission_count(before->text))
		return fail(err, ERR_FAILED,
			    "this holds a note that stands for text that was left out, so nothing "
			    "was written. Read the file again, and send the real text");
	if (holds(text, REPLACEMENT_CHARACTER) && !holds(before->text, REPLACEMENT_CHARACTER) &&
	    raw_bytes_count(before->text))
		return fail(err, ERR_FAILED,
			    "this would put U+FFFD in the place of bytes that are not UTF-8, so "
			    "nothing was written. Copy them as read_file shows them");
	return access_write(use, before, text, err);
}

static void tell_of_raw_bytes(const struct tool_use *use, struct span before, struct span after)
{
	const size_t had = raw_bytes_count(before), has = raw_bytes_count(after);

	if (has < had)
		g_string_append_printf(
			use->result,
			"\nThe file had %zu bytes that are not UTF-8 text, and now has "
			"%zu. Your text was stored as UTF-8; to write such a byte, "
			"give it as " RAW_BYTE_EXAMPLE ".",
			had, has);
}

bool file_tool_write(struct tool_use *use, GError **err)
{
	g_auto(FileText) before = { 0 };

	if (!access_check_scope(use, err))
		return false;
	autofd int root = access_open_root(use, err);
	if (root < 0)
		return false;
	if (!access_read(use, root, use->path, &before, NULL))
		before.text = span_of("");

	g_autoptr(GString) content = take_argument(use, "content", before.text, err);
	if (!content || !remove_numbers(use, content, before.text, err))
		return false;
	lines_restore_endings(content, before.text, lines_usual_ending(before.text));
	if (!store(use, &before, span_of_string(content), err))
		return false;
	g_autofree char *shown = access_shown_path(use, use->path);
	g_string_printf(use->result, "wrote %s (%zu bytes)", shown, content->len);
	tell_of_raw_bytes(use, before.text, span_of_string(content));
	return true;
}

/* Appends some lines of a masked text, and a few around them. */
static void append_excerpt(GString *out, struct span text, gint64 first, gint64 count)
{
	const gint64 start = MAX(first - LINES_AROUND, 1);
	const struct page_range range = { .first_line = start,
					  .most_lines = first + count + LINES_AROUND - start,
					  .limit = EXCERPT_BYTES };

	page_append(out, text, &range);
}

static bool fail_with_nearest(const struct tool_use *use, struct file_text *file, struct span old,
			      GError **err)
{
	g_autoptr(GString) excerpt = g_string_new(NULL);

	access_mask(use, file);
	const gint64 line = nearest_line(file->text, old);
	if (!line)
		return fail(err, ERR_FAILED,
			    "`old` is not in %s, nor is anything like it; read the file again",
			    use->path);
	append_excerpt(excerpt, file->text, line, page_count_lines(old));
	return fail(err, ERR_FAILED, "`old` is not in %s. The nearest text is:\n%s", use->path,
		    g_strchomp(excerpt->str));
}

/* The model did not see the indentation rightly, so it is shown what was made of its text. */
static void show_reindented(const struct tool_use *use, const GString *changed, int line,
			    const GString *replacement)
{
	g_auto(FileText) after = { .storage = g_bytes_new(changed->str, changed->len) };

	after.text = span_of_bytes(after.storage);
	access_mask(use, &after);
	g_string_append(use->result,
			", where the white space differed from `old`. It now reads:\n");
	append_excerpt(use->result, after.text, line,
		       page_count_lines(span_of_string(replacement)));
}

static bool apply_edit(struct tool_use *use, struct file_text *file, struct span old,
		       struct span new, GError **err)
{
	g_auto(TextEdit) edit = { 0 };

	text_edit_find(&edit, file->text, old, new);
	if (edit.match == MATCH_NONE)
		return fail_with_nearest(use, file, old, err);

	const int line = (int)span_line_number(file->text, edit.place.start);
	if (edit.match == MATCH_SEVERAL)
		return fail(err, ERR_FAILED,
			    "`old` is in %s more than once, first at lines %d and %d; include more "
			    "of the text around it",
			    use->path, line, (int)span_line_number(file->text, edit.other_place));
	g_autoptr(GString) changed = text_edit_apply(&edit, file->text);
	if (!store(use, file, span_of_string(changed), err))
		return false;
	g_autofree char *shown = access_shown_path(use, use->path);
	g_string_printf(use->result, "edited %s at line %d", shown, line);
	if (edit.match == MATCH_LOOSE)
		show_reindented(use, changed, line, edit.replacement);
	tell_of_raw_bytes(use, file->text, span_of_string(changed));
	return true;
}

bool file_tool_edit(struct tool_use *use, GError **err)
{
	g_auto(FileText) file = { 0 };

	if (!access_check_scope(use, err))
		return false;
	autofd int root = access_open_root(use, err);
	if (root < 0 || !access_read(use, root, use->path, &file, err))
		return false;
	if (file_text_is_binary(&file))
		return fail(err, ERR_FAILED, "%s is a binary file", use->path);

	g_autoptr(GString) old = take_argument(use, "old", file.text, err);
	if (!old)
		return false;
	g_autoptr(GString) new = take_argument(use, "new", file.text, err);
	if (!new)
		return false;
	if (old->len == 0)
		return fail(
			err, ERR_FAILED,
			"`old` is empty; to insert, give a line beside the place in both texts");

	const bool is_numbered =
		line_numbers_find(span_of_string(old), use->path, file.text) != NUMBERS_NONE;
	if (is_numbered && !memmem(file.text.start, file.text.len, old->str, old->len)) {
		line_numbers_remove(old, use->path, file.text);
		line_numbers_remove(new, use->path, file.text);
	} else if (!remove_numbers(use, new, file.text, err)) {
		return false;
	}
	return apply_edit(use, &file, span_of_string(old), span_of_string(new), err);
}
