/* What we read from models and servers: reports, goals, scopes, event streams, stream files. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/sse.h"
#include "plan/goal.h"
#include "plan/report_json.h"
#include "plan/scope.h"

#define BLOCK(json) "<orchestra-result>" json "</orchestra-result>"
#define DONE BLOCK("{\"status\":\"done\",\"summary\":\"s\"}")

static const char *const answers[][2] = {
	{ BLOCK("{\"status\":\"done\",\"summary\":\"s\"}"), "done" },
	{ "Text {not json} ```json\n{\"status\": \"Completed\", \"summary\": \"s\"}\n```",
	  "completed" },
	{ BLOCK("{\"status\":\"done\",\"summary\":\"s\"}") " no, " BLOCK(
		  "\n```json\n{\"status\":\"failed\",\"summary\":\"s\"}\n```\n"),
	  "failed" },
	{ BLOCK("{\"status\":\"blocked\",\"summary\":\"saw <orchestra-result>{} in a file\"}"),
	  "blocked" },
	{ BLOCK("{\"status\":\"done\",\"summary\":\"s\"}") " then " BLOCK(
		  "{\"status\":\"failed\",\"summ"),
	  "unreadable" },
	{ BLOCK("{\"status\":\"done\",\"summary\":\"s\"}") " no: " BLOCK("it failed"),
	  "unreadable" },
	{ BLOCK("{\"status\":\"done|blocked|failed\",\"summary\":\"...\"}"), "unreadable" },
	{ BLOCK("{\"status\":\"done\"}"), "unreadable" },
	{ "<think>" BLOCK("{\"status\":\"done\",\"summary\":\"s\"}") "</think> I am not sure",
	  "unreadable" },
	{ "<think>" DONE, "unreadable" },
	{ "\n <think>" DONE "</think> I am not sure", "unreadable" },
	{ "\n<THINKING>{\"status\":\"done\",\"summary\":\"s\"}", "unreadable" },
	{ "<think>a</think> So. <think>" DONE "</think>", "unreadable" },
	{ "The prompt opened this. " DONE "</think> I am not sure", "unreadable" },
	{ "[THINK]" DONE "[/THINK]", "unreadable" },
	{ "<think>{\"saw\":\"a </think> b\"}" DONE, "unreadable" },
	{ " <think>a</think>" DONE, "done" },
	{ BLOCK("{\"status\":\"failed\",\"summary\":\"s\"}") "<think>" DONE "</think>", "failed" },
	{ "It strips `<think>` now. " DONE, "done" },
	{ BLOCK("{\"status\":\"done\",\"summary\":\"strips </think> and <think>\"}"), "done" },
	{ "All done!", "unreadable" },
};

START_TEST(the_last_block_counts_and_the_rest_is_unreadable)
{
	g_autoptr(Report) report = report_read(answers[_i][0], 1000);

	ck_assert_str_eq(report_status_names[report->status], answers[_i][1]);
	if (text_is(answers[_i][1], "unreadable"))
		ck_assert_str_eq(report->summary, answers[_i][0]);
}
END_TEST

static char *random_text(GRand *random, int most)
{
	static const char *const pieces[] = {
		"a", " ", "\n", "\"", "\\", "修", "🚀", "\x01", "word"
	};
	GString *text = g_string_new("x");

	for (int n = g_rand_int_range(random, 0, most); n; n--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, COUNT(pieces))]);
	return g_string_free(text, FALSE);
}

START_TEST(compaction_fits_and_stays_valid)
{
	static const enum report_list lists[] = { REPORT_BLOCKERS, REPORT_CHANGED_FILES,
						  REPORT_EVIDENCE, REPORT_TESTS };
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	for (int round = 0; round < 300; round++) {
		g_autofree char *summary = random_text(random, 2000);
		g_autoptr(Report) report = report_new(REPORT_BLOCKED, summary);
		const size_t limit = (size_t)g_rand_int_range(random, 96, 3000);
		report_add_text(report, REPORT_BLOCKERS, "first");
		for (int n = g_rand_int_range(random, 0, 40); n; n--) {
			g_autofree char *item = random_text(random, 200);
			report_add_text(report, lists[n % 4], item);
		}
		g_autoptr(cJSON) compact = report_json_within(report, limit);
		g_autofree char *text = json_print(compact);
		ck_assert_uint_le(strlen(text), limit);
		ck_assert(!strstr(text, "\xef\xbf\xbd"));
		ck_assert_str_eq(json_string(compact, "status"), "blocked");
		if (limit > 200)
			assert_contains(text, "\"blockers\":[\"first\"");
	}
}
END_TEST

static const struct {
	const char *goal;
	int score;
} goals[] = {
	{ "Fix it", 0 },
	{ "The contest in Sandy's guide", 0 },
	{ "Fix it, and then rest", 12 },
	{ "1. one\n2. two", 15 },
	{ "Refactor the backend API and the UI, add tests, update docs", 62 },
	{ "重构后端，然后补充测试和文档", 52 },
	{ "Whole project review in phases: refactor frontend and backend,\ntests, docs", 100 },
};

START_TEST(complexity)
{
	ck_assert_int_eq(goal_complexity(goals[_i].goal), goals[_i].score);
}
END_TEST

START_TEST(complexity_counts_characters)
{
	g_autoptr(GString) goal = g_string_new(NULL);

	for (int length = 1; length <= 500; length++)
		ck_assert_int_eq(goal_complexity(g_string_append(goal, "é")->str),
				 length >= 500	 ? 30
				 : length >= 180 ? 15
						 : 0);
}
END_TEST

static cJSON *one(const char *scope)
{
	return json_from_texts((const char *[]){ scope, NULL });
}

static bool covers(const char *scope, const char *path)
{
	g_autoptr(cJSON) scopes = one(scope);

	return scope_covers(scopes, path);
}

START_TEST(scopes)
{
	ck_assert(covers("src", "src/a/b.c") && covers("src/**/*.c", "src/a.c") &&
		  covers("**/*.md", "a/b/c.md"));
	ck_assert(covers("app/[id]/x", "app/[id]/x") && covers("**", ".github/x"));
	ck_assert(!covers("src", "src2/a") && !covers("*.c", "src/a.c") &&
		  !covers("src/a.c", "src"));
	ck_assert(!covers("**", ".git/config") && !covers("**", "a/.GIT/x") &&
		  !covers("**", ".dsh/tasks.json"));
}
END_TEST

