#include "base/rpc/mcp_protocol.h"

#include "base/text.h"

#define META "io.modelcontextprotocol/"
#define MAX_BATCH 1000
#define LIST_TTL_MS 60000

/* The first version is the modern one. The others are legacy, and start with `initialize`. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18",
					"2025-03-26", "2024-11-05", NULL };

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

static cJSON *describe_server(const struct mcp_service *service)
{
	cJSON *result = cJSON_CreateObject();

	if (service->instructions) {
		g_autofree char *instructions = service->instructions();
		json_set_string(result, "instructions", instructions);
	}
	cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
	return result;
}

static cJSON *initialize(const struct mcp_request *request)
{
	const int wanted = text_index(json_string(request->params, "protocolVersion"), versions);
	cJSON *result = describe_server(request->service);

	json_set_string(result, "protocolVersion", versions[MAX(wanted, 1)]);
	json_set(result, "serverInfo", server_info());
	return answer(request, result);
}

static cJSON *discover(const struct mcp_request *request)
{
	cJSON *result = describe_server(request->service);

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

	json_set(result, "tools", request->service->list_tools(request->service));
	return answer_cacheable(request, result);
}

cJSON *mcp_tool_response(const struct mcp_request *request, const char *text, const GError *error)
{
	cJSON *result = cJSON_CreateObject();

	if (error)
		text = error->message;
	json_push(result, "content", json_object("type", "text", "text", text, NULL));
	if (error)
		json_set_bool(result, "isError", true);
	return answer(request, result);
}

static cJSON *call_tool(const struct mcp_request *request)
{
	const char *name = json_string(request->params, "name");

	if (request->service->has_tool(request->service, name))
		return request->service->call_tool(request);

	g_autofree char *why =
		g_strdup_printf("there is no tool '%s'; tools/list names them", text_or(name, ""));
	return rpc_error(request->id, RPC_INVALID_PARAMS, why, NULL);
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
static cJSON *serve_message(struct mcp_service *service, struct span text, bool batched)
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
		struct mcp_request request = { service, id, params, .batched = batched };
		return serve_request(&request, method);
	}
	if (text_is(method, "notifications/cancelled") && cJSON_IsObject(params) &&
	    service->cancel) {
		g_autofree char *cancelled_id =
			rpc_read_id(span_get(span_get(text, "params"), "requestId"));
		service->cancel(service, cancelled_id);
	}
	return NULL;
}

static cJSON *serve_batch(struct mcp_service *service, struct span text)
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
			serve_message(service, g_array_index(messages, struct span, i), true));
	if (!responses->child)
		return NULL;
	return g_steal_pointer(&responses);
}

cJSON *mcp_serve_line(struct mcp_service *service, struct span line)
{
	g_autoptr(GError) error = NULL;
	struct scan scan = scan_of(line);

	if (strspn(line.start, " \t\r") == line.len)
		return NULL;
	const struct span text = scan_value(&scan);
	if (!scan_finish(&scan, line, &error))
		return rpc_error(NULL, RPC_PARSE_ERROR, error->message, NULL);
	if (*text.start == '[')
		return serve_batch(service, text);
	return serve_message(service, text, false);
}
