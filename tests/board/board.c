/* Boards in memory: checked changes, order and queries. */
#include "tests/harness.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/quick_entry.h"
#include "board/search.h"

static struct board *board_of(const char *rows)
{
	char *text = g_strconcat("{\"tasks\": [", rows, "]}", NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_take(g_strdelimit(text, "'", '"'), strlen(text));
	g_autoptr(GError) error = NULL;
	struct board *board = board_parse(bytes, &error);

	assert_ok(board, error);
	return board;
}

static cJSON *json_of(const char *text)
{
	g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');

	return json_parse(span_of(copy), NULL);
}

static const struct task *change(struct board *board, const char *id, const char *text,
				 GError **err)
{
	g_autoptr(cJSON) fields = json_of(text);

	return edit_change(board, id, fields, err);
}

static void assert_ids(const GPtrArray *tasks, const char *expected)
{
	g_autoptr(GString) ids = g_string_new(NULL);

	for (guint i = 0; i < tasks->len; i++)
		g_string_append(ids, ((const struct task *)tasks->pdata[i])->id + 2);
	ck_assert_str_eq(ids->str, expected);
}

static const char sample[] =
	"{'id':'T-1','title':'Straße bauen','tags':['API','b'],'assignee':'Sam','order':3,"
	" 'updatedAt':'2027-01-01'},"
	"{'id':'T-2','title':'Écrire','notes':'fix login, see #42','priority':'high','order':2,"
	" 'dependsOn':[3],'updatedAt':1800000000},"
	"{'id':3,'title':'login fix','status':'Closed','plan':'P-1','tags':'apis, b','order':1},"
	"{'id':'t4','title':'修复登录','dependsOn':['T-1','T-9'],'assignee':'al','order':'4'}";

START_TEST(finds)
{
	static const char *const searches[][2] = {
		{ "", "2143" },	       { "STRASSE", "1" },	 { "éCRIRE", "2" },
		{ "fix login", "23" }, { "\"fix login\"", "2" }, { "#api", "1" },
		{ "#b #apis", "3" },   { "api", "13" },		 { "@sam @AL", "14" },
		{ "p:P1", "2" },       { "s:done login", "3" },	 { "plan:1", "3" },
		{ "t-4", "4" },	       { "#42", "2" },		 { "登录", "4" },
		{ "nothing", "" },
	};
	g_autoptr(NewBoard) board = board_of(sample);

	for (size_t i = 0; i < COUNT(searches); i++) {
		g_auto(Query) query = { 0 };
		ck_assert(search_read(&query, &(struct search_context){ board }, searches[i][0],
				      NULL));
		g_autoptr(GPtrArray) found = query_run(&query, board);
		assert_ids(found, searches[i][1]);
	}
	g_autoptr(GPtrArray) ready = query_run(&(struct query){ .ready = true }, board);
	assert_ids(ready, "21");
}
END_TEST

START_TEST(sorts)
{
	static const char *const orders[] = {
		[SORT_BOARD] = "2143", [SORT_ID] = "1234",	 [SORT_PRIORITY] = "2143",
		[SORT_TITLE] = "3124", [SORT_ASSIGNEE] = "4123", [SORT_UPDATED] = "2143"
	};
	g_autoptr(NewBoard) board = board_of(sample);

	for (size_t sort = 0; sort < COUNT(orders); sort++) {
		g_autoptr(GArray) rows = query_rows(&(struct query){ 0 }, board);
		query_sort(board, rows, (enum sort)sort);
		g_autoptr(GPtrArray) all = query_tasks(board, rows);
		assert_ids(all, orders[sort]);
	}
}
END_TEST

/* Every other move goes to the same gap, which soon has no room left. */
START_TEST(moves_agree_with_a_plain_list)
{
	g_autoptr(NewBoard) board = board_of("{'id':1},{'id':2},{'id':3},{'id':4},{'id':5}");
	g_autoptr(GRand) rand = g_rand_new_with_seed(7);
	g_autoptr(GString) model = g_string_new("12345");

	for (int round = 0; round < 400; round++) {
		const int from = round < 100 ? 4 : g_rand_int_range(rand, 0, 5);
		const int to = round < 100 ? 1 : g_rand_int_range(rand, 0, 5);
		const char id[] = { model->str[from], 0 };
		g_string_erase(model, from, 1);
		const char before[] = { model->str[to], 0 };
		g_string_insert(model, to, id);
		ck_assert(edit_place(board, id, STATUS_TODO, *before ? before : NULL, NULL));
		g_autoptr(GPtrArray) column = query_run(&(struct query){ 0 }, board);
		assert_ids(column, model->str);
	}
}
END_TEST

START_TEST(moves_among_extreme_orders)
{
	g_autoptr(NewBoard) board = board_of("{'id':1,'order':-1e308},{'id':2,'order':1e308},"
					     "{'id':3,'order':1e308}");
	g_autoptr(cJSON) fields = json_of("{'title':'new'}");

	ck_assert(edit_place(board, "3", STATUS_TODO, "2", NULL));
	ck_assert(edit_place(board, "1", STATUS_TODO, NULL, NULL) && edit_add(board, fields, NULL));
	g_autoptr(GPtrArray) column = query_run(&(struct query){ 0 }, board);
	assert_ids(column, "3214");
}
END_TEST

START_TEST(both_searches_for_cycles_agree)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(8);
	int cyclic = 0;

