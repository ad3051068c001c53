/* Errors, streams that end oddly, and what goes back of earlier answers. */
#include "base/text.h"
#include "tests/harness.h"
#include "model/reply_ending.h"
#include "model/reply_error.h"
#include "model/replay.h"
#include "model/stored_message.h"

#define OUTPUT_CAP 16384

static const struct wire_format *const formats[] = {
	[API_CHAT] = &chat_completions_format,
	[API_RESPONSES] = &responses_format,
	[API_MESSAGES] = &messages_format,
};

/*
 * Reads a body, in which ' stands for ", as the answer to a request with an earlier turn. With the
 * status 200 it is a stream, which comes a byte at a time.
 */
static void read_body(enum endpoint_api api, long status, const char *quoted,
		      struct model_reply *reply)
{
	char name[] = "m", no_query[] = "";
	g_autoptr(cJSON) settings = json_object("temperature", "1", NULL);
	const struct endpoint endpoint = { .name = name,
					   .api = api,
					   .base_url = name,
					   .query = no_query,
					   .model = name,
					   .body = settings };
	g_autoptr(GPtrArray) messages = message_list_new();
	const struct model_request request = { .endpoint = &endpoint,
					       .messages = messages,
					       .max_output = OUTPUT_CAP,
					       .silence_limit = G_MAXINT };
	g_autofree char *body = g_strdelimit(g_strdup(quoted), "'", '"');
	struct reply_stream stream;

	g_ptr_array_add(messages, message_new(MESSAGE_ASSISTANT, "Earlier"));
	if (status != 200) {
		reply_error_read(
			&(struct server_error){ .url = name, .status = status, .body = body },
			&request, reply);
		return;
	}
	reply_stream_init(&stream, formats[api], &request, reply);
	for (const char *at = body; *at && reply_stream_feed(&stream, (struct span){ at, 1 }); at++)
		continue;
	reply_finish(&stream);
	reply_stream_clear(&stream);
}

#define MESSAGES_TEXT                                                                              \
	"data: "                                                                                   \
	"{'type':'content_block_start','index':0,'content_block':{'type':'text','text':'Hi'}}\n\n"
#define MESSAGES_END(reason)                                                                       \
	"data: {'type':'message_delta','delta':{'stop_reason':'" reason                            \
	"'}}\n\ndata: {'type':'message_stop'}"
#define RESPONSES_TEXT "data: {'type':'response.output_text.delta','delta':'Hi'}\n\n"

