/* The graph's lines, the diff's rows and a stream's passages. */
#include "tests/harness.h"

#include "base/text.h"
#include "board/query.h"
#include "git/patch.h"
#include "tui/plan/card_graph.h"
#include "tui/plan/graph_layout.h"
#include "tui/widgets/log_block.h"
#include "tui/widgets/richtext.h"

#include <glib/gstdio.h>

#define MOST_TASKS 40

static struct plan *random_plan(GRand *rand)
{
	g_autoptr(cJSON) raw = json_object("summary", "Random", NULL);
	const int count = g_rand_int_range(rand, 1, MOST_TASKS + 1);
	const double density = g_rand_double_range(rand, 0, 0.5);
	const bool backward = g_rand_boolean(rand);

	for (int i = 0; i < count; i++) {
		g_autofree char *id = g_strdup_printf("t%d", i);
		cJSON *task = json_object("id", id, "title", id, "run", "true", NULL);
		for (int other = 0; other < count; other++) {
			g_autofree char *need = g_strdup_printf("t%d", other);
			if ((backward ? other > i : other < i) && g_rand_double(rand) < density)
				json_push(task, "dependsOn", cJSON_CreateString(need));
		}
		json_push(raw, "tasks", task);
	}
	return plan_new(raw, NULL);
}

static bool turns(guint8 cell)
{
	return cell & GRAPH_UP && cell & (GRAPH_LEFT | GRAPH_RIGHT);
}

/* Reads the drawing as a person would: which tasks does each line come from? */
START_TEST(the_lines_lead_to_exactly_the_dependencies)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(Plan) plan = random_plan(rand);
	g_autoptr(GraphLayout) layout = graph_layout_new(plan);
	guint64 sources[GRAPH_MAX_LINES] = { 0 };

	for (const struct graph_row *row = layout->rows; row < layout->rows + plan->count; row++) {
		const GArray *deps = plan->tasks[row->place].deps;
		guint64 wanted = 0, drawn = 0;
		for (guint i = 0; i < deps->len; i++)
			wanted |= 1ULL << plan_index(deps, i);
		for (int c = 0; c < layout->columns; c++) {
			ck_assert_int_eq(!sources[c], !(row->cells[c] & GRAPH_UP));
			drawn |= c == row->column || turns(row->cells[c]) ? sources[c] : 0;
			sources[c] = !(row->cells[c] & GRAPH_DOWN) ? 0
				     : c == row->column		   ? 1ULL << row->place
								   : sources[c];
			if (row->joins && c != row->column && turns(row->join[c]))
				sources[c] |= 1ULL << row->place;
		}
		ck_assert_uint_eq(drawn, wanted);
		if (row > layout->rows && !row[-1].joins && row[-1].column == row->column)
			ck_assert(wanted >> row[-1].place & 1);
	}
}
END_TEST

START_TEST(a_diff_is_numbered_whatever_its_lines_look_like)
{
	static const struct {
		enum patch_kind kind;
		guint number;
		const char *path;
	} wanted[] = {
		{ PATCH_FILE, 0, "a b/c" },    { PATCH_HUNK, 1, "a b/c" },
		{ PATCH_CONTEXT, 9, "a b/c" }, { PATCH_REMOVED, 8, "a b/c" },
		{ PATCH_ADDED, 10, "a b/c" },  { PATCH_REMARK, 0, "a b/c" },
		{ PATCH_FILE, 0, "é\"" },      { PATCH_REMARK, 0, "é\"" },
	};
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	test_write(path,
		   "diff --git a/a b/c b/a b/c\nindex 1..2\n--- a/a b/c\n+++ b/a b/c\n"
		   "@@ -7,2 +9,2 @@\n diff --git a/x b/x\n--- gone\n+++ come\n"
		   "\\ No newline at end of file\n"
		   "diff --git \"a/\\303\\251\\\"\" \"b/\\303\\251\\\"\"\nBinary files differ");
	g_autoptr(Patch) patch = patch_open(path, NULL);
	g_unlink(path);
	while (patch_read(patch, 3))
		;
	ck_assert_uint_eq(patch->rows->len, COUNT(wanted));
	for (guint row = 0; row < COUNT(wanted); row++) {
		g_autofree char *name = patch_path(patch, row);
		ck_assert_int_eq(patch_at(patch, row)->kind, wanted[row].kind);
		ck_assert_uint_eq(patch_at(patch, row)->number, wanted[row].number);
		ck_assert_str_eq(name, wanted[row].path);
	}
}
END_TEST

