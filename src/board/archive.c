#include "board/archive.h"

#include "base/file.h"
#include "base/text.h"
#include "board/cache.h"
#include "board/merge/link_times.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *archive_path(const char *board_path)
{
	const size_t suffix = g_str_has_suffix(board_path, ".json") ? strlen(".json") : 0;

	return g_strdup_printf("%.*s.archive.jsonl", (int)(strlen(board_path) - suffix),
			       board_path);
}

/* What tells a task or plan from all others, whatever its id is now. The caller frees. */
static char *identity_of_item(struct span item)
{
	g_auto(GStrv) former = task_read_list(span_get(item, FORMER_IDS));
	g_autofree char *id = json_span_name(span_get(item, "id"));
	g_autofree char *time = json_span_name(span_get(item, "createdAt"));

	return g_strjoin(" ", text_or(*former, text_or(id, "")), text_or(time, ""), NULL);
}

static void add_identities(GHashTable *set, struct span list)
{
	struct scan scan = scan_of(list.start ? list : span_of("[]"));

	for (scan_enter(&scan, '['); scan_item(&scan);)
		g_hash_table_add(set, identity_of_item(scan_value(&scan)));
}

static GHashTable *identities_on(const struct board *board)
{
	GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t row = 0; row < board_rows(board); row++)
		if (board_row_summary(board, row))
			g_hash_table_add(set, identity_of_item(board_text_at(board, row)));
	add_identities(set, board_member_text(board, "plans"));
	return set;
}

static void add_line(GString *lines, struct span item)
{
	span_append_compact(lines, item);
	g_string_append_c(lines, '\n');
}

static void add_removed_task(GString *lines, const struct board *before, const char *text)
{
	g_autoptr(GString) row = g_string_new(text);

	link_times_record_all(before, row);
	add_line(lines, span_of_string(row));
}

static void add_removed_plans(GString *lines, const struct change *change)
{
	g_autoptr(GHashTable) staying =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct scan scan = scan_of(span_of(text_or(change->before, "[]")));

	add_identities(staying, span_of(change->after));
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		const struct span plan = scan_value(&scan);
		g_autofree char *identity = identity_of_item(plan);
		if (!g_hash_table_contains(staying, identity))
			add_line(lines, plan);
	}
}

/* An editor may have left the last line without its line feed. A failed write is taken back. */
static bool append_lines(const char *path, GString *lines, GError **err)
{
	autofd int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
	char last = '\n';

	if (fd < 0)
		return fail_errno(err, "cannot write %s", path);

	const off_t size = lseek(fd, 0, SEEK_END);
	if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
		g_string_prepend_c(lines, '\n');
	if (size + (off_t)lines->len > (off_t)STORE_MAX_SIZE)
		return fail(err, ERR_FAILED, "%s would be larger than the limit of 1 GiB", path);
	if (file_write_all(fd, span_of_string(lines)) && fdatasync(fd) == 0 &&
	    file_sync_parent(path))
		return true;
	error_set_errno(err, "cannot write %s", path);
	if (ftruncate(fd, size) != 0)
		g_prefix_error(err, "its last line may be incomplete: ");
	return false;
}

bool archive_add_removed(const struct transaction *t, GError **err)
{
	const GPtrArray *changes = board_changes(t->board);
	g_autofree char *path = archive_path(t->path);
	g_autoptr(GString) lines = g_string_new(NULL);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (change->id && change->before && !change->after)
			add_removed_task(lines, t->before, change->before);
		if (text_is(change->member, "plans"))
			add_removed_plans(lines, change);
	}
	return append_lines(path, lines, err);
}

struct archive {
	GBytes *text;
	GArray *items; /* of struct span */
};

static void archive_clear(struct archive *archive)
{
	g_bytes_unref(archive->text);
	g_clear_pointer(&archive->items, g_array_unref);
}
AUTOCLEAR(Archive, archive, archive_clear)

static bool check_line(const char *path, size_t number, struct span line, struct span *item,
		       GError **err)
{
	struct scan scan = scan_of(line);
	const char first = scan_peek(&scan);

	*item = span_of(NULL);
	if (first == '\0')
		return true;
	*item = scan_value(&scan);
	if (first == '{' && scan_finish(&scan, line, NULL))
		return true;
	if (first == '<')
		return fail(err, ERR_FAILED,
			    "%s has a merge conflict; 'dshboard merge' resolves it", path);
	return fail(err, ERR_FAILED, "%s is damaged at line %zu; mend or remove that line", path,
		    number);
}

