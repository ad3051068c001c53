/*
 * Imports spec-kit's tasks.md, a checklist under headings for its phases, with items such as
 * "T014 [P] [US1] Implement the service (depends on T012, T013)".
 */
#include "board/import/formats.h"

#include "base/text.h"
#include "base/text_search.h"
#include "board/import/export.h"
#include "board/import/markdown_items.h"

#define ID "T[0-9]{3,}[a-z]?"

struct spec_kit_reader {
	struct import *import;
	struct markdown_items list;
	GRegex *item, *dependencies, *id, *phase;
	GPtrArray *
		names; /* for each item so far, that of the task that it is or is inside, or NULL */
	size_t others; /* items that belong to no task */
};

static void reader_clear(struct spec_kit_reader *reader)
{
	markdown_items_clear(&reader->list);
	g_regex_unref(reader->item);
	g_regex_unref(reader->dependencies);
	g_regex_unref(reader->id);
	g_regex_unref(reader->phase);
	g_ptr_array_unref(reader->names);
}
AUTOCLEAR(SpecKitReader, spec_kit_reader, reader_clear)

static GRegex *pattern(const char *source)
{
	return g_regex_new(source, G_REGEX_CASELESS, 0, NULL);
}

/* An ordinary checklist may have an item such as "T1000 arrives", so the first id must be there. */
bool import_is_spec_kit(struct span text)
{
	return text_find_ascii(text.start, text.len, "T001") && !strstr(text.start, EXPORT_MARK) &&
	       g_regex_match_simple("^ *[-*] \\[[ x]\\] +\\**T001\\b", text.start,
				    G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

/* "Phase 3: User Story 1 (Priority: P1)" gives the tag "phase-3" and the priority. */
static void take_phase(const struct spec_kit_reader *reader, cJSON *fields, const char *heading)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!heading || !g_regex_match(reader->phase, heading, 0, &match))
		return;
	g_autofree char *number = g_match_info_fetch(match, 1);
	g_autofree char *priority = g_match_info_fetch(match, 2);
	g_autofree char *tag = g_strconcat("phase-", number, NULL);
	json_push(fields, "tags", cJSON_CreateString(tag));
	if (text_empty(priority))
		return;
	const int known = priority_of(span_of(priority));
	json_set_string(fields, "priority", priority_names[known < 0 ? PRIORITY_P3 : known]);
}

static void take_labels(cJSON *fields, const char *labels)
{
	g_auto(GStrv) words = text_split(labels, "[] ");

	for (char **word = words; *word; word++) {
		const bool is_parallel = g_ascii_strcasecmp(*word, "P") == 0;
		json_push(fields, "tags", cJSON_CreateString(is_parallel ? "parallel" : *word));
	}
}

/* The title keeps the words about dependencies unless they are just a list of ids at its end. */
static void take_title(const struct spec_kit_reader *reader, cJSON *fields, const char *text)
{
	g_autoptr(GMatchInfo) clause = NULL;
	g_autoptr(GMatchInfo) id = NULL;
	int start = 0, end = 0;

	json_set_string(fields, "title", text);
	if (!g_regex_match(reader->dependencies, text, 0, &clause))
		return;
	g_autofree char *ids = g_match_info_fetch(clause, 1);
	guint previous = 0;
	for (g_regex_match(reader->id, ids, 0, &id); g_match_info_matches(id);
	     g_match_info_next(id, NULL)) {
		g_autofree char *dash = g_match_info_fetch(id, 1);
		g_autofree char *given = g_match_info_fetch(id, 2);
		const guint number = (guint)g_ascii_strtoull(given + 1, NULL, 10);
		/* "T012-T015" also means the tasks between the two. */
		const bool is_range = *dash && number > previous && number - previous < 1000;
		for (guint between = previous + 1; is_range && between < number; between++) {
			g_autofree char *name = g_strdup_printf("T%03u", between);
			json_push(fields, "dependsOn", cJSON_CreateString(name));
		}
		g_autofree char *name = g_ascii_strup(given, -1);
		json_push(fields, "dependsOn", cJSON_CreateString(name));
		previous = number;
	}
	g_match_info_fetch_pos(clause, 0, &start, &end);
	if (start > 0 && text[start] == '(' && text_is(text + end, ")")) {
		g_autofree char *title = g_strndup(text, (gsize)start);
		json_set_string(fields, "title", title);
	}
}