static const struct {
	enum endpoint_api api;
	int status;
	const char *body;
	enum model_outcome outcome;
	const char *said; /* a part of the cause, or the text of an answer */
} cases[] = {
	{ API_MESSAGES, 400, "{'type':'error','error':{'message':'prompt is too long: 9 > 8'}}",
	  MODEL_OVERFLOW, "prompt is too long" },
	{ API_MESSAGES, 413, "<html>Large</html>", MODEL_OVERFLOW, "Large" },
	{ API_CHAT, 422, "{'detail':'Trop long'}", MODEL_UNEXPLAINED, "422: Trop long" },
	{ API_MESSAGES, 529, "{'error':{'type':'overloaded_error','message':'Busy'}}", MODEL_DOWN,
	  "Busy" },
	{ API_MESSAGES, 429, "{'error':{'message':'Slow'}}", MODEL_RATE_LIMITED, "Slow" },
	{ API_MESSAGES, 429,
	  "{'error':{'message':'Cap','details':{'error_code':'enforced_spend_limit_reached'}}}",
	  MODEL_FAILED, "Cap; the account has no credit" },
	{ API_MESSAGES, 400, "{'error':{'message':'Your credit balance is too low'}}", MODEL_FAILED,
	  "too low; the account has no credit" },
	{ API_RESPONSES, 429, "{'error':{'message':'Cap','code':'project_spend_limit_exceeded'}}",
	  MODEL_FAILED, "Cap; the account has no credit" },
	{ API_MESSAGES, 404, "{'error':{'type':'not_found_error','message':'model: m'}}",
	  MODEL_FAILED, "model: m; check baseUrl and model of 'm'" },
	{ API_RESPONSES, 400, "{'error':{'message':'No such','code':'model_not_found'}}",
	  MODEL_FAILED, "No such; check model of 'm'" },
	{ API_MESSAGES, 400, "{'error':{'message':'`temperature` is gone'}}", MODEL_FAILED,
	  "gone; change temperature under 'body'" },
	{ API_CHAT, 400, "{'error':{'message':'Use /v1/responses for reasoning'}}", MODEL_FAILED,
	  "set 'api: responses'" },
	{ API_CHAT, 400, "{'error':{'message':'Model Not Exist'}}", MODEL_FAILED,
	  "Exist; check model of 'm'" },
	{ API_CHAT, 400, "[{'error':{'message':'API key not valid'}}]", MODEL_FAILED,
	  "valid; it needs a key" },
	{ API_CHAT, 403, "[{'error':{'code':403,'message':'Denied'}}]", MODEL_FAILED,
	  "403: Denied; it needs a key" },
	{ API_CHAT, 502,
	  "{'error':{'message':'Provider','metadata':{'raw':'{\\'error\\':{\\'message\\':\\'Real\\'"
	  "}}'}}}",
	  MODEL_DOWN, "Provider: Real" },

	{ API_MESSAGES, 200,
	  MESSAGES_TEXT
	  "data: {'type':'error','error':{'type':'overloaded_error','message':'Busy'}}\n\n",
	  MODEL_DOWN, "mid-stream: Busy" },
	{ API_MESSAGES, 200, "data: {'type':'error','error':{'type':'rate_limit_error'}}\n\n",
	  MODEL_RATE_LIMITED, "rate_limit_error" },
	{ API_MESSAGES, 200,
	  "data: {'code':500,'message':'Context size has been "
	  "exceeded.','type':'server_error'}\n\n",
	  MODEL_POOL_FULL, "exceeded" },
	{ API_RESPONSES, 200,
	  "data: {'type':'error','code':'context_length_exceeded','message':'Long'}\n\n",
	  MODEL_OVERFLOW, "Long" },
	{ API_RESPONSES, 200,
	  "data: "
	  "{'type':'response.failed','response':{'error':{'code':'server_error','message':'Oops'}}}"
	  "\n\n",
	  MODEL_DOWN, "mid-stream: Oops" },
	{ API_RESPONSES, 200,
	  "data: "
	  "{'type':'response.failed','response':{'error':{'code':'invalid_prompt','message':'"
	  "Flagged'}}}\n\n",
	  MODEL_FAILED, "Flagged" },
	{ API_RESPONSES, 200, "data: {'error':{'code':'insufficient_quota','message':'Spent'}}\n\n",
	  MODEL_FAILED, "Spent; the account" },

	{ API_CHAT, 200, "data: {'choices':[{'delta':{'content':'Hi'},'finish_reason':'stop'}]}",
	  MODEL_ANSWERED, "Hi" },
	{ API_CHAT, 200, "data: {'choices':[{'delta':{'content':'Hi'}}]}\n\ndata: {'choi",
	  MODEL_DOWN, "cut short" },
	{ API_MESSAGES, 200,
	  "\xef\xbb\xbf" MESSAGES_TEXT "data: {'type':'new'}\r\n\r\n" MESSAGES_END("end_turn"),
	  MODEL_ANSWERED, "Hi" },
	{ API_MESSAGES, 200, MESSAGES_TEXT "data: [DONE]\n\n", MODEL_DOWN, "cut short" },
	{ API_MESSAGES, 200, MESSAGES_TEXT MESSAGES_END("model_context_window_exceeded"),
	  MODEL_OVERFLOW, "window" },
	{ API_MESSAGES, 200, MESSAGES_TEXT MESSAGES_END("schema_enforcement_failed"),
	  MODEL_TRY_AGAIN, "schema" },
	{ API_MESSAGES, 200, MESSAGES_TEXT MESSAGES_END("refusal"), MODEL_FAILED,
	  "refused to answer: Hi" },
	{ API_RESPONSES, 200, RESPONSES_TEXT, MODEL_DOWN, "cut short" },
	{ API_RESPONSES, 200,
	  "data: "
	  "{'type':'response.completed','response':{'output':[{'type':'message','content':[{'text':"
	  "'Hi'}]}]}}\n\n",
	  MODEL_ANSWERED, "Hi" },
	{ API_RESPONSES, 200,
	  "data: "
	  "{'type':'response.incomplete','response':{'incomplete_details':{'reason':'content_"
	  "filter'}}}\n\n",
	  MODEL_FAILED, "refused to answer: content_filter" },
};

START_TEST(each_reply_has_its_outcome_and_words)
{
	g_auto(ModelReply) reply = { 0 };

	read_body(cases[_i].api, cases[_i].status, cases[_i].body, &reply);
	ck_assert_int_eq(reply.outcome, cases[_i].outcome);
	assert_contains(reply.cause ? reply.cause : reply.message->text, cases[_i].said);
}
END_TEST

