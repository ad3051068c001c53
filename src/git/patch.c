#include "git/patch.h"

#include "base/text.h"
#include "base/text_search.h"

#define HEADING "diff --git "
#define RENAME_FROM "rename from "
#define RENAME_TO "rename to "
#define MAX_HEADING 65536
#define MAX_RANGES 80 /* bytes at the start of a hunk's heading */

struct patch *patch_new(GBytes *bytes)
{
	struct patch *patch = g_new0(struct patch, 1);

	patch->bytes = bytes;
	patch->rows = g_array_new(FALSE, FALSE, sizeof(struct patch_row));
	patch->files = g_array_new(FALSE, FALSE, sizeof(struct patch_file));
	return patch;
}

struct patch *patch_open(const char *path, GError **err)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, err);

	if (!file)
		return NULL;
	return patch_new(g_mapped_file_get_bytes(file));
}

void patch_free(struct patch *patch)
{
	if (!patch)
		return;
	g_bytes_unref(patch->bytes);
	g_array_unref(patch->rows);
	g_array_unref(patch->files);
	g_free(patch);
}

static struct span line_at(const struct patch *patch, gsize offset, gsize limit)
{
	gsize size;
	const char *start = (const char *)g_bytes_get_data(patch->bytes, &size) + offset;
	const gsize left = MIN(size - offset, limit);
	const char *end = memchr(start, '\n', left);

	return (struct span){ start, end ? (gsize)(end - start) : left };
}

/* Git writes "-START,COUNT". It omits a count of 1, and an empty range starts at the line above. */
static struct line_range parse_range(const char *text)
{
	char *rest;

	if (!text)
		return (struct line_range){ 0 };
	struct line_range range = { (guint)g_ascii_strtoull(text + 1, &rest, 10), 1 };
	if (*rest == ',')
		range.count = (guint)g_ascii_strtoull(rest + 1, NULL, 10);
	if (range.count && range.before)
		range.before--;
	return range;
}

static struct hunk_ranges parse_ranges(struct span line)
{
	g_autofree char *head = g_strndup(line.start, MIN(line.len, MAX_RANGES));

	return (struct hunk_ranges){ parse_range(strchr(head, '-')),
				     parse_range(strchr(head, '+')) };
}

static void begin_hunk(struct patch *patch, struct span line)
{
	const struct hunk_ranges ranges = parse_ranges(line);

	patch->old_number = ranges.old.before + 1;
	patch->new_number = ranges.new.before + 1;
	patch->in_hunk = true;
}

static void take_code(struct patch *patch, char sign, struct patch_file *file,
		      struct patch_row *row)
{
	if (sign == '+') {
		row->kind = PATCH_ADDED;
		row->number = patch->new_number++;
		file->added++;
	} else if (sign == '-') {
		row->kind = PATCH_REMOVED;
		row->number = patch->old_number++;
		file->removed++;
	} else {
		row->kind = PATCH_CONTEXT;
		row->number = patch->new_number++;
		patch->old_number++;
	}
	file->highest_number = MAX(file->highest_number, (guint)row->number);
}

static bool says_nothing_new(struct span line)
{
	return span_has_prefix(line, "index ") || span_has_prefix(line, "--- ") ||
	       span_has_prefix(line, "+++ ") || span_has_prefix(line, "similarity index ");
}

static void take_line(struct patch *patch, struct span line)
{
	const bool is_heading = span_has_prefix(line, HEADING);

	if (is_heading) {
		const struct patch_file next = { .row = patch->rows->len };
		g_array_append_val(patch->files, next);
		patch->in_hunk = false;
	}
	if (!patch->files->len)
		return;

	struct patch_row row = { patch->read, patch->files->len - 1, .kind = PATCH_REMARK };
	struct patch_file *file = &g_array_index(patch->files, struct patch_file, row.file);
	if (is_heading) {
		row.kind = PATCH_FILE;
	} else if (patch->in_hunk && strchr(" +-", *line.start)) {
		take_code(patch, *line.start, file, &row);
	} else if (span_has_prefix(line, "@@ -")) {
		row.kind = PATCH_HUNK;
		row.number = ++file->hunks;
		begin_hunk(patch, line);
	} else if (span_has_prefix(line, RENAME_FROM)) {
		file->rename_from = patch->read;
	} else if (span_has_prefix(line, RENAME_TO)) {
		file->rename_to = patch->read;
		return;
	} else if (says_nothing_new(line)) {
		return;
	}
	g_array_append_val(patch->rows, row);
}

