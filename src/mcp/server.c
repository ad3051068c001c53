/*
 * Requests are served in the order in which they come, except that a tool which is asked to wait
 * gets a thread, so that it can be cancelled and holds up no other.
 */
#include "mcp/mcp.h"

#include "base/text.h"
#include "engine/rulebook.h"
#include "mcp/wire.h"
#include "plan/brief.h"
#include "plan/rules.h"

#include <stdio.h>
#include <unistd.h>

#define META "io.modelcontextprotocol/"
#define MAX_WAITERS 16
#define MAX_BATCH 1000
#define LIST_TTL_MS 60000

/* The newest first; those after it open with a handshake. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18",
					"2025-03-26", "2024-11-05", NULL };

struct server {
	const struct mcp_options *options;
	struct wire wire;
	struct workspace *workspace; /* for the board's tools, which gain from its cached store */
	GHashTable *shown;
	GPtrArray *waiters;
	struct flag at_once; /* always raised */
};

struct request {
	struct server *server;
	const char *id; /* as JSON */
	const cJSON *params;
	bool modern, batched;
};

struct waiter {
	struct request request;
	char *id;
	cJSON *params;
	pthread_t thread;
	struct flag cancel;
	atomic_bool withdrawn, ended;
};

static cJSON *server_info(void)
{
	return json_object("name", PACKAGE_NAME, "version", PACKAGE_VERSION, NULL);
}

static cJSON *answer(const struct request *request, cJSON *result)
{
	if (request->modern) {
		json_set_string(result, "resultType", "complete");
		json_set(cJSON_AddObjectToObject(result, "_meta"), META "serverInfo",
			 server_info());
	}
	return rpc_result(request->id, result);
}

static cJSON *answer_cacheable(const struct request *request, cJSON *result)
{
	if (request->modern) {
		json_set_int(result, "ttlMs", LIST_TTL_MS);
		json_set_string(result, "cacheScope", "private");
	}
	return answer(request, result);
}

static cJSON *introduction(void)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) rules = rulebook_read(NULL, &error);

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

static cJSON *initialize(const struct request *request)
{
	const int wanted = text_index(json_string(request->params, "protocolVersion"), versions);
	cJSON *result = introduction();

	json_set_string(result, "protocolVersion", versions[MAX(wanted, 1)]);
	json_set(result, "serverInfo", server_info());
	return answer(request, result);
}

static cJSON *discover(const struct request *request)
{
	cJSON *result = introduction();

	json_set(result, "supportedVersions", json_from_texts(versions));
	return answer_cacheable(request, result);
}

static cJSON *ping(const struct request *request)
{
	return answer(request, cJSON_CreateObject());
}

static cJSON *list_tools(const struct request *request)
{
	cJSON *result = cJSON_CreateObject();

	json_set(result, "tools", tool_definitions(request->server->options->tools));
	return answer_cacheable(request, result);
}

static cJSON *answer_text(const struct request *request, const char *text, const GError *error)
{
	cJSON *result = cJSON_CreateObject();

	json_push(result, "content",
		  json_object("type", "text", "text", error ? error->message : text, NULL));
	if (error)
		json_set_bool(result, "isError", true);
	return answer(request, result);
}

static struct workspace *open_workspace(const struct server *server, GError **err)
{
	return workspace_open(text_or(server->options->dir, "."), server->options->config, err);
}

static struct workspace *kept_workspace(struct server *server, GError **err)
{
	if (server->workspace || !(server->workspace = open_workspace(server, err)))
		return server->workspace;

	const GPtrArray *warnings = server->workspace->config->warnings;
	for (guint i = 0; i < warnings->len; i++) {
		g_autofree char *line = text_clean(warnings->pdata[i], TEXT_LINE);
		fprintf(stderr, "%s\n", line);
	}
	return server->workspace;
}

/* What may start work goes by the configuration as it is now, since a server lives for days. */
static cJSON *use_tool(const struct request *request, const struct flag *cancel)
{
	struct server *server = request->server;
	const char *name = json_string(request->params, "name");
	const bool lasting = tool_find(name, TOOLS_BOARD);
	g_autoptr(GError) error = NULL;
	g_autoptr(Workspace) fresh = lasting ? NULL : open_workspace(server, &error);
	const struct session session = { lasting ? kept_workspace(server, &error) : fresh,
					 ACTOR_MODEL, .cancel = cancel };
	g_autofree char *text =
		session.workspace ? tool_call(tool_find(name, TOOLS_ALL), &session, server->shown,
					      json_get(request->params, "arguments"), &error)
				  : NULL;

	return answer_text(request, text, error);
}

