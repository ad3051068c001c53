#include "worker/agent/relay/settings_text.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#define MAX_NAMES 16 /* of a path */
#define MAX_DEPTH 64 /* of brackets */

/* The names that lead to a value. `count` may be above MAX_NAMES; such a path matches nothing. */
struct settings_path {
	struct span names[MAX_NAMES];
	size_t count;
};

struct settings_walk {
	const char *at, *end;
	int depth;
	char **wanted; /* the names of the path that is looked for */
	const char *name;
	GArray *found;
};

static bool is_at(const struct settings_walk *walk, const char *text)
{
	const size_t len = strlen(text);

	return (size_t)(walk->end - walk->at) >= len && memcmp(walk->at, text, len) == 0;
}

static bool is_at_any(const struct settings_walk *walk, const char *characters)
{
	return walk->at < walk->end && *walk->at && strchr(characters, *walk->at);
}

static void skip_any(struct settings_walk *walk, const char *characters)
{
	while (is_at_any(walk, characters))
		walk->at++;
}

static void skip_until_any(struct settings_walk *walk, const char *characters)
{
	while (walk->at < walk->end && !is_at_any(walk, characters))
		walk->at++;
}

static bool take(struct settings_walk *walk, const char *text)
{
	if (!is_at(walk, text))
		return false;
	walk->at += strlen(text);
	return true;
}

static void skip_past(struct settings_walk *walk, const char *text)
{
	while (walk->at < walk->end && !take(walk, text))
		walk->at++;
}

/* Skips white space, commas and comments. */
static void skip_filling(struct settings_walk *walk)
{
	for (;;) {
		skip_any(walk, " \t\r\n,");
		if (take(walk, "#") || take(walk, "//"))
			skip_past(walk, "\n");
		else if (take(walk, "/*"))
			skip_past(walk, "*/");
		else
			return;
	}
}

/* A string that is not closed ends with its line, so that the rest is still read. */
static struct span read_string(struct settings_walk *walk)
{
	const char *start = walk->at;

	if (take(walk, "\"\"\"")) {
		skip_past(walk, "\"\"\"");
	} else if (take(walk, "'''")) {
		skip_past(walk, "'''");
	} else {
		for (walk->at++; walk->at < walk->end && *walk->at != '\n';) {
			const char byte = *walk->at++;
			if (byte == *start)
				break;
			if (byte == '\\' && *start == '"' && walk->at < walk->end)
				walk->at++;
		}
	}
	return (struct span){ start, (size_t)(walk->at - start) };
}

static struct span without_quotes(struct span value)
{
	const bool is_quoted = value.len >= 2 && (*value.start == '"' || *value.start == '\'');

	if (!is_quoted)
		return value;
	return (struct span){ value.start + 1, value.len - 2 };
}

static struct span read_word(struct settings_walk *walk, const char *endings)
{
	const char *start = walk->at;

	if (is_at_any(walk, "\"'"))
		return read_string(walk);
	skip_until_any(walk, endings);
	return (struct span){ start, (size_t)(walk->at - start) };
}

static void path_add(struct settings_path *path, struct span name)
{
	if (path->count < MAX_NAMES)
		path->names[path->count] = name;
	path->count++;
}

/* Reads one name, or several with dots between them. */
static void read_key(struct settings_walk *walk, struct settings_path *path)
{
	do {
		skip_any(walk, " \t");
		path_add(path, without_quotes(read_word(walk, " \t\r\n.:=,[]{}")));
		skip_any(walk, " \t");
	} while (take(walk, "."));
}

static void note_if_wanted(struct settings_walk *walk, const struct settings_path *path,
			   struct span value)
{
	struct found_setting found = { .value = value };

	if (!value.len || path->count > MAX_NAMES || path->count != g_strv_length(walk->wanted))
		return;
	for (size_t i = 0; i < path->count; i++) {
		const bool is_star = text_is(walk->wanted[i], "*");
		const char *wanted = is_star ? walk->name : walk->wanted[i];
		if (wanted && !span_same(path->names[i], span_of(wanted)))
			return;
		if (is_star)
			found.name = path->names[i];
	}
	g_array_append_val(walk->found, found);
}

