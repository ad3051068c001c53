/*
 * The MCP server. It serves requests in the order in which they come. A tool call that is asked to
 * wait gets a thread, so that it can be cancelled and holds up no other request.
 */
#include "mcp/mcp.h"

#include "base/jsonrpc.h"
#include "base/text.h"
#include "plan/brief/brief.h"
#include "plan/rules.h"
#include "run/rule_store.h"

#include <stdio.h>
#include <unistd.h>

#define META "io.modelcontextprotocol/"
#define MAX_WAITERS 16
#define MAX_BATCH 1000
#define LIST_TTL_MS 60000

/* The first version is the modern one. The others are legacy, and start with `initialize`. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18",
					"2025-03-26", "2024-11-05", NULL };

struct mcp_server {
	const struct mcp_options *options;
	struct rpc_stdio stdio;
	struct workspace *workspace; /* stays open for the board's tools, to reuse its cache */
	GHashTable *shown;
	GPtrArray *waiters;
	struct event no_wait; /* is always raised, so a call that it cancels does not wait */
};

struct mcp_request {
	struct mcp_server *server;
	const char *id; /* as JSON */
	const cJSON *params;
	bool modern; /* it uses the newest version of the protocol */
	bool batched;
};

/* A tool call that waits on a thread of its own. */
struct mcp_waiter {
	struct mcp_request request;
	char *id;
	cJSON *params;
	pthread_t thread;
	struct event cancel;
	atomic_bool cancelled_by_client, ended;
};

static cJSON *server_info(void)
{
	return json_object("name", PACKAGE_NAME, "version", PACKAGE_VERSION, NULL);
}

static cJSON *answer(const struct mcp_request *request, cJSON *result)
{
	if (request->modern) {
		json_set_string(result, "resultType", "complete");
		json_set(cJSON_AddObjectToObject(result, "_meta"), META "serverInfo",
			 server_info());
	}
	return rpc_result(request->id, result);
}

static cJSON *answer_cacheable(const struct mcp_request *request, cJSON *result)
{
	if (request->modern) {
		json_set_int(result, "ttlMs", LIST_TTL_MS);
		json_set_string(result, "cacheScope", "private");
	}
	return answer(request, result);
}

static cJSON *describe_server(void)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) rules = rule_store_read(NULL, &error);

	if (!rules) {
		fprintf(stderr, PACKAGE_NAME ": only the built-in rules apply: %s\n",
			error->message);
		rules = rules_merge(NULL, NULL);
	}
	g_autofree char *instructions = brief_system("mcp", rules);
	cJSON *result = json_object("instructions", instructions, NULL);
	cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
	return result;
}

static cJSON *initialize(const struct mcp_request *request)
{
	const int wanted = text_index(json_string(request->params, "protocolVersion"), versions);
	cJSON *result = describe_server();

	json_set_string(result, "protocolVersion", versions[MAX(wanted, 1)]);
	json_set(result, "serverInfo", server_info());
	return answer(request, result);
}

static cJSON *discover(const struct mcp_request *request)
{
	cJSON *result = describe_server();

	json_set(result, "supportedVersions", json_from_texts(versions));
	return answer_cacheable(request, result);
}

static cJSON *ping(const struct mcp_request *request)
{
	return answer(request, cJSON_CreateObject());
}

static cJSON *list_tools(const struct mcp_request *request)
{
	cJSON *result = cJSON_CreateObject();

	json_set(result, "tools", tool_definitions(request->server->options->tools));
	return answer_cacheable(request, result);
}

static cJSON *text_result(const char *text)
{
	cJSON *result = cJSON_CreateObject();

	json_push(result, "content", json_object("type", "text", "text", text, NULL));
	return result;
}

static struct workspace *open_workspace(const struct mcp_server *server, GError **err)
{
	return workspace_open(text_or(server->options->dir, "."), server->options->config, err);
}

static struct workspace *cached_workspace(struct mcp_server *server, GError **err)
{
	if (server->workspace)
		return server->workspace;
	server->workspace = open_workspace(server, err);
	if (!server->workspace)
		return NULL;

	const GPtrArray *warnings = server->workspace->config->warnings;
	for (guint i = 0; i < warnings->len; i++) {
		g_autofree char *line = text_clean(warnings->pdata[i], TEXT_LINE);
		fprintf(stderr, "%s\n", line);
	}
	return server->workspace;
}

/* A server lives for days, so a tool that may start work reads the configuration afresh. */
static char *run_tool(const struct mcp_request *request, const struct event *cancel, GError **err)
{
	struct mcp_server *server = request->server;
	const char *name = json_string(request->params, "name");
	struct session session = { NULL, ACTOR_MODEL, .cancel = cancel };
	g_autoptr(Workspace) fresh = NULL;

	if (tool_find(name, TOOLS_BOARD)) {
		session.workspace = cached_workspace(server, err);
	} else {
		fresh = open_workspace(server, err);
		session.workspace = fresh;
	}
	if (!session.workspace)
		return NULL;
	return tool_call(tool_find(name, TOOLS_ALL), &session, server->shown,
			 json_get(request->params, "arguments"), err);
}

