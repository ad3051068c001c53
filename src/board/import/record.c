#include "board/import/record.h"

#include "base/clock.h"
#include "base/text.h"

/* A task while its record is read. */
struct draft {
	struct record_reader *reader;
	cJSON *fields;
	GString *notes, *sections, *remarks; /* the three parts of its notes, in that order */
	GPtrArray *ids, *blocks;	     /* of names */
	struct {
		const cJSON *value;
		int rank;
	} chosen[SINGLE_MEANINGS];
	bool is_finished;
	char *finished_at;
};

void record_reader_init(struct record_reader *reader, struct import *import, const char *format)
{
	*reader = (struct record_reader){
		.import = import,
		.repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	mapping_init(&reader->mapping, format);
	if (json_bool(reader->mapping.table, "utc", false))
		reader->zone = g_time_zone_new_utc();
	else
		reader->zone = g_time_zone_new_local();
}

void record_reader_clear(struct record_reader *reader)
{
	mapping_clear(&reader->mapping);
	g_clear_pointer(&reader->zone, g_time_zone_unref);
	g_clear_pointer(&reader->repeats, g_hash_table_unref);
}

static void draft_clear(struct draft *draft)
{
	cJSON_Delete(draft->fields);
	g_string_free(draft->notes, TRUE);
	g_string_free(draft->sections, TRUE);
	g_string_free(draft->remarks, TRUE);
	g_ptr_array_unref(draft->ids);
	g_ptr_array_unref(draft->blocks);
	g_free(draft->finished_at);
}
AUTOCLEAR(Draft, draft, draft_clear)

const cJSON *record_member(const cJSON *object, const char *name)
{
	if (!cJSON_IsObject(object))
		return NULL;
	const cJSON *value = cJSON_GetObjectItem(object, name);
	return cJSON_IsNull(value) ? NULL : value;
}

static char *trimmed_text(const cJSON *value)
{
	char *text = json_text(value);

	if (text && !*g_strstrip(text))
		g_clear_pointer(&text, g_free);
	return text;
}

char *record_text(const cJSON *object, const char *name)
{
	return trimmed_text(record_member(object, name));
}

char *record_name(const struct record_reader *reader, const char *id)
{
	g_autofree char *folded = text_fold(id[0] == '#' ? id + 1 : id);

	return g_strconcat(reader->mapping.format, ":", folded, NULL);
}

/* A person, label or milestone may be an object. These members name it, the best one first. */
static const char *const naming_members[] = { "login", "name", "title", NULL };
/* These members say which task an object refers to. */
static const char *const referring_members[] = { "numberAndTitle", "url", "number", "id", NULL };

static char *text_or_member(const cJSON *value, const char *const *members)
{
	char *text = trimmed_text(value);

	for (; !text && *members; members++)
		text = record_text(value, *members);
	return text;
}

/* Returns the items of a list, of a cell with separators, or of a lone value. */
static char **items_of(const struct draft *draft, const cJSON *value, const char *const *members)
{
	const char *separators = json_string(draft->reader->mapping.table, "separators");

	if (separators && cJSON_IsString(value))
		return text_split(value->valuestring, separators);
	/* GitHub wraps some lists. */
	if (record_member(value, "nodes"))
		value = record_member(value, "nodes");

	g_autoptr(GStrvBuilder) items = g_strv_builder_new();
	const bool is_list = cJSON_IsArray(value);
	for (const cJSON *item = is_list ? value->child : value; item; item = item->next) {
		g_autofree char *text = text_or_member(item, members);
		if (text)
			g_strv_builder_add(items, text);
		if (!is_list)
			break;
	}
	return g_strv_builder_end(items);
}

static bool is_blank(const cJSON *value)
{
	if (cJSON_IsString(value))
		return !value->valuestring[strspn(value->valuestring, " \t\n")];
	if (cJSON_IsArray(value) || cJSON_IsObject(value))
		return !value->child;
	return cJSON_IsNull(value);
}

/* A value that we cannot read is kept in the notes. */
static void remark(struct draft *draft, const cJSON *value, const char *text)
{
	g_string_append_printf(draft->remarks, "- %s: %s\n", value->string, text);
	import_count(draft->reader->import, COUNT_IN_NOTES, value->string);
}

static void add_tag(struct draft *draft, const char *tag)
{
	json_push(draft->fields, "tags", cJSON_CreateString(tag));
}

static void append_paragraph(GString *out, const char *text)
{
	if (!*text)
		return;
	if (out->len)
		g_string_append(out, "\n\n");
	g_string_append(out, text);
}

static char *prose_of(const cJSON *value)
{
	g_auto(GStrv) texts = json_texts(value);
	g_autofree char *joined = g_strjoinv("\n", texts);

	return g_strchomp(text_with_line_feeds(joined, strlen(joined)));
}

/* "testStrategy" and "test_strategy" both give the heading "Test strategy". */
static void add_section(struct draft *draft, const cJSON *value)
{
	g_autoptr(GString) heading = g_string_new("## ");
	g_autofree char *text = prose_of(value);

	g_string_append_c(heading, g_ascii_toupper(value->string[0]));
	for (const char *p = value->string + 1; *p; p++) {
		if (g_ascii_isupper(*p) && g_ascii_islower(p[-1]))
			g_string_append_c(heading, ' ');
		g_string_append_c(heading, *p == '_' ? ' ' : g_ascii_tolower(*p));
	}
	append_paragraph(draft->sections, heading->str);
	append_paragraph(draft->sections, text);
}

/* Sets `*time` to NULL for text that is no date. Only a date that could be either of two fails. */
static bool read_time(const struct draft *draft, const char *text, GDateTime **time, GError **err)
{
	const enum date_order order = draft->reader->import->date_order;

	*time = written_date_read(text, order, draft->reader->zone);
	if (!*time && written_date_is_ambiguous(text))
		return fail(err, ERR_FAILED,
			    "the date %s could have its day or its month first, and no other date "
			    "settles it; add --dates dmy or --dates mdy",
			    text);
	return true;
}

static bool set_time(struct draft *draft, enum meaning meaning, const char *field, GError **err)
{
	const cJSON *value = draft->chosen[meaning].value;
	g_autofree char *text = trimmed_text(value);
	g_autoptr(GDateTime) time = NULL;

	if (!value || !text)
		return true;
	if (!read_time(draft, text, &time, err))
		return false;
	if (!time) {
		remark(draft, value, text);
		return true;
	}
	const bool is_day = meaning == MEANS_DUE || meaning == MEANS_DEFER;
	g_autofree char *stored = is_day ? written_date_day(time) : written_date_time(time);
	json_set_string(draft->fields, field, stored);
	return true;
}

static bool take_finished(struct draft *draft, const cJSON *value, GError **err)
{
	g_autofree char *text = prose_of(value);
	g_autoptr(GDateTime) time = NULL;

	if (!read_time(draft, g_strstrip(text), &time, err))
		return false;
	if (time) {
		/* Programs in Go write the year 1 for a time that is not set. */
		if (g_date_time_get_year(time) == 1)
			return true;
		draft->is_finished = true;
		text_take(&draft->finished_at, written_date_time(time));
		return true;
	}
	const int status = mapping_word(&draft->reader->mapping, text).status;
	if (status == STATUS_DONE || mapping_lists(mapping_table("ticks"), text))
		draft->is_finished = true;
	else if (status != STATUS_TODO && !text_is(text, "0"))
		remark(draft, value, text);
	return true;
}

static bool take_comment(struct draft *draft, const cJSON *item, GError **err)
{
	static const char *const times[] = { "created_at", "createdAt", "created", NULL };
	static const char *const texts[] = { "text", "body", NULL };
	g_autofree char *written = text_or_member(item, texts);
	g_autofree char *by = text_or_member(record_member(item, "author"), naming_members);
	g_autofree char *when = cJSON_IsObject(item) ? text_or_member(item, times) : NULL;
	g_autoptr(GDateTime) time = NULL;

	if (!written)
		return true;
	if (when && !read_time(draft, when, &time, err))
		return false;

	g_autofree char *at = time ? written_date_time(time) : clock_format(clock_now());
	g_autofree char *text = text_with_line_feeds(written, strlen(written));
	const char *name = text_or(by, "import");
	if (name[0] == '@')
		name++;
	json_push(draft->fields, "comments", json_object("at", at, "by", name, "text", text, NULL));
	return true;
}

static bool take_comments(struct draft *draft, const cJSON *value, GError **err)
{
	/* A number here only says how many comments there are. */
	if (!cJSON_IsArray(value) && !cJSON_IsString(value)) {
		import_count(draft->reader->import, COUNT_UNMAPPED, value->string);
		return true;
	}
	if (cJSON_IsString(value))
		return take_comment(draft, value, err);
	for (const cJSON *item = value->child; item; item = item->next)
		if (!take_comment(draft, item, err))
			return false;
	return true;
}

static void take_link(struct draft *draft, enum meaning meaning, const char *id)
{
	g_autofree char *name = record_name(draft->reader, id);

	if (meaning == MEANS_BLOCKS)
		g_ptr_array_add(draft->blocks, g_steal_pointer(&name));
	else
		json_push(draft->fields, "dependsOn", cJSON_CreateString(name));
}

static void take_name(struct draft *draft, const cJSON *value, enum meaning meaning,
		      const char *name)
{
	const struct mapping *mapping = &draft->reader->mapping;

	if (meaning == MEANS_ASSIGNEE && json_has(draft->fields, "assignee")) {
		remark(draft, value, name);
	} else if (meaning == MEANS_ASSIGNEE) {
		json_set_string(draft->fields, "assignee", name);
	} else if (meaning == MEANS_TAGS) {
		add_tag(draft, name);
	} else {
		const struct mapped_word word = mapping_word(mapping, name);
		const bool says_something =
			meaning == MEANS_KIND ? !word.is_plain_kind : word.is_tagged;
		g_autofree char *lower = g_utf8_strdown(name, -1);
		if (says_something)
			add_tag(draft, lower);
		if (meaning == MEANS_RESOLUTION && word.status == STATUS_DONE)
			draft->is_finished = true;
	}
}

/* Of several keys for a meaning that has one value, the best is kept and the others counted. */
static void choose(struct draft *draft, struct mapped_key key, const cJSON *value)
{
	const cJSON *other = draft->chosen[key.meaning].value;

	if (!other || key.rank < draft->chosen[key.meaning].rank) {
		draft->chosen[key.meaning].value = value;
		draft->chosen[key.meaning].rank = key.rank;
	} else {
		other = value;
	}
	if (key.meaning == MEANS_ID) {
		g_autofree char *id = prose_of(value);
		g_ptr_array_add(draft->ids, record_name(draft->reader, g_strstrip(id)));
	} else if (other && key.meaning != MEANS_PARENT) {
		import_count(draft->reader->import, COUNT_UNMAPPED, other->string);
	}
}

static bool take_member(struct draft *draft, const cJSON *value, GError **err)
{
	const struct mapped_key key = mapping_key(&draft->reader->mapping, value->string);
	g_auto(GStrv) items = NULL;
	g_autofree char *prose = NULL;

	switch (key.meaning) {
	case MEANS_FINISHED:
		return take_finished(draft, value, err);
	case MEANS_COMMENTS:
		return take_comments(draft, value, err);
	case MEANS_RESOLUTION:
	case MEANS_ASSIGNEE:
	case MEANS_TAGS:
	case MEANS_KIND:
		items = items_of(draft, value, naming_members);
		for (char **item = items; *item; item++)
			take_name(draft, value, key.meaning, *item);
		break;
	case MEANS_DEPENDENCIES:
	case MEANS_BLOCKS:
		items = items_of(draft, value, referring_members);
		for (char **item = items; *item; item++)
			take_link(draft, key.meaning, *item);
		break;
	case MEANS_NOTES:
		prose = prose_of(value);
		append_paragraph(draft->notes, prose);
		break;
	case MEANS_SECTION:
		add_section(draft, value);
		break;
	case MEANS_NOTHING:
		if (!cJSON_IsFalse(value))
			import_count(draft->reader->import, COUNT_UNMAPPED, value->string);
		break;
	case MEANS_IGNORED:
		break;
	default:
		choose(draft, key, value);
	}
	return true;
}

static char *chosen_text(const struct draft *draft, enum meaning meaning)
{
	return text_or_member(draft->chosen[meaning].value, naming_members);
}

static void set_status(struct draft *draft, const char *name, struct mapped_word word)
{
	g_autofree char *category_name = chosen_text(draft, MEANS_CATEGORY);
	const int category = mapping_word(&draft->reader->mapping, category_name).status;
	int status = word.status;

	if (status < 0 || category == STATUS_DONE)
		status = category;
	if (status < 0 && draft->is_finished)
		status = STATUS_DONE;
	if (status < 0 && name)
		import_count(draft->reader->import, COUNT_UNKNOWN_STATUS, name);
	if (name && (word.status < 0 || word.is_tagged)) {
		g_autofree char *lower = g_utf8_strdown(name, -1);
		add_tag(draft, lower);
	}
	json_set_string(draft->fields, "status", status_names[MAX(status, STATUS_TODO)]);
	if (status != STATUS_DONE)
		return;
	/* Otherwise all that was finished long ago would look as if it was finished today. */
	const char *last_change = text_or(json_string(draft->fields, "updatedAt"),
					  json_string(draft->fields, "createdAt"));
	json_set_string(draft->fields, "doneAt", text_or(draft->finished_at, last_change));
}

static void set_priority(struct draft *draft)
{
	if (!draft->chosen[MEANS_PRIORITY].value)
		return;

	g_autofree char *name = chosen_text(draft, MEANS_PRIORITY);
	const int priority = mapping_word(&draft->reader->mapping, name).priority;

	if (priority >= 0)
		json_set_string(draft->fields, "priority", priority_names[priority]);
	else if (name)
		remark(draft, draft->chosen[MEANS_PRIORITY].value, name);
}

static void set_parent(struct draft *draft)
{
	g_autofree char *id = text_or_member(draft->chosen[MEANS_PARENT].value, referring_members);
	g_autofree char *name = id ? record_name(draft->reader, id) : NULL;

	json_set_string(draft->fields, "parent", name);
}

static void set_notes(struct draft *draft)
{
	append_paragraph(draft->notes, draft->sections->str);
	append_paragraph(draft->notes, g_strchomp(draft->remarks->str));
	json_set_string(draft->fields, "notes", draft->notes->str);
}

/* The origin of a task whose id, if it has one, may mean another task in another file. */
static char *local_origin(const struct draft *draft, const cJSON *record, const char *id)
{
	struct record_reader *reader = draft->reader;
	g_autofree char *mark = NULL;

	if (reader->distinguishing_key)
		mark = record_text(record, reader->distinguishing_key);
	g_autofree char *folded = text_fold(text_or(mark, json_string(draft->fields, "title")));
	g_autofree char *name = record_name(reader, text_or(id, ""));
	g_autofree char *origin =
		g_strdup_printf("%s" IMPORT_ORIGIN_MARK "%016" G_GINT64_MODIFIER "x", name,
				text_hash(folded, strlen(folded)));
	const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(reader->repeats, origin)) + 1;

	g_hash_table_insert(reader->repeats, g_strdup(origin), GUINT_TO_POINTER(count));
	return g_strdup_printf("%s-%u", origin, count);
}

