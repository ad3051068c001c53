#include "base/yamltree.h"

#include "base/text.h"

#include <yaml.h>

struct yaml_reader {
	yaml_parser_t parser;
	yaml_event_t event;
	GHashTable *anchors; /* maps a name to its struct yaml_anchor */
	/* Counts the nodes so far. A long text counts as many, because an alias copies it. */
	size_t nodes;
	int deepest;
	GError **err;
};

struct yaml_anchor {
	cJSON *value;
	size_t nodes;
	int height;
};

static void anchor_free(void *data)
{
	struct yaml_anchor *anchor = data;

	cJSON_Delete(anchor->value);
	g_free(anchor);
}

static int line(const struct yaml_reader *r)
{
	return (int)r->event.start_mark.line + 1;
}

static cJSON *refuse(const struct yaml_reader *r, const char *cause)
{
	return fail_null(r->err, ERR_FAILED, "line %d: %s", line(r), cause);
}

/* Advice for the faults that people make most. */
static const char *hint_for(const yaml_parser_t *p)
{
	if (p->buffer.pointer && *p->buffer.pointer == '\t')
		return " (indent with spaces, not tabs)";
	if (text_is(p->context, "while scanning an alias"))
		return " (put quotes around a value that starts with *)";
	return "";
}

static bool advance(struct yaml_reader *r)
{
	const yaml_parser_t *p = &r->parser;

	yaml_event_delete(&r->event);
	if (yaml_parser_parse(&r->parser, &r->event))
		return true;
	if (p->error == YAML_READER_ERROR)
		return fail(r->err, ERR_FAILED, "byte %zu: %s; save the file as UTF-8 text",
			    p->problem_offset, p->problem);
	return fail(r->err, ERR_FAILED, "line %zu, column %zu: %s%s", p->problem_mark.line + 1,
		    p->problem_mark.column + 1, text_or(p->problem, "cannot be read"), hint_for(p));
}

static cJSON *plain_scalar(const char *text)
{
	static const char *const nulls[] = { "", "~", "null", NULL };
	static const char *const booleans[] = { "false", "true", NULL };
	const int boolean = text_index(text, booleans);
	char *end;

	if (text_index(text, nulls) >= 0)
		return cJSON_CreateNull();
	const double number = g_ascii_strtod(text, &end);
	const bool is_number = !*end && strspn(text, "0123456789+-.eE") == strlen(text);
	cJSON *value;
	if (boolean >= 0)
		value = cJSON_CreateBool(boolean);
	else if (is_number)
		value = cJSON_CreateNumber(number);
	else
		return cJSON_CreateString(text);
	value->valuestring = g_strdup(text);
	return value;
}

static cJSON *read_scalar(const struct yaml_reader *r)
{
	const char *text = (const char *)r->event.data.scalar.value;
	const char *tag = (const char *)r->event.data.scalar.tag;

	if (strlen(text) != r->event.data.scalar.length)
		return refuse(r, "a value holds a NUL character");
	if (text_is(tag, "tag:yaml.org,2002:js"))
		return cJSON_CreateRaw(text);
	if (r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !text_is(tag, YAML_STR_TAG))
		return plain_scalar(text);
	return cJSON_CreateString(text);
}

static cJSON *read_value(struct yaml_reader *r, int depth);

static cJSON *read_sequence(struct yaml_reader *r, int depth)
{
	g_autoptr(cJSON) list = cJSON_CreateArray();

	while (advance(r)) {
		if (r->event.type == YAML_SEQUENCE_END_EVENT)
			return g_steal_pointer(&list);
		if (!cJSON_AddItemToArray(list, read_value(r, depth + 1)))
			break;
	}
	return NULL;
}

static cJSON *read_mapping(struct yaml_reader *r, int depth)
{
	g_autoptr(cJSON) object = cJSON_CreateObject();
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	while (advance(r)) {
		if (r->event.type == YAML_MAPPING_END_EVENT)
			return g_steal_pointer(&object);
		if (r->event.type != YAML_SCALAR_EVENT)
			return refuse(r, "a key must be a plain name");

		const int key_line = line(r);
		r->nodes += r->event.data.scalar.length / 64;
		char *key = g_strdup((const char *)r->event.data.scalar.value);
		if (!g_hash_table_add(seen, key))
			return fail_null(r->err, ERR_FAILED,
					 "line %d: '%s' is given twice; keep one", key_line, key);
		if (!advance(r))
			break;
		cJSON *value = read_value(r, depth + 1);
		if (!value)
			break;
		value->valueint = key_line;
		cJSON_AddItemToObject(object, key, value);
	}
	return NULL;
}