static cJSON *use_tool(const struct mcp_request *request, const struct event *cancel)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = run_tool(request, cancel, &error);

	if (!error)
		return answer(request, text_result(text));
	cJSON *result = text_result(error->message);
	json_set_bool(result, "isError", true);
	return answer(request, result);
}

static void *await_tool(void *data)
{
	struct mcp_waiter *waiter = data;
	g_autoptr(cJSON) response = use_tool(&waiter->request, &waiter->cancel);

	waiter->ended = true;
	if (!waiter->cancelled_by_client)
		rpc_stdio_send(&waiter->request.server->stdio, g_steal_pointer(&response));
	return NULL;
}

static void waiter_end(void *data)
{
	struct mcp_waiter *waiter = data;

	event_raise(&waiter->cancel);
	pthread_join(waiter->thread, NULL);
	event_clear(&waiter->cancel);
	cJSON_Delete(waiter->params);
	g_free(waiter->id);
	g_free(waiter);
}

static bool start_waiter(const struct mcp_request *request)
{
	GPtrArray *waiters = request->server->waiters;

	for (guint i = waiters->len; i-- > 0;)
		if (((const struct mcp_waiter *)waiters->pdata[i])->ended)
			g_ptr_array_remove_index_fast(waiters, i);
	if (waiters->len >= MAX_WAITERS)
		return false;

	struct mcp_waiter *waiter = g_new(struct mcp_waiter, 1);
	*waiter = (struct mcp_waiter){ *request, g_strdup(request->id),
				       cJSON_Duplicate(request->params, true) };
	waiter->request.id = waiter->id;
	waiter->request.params = waiter->params;
	event_init(&waiter->cancel);
	if (pthread_create(&waiter->thread, NULL, await_tool, waiter) != 0)
		g_error("out of threads");
	g_ptr_array_add(waiters, waiter);
	return true;
}

/* A wait is only an upper bound, so a call that gets no thread may be answered at once. */
static cJSON *call_tool(const struct mcp_request *request)
{
	const char *name = json_string(request->params, "name");
	const struct model_tool *tool = tool_find(name, request->server->options->tools);

	if (!tool) {
		g_autofree char *why = g_strdup_printf(
			"there is no tool '%s'; tools/list names them", text_or(name, ""));
		return rpc_error(request->id, RPC_INVALID_PARAMS, why, NULL);
	}
	if (!tool_waits(tool, json_get(request->params, "arguments")))
		return use_tool(request, NULL);
	if (!request->batched && start_waiter(request))
		return NULL;
	return use_tool(request, &request->server->no_wait);
}

static void cancel_request(const struct mcp_server *server, const char *id)
{
	for (guint i = 0; i < server->waiters->len; i++) {
		struct mcp_waiter *waiter = server->waiters->pdata[i];
		if (text_is(waiter->id, id)) {
			waiter->cancelled_by_client = true;
			event_raise(&waiter->cancel);
		}
	}
}

static const struct mcp_method {
	const char *name;
	cJSON *(*serve)(const struct mcp_request *request); /* NULL if it answers later */
	bool legacy, modern;
} methods[] = {
	{ "initialize", initialize, .legacy = true },
	{ "ping", ping, .legacy = true },
	{ "server/discover", discover, .modern = true },
	{ "tools/list", list_tools, .legacy = true, .modern = true },
	{ "tools/call", call_tool, .legacy = true, .modern = true },
};

/* Returns an error response, or NULL if the request has what the modern protocol requires. */
static cJSON *check_modern(const struct mcp_request *request)
{
	const cJSON *meta = json_get(request->params, "_meta");
	const char *version = json_string(meta, META "protocolVersion");

	if (version && text_index(version, versions) != 0) {
		g_autofree char *cut = text_cut(version, 100);
		cJSON *data = json_object("requested", cut, NULL);
		json_set(data, "supported", json_from_texts(versions));
		return rpc_error(
			request->id, RPC_UNSUPPORTED_VERSION,
			"unsupported protocol version; the earlier ones open with initialize",
			data);
	}
	if (version && cJSON_IsObject(json_get(meta, META "clientCapabilities")))
		return NULL;
	return rpc_error(request->id, RPC_INVALID_PARAMS,
			 "_meta needs " META "protocolVersion and " META "clientCapabilities",
			 NULL);
}

static bool is_modern(const char *method, const cJSON *params)
{
	const cJSON *meta = json_get(params, "_meta");

	if (text_is(method, "initialize"))
		return false;
	return text_is(method, "server/discover") || json_has(meta, META "protocolVersion") ||
	       json_has(meta, META "clientCapabilities");
}

