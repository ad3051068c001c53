#include "board/undo/history.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

/* This ends the head of a line. It cannot occur in a JSON string, where quotes are escaped. */
#define CHANGES_MEMBER ",\"changes\":"
#define SESSION_OUTSIDE_CONTAINER (-1)

char *history_path(const char *state)
{
	return g_build_filename(state, "history.jsonl", NULL);
}

/* Notes for each removed row the remaining row before it, and how many such rows there are. */
static void note_removed_positions(const struct board *board, GHashTable *removals)
{
	const char *follows = NULL;
	gint64 index = 0;

	for (size_t row = 0; g_hash_table_size(removals) && row < board_rows(board); row++) {
		const char *id = board_id_at(board, row);
		if (board_text_at(board, row).start) {
			follows = id;
			index++;
		} else if (g_hash_table_contains(removals, id)) {
			json_set_string(g_hash_table_lookup(removals, id), "follows", follows);
			json_set_int(g_hash_table_lookup(removals, id), "place", index);
		}
	}
}

static void share_text(cJSON *item, const char *name, const char *text)
{
	if (text)
		cJSON_AddItemToObjectCS(item, name, cJSON_CreateStringReference(text));
}

static cJSON *describe_change(const struct change *change)
{
	/* A member's text is copied, because the next change of that member frees it. */
	if (change->member)
		return json_object("member", change->member, "before", change->before, "after",
				   change->after, NULL);

	cJSON *item = cJSON_CreateObject();
	share_text(item, "id", change->id);
	share_text(item, "before", change->before);
	share_text(item, "after", change->after);
	return item;
}

cJSON *history_describe_sharing(const struct board *board)
{
	const GPtrArray *changes = board_changes(board);
	g_autoptr(GHashTable) removals = g_hash_table_new(g_str_hash, g_str_equal);
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < changes->len; i++) {
		const struct change *c = changes->pdata[i];
		cJSON *item = describe_change(c);
		cJSON_AddItemToArray(list, item);
		if (c->id && c->before && !c->after)
			g_hash_table_insert(removals, c->id, item);
	}
	note_removed_positions(board, removals);
	return list;
}

cJSON *history_describe(const struct board *board)
{
	g_autoptr(cJSON) shared = history_describe_sharing(board);

	return cJSON_Duplicate(shared, true);
}

struct recorded_change history_decode_change(const cJSON *item)
{
	return (struct recorded_change){
		.id = json_string(item, "id"),
		.member = json_string(item, "member"),
		.before = span_of(json_string(item, "before")),
		.after = span_of(json_string(item, "after")),
		.has_index = json_has(item, "place"),
		.index = json_int(item, "place", 0),
		.follows = json_string(item, "follows"),
	};
}

static GPtrArray *items_of(const char *list)
{
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	struct scan scan = scan_of(span_of(text_or(list, "")));

	for (scan_enter(&scan, '['); scan_item(&scan);) {
		const struct span item = scan_value(&scan);
		g_ptr_array_add(items, g_strndup(item.start, item.len));
	}
	return items;
}

static void set_items_except(cJSON *change, const char *name, const GPtrArray *items,
			     const GPtrArray *others)
{
	g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) list = g_string_new("[");

	for (guint i = 0; i < others->len; i++)
		g_hash_table_add(shared, others->pdata[i]);
	for (guint i = 0; i < items->len; i++) {
		if (g_hash_table_contains(shared, items->pdata[i]))
			continue;
		if (list->len > 1)
			g_string_append_c(list, ',');
		g_string_append(list, items->pdata[i]);
	}
	json_set_string(change, name, g_string_append_c(list, ']')->str);
}

/* A list such as `plans` only grows, so a step keeps just the items that it changed. */
static void drop_unchanged_items(cJSON *change)
{
	g_autoptr(GPtrArray) before = items_of(json_string(change, "before"));
	g_autoptr(GPtrArray) after = items_of(json_string(change, "after"));

	set_items_except(change, "before", before, after);
	set_items_except(change, "after", after, before);
}

void history_replay(struct board *board, const cJSON *changes)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, changes) {
		const struct recorded_change change = history_decode_change(item);
		if (change.id)
			board_put_row(board, change.id, change.after);
		else if (change.member)
			board_put_member_text(board, change.member, change.after);
	}
}