bool patch_is_indexed(const struct patch *patch)
{
	return patch->read >= g_bytes_get_size(patch->bytes);
}

bool patch_read(struct patch *patch, guint lines)
{
	for (; lines && !patch_is_indexed(patch); lines--) {
		const struct span line = line_at(patch, patch->read, G_MAXSIZE);
		if (line.len)
			take_line(patch, line);
		patch->read += line.len + 1;
	}
	return !patch_is_indexed(patch);
}

struct span patch_line(const struct patch *patch, guint row)
{
	return line_at(patch, patch_at(patch, row)->offset, G_MAXSIZE);
}

struct span patch_file_bytes(const struct patch *patch, guint place)
{
	gsize size;
	const char *bytes = g_bytes_get_data(patch->bytes, &size);
	const gsize start = patch_at(patch, patch_file_at(patch, place)->row)->offset;
	gsize end = MIN(patch->read, size);

	if (place + 1 < patch->files->len)
		end = patch_at(patch, patch_file_at(patch, place + 1)->row)->offset;
	/* The last file may be followed by an empty line, which is not its own. */
	while (end > start && bytes[end - 1] == '\n')
		end--;
	return (struct span){ bytes + start, end - start };
}

guint patch_hunk_number(const struct patch *patch, guint row)
{
	for (; patch_at(patch, row)->kind != PATCH_FILE; row--)
		if (patch_at(patch, row)->kind == PATCH_HUNK)
			return patch_at(patch, row)->number;
	return 0;
}

struct hunk_ranges patch_hunk_ranges(const struct patch *patch, guint row)
{
	return parse_ranges(line_at(patch, patch_at(patch, row)->offset, MAX_RANGES));
}

char *patch_text(const struct patch *patch, guint row, gsize limit)
{
	const struct span line = line_at(patch, patch_at(patch, row)->offset, limit);
	GString *text = g_string_new(NULL);
	/* A character that the limit cuts in two is not invalid. */
	const size_t len = line.len == limit ? text_whole(line.start, line.len) : line.len;

	text_append_visible(text, line.start, len);
	return g_string_free(text, FALSE);
}

/* Git quotes an unusual path as in C. */
static char *unquote(const char *start, gsize len)
{
	if (len < 2 || *start != '"')
		return g_strndup(start, len);

	g_autofree char *inside = g_strndup(start + 1, len - 2);
	return g_strcompress(inside);
}

static char *path_after(const struct patch *patch, gsize offset, const char *label)
{
	const struct span line = line_at(patch, offset, MAX_HEADING);

	return unquote(line.start + strlen(label), line.len - strlen(label));
}

char *patch_path(const struct patch *patch, guint row)
{
	const struct patch_file *file = patch_file_of(patch, row);

	if (file->rename_to)
		return path_after(patch, file->rename_to, RENAME_TO);

	/* The heading holds the same path twice, and that may have spaces in it. */
	const struct span line = line_at(patch, patch_at(patch, file->row)->offset, MAX_HEADING);
	const gsize half = (line.len - strlen(HEADING)) / 2;
	g_autofree char *name = unquote(line.start + line.len - half, half);
	return g_strdup(name + MIN(strlen(name), strlen("b/")));
}

char *patch_old_path(const struct patch *patch, guint row)
{
	const struct patch_file *file = patch_file_of(patch, row);

	if (file->rename_from)
		return path_after(patch, file->rename_from, RENAME_FROM);
	return patch_path(patch, row);
}
