#include "config/yaml_edit.h"

#include "base/text.h"
#include "base/yamltree.h"

#include <yaml.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define INDENT 2

/* Reads through a valid text. Places in it count characters, as libyaml does. */
struct cursor {
	yaml_parser_t parser;
	yaml_event_t event;
	size_t content_end; /* of the last event that stands for some text */
	int depth;	    /* mappings and lists that are open */
};

enum edit_kind {
	EDIT_REPLACE,	/* what follows a key */
	EDIT_ADD,	/* a key after the last one of a mapping */
	EDIT_ADD_FIRST, /* a key in a mapping that has none */
};

struct edit {
	enum edit_kind kind;
	size_t start, end;
	bool in_braces;
	int column;		 /* of the mapping's keys */
	const char *const *path; /* from the key that is replaced or added */
};

static bool opens(const yaml_event_t *event)
{
	return event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT;
}

static bool closes(const yaml_event_t *event)
{
	return event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT;
}

static void advance(struct cursor *cursor)
{
	const yaml_event_t *event = &cursor->event;

	yaml_event_delete(&cursor->event);
	yaml_parser_parse(&cursor->parser, &cursor->event);
	if (opens(event))
		cursor->depth++;
	if (closes(event))
		cursor->depth--;
	/* An indented block ends with an empty event, which lies past the comments after it. */
	if (event->type == YAML_SCALAR_EVENT || event->end_mark.index > event->start_mark.index)
		cursor->content_end = event->end_mark.index;
}

/* Starts on the opening of a mapping. */
static struct edit find_in_mapping(struct cursor *cursor, const char *const *path)
{
	const yaml_event_t *event = &cursor->event;
	const int depth = cursor->depth;
	struct edit edit = {
		.kind = EDIT_ADD_FIRST,
		.start = event->end_mark.index,
		.end = event->end_mark.index,
		.in_braces = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE,
		.path = path,
	};

	for (advance(cursor); event->type == YAML_SCALAR_EVENT; advance(cursor)) {
		const bool is_wanted = text_is((const char *)event->data.scalar.value, *path);
		edit.column = (int)event->start_mark.column;
		edit.start = event->end_mark.index;
		advance(cursor);
		if (is_wanted && path[1] && event->type == YAML_MAPPING_START_EVENT)
			return find_in_mapping(cursor, path + 1);
		while (cursor->depth > depth)
			advance(cursor);
		edit.end = cursor->content_end;
		if (is_wanted) {
			edit.kind = EDIT_REPLACE;
			return edit;
		}
		edit.kind = EDIT_ADD;
		edit.start = edit.end;
	}
	return edit;
}

static struct edit find_edit(const char *text, const char *const *path)
{
	const size_t length = (size_t)g_utf8_strlen(text, -1);
	struct edit edit = { EDIT_ADD_FIRST, length, length, .path = path };
	struct cursor cursor = { 0 };

	yaml_parser_initialize(&cursor.parser);
	yaml_parser_set_input_string(&cursor.parser, (const unsigned char *)text, strlen(text));
	do
		advance(&cursor);
	while (!opens(&cursor.event) && cursor.event.type != YAML_NO_EVENT);
	if (cursor.event.type == YAML_MAPPING_START_EVENT)
		edit = find_in_mapping(&cursor, path);
	yaml_event_delete(&cursor.event);
	yaml_parser_delete(&cursor.parser);
	return edit;
}

/* Puts a copy of `value` at `path` below `object`. */
static void set_at(cJSON *object, const char *const *path, const cJSON *value)
{
	for (; path[1]; path++) {
		if (!cJSON_IsObject(json_get(object, *path)))
			json_set(object, *path, cJSON_CreateObject());
		object = cJSON_GetObjectItemCaseSensitive(object, *path);
	}
	json_set_copy(object, *path, value);
}

/* Appends what follows a key that stands at `column`. */
static void append_indented(GString *out, const cJSON *value, int column, const char *line_end)
{
	g_string_append_c(out, ':');
	if (!cJSON_IsObject(value) || !value->child) {
		g_string_append_c(out, ' ');
		json_append(out, value);
		return;
	}
	for (const cJSON *member = value->child; member; member = member->next) {
		g_string_append_printf(out, "%s%*s%s", line_end, column + INDENT, "",
				       member->string);
		append_indented(out, member, column + INDENT, line_end);
	}
}

static void append_in_braces(GString *out, enum edit_kind kind, const cJSON *member)
{
	if (kind == EDIT_ADD)
		g_string_append(out, ", ");
	if (kind != EDIT_REPLACE)
		g_string_append(out, member->string);
	g_string_append(out, ": ");
	json_append(out, member);
}

static bool is_at_line_start(const GString *out)
{
	return out->len == 0 || out->str[out->len - 1] == '\n';
}

/* `rest` is the text after the edit; returns what is left of it to append. */
static const char *append_lines(GString *out, const struct edit *edit, const cJSON *member,
				const char *rest, const char *line_end)
{
	if (edit->kind == EDIT_REPLACE) {
		append_indented(out, member, edit->column, line_end);
		return rest;
	}
	/* A comment stays on the line that it follows. */
	while (*rest && !is_at_line_start(out))
		g_string_append_c(out, *rest++);
	if (!is_at_line_start(out))
		g_string_append(out, line_end);
	g_string_append_printf(out, "%*s%s", edit->column, "", member->string);
	append_indented(out, member, edit->column, line_end);
	g_string_append(out, line_end);
	return rest;
}

char *yaml_edit_set(const char *text, const char *const *path, const cJSON *value)
{
	g_autoptr(cJSON) expected = yaml_read(span_of(text), NULL);

	if (!cJSON_IsObject(expected))
		return NULL;
	set_at(expected, path, value);

	const char *content = text;
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		content += strlen(BYTE_ORDER_MARK);
	const struct edit edit = find_edit(content, path);
	const char *start = g_utf8_offset_to_pointer(content, (glong)edit.start);
	const char *rest = g_utf8_offset_to_pointer(content, (glong)edit.end);
	const char *line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
	g_autoptr(GString) out = g_string_new_len(content, start - content);
	g_autoptr(cJSON) added = cJSON_CreateObject();

	set_at(added, edit.path, value);
	if (edit.in_braces)
		append_in_braces(out, edit.kind, added->child);
	else
		rest = append_lines(out, &edit, added->child, rest, line_end);
	g_string_append(out, rest);
	g_string_prepend_len(out, text, content - text);

	g_autoptr(cJSON) result = yaml_read(span_of(out->str), NULL);
	if (!cJSON_Compare(result, expected, true))
		return NULL;
	return g_string_free(g_steal_pointer(&out), FALSE);
}