static void *await_tool(void *data)
{
	struct waiter *waiter = data;
	g_autoptr(cJSON) response = use_tool(&waiter->request, &waiter->cancel);

	waiter->ended = true;
	if (!waiter->withdrawn)
		wire_send(&waiter->request.server->wire, g_steal_pointer(&response));
	return NULL;
}

static void waiter_end(void *data)
{
	struct waiter *waiter = data;

	flag_raise(&waiter->cancel);
	pthread_join(waiter->thread, NULL);
	flag_clear(&waiter->cancel);
	cJSON_Delete(waiter->params);
	g_free(waiter->id);
	g_free(waiter);
}

static bool start_waiter(const struct request *request)
{
	GPtrArray *waiters = request->server->waiters;

	for (guint i = waiters->len; i-- > 0;)
		if (((const struct waiter *)waiters->pdata[i])->ended)
			g_ptr_array_remove_index_fast(waiters, i);
	if (waiters->len >= MAX_WAITERS)
		return false;

	struct waiter *waiter = g_new(struct waiter, 1);
	*waiter = (struct waiter){ *request, g_strdup(request->id),
				   cJSON_Duplicate(request->params, true) };
	waiter->request.id = waiter->id;
	waiter->request.params = waiter->params;
	flag_init(&waiter->cancel);
	if (pthread_create(&waiter->thread, NULL, await_tool, waiter) != 0)
		g_error("out of threads");
	g_ptr_array_add(waiters, waiter);
	return true;
}

/* A wait is only an upper bound, so one in a batch, or one too many, ends at once. */
static cJSON *call_tool(const struct request *request)
{
	const char *name = json_string(request->params, "name");
	const struct model_tool *tool = tool_find(name, request->server->options->tools);

	if (!tool) {
		g_autofree char *why = g_strdup_printf(
			"there is no tool '%s'; tools/list names them", text_or(name, ""));
		return rpc_error(request->id, RPC_PARAMS, why, NULL);
	}
	if (!tool_waits(tool, json_get(request->params, "arguments")))
		return use_tool(request, NULL);
	return !request->batched && start_waiter(request)
		       ? NULL
		       : use_tool(request, &request->server->at_once);
}

static void withdraw(const struct server *server, const char *id)
{
	for (guint i = 0; i < server->waiters->len; i++) {
		struct waiter *waiter = server->waiters->pdata[i];
		if (text_is(waiter->id, id)) {
			waiter->withdrawn = true;
			flag_raise(&waiter->cancel);
		}
	}
}

static const struct method {
	const char *name;
	cJSON *(*serve)(const struct request *request); /* NULL if it answers later */
	bool legacy, modern;
} methods[] = {
	{ "initialize", initialize, .legacy = true },	 { "ping", ping, .legacy = true },
	{ "server/discover", discover, .modern = true }, { "tools/list", list_tools, true, true },
	{ "tools/call", call_tool, true, true },
};

static cJSON *refuse_modern(const struct request *request)
{
	const cJSON *meta = json_get(request->params, "_meta");
	const char *version = json_string(meta, META "protocolVersion");

	if (version && text_index(version, versions) != 0) {
		g_autofree char *cut = text_cut(version, 100);
		cJSON *data = json_object("requested", cut, NULL);
		json_set(data, "supported", json_from_texts(versions));
		return rpc_error(
			request->id, RPC_VERSION,
			"unsupported protocol version; the earlier ones open with initialize",
			data);
	}
	if (version && cJSON_IsObject(json_get(meta, META "clientCapabilities")))
		return NULL;
	return rpc_error(request->id, RPC_PARAMS,
			 "_meta needs " META "protocolVersion and " META "clientCapabilities",
			 NULL);
}

static cJSON *serve_request(struct request *request, const char *name)
{
	const cJSON *meta = json_get(request->params, "_meta");

	if (request->params && !cJSON_IsObject(request->params))
		return rpc_error(request->id, RPC_PARAMS, "params must be an object", NULL);
	request->modern = text_is(name, "server/discover") ||
			  json_has(meta, META "protocolVersion") ||
			  json_has(meta, META "clientCapabilities");
	request->modern &= !text_is(name, "initialize");

	cJSON *refusal = request->modern ? refuse_modern(request) : NULL;
	if (refusal)
		return refusal;
	for (const struct method *method = methods; method < methods + COUNT(methods); method++)
		if (text_is(method->name, name) &&
		    (request->modern ? method->modern : method->legacy))
			return method->serve(request);
	g_autofree char *why = g_strdup_printf("there is no method '%s'", name);
	return rpc_error(request->id, RPC_METHOD, why, NULL);
}