static cJSON *serve_request(struct mcp_request *request, const char *name)
{
	if (request->params && !cJSON_IsObject(request->params))
		return rpc_error(request->id, RPC_INVALID_PARAMS, "params must be an object", NULL);
	request->modern = is_modern(name, request->params);
	if (request->modern) {
		cJSON *refusal = check_modern(request);
		if (refusal)
			return refusal;
	}
	for (size_t i = 0; i < COUNT(methods); i++) {
		const bool offered = request->modern ? methods[i].modern : methods[i].legacy;
		if (offered && text_is(methods[i].name, name))
			return methods[i].serve(request);
	}
	g_autofree char *why = g_strdup_printf("there is no method '%s'", name);
	return rpc_error(request->id, RPC_METHOD_NOT_FOUND, why, NULL);
}

static bool is_response(const cJSON *message)
{
	if (json_has(message, "method"))
		return false;
	return json_has(message, "result") || json_has(message, "error");
}

/* `text` is checked JSON. Returns the response, if one is due now. */
static cJSON *serve_message(struct mcp_server *server, struct span text, bool batched)
{
	g_autoptr(GError) error = NULL;

	if (*text.start != '{')
		return rpc_error(NULL, RPC_INVALID_REQUEST, "a message must be an object", NULL);
	const struct span given_id = span_get(text, "id");
	g_autofree char *id = rpc_read_id(given_id);
	g_autoptr(cJSON) message = json_parse_bounded(text, &error);
	if (!message)
		return rpc_error(id, RPC_PARSE_ERROR, error->message, NULL);
	if (is_response(message))
		return NULL;

	const char *method = json_string(message, "method");
	const cJSON *params = json_get(message, "params");
	const bool bad_id = given_id.start && !id;
	if (!method || !text_is(json_string(message, "jsonrpc"), "2.0") || bad_id)
		return rpc_error(
			id, RPC_INVALID_REQUEST,
			"a request has jsonrpc \"2.0\", a method, and a string or integer id",
			NULL);
	if (id) {
		struct mcp_request request = { server, id, params, .batched = batched };
		return serve_request(&request, method);
	}
	if (text_is(method, "notifications/cancelled") && cJSON_IsObject(params)) {
		g_autofree char *cancelled_id =
			rpc_read_id(span_get(span_get(text, "params"), "requestId"));
		cancel_request(server, cancelled_id);
	}
	return NULL;
}

static cJSON *serve_batch(struct mcp_server *server, struct span text)
{
	g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(struct span));
	g_autoptr(cJSON) responses = cJSON_CreateArray();
	struct scan scan = scan_of(text);

	for (scan_enter(&scan, '['); messages->len <= MAX_BATCH && scan_item(&scan);) {
		const struct span message = scan_value(&scan);
		g_array_append_val(messages, message);
	}
	if (!messages->len || messages->len > MAX_BATCH)
		return rpc_error(NULL, RPC_INVALID_REQUEST,
				 "a batch has from 1 to " G_STRINGIFY(MAX_BATCH) " messages", NULL);
	for (guint i = 0; i < messages->len; i++)
		cJSON_AddItemToArray(
			responses,
			serve_message(server, g_array_index(messages, struct span, i), true));
	if (!responses->child)
		return NULL;
	return g_steal_pointer(&responses);
}

static cJSON *serve_line(struct mcp_server *server, struct span line)
{
	g_autoptr(GError) error = NULL;
	struct scan scan = scan_of(line);

	if (strspn(line.start, " \t\r") == line.len)
		return NULL;
	const struct span text = scan_value(&scan);
	if (!scan_finish(&scan, line, &error))
		return rpc_error(NULL, RPC_PARSE_ERROR, error->message, NULL);
	if (*text.start == '[')
		return serve_batch(server, text);
	return serve_message(server, text, false);
}

static void serve_until_end(struct mcp_server *server)
{
	for (;;) {
		struct span line;
		const enum rpc_input input = rpc_stdio_read(&server->stdio, &line);
		cJSON *response;
		if (input == RPC_INPUT_END)
			return;
		if (input == RPC_INPUT_TOO_LONG)
			response = rpc_error(NULL, RPC_INVALID_REQUEST, "a message may have 32 MiB",
					     NULL);
		else
			response = serve_line(server, line);
		rpc_stdio_send(&server->stdio, response);
	}
}

bool mcp_serve(const struct mcp_options *options, GError **err)
{
	struct mcp_server server = { options };

	if (!rpc_stdio_open(&server.stdio, err))
		return false;
	if (isatty(STDIN_FILENO))
		fputs("This is for an agent to start; 'dshboard mcp --setup CLIENT' says how.\n",
		      stderr);
	server.shown = tool_shown_new();
	server.waiters = g_ptr_array_new_with_free_func(waiter_end);
	event_init(&server.no_wait);
	event_raise(&server.no_wait);
	serve_until_end(&server);
	g_ptr_array_unref(server.waiters);
	g_hash_table_unref(server.shown);
	workspace_free(server.workspace);
	event_clear(&server.no_wait);
	return rpc_stdio_close(&server.stdio, err);
}