	for (int round = 0; round < 300; round++) {
		g_autoptr(GString) rows = g_string_new("0");
		for (int id = 1; id <= 6; id++)
			g_string_append_printf(rows, ",{'id':%d,'dependsOn':[%d,%d]}", id,
					       g_rand_int_range(rand, 1, 16),
					       g_rand_int_range(rand, 1, 16));
		g_autoptr(NewBoard) board = board_of(rows->str);
		const struct task *found = query_cycle(board, 0);
		bool any = false;
		for (size_t row = 1; row <= 6; row++)
			any |= !edit_check_cycle(board, board_id_at(board, row), NULL);
		ck_assert(found ? !edit_check_cycle(board, found->id, NULL) : !any);
		cyclic += any;
	}
	ck_assert(cyclic > 50 && cyclic < 250);
}
END_TEST

START_TEST(a_stale_edit_merges_unless_it_meets_the_same_field)
{
	g_autoptr(NewBoard) board = board_of(sample);
	g_autofree char *rev = g_strdup(board_find(board, "1")->rev);
	g_autoptr(cJSON) base = task_json(board_find(board, "1"));
	g_autoptr(cJSON) notes = json_of("{'notes':'mine'}"), title = json_of("{'title':'mine'}");
	g_autoptr(cJSON) same = json_of("{'title':'theirs'}");
	g_autoptr(GError) error = NULL;

	ck_assert_str_eq(
		change(board, "1", "{'assignee':'@Sam','tags':['#API','b','B']}", NULL)->rev, rev);
	const struct task *task = change(board, "1", "{'title':'theirs'}", NULL);
	ck_assert(edit_check_rev(task, rev, notes, base, NULL));
	ck_assert(edit_check_rev(task, rev, same, base, NULL));
	ck_assert(!edit_check_rev(task, rev, notes, NULL, NULL));
	ck_assert(!edit_check_rev(task, rev, title, base, &error));
	assert_error(error, "changed the title of T-1");
}
END_TEST

START_TEST(a_fork_leaves_its_origin_alone)
{
	g_autoptr(NewBoard) board = board_of(sample);
	g_autoptr(NewBoard) fork = board_fork(board);

	ck_assert(edit_remove(fork, (const char *[]){ "1", NULL }, NULL));
	ck_assert_ptr_null(board_find(fork, "1"));
	ck_assert_str_eq(board_find(fork, "4")->depends_on[0], "T-9");
	ck_assert_str_eq(board_find(board, "4")->depends_on[0], "T-1");
	ck_assert_uint_eq(board_changes(board)->len, 0);
}
END_TEST

/* Forks share rows in blocks, so the boards grow past several of those. */
START_TEST(no_change_reaches_another_fork)
{
	enum {
		BOARDS = 4,
		MOST_TASKS = 200
	};
	g_autoptr(GRand) rand = g_rand_new_with_seed(11);
	struct board *boards[BOARDS];
	int orders[BOARDS][MOST_TASKS] = { 0 };

	for (int i = 0; i < BOARDS; i++)
		boards[i] = board_new();
	for (int step = 1; step <= 3000; step++) {
		const int own = g_rand_int_range(rand, 0, BOARDS);
		const int other = g_rand_int_range(rand, 0, BOARDS);
		const int rows = (int)board_rows(boards[own]);
		int row = rows;
		if (rows == MOST_TASKS || g_rand_boolean(rand))
			row = g_rand_int_range(rand, 0, MAX(rows, 1));

		g_autofree char *id = g_strdup_printf("T-%d", row + 1);
		g_autofree char *text = g_strdup_printf("{\"id\":\"%s\",\"order\":%d}", id, step);
		board_put_row(boards[own], id, span_of(text));
		orders[own][row] = step;
		if (step % 10)
			continue;

		struct board *fork = board_fork(boards[own]);
		board_unref(boards[other]);
		boards[other] = fork;
		for (row = 0; row < MOST_TASKS; row++)
			orders[other][row] = orders[own][row];
		for (int i = 0; i < BOARDS; i++)
			for (size_t at = 0; at < board_rows(boards[i]); at++)
				if ((int)board_at(boards[i], at)->order != orders[i][at])
					ck_abort_msg("row %zu differs at step %d", at, step);
	}
	for (int i = 0; i < BOARDS; i++) {
		ck_assert_uint_eq(board_rows(boards[i]), MOST_TASKS);
		board_unref(boards[i]);
	}
}
END_TEST

