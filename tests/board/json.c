/* The scanner, with cJSON as the second opinion. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/json.h"

#define PICK(rand, list) ((list)[g_rand_int_range((rand), 0, COUNT(list))])

static void add_space(GString *out, GRand *rand)
{
	static const char *const spaces[] = { "", "", " ", "\n      ", "\t", "\r\n" };

	g_string_append(out, PICK(rand, spaces));
}

static void add_string(GString *out, GRand *rand)
{
	static const char *const pieces[] = { "a",   "plain text", "\\\"",	    "\\\\",
					      "\\n", "\\u00e9",	   "修复",	    "🚀",
					      "\\/", ",}]",	   "\\ud83d\\ude80" };

	g_string_append_c(out, '"');
	for (int n = g_rand_int_range(rand, 0, 6); n; n--)
		g_string_append(out, PICK(rand, pieces));
	g_string_append_c(out, '"');
}

static void add_value(GString *out, GRand *rand, int kind, int depth)
{
	static const char *const scalars[] = { "null", "true", "false", "0",
					       "-12",  "3.25", "1e3",	"-2.5E-2" };

	if (kind == 0)
		g_string_append(out, PICK(rand, scalars));
	if (kind == 1)
		add_string(out, rand);
	if (kind < 2)
		return;
	g_string_append_c(out, kind == 2 ? '[' : '{');
	for (int n = g_rand_int_range(rand, 0, 5); n; n--) {
		add_space(out, rand);
		if (kind == 3)
			g_string_append_printf(out, "\"k%d\":", n);
		add_space(out, rand);
		add_value(out, rand, g_rand_int_range(rand, 0, depth < 4 ? 4 : 2), depth + 1);
		add_space(out, rand);
		g_string_append(out, n > 1 ? "," : "");
	}
	g_string_append_c(out, kind == 2 ? ']' : '}');
}

static GString *random_object(GRand *rand)
{
	GString *out = g_string_new(NULL);

	add_value(out, rand, 3, 0);
	return out;
}

static void assert_means(const char *text, const cJSON *expected)
{
	g_autoptr(cJSON) ours = json_parse(span_of(text), NULL);
	g_autoptr(cJSON) theirs = cJSON_ParseWithOpts(text, NULL, true);

	ck_assert_msg(cJSON_Compare(ours, expected, true) && cJSON_Compare(theirs, expected, true),
		      "%.1500s", text);
}

START_TEST(reads_and_prints_random_json)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 500; round++) {
		g_autoptr(GString) text = random_object(rand);
		g_autoptr(GString) compact = g_string_new(NULL);
		g_autoptr(GString) pretty = g_string_new(NULL);
		g_autoptr(cJSON) tree = cJSON_Parse(text->str);
		span_append_compact(compact, span_of_string(text));
		json_append_pretty(pretty, tree, "\n");
		assert_means(text->str, tree);
		assert_means(compact->str, tree);
		assert_means(pretty->str, tree);
		ck_assert_ptr_null(strchr(compact->str, '\n'));
	}
}
END_TEST

/* cJSON takes more than JSON, so we may be stricter only for the causes that it lets pass. */
static bool excusable(const char *cause)
{
	return strstr(cause, "UTF-8") || strstr(cause, "raw line break") ||
	       strstr(cause, "no known escape") || strstr(cause, "expected a value") ||
	       strstr(cause, "expected ',' or");
}

START_TEST(agrees_on_mutated_json)
{
	static const char bytes[] = "\"\\{}[],: 0-.eu\n\xff\xc3x";
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);
	int refused = 0, accepted = 0;

	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) text = random_object(rand);
		const int at = g_rand_int_range(rand, 0, (int)text->len);
		g_string_erase(text, at, round % 7 == 0 ? -1 : round % 2);
		if (round % 3)
			g_string_insert_c(text, at,
					  bytes[g_rand_int_range(rand, 0, sizeof(bytes) - 1)]);
		/* An exact copy, so that the sanitizer sees a read past its end. */
		g_autofree char *exact = g_strdup(text->str);
		g_autoptr(GError) error = NULL;
		g_autoptr(cJSON) ours = json_parse(span_of(exact), &error);
		g_autoptr(cJSON) theirs = cJSON_ParseWithOpts(exact, NULL, true);
		if (ours && theirs)
			ck_assert_msg(cJSON_Compare(ours, theirs, true), "%s", exact);
		else if (ours)
			ck_assert_msg(strstr(exact, "\\u"), "%s", exact);
		else if (error)
			ck_assert_msg(!theirs || excusable(error->message), "%s", exact);
		refused += !ours;
		accepted += ours != NULL;
	}
	ck_assert(refused > 1000 && accepted > 500);
}
END_TEST