static const struct {
	const char *said, *shown;
} sayings[] = {
	{ "## Found\n**Bold** `code`\n\n1. one\n   - in\n    as  is\n| a | b |\n|---|---|\n",
	  "Found\nBold code\n \n1. one\n   * in\n    as  is\na | b\n---\n" },
	{ "```c\n# a  *b*\n```\n# Out", "--- c\n# a  *b*\n---\nOut\n" },
	{ "Done. <orchestra-result>\n{\n \"status\": \"done\",\n \"summary\": \"`a` works\"\n}\n"
	  "</orchestra-result> Bye\n*Really*",
	  "Done.\n? reports done: a works\nBye\nReally\n" },
	{ "```json\n<orchestra-plan>{\"summary\": \"Go\", \"tasks\": [1, 2]}</orchestra-plan>\n```",
	  "--- json\n? plans 2 tasks: Go\n---\n" },
	{ "<orchestra-plan>\n{\"summary\":", "? writing the plan~\n" },
	{ "<orchestra-result>\n{oops\n</orchestra-result>",
	  "<orchestra-result>\n{oops\n</orchestra-result>\n" },
	{ "An <orchestra-result> ends it\n*So*", "An <orchestra-result> ends it\nSo\n" },
	{ "[a]: b", "[a]: b\n" },
};

/* It is written `chunk` bytes at a time, and must be divided alike from either end. */
static char *show(const char *said, size_t chunk)
{
	g_autofree char *path = NULL;
	GString *shown = g_string_new(NULL);
	struct log_block block = { 0 }, same;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	struct job_log *log = log_open(path, (const char *[]){ NULL }, NULL);
	for (const char *end = said + strlen(said); said < end;
	     said += MIN(chunk, (size_t)(end - said)))
		log_write(log, LOG_TEXT, (struct span){ said, MIN(chunk, (size_t)(end - said)) });
	log_close(log);

	g_autoptr(LogReader) reader = log_reader_new(path);
	g_unlink(path);
	while (log_block_at(reader, block.end, &block)) {
		g_autoptr(RichText) doc = log_block_doc(reader, &block, 40, NULL);
		ck_assert(log_block_before(reader, block.end, &same) && same.start == block.start);
		ck_assert_int_le(block.end - block.start, 2 * LOG_BLOCK_BYTES + LOG_LINE);
		for (int i = 0; i < richtext_height(doc); i++) {
			g_autofree char *line = richtext_line(doc, i);
			g_string_append_printf(shown, "%s\n", line);
		}
	}
	return g_string_free(shown, FALSE);
}

START_TEST(what_a_model_says_is_made_readable)
{
	g_autofree char *whole = show(sayings[_i].said, G_MAXINT);
	g_autofree char *bytewise = show(sayings[_i].said, 1);

	ck_assert_str_eq(whole, sayings[_i].shown);
	ck_assert_str_eq(bytewise, whole);
}
END_TEST

