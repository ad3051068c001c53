#include "base/json_schema.h"

#include "base/text.h"

static bool has_type(const cJSON *value, const char *type)
{
	if (text_is(type, "array"))
		return cJSON_IsArray(value);
	if (text_is(type, "object"))
		return cJSON_IsObject(value);
	if (text_is(type, "boolean"))
		return cJSON_IsBool(value);
	return cJSON_IsNumber(value);
}

/* Some models write Python's forms: True, None, and strings in single quotes. */
static cJSON *parse_leniently(const char *given)
{
	g_autofree char *text = g_strstrip(g_strdup(given));

	if (g_ascii_strcasecmp(text, "true") == 0)
		return cJSON_CreateTrue();
	if (g_ascii_strcasecmp(text, "false") == 0)
		return cJSON_CreateFalse();
	if (text_is(text, "None"))
		return cJSON_CreateNull();
	if (!strpbrk(text, "\"\\"))
		g_strdelimit(text, "'", '"');
	return json_parse_bounded(span_of(text), NULL);
}

/* Returns NULL unless `value` is a string that holds another type, which the schema asks for. */
static cJSON *unwrap(const cJSON *value, const cJSON *schema)
{
	const char *type = json_string(schema, "type");

	if (!cJSON_IsString(value) || !type || text_is(type, "string"))
		return NULL;

	g_autoptr(cJSON) parsed = parse_leniently(value->valuestring);
	/* A lone word in the place of a list is one item, even if the word is "null". */
	if (cJSON_IsNull(parsed) && !text_is(type, "array"))
		return g_steal_pointer(&parsed);
	if (!has_type(parsed, type))
		return NULL;
	return g_steal_pointer(&parsed);
}

static const cJSON *schema_of_part(const cJSON *schema, const cJSON *whole, const cJSON *part)
{
	if (cJSON_IsArray(whole))
		return json_get(schema, "items");
	return json_get(json_get(schema, "properties"), part->string);
}

cJSON *json_fit_schema(const cJSON *value, const cJSON *schema)
{
	g_autoptr(cJSON) unwrapped = unwrap(value, schema);
	const cJSON *whole = unwrapped ? unwrapped : value;
	const cJSON *part;

	if (!schema || !(cJSON_IsArray(whole) || cJSON_IsObject(whole)))
		return cJSON_Duplicate(whole, true);

	cJSON *fitted = cJSON_Duplicate(whole, false);
	cJSON_ArrayForEach(part, whole) {
		cJSON *item = json_fit_schema(part, schema_of_part(schema, whole, part));
		if (cJSON_IsArray(whole))
			cJSON_AddItemToArray(fitted, item);
		else
			cJSON_AddItemToObject(fitted, part->string, item);
	}
	return fitted;
}