static const char *const faults[][2] = {
	{ "", "line 1, column 1: the text ends too early" },
	{ "{\n \"é\": 01}", "line 2, column 8: expected ',' or '}'" },
	{ "[1,]", "line 1, column 4: a comma stands before" },
	{ "[1.]", "expected a value" },
	{ "[-.5]", "expected a value" },
	{ "{} junk", "more text follows" },
	{ "nullx", "more text follows" },
	{ "[\"a\tb\"]", "raw line break or tab" },
	{ "[\"\\uZZZZ\"]", "no known escape" },
	{ "[\"\xff\"]", "not UTF-8" },
	{ "[\"\xed\xa0\xbd\"]", "not UTF-8" },
	{ "{\n<<<<<<< HEAD\n", "line 2, column 1: an unresolved merge conflict" },
	{ "// note\n{}", "JSON has no comments" },
	{ "{'a': 1}", "a key in double quotes" },
};

START_TEST(names_the_fault)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(json_parse(span_of(faults[_i][0]), &error));
	assert_error(error, faults[_i][1]);
}
END_TEST

START_TEST(limits_depth)
{
	for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
		g_autofree char *open = g_strnfill(depth, '['), *close = g_strnfill(depth, ']');
		g_autofree char *text = g_strconcat(open, close, NULL);
		g_autoptr(cJSON) tree = json_parse(span_of(text), NULL);
		ck_assert_int_eq(tree != NULL, depth == JSON_MAX_DEPTH);
	}
}
END_TEST

START_TEST(mends_what_cjson_cannot_read)
{
	g_autoptr(cJSON) tree = json_parse(
		span_of("\xef\xbb\xbf[\"a\\u0000b\",\"\\ud83d!\",\"\\\\ud83d\",0.30000000000000004,"
			"9007199254740991,\"\\u009b\"]"),
		NULL);
	g_autofree char *printed = json_print(tree);

	ck_assert_str_eq(printed, "[\"a\uFFFDb\",\"\uFFFD!\",\"\\\\ud83d\",0.30000000000000004,"
				  "9007199254740991,\"\\u009b\"]");
}
END_TEST

START_TEST(sets_one_member_as_a_tree_would)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);

	for (int round = 0; round < 1000; round++) {
		g_autoptr(GString) text = random_object(rand);
		g_autoptr(GString) value = random_object(rand);
		g_autoptr(cJSON) tree = cJSON_Parse(text->str);
		g_autofree char *name = g_strdup_printf("k%d", g_rand_int_range(rand, 1, 6));
		g_autofree char *before = g_strdup(text->str);
		const bool remove = g_rand_boolean(rand);
		json_set(tree, name, remove ? NULL : cJSON_Parse(value->str));
		span_set(text, name, remove ? span_of(NULL) : span_of_string(value), "\n  ");
		assert_means(text->str, tree);
		for (const cJSON *other = tree->child; other; other = other->next)
			ck_assert(strcmp(other->string, name) == 0 ||
				  span_same(span_get(span_of(before), other->string),
					    span_get(span_of_string(text), other->string)));
	}
}
END_TEST

START_TEST(takes_the_last_of_a_repeated_member)
{
	g_autoptr(GString) text = g_string_new("{\"a\": 1, \"a\": 2, \"A\": 3}");

	ck_assert(span_same(span_get(span_of_string(text), "a"), span_of("2")));
	span_set(text, "a", span_of("4"), " ");
	ck_assert_str_eq(text->str, "{\"a\": 1, \"a\": 4, \"A\": 3}");
	span_set(text, "a", span_of(NULL), " ");
	ck_assert_str_eq(text->str, "{}");
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, reads_and_prints_random_json);
	tcase_add_test(tests, agrees_on_mutated_json);
	tcase_add_loop_test(tests, names_the_fault, 0, COUNT(faults));
	tcase_add_test(tests, limits_depth);
	tcase_add_test(tests, mends_what_cjson_cannot_read);
	tcase_add_test(tests, sets_one_member_as_a_tree_would);
	tcase_add_test(tests, takes_the_last_of_a_repeated_member);
}
