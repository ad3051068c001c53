/*
 * The board's MCP server. It serves requests in the order in which they come. A tool call that is
 * asked to wait gets a thread, so that it can be cancelled and holds up no other request.
 */
#include "mcp/mcp.h"

#include "base/rpc/mcp_protocol.h"
#include "base/text.h"
#include "base/thread.h"
#include "board/config_watch.h"
#include "plan/brief/brief.h"
#include "plan/rules.h"
#include "run/rule_store.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_WAITERS 16

struct mcp_server {
	struct mcp_service service; /* first, so that its functions find the rest */
	const struct mcp_options *options;
	struct rpc_stdio stdio;
	struct workspace *workspace; /* stays open for the board's tools, to reuse its cache */
	struct watch *watch;	     /* on its configuration; NULL if the system has none to give */
	struct config_watch config_watch;
	GHashTable *shown;
	char *conversation; /* a client starts a server for each of its conversations */
	GPtrArray *waiters;
	struct event no_wait; /* is always raised, so a call that it cancels does not wait */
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

static struct mcp_server *server_of(const struct mcp_request *request)
{
	return (struct mcp_server *)request->service;
}

static char *instructions(void)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) rules = rule_store_read(NULL, &error);

	if (!rules) {
		fprintf(stderr, PACKAGE_NAME ": only the built-in rules apply: %s\n",
			error->message);
		rules = rules_merge(NULL, NULL);
	}
	return brief_system("mcp", rules);
}

static cJSON *list_tools(const struct mcp_service *service)
{
	return tool_definitions(((const struct mcp_server *)service)->options->tools);
}

static bool has_tool(const struct mcp_service *service, const char *name)
{
	return tool_find(name, ((const struct mcp_server *)service)->options->tools) != NULL;
}

static struct workspace *open_workspace(const struct mcp_server *server, GError **err)
{
	return workspace_open(text_or(server->options->dir, "."), server->options->config, err);
}

static void print_line(const char *text)
{
	g_autofree char *line = text_clean(text, TEXT_LINE);

	fprintf(stderr, "%s\n", line);
}

static void close_cached_workspace(struct mcp_server *server)
{
	config_watch_clear(&server->config_watch);
	g_clear_pointer(&server->watch, watch_free);
	g_clear_pointer(&server->workspace, workspace_free);
}

static void follow_config(struct mcp_server *server)
{
	watch_drain(server->watch);
	if (!config_watch_update(&server->config_watch))
		return;
	if (server->config_watch.problem)
		print_line(server->config_watch.problem);
	else if (server->config_watch.store_moved)
		close_cached_workspace(server);
}

static bool open_cached_workspace(struct mcp_server *server, GError **err)
{
	server->workspace = open_workspace(server, err);
	if (!server->workspace)
		return false;

	const GPtrArray *warnings = server->workspace->config->warnings;
	for (guint i = 0; i < warnings->len; i++)
		print_line(warnings->pdata[i]);
	server->watch = watch_new(NULL);
	if (server->watch)
		config_watch_init(&server->config_watch, server->workspace, server->watch);
	return true;
}

static struct workspace *cached_workspace(struct mcp_server *server, GError **err)
{
	if (server->watch)
		follow_config(server);
	if (!server->workspace && !open_cached_workspace(server, err))
		return NULL;
	if (server->watch)
		return &server->config_watch.workspace;
	return server->workspace;
}

/* A server lives for days, so a tool that may start work reads the configuration afresh. */
static char *run_tool(const struct mcp_request *request, const struct event *cancel, GError **err)
{
	struct mcp_server *server = server_of(request);
	const char *name = json_string(request->params, "name");
	struct session session = { NULL, ACTOR_MODEL, .cancel = cancel,
				   .conversation = server->conversation };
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

	return mcp_tool_response(request, text, error);
}

static void *await_tool(void *data)
{
	struct mcp_waiter *waiter = data;
	g_autoptr(cJSON) response = use_tool(&waiter->request, &waiter->cancel);

	waiter->ended = true;
	if (!waiter->cancelled_by_client)
		rpc_stdio_send(&server_of(&waiter->request)->stdio, g_steal_pointer(&response));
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
	GPtrArray *waiters = server_of(request)->waiters;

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
	thread_start_or_abort(&waiter->thread, await_tool, waiter);
	g_ptr_array_add(waiters, waiter);
	return true;
}

/* A wait is only an upper bound, so a call that gets no thread may be answered at once. */
static cJSON *call_tool(const struct mcp_request *request)
{
	const char *name = json_string(request->params, "name");
	const struct model_tool *tool = tool_find(name, TOOLS_ALL);

	if (!tool_waits(tool, json_get(request->params, "arguments")))
		return use_tool(request, NULL);
	if (!request->batched && start_waiter(request))
		return NULL;
	return use_tool(request, &server_of(request)->no_wait);
}

static void cancel_request(const struct mcp_service *service, const char *id)
{
	const struct mcp_server *server = (const struct mcp_server *)service;

	for (guint i = 0; i < server->waiters->len; i++) {
		struct mcp_waiter *waiter = server->waiters->pdata[i];
		if (text_is(waiter->id, id)) {
			waiter->cancelled_by_client = true;
			event_raise(&waiter->cancel);
		}
	}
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
			response = mcp_serve_line(&server->service, line);
		rpc_stdio_send(&server->stdio, response);
	}
}

bool mcp_serve(const struct mcp_options *options, GError **err)
{
	struct mcp_server server = {
		.service = { instructions, list_tools, has_tool, call_tool, cancel_request },
		.options = options,
	};

	if (!rpc_stdio_open(&server.stdio, err))
		return false;
	if (isatty(STDIN_FILENO))
		fputs("This is for an agent to start; 'dshboard mcp --setup CLIENT' says how.\n",
		      stderr);
	server.conversation = g_strdup_printf("mcp-%08x%08x", g_random_int(), g_random_int());
	server.shown = tool_shown_new();
	server.waiters = g_ptr_array_new_with_free_func(waiter_end);
	event_init(&server.no_wait);
	event_raise(&server.no_wait);
	serve_until_end(&server);
	g_ptr_array_unref(server.waiters);
	g_hash_table_unref(server.shown);
	g_free(server.conversation);
	close_cached_workspace(&server);
	event_clear(&server.no_wait);
	return rpc_stdio_close(&server.stdio, err);
}
