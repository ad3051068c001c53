/* YAML, the layers of configuration, and trust. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "board/workspace.h"
#include "config/parse.h"

#include <unistd.h>

#define USER "config/dshboard/config.yaml"
#define OWN "ws/.dsh/config.yaml"

static struct workspace *open_with(const char *extra)
{
	g_autoptr(GError) error = NULL;

	g_mkdir_with_parents("ws/.git", 0700);
	struct workspace *w = workspace_open("ws", extra, &error);
	assert_ok(w, error);
	return w;
}

static void assert_warns(const struct workspace *w, const char *part)
{
	ck_assert_uint_eq(w->config->warnings->len, 1);
	assert_contains((const char *)w->config->warnings->pdata[0], part);
}

static void assert_refused(const char *yaml, const char *cause)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(yaml_read(span_of(yaml), &error));
	assert_error(error, cause);
}

START_TEST(yaml_has_the_types_of_json)
{
	g_autoptr(cJSON) tree = yaml_read(
		span_of("a: &x [1, '1', !!str 2, true, yes, ~, 1.5, 0x1]\nb: *x\n---\n"), NULL);
	g_autofree char *b = json_print(json_get(tree, "b"));

	ck_assert_str_eq(b, "[1,\"1\",\"2\",true,\"yes\",null,1.5,\"0x1\"]");
	ck_assert_int_eq(yaml_line(json_get(tree, "b")), 2);
	assert_refused("a: 1\na: 2\n", "line 2: 'a' is given twice");
	assert_refused("a: 1\n---\nb: 2\n", "a second document");
	assert_refused("a: &a [*a]\n", "no finished anchor");
	assert_refused("a: \"x\\0y\"\n", "NUL");
	assert_refused("a:\n\tb: 1\n", "not tabs");
}
END_TEST

START_TEST(yaml_is_bounded)
{
	g_autofree char *deep = g_strnfill(100000, '['), *long_text = g_strnfill(640000, 'x');
	g_autoptr(GString) chain = g_string_new("a0: &a0 x\n");
	g_autoptr(GString) copies = g_string_new(NULL);

	assert_refused(deep, "nested more than");
	for (int i = 1; i <= YAML_MAX_DEPTH; i++)
		g_string_append_printf(chain, "a%d: &a%d [*a%d]\n", i, i, i - 1);
	assert_refused(chain->str, "nested more than");
	g_string_printf(copies, "a0: &a0 %s\n", long_text);
	for (int i = 1; i < 30; i++)
		g_string_append_printf(copies, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
	assert_refused(copies->str, "values");
}
END_TEST

START_TEST(later_layers_win)
{
	test_write(USER, "maxWorkers: 1\nmax_total_agents: 1\nMaxResultChars: 200\n"
			 "sync: { repo: a/b }\n");
	test_write(OWN, "maxWorkers: 2\nmaxTotalAgents: 2\n");
	test_write("extra.yaml", "maxWorkers: 3\nsync: { provider: GitLab }\n");
	g_autoptr(Workspace) w = open_with("extra.yaml");
	g_autofree char *sync = json_print(json_get(w->config->tree, "sync"));

	ck_assert_int_eq(w->config->max_workers, 3);
	ck_assert_int_eq(w->config->max_total_agents, 2);
	ck_assert_int_eq(w->config->max_result_chars, 200);
	ck_assert_int_eq(w->config->limits.hard_context, 98304);
	ck_assert_str_eq(sync,
			 "{\"enabled\":false,\"provider\":\"gitlab\",\"labelPrefix\":\"dsh:\","
			 "\"followSeconds\":60,\"repo\":\"a/b\"}");
	ck_assert_uint_eq(w->config->warnings->len, 0);
}
END_TEST

START_TEST(an_unknown_key_is_a_warning)
{
	test_write(USER, "mouse: off\nmodels:\n  a:\n    baseUri: x\n");
	g_autoptr(Workspace) w = open_with(NULL);

	ck_assert(!w->config->mouse);
	assert_warns(w, "config.yaml:4: unknown key 'baseUri'; did you mean 'baseUrl'?");
}
END_TEST

static const char *const bad_values[][2] = {
	{ "mouse: true\nmaxTurns: many\n", "config.yaml:2: maxTurns must be a whole number" },
	{ "maxTurns: 0\n", "at least 1" },
	{ "maxTurns: 1.5\n", "whole number" },
	{ "mode: fast\n", "one of suggest, off, hybrid, auto" },
	{ "sandbox: maybe\n", "true or false" },
	{ "models: [a]\n", "entries by name" },
	{ "maxTurns: 1\nmax_turns: 2\n", "maxTurns is given twice" },
	{ "storePath: !!js home()\n", "!!js is not evaluated" },
	{ "launcher: [!!js x]\n", "!!js is not evaluated" },
	{ "just words\n", "keys and values" },
};

START_TEST(a_bad_value_is_an_error)
{
	g_autoptr(GError) error = NULL;

	test_write(USER, bad_values[_i][0]);
	ck_assert_ptr_null(workspace_open(".", NULL, &error));
	assert_error(error, bad_values[_i][1]);
}
END_TEST

static const char *const blocks[] = {
	"config:\n  maxWorkers: 3\n  minComplexityScore: 7\n",
	"minComplexityScore: 7\nconfig:\n  maxWorkers: 3\n",
	"id: board\nname: plugin\nconfig: { maxWorkers: 3, minComplexityScore: 7 }\n",
	("- insert:\n"
	 "    - { id: a, name: '@x/a', config: { maxWorkers: 3, subagentProvider: spawn } }\n"
	 "    - { id: b, name: b }\n"
	 "    - { id: c, disabled: true, config: { maxWorkers: 9 } }\n"
	 "- id: d\n  group: true\n  config:\n    - { id: e, config: { minComplexityScore: 7 } }\n"),
	("- insert:\n"
	 "    - { id: a, name: dsh-task-orchestrator, config: { maxWorkers: 3 } }\n"
	 "    - { id: b, name: dsh-task-board, config: { minComplexityScore: 7 } }\n"
	 "    - { id: c, name: '@deepseek-ai/dsh-mcp', config: { command: x, args: [y] } }\n"
	 "- { id: pool, config: { maxWorkers: !!js ctx.cores, port: 1, host: a } }\n"),
};

START_TEST(a_plugins_block_works_as_it_is)
{
	test_write(OWN, blocks[_i]);
	g_autoptr(Workspace) w = open_with(NULL);

	ck_assert_int_eq(w->config->max_workers, 3);
	ck_assert_int_eq(w->config->min_complexity, 7);
	ck_assert_uint_eq(w->config->warnings->len, 0);
}
END_TEST

START_TEST(a_misspelt_key_of_our_plugin_gets_a_warning)
{
	test_write(OWN, "- { id: task-orchestrator, config: { maxWorker: 3 } }\n");
	g_autoptr(Workspace) w = open_with(NULL);

	ck_assert_uint_eq(w->config->warnings->len, 1);
	ck_assert_ptr_nonnull(strstr(w->config->warnings->pdata[0], "did you mean 'maxWorkers'"));
}
END_TEST

static bool has_setup(void)
{
	g_autoptr(Workspace) w = open_with(NULL);

	ck_assert_int_eq(w->config->trusted, json_has(w->config->tree, "setup"));
	ck_assert_int_eq(w->config->trusted, w->config->allow_writes);
	ck_assert_int_eq(w->config->max_turns, 5);
	return w->config->trusted;
}

START_TEST(trust_holds_until_a_guarded_key_changes)
{
	test_write(OWN, "setup: make\nallowWrites: true\nmaxTurns: 5\n");
	g_autoptr(Workspace) w = open_with(NULL);
	g_autofree char *record = workspace_path(w, "trusted");

	ck_assert_str_eq(w->config->guarded->str, "setup: \"make\"\nallowWrites: true\n");
	assert_warns(w, "until you run 'dshboard trust': setup, allowWrites");
	ck_assert(!has_setup() && workspace_trust(w, NULL) && has_setup());
	test_write(OWN, "# a remark\nsetup: make\nallowWrites: true\nmaxTurns: 5\nbell: no\n");
	ck_assert(has_setup());
	test_write(OWN, "setup: make x\nallowWrites: true\nmaxTurns: 5\n");
	ck_assert(!has_setup());
	ck_assert(unlink(record) == 0 && mkdir(record, 0700) == 0);
	ck_assert_msg(!has_setup(), "a record that cannot be read counted as trust");
}
END_TEST

START_TEST(a_workspace_never_sets_the_users_keys)
{
	test_write(OWN, "config: { Sandbox: off, unattended: true }\n");
	g_autoptr(Workspace) w = open_with(NULL);

	ck_assert(w->config->sandbox && !w->config->unattended);
	ck_assert_uint_eq(w->config->warnings->len, 2);
	ck_assert_str_eq(w->config->guarded->str, "");
}
END_TEST

START_TEST(a_store_outside_needs_trust)
{
	static const char *const settings[] = { "storePath: ../b.json", "storePath: ~/b.json",
						"storePath: .git/b.json", "storePath: up/b.json",
						"" };
	g_autoptr(GError) error = NULL;

	test_write(OWN, settings[_i]);
	ck_assert(symlink("..", "ws/up") == 0 &&
		  symlink("../../b.json", "ws/.dsh/tasks.json") == 0);
	g_autoptr(Workspace) before = open_with(NULL);
	ck_assert_ptr_null(store_read(before->store, &error));
	assert_error(error, "dshboard trust");
	ck_assert(workspace_trust(before, NULL));

	g_autoptr(Workspace) after = open_with(NULL);
	g_autofree char *path = store_real_path(after->store);
	ck_assert(g_str_has_suffix(path, "/b.json"));
}
END_TEST

#define ENTRY(indent) indent "b:\n" indent "  model: \"x: y\"\n"

static const struct {
	const char *before, *after; /* `after` is NULL where the file must stay as it is */
} edits[] = {
	{ "", "models:\n" ENTRY("  ") },
	{ "# mine\nbell: no", "# mine\nbell: no\nmodels:\n" ENTRY("  ") },
	{ "models:\nbell: no\n", "models:\n" ENTRY("  ") "bell: no\n" },
	{ "models:\n    a:\n        model: é # 模型\n\n# next\nbell: no\n",
	  "models:\n    a:\n        model: é # 模型\n" ENTRY("    ") "\n# next\nbell: no\n" },
	{ "models:\n  b:\n    model: old\n# next\n", "models:\n" ENTRY("  ") "# next\n" },
	{ "notify: |\n  ring\n", "notify: |\n  ring\nmodels:\n" ENTRY("  ") },
	{ "{ models: {} }", "{ models: {b: {\"model\":\"x: y\"}} }" },
	{ "models: { a: {}, }", "models: { a: {}, b: {\"model\":\"x: y\"}, }" },
	{ "\xEF\xBB\xBFmodels:\r\n  a: {}\r\nbell: no\r\n",
	  "\xEF\xBB\xBFmodels:\r\n  a: {}\r\n  b:\r\n    model: \"x: y\"\r\nbell: no\r\n" },
	{ "models: &shared { a: {} }\nother: *shared\n", NULL },
	{ "config: { models: { a: {} } }\n", NULL },
	{ "models: [", NULL },
};

