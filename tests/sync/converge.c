/* Random edits on both sides, and faults at every point, against both servers. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/net/http.h"
#include "base/text.h"
#include "forge/binding.h"
#include "forge/issue.h"
#include "forge/provider.h"
#include "ops/ops.h"
#include "tests/sync/forge.h"

#include <poll.h>
#include <unistd.h>

#define SEEDS 2
#define ROUNDS 20
#define TASKS 3

static const char *const providers[] = { "github", "gitlab" };
static const char *const drops[] = { "before", "after", "midway" };

static struct {
	struct process server;
	char *orders;
	struct http *http;
	struct workspace *workspace;
	GRand *random;
} world;

static cJSON *ask(const char *order)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(GError) error = NULL;
	const struct http_request request = { .url = world.orders, .body = span_of(order) };

	assert_ok(http_send(world.http, &request, &response, &error), error);
	return json_parse(span_of_string(response.body), NULL);
}

/* The format has ' for ". */
static void order(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void order(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	cJSON_Delete(ask(g_strdelimit(text, "'", '"')));
}

static cJSON *show(void)
{
	return ask("{\"show\":true}");
}

/* Runs a command line, and gives its result if it went without a problem. */
static cJSON *attempt(const char *line)
{
	const struct session session = { world.workspace, ACTOR_SCRIPT };
	g_auto(GStrv) words = NULL;
	g_auto(Reply) reply = { 0 };
	int used;

	ck_assert(g_shell_parse_argv(line, NULL, &words, NULL));
	const struct op *op = op_find_words(op_all(), text_list(words), &used, NULL);
	g_autoptr(cJSON) args = op_parse_words(op, text_list(words) + used, OP_NO_INPUT, NULL);
	if (!op_call(op, &session, args, &reply, NULL) || reply.status)
		return NULL;
	if (!reply.json)
		return cJSON_CreateObject();
	return g_steal_pointer(&reply.json);
}

static void run(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void run(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);
	g_autoptr(cJSON) result = attempt(line);
	ck_assert_msg(result, "'%s' failed", line);
}

static void begin(const char *provider, guint32 seed)
{
	g_autofree char *self = process_self();
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *program = g_build_filename(folder, "issue-server", NULL);
	const char *const argv[] = { program, provider, NULL };
	g_autoptr(GError) error = NULL;
	char origin[64] = "";

	assert_ok(process_start(&world.server, &(struct command){ argv }, &error), error);
	poll(&(struct pollfd){ world.server.out, POLLIN }, 1, -1);
	ck_assert_int_gt(read(world.server.out, origin, sizeof(origin) - 1), 0);
	g_autofree char *config =
		g_strdup_printf("sync: {enabled: true, provider: %s, repo: acme/shop, "
				"baseUrl: '%s', tokenEnv: FORGE_TOKEN}\n",
				provider, g_strchomp(origin));
	test_write("config/dshboard/config.yaml", config);
	test_write("ws/.dsh/config.yaml", "");
	g_setenv("FORGE_TOKEN", FORGE_TOKEN, TRUE);
	g_setenv("no_proxy", "127.0.0.1", TRUE);
	world.orders = g_strconcat(origin, "/order", NULL);
	world.http = http_new(NULL);
	world.workspace = workspace_open("ws", NULL, NULL);
	world.random = g_rand_new_with_seed(seed);
}

static void end(void)
{
	http_free(world.http);
	process_end(&world.server);
	workspace_free(world.workspace);
	g_rand_free(world.random);
	g_free(world.orders);
}

static void read_task_fields(struct synced_fields *fields, int number)
{
	g_autoptr(Board) board = store_read(world.workspace->store, NULL);

	synced_fields_of_task(fields, board_at(board, (size_t)number - 1));
}

static void assert_labels(const struct synced_fields *fields, const cJSON *issue)
{
	g_auto(GStrv) labels = json_texts(json_get(issue, "labels"));
	g_auto(GStrv) others = names_without(labels, fields->tags);
	const bool done = text_is(fields->value[SYNCED_STATUS], "done");
	const char *status = "todo", *priority = "P2";

	ck_assert_uint_eq(g_strv_length(labels),
			  g_strv_length(others) + g_strv_length(fields->tags));
	for (char **label = others; *label; label++) {
		ck_assert_msg(g_str_has_prefix(*label, "dsh:"), "%s is no tag", *label);
		const char *value = *label + strlen("dsh:");
		if (*value == 'P')
			ck_assert_str_eq(priority = value, fields->value[SYNCED_PRIORITY]);
		else if (!done)
			ck_assert_str_eq(status = value, fields->value[SYNCED_STATUS]);
	}
	ck_assert_int_eq(json_bool(issue, "closed", false), done);
	ck_assert_str_eq(fields->value[SYNCED_STATUS], done ? "done" : status);
	ck_assert_str_eq(fields->value[SYNCED_PRIORITY], priority);
}

/* Compares by the documented mapping, without the product's own reading of an issue. */
static void assert_alike(const struct task *task, const cJSON *issue)
{
	g_auto(SyncedFields) fields = { 0 };
	g_auto(Binding) binding = { 0 };
	g_auto(GStrv) assignees = json_texts(json_get(issue, "assignees"));
	g_auto(GStrv) body = g_strsplit(json_string(issue, "body"), "\n\n<!--", 2);
	g_autoptr(GString) notes = g_string_new(body[0]);

	synced_fields_of_task(&fields, task);
	g_string_replace(notes, "\r", "", 0);
	g_string_replace(notes, "\\/", "/", 0);
	ck_assert_str_eq(task->title, json_string(issue, "title"));
	ck_assert_str_eq(task->notes, g_strchomp(notes->str));
	if (task->assignee)
		ck_assert(names_have(assignees, task->assignee));
	else
		ck_assert_ptr_null(assignees[0]);
	assert_labels(&fields, issue);
	ck_assert(binding_read(&binding, task));
	ck_assert_int_eq(binding_step(&binding, task), BINDING_IN_STEP);
}

/* One sync without faults brings both sides together, and the next has nothing to do. */
static void assert_converges(void)
{
	order("{'fault':null}");
	run("sync");
	g_autoptr(cJSON) state = show();
	g_autoptr(Board) board = store_read(world.workspace->store, NULL);
	const cJSON *issues = json_get(state, "issues");

	ck_assert_int_eq(cJSON_GetArraySize(issues), (int)board_rows(board));
	ck_assert_int_eq(json_int(state, "commandsRun", -1), 0);
	for (size_t row = 0; row < board_rows(board); row++)
		assert_alike(board_at(board, row), cJSON_GetArrayItem(issues, (int)row));
	g_autoptr(cJSON) again = attempt("sync");
	ck_assert_int_eq(json_int(again, "inStep", 0), (int)board_rows(board));
	ck_assert_int_eq(json_int(again, "requests", 0), 1);
}

static int pick(int count)
{
	return g_rand_int_range(world.random, 0, count);
}

static char *random_value(enum synced_field field)
{
	switch (field) {
	case SYNCED_TITLE:
		return g_strdup_printf("標題 %d", pick(3));
	case SYNCED_NOTES:
		return g_strdup_printf("/close %d", pick(3));
	case SYNCED_STATUS:
		return g_strdup(status_names[pick(STATUS_COUNT)]);
	case SYNCED_PRIORITY:
		return g_strdup(priority_names[pick(PRIORITY_COUNT)]);
	case SYNCED_ASSIGNEE:
		return g_strdup((const char *[]){ "", "alice", "bob", "carol" }[pick(4)]);
	default:
		return g_strdup_printf("a/b %d", pick(3));
	}
}

static void edit_task(int number, enum synced_field field, const char *value)
{
	const char *flag = synced_field_names[field];

	if (field == SYNCED_TAGS)
		flag = pick(2) ? "untag" : "tag";
	run("edit %d --%s '%s'", number, flag, value);
}

static void relabel(int number, const char *const *names, const char *value)
{
	for (; *names; names++)
		order("{'number':%d,'edit':{'unlabel':'dsh:%s'}}", number, *names);
	order("{'number':%d,'edit':{'label':'dsh:%s'}}", number, value);
}

static void edit_issue(int number, enum synced_field field, const char *value)
{
	const bool done = text_is(value, "done");

	if (field == SYNCED_TITLE)
		order("{'number':%d,'edit':{'title':'%s'}}", number, value);
	else if (field == SYNCED_NOTES)
		order("{'number':%d,'edit':{'body':'%s\\r\\n'}}", number, value);
	else if (field == SYNCED_STATUS)
		order("{'number':%d,'edit':{'closed':%s}}", number, done ? "true" : "false");
	else if (field == SYNCED_ASSIGNEE && *value)
		order("{'number':%d,'edit':{'assignees':['%s']}}", number, value);
	else if (field == SYNCED_ASSIGNEE)
		order("{'number':%d,'edit':{'assignees':[]}}", number);
	else if (field == SYNCED_TAGS)
		order("{'number':%d,'edit':{'%s':'%s'}}", number, pick(2) ? "label" : "unlabel",
		      value);
	if (field == SYNCED_PRIORITY)
		relabel(number, priority_names, value);
	if (field == SYNCED_STATUS && !done)
		relabel(number, status_names, value);
}

enum side {
	SIDE_TASK = 1,
	SIDE_ISSUE = 2,
};

/* Who has edited each field since the sides were last together, and its last value. */
struct edits {
	unsigned sides[TASKS + 1][SYNCED_FIELD_COUNT];
	struct synced_fields last[TASKS + 1];
};

/* An issue's second assignee takes the place of the first, so it counts as an edit there. */
static void note_shared(struct edits *edits)
{
	g_autoptr(cJSON) state = show();
	int number = 1;

	for (const cJSON *issue = json_get(state, "issues")->child; issue;
	     issue = issue->next, number++)
		if (cJSON_GetArraySize(json_get(issue, "assignees")) > 1)
			edits->sides[number][SYNCED_ASSIGNEE] = SIDE_TASK | SIDE_ISSUE;
}

static void edit_at_random(struct edits *edits)
{
	const int number = 1 + pick(TASKS);
	const enum synced_field field = (enum synced_field)pick(SYNCED_FIELD_COUNT);
	const enum side side = pick(2) ? SIDE_TASK : SIDE_ISSUE;
	g_autofree char *value = random_value(field);

	if (side == SIDE_TASK)
		edit_task(number, field, value);
	else
		edit_issue(number, field, value);
	edits->sides[number][field] |= side;
	if (field != SYNCED_TAGS)
		synced_fields_set(&edits->last[number], field, value);
}

static void sync_with_fault(void)
{
	static const char *const commands[] = { "sync", "sync", "sync push 1 2", "sync pull 2 3" };
	const int skip = pick(8), times = pick(2) ? 1 : 99;

	if (pick(3))
		order("{'fault':{'skip':%d,'times':%d,'drop':'%s'}}", skip, times, drops[pick(3)]);
	else
		order("{'fault':{'skip':%d,'times':%d,'status':502,'late':true}}", skip, times);
	cJSON_Delete(attempt(commands[pick(COUNT(commands))]));
}

static void assert_nothing_lost(struct edits *edits)
{
	for (int number = 1; number <= TASKS; number++) {
		g_auto(SyncedFields) fields = { 0 };
		read_task_fields(&fields, number);
		for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
			const unsigned sides = edits->sides[number][field];
			if (sides == SIDE_TASK || sides == SIDE_ISSUE)
				ck_assert_str_eq(fields.value[field],
						 edits->last[number].value[field]);
		}
		synced_fields_clear(&edits->last[number]);
	}
}

