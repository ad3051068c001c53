/* Another spelling of a board's JSON changes no outcome. cJSON says what is the same here. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "board/merge/files.h"
#include "ops/ops.h"
#include "run/plan_cards.h"

#include <unistd.h>

#define STORE ".dsh/tasks.json"
#define PICK(rand, list) ((list)[g_rand_int_range((rand), 0, COUNT(list))])

static const struct pair {
	const char *a, *b;
	bool is_same;
} pairs[] = {
	{ "\"café\"", "\"caf\\u00E9\"", true },
	{ "\"café\"", "\"cafe\\u0301\"", false },
	{ "\"a/b\\n\"", "\"a\\/b\\u000a\"", true },
	{ "\"🚀\"", "\"\\ud83d\\ude80\"", true },
	{ "\"\x7f\"", "\"\\u007f\"", true },
	{ "\"\\\\u0061\"", "\"a\"", false },
	{ "1000", "1000.0", true },
	{ "1000", "1E+3", true },
	{ "1000", "\"1000\"", false },
	{ "0", "-0.0", true },
	{ "0.1", "0.10000000000000001", true },
	{ "9007199254740993", "9007199254740992", false },
	{ "-9007199254740993", "9007199254740993", false },
	{ "12345678901234567890", "0.01234567890123456789e21", true },
	{ "1e400", "10.0e399", true },
	{ "1e400", "1e401", false },
	{ "[1,2]", "[ 1.0,\r\n2 ]", true },
	{ "[1,2]", "[2,1]", false },
	{ "{\"a\":1,\"é\":{\"x\":1,\"y\":2}}", "{\"\\u00e9\":{\"y\":2,\"x\":1},\"a\":1}", true },
	{ "{\"a\":1,\"b\":2}", "{\"b\":1,\"a\":2}", false },
	{ "{\"a\":1,\"a\":2}", "{\"a\":2,\"a\":1}", false },
	{ "{\"a\":1}", "{\"a\":1,\"b\":2}", false },
	{ "{}", "[]", false },
	{ "null", NULL, false },
};

START_TEST(texts_are_compared_by_value)
{
	const struct span a = span_of(pairs[_i].a), b = span_of(pairs[_i].b);
	g_autofree char *first = json_canonical(a);
	g_autofree char *second = json_canonical(b);

	ck_assert_int_eq(json_same(a, b), pairs[_i].is_same);
	ck_assert_int_eq(json_same(b, a), pairs[_i].is_same);
	ck_assert_int_eq(text_is(first, second), pairs[_i].is_same);
}
END_TEST

struct speller {
	GRand *rand;
	const char *line_break, *indent;
	GString *out;
};

static void spell_string(const struct speller *speller, const char *text)
{
	glong count;
	g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, &count, NULL);

	if (g_rand_boolean(speller->rand)) {
		json_append_string(speller->out, text);
		return;
	}
	g_string_append_c(speller->out, '"');
	for (glong i = 0; i < count; i++) {
		const bool is_plain = units[i] < 0x80 && g_ascii_isalnum(units[i]);
		if (units[i] == '/')
			g_string_append(speller->out, "\\/");
		else if (is_plain && g_rand_boolean(speller->rand))
			g_string_append_c(speller->out, (char)units[i]);
		else
			g_string_append_printf(speller->out, "\\u%04X", units[i]);
	}
	g_string_append_c(speller->out, '"');
}

static void spell_number(const struct speller *speller, double number)
{
	static const char *const formats[] = { "%.17g", "%.20f", "%.16E" };
	char digits[100];

	g_ascii_formatd(digits, sizeof(digits), PICK(speller->rand, formats), number);
	g_string_append(speller->out, digits);
}

static void start_line(const struct speller *speller, int depth)
{
	g_string_append(speller->out, speller->line_break);
	for (int level = 0; level < depth; level++)
		g_string_append(speller->out, speller->indent);
}

static void spell_value(const struct speller *speller, const cJSON *value, int depth);

static void spell_container(const struct speller *speller, const cJSON *value, int depth)
{
	const bool is_object = cJSON_IsObject(value);
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	for (cJSON *item = value->child; item; item = item->next) {
		const int last = (int)items->len;
		g_ptr_array_insert(items,
				   is_object ? g_rand_int_range(speller->rand, 0, last + 1) : last,
				   item);
	}
	g_string_append_c(speller->out, is_object ? '{' : '[');
	for (guint i = 0; i < items->len; i++) {
		const cJSON *item = items->pdata[i];
		if (i > 0)
			g_string_append_c(speller->out, ',');
		start_line(speller, depth + 1);
		if (is_object) {
			spell_string(speller, item->string);
			g_string_append(speller->out, ": ");
		}
		spell_value(speller, item, depth + 1);
	}
	start_line(speller, depth);
	g_string_append_c(speller->out, is_object ? '}' : ']');
}

static void spell_value(const struct speller *speller, const cJSON *value, int depth)
{
	if (cJSON_IsObject(value) || cJSON_IsArray(value))
		spell_container(speller, value, depth);
	else if (cJSON_IsString(value))
		spell_string(speller, value->valuestring);
	else if (cJSON_IsNumber(value))
		spell_number(speller, value->valuedouble);
	else
		json_append(speller->out, value);
}

static char *respell(const char *text, GRand *rand)
{
	static const char *const line_breaks[] = { "\n", "\r\n", "" };
	static const char *const indents[] = { "  ", "    ", "\t", "" };
	const struct speller speller = { rand, PICK(rand, line_breaks), PICK(rand, indents),
					 g_string_new(NULL) };
	g_autoptr(cJSON) value = cJSON_Parse(text);

	spell_value(&speller, value, 0);
	return g_string_free(speller.out, FALSE);
}

static void respell_store(GRand *rand)
{
	g_autofree char *text = test_read(STORE);
	g_autofree char *respelled = respell(text, rand);

	test_write(STORE, respelled);
}

static void assert_same_value(const char *text, const char *expected)
{
	g_autoptr(cJSON) a = cJSON_Parse(text);
	g_autoptr(cJSON) b = cJSON_Parse(expected);

	ck_assert_msg(cJSON_Compare(a, b, true), "%.1500s\nis not\n%.1500s", text, expected);
}

/* It has what no command of ours writes: numbers for ids and times, and members of other tools. */
static const char first_board[] =
	"{\"nextId\":5,\"é/\":{\"a\":1,\"b\":2},"
	"\"plans\":[{\"id\":\"P-1\",\"revVersion\":2,\"summary\":\"été\","
	"\"createdAt\":\"2026-01-01T00:00:00.001Z\"}],"
	"\"rules\":[{\"id\":\"R-7\",\"level\":3,\"text\":\"a/é\"}],"
	"\"tasks\":[{\"id\":1,\"title\":\"café\",\"priority\":1,\"createdAt\":1767225600001,"
	"\"tags\":[\"é\"],\"q\\\"é\":{\"x\":[1000,0.25],\"y\":\"🚀\"}},"
	"{\"id\":2,\"title\":\"a/b\",\"dependsOn\":[1],\"order\":1000,"
	"\"comments\":[{\"by\":\"Zoë\",\"text\":\"see T-5\"}]},"
	"{\"id\":3,\"title\":\"🚀\",\"remote\":{\"url\":\"https://example.invalid/1\",\"n\":1}},"
	"{\"title\":\"sans numéro\",\"order\":2},"
	"{\"id\":4,\"title\":\"plané\",\"plan\":\"P-1\",\"rules\":[\"R-7\"],\"prompt\":\"a/é\","
	"\"contextBudget\":1000,\"taskPackage\":{\"a\":1,\"b\":2}}]}";