START_TEST(a_setting_keeps_the_users_text)
{
	g_autoptr(cJSON) settings = yaml_read(span_of("models: { b: { model: 'x: y' } }"), NULL);

	test_write(USER, edits[_i].before);
	ck_assert_int_eq(config_set_user(settings, NULL), edits[_i].after != NULL);
	g_autofree char *text = test_read(USER);
	ck_assert_str_eq(text, text_or(edits[_i].after, edits[_i].before));
}
END_TEST

START_TEST(the_defaults_need_no_checking)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(cJSON) defaults = config_defaults();
	g_autofree char *text = json_print(defaults);
	g_autoptr(cJSON) checked = settings_parse(span_of(text), "defaults", warnings, NULL);

	ck_assert(cJSON_Compare(checked, defaults, true));
	for (const struct option_row *row = limit_options; row->name; row++)
		ck_assert_msg(!row->offset || json_has(defaults, row->name), "%s", row->name);
	for (const struct option_row *row = config_options; row->name; row++)
		ck_assert_msg(!row->default_value || json_has(defaults, row->name), "%s",
			      row->name);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, the_defaults_need_no_checking);
	tcase_add_test(tests, yaml_has_the_types_of_json);
	tcase_add_test(tests, yaml_is_bounded);
	tcase_add_test(tests, later_layers_win);
	tcase_add_test(tests, an_unknown_key_is_a_warning);
	tcase_add_loop_test(tests, a_bad_value_is_an_error, 0, COUNT(bad_values));
	tcase_add_test(tests, a_misspelt_key_of_our_plugin_gets_a_warning);
	tcase_add_loop_test(tests, a_plugins_block_works_as_it_is, 0, COUNT(blocks));
	tcase_add_test(tests, trust_holds_until_a_guarded_key_changes);
	tcase_add_test(tests, a_workspace_never_sets_the_users_keys);
	tcase_add_loop_test(tests, a_store_outside_needs_trust, 0, 5);
	tcase_add_loop_test(tests, a_setting_keeps_the_users_text, 0, COUNT(edits));
}