static bool drop_older_half(const char *path, GError **err)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, err);

	if (!file)
		return false;
	const char *text = g_mapped_file_get_contents(file);
	const size_t len = g_mapped_file_get_length(file);
	const char *cut = memchr(text + len / 2, '\n', len - len / 2);
	if (!cut || cut + 1 == text + len)
		return true;
	return file_save(path, (struct span){ cut + 1, (size_t)(text + len - cut - 1) },
			 FILE_CACHED, err);
}

static bool append(const char *state, const cJSON *entry, GError **err)
{
	g_autofree char *path = history_path(state);
	autofd int fd = file_open_log(path, err);

	if (fd < 0 || !file_append_json(fd, entry, err))
		return false;
	if (lseek(fd, 0, SEEK_END) > HISTORY_MAX_SIZE)
		return drop_older_half(path, err);
	return true;
}

/* Completes the head of a line with the changes, which must come last, and appends it. */
static bool append_step(const char *state, cJSON *entry, cJSON *changes, GError **err)
{
	for (cJSON *change = changes->child; change; change = change->next)
		if (json_has(change, "member"))
			drop_unchanged_items(change);
	cJSON_AddItemReferenceToObject(entry, "changes", changes);
	return append(state, entry, err);
}

/*
 * Each terminal has a process session of its own, which the commands typed in it share. In a
 * container, a session that began outside has the id 0, which in a step means "not recorded".
 */
static gint64 this_terminal(void)
{
	const pid_t session = getsid(0);

	if (session == 0)
		return SESSION_OUTSIDE_CONTAINER;
	return session;
}

static cJSON *head_of(const char *label, const char *by, gint64 terminal,
		      const struct accepted *accepted)
{
	cJSON *entry = json_object("label", label, "by", by, "landing", accepted->job, "tree",
				   accepted->tree, "message", accepted->message, NULL);

	if (accepted->attempt)
		json_set_int(entry, "attempt", accepted->attempt);
	if (terminal)
		json_set_int(entry, "terminal", terminal);
	return entry;
}

bool history_add(const char *state, const struct author *author, cJSON *changes, GError **err)
{
	const struct accepted accepted = { .job = author->landing, .attempt = author->attempt };
	g_autoptr(cJSON) entry = head_of(author->label, author->by, this_terminal(), &accepted);

	json_set_int(entry, "key", g_get_real_time());
	if (author->moves_archive)
		json_set_bool(entry, "archive", true);
	return append_step(state, entry, changes, err);
}

static void set_dropped(cJSON *entry, const struct dropped *dropped)
{
	if (!dropped->job)
		return;

	cJSON *json = json_object("job", dropped->job, "before", dropped->before, "after",
				  dropped->after, NULL);
	if (dropped->discarded_attempt)
		json_set_int(json, "discardedAttempt", dropped->discarded_attempt);
	json_set(entry, "dropped", json);
}

static struct dropped get_dropped(const cJSON *entry)
{
	const cJSON *dropped = json_get(entry, "dropped");

	return (struct dropped){ json_string(dropped, "job"), json_string(dropped, "before"),
				 json_string(dropped, "after"),
				 (int)json_int(dropped, "discardedAttempt", 0) };
}

bool history_add_dropped(const char *state, const struct author *author,
			 const struct dropped *dropped, GError **err)
{
	g_autoptr(cJSON) entry =
		head_of(author->label, author->by, this_terminal(), &(struct accepted){ 0 });
	g_autoptr(cJSON) no_changes = cJSON_CreateArray();

	json_set_int(entry, "key", g_get_real_time());
	set_dropped(entry, dropped);
	return append_step(state, entry, no_changes, err);
}

/* The member by which a line names the step that it has dealt with. */
static const char *const mark_names[] = { [HISTORY_UNDO] = "retired", [HISTORY_REDO] = "redoes" };