START_TEST(random_edits_converge)
{
	begin(providers[_i % 2], (guint32)_i);
	for (int number = 1; number <= TASKS; number++)
		run("add Task --notes first");
	order("{'set':{'skew':%d}}", _i / 2 % 2 ? 60000 : -60000);
	run("sync push 1 2 3");
	for (int round = 0; round < ROUNDS; round++) {
		struct edits edits = { 0 };
		note_shared(&edits);
		for (int step = 0; step < 12; step++) {
			if (pick(4))
				edit_at_random(&edits);
			else
				sync_with_fault();
		}
		assert_converges();
		assert_nothing_lost(&edits);
	}
	end();
}
END_TEST

/* Runs `line` with the network down from request `skip` on; false if it ended before that. */
static bool interrupt(const char *line, int skip, const char *drop)
{
	order("{'fault':{'skip':%d,'times':99,'drop':'%s'}}", skip, drop);
	g_autoptr(cJSON) result = attempt(line);
	order("{'fault':null}");
	return !result;
}

static void assert_fields(int number, const char *expected)
{
	g_auto(SyncedFields) fields = { 0 };

	read_task_fields(&fields, number);
	g_autoptr(cJSON) json = synced_fields_json(&fields);
	g_autofree char *text = json_print(json);
	ck_assert_str_eq(g_strdelimit(text, "\"", '\''), expected);
}

