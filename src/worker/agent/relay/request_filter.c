#include "worker/agent/relay/request_filter.h"

#include "base/text.h"
#include "worker/agent/relay/request_names.h"

#define MAX_REMOVED 10 /* that are named */
#define MAX_SHOWN_NAME 60

/* What a value is in its request. The items of a list are what the list is. */
enum request_part {
	PART_REQUEST,
	PART_TOOL,
	PART_CHOICE,
	PART_MODEL,
	PART_ADDRESS,
	PART_SOUND,
	PART_OTHER,
};

/*
 * The functions that copy a value to `out` return whether it may stay. One that may not takes with
 * it the nearest item of a list or member of the request, such as an image among a message's parts.
 */
struct request_walk {
	struct scan scan;
	GString *out;
	const cJSON *more_members;
	GPtrArray *removed;
	int kept_tools, removed_tools;
	bool has_searching_model;
};

/* What has been seen of one object so far. */
struct object_walk {
	enum request_part part;
	bool may_stay;
	bool is_agents_tool;
	struct span unknown_member; /* of a tool */
};

static void note_removal(struct request_walk *walk, const char *kind, struct span name)
{
	if (walk->removed->len == MAX_REMOVED)
		return;

	g_autoptr(GString) words = g_string_new(kind);
	text_append_clean(words, name.start, MIN(name.len, MAX_SHOWN_NAME), TEXT_LINE);
	if (!g_ptr_array_find_with_equal_func(walk->removed, words->str, g_str_equal, NULL))
		g_ptr_array_add(walk->removed, text_steal(&words));
}

static struct span copy_whole(struct request_walk *walk)
{
	const struct span value = scan_value(&walk->scan);

	g_string_append_len(walk->out, value.start, (gssize)value.len);
	return value;
}

static void separate(GString *out)
{
	const char last = out->str[out->len - 1];

	if (last != '{' && last != '[')
		g_string_append_c(out, ',');
}

/* Base64 and the ids of files have no colon or dot, and an escape could stand for either. */
static bool is_file_itself(struct span string)
{
	const struct span text = span_unquoted(string);

	if (strncmp(text.start, "data:", strlen("data:")) == 0)
		return true;
	/* A local server may open a path. Only the base64 of a JPEG starts like one. */
	if (*text.start == '/' && strncmp(text.start, "/9j/", strlen("/9j/")) != 0)
		return false;
	return strcspn(text.start, ":.\\\"") == text.len;
}

static bool copy_scalar(struct request_walk *walk, enum request_part part)
{
	const bool is_string = scan_peek(&walk->scan) == '"';
	const struct span value = copy_whole(walk);

	if (!is_string || walk->scan.problem || part == PART_OTHER)
		return true;
	if (part == PART_ADDRESS || part == PART_SOUND) {
		if (is_file_itself(value))
			return true;
		note_removal(walk, "a file that is given by its address", span_of(""));
		return false;
	}

	g_autofree char *text = json_span_text(value);
	if (part == PART_MODEL) {
		if (request_model_searches(text))
			walk->has_searching_model = true;
		return true;
	}
	if (part == PART_CHOICE && request_is_harmless_choice(text))
		return true;
	note_removal(walk, "the tool ", span_unquoted(value));
	return false;
}

static bool copy_value(struct request_walk *walk, enum request_part part);

static void copy_list(struct request_walk *walk, enum request_part part)
{
	g_string_append_c(walk->out, '[');
	for (scan_enter(&walk->scan, '['); scan_item(&walk->scan);) {
		const size_t before = walk->out->len;
		separate(walk->out);
		if (!copy_value(walk, part))
			g_string_truncate(walk->out, before);
	}
	g_string_append_c(walk->out, ']');
}

static enum request_part part_of_member(enum request_part object, unsigned traits)
{
	if (traits & (NAME_OF_TOOLS | NAME_OF_TOOL))
		return PART_TOOL;
	if (traits & NAME_OF_REQUEST)
		return PART_REQUEST;
	if (traits & NAME_OF_CHOICE)
		return PART_CHOICE;
	if (traits & NAME_OF_MODEL)
		return PART_MODEL;
	if (traits & NAME_OF_SOUND)
		return PART_SOUND;
	if ((traits & NAME_OF_ADDRESS) || (object == PART_SOUND && (traits & NAME_OF_BYTES)))
		return PART_ADDRESS;
	return PART_OTHER;
}

static bool is_allowed_by_user(const struct request_walk *walk, struct span key)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, walk->more_members)
		if (span_same(key, span_of(name->valuestring)))
			return true;
	return false;
}

