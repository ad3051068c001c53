/* libFuzzer's entry for the parsers that we wrote. The first byte chooses one. */
#include "base/file.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "board/edit.h"
#include "board/import/formats.h"
#include "board/merge/files.h"
#include "board/quick_entry.h"
#include "board/search.h"
#include "model/reply_ending.h"
#include "model/reply_error.h"
#include "model/stored_message.h"
#include "plan/goal.h"
#include "plan/answer_json.h"
#include "plan/records/json.h"
#include "plan/report_json.h"
#include "plan/stack/stack.h"
#include "plan/verdict.h"
#include "sandbox/network/proxy_request.h"
#include "sandbox/network/tunnel_frame.h"
#include "worker/agent/relay/check.h"
#include "worker/agent/relay/login_text.h"
#include "worker/agent/relay/request_filter.h"

#include <stdint.h>

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void events(struct span text)
{
	struct sse sse;

	sse_init(&sse);
	for (size_t at = 0; at < text.len; at += 7)
		for (sse_feed(&sse, (struct span){ text.start + at, MIN(7, text.len - at) });
		     sse_next(&sse);)
			;
	sse_clear(&sse);
}

/* Whatever a server sends must be stored as a message that can be sent again. */
static void read_reply(const struct wire_format *format, enum endpoint_api api, struct span text)
{
	char name[] = "m";
	const struct endpoint endpoint = {
		.name = name, .api = api, .base_url = name, .query = name, .model = name
	};
	g_autoptr(GPtrArray) messages = message_list_new();
	const struct model_request request = { .endpoint = &endpoint,
					       .messages = messages,
					       .max_output = 9000,
					       .silence_limit = G_MAXINT };
	g_auto(ModelReply) reply = { 0 };
	g_auto(ModelReply) refused = { 0 };
	struct reply_stream stream;

	reply_stream_init(&stream, format, &request, &reply);
	reply_stream_feed(&stream, text);
	reply_finish(&stream);
	reply_stream_clear(&stream);
	require((reply.outcome == MODEL_ANSWERED) == !reply.cause);
	require(reply.usage.cached + reply.usage.cache_written <= reply.usage.prompt);

	g_autofree char *line = stored_message_print(reply.message);
	g_autoptr(cJSON) body = cJSON_CreateObject();
	struct message *stored = stored_message_parse(span_of(line));
	require(stored != NULL);
	g_ptr_array_add(messages, stored);
	format->write_messages(body, &endpoint, messages);

	g_autofree char *sent = json_print(body);
	g_autoptr(cJSON) received = json_parse(span_of(sent), NULL);
	require(received != NULL);
	reply_error_read(&(struct server_error){ .url = name, .status = 400, .body = text.start },
			 &request, &refused);
}

static void replies(struct span text)
{
	read_reply(&chat_completions_format, API_CHAT, text);
	read_reply(&responses_format, API_RESPONSES, text);
	read_reply(&messages_format, API_MESSAGES, text);
}

static void reports(struct span text)
{
	g_autoptr(Report) report = report_read(text.start, 300);
	g_autoptr(cJSON) compact = report_json_within(report, 100);
	g_autofree char *printed = json_print(compact);
	g_autoptr(cJSON) again = json_parse(span_of(printed), NULL);
	g_autoptr(cJSON) task = json_object("id", "a", NULL);
	struct task_spec spec;

	require(again && strlen(printed) <= 100);
	json_push(task, "acceptance", cJSON_CreateString("A"));
	spec_read(&spec, task);
	g_free(report_judge(&spec, report, NULL, ACCEPT_WRITES).reason);
	report_wants_context(report);
}

/* A plan's plain form must read back as itself, since that is what a journal holds. */
static void plans(struct span text)
{
	g_autoptr(cJSON) block = answer_json(text.start, "orchestra-plan", "tasks", NULL);
	g_autoptr(cJSON) raw = block ? NULL : yaml_read(text, NULL);
	g_autoptr(Plan) plan = plan_new(block ? block : raw, NULL);
	g_autoptr(Plan) again = plan ? plan_new(plan->json, NULL) : NULL;

	require(!plan || (again && again->count == plan->count));
	plan_unref(goal_model_plan(block, &(struct config){ .require_review = true }, 6, NULL));
}

static const char *const *my_names(const char *root)
{
	static const char *const names[] = { "sam", NULL };

	(void)root;
	return names;
}