/* Each feature counts from T001, and gets new ids when its tasks are generated again. */
static char *origin_of(const struct markdown_item *item, const char *name, const char *title)
{
	g_autofree char *path = g_strjoin("\n", text_or(item->headings[0], ""), title, NULL);
	g_autofree char *folded = text_fold(path);

	return g_strdup_printf("spec-kit:%s" IMPORT_ORIGIN_MARK "%016" G_GINT64_MODIFIER "x", name,
			       text_hash(folded, strlen(folded)));
}

/* Fills `fields` from the line of a task and returns its id, or returns NULL for any other line. */
static char *read_task_line(const struct spec_kit_reader *reader, cJSON *fields, const char *line)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(reader->item, line, 0, &match))
		return NULL;
	g_autofree char *id = g_match_info_fetch(match, 1);
	g_autofree char *labels = g_match_info_fetch(match, 2);
	g_autofree char *text = g_match_info_fetch(match, 3);
	take_labels(fields, labels);
	take_title(reader, fields, text);
	return g_ascii_strup(id, -1);
}

static bool add_item(struct spec_kit_reader *reader, int index, GError **err)
{
	const struct markdown_item *item = markdown_item_at(&reader->list, index);
	const char *parent = item->parent < 0 ? NULL : reader->names->pdata[item->parent];
	g_autofree char *line = g_strstrip(markdown_item_line(item));
	g_autoptr(cJSON) fields = json_object("title", line, "parent", parent, NULL);
	char *name = read_task_line(reader, fields, line);

	/* An item inside a task is its subtask. Others are the checklists that end the file. */
	if (!name && parent && *line)
		name = g_strdup_printf("%s.%d", parent, index - item->parent);
	g_ptr_array_add(reader->names, name);
	if (!name) {
		reader->others++;
		return true;
	}
	for (int level = 0; level < HEADING_LEVELS; level++)
		take_phase(reader, fields, item->headings[level]);

	g_autofree char *own_notes = markdown_item_notes(&reader->list, index);
	g_autofree char *notes = g_strdup_printf("%s\n\n%s of %s", own_notes, name,
						 text_or(item->headings[0], "spec-kit"));
	g_autofree char *origin = origin_of(item, name, json_string(fields, "title"));
	json_set_string(fields, "notes", notes + strspn(notes, "\n"));
	json_set_string(fields, "status",
			status_names[*item->mark == ' ' ? STATUS_TODO : STATUS_DONE]);
	return import_add(reader->import, origin, name, fields, err);
}

bool import_spec_kit(struct import *import, struct span text, GError **err)
{
	g_auto(SpecKitReader) reader = {
		.import = import,
		.item = pattern("^\\**(" ID
				"(?:\\.[0-9]+)?)\\**:?\\** +((?:\\[(?:P|US[0-9]+)\\] *)*)(.+)"),
		.dependencies = pattern("\\(?depends on:? *(" ID "(?:(?:[-–,& ]|and)+" ID ")*)"),
		.id = pattern("([-–]?) *(" ID ")"),
		.phase = pattern("\\bPhase\\h+([0-9.]*[0-9])(?:.*Priority\\h*:\\h*(P[0-9]+))?"),
		.names = g_ptr_array_new_with_free_func(g_free),
	};

	if (!markdown_items_read(&reader.list, text, err))
		return false;
	for (int i = 0; i < (int)reader.list.items->len; i++) {
		if (!add_item(&reader, i, err)) {
			g_prefix_error(
				err, "line %zu: ",
				span_line_number(text, markdown_item_at(&reader.list, i)->mark));
			return false;
		}
	}
	if (reader.others == reader.list.items->len)
		return fail(err, ERR_FAILED, "it holds no items such as '- [ ] T001 Title'");
	import_left_out(import, reader.others, "items without an id such as T001");
	return true;
}