bool history_note_reverted(const char *state, const struct step *step, cJSON *changes, GError **err)
{
	g_autoptr(cJSON) entry = NULL;

	if (step->direction == HISTORY_UNDO) {
		entry = head_of(step->label, step->by, step->terminal, &step->accepted);
		json_set_int(entry, "undoneAt", g_get_real_time());
	} else {
		/* What is redone is a new step, by whoever redid it. */
		entry = head_of(step->label, BY_USER, this_terminal(), &step->accepted);
		json_set_int(entry, "key", g_get_real_time());
	}
	set_dropped(entry, &step->dropped);
	json_set_int(entry, mark_names[step->direction], step->key);
	if (step->moves_archive)
		json_set_bool(entry, "archive", true);
	return append_step(state, entry, changes, err);
}

bool history_skip(const char *state, const struct step *step, GError **err)
{
	g_autoptr(cJSON) entry = cJSON_CreateObject();

	json_set_int(entry, mark_names[step->direction], step->key);
	return append(state, entry, err);
}

/* Reads lines from the newest to the oldest, and so touches only the end of a long file. */
struct history_reader {
	GMappedFile *file;
	const char *text;
	const char *end; /* the line break of the next line to read, or NULL if there is none */
};

static bool reader_init(struct history_reader *reader, const char *state, GError **err)
{
	g_autofree char *path = history_path(state);

	*reader = (struct history_reader){ 0 };
	if (!file_exists(path))
		return true;
	reader->file = g_mapped_file_new(path, FALSE, err);
	if (!reader->file)
		return false;
	reader->text = g_mapped_file_get_contents(reader->file);
	if (reader->text)
		reader->end = memrchr(reader->text, '\n', g_mapped_file_get_length(reader->file));
	return true;
}

static void reader_clear(struct history_reader *reader)
{
	g_clear_pointer(&reader->file, g_mapped_file_unref);
}
AUTOCLEAR(HistoryReader, history_reader, reader_clear)

static bool reader_previous(struct history_reader *reader, struct span *line)
{
	const char *end = reader->end;

	if (!end)
		return false;
	reader->end = memrchr(reader->text, '\n', (size_t)(end - reader->text));
	line->start = reader->end ? reader->end + 1 : reader->text;
	line->len = (size_t)(end - line->start);
	return true;
}

static cJSON *parse_line(struct span line)
{
	g_autofree char *text = g_strndup(line.start, line.len);

	return json_parse(span_of(text), NULL);
}

/* A line without its changes, which may be megabytes long; NULL if it is damaged. */
static cJSON *parse_head(struct span line)
{
	const char *changes = memmem(line.start, line.len, CHANGES_MEMBER, strlen(CHANGES_MEMBER));

	if (!changes)
		return parse_line(line);
	g_autofree char *head = g_strdup_printf("%.*s}", (int)(changes - line.start), line.start);
	return json_parse(span_of(head), NULL);
}

void history_drop_last(const char *state)
{
	g_autofree char *path = history_path(state);
	g_auto(HistoryReader) reader = { 0 };
	struct span line;

	/* If the line stays, undo finds that the board never had that change, and says so. */
	if (reader_init(&reader, state, NULL) && reader_previous(&reader, &line) &&
	    truncate(path, line.start - reader.text) != 0)
		return;
}

static void step_read(struct step *step, struct span line, const cJSON *head)
{
	step->entry = parse_line(line);
	if (!step->entry)
		step->entry = cJSON_Duplicate(head, true);

	const cJSON *entry = step->entry;
	step->label = text_or(json_string(entry, "label"), "a change");
	step->by = json_string(entry, "by");
	step->terminal = json_int(entry, "terminal", 0);
	step->moves_archive = json_bool(entry, "archive", false);
	step->changes = json_get(entry, "changes");
	step->dropped = get_dropped(entry);
	step->accepted = (struct accepted){ .job = json_string(entry, "landing"),
					    .attempt = (int)json_int(entry, "attempt", 0),
					    .tree = json_string(entry, "tree"),
					    .message = json_string(entry, "message") };
}

/* The key of a line that can be reverted in that direction, or 0. */
static gint64 key_of(struct span line, const cJSON *head, enum history_direction direction)
{
	if (direction == HISTORY_REDO) {
		if (!json_has(head, "label"))
			return 0;
		return json_int(head, "retired", 0);
	}
	/* A damaged line counts as a step, so that undo reports it instead of skipping it. */
	if (!head)
		return -1 - (gint64)(text_hash(line.start, line.len) & G_MAXUINT32);
	return json_int(head, "key", 0);
}

