/* Imports lists of issues in JSON: those of beads, and those that `gh issue list --json` prints. */
#include "board/import/formats.h"

#include "base/text.h"
#include "base/text_search.h"
#include "board/import/json_items.h"
#include "board/import/record.h"

/* Makes a record ready for record_add(). Returns false for one that is no task. */
typedef bool prepare_fn(struct record_reader *reader, cJSON *record);

static bool add_item(struct record_reader *reader, struct span item, prepare_fn *prepare,
		     GError **err)
{
	g_autoptr(cJSON) record = json_parse_bounded(item, err);

	if (!record)
		return false;
	if (!prepare(reader, record))
		return true;
	return record_add(reader, record, err);
}

static bool add_items(struct record_reader *reader, struct span text, prepare_fn *prepare,
		      GError **err)
{
	struct json_items items = json_items_of(text);

	if (!json_items_check_count(text, err))
		return false;
	while (json_items_next(&items)) {
		if (!add_item(reader, items.item, prepare, err)) {
			g_prefix_error(err, "line %zu: ", span_line_number(text, items.item.start));
			return false;
		}
	}
	return json_items_finish(&items, err);
}

bool import_is_beads(struct span text)
{
	return mapping_recognises("beads", json_items_of(text).scan);
}

/*
 * beads keeps all links in one list, each with its type. An export names the other issue in
 * depends_on_id, while `bd show --json` prints that issue itself.
 */
static void add_link(struct record_reader *reader, cJSON *record, const cJSON *link)
{
	const cJSON *types = json_get(reader->mapping.table, "links");
	const bool is_issue = !record_member(link, "depends_on_id");
	g_autofree char *id = record_text(link, is_issue ? "id" : "depends_on_id");
	g_autofree char *given_type = record_text(link, is_issue ? "dependency_type" : "type");
	const char *type = text_or(given_type, "blocks");
	const char *parent = json_string(record, "parent");

	if (id && mapping_lists(json_get(types, "dependencies"), type))
		json_push(record, "dependencies", cJSON_CreateString(id));
	else if (id && mapping_lists(json_get(types, "parent"), type) &&
		 (!parent || text_is(parent, id)))
		json_set_string(record, "parent", id);
	else
		import_count(reader->import, COUNT_LINKS, type);
}

static bool prepare_bead(struct record_reader *reader, cJSON *record)
{
	g_autofree char *type = record_text(record, "_type");
	const cJSON *link;

	if (type && g_ascii_strcasecmp(type, "issue") != 0) {
		import_count(reader->import, COUNT_NOT_TASKS, type);
		return false;
	}
	g_autoptr(cJSON) links = cJSON_DetachItemFromObject(record, "dependencies");
	cJSON_ArrayForEach(link, links)
		add_link(reader, record, link);
	return true;
}

bool import_beads(struct import *import, struct span text, GError **err)
{
	g_auto(RecordReader) reader = { 0 };

	record_reader_init(&reader, import, "beads");
	reader.has_global_ids = true;
	return add_items(&reader, text, prepare_bead, err);
}

bool import_is_github(struct span text)
{
	const struct scan first = json_items_of(text).scan;
	struct scan scan = first;

	if (mapping_recognises("github", first))
		return true;
	if (scan_peek(&scan) != '{')
		return false;
	/* `gh` prints only the fields that were asked for, so the number may be missing. */
	const struct span issue = scan_value(&scan);
	if (!issue.start || span_get(issue, "status").start)
		return false;
	const struct span state = span_get(issue, "state");
	return span_same(state, span_of("\"OPEN\"")) || span_same(state, span_of("\"CLOSED\""));
}

/* Issues of two repositories may have the same number, but hardly the same title too. */
static void name_by_number_and_title(cJSON *issue)
{
	g_autofree char *number = record_text(issue, "number");
	g_autofree char *title = record_text(issue, "title");

	if (!number || !title)
		return;
	g_autofree char *name = g_strjoin(" ", number, title, NULL);
	json_set_string(issue, "numberAndTitle", name);
}

/* A link always has the other issue's URL, even in a list whose issues are without theirs. */
static void link_without_urls(cJSON *record)
{
	static const char *const lists[] = { "blockedBy", "blocking" };
	cJSON *linked;

	name_by_number_and_title(record);
	name_by_number_and_title(cJSON_GetObjectItem(record, "parent"));
	for (size_t i = 0; i < COUNT(lists); i++)
		cJSON_ArrayForEach(linked, record_member(record_member(record, lists[i]), "nodes"))
			name_by_number_and_title(linked);
}

static bool prepare_issue(struct record_reader *reader, cJSON *record)
{
	/* A number without the URL does not say which repository it belongs to. */
	reader->has_global_ids = record_member(record, "url") != NULL;
	if (!reader->has_global_ids)
		link_without_urls(record);
	return true;
}

/* An issue that `sync` has bound to a task is on the board already. */
static void add_bound_issues(const struct record_reader *reader)
{
	struct import *import = reader->import;

	for (size_t row = 0; row < import->first_row; row++) {
		const struct task *task = board_at(import->board, row);
		if (!task || !task->remote || task->remote[0] != '{')
			continue;
		g_autofree char *url = json_span_text(span_get(span_of(task->remote), "url"));
		if (url)
			g_hash_table_insert(import->origins, record_name(reader, url),
					    g_strdup(task->id));
	}
}

bool import_github(struct import *import, struct span text, GError **err)
{
	g_auto(RecordReader) reader = { 0 };

	record_reader_init(&reader, import, "github");
	add_bound_issues(&reader);
	return add_items(&reader, text, prepare_issue, err);
}