static bool count_nodes(struct yaml_reader *r, size_t nodes, int depth)
{
	r->nodes += nodes;
	r->deepest = MAX(r->deepest, depth);
	if (depth > YAML_MAX_DEPTH)
		return refuse(r, "nested more than " G_STRINGIFY(YAML_MAX_DEPTH) " deep");
	if (r->nodes > YAML_MAX_NODES)
		return refuse(r, "more than " G_STRINGIFY(YAML_MAX_NODES) " values");
	return true;
}

static cJSON *read_alias(struct yaml_reader *r, int depth)
{
	const struct yaml_anchor *anchor =
		g_hash_table_lookup(r->anchors, r->event.data.alias.anchor);

	if (!anchor)
		return refuse(
			r, "an alias names no finished anchor; quote a value that starts with *");
	if (!count_nodes(r, anchor->nodes, depth + anchor->height))
		return NULL;
	return cJSON_Duplicate(anchor->value, true);
}

static cJSON *read_node(struct yaml_reader *r, int depth)
{
	if (r->event.type == YAML_SCALAR_EVENT)
		return read_scalar(r);
	if (r->event.type == YAML_SEQUENCE_START_EVENT)
		return read_sequence(r, depth);
	return read_mapping(r, depth);
}

static cJSON *read_value(struct yaml_reader *r, int depth)
{
	const yaml_event_type_t type = r->event.type;
	const size_t before = r->nodes;
	const int start = line(r), deepest = r->deepest;

	if (type == YAML_ALIAS_EVENT)
		return read_alias(r, depth);
	r->deepest = 0;
	size_t nodes = 1;
	if (type == YAML_SCALAR_EVENT)
		nodes += r->event.data.scalar.length / 64;
	if (!count_nodes(r, nodes, depth))
		return NULL;

	/* The anchor is the first member in the events of scalars, sequences and mappings alike. */
	g_autofree char *name = g_strdup((const char *)r->event.data.scalar.anchor);
	cJSON *value = read_node(r, depth);
	if (value)
		value->valueint = start;
	if (value && name) {
		const struct yaml_anchor anchor = { cJSON_Duplicate(value, true), r->nodes - before,
						    r->deepest - depth };
		g_hash_table_insert(r->anchors, g_steal_pointer(&name),
				    g_memdup2(&anchor, sizeof(anchor)));
		r->nodes += anchor.nodes;
	}
	r->deepest = MAX(r->deepest, deepest);
	return value;
}

static cJSON *read_stream(struct yaml_reader *r)
{
	g_autoptr(cJSON) root = NULL;

	while (advance(r)) {
		if (r->event.type == YAML_STREAM_END_EVENT) {
			if (!root)
				return cJSON_CreateObject();
			return g_steal_pointer(&root);
		}
		if (r->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (!advance(r))
			break;
		g_autoptr(cJSON) document = read_value(r, 0);
		if (!document)
			break;
		if (cJSON_IsNull(document))
			continue;
		if (root)
			return fail_null(
				r->err, ERR_FAILED,
				"line %d: a second document starts; remove the '---' above it",
				yaml_line(document));
		root = g_steal_pointer(&document);
	}
	return NULL;
}

cJSON *yaml_read(struct span text, GError **err)
{
	g_autoptr(GHashTable) anchors =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, anchor_free);
	struct yaml_reader r = { .anchors = anchors, .err = err };

	yaml_parser_initialize(&r.parser);
	yaml_parser_set_input_string(&r.parser, (const unsigned char *)text.start, text.len);
	cJSON *root = read_stream(&r);
	yaml_event_delete(&r.event);
	yaml_parser_delete(&r.parser);
	return root;
}

int yaml_line(const cJSON *value)
{
	return value->valueint;
}

bool yaml_is_script(const cJSON *value)
{
	return cJSON_IsRaw(value);
}