static bool load(struct archive *archive, const char *path, GError **err)
{
	archive->items = g_array_new(FALSE, FALSE, sizeof(struct span));
	if (!file_exists(path))
		return true;
	archive->text = file_read(path, STORE_MAX_SIZE, err);
	if (!archive->text)
		return false;

	size_t number = 1;
	for (const char *line = span_of_bytes(archive->text).start; *line; number++) {
		const char *end = strchrnul(line, '\n');
		struct span item;
		if (!check_line(path, number, (struct span){ line, (size_t)(end - line) }, &item,
				err))
			return false;
		if (item.start)
			g_array_append_val(archive->items, item);
		line = *end ? end + 1 : end;
	}
	return true;
}

bool archive_drop_returned(const char *board_path, const struct board *board, GError **err)
{
	g_autofree char *path = archive_path(board_path);
	g_autofree char *temp = g_strconcat(path, ".saving", NULL);
	g_autoptr(GHashTable) on_board = identities_on(board);
	g_autoptr(GString) kept = g_string_new(NULL);
	g_auto(Archive) archive = { 0 };

	if (!load(&archive, path, err))
		return false;
	for (guint i = 0; i < archive.items->len; i++) {
		const struct span item = g_array_index(archive.items, struct span, i);
		g_autofree char *identity = identity_of_item(item);
		if (!g_hash_table_contains(on_board, identity))
			add_line(kept, item);
	}
	if (kept->len == 0 && (unlink(path) == 0 || errno == ENOENT))
		return true;

	const struct span content = span_of_string(kept);
	return file_replace(&(struct replacement){ path, temp, &content, 1, 0, FILE_DURABLE }, err);
}

static bool is_later(struct span item, struct span other)
{
	g_autofree char *time = json_span_name(span_get(item, "updatedAt"));
	g_autofree char *other_time = json_span_name(span_get(other, "updatedAt"));

	return g_strcmp0(time, other_time) >= 0;
}

/* A task has several lines if two clones archived it. The latest counts. */
static GArray *current_items(const struct archive *archive, const struct board *board)
{
	g_autoptr(GHashTable) on_board = identities_on(board);
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *current = g_array_new(FALSE, FALSE, sizeof(struct span));

	for (guint i = 0; i < archive->items->len; i++) {
		const struct span item = g_array_index(archive->items, struct span, i);
		g_autofree char *identity = identity_of_item(item);
		const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, identity));
		if (g_hash_table_contains(on_board, identity))
			continue;
		if (place == 0) {
			g_array_append_val(current, item);
			g_hash_table_insert(places, g_steal_pointer(&identity),
					    GUINT_TO_POINTER(current->len));
		} else if (is_later(item, g_array_index(current, struct span, place - 1))) {
			g_array_index(current, struct span, place - 1) = item;
		}
	}
	return current;
}

/* `uses` counts the rows so far by their ids. */
static void append_row(GString *text, struct span item, GHashTable *uses)
{
	g_autofree char *id = json_span_name(span_get(item, "id"));

	if (!id || (*id == 'P' && id_number(span_of(id), 'P') > 0))
		return;
	if (g_hash_table_size(uses) > 0)
		g_string_append_c(text, ',');

	const guint use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, id)) + 1;
	g_autoptr(GString) row = g_string_new_len(item.start, (gssize)item.len);
	if (use > 1) {
		g_autofree char *other = g_strdup_printf("%s.%u", id, use);
		g_autoptr(GString) quoted = g_string_new(NULL);
		json_append_string(quoted, other);
		span_set(row, "id", span_of_string(quoted), "");
	}
	g_string_append_len(text, row->str, (gssize)row->len);
	g_hash_table_insert(uses, g_steal_pointer(&id), GUINT_TO_POINTER(use));
}

struct board *archive_read(const char *board_path, const struct board *board, GError **err)
{
	g_autofree char *path = archive_path(board_path);
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(Archive) archive = { 0 };

	if (!load(&archive, path, err))
		return NULL;

	g_autoptr(GArray) items = current_items(&archive, board);
	GString *text = g_string_new("{\"tasks\":[");
	for (guint i = 0; i < items->len; i++)
		append_row(text, g_array_index(items, struct span, i), uses);

	g_autoptr(GBytes) bytes = g_string_free_to_bytes(g_string_append(text, "]}"));
	return board_parse(bytes, err);
}
