/* What the built-in loop makes of a model's turns: eviction, loops, and calls that come as text. */
#include "tests/harness.h"

#include "base/text.h"
#include "model/conversation.h"
#include "model/omission.h"
#include "model/request.h"
#include "worker/builtin/repetition.h"
#include "worker/builtin/text_calls.h"

static char model[] = "scripted";
static const struct endpoint endpoint = { .model = model };

static struct conversation *start_conversation(const char *name)
{
	struct conversation *conversation = conversation_open(name, NULL, NULL);

	ck_assert(conversation_say(conversation, MESSAGE_SYSTEM, "system", NULL));
	ck_assert(conversation_say(conversation, MESSAGE_USER, "brief", NULL));
	return conversation;
}

/* The long text is `word` and then letters: the content for write_file, and else the result. */
static void add_turn(struct conversation *conversation, const char *tool, const char *path,
		     const char *word, int bytes, int calls)
{
	g_autoptr(Message) turn = message_new(MESSAGE_ASSISTANT, NULL);
	g_autofree char *letters = g_strnfill((gsize)bytes, 'x');
	g_autofree char *text = g_strconcat(word, letters, NULL);
	const bool writes = text_is(tool, "write_file");
	g_autoptr(cJSON) arguments =
		json_object("path", path, "content", writes ? text : NULL, NULL);
	g_autofree char *printed = json_print(arguments);

	for (int i = 0; i < calls; i++) {
		g_autofree char *id =
			g_strdup_printf("%u.%d", conversation_length(conversation), i);
		message_add_call(turn, id, tool, printed);
	}
	ck_assert(conversation_add(conversation, turn, NULL));
	for (const struct message_call *call; (call = conversation_open_call(conversation));)
		ck_assert(conversation_answer_call(conversation, call, writes ? "ok" : text, NULL));
}

/* All that is sent, as one text. It asserts that this fits, and that each call has its result. */
static char *request_text(struct conversation *conversation, gint64 room)
{
	gint64 tokens;
	g_autoptr(GPtrArray) messages = conversation_fit(conversation, &endpoint, room, &tokens);
	GString *text = g_string_new(NULL);

	ck_assert_int_le(tokens, room);
	ck_assert_int_eq(tokens, model_message_tokens(&endpoint, messages));
	for (guint i = 0; i < messages->len;) {
		const struct message *message = messages->pdata[i++];
		ck_assert_int_ne(message->role, MESSAGE_TOOL);
		g_string_append(text, text_or(message->text, ""));
		for (guint place = 0; place < message->calls->len; place++) {
			const struct message_call *call = message->calls->pdata[place];
			ck_assert_uint_lt(i, messages->len);
			const struct message *result = messages->pdata[i++];
			ck_assert_str_eq(result->call_id, call->id);
			g_string_append_printf(text, "\n%s %s", call->arguments, result->text);
		}
	}
	return g_string_free(text, FALSE);
}

START_TEST(the_file_in_use_outlasts_what_came_later)
{
	g_autoptr(Conversation) conversation = start_conversation("./c");

	add_turn(conversation, "read_file", "./a.c", "SOURCE", 6000, 1);
	add_turn(conversation, _i ? "read_file" : "run_command", "test.c", "TESTS", 6000, 1);
	add_turn(conversation, "edit_file", "a.c", "edited", 0, 1);
	add_turn(conversation, "run_command", "again", "LAST", 4000, 1);
	g_autofree char *sent = request_text(conversation, 4000);
	assert_contains(sent, "SOURCE");
	assert_contains(sent, "LAST");
	ck_assert(!strstr(sent, "TESTS"));
}
END_TEST

START_TEST(the_stale_and_the_large_go_first_and_leave_only_a_note)
{
	g_autoptr(Conversation) conversation = start_conversation("./c");

	add_turn(conversation, "search", "a", "SMALL", 400, 1);
	add_turn(conversation, "search", "b", "LARGE", 14000, 1);
	add_turn(conversation, "write_file", "a.c", "STALE", 1250, 1);
	add_turn(conversation, "write_file", "a.c", "FRESH", 1250, 1);
	add_turn(conversation, "search", "c", "LAST", 100, 1);
	g_autofree char *sent = request_text(conversation, 4000);
	assert_contains(sent, "SMALL");
	assert_contains(sent, "FRESH");
	ck_assert(!strstr(sent, "LARGE") && !strstr(sent, "STALE"));
	ck_assert_uint_eq(omission_count(span_of(sent)), 2);
}
END_TEST

static void add_random_turn(struct conversation *conversation, GRand *random, int most_bytes,
			    int most_calls)
{
	static const char *const tools[] = { "read_file", "read_file", "write_file",
					     "edit_file", "search",    "run_command" };
	const char *tool = tools[g_rand_int_range(random, 0, COUNT(tools))];
	g_autofree char *path = g_strdup_printf("%d.c", g_rand_int_range(random, 0, 9));
	const int bytes = text_is(tool, "edit_file") ? 0 : g_rand_int_range(random, 0, most_bytes);

	add_turn(conversation, tool, path, "", bytes, g_rand_int_range(random, 1, most_calls + 1));
}

START_TEST(whatever_is_evicted_it_fits_and_a_restart_sends_the_same)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
	g_autoptr(Conversation) conversation = start_conversation("./c");
	g_autofree char *sent = NULL;

	for (int turn = 0; turn < 25; turn++) {
		add_random_turn(conversation, random, 6000, 3);
		if (turn == 3)
			ck_assert(conversation_say(conversation, MESSAGE_USER, "A NOTE", NULL));
		text_take(&sent, request_text(conversation, g_rand_int_range(random, 800, 5000)));
	}
	ck_assert(g_str_has_prefix(sent, "systembrief"));
	assert_contains(sent, "A NOTE");
	g_autoptr(Conversation) restarted = conversation_open("./c", NULL, NULL);
	g_autofree char *sent_again = request_text(restarted, 1000000);
	ck_assert_str_eq(sent_again, sent);
}
END_TEST