/* A number is kept as it was written, since a double would round a large one. */
static char *id_of(struct span value)
{
	if (!value.start)
		return NULL;
	if (*value.start != '"')
		return strspn(value.start, "-0123456789") == value.len
			       ? g_strndup(value.start, value.len)
			       : NULL;
	g_autoptr(cJSON) text = json_parse(value, NULL);
	return text ? json_print(text) : NULL;
}

/* `text` is checked JSON. Returns the response, if one is due now. */
static cJSON *serve_message(struct server *server, struct span text, bool batched)
{
	g_autoptr(GError) error = NULL;

	if (*text.start != '{')
		return rpc_error(NULL, RPC_REQUEST, "a message must be an object", NULL);
	g_autofree char *id = id_of(span_get(text, "id"));
	g_autoptr(cJSON) message = json_parse_bounded(text, &error);
	const char *method = json_string(message, "method");
	const cJSON *params = json_get(message, "params");
	if (!message)
		return rpc_error(id, RPC_PARSE, error->message, NULL);
	if (!json_has(message, "method") &&
	    (json_has(message, "result") || json_has(message, "error")))
		return NULL;
	if (!method || !text_is(json_string(message, "jsonrpc"), "2.0") ||
	    (!id && span_get(text, "id").start))
		return rpc_error(
			id, RPC_REQUEST,
			"a request has jsonrpc \"2.0\", a method, and a string or integer id",
			NULL);
	if (id)
		return serve_request(&(struct request){ server, id, params, .batched = batched },
				     method);
	if (text_is(method, "notifications/cancelled") && cJSON_IsObject(params)) {
		g_autofree char *other = id_of(span_get(span_get(text, "params"), "requestId"));
		withdraw(server, other);
	}
	return NULL;
}

static cJSON *serve_batch(struct server *server, struct span text)
{
	g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(struct span));
	g_autoptr(cJSON) responses = cJSON_CreateArray();
	struct scan scan = scan_of(text);

	for (scan_enter(&scan, '['); messages->len <= MAX_BATCH && scan_item(&scan);) {
		const struct span message = scan_value(&scan);
		g_array_append_val(messages, message);
	}
	if (!messages->len || messages->len > MAX_BATCH)
		return rpc_error(NULL, RPC_REQUEST,
				 "a batch has from 1 to " G_STRINGIFY(MAX_BATCH) " messages", NULL);
	for (guint i = 0; i < messages->len; i++)
		cJSON_AddItemToArray(
			responses,
			serve_message(server, g_array_index(messages, struct span, i), true));
	return responses->child ? g_steal_pointer(&responses) : NULL;
}

static cJSON *serve_line(struct server *server, struct span line)
{
	g_autoptr(GError) error = NULL;
	struct scan scan = scan_of(line);

	if (strspn(line.start, " \t\r") == line.len)
		return NULL;
	const struct span text = scan_value(&scan);
	if (!scan_finish(&scan, line, &error))
		return rpc_error(NULL, RPC_PARSE, error->message, NULL);
	return *text.start == '[' ? serve_batch(server, text) : serve_message(server, text, false);
}

bool mcp_serve(const struct mcp_options *options, GError **err)
{
	struct server server = { options };
	struct span line;

	if (!wire_open(&server.wire, err))
		return false;
	if (isatty(STDIN_FILENO))
		fputs("This is for an agent to start; 'dshboard mcp --setup CLIENT' says how.\n",
		      stderr);
	server.shown = tool_shown_new();
	server.waiters = g_ptr_array_new_with_free_func(waiter_end);
	flag_init(&server.at_once);
	flag_raise(&server.at_once);
	for (enum wire_read got; (got = wire_read(&server.wire, &line)) != WIRE_END;)
		wire_send(&server.wire, got == WIRE_LINE
						? serve_line(&server, line)
						: rpc_error(NULL, RPC_REQUEST,
							    "a message may have 32 MiB", NULL));
	g_ptr_array_unref(server.waiters);
	g_hash_table_unref(server.shown);
	workspace_free(server.workspace);
	flag_clear(&server.at_once);
	return wire_close(&server.wire, err);
}