START_TEST(a_push_survives_a_cut_at_every_point)
{
	int number = 0;

	begin(providers[_i % 2], 0);
	order("{'set':{'skew':60000,'lag':%s}}", _i / 2 == 1 ? "true" : "false");
	for (bool cut = true; cut;) {
		g_autofree char *push = g_strdup_printf("sync push %d", ++number);
		run("add New --notes text -s done -p P0 -t a --assignee alice");
		cut = interrupt(push, number - 1, drops[_i / 2]);
		run("%s", push);
		assert_fields(number,
			      "{'title':'New','notes':'text','status':'done','priority':'P0',"
			      "'assignee':'alice','tags':['a']}");
	}
	ck_assert_int_gt(number, 5);
	order("{'set':{'lag':false}}");
	assert_converges();
	end();
}
END_TEST

/* The issue always looks newer here, so any false conflict would cost the task its value. */
START_TEST(an_edit_after_a_cut_update_is_kept)
{
	int skip = 0;

	begin(providers[_i % 2], 0);
	order("{'set':{'skew':60000}}");
	run("add Old --notes old -s blocked -p P0 -t a --assignee alice");
	run("sync push 1");
	for (bool cut = true; cut; skip++) {
		run("edit 1 --set --title New --notes new -s todo -p P3 -t b --assignee bob");
		cut = interrupt("sync", skip, drops[_i / 2]);
		run("edit 1 --set --title Old --notes old -s blocked -p P0 -t a --assignee alice");
		assert_converges();
		assert_fields(1, "{'title':'Old','notes':'old','status':'blocked','priority':'P0',"
				 "'assignee':'alice','tags':['a']}");
		g_autoptr(cJSON) state = show();
		const cJSON *issue = json_get(state, "issues")->child;
		ck_assert_int_eq(cJSON_GetArraySize(json_get(issue, "assignees")), 1);
	}
	ck_assert_int_gt(skip, 5);
	end();
}
END_TEST