START_TEST(most_of_each_request_has_been_sent_before)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
	g_autoptr(Conversation) conversation = start_conversation("./c");
	g_autofree char *last = g_strdup("");
	size_t all = 0, seen = 0;

	for (int turn = 0; turn < 40; turn++) {
		add_random_turn(conversation, random, 6000, 1);
		char *sent = request_text(conversation, 13000);
		for (size_t i = 0; sent[i] && sent[i] == last[i]; i++)
			seen++;
		all += strlen(sent);
		text_take(&last, sent);
	}
	ck_assert_uint_gt(omission_count(span_of(last)), 0);
	ck_assert_uint_ge(seen * 100 / all, 85);
}
END_TEST

/* Repeats `period` calls, and returns the turn in which the loop is ended, or 0. */
static int turn_of_end(int period, const char *before_number, const char *after_number)
{
	struct repetition repetition = { 0 };
	bool warned = false;
	int ended = 0;

	for (int turn = 1; turn <= 40 && !ended; turn++) {
		g_autofree char *arguments = g_strdup_printf("{\"n\":%d}", turn % period);
		g_autofree char *result =
			g_strdup_printf("%s%d%s", before_number, turn, after_number);
		repetition_add(&repetition,
			       &(struct message_call){ .name = arguments, .arguments = arguments },
			       result);
		const enum repetition_verdict verdict = repetition_end_turn(&repetition);
		warned = warned || verdict == REPETITION_WARN;
		if (verdict == REPETITION_END)
			ended = turn;
	}
	repetition_clear(&repetition);
	ck_assert_int_eq(warned, ended != 0);
	return ended;
}

START_TEST(a_cycle_is_ended_and_polling_is_not)
{
	for (int period = 1; period <= REPETITION_MEMORY; period++) {
		const int ended = turn_of_end(period, "1 failed in 0.", "s");
		ck_assert(ended > period && ended <= 20);
	}
	ck_assert_int_eq(turn_of_end(1, "see /run/output/", ".log"), 5);
	ck_assert_int_eq(turn_of_end(1, "built ", " of 99"), 0);
}
END_TEST

#define READ_A "read_file{\"path\":\"a\"}"
#define JSON_CALL "{\"name\": \"read_file\", \"arguments\": {\"path\": \"a\"}}"

static const char *const text_calls[][2] = {
	{ "I look. <tool_call>\n" JSON_CALL "\n</tool_call>", READ_A },
	{ "<tool_call>" JSON_CALL "</tool_call><tool_call>" JSON_CALL, READ_A READ_A },
	{ "<function=read_file>{\"path\": \"a\"}</function>", READ_A },
	{ "<think>So.</think><tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n"
	  "</function>\n</tool_call>",
	  READ_A },
	{ "<function_calls><invoke name=\"read_file\"><parameter name=\"path\">a</parameter>"
	  "</invoke></function_calls>",
	  READ_A },
	{ "[TOOL_CALLS][" JSON_CALL "]", READ_A },
	{ "```json\n{\"name\": \"read_file\", \"parameters\": {\"path\": \"a\"}}\n```", READ_A },
	{ "<function=read_file>", "unreadable" },
	{ "<tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value>", "unreadable" },
	{ "<tool_call>" JSON_CALL "</tool_call> It says hello, so I am done.", "unreadable" },
	{ "<function=read_file><parameter=a>1<parameter=b>2</parameter></function>", "unreadable" },
	{ "<function=read_file><parameter=a><think>b</think></parameter></function>",
	  "unreadable" },
	{ "It writes `<function=read_file>`, or:\n```\n<tool_call>" JSON_CALL "\n```", "none" },
	{ "{\"status\": \"done\", \"summary\": \"It parses <function=read_file> now\"}", "none" },
	{ "<think><tool_call>" JSON_CALL "</think> No need.", "none" },
	{ "{\"name\": \"Ann\", \"arguments\": []}", "none" },
};

START_TEST(a_call_in_text_is_read_or_refused)
{
	g_autoptr(GPtrArray) tools = tool_list_new();
	g_autoptr(GString) got = g_string_new(NULL);
	g_autoptr(Message) message = NULL;

	tool_list_add(tools, "read_file", NULL, NULL);
	const enum text_calls_outcome outcome =
		text_calls_read(text_calls[_i][0], tools, 1, &message);
	if (outcome != TEXT_CALLS_READ)
		g_string_assign(got, outcome == TEXT_CALLS_NONE ? "none" : "unreadable");
	for (guint i = 0; message && i < message->calls->len; i++) {
		const struct message_call *call = message->calls->pdata[i];
		g_string_append_printf(got, "%s%s", call->name, call->arguments);
	}
	ck_assert_str_eq(got->str, text_calls[_i][1]);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, the_file_in_use_outlasts_what_came_later, 0, 2);
	tcase_add_test(tests, the_stale_and_the_large_go_first_and_leave_only_a_note);
	tcase_add_loop_test(tests, whatever_is_evicted_it_fits_and_a_restart_sends_the_same, 0, 4);
	tcase_add_loop_test(tests, most_of_each_request_has_been_sent_before, 0, 3);
	tcase_add_test(tests, a_cycle_is_ended_and_polling_is_not);
	tcase_add_loop_test(tests, a_call_in_text_is_read_or_refused, 0, COUNT(text_calls));
}