/* Each command opens the workspace anew, as the program does. */
static bool run(const char *line)
{
	g_autoptr(Workspace) workspace = workspace_open(".", NULL, NULL);
	g_auto(GStrv) words = text_split(line, " ");
	const struct op *op = op_find(*words);
	g_autoptr(cJSON) args = op_parse_words(op, text_list(words + 1), OP_NO_INPUT, NULL);
	g_auto(Reply) reply = { 0 };

	ck_assert_ptr_nonnull(args);
	return op_call(op, &(struct session){ workspace, ACTOR_PERSON }, args, &reply, NULL);
}

static void change_at_random(GRand *rand)
{
	static const char *const words[] = { "é", "a/b", "🚀", "plain", "\"T-5\"" };
	static const char *const text_flags[] = { "title", "notes", "tag", "comment", "assignee" };
	static const char *const id_flags[] = { "after", "parent" };
	const int id = g_rand_int_range(rand, 1, 7), other = g_rand_int_range(rand, 1, 7);
	const int kind = g_rand_int_range(rand, 0, 10);
	const char *word = PICK(rand, words);
	g_autofree char *line = NULL;

	if (kind == 0)
		line = g_strdup_printf("add %s", word);
	else if (kind == 1)
		line = g_strdup_printf("rm %d", id);
	else if (kind == 2)
		line = g_strdup_printf("edit %d --%s %d", id, PICK(rand, id_flags), other);
	else if (kind == 3)
		line = g_strdup_printf("edit %d -p P%d -s %s", id, other % 4,
				       status_names[other % 4]);
	else
		line = g_strdup_printf("edit %d --%s %s", id, PICK(rand, text_flags), word);
	run(line);
}

