#include "tui/result/patch.h"

#include "base/text.h"

#define HEADING "diff --git "
#define MAX_HEADING 65536

struct patch *patch_open(const char *path, GError **err)
{
	GMappedFile *file = g_mapped_file_new(path, FALSE, err);

	if (!file)
		return NULL;
	struct patch *patch = g_new0(struct patch, 1);
	patch->file = file;
	patch->rows = g_array_new(FALSE, FALSE, sizeof(struct patch_row));
	return patch;
}

void patch_free(struct patch *patch)
{
	if (!patch)
		return;
	g_mapped_file_unref(patch->file);
	g_array_unref(patch->rows);
	g_free(patch);
}

static struct span line_at(const struct patch *patch, gsize offset, gsize limit)
{
	const char *start = g_mapped_file_get_contents(patch->file) + offset;
	const gsize left = MIN(g_mapped_file_get_length(patch->file) - offset, limit);
	const char *end = memchr(start, '\n', left);

	return (struct span){ start, end ? (gsize)(end - start) : left };
}

static bool begins(struct span line, const char *start)
{
	return line.len >= strlen(start) && memcmp(line.start, start, strlen(start)) == 0;
}

static void begin_hunk(struct patch *patch, struct span line)
{
	g_autofree char *head = g_strndup(line.start, MIN(line.len, 80));
	const char *plus = strchr(head, '+');

	patch->old_number = (guint)g_ascii_strtoull(head + strlen("@@ -"), NULL, 10);
	patch->new_number = plus ? (guint)g_ascii_strtoull(plus, NULL, 10) : 0;
	patch->in_hunk = true;
}

static void take_line(struct patch *patch, struct span line)
{
	struct patch_row row = { patch->read, patch->heading, .kind = PATCH_REMARK };
	const bool code = patch->in_hunk && strchr(" +-", *line.start);

	if (code && *line.start == '+') {
		row.kind = PATCH_ADDED;
		row.number = patch->new_number++;
	} else if (code && *line.start == '-') {
		row.kind = PATCH_REMOVED;
		row.number = patch->old_number++;
	} else if (code) {
		row.kind = PATCH_CONTEXT;
		row.number = patch->new_number++;
		patch->old_number++;
	} else if (begins(line, HEADING)) {
		row.kind = PATCH_FILE;
		row.file = patch->heading = patch->rows->len;
		patch->in_hunk = false;
	} else if (begins(line, "@@ -")) {
		row.kind = PATCH_HUNK;
		begin_hunk(patch, line);
	} else if (begins(line, "index ") || begins(line, "--- ") || begins(line, "+++ ")) {
		return;
	}
	g_array_append_val(patch->rows, row);
}

bool patch_read(struct patch *patch, guint lines)
{
	const gsize size = g_mapped_file_get_length(patch->file);

	for (; lines && patch->read < size; lines--) {
		const struct span line = line_at(patch, patch->read, G_MAXSIZE);
		if (line.len)
			take_line(patch, line);
		patch->read += line.len + 1;
	}
	return patch->read < size;
}

char *patch_text(const struct patch *patch, guint row, gsize limit)
{
	const struct span line = line_at(patch, patch_at(patch, row)->offset, limit);
	GString *text = g_string_new(NULL);

	text_append_visible(text, line.start, line.len);
	return g_string_free(text, FALSE);
}

/* The diff has no renames, so a heading holds one path twice, perhaps quoted as in C. */
char *patch_path(const struct patch *patch, guint row)
{
	const struct span line =
		line_at(patch, patch_at(patch, patch_at(patch, row)->file)->offset, MAX_HEADING);
	const gsize half = line.len > strlen(HEADING) ? (line.len - strlen(HEADING)) / 2 : 0;
	g_autofree char *name = g_strndup(line.start + line.len - half, half);

	if (*name != '"' || half < strlen("\"b/\""))
		return g_strdup(name + MIN(half, strlen("b/")));
	name[half - 1] = '\0';
	return g_strcompress(name + strlen("\"b/"));
}