START_TEST(notes_come_back_from_a_body)
{
	static const char *const pieces[] = { "/close", "\\",  "/",   "\n", " ",
					      "x",	"\t",  "é",   "`",  "<!-- dshboard:ab -->",
					      "\r",	"-->", "\n\n" };
	const struct forge_repository repository = { _i ? &gitlab_provider : &github_provider,
						     .label_prefix = (char *)"" };
	char *none[] = { NULL };

	world.random = g_rand_new_with_seed(1);
	for (int round = 0; round < 3000; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		g_auto(SyncedFields) fields = { 0 };
		for (int count = pick(8); count > 0; count--)
			g_string_append(text, pieces[pick(COUNT(pieces))]);
		g_autofree char *notes = synced_plain_notes(text->str);
		g_autofree char *body = issue_body(&repository, notes, "c0ffee");
		const struct issue issue = { .title = body, .body = body, none, none };
		g_autofree char *anchor = issue_anchor(&issue);
		issue_read(&fields, &repository, &issue, &(struct issue_hints){ 0 });
		ck_assert_str_eq(fields.value[SYNCED_NOTES], notes);
		ck_assert_str_eq(anchor, "c0ffee");
		ck_assert(!_i || !g_regex_match_simple("^/close( |$)", body, G_REGEX_MULTILINE, 0));
	}
	g_rand_free(world.random);
}
END_TEST

START_TEST(an_origin_names_its_api)
{
	static const char *const cases[][3] = {
		{ "git@github.com:acme/shop.git", "github", "https://api.github.com" },
		{ "https://me:pw@GitHub.com/acme/shop/", "github", "https://api.github.com" },
		{ "https://a.ghe.com/acme/shop", "github", "https://api.a.ghe.com" },
		{ "ssh://git@code.test:22/acme/shop", "github", "https://code.test/api/v3" },
		{ "http://gitlab.test:81/acme/shop.git", "gitlab",
		  "https://gitlab.test:81/api/v4" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		g_autoptr(cJSON) settings = cJSON_CreateObject();
		ck_assert(forge_repository_guess(settings, cases[i][0]));
		ck_assert_str_eq(json_string(settings, "repo"), "acme/shop");
		ck_assert_str_eq(json_string(settings, "provider"), cases[i][1]);
		ck_assert_str_eq(json_string(settings, "baseUrl"), cases[i][2]);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	const char *seeds = text_or(g_getenv("DSH_SEEDS"), G_STRINGIFY(SEEDS));

	tcase_add_loop_test(tests, random_edits_converge, 0,
			    2 * (int)g_ascii_strtoll(seeds, NULL, 10));
	tcase_add_loop_test(tests, a_push_survives_a_cut_at_every_point, 0, 2 * COUNT(drops));
	tcase_add_loop_test(tests, an_edit_after_a_cut_update_is_kept, 0, 2 * COUNT(drops));
	tcase_add_loop_test(tests, notes_come_back_from_a_body, 0, 2);
	tcase_add_test(tests, an_origin_names_its_api);
}