static void read_member(struct settings_walk *walk, const struct settings_path *parent);
static void read_value(struct settings_walk *walk, const struct settings_path *path);

/* The name of an item is its position. Only the first ones have a name that a path can match. */
static void read_item(struct settings_walk *walk, const struct settings_path *list, size_t position)
{
	static const char names[] = G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z;
	struct settings_path path = { .count = MAX_NAMES + 1 };

	if (position < strlen(names)) {
		path = *list;
		path_add(&path, (struct span){ names + position, 1 });
	}
	read_value(walk, &path);
}

/* Reads the members of an object, or the items of a list. */
static void read_container(struct settings_walk *walk, const struct settings_path *path)
{
	const bool is_list = *walk->at++ == '[';
	size_t position = 0;

	if (++walk->depth > MAX_DEPTH)
		walk->at = walk->end;
	for (skip_filling(walk); walk->at < walk->end; skip_filling(walk)) {
		const char *before = walk->at;
		if (take(walk, "]") || take(walk, "}"))
			break;
		if (is_list)
			read_item(walk, path, position++);
		else
			read_member(walk, path);
		if (walk->at == before)
			walk->at++;
	}
	walk->depth--;
}

static void read_value(struct settings_walk *walk, const struct settings_path *path)
{
	if (is_at_any(walk, "{["))
		read_container(walk, path);
	else if (walk->depth > 0)
		note_if_wanted(walk, path, read_word(walk, " \t\r\n,]}"));
	else
		note_if_wanted(walk, path, read_word(walk, " \t\r\n"));
}

/* Outside brackets a member ends with its line. */
static void read_member(struct settings_walk *walk, const struct settings_path *parent)
{
	struct settings_path path = *parent;

	read_key(walk, &path);
	if (!take(walk, ":") && !take(walk, "="))
		return;
	if (walk->depth > 0)
		skip_filling(walk);
	else
		skip_any(walk, " \t");
	read_value(walk, &path);
}

static void read_all(struct settings_walk *walk)
{
	struct settings_path table = { 0 };

	take(walk, "\xEF\xBB\xBF");
	for (skip_filling(walk); walk->at < walk->end; skip_filling(walk)) {
		if (is_at(walk, "{")) {
			read_container(walk, &table);
		} else if (is_at(walk, "[")) {
			skip_any(walk, "[");
			table.count = 0;
			read_key(walk, &table);
		} else {
			take(walk, "export ");
			read_member(walk, &table);
		}
		skip_past(walk, "\n");
	}
}

GArray *settings_text_find(struct span text, const char *path, const char *name)
{
	g_auto(GStrv) wanted = g_strsplit(path, ".", -1);
	struct settings_walk walk = { .at = text.start,
				      .end = span_end(text),
				      .wanted = wanted,
				      .name = name,
				      .found = g_array_new(FALSE, FALSE,
							   sizeof(struct found_setting)) };

	if (text.len > 0)
		read_all(&walk);
	return walk.found;
}

char *settings_text_value(struct span value)
{
	g_autofree char *written = g_strndup(value.start, value.len);
	g_autoptr(cJSON) json = json_parse((struct span){ written, value.len }, NULL);
	const struct span bare = without_quotes(value);

	if (cJSON_IsString(json))
		return g_strdup(json->valuestring);
	if (cJSON_IsNull(json))
		return g_strdup("");
	return g_strndup(bare.start, bare.len);
}

bool settings_text_replace(GString *text, const char *path, const char *name, struct span written)
{
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path, name);
	g_autoptr(GString) changed = g_string_new(NULL);
	const char *rest = text->str;

	for (guint i = 0; i < found->len; i++) {
		const struct span value = g_array_index(found, struct found_setting, i).value;
		g_string_append_len(changed, rest, value.start - rest);
		g_string_append_len(changed, written.start, (gssize)written.len);
		rest = span_end(value);
	}
	g_string_append_len(changed, rest, text->str + text->len - rest);
	g_string_append_len(g_string_truncate(text, 0), changed->str, (gssize)changed->len);
	return found->len > 0;
}