/* This and the next two return whether the member stays in its object. */
static bool copy_request_member(struct request_walk *walk, struct span key, unsigned traits)
{
	if (is_allowed_by_user(walk, key)) {
		copy_whole(walk);
		return true;
	}
	if (traits & NAME_IN_REQUEST)
		return copy_value(walk, part_of_member(PART_REQUEST, traits));

	/* A setting that is switched off may stay, and must if the server's default is on. */
	const struct span value = copy_whole(walk);
	if (span_same(value, span_of("false")) || span_same(value, span_of("null")))
		return true;
	note_removal(walk, "the setting ", key);
	return false;
}

static bool copy_type(struct request_walk *walk, struct object_walk *object)
{
	const struct span value = copy_whole(walk);
	g_autofree char *type = json_span_text(value);

	if (!type)
		return span_same(value, span_of("null"));
	if (object->part == PART_CHOICE && request_is_harmless_choice(type))
		return true;
	if (request_is_harmless_tool(type)) {
		object->is_agents_tool = true;
		return true;
	}
	note_removal(walk, "the tool ", span_unquoted(value));
	object->may_stay = false;
	return false;
}

static bool copy_member(struct request_walk *walk, struct object_walk *object, struct span key)
{
	const unsigned traits = request_name_traits(key);
	const bool is_tool = object->part == PART_TOOL;

	if (object->part == PART_REQUEST)
		return copy_request_member(walk, key, traits);
	if ((traits & NAME_OF_TYPE) && (is_tool || object->part == PART_CHOICE))
		return copy_type(walk, object);
	if (is_tool && (traits & NAME_OF_FUNCTION))
		object->is_agents_tool = true;
	if (is_tool && !(traits & NAME_IN_TOOL)) {
		/* In Gemini's format, such a member is itself a tool of the provider. */
		object->unknown_member = key;
		scan_value(&walk->scan);
		return false;
	}
	if (traits & NAME_IS_UNCLEAR) {
		note_removal(walk, "the setting ", key);
		scan_value(&walk->scan);
		return false;
	}
	if (traits & NAME_OF_DATA)
		copy_whole(walk);
	else if (!copy_value(walk, part_of_member(object->part, traits)))
		object->may_stay = false;
	return true;
}

static bool tool_may_stay(struct request_walk *walk, const struct object_walk *tool)
{
	if (tool->may_stay && tool->unknown_member.start)
		note_removal(walk, "the tool ", tool->unknown_member);
	else if (tool->may_stay && !tool->is_agents_tool)
		note_removal(walk, "a tool of no known kind", span_of(""));
	if (tool->may_stay && tool->is_agents_tool) {
		walk->kept_tools++;
		return true;
	}
	walk->removed_tools++;
	return false;
}

static bool copy_object(struct request_walk *walk, enum request_part part)
{
	struct object_walk object = { .part = part, .may_stay = true };
	struct span key;

	g_string_append_c(walk->out, '{');
	for (scan_enter(&walk->scan, '{'); scan_member(&walk->scan, &key);) {
		const size_t before = walk->out->len;
		separate(walk->out);
		/* The key's quotes stand on either side of its span. */
		g_string_append_len(walk->out, key.start - 1, (gssize)key.len + 2);
		g_string_append_c(walk->out, ':');
		if (!copy_member(walk, &object, key))
			g_string_truncate(walk->out, before);
	}
	g_string_append_c(walk->out, '}');
	if (part == PART_TOOL)
		return tool_may_stay(walk, &object);
	return object.may_stay;
}

static bool copy_value(struct request_walk *walk, enum request_part part)
{
	const char first = scan_peek(&walk->scan);

	if (first == '{')
		return copy_object(walk, part);
	if (first != '[')
		return copy_scalar(walk, part);
	copy_list(walk, part);
	return true;
}

bool request_filter(struct span body, const cJSON *more_members, struct filtered_request *filtered,
		    GError **err)
{
	g_autoptr(GString) out = g_string_sized_new(body.len);
	struct request_walk walk = { scan_of(body), out, more_members,
				     g_ptr_array_new_with_free_func(g_free) };

	*filtered = (struct filtered_request){ .removed = walk.removed };
	copy_object(&walk, PART_REQUEST);
	if (!scan_finish(&walk.scan, body, err)) {
		g_prefix_error(err, "its body cannot be checked: ");
		return false;
	}
	if (walk.has_searching_model)
		return fail(err, ERR_FAILED, "its model searches the web");
	/* Agents search in a request of its own. Without the tool, the model would invent results.
	 */
	if (walk.removed_tools > 0 && walk.kept_tools == 0)
		return fail(err, ERR_FAILED, "it offers only tools that the provider runs");
	filtered->body = g_string_free_to_bytes(g_steal_pointer(&out));
	return true;
}

void filtered_request_clear(struct filtered_request *filtered)
{
	g_clear_pointer(&filtered->body, g_bytes_unref);
	g_clear_pointer(&filtered->removed, g_ptr_array_unref);
}
