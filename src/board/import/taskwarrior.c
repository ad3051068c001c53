/* Imports what Taskwarrior's `task export` prints: one list, or one object on each line. */
#include "board/import/formats.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/text_search.h"
#include "board/import/json_items.h"
#include "board/import/record.h"

/* Much other JSON has a description too, such as a package.json. */
static bool has_foreign_key(struct scan scan)
{
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		g_autofree char *name = g_strndup(key.start, key.len);
		if (mapping_lists(mapping_table("foreign_titles"), name) ||
		    mapping_lists(mapping_table("foreign_keys"), name))
			return true;
	}
	return false;
}

bool import_is_taskwarrior(struct span text)
{
	const struct scan first = json_items_of(text).scan;
	struct scan scan = first;
	struct span key;
	bool has_description = false, has_uuid = false;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		if (span_names(key, "title") || span_names(key, "tasks"))
			return false;
		if (span_names(key, "uuid"))
			has_uuid = true;
		if (span_names(key, "description"))
			has_description = true;
	}
	return has_uuid || (has_description && !has_foreign_key(first));
}

/* Reads a time such as 20270102T080000Z, or in seconds. Returns NULL for anything else. */
static char *time_of(const cJSON *value)
{
	g_autofree char *text = json_text(value);

	if (!text)
		return NULL;
	return clock_normal(g_strstrip(text));
}

/* Taskwarrior exports UTC, so a day that is due in Berlin starts at 23:00 on the day before. */
static GDateTime *local_time_of(const cJSON *value)
{
	g_autofree char *text = json_text(value);
	gint64 time;

	if (!text || !clock_parse_date_or_number(g_strstrip(text), &time))
		return NULL;

	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / 1000);
	if (!utc)
		return NULL;
	return written_date_local(utc);
}

static void set_day(cJSON *fields, const char *name, const cJSON *value)
{
	g_autoptr(GDateTime) time = local_time_of(value);
	g_autofree char *day = time ? written_date_day(time) : NULL;

	json_set_string(fields, name, day);
}

static void set_time(cJSON *fields, const char *name, const cJSON *value, GString *notes)
{
	g_autofree char *time = time_of(value);

	if (time) {
		json_set_string(fields, name, time);
		return;
	}

	g_autofree char *text = json_text(value);
	if (!text_empty(text))
		g_string_append_printf(notes, "- %s: %s\n", value->string, text);
}

/* Taskwarrior before 2.6 wrote a list as one string with commas. */
static char **list_of(const cJSON *value)
{
	if (cJSON_IsString(value))
		return text_split(value->valuestring, ",;");
	return json_texts(value);
}

/* What a task has no field for, such as the hour when it is due or a user's attribute, goes to its
 * notes. */
static void note_others(GString *notes, const cJSON *task)
{
	static const char *const handled[] = { "id",	  "uuid",	 "description", "status",
					       "project", "tags",	 "depends",	"priority",
					       "entry",	  "modified",	 "end",		"start",
					       "urgency", "annotations", "mask",	"imask",
					       "parent",  "rtype",	 NULL };
	static const char *const dates[] = { "due", "wait", "scheduled", "until", NULL };
	static const char *const days[] = { "due", "wait", NULL };

	for (const cJSON *item = task->child; item; item = item->next) {
		if (text_index(item->string, handled) >= 0)
			continue;
		g_autoptr(GDateTime) date = NULL;
		if (text_index(item->string, dates) >= 0)
			date = local_time_of(item);
		if (date && written_date_is_midnight(date) && text_index(item->string, days) >= 0)
			continue;
		g_autofree char *time = date ? g_date_time_format(date, "%F %R") : NULL;
		g_auto(GStrv) texts = json_texts(item);
		g_autofree char *value = g_strjoinv(", ", texts);
		if (*value)
			g_string_append_printf(notes, "- %s: %s\n", item->string,
					       text_or(time, value));
	}
}

static char *annotation_text(const cJSON *annotation)
{
	if (cJSON_IsObject(annotation))
		return record_text(annotation, "description");
	return json_text(annotation);
}

static void note_annotations(GString *notes, const cJSON *list)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, list) {
		g_autoptr(GDateTime) entry = local_time_of(record_member(item, "entry"));
		g_autofree char *time = entry ? written_date_day(entry) : NULL;
		g_autofree char *text = annotation_text(item);
		if (!text)
			continue;
		g_string_append(notes, "- ");
		if (time)
			g_string_append(g_string_append(notes, time), ": ");
		g_string_append_c(g_string_append(notes, text), '\n');
	}
}