static bool is_new_change(const cJSON *head)
{
	return !json_has(head, "retired") && !json_has(head, "redoes");
}

bool history_next(const char *state, enum history_direction direction, struct step *step,
		  GError **err)
{
	g_auto(HistoryReader) reader = { 0 };
	g_autoptr(GHashTable) dealt_with =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct span line;

	*step = (struct step){ .direction = direction };
	if (!reader_init(&reader, state, err))
		return false;
	while (reader_previous(&reader, &line)) {
		g_autoptr(cJSON) head = parse_head(line);
		const gint64 key = key_of(line, head, direction);
		const gint64 marked = json_int(head, mark_names[direction], 0);
		if (direction == HISTORY_REDO && is_new_change(head))
			break;
		if (marked) {
			g_hash_table_add(dealt_with, g_memdup2(&marked, sizeof(marked)));
		} else if (key && !g_hash_table_contains(dealt_with, &key)) {
			step->key = key;
			step_read(step, line, head);
			break;
		}
	}
	return true;
}

GHashTable *history_landings(const char *state, GError **err)
{
	g_auto(HistoryReader) reader = { 0 };
	struct span line;

	if (!reader_init(&reader, state, err))
		return NULL;
	GHashTable *tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	while (reader_previous(&reader, &line)) {
		g_autoptr(cJSON) head = parse_head(line);
		if (json_string(head, "landing"))
			g_hash_table_add(tasks, g_strdup(json_string(head, "landing")));
	}
	return tasks;
}

static void row_step_clear(void *data)
{
	struct row_step *step = data;

	task_unref(step->before);
	task_unref(step->after);
	g_free(step->by);
}

static const struct task *recorded_task(struct span item, const char *member, const char *id)
{
	g_autofree char *row = json_span_text(span_get(item, member));
	struct scan scan = scan_of(span_of(text_or(row, "")));
	const bool is_object = scan_peek(&scan) == '{';
	const struct span value = scan_value(&scan);

	if (!is_object || scan.problem)
		return NULL;
	return task_read(value, id);
}

/* A line may have thousands of changes, so only its head and the one at `change` are parsed. */
static void add_row_step(GArray *steps, struct span line, const char *change, const char *id)
{
	struct scan scan = scan_of((struct span){ change, (size_t)(span_end(line) - change) });
	const struct span item = scan_value(&scan);
	g_autoptr(cJSON) head = parse_head(line);

	if (scan.problem || !head)
		return;

	const struct row_step step = {
		.before = recorded_task(item, "before", id),
		.after = recorded_task(item, "after", id),
		.by = g_strdup(json_string(head, "by")),
		.time = json_int(head, "undoneAt", json_int(head, "key", 0)) / 1000,
		.is_undo = json_has(head, mark_names[HISTORY_UNDO]),
		.moves_archive = json_bool(head, "archive", false),
	};
	g_array_append_val(steps, step);
}

/* The file is read and not mapped, because without the lock it may be cut short meanwhile. */
GArray *history_of_row(const char *state, const char *id)
{
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct row_step));
	g_autofree char *path = history_path(state);
	g_autoptr(GString) opening = g_string_new("{\"id\":");
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;

	g_array_set_clear_func(steps, row_step_clear);
	if (!file)
		return steps;
	json_append_string(opening, id);
	for (ssize_t len; (len = getline(&line, &room, file)) > 0;) {
		const char *change = strstr(line, opening->str);
		if (change)
			add_row_step(steps, (struct span){ line, (size_t)len }, change, id);
	}
	free(line);
	fclose(file);
	return steps;
}

enum step_owner step_owner(const struct step *step)
{
	if (!step->by)
		return OWNER_UNKNOWN;
	if (text_is(step->by, BY_MODEL))
		return OWNER_MODEL;
	if (text_is(step->by, BY_CHECKS))
		return OWNER_CHECKS;
	if (step->terminal && step->terminal != this_terminal())
		return OWNER_OTHER_TERMINAL;
	return OWNER_YOU;
}

void step_clear(struct step *step)
{
	cJSON_Delete(step->entry);
	*step = (struct step){ 0 };
}