START_TEST(an_answer_at_the_cap_is_cut_off)
{
	g_auto(ModelReply) by_reason = { 0 };
	g_auto(ModelReply) by_count = { 0 };

	read_body(API_MESSAGES, 200, MESSAGES_TEXT MESSAGES_END("max_tokens"), &by_reason);
	read_body(API_RESPONSES, 200,
		  RESPONSES_TEXT
		  "data: "
		  "{'type':'response.completed','response':{'usage':{'output_tokens':16384}}}\n\n",
		  &by_count);
	ck_assert(by_reason.cut_off && by_count.cut_off);
}
END_TEST

START_TEST(a_refused_cap_tells_the_limit)
{
	g_auto(ModelReply) reply = { 0 };

	read_body(API_MESSAGES, 400,
		  "{'error':{'message':'max_tokens: 16384 > 8192, the most for m-9000'}}", &reply);
	ck_assert_int_eq(reply.output_limit, 8192);
	ck_assert_int_eq(reply.outcome, MODEL_FAILED);
}
END_TEST

/* As the server does, this signs the first `count` messages as they were on the wire. */
static char *signature_of(const cJSON *body, int count)
{
	g_autoptr(GString) before = g_string_new(NULL);

	for (const cJSON *message = json_get(body, "messages")->child; count > 0;
	     message = message->next, count--)
		json_append(before, message);
	return g_compute_checksum_for_string(G_CHECKSUM_MD5, before->str, -1);
}

/* Returns whether the model's last turn has its thinking. */
static bool check_signatures(const cJSON *body)
{
	const cJSON *message;
	const char *given = NULL;
	int place = 0;

	cJSON_ArrayForEach(message, json_get(body, "messages")) {
		g_autofree char *signature = signature_of(body, place++);
		if (!text_is(json_string(message, "role"), "assistant"))
			continue;
		given = json_string(json_get(message, "content")->child, "signature");
		ck_assert(!given || text_is(given, signature));
	}
	return given != NULL;
}

/* Adds a signed call, which has been through the conversation's file, and its result. */
static void add_turn(GPtrArray *messages, const struct model_request *sent, const cJSON *body)
{
	g_autofree char *signature =
		signature_of(body, cJSON_GetArraySize(json_get(body, "messages")));
	g_autoptr(Message) answer = message_new(MESSAGE_ASSISTANT, "");
	struct message *result = message_new(MESSAGE_TOOL, signature);

	message_add_call(answer, signature, "f", "{}");
	answer->replay = cJSON_CreateObject();
	json_push(answer->replay, "blocks",
		  json_object("type", "thinking", "signature", signature, NULL));
	replay_note_origin(answer, sent, REPLAY_WHAT_IS_VALID);
	result->call_id = g_strdup(signature);

	g_autofree char *line = stored_message_print(answer);
	g_ptr_array_add(messages, stored_message_parse(span_of(line)));
	g_ptr_array_add(messages, result);
}

/* Shortens a result or a call, or drops a turn. */
static void edit_history(GPtrArray *messages, GRand *random)
{
	const guint turn = 1 + 2 * (guint)g_rand_int_range(random, 0, (gint32)messages->len / 2);
	const struct message *answer = messages->pdata[turn];
	struct message *result = messages->pdata[turn + 1];
	struct message_call *call = answer->calls->pdata[0];
	const int edit = g_rand_int_range(random, 0, 3);

	if (edit == 0)
		text_take(&result->text, g_strdup("Dropped"));
	else if (edit == 1)
		text_take(&call->arguments, g_strdup("{\"dropped\":1}"));
	else
		g_ptr_array_remove_range(messages, turn, 2);
}

START_TEST(thinking_goes_back_only_where_it_is_valid)
{
	char name[] = "m";
	const struct endpoint endpoint = { .api = API_MESSAGES, .model = name };
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
	g_autoptr(GPtrArray) messages = message_list_new();

	g_ptr_array_add(messages, message_new(MESSAGE_USER, "Brief"));
	for (int turn = 0; turn < 20; turn++) {
		const bool edits = turn > 0 && g_rand_int_range(random, 0, 3) == 0;
		if (edits)
			edit_history(messages, random);

		g_autoptr(GPtrArray) prepared =
			replay_prepare(&endpoint, messages, NULL, REPLAY_WHAT_IS_VALID);
		g_autoptr(cJSON) body = cJSON_CreateObject();
		messages_format.write_messages(body, &endpoint, prepared);
		ck_assert(check_signatures(body) || edits || turn == 0);
		add_turn(messages,
			 &(struct model_request){ .endpoint = &endpoint, .messages = prepared },
			 body);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, each_reply_has_its_outcome_and_words, 0, COUNT(cases));
	tcase_add_test(tests, an_answer_at_the_cap_is_cut_off);
	tcase_add_test(tests, a_refused_cap_tells_the_limit);
	tcase_add_loop_test(tests, thinking_goes_back_only_where_it_is_valid, 0, 8);
}