START_TEST(a_long_block_is_short_and_an_endless_one_is_bounded)
{
	g_autofree char *filler = g_strnfill(3 * (gsize)LOG_LINE, 'x');
	g_autofree char *dependents = g_strnfill(3 * (gsize)LOG_BLOCK_BYTES, '\n');
	g_autofree char *report = g_strconcat(
		"<orchestra-result>{\"evidence\": \"", filler,
		"\", \"status\": \"done\", \"summary\": \"Long\"}</orchestra-result>", NULL);
	g_autofree char *endless = g_strconcat("<orchestra-result>", dependents, "*End*", NULL);
	g_autofree char *shown = show(report, 1000);
	g_autofree char *all = show(endless, 1000);

	ck_assert_str_eq(shown, "? reports done: Long\n");
	ck_assert(g_str_has_suffix(all, "\nEnd\n"));
}
END_TEST

/* Its dependencies point anywhere: to the card itself, twice to one, in cycles and off the board.
 */
static struct board *random_board(GRand *rand, int count)
{
	GString *text = g_string_new("{\"version\": 1, \"tasks\": [");

	for (int i = 1; i <= count; i++) {
		g_string_append_printf(
			text, "%s{\"id\": \"T-%d\", \"status\": \"%s\", \"dependsOn\": [",
			i > 1 ? "," : "", i, status_names[g_rand_int_range(rand, 0, STATUS_COUNT)]);
		for (int left = g_rand_int_range(rand, 0, 4); left > 0; left--)
			g_string_append_printf(text, "\"T-%d\"%s",
					       g_rand_int_range(rand, 1, count + 2),
					       left > 1 ? "," : "");
		g_string_append(text, "]}");
	}

	g_autoptr(GBytes) bytes = g_string_free_to_bytes(g_string_append(text, "]}"));
	return board_parse(bytes, NULL);
}

START_TEST(every_open_card_is_in_the_graph_once_and_below_what_it_waits_for)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	const int count = g_rand_int_range(rand, 1, MOST_TASKS + 1);
	g_autoptr(NewBoard) board = random_board(rand, count);
	g_autoptr(GArray) order = query_rows(&(struct query){ 0 }, board);
	struct card_graph *graph = card_graph_new(board, order);
	int times[MOST_TASKS] = { 0 };

	for (guint place = 0; place < graph->rows->len; place++) {
		const GArray *deps = g_array_index(graph->nodes, struct graph_node, place).deps;
		const guint row = plan_index(graph->rows, place);
		times[row]++;
		for (guint i = 0; i < deps->len; i++) {
			const guint earlier = plan_index(graph->rows, plan_index(deps, i));
			ck_assert_uint_lt(plan_index(deps, i), place);
			ck_assert(g_strv_contains(text_list(board_at(board, row)->depends_on),
						  board_id_at(board, earlier)));
		}
	}
	for (int row = 0; row < count; row++) {
		const bool is_open = board_at(board, (size_t)row)->status != STATUS_DONE;
		ck_assert(times[row] == 1 || (times[row] == 0 && !is_open));
	}
	card_graph_free(graph);
}
END_TEST

START_TEST(a_shortened_line_goes_on_as_far_as_it_can)
{
	static const char *const expected[] = { "one two thr~", "one two~" };
	g_autoptr(RichText) doc = richtext_new(12);

	richtext_open(doc);
	g_string_assign(doc->margin, "    ");
	richtext_add(doc, ROLE_TEXT, "one two three four");
	richtext_shorten(doc, 1, 4 * _i);

	g_autofree char *line = richtext_line(doc, 0);
	ck_assert_int_eq(richtext_height(doc), 1);
	ck_assert_str_eq(line, expected[_i]);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, what_a_model_says_is_made_readable, 0, COUNT(sayings));
	tcase_add_test(tests, a_long_block_is_short_and_an_endless_one_is_bounded);
	tcase_add_loop_test(tests, the_lines_lead_to_exactly_the_dependencies, 0, 60);
	tcase_add_loop_test(tests, every_open_card_is_in_the_graph_once_and_below_what_it_waits_for,
			    0, 40);
	tcase_add_loop_test(tests, a_shortened_line_goes_on_as_far_as_it_can, 0, 2);
	tcase_add_test(tests, a_diff_is_numbered_whatever_its_lines_look_like);
}
