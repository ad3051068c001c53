#include "worker/agent/relay/settings.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/agent/home.h"
#include "worker/agent/relay/settings_text.h"

struct agent_settings {
	const cJSON *agent;
	GPtrArray *sources;
};

static void source_free(void *data)
{
	struct settings_source *source = data;

	if (source->original)
		g_string_free(source->original, TRUE);
	if (source->changed)
		g_string_free(source->changed, TRUE);
	g_free(source->name);
	g_free(source);
}

struct agent_settings *agent_settings_new(const cJSON *agent)
{
	struct agent_settings *settings = g_new(struct agent_settings, 1);

	*settings = (struct agent_settings){ agent, g_ptr_array_new_with_free_func(source_free) };
	return settings;
}

void agent_settings_free(struct agent_settings *settings)
{
	g_ptr_array_unref(settings->sources);
	g_free(settings);
}

const GPtrArray *agent_settings_sources(const struct agent_settings *settings)
{
	return settings->sources;
}

/* An item NAME=value of the entry's `env` comes before the user's own variable. */
static GString *read_variable(const cJSON *agent, const char *name)
{
	g_autofree char *prefix = g_strconcat(name, "=", NULL);
	const char *value = g_getenv(name);
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(agent, "env"))
		if (g_str_has_prefix(item->valuestring, prefix))
			value = item->valuestring + strlen(prefix);
	if (text_empty(value))
		return NULL;
	return g_string_new(value);
}

static struct settings_source *source_of(struct agent_settings *settings, const char *place)
{
	g_autofree char *name = g_strndup(place, strcspn(place, "#"));
	const bool is_file = strchr(name, '/') != NULL;

	if (is_file)
		text_take(&name, file_expand(name, g_get_home_dir()));
	for (guint i = 0; i < settings->sources->len; i++) {
		struct settings_source *known = settings->sources->pdata[i];
		if (text_is(known->name, name))
			return known;
	}

	struct settings_source *source = g_new(struct settings_source, 1);
	*source = (struct settings_source){ .name = g_strdup(name), .is_file = is_file };
	if (is_file)
		source->original = agent_home_read_original(name);
	else
		source->original = read_variable(settings->agent, name);
	g_ptr_array_add(settings->sources, source);
	return source;
}

/* NULL if the place is the whole of its variable or file. */
static const char *path_of(const char *place)
{
	const char *mark = strchr(place, '#');

	return mark ? mark + 1 : NULL;
}

void agent_settings_list(struct agent_settings *settings, const char *place, GPtrArray *names)
{
	const GString *text = source_of(settings, place)->original;

	if (!text || !path_of(place) || !strchr(path_of(place), '*'))
		return;
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path_of(place), NULL);
	for (guint i = 0; i < found->len; i++) {
		const struct span span = g_array_index(found, struct found_setting, i).name;
		g_autofree char *name = g_strndup(span.start, span.len);
		if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
}

static char *value_as_written(struct agent_settings *settings, const char *place, const char *name)
{
	const GString *text = source_of(settings, place)->original;

	if (!text)
		return NULL;
	if (!path_of(place))
		return g_strdup(text->str);
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path_of(place), name);
	if (!found->len)
		return NULL;
	return settings_text_value(
		g_array_index(found, struct found_setting, found->len - 1).value);
}

/* The place that a value refers to, or NULL. The caller frees. */
static char *place_referred_to(const char *value)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^(?|\\$(\\w+)|\\$\\{(\\w+)\\}|\\{env:(\\w+)\\}|\\{file:([~/][^#]*)\\})$", value,
		G_REGEX_RAW, 0);

	return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

char *agent_settings_get(struct agent_settings *settings, const char *place, const char *name)
{
	g_autofree char *value = value_as_written(settings, place, name);
	g_autofree char *referred = NULL;

	if (value && path_of(place))
		referred = place_referred_to(value);
	if (referred)
		text_take(&value, value_as_written(settings, referred, NULL));
	if (!value || !*g_strstrip(value))
		return NULL;
	return g_steal_pointer(&value);
}

/* JSON with comments cannot be added to, and stays as it is. */
static void add_to_json(GString *text, const char *path, const char *name, const char *value)
{
	g_auto(GStrv) names = g_strsplit(path, ".", -1);
	g_autoptr(cJSON) json = json_parse(span_of(text_or(text->str, "{}")), NULL);
	cJSON *object = json;

	for (char **each = names; *each && cJSON_IsObject(object); each++) {
		const char *member = text_is(*each, "*") ? name : *each;
		if (!each[1])
			json_set_string(object, member, value);
		else if (!json_get(object, member))
			json_set(object, member, cJSON_CreateObject());
		object = cJSON_GetObjectItemCaseSensitive(object, member);
	}
	if (json)
		json_append(g_string_truncate(text, 0), json);
}

void agent_settings_put(struct agent_settings *settings, const char *place, const char *name,
			const char *value)
{
	struct settings_source *source = source_of(settings, place);
	const GString *before = source->changed ? source->changed : source->original;
	g_autoptr(GString) text = g_string_new(before ? before->str : "");
	g_autoptr(GString) quoted = g_string_new(NULL);
	const char *path = path_of(place);

	json_append_string(quoted, value);
	if (!path) {
		g_string_assign(text, value);
	} else if (!settings_text_replace(text, path, name, span_of_string(quoted))) {
		g_autofree char *line = g_strdup_printf("%s = %s\n", path, quoted->str);
		if (!source->is_file)
			add_to_json(text, path, name, value);
		else if (g_str_has_suffix(source->name, ".toml") && !strchr(path, '.'))
			g_string_prepend(text, line);
		else
			return;
	}
	if (source->changed)
		g_string_free(source->changed, TRUE);
	source->changed = g_steal_pointer(&text);
}

void agent_settings_replace(struct agent_settings *settings, const char *place, const cJSON *value)
{
	struct settings_source *source = source_of(settings, place);
	g_autofree char *written = json_print(value);

	if (!source->changed && source->original)
		source->changed = g_string_new(source->original->str);
	if (source->changed)
		settings_text_replace(source->changed, path_of(place), NULL, span_of(written));
}
