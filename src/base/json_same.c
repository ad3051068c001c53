#include "base/json_same.h"

#include "base/json.h"
#include "base/simd.h"

/* Below this, a double holds every whole number exactly. */
#define EXACT_LIMIT 9007199254740992.0
#define MOST_PADDING_ZEROS 30

static bool is_number(struct span value)
{
	return *value.start == '-' || g_ascii_isdigit(*value.start);
}

/* Two long ids may round to one double, so a large number is written from its own digits. */
static void append_large_number(GString *out, const char *number)
{
	g_autoptr(GString) digits = g_string_new(NULL);
	const char *p = number;
	bool is_in_fraction = false;
	gint64 exponent = 0;

	if (*p == '-')
		g_string_append_c(out, *p++);
	for (; g_ascii_isdigit(*p) || *p == '.'; p++) {
		if (*p == '.') {
			is_in_fraction = true;
			continue;
		}
		if (*p != '0' || digits->len > 0)
			g_string_append_c(digits, *p);
		if (is_in_fraction)
			exponent--;
	}
	if (*p) {
		const gint64 written = g_ascii_strtoll(p + 1, NULL, 10);
		exponent += CLAMP(written, G_MININT64 / 2, G_MAXINT64 / 2);
	}
	for (; digits->str[digits->len - 1] == '0'; exponent++)
		g_string_truncate(digits, digits->len - 1);
	g_string_append(out, digits->str);
	if (exponent < 0 || exponent > MOST_PADDING_ZEROS) {
		g_string_append_printf(out, "e%" G_GINT64_FORMAT, exponent);
		return;
	}
	for (; exponent > 0; exponent--)
		g_string_append_c(out, '0');
}

static void append_number(GString *out, struct span value)
{
	g_autofree char *text = g_strndup(value.start, value.len);
	const double number = g_ascii_strtod(text, NULL);

	if (ABS(number) < EXACT_LIMIT)
		json_append_number(out, number);
	else
		append_large_number(out, text);
}

static void append_string(GString *out, struct span value)
{
	const char *closing_quote = span_end(value) - 1;

	/* A string of printable ASCII without escapes is canonical already. */
	if (block_skip_plain(value.start + 1, closing_quote, 0x7f) == closing_quote) {
		g_string_append_len(out, value.start, (gssize)value.len);
		return;
	}

	g_autofree char *text = json_span_text(value);
	json_append_string(out, text);
}

static void append_list(GString *out, struct span list)
{
	struct scan scan = scan_of(list);
	const char *separator = "";

	g_string_append_c(out, '[');
	for (scan_enter(&scan, '['); scan_item(&scan); separator = ",")
		json_append_canonical(g_string_append(out, separator), scan_value(&scan));
	g_string_append_c(out, ']');
}

struct member {
	char *name;
	struct span value;
};

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct member *)left)->name, ((const struct member *)right)->name);
}

/* The sort is stable, so the members of a repeated name keep their order, which has a meaning. */
static void append_object(GString *out, struct span object)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct scan scan = scan_of(object);
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct member member = { json_key_text(key), scan_value(&scan) };
		g_array_append_val(members, member);
	}
	g_array_sort(members, compare_names);
	g_string_append_c(out, '{');
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		if (i > 0)
			g_string_append_c(out, ',');
		json_append_string(out, member->name);
		json_append_canonical(g_string_append_c(out, ':'), member->value);
		g_free(member->name);
	}
	g_string_append_c(out, '}');
}

void json_append_canonical(GString *out, struct span value)
{
	if (!value.start)
		return;
	if (*value.start == '{')
		append_object(out, value);
	else if (*value.start == '[')
		append_list(out, value);
	else if (*value.start == '"')
		append_string(out, value);
	else if (is_number(value))
		append_number(out, value);
	else
		g_string_append_len(out, value.start, (gssize)value.len);
}

char *json_canonical(struct span value)
{
	GString *text = g_string_sized_new(value.len);

	json_append_canonical(text, value);
	return g_string_free(text, FALSE);
}

static bool has_same_canonical_text(struct span a, struct span b)
{
	g_autofree char *first = json_canonical(a);
	g_autofree char *second = json_canonical(b);

	return strcmp(first, second) == 0;
}

/* Two objects mostly have the same keys in the same order, and then neither has to be sorted. */
static bool same_objects(struct span a, struct span b)
{
	struct scan first = scan_of(a), second = scan_of(b);
	struct span first_key, second_key;

	scan_enter(&first, '{');
	scan_enter(&second, '{');
	while (scan_member(&first, &first_key)) {
		if (!scan_member(&second, &second_key))
			return false;
		if (!span_same(first_key, second_key))
			return has_same_canonical_text(a, b);
		if (!json_same(scan_value(&first), scan_value(&second)))
			return false;
	}
	return !scan_member(&second, &second_key);
}

bool json_same(struct span a, struct span b)
{
	if (span_same(a, b))
		return true;
	if (!a.start || !b.start)
		return false;
	if (*a.start == '{' && *b.start == '{')
		return same_objects(a, b);
	return has_same_canonical_text(a, b);
}

char *json_span_name(struct span value)
{
	if (!value.start || !is_number(value))
		return json_span_text(value);

	g_autofree char *number = json_canonical(value);
	/* As ids, 1.1 and 1.10 are two tasks. */
	if (strchr(number, '.'))
		return json_span_text(value);
	return g_steal_pointer(&number);
}