static void searches(struct span text)
{
	g_auto(Query) query = { 0 };
	g_autoptr(NewBoard) board = board_new();
	g_autoptr(cJSON) fields = quick_entry_read(text.start);

	edit_add(board, fields, NULL);
	search_read(&query, &(struct search_context){ board, .my_names = my_names }, text.start,
		    NULL);
	g_ptr_array_unref(query_run(&query, board));
	goal_complexity(text.start);
}

static void escapes(struct span text)
{
	g_autoptr(GString) clean = g_string_new(NULL);

	text_append_clean(clean, text.start, text.len, TEXT_LINE);
	require(g_utf8_validate_len(clean->str, clean->len, NULL));
	for (const char *p = clean->str; *p; p = g_utf8_next_char(p))
		require(!g_unichar_iscntrl(g_utf8_get_char(p)));
}

static void journals(struct span text)
{
	g_autoptr(Run) run = run_new("P-1", "fuzzed");
	g_auto(GStrv) lines = g_strsplit(text.start, "\n", -1);
	guint counted = 0;

	for (char **line = lines; *line; line++) {
		g_auto(StoredRecord) record = stored_record_parse(span_of(*line));
		if (record.json)
			run_apply_stored(run, &record);
	}
	for (int state = 0; state < STATE_COUNT; state++)
		counted += run->counts[state];
	require(counted == run->tasks);
	for (guint i = 0; i < run->jobs->len; i++)
		stack_blocker(run, run_job(run, i));
	run_finished(run);
}

/* Whatever is on a board must be saved as something that opens. */
static void require_saves(const struct board *board)
{
	g_autoptr(GArray) parts = board_serialize(board);
	GString *all = g_string_new(NULL);

	for (guint i = 0; i < parts->len; i++)
		g_string_append_len(all, g_array_index(parts, struct span, i).start,
				    (gssize)g_array_index(parts, struct span, i).len);
	g_autoptr(GBytes) saved = g_string_free_to_bytes(all);
	g_autoptr(Board) again = board_parse(saved, NULL);
	require(again != NULL);
}

/* Form feeds part the three versions. A merge must give a board that opens. */
static void merges(struct span text)
{
	static const gint64 issued[LIST_COUNT];
	g_auto(GStrv) parts = g_strsplit(text.start, "\f", VERSION_COUNT);
	GBytes *versions[VERSION_COUNT] = { 0 };
	g_auto(MergedBoard) merged = { 0 };

	for (int i = 0; parts[i]; i++)
		versions[i] = g_bytes_new_static(parts[i], strlen(parts[i]));
	if (merge_board_texts(versions, issued, NULL, &merged, NULL)) {
		g_autoptr(GBytes) saved = g_bytes_new_static(merged.text->str, merged.text->len);
		g_autoptr(Board) again = board_parse(saved, NULL);
		require(again != NULL);
	}
	for (int i = 0; i < VERSION_COUNT; i++)
		g_bytes_unref(versions[i]);
}

static void stores(struct span text)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(text.start, text.len);
	g_autoptr(NewBoard) board = board_parse(bytes, NULL);
	g_autoptr(cJSON) fields = json_object("title", "x", "status", "done", NULL);

	merges(text);
	if (!board)
		return;
	edit_change(board, "T-1", fields, NULL);
	edit_remove(board, (const char *[]){ "T-2", NULL }, NULL);
	edit_add(board, fields, NULL);
	require_saves(board);
}

static void imports(struct span text)
{
	static const struct reader {
		bool (*recognise)(struct span text);
		bool (*read)(struct import *import, struct span text, GError **err);
	} readers[] = {
		{ import_is_taskwarrior, import_taskwarrior },
		{ import_is_beads, import_beads },
		{ import_is_github, import_github },
		{ import_is_task_master, import_task_master },
		{ import_is_own, import_own },
		{ import_is_backlog, import_backlog },
		{ import_is_csv, import_csv },
		{ import_is_spec_kit, import_spec_kit },
		{ NULL, import_markdown },
	};
	const struct reader *format = readers;
	g_autoptr(NewBoard) board = board_new();
	g_auto(Import) import = { 0 };

	if (!g_utf8_validate_len(text.start, text.len, NULL) || strchr(text.start, '\r'))
		return;
	import_init(&import, board);
	while (format->recognise && !format->recognise(text))
		format++;
	if (format->read(&import, text, NULL) && import_finish(&import, NULL))
		require_saves(board);
}