static bool can_be_read_again(const struct board *board)
{
	g_autoptr(GArray) parts = board_serialize(board);
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < parts->len; i++) {
		const struct span part = g_array_index(parts, struct span, i);
		g_string_append_len(text, part.start, (gssize)part.len);
	}

	g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
	g_autoptr(NewBoard) again = board_parse(bytes, NULL);
	return again != NULL;
}

START_TEST(a_change_has_a_problem_exactly_if_the_file_would_be_too_deep)
{
	int problems = 0;

	for (gsize depth = JSON_MAX_DEPTH - 4; depth <= JSON_MAX_DEPTH; depth++) {
		g_autofree char *open = g_strnfill(depth, '[');
		g_autofree char *close = g_strnfill(depth, ']');
		g_autofree char *text =
			g_strconcat("{\"id\":\"T-1\",\"a\":", open, close, "}", NULL);
		struct board *boards[] = { board_new(), board_new() };
		board_put_row(boards[0], "T-1", span_of(text));
		board_put_member_text(boards[1], "other", span_of(text));
		for (size_t i = 0; i < COUNT(boards); i++) {
			const struct change *change = board_changes(boards[i])->pdata[0];
			ck_assert((change->problem == NULL) == can_be_read_again(boards[i]));
			problems += change->problem != NULL;
			board_unref(boards[i]);
		}
	}
	ck_assert_int_eq(problems, 5);
}
END_TEST

static char *random_row(GRand *rand, int id)
{
	static const char *const keys[] = { "title",  "Title",	"notes",     "tags",
					    "status", "STATUS", "priority",  "order",
					    "plan",   "Plan",	"dependsOn", "other" };
	static const char *const values[] = {
		"null",	      "3",	   "'2'",
		"-1.5",	      "'done'",	   "'Doing'",
		"'high'",     "'P-1'",	   "''",
		"{'a':1}",    "['Ab', 2]", "'t4, x'",
		"'\\u0041b'", "'a\\/b'",   "'a\\nb'",
		"'a\\'b'",    "'ＡＢ'",	   "'a long text, and then at its very end: aB'",
	};
	GString *row = g_string_new(NULL);

	g_string_printf(row, "{'id':%d", id);
	for (int members = g_rand_int_range(rand, 0, id % 4 ? 6 : 40); members; members--)
		g_string_append_printf(row, ",'%s':%s%s",
				       keys[g_rand_int_range(rand, 0, COUNT(keys))],
				       g_rand_boolean(rand) ? " " : "",
				       values[g_rand_int_range(rand, 0, COUNT(values))]);
	return g_strdelimit(g_string_free(g_string_append_c(row, '}'), FALSE), "'", '"');
}

static void assert_row_agrees_with_its_task(const struct board *board, size_t row)
{
	static const char *const words[] = { "ab", "a/b", "a\nb", "a\"b", "untitled",
					     "2",  "x",	  "nb",	  "nul",  "," };
	const struct row_summary *summary = board_row_summary(board, row);
	struct task *task = task_read(board_text_at(board, row), summary->id);
	g_auto(GStrv) deps = board_dependencies(board, row);
	g_auto(GStrv) tags = board_tags(board, row);

	ck_assert(summary->status == task->status && summary->priority == task->priority &&
		  summary->order == task->order && text_is(summary->plan, task->plan));
	ck_assert(deps ? g_strv_equal(text_list(deps), text_list(task->depends_on))
		       : !*task->depends_on);
	for (size_t i = 0; i < COUNT(words); i++)
		ck_assert(!board_row_contains(board, row, words[i]) ==
			  !strstr(task_folded(task), words[i]));
	ck_assert(g_strv_equal(text_list(tags), text_list(task->tags)));
	task_unref(task);
}

