#include "board/merge/renumbering.h"

#include "base/file.h"
#include "base/text.h"
#include "board/merge/matching.h"

#define LARGEST_FILE ((size_t)64 << 20)

struct renumberings {
	char *path;
	GStringChunk *texts;
	GArray *present; /* of struct renumbering */
	GHashTable
		*lines; /* for the file: those, and the ones whose items are not on the board now */
};

void renumberings_free(struct renumberings *renumberings)
{
	if (!renumberings)
		return;
	g_free(renumberings->path);
	g_string_chunk_free(renumberings->texts);
	g_array_unref(renumberings->present);
	g_hash_table_unref(renumberings->lines);
	g_free(renumberings);
}

size_t renumberings_count(const struct renumberings *renumberings)
{
	return renumberings->present->len;
}

const struct renumbering *renumberings_at(const struct renumberings *renumberings, size_t index)
{
	return &g_array_index(renumberings->present, struct renumbering, index);
}

static struct scan scan_list(const struct board *board, enum list_kind kind)
{
	const struct span list = board_member_text(board, list_forms[kind].member);
	struct scan scan = scan_of(list.start ? list : span_of("[]"));

	scan_enter(&scan, '[');
	return scan;
}

static bool member_is(struct span item, const char *name, const char *wanted)
{
	g_autofree char *text = json_span_name(span_get(item, name));

	return text_is(text_or(text, ""), wanted);
}

static struct span find_item(const struct board *board, const char *id)
{
	const enum list_kind kind = list_kind_of(id);

	if (kind == LIST_TASKS)
		return board_row_text(board, id);
	for (struct scan scan = scan_list(board, kind); scan_item(&scan);) {
		const struct span item = scan_value(&scan);
		if (member_is(item, "id", id))
			return item;
	}
	return board_row_text(board, id);
}

char *board_created_at(const struct board *board, const char *id)
{
	const struct span item = find_item(board, id);

	if (!item.start)
		return NULL;

	char *time = json_span_name(span_get(item, "createdAt"));
	return time ? time : g_strdup("");
}

bool board_holds(const struct board *board, const char *id, const char *created_at)
{
	g_autofree char *time = board_created_at(board, id);

	return time && text_is(time, created_at);
}

static bool was_renumbered_from(struct span item, const char *id, const char *created_at)
{
	if (!member_is(item, "createdAt", created_at))
		return false;

	g_auto(GStrv) former = task_read_list(span_get(item, FORMER_IDS));
	return g_strv_contains(text_list(former), id);
}

static struct span find_renumbered_task(const struct board *board, const char *id,
					const char *created_at)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->has_former_ids &&
		    was_renumbered_from(board_text_at(board, row), id, created_at))
			return board_text_at(board, row);
	}
	return span_of(NULL);
}

struct span board_find_created(const struct board *board, const char *id, const char *created_at)
{
	const enum list_kind kind = list_kind_of(id);

	if (board_holds(board, id, created_at))
		return find_item(board, id);
	if (kind == LIST_TASKS)
		return find_renumbered_task(board, id, created_at);
	for (struct scan scan = scan_list(board, kind); scan_item(&scan);) {
		const struct span item = scan_value(&scan);
		if (was_renumbered_from(item, id, created_at))
			return item;
	}
	return span_of(NULL);
}

static bool add_line(struct renumberings *all, struct renumbering one)
{
	g_autoptr(cJSON) line =
		json_object("from", one.from, "to", one.to, "createdAt", one.created_at, NULL);

	return g_hash_table_add(all->lines, json_print(line));
}

static void add_present(struct renumberings *all, struct renumbering one)
{
	const struct renumbering own = { g_string_chunk_insert(all->texts, one.from),
					 g_string_chunk_insert(all->texts, one.to),
					 g_string_chunk_insert(all->texts, one.created_at) };

	if (add_line(all, own))
		g_array_append_val(all->present, own);
}