static bool add_draft(struct draft *draft, const cJSON *record, GError **err)
{
	struct import *import = draft->reader->import;
	g_autofree char *id = chosen_text(draft, MEANS_ID);
	g_autofree char *origin = NULL;

	if (id && draft->reader->has_global_ids)
		origin = record_name(draft->reader, id);
	else
		origin = local_origin(draft, record, id);
	if (g_hash_table_contains(import->names, origin)) {
		import_count(import, COUNT_REPEATED, id);
		return true;
	}
	/* A sheet without ids refers to its rows by their titles. */
	if (!id)
		g_ptr_array_add(draft->ids,
				record_name(draft->reader, json_string(draft->fields, "title")));
	if (!import_add(import, origin, NULL, draft->fields, err))
		return false;
	for (guint i = 0; i < draft->ids->len; i++)
		import_alias(import, origin, draft->ids->pdata[i]);
	for (guint i = 0; i < draft->blocks->len; i++)
		import_blocks(import, origin, draft->blocks->pdata[i]);
	return true;
}

bool record_add(struct record_reader *reader, const cJSON *record, GError **err)
{
	g_auto(Draft) draft = {
		.reader = reader,
		.fields = cJSON_CreateObject(),
		.notes = g_string_new(NULL),
		.sections = g_string_new(NULL),
		.remarks = g_string_new(NULL),
		.ids = g_ptr_array_new_with_free_func(g_free),
		.blocks = g_ptr_array_new_with_free_func(g_free),
	};

	if (!cJSON_IsObject(record))
		return fail(err, ERR_FAILED, "a task must be a JSON object");
	for (const cJSON *value = record->child; value; value = value->next)
		if (!is_blank(value) && !take_member(&draft, value, err))
			return false;

	g_autofree char *title = chosen_text(&draft, MEANS_TITLE);
	g_autofree char *status = chosen_text(&draft, MEANS_STATUS);
	const struct mapped_word status_word = mapping_word(&reader->mapping, status);
	if (status_word.is_deleted || !title) {
		import_count(reader->import,
			     status_word.is_deleted ? COUNT_DELETED : COUNT_UNTITLED, NULL);
		return true;
	}
	json_set_string(draft.fields, "title", title);
	if (!set_time(&draft, MEANS_CREATED, "createdAt", err) ||
	    !set_time(&draft, MEANS_UPDATED, "updatedAt", err) ||
	    !set_time(&draft, MEANS_DUE, "due", err) ||
	    !set_time(&draft, MEANS_DEFER, "defer", err))
		return false;
	set_status(&draft, status, status_word);
	set_priority(&draft);
	set_parent(&draft);
	set_notes(&draft);
	return add_draft(&draft, record, err);
}