START_TEST(what_is_known_of_an_unread_row_is_true)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(9);
	g_autoptr(GString) rows = g_string_new("{'id':'first'}");

	for (int id = 1; id < 500; id++) {
		g_autofree char *row = random_row(rand, id);
		g_string_append(g_string_append_c(rows, ','), row);
	}
	g_autoptr(NewBoard) board = board_of(rows->str);
	g_autoptr(NewBoard) fork = board_fork(board);
	for (int row = 0; row < 500; row++) {
		g_autofree char *other = random_row(rand, row);
		board_put_row(fork, board_id_at(board, (size_t)row), span_of(other));
		assert_row_agrees_with_its_task(board, (size_t)row);
		assert_row_agrees_with_its_task(fork, (size_t)row);
	}
}
END_TEST

/* A row that repeats the layout of the one before it is checked no less. */
START_TEST(damage_anywhere_is_found)
{
	static const char whole[] =
		"{\"tasks\": [{\"id\": 1, \"a\": null}, {\"id\": 2, \"a\": null}]}";

	for (size_t at = strlen("{\"tasks\": ["); whole[at]; at++) {
		for (const char *byte = "\"\\,:{}] n1\n\xff"; *byte; byte++) {
			char *text = g_strdup(whole);
			text[at] = *byte;
			g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
			g_autoptr(NewBoard) board = board_parse(bytes, NULL);
			g_autoptr(cJSON) tree = json_parse(span_of(text), NULL);
			ck_assert_msg(!board == !tree, "%s", text);
		}
	}
}
END_TEST

START_TEST(a_word_is_found_at_any_place)
{
	for (size_t len = 3; len < 60; len++) {
		for (size_t at = 0; at + 3 <= len; at++) {
			g_autofree char *text = g_strnfill(len, 'a');
			memcpy(text + at, (char[]){ 'A', 'b', 'a' }, 3);
			ck_assert(text_find_ascii(text, len, "aba") == text + at &&
				  !text_find_ascii(text, at + 2, "aba"));
		}
	}
}
END_TEST

START_TEST(quick_entry)
{
	g_autoptr(cJSON) fields = quick_entry_read("Fix #42  in C# p:x a@b #api @sam @al p:P1");
	g_autofree char *text = json_print(fields);

	ck_assert_str_eq(g_strdelimit(text, "\"", '\''),
			 "{'tags':['api'],'assignee':'sam','priority':'P1',"
			 "'title':'Fix #42 in C# p:x a@b @al'}");
}
END_TEST

START_TEST(quick_entry_keeps_the_words_of_a_sentence)
{
	static const char *const titles[] = {
		"Upgrade @types/node @babel/core", "Replace @Autowired with injection",
		"Accent colour #ff8800",	   "#include guards are missing",
		"Ask @ann and @bob about pricing", "Talk to @ann",
	};

	for (size_t i = 0; i < COUNT(titles); i++) {
		g_autofree char *line = g_strconcat(titles[i], " #e2e @sam", NULL);
		g_autoptr(cJSON) plain = quick_entry_read(titles[i]);
		g_autoptr(cJSON) tagged = quick_entry_read(line);
		ck_assert_str_eq(json_string(plain, "title"), titles[i]);
		ck_assert_int_eq(cJSON_GetArraySize(plain), 1);
		ck_assert_str_eq(json_string(tagged, "title"), titles[i]);
		ck_assert_str_eq(json_string(tagged, "assignee"), "sam");
		ck_assert_int_eq(cJSON_GetArraySize(json_get(tagged, "tags")), 1);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, finds);
	tcase_add_test(tests, sorts);
	tcase_add_test(tests, moves_agree_with_a_plain_list);
	tcase_add_test(tests, moves_among_extreme_orders);
	tcase_add_test(tests, both_searches_for_cycles_agree);
	tcase_add_test(tests, a_stale_edit_merges_unless_it_meets_the_same_field);
	tcase_add_test(tests, a_fork_leaves_its_origin_alone);
	tcase_add_test(tests, no_change_reaches_another_fork);
	tcase_add_test(tests, a_change_has_a_problem_exactly_if_the_file_would_be_too_deep);
	tcase_add_test(tests, what_is_known_of_an_unread_row_is_true);
	tcase_add_test(tests, damage_anywhere_is_found);
	tcase_add_test(tests, a_word_is_found_at_any_place);
	tcase_add_test(tests, quick_entry);
	tcase_add_test(tests, quick_entry_keeps_the_words_of_a_sentence);
}