/* Ids become parts of file names, so only those of our own form count. */
static bool is_plain_id(const char *id, char letter)
{
	g_autofree char *normal = id_normal(id, letter);

	return id_number(span_of(id), letter) > 0 && text_is(id, normal);
}

static void add_item(struct renumberings *all, struct span item, enum list_kind kind)
{
	const char letter = list_forms[kind].letter;
	g_auto(GStrv) former = task_read_list(span_get(item, FORMER_IDS));
	g_autofree char *id = json_span_name(span_get(item, "id"));
	g_autofree char *time = json_span_name(span_get(item, "createdAt"));

	for (char **from = former; id && *from; from++)
		if (is_plain_id(*from, letter) && is_plain_id(id, letter) && !text_is(*from, id))
			add_present(all, (struct renumbering){ *from, id, text_or(time, "") });
}

static void add_from_board(struct renumberings *all, const struct board *board)
{
	const struct span header = board_header(board);

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->has_former_ids)
			add_item(all, board_text_at(board, row), LIST_TASKS);
	}
	if (!span_may_have_member(header, FORMER_IDS))
		return;
	for (int kind = LIST_PLANS; kind < LIST_COUNT; kind++)
		for (struct scan scan = scan_list(board, kind); scan_item(&scan);)
			add_item(all, scan_value(&scan), kind);
}

static void add_followed(struct renumberings *all, const struct board *board, const char *line)
{
	g_autoptr(cJSON) json = json_parse(span_of(line), NULL);
	const struct renumbering one = { json_string(json, "from"), json_string(json, "to"),
					 json_string(json, "createdAt") };

	if (!one.from || !one.to || !one.created_at)
		return;
	if (board_holds(board, one.to, one.created_at))
		add_present(all, one);
	else if (board_holds(board, one.from, one.created_at))
		add_present(all, (struct renumbering){ one.to, one.from, one.created_at });
	else
		add_line(all, one);
}

static bool has_exactly(GHashTable *set, char **lines)
{
	for (char **line = lines; *line; line++)
		if (!g_hash_table_contains(set, *line))
			return false;
	return g_hash_table_size(set) == g_strv_length(lines);
}

struct renumberings *renumberings_find_new(const struct board *board, const char *followed)
{
	g_autoptr(Renumberings) all = g_new(struct renumberings, 1);
	g_autoptr(GBytes) text = file_read(followed, LARGEST_FILE, NULL);
	g_auto(GStrv) lines = text_split(text ? span_of_bytes(text).start : "", "\n");

	*all = (struct renumberings){
		.path = g_strdup(followed),
		.texts = g_string_chunk_new(256),
		.present = g_array_new(FALSE, FALSE, sizeof(struct renumbering)),
		.lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	add_from_board(all, board);
	for (char **line = lines; *line; line++)
		if (!g_hash_table_contains(all->lines, *line))
			add_followed(all, board, *line);
	if (has_exactly(all->lines, lines))
		return NULL;
	return g_steal_pointer(&all);
}

bool renumberings_note_followed(const struct renumberings *renumberings, GError **err)
{
	g_autofree char **lines =
		(char **)g_hash_table_get_keys_as_array(renumberings->lines, NULL);
	g_autofree char *text = g_strjoinv("\n", lines);

	return file_save(renumberings->path, span_of(text), FILE_DURABLE, err);
}

char *ids_replace_in_text(GHashTable *ids, const char *text)
{
	GString *replaced = g_string_new(NULL);

	for (const char *at = text; *at;) {
		const bool starts_word = at == text || !g_ascii_isalnum(at[-1]);
		size_t len = 1;
		if (starts_word && g_ascii_isupper(*at) && at[1] == '-')
			len = 2 + strspn(at + 2, G_CSET_DIGITS);

		g_autofree char *part = g_strndup(at, len);
		g_string_append(replaced, text_or(g_hash_table_lookup(ids, part), part));
		at += len;
	}
	return g_string_free(replaced, FALSE);
}