/* What the proxy passes on must be one request, to the host that was checked. */
static void proxy_requests(struct span text)
{
	const struct span head = { text.start, proxy_request_head_length(text) };
	g_auto(ProxyRequest) request = { 0 };
	g_auto(ProxyRequest) again = { 0 };

	if (!proxy_request_parse(&request, head, NULL) || request.is_connect)
		return;

	g_autofree char *sent = proxy_request_forwarded_head(&request, "");
	require(proxy_request_head_length(span_of(sent)) == strlen(sent));
	require(proxy_request_parse(&again, span_of(sent), NULL));
	require(text_is(again.target.host, request.target.host));
	require(again.target.port == request.target.port);
	require(again.body_length == request.body_length);
}

static void network_texts(struct span text)
{
	g_autofree char *entry = host_entry_normal(text.start);
	struct frame frame = { 0 };

	if (entry) {
		g_autofree char *again = host_entry_normal(entry);
		require(text_is(again, entry));
	}
	frame_parse(&frame, text);
	g_bytes_unref(frame.data);
	proxy_requests(text);
}

static void relayed_replies(struct span text)
{
	static const char *const formats[] = { "chat", "responses", "messages", "gemini" };

	for (size_t i = 0; i < COUNT(formats); i++) {
		g_auto(UsageReader) reader;
		usage_reader_init(&reader, usage_format_find(formats[i]), 1);
		usage_reader_feed(&reader, text);
		usage_reader_end(&reader);

		const struct usage usage = usage_reader_total(&reader);
		require(usage.prompt > 0 && usage.output >= 0 && usage.cost >= 0);
	}
}

/* The text is the target of a request, after a right token. It must not leave the base URL. */
static void relayed_targets(struct span text)
{
	g_autoptr(cJSON) agent = json_parse(
		span_of("{\"providers\":[{\"url\":\"https://a.test/v1\",\"fallback\":true}]}"),
		NULL);
	g_autoptr(Providers) providers = providers_find(agent);
	const struct model_provider *provider = providers->list->pdata[0];
	g_autofree char *method = g_strdup("POST");
	g_autofree char *target = g_strconcat("/", provider->token, text.start, NULL);
	g_autoptr(GHashTable) headers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) body = g_string_new(text.start);
	g_auto(CheckedRequest) checked;

	relay_check(providers, (struct relay_rules){ 0 },
		    &(struct http_exchange){ method, target, headers, body }, &checked);
	require(checked.refusal || (g_str_has_prefix(checked.url, "https://a.test/v1/") &&
				    !strpbrk(checked.url, " \r\n#")));
}

/* The text is the body of a request. What is passed on must have nothing more to take out. */
static void relayed_bodies(struct span text)
{
	g_auto(FilteredRequest) once = { 0 }, twice = { 0 };

	if (!request_filter(text, NULL, &once, NULL))
		return;
	require(request_filter(span_of_bytes(once.body), NULL, &twice, NULL));
	require(g_bytes_equal(once.body, twice.body));
}

/* The text is an agent's copy of a login. The user's own must stay JSON, and keep its hook. */
static void relayed_texts(struct span text)
{
	g_autoptr(cJSON) login =
		json_parse(span_of("{\"tokens\":[\"*.r\"],\"expiry\":\"*.r\"}"), NULL);
	g_autoptr(GString) base = g_string_new("{\"t\":{\"r\":\"old\"},\"hook\":1}");
	g_autoptr(GString) own = g_string_new(base->str);
	g_autoptr(GString) copy = g_string_new(text.start);

	login_text_is_due(login, copy, 0);
	login_text_offer(login, base, copy, own);

	g_autoptr(cJSON) json = json_parse(span_of_string(own), NULL);
	require(cJSON_GetArraySize(json) == 2 && json_int(json, "hook", 0) == 1);
	relayed_replies(text);
	relayed_targets(text);
	relayed_bodies(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const parsers[])(
		struct span) = { events, reports, plans,   searches,	  escapes,	journals,
				 stores, imports, replies, network_texts, relayed_texts };
	g_autofree char *text = g_malloc0(size + 1);

	memcpy(text, data, size);
	if (size)
		parsers[(uint8_t)(*data - '0') % COUNT(parsers)](
			(struct span){ text + 1, size - 1 });
	return 0;
}
