#include "base/json.h"

#include "base/simd.h"
#include "base/text.h"

/* Returns the UTF-16 code unit of a \u escape at `p`, or -1 if there is none. */
static int escaped_unit(const char *p)
{
	int unit = 0;

	if (p[0] != '\\' || p[1] != 'u')
		return -1;
	for (int i = 2; i < 6; i++)
		unit = unit << 4 | (g_ascii_xdigit_value(p[i]) & 0xf);
	return unit;
}

static bool is_high_surrogate(int unit)
{
	return unit >= 0xd800 && unit <= 0xdbff;
}

static bool is_low_surrogate(int unit)
{
	return unit >= 0xdc00 && unit <= 0xdfff;
}

/* cJSON cuts a string at \u0000 and refuses a document with half a surrogate pair. */
static void replace_bad_escapes(char *checked)
{
	for (char *p = checked; (p = strchr(p, '\\')); p += 2) {
		const int unit = escaped_unit(p);
		if (is_high_surrogate(unit) && is_low_surrogate(escaped_unit(p + 6)))
			p += 6;
		else if (unit == 0 || is_high_surrogate(unit) || is_low_surrogate(unit))
			memcpy(p + 2, (char[]){ 'f', 'f', 'f', 'd' }, 4);
	}
}

static cJSON *parse_checked(struct span value)
{
	g_autofree char *copy = g_strndup(value.start, value.len);

	replace_bad_escapes(copy);
	return cJSON_Parse(copy);
}

static cJSON *parse(struct span text, size_t most_values, GError **err)
{
	if (!text.start)
		text = span_of("");

	struct scan scan = scan_of(text);
	const struct span value = scan_value(&scan);
	if (!scan_finish(&scan, text, err))
		return NULL;
	if (scan.values > most_values)
		return fail_null(err, ERR_FAILED, "more than %zu values", most_values);
	cJSON *tree = parse_checked(value);
	if (!tree)
		return fail_null(err, ERR_FAILED, "a number has too many digits");
	return tree;
}

cJSON *json_parse(struct span text, GError **err)
{
	return parse(text, G_MAXSIZE, err);
}

cJSON *json_parse_bounded(struct span text, GError **err)
{
	return parse(text, JSON_MAX_VALUES, err);
}

char *json_span_text(struct span value)
{
	if (!value.start || strchr("{[n", *value.start))
		return NULL;
	if (*value.start != '"')
		return g_strndup(value.start, value.len);
	if (!memchr(value.start, '\\', value.len))
		return g_strndup(value.start + 1, value.len - 2);

	g_autoptr(cJSON) string = parse_checked(value);
	return g_steal_pointer(&string->valuestring);
}

char *json_key_text(struct span key)
{
	return json_span_text((struct span){ key.start - 1, key.len + 2 });
}

#define MAX_ESCAPE 6 /* bytes, as in \u001b */
#define STRING_SLICE 512

/* Returns the letter that stands for a character after a backslash, or 0 if there is none. */
static char escape_letter(char c)
{
	static const char letters[128] = { ['"'] = '"',	 ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
					   ['\n'] = 'n', ['\r'] = 'r',	['\t'] = 't' };

	if (c & 0x80)
		return 0;
	return letters[(int)c];
}

/*
 * Writes the character at `*from` and moves past it. Returns the end of what it wrote. DEL and the
 * C1 controls are escaped too, since JSON is often printed on a terminal.
 */
static char *write_special(char *to, const char **from)
{
	const char *p = (*from)++;

	if (escape_letter(*p)) {
		to[0] = '\\';
		to[1] = escape_letter(*p);
		return to + 2;
	}

	const gunichar c = g_utf8_get_char_validated(p, -1);
	if (c >= (gunichar)-2)
		return to + g_unichar_to_utf8(0xfffd, to);
	*from = g_utf8_next_char(p);
	if (c < 0xa0)
		return to + g_snprintf(to, MAX_ESCAPE + 1, "\\u%04x", c);
	return mempcpy(to, p, (size_t)(*from - p));
}

/* The text goes through a buffer, because a call to GString for each escape would cost more. */
void json_append_string(GString *out, const char *text)
{
	char buffer[STRING_SLICE * MAX_ESCAPE + 1];

	if (!text) {
		g_string_append(out, "null");
		return;
	}
	g_string_append_c(out, '"');
	for (const char *end = text + strlen(text); text < end;) {
		const char *slice_end = text + MIN(end - text, STRING_SLICE);
		char *to = buffer;
		while (text < slice_end) {
			const char *special = block_skip_plain(text, slice_end, 0x7f);
			to = mempcpy(to, text, (size_t)(special - text));
			text = special;
			if (text < slice_end)
				to = write_special(to, &text);
		}
		g_string_append_len(out, buffer, to - buffer);
	}
	g_string_append_c(out, '"');
}

void json_append_number(GString *out, double number)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	if (!(ABS(number) <= G_MAXDOUBLE))
		g_strlcpy(digits, "null", sizeof(digits));
	else if (ABS(number) < 9e18 && number == (double)(gint64)number)
		g_snprintf(digits, sizeof(digits), "%" G_GINT64_FORMAT, (gint64)number);
	else if (g_ascii_strtod(g_ascii_formatd(digits, sizeof(digits), "%.15g", number), NULL) !=
		 number)
		g_ascii_dtostr(digits, sizeof(digits), number);
	g_string_append(out, digits);
}