static char *random_path(GRand *random, int kinds)
{
	static const char *const names[] = { "a", "b", "a.c", "*", "**", "*.c", "[ab]" };
	GString *path = g_string_new(NULL);

	for (int n = g_rand_int_range(random, 1, 4); n; n--)
		g_string_append_printf(path, "%s%s", path->len ? "/" : "",
				       names[g_rand_int_range(random, 0, kinds)]);
	return g_string_free(path, FALSE);
}

START_TEST(disjoint_scopes_share_no_path)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(11);
	int disjoint = 0;

	for (int round = 0; round < 2000; round++) {
		g_autofree char *x = random_path(random, 7);
		g_autofree char *y = random_path(random, 7);
		g_autoptr(cJSON) a = one(x);
		g_autoptr(cJSON) b = one(y);
		for (int n = 0; n < 20 && scope_disjoint(a, b); n++, disjoint++) {
			g_autofree char *path = random_path(random, 3);
			if (scope_covers(a, path) && scope_covers(b, path))
				ck_abort_msg("%s and %s both cover %s", x, y, path);
		}
	}
	ck_assert_int_gt(disjoint, 1000);
}
END_TEST

START_TEST(events_are_the_same_however_the_bytes_are_cut)
{
	static const char text[] = "\xef\xbb\xbf"
				   "data: 修\r\n\r\n: ping\n\nevent: x\ndata:a\ndata: "
				   "b\n\n\n:\ndata: [DONE]\n\ndata: half";

	for (size_t step = 1; step < sizeof(text); step++) {
		g_autoptr(GString) seen = g_string_new(NULL);
		struct sse sse;
		sse_init(&sse);
		for (size_t at = 0; at < strlen(text); at += step) {
			ck_assert(sse_feed(
				&sse, (struct span){ text + at, MIN(step, strlen(text) - at) }));
			for (const char *data; (data = sse_next(&sse));)
				g_string_append_printf(seen, "<%s>", data);
		}
		sse_clear(&sse);
		ck_assert_str_eq(seen->str, "<修><a\nb><[DONE]>");
	}
}
END_TEST

static void write_in_pieces(GRand *random, const GString *text)
{
	g_autoptr(JobLog) log = log_open("log", (const char *[]){ "sk-1234567890", NULL }, NULL);

	for (size_t at = 0, step; at < text->len; at += step) {
		step = (size_t)g_rand_int_range(random, 1, g_rand_boolean(random) ? 9 : 9000);
		log_write(log, LOG_OUTPUT,
			  (struct span){ text->str + at, MIN(step, text->len - at) });
	}
}

START_TEST(a_log_keeps_all_but_escapes_and_secrets_and_reads_both_ways)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) read = g_string_new(NULL);
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(off_t));
	struct log_line line;

	while (text->len < 200000) {
		g_autofree char *piece = random_text(random, 9000);
		g_string_append(text,
				g_rand_boolean(random) ? g_strdelimit(piece, "\n", ' ') : piece);
		g_string_append(text, "sk-12345 sk-1234567890.");
	}
	write_in_pieces(random, text);
	g_autoptr(GString) expected = g_string_new(NULL);
	ck_assert_uint_eq(text_append_unescaped(expected, text->str, text->len), text->len);
	g_string_replace(expected, "sk-1234567890", "[secret]", 0);

	g_autoptr(LogReader) reader = log_reader_new("log");
	for (off_t at = 0; log_line_at(reader, at, &line); at = line.end) {
		if (!g_utf8_validate_len(line.text.start, line.text.len, NULL))
			ck_abort_msg("a line is cut inside a character");
		g_string_append_len(at && !line.continues ? g_string_append_c(read, '\n') : read,
				    line.text.start, (gssize)line.text.len);
		g_array_append_val(starts, at);
	}
	ck_assert(g_string_equal(read, expected));
	guint left = starts->len;
	for (off_t at = log_reader_update(reader); log_line_before(reader, at, &line);
	     at = line.start)
		if (line.start != g_array_index(starts, off_t, --left))
			ck_abort_msg("going back gives other lines");
	ck_assert_uint_eq(left, 0);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, the_last_block_counts_and_the_rest_is_unreadable, 0,
			    COUNT(answers));
	tcase_add_test(tests, compaction_fits_and_stays_valid);
	tcase_add_loop_test(tests, complexity, 0, COUNT(goals));
	tcase_add_test(tests, complexity_counts_characters);
	tcase_add_test(tests, scopes);
	tcase_add_test(tests, disjoint_scopes_share_no_path);
	tcase_add_test(tests, events_are_the_same_however_the_bytes_are_cut);
	tcase_add_loop_test(tests, a_log_keeps_all_but_escapes_and_secrets_and_reads_both_ways, 0,
			    4);
}