/* Without its state, the branch issues the same ids as another one. */
static char *branch_from(const char *base, GRand *rand)
{
	g_autofree char *folder = g_strdup("branch-XXXXXX");

	ck_assert(g_mkdtemp(folder) && chdir(folder) == 0);
	test_write(STORE, base);
	for (int count = g_rand_int_range(rand, 0, 16); count > 0; count--)
		change_at_random(rand);

	char *text = test_read(STORE);
	ck_assert_int_eq(chdir(".."), 0);
	return text;
}

static void merge(char *const texts[VERSION_COUNT], struct merged_board *merged)
{
	static const gint64 none_issued[LIST_COUNT];
	GBytes *bytes[VERSION_COUNT];

	for (int version = 0; version < VERSION_COUNT; version++)
		bytes[version] = g_bytes_new_static(texts[version], strlen(texts[version]));
	ck_assert(merge_board_texts(bytes, none_issued, NULL, merged, NULL));
	for (int version = 0; version < VERSION_COUNT; version++)
		g_bytes_unref(bytes[version]);
}

START_TEST(respelling_changes_no_merge)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autofree char *base = branch_from(first_board, rand);
	g_autofree char *ours = branch_from(base, rand);
	g_autofree char *theirs = branch_from(base, rand);
	char *const clean[] = { base, ours, theirs };
	g_auto(MergedBoard) expected = { 0 };

	merge(clean, &expected);
	/* Each bit of `chosen` says whether one of the versions is respelled. */
	for (int chosen = 1; chosen < 1 << VERSION_COUNT; chosen++) {
		g_auto(GStrv) texts = g_new0(char *, VERSION_COUNT + 1);
		g_auto(MergedBoard) merged = { 0 };
		for (int version = 0; version < VERSION_COUNT; version++)
			texts[version] = chosen & 1 << version ? respell(clean[version], rand)
							       : g_strdup(clean[version]);
		merge(texts, &merged);
		ck_assert_str_eq(merged.remarks->str, expected.remarks->str);
		assert_same_value(merged.text->str, expected.text->str);
	}
}
END_TEST

/* The rows of the file, without the time of their last change. */
static char *stored_rows(void)
{
	g_autofree char *text = test_read(STORE);
	g_autoptr(cJSON) board = cJSON_Parse(text);
	const cJSON *rows = json_get(board, "tasks");

	for (cJSON *row = rows->child; row; row = row->next)
		json_set(row, "updatedAt", NULL);
	return json_print(rows);
}

static void assert_step_gives(const char *command, const char *expected, GRand *rand)
{
	respell_store(rand);
	ck_assert_msg(run(command), "%s was refused", command);

	g_autofree char *rows = stored_rows();
	assert_same_value(rows, expected);
}

START_TEST(respelling_changes_no_undo)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);

	test_write(STORE, first_board);
	g_ptr_array_add(states, stored_rows());
	while (states->len < 20) {
		respell_store(rand);
		g_autofree char *before = test_read(STORE);
		change_at_random(rand);
		g_autofree char *after = test_read(STORE);
		if (!text_is(before, after))
			g_ptr_array_add(states, stored_rows());
	}
	for (guint i = states->len - 1; i-- > 0;)
		assert_step_gives("undo", states->pdata[i], rand);
	for (guint i = 1; i < states->len; i++)
		assert_step_gives("redo", states->pdata[i], rand);
}
END_TEST

static char *rev_of_plan(const char *text)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
	g_autoptr(Board) board = board_parse(bytes, NULL);
	g_autoptr(BoardPlans) plans = plans_new(board);

	return plans_rev(plans, "P-1");
}

START_TEST(only_a_change_of_value_changes_the_rev_of_a_plan)
{
	static const char *const changes[][2] = { { "été", "ete" },
						  { "\"text\":\"a/é", "\"text\":\"a/e" },
						  { "Budget\":1000", "Budget\":1001" } };
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree char *expected = rev_of_plan(first_board);

	for (int round = 0; round < 20; round++) {
		g_autofree char *text = respell(first_board, rand);
		g_autofree char *rev = rev_of_plan(text);
		ck_assert_str_eq(rev, expected);
	}
	for (size_t i = 0; i < COUNT(changes); i++) {
		g_autoptr(GString) text = g_string_new(first_board);
		g_string_replace(text, changes[i][0], changes[i][1], 1);
		g_autofree char *rev = rev_of_plan(text->str);
		ck_assert_str_ne(rev, expected);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, texts_are_compared_by_value, 0, COUNT(pairs));
	tcase_add_loop_test(tests, respelling_changes_no_merge, 0, 30);
	tcase_add_loop_test(tests, respelling_changes_no_undo, 0, 5);
	tcase_add_test(tests, only_a_change_of_value_changes_the_rev_of_a_plan);
}