static void append_container(GString *out, const cJSON *value, const char *indent)
{
	const bool object = cJSON_IsObject(value);
	g_autofree char *inner = NULL;

	if (indent)
		inner = g_strconcat(indent, "  ", NULL);

	g_string_append_c(out, object ? '{' : '[');
	for (const cJSON *item = value->child; item; item = item->next) {
		g_string_append(out, text_or(inner, ""));
		if (object) {
			json_append_string(out, item->string);
			g_string_append(out, indent ? ": " : ":");
		}
		json_append_pretty(out, item, inner);
		g_string_append(out, item->next ? "," : text_or(indent, ""));
	}
	g_string_append_c(out, object ? '}' : ']');
}

void json_append_pretty(GString *out, const cJSON *value, const char *indent)
{
	if (cJSON_IsObject(value) || cJSON_IsArray(value))
		append_container(out, value, indent);
	else if (cJSON_IsNumber(value))
		json_append_number(out, value->valuedouble);
	else if (cJSON_IsBool(value))
		g_string_append(out, cJSON_IsTrue(value) ? "true" : "false");
	else if (cJSON_IsRaw(value))
		g_string_append(out, value->valuestring);
	else
		json_append_string(out, cJSON_GetStringValue(value));
}

void json_append(GString *out, const cJSON *value)
{
	json_append_pretty(out, value, NULL);
}

char *json_print(const cJSON *value)
{
	GString *out = g_string_new(NULL);

	json_append(out, value);
	return g_string_free(out, FALSE);
}

/* Most names differ in their first letter, which cJSON's own search does not make use of. */
static cJSON *find_member(const cJSON *object, const char *name)
{
	if (!name || !cJSON_IsObject(object))
		return NULL;
	for (cJSON *member = object->child; member; member = member->next)
		if (member->string && *member->string == *name && strcmp(member->string, name) == 0)
			return member;
	return NULL;
}

bool json_has(const cJSON *object, const char *name)
{
	return find_member(object, name) != NULL;
}

const cJSON *json_get(const cJSON *object, const char *name)
{
	const cJSON *value = find_member(object, name);

	return cJSON_IsNull(value) ? NULL : value;
}

const char *json_string(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(json_get(object, name));
}

gint64 json_int(const cJSON *object, const char *name, gint64 fallback)
{
	const cJSON *value = json_get(object, name);

	if (!value || !cJSON_IsNumber(value))
		return fallback;
	return (gint64)CLAMP(value->valuedouble, -9e15, 9e15);
}

bool json_bool(const cJSON *object, const char *name, bool fallback)
{
	const cJSON *value = json_get(object, name);

	if (!cJSON_IsBool(value))
		return fallback;
	return cJSON_IsTrue(value);
}

char *json_text(const cJSON *value)
{
	if (!value || cJSON_IsNull(value) || cJSON_IsObject(value) || cJSON_IsArray(value))
		return NULL;
	if (value->valuestring)
		return g_strdup(value->valuestring);
	return json_print(value);
}

static void add_text(GPtrArray *list, const cJSON *value)
{
	if (!value || cJSON_IsNull(value))
		return;
	char *text = json_text(value);
	if (!text)
		text = json_print(value);
	g_ptr_array_add(list, text);
}

char **json_texts(const cJSON *value)
{
	GPtrArray *list = g_ptr_array_new();

	if (value && cJSON_IsArray(value)) {
		for (const cJSON *item = value->child; item; item = item->next)
			add_text(list, item);
	} else {
		add_text(list, value);
	}
	g_ptr_array_add(list, NULL);
	return (char **)g_ptr_array_free(list, FALSE);
}

void json_set(cJSON *object, const char *name, cJSON *value)
{
	if (!value)
		cJSON_Delete(cJSON_DetachItemViaPointer(object, find_member(object, name)));
	else if (json_has(object, name))
		cJSON_ReplaceItemInObjectCaseSensitive(object, name, value);
	else
		cJSON_AddItemToObject(object, name, value);
}

void json_set_string(cJSON *object, const char *name, const char *text)
{
	if (text)
		json_set(object, name, cJSON_CreateString(text));
	else
		json_set(object, name, NULL);
}

void json_set_int(cJSON *object, const char *name, gint64 number)
{
	json_set(object, name, cJSON_CreateNumber((double)number));
}

void json_set_bool(cJSON *object, const char *name, bool value)
{
	json_set(object, name, cJSON_CreateBool(value));
}

void json_set_copy(cJSON *object, const char *name, const cJSON *value)
{
	json_set(object, name, cJSON_Duplicate(value, true));
}

void json_merge(cJSON *object, const cJSON *from)
{
	if (!from || !cJSON_IsObject(from))
		return;
	for (const cJSON *item = from->child; item; item = item->next)
		json_set_copy(object, item->string, item);
}

cJSON *json_without_repeats(const cJSON *object)
{
	cJSON *copy = cJSON_CreateObject();

	json_merge(copy, object);
	return copy;
}

void json_push(cJSON *object, const char *name, cJSON *item)
{
	if (!cJSON_IsArray(json_get(object, name)))
		json_set(object, name, cJSON_CreateArray());
	cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(object, name), item);
}

cJSON *json_from_texts(const char *const *list)
{
	cJSON *array = cJSON_CreateArray();

	for (; list && *list; list++)
		cJSON_AddItemToArray(array, cJSON_CreateString(*list));
	return array;
}

cJSON *json_object(const char *name, ...)
{
	cJSON *object = cJSON_CreateObject();
	va_list args;

	va_start(args, name);
	for (; name; name = va_arg(args, const char *))
		json_set_string(object, name, va_arg(args, const char *));
	va_end(args);
	return object;
}