static char *origin_of(const char *identity)
{
	g_autofree char *lower = g_ascii_strdown(identity, -1);

	return g_strconcat("taskwarrior:", g_strstrip(lower), NULL);
}

static void set_lists(cJSON *fields, const cJSON *task)
{
	g_autofree char *project = record_text(task, "project");
	g_auto(GStrv) tags = list_of(record_member(task, "tags"));
	g_auto(GStrv) depends = list_of(record_member(task, "depends"));

	if (project)
		json_push(fields, "tags", cJSON_CreateString(project));
	for (char **tag = tags; *tag; tag++)
		json_push(fields, "tags", cJSON_CreateString(*tag));
	for (char **uuid = depends; *uuid; uuid++) {
		g_autofree char *origin = origin_of(*uuid);
		json_push(fields, "dependsOn", cJSON_CreateString(origin));
	}
}

static const char *status_name(const cJSON *task, const char *status)
{
	/* A task that is "waiting" is hidden until a date, not blocked. */
	static const char *const open[] = { "pending", "waiting", NULL };

	if (status && text_index(status, open) < 0)
		return status;
	g_autofree char *start = record_text(task, "start");
	return status_names[start ? STATUS_IN_PROGRESS : STATUS_TODO];
}

static cJSON *fields_of(const cJSON *task, const char *title, const char *status)
{
	g_autoptr(GString) notes = g_string_new(NULL);
	g_autofree char *priority = record_text(task, "priority");
	cJSON *fields = json_object("title", title, "status", status_name(task, status), NULL);

	/* Users may define priorities of their own. */
	if (priority_of(span_of(priority)) >= 0)
		json_set_string(fields, "priority", priority);
	else if (priority)
		g_string_append_printf(notes, "- priority: %s\n", priority);
	set_lists(fields, task);
	set_time(fields, "createdAt", record_member(task, "entry"), notes);
	set_time(fields, "updatedAt", record_member(task, "modified"), notes);
	if (status_of(span_of(status)) == STATUS_DONE)
		set_time(fields, "doneAt", record_member(task, "end"), notes);
	set_day(fields, "due", record_member(task, "due"));
	set_day(fields, "defer", record_member(task, "wait"));
	note_others(notes, task);
	note_annotations(notes, record_member(task, "annotations"));
	json_set_string(fields, "notes", g_strchomp(notes->str));
	return fields;
}

static char *origin_by_hash(const char *content)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, content, -1);

	return origin_of(hash);
}

/*
 * A task without a uuid is identified by its content. Earlier versions hashed its members in the
 * order of the file, and a task that they imported keeps that origin.
 */
static char *origin_by_content(const struct import *import, struct span text, const cJSON *task)
{
	g_autofree char *as_ordered = json_print(task);
	g_autofree char *earlier = origin_by_hash(as_ordered);

	if (g_hash_table_contains(import->origins, earlier))
		return g_steal_pointer(&earlier);

	g_autofree char *canonical = json_canonical(text);
	return origin_by_hash(canonical);
}

static bool add_task(struct import *import, struct span text, size_t *skipped, GError **err)
{
	static const char *const unwanted[] = { "deleted", "recurring", NULL };
	g_autoptr(cJSON) task = json_parse_bounded(text, err);

	if (!task)
		return false;
	g_autofree char *title = record_text(task, "description");
	g_autofree char *status = record_text(task, "status");
	g_autofree char *uuid = record_text(task, "uuid");
	if (text_index(status, unwanted) >= 0) {
		++*skipped;
		return true;
	}
	if (!title)
		return fail(err, ERR_FAILED, "a task has no description");

	g_autofree char *origin = uuid ? origin_of(uuid) : origin_by_content(import, text, task);
	g_autoptr(cJSON) fields = fields_of(task, title, status);
	return import_add(import, origin, NULL, fields, err);
}

bool import_taskwarrior(struct import *import, struct span text, GError **err)
{
	struct json_items items = json_items_of(text);
	size_t skipped = 0;

	if (!json_items_check_count(text, err))
		return false;
	while (json_items_next(&items)) {
		if (!add_task(import, items.item, &skipped, err)) {
			g_prefix_error(err, "line %zu: ", span_line_number(text, items.item.start));
			return false;
		}
	}
	import_left_out(import, skipped, "deleted tasks and templates of recurring ones");
	return json_items_finish(&items, err);
}
