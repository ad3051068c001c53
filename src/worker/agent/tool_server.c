#include "worker/agent/tool_server.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/rpc/local_socket.h"
#include "base/mask.h"
#include "base/rpc/mcp_protocol.h"
#include "base/text.h"
#include "model/message.h"
#include "worker/agent/home.h"
#include "worker/toolbox.h"

#include <errno.h>
#include <unistd.h>

#define SOCKET_IN_SANDBOX "/run/dshboard/tools"
#define RELAY_IN_SANDBOX "/run/dshboard/dshboard"
#define LISTENER_INDEX TOOL_SERVER_MAX_CLIENTS

struct tool_client {
	int fd; /* -1 while this place is free */
	struct rpc_lines lines;
	GString *unsent;
	bool input_ended;
};

struct tool_server {
	struct mcp_service service; /* first, so that its functions find the rest */
	struct worker_context *work;
	int listener;
	struct tool_client clients[TOOL_SERVER_MAX_CLIENTS];
};

static cJSON *list_tools(const struct mcp_service *service)
{
	const GPtrArray *tools = ((const struct tool_server *)service)->work->toolbox->tools;
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < tools->len; i++) {
		const struct tool_definition *tool = tools->pdata[i];
		cJSON *item =
			json_object("name", tool->name, "description", tool->description, NULL);
		json_set_copy(item, "inputSchema", tool->parameters);
		cJSON_AddItemToArray(list, item);
	}
	return list;
}

static bool has_tool(const struct mcp_service *service, const char *name)
{
	return toolbox_has(((const struct tool_server *)service)->work->toolbox, name);
}

static cJSON *call_tool(const struct mcp_request *request)
{
	struct worker_context *work = ((struct tool_server *)request->service)->work;
	g_autoptr(cJSON) none = cJSON_CreateObject();
	const cJSON *arguments = json_get(request->params, "arguments");
	g_autoptr(GError) error = NULL;

	if (event_raised(work->cancel))
		return NULL;
	if (!arguments)
		arguments = none;
	g_autofree char *text =
		toolbox_run(work, json_string(request->params, "name"), arguments, &error);
	if (!text) {
		log_print(work->log, LOG_ERROR, "%s", error->message);
		return mcp_tool_response(request, NULL, error);
	}
	g_autofree char *masked = mask_copy_for_model(work->secrets, text);
	return mcp_tool_response(request, masked, NULL);
}

static char *socket_on_host(const struct worker_context *work)
{
	g_autofree char *home = agent_home_path(work->workspace, work->conversation_path);

	return g_build_filename(home, "tools", NULL);
}

struct tool_server *tool_server_new(struct worker_context *work, GError **err)
{
	g_autofree char *path = socket_on_host(work);
	const int listener = local_socket_listen(path, err);

	if (listener < 0)
		return NULL;

	struct tool_server *server = g_new(struct tool_server, 1);
	*server = (struct tool_server){
		.service = { .list_tools = list_tools,
			     .has_tool = has_tool,
			     .call_tool = call_tool },
		.work = work,
		.listener = listener,
	};
	for (size_t i = 0; i < COUNT(server->clients); i++)
		server->clients[i].fd = -1;
	return server;
}

static void drop_client(struct tool_client *client)
{
	if (client->fd < 0)
		return;
	file_close(&client->fd);
	g_string_free(client->lines.buffer, TRUE);
	g_string_free(client->unsent, TRUE);
}

void tool_server_free(struct tool_server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < COUNT(server->clients); i++)
		drop_client(&server->clients[i]);
	file_close(&server->listener);
	g_free(server);
}

/* A client is not read from while it leaves a response unread, so that little is held for it. */
void tool_server_watch(const struct tool_server *server, struct pollfd fds[TOOL_SERVER_FDS])
{
	for (size_t i = 0; i < TOOL_SERVER_FDS; i++)
		fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	for (size_t i = 0; server && i < COUNT(server->clients); i++) {
		const struct tool_client *client = &server->clients[i];
		fds[i].fd = client->fd;
		if (client->fd < 0)
			fds[LISTENER_INDEX].fd = server->listener;
		else if (client->unsent->len)
			fds[i].events = POLLOUT;
	}
}

static void accept_client(struct tool_server *server)
{
	struct tool_client *client = server->clients;
	const int fd = local_socket_accept(server->listener);

	if (fd < 0)
		return;
	/* The listener is only watched while a place is free. */
	while (client->fd >= 0)
		client++;
	*client = (struct tool_client){ .fd = fd,
					.lines = { .buffer = g_string_new(NULL) },
					.unsent = g_string_new(NULL) };
}

/* This and the next return false if the connection is of no more use. */
static bool read_requests(struct tool_client *client)
{
	char block[65536];
	const ssize_t count = read(client->fd, block, sizeof(block));

	if (count < 0)
		return errno == EAGAIN || errno == EINTR;
	rpc_lines_discard(&client->lines);
	g_string_append_len(client->lines.buffer, block, count);
	if (count == 0) {
		client->input_ended = true;
		/* The last line may lack its line feed. */
		g_string_append_c(client->lines.buffer, '\n');
	}
	return client->lines.buffer->len <= RPC_MAX_MESSAGE;
}

static bool write_response(struct tool_client *client)
{
	const ssize_t count = write(client->fd, client->unsent->str, client->unsent->len);

	if (count < 0)
		return errno == EAGAIN || errno == EINTR;
	g_string_erase(client->unsent, 0, count);
	return true;
}

static void answer_next_request(struct tool_server *server, struct tool_client *client)
{
	struct span line;

	while (!client->unsent->len && rpc_lines_next(&client->lines, &line)) {
		g_autoptr(cJSON) response = mcp_serve_line(&server->service, line);
		if (!response)
			continue;
		g_autofree char *text = rpc_format(response);
		g_string_assign(client->unsent, text);
	}
}

static void serve_client(struct tool_server *server, struct tool_client *client)
{
	const bool usable = client->unsent->len ? write_response(client) : read_requests(client);

	if (usable)
		answer_next_request(server, client);
	if (!usable || (client->input_ended && !client->unsent->len))
		drop_client(client);
}

bool tool_server_serve(struct tool_server *server, const struct pollfd fds[TOOL_SERVER_FDS])
{
	bool served = false;

	for (size_t i = 0; i < TOOL_SERVER_FDS; i++) {
		if (!fds[i].revents)
			continue;
		if (i == LISTENER_INDEX)
			accept_client(server);
		else
			serve_client(server, &server->clients[i]);
		served = true;
	}
	return served;
}

/* These two return the paths that the agent sees. The caller frees. */
static char *socket_for_agent(const struct worker_context *work)
{
	if (work->workspace->config->sandbox)
		return g_strdup(SOCKET_IN_SANDBOX);
	return socket_on_host(work);
}

static char *relay_for_agent(const struct worker_context *work)
{
	if (work->workspace->config->sandbox)
		return g_strdup(RELAY_IN_SANDBOX);
	return process_self();
}

void tool_server_show(const struct worker_context *work, struct mount_list *mounts,
		      GStrvBuilder *env)
{
	g_autofree char *on_host = socket_on_host(work);
	g_autofree char *program = process_self();
	g_autofree char *for_agent = socket_for_agent(work);
	g_autofree char *variable = g_strconcat(TOOL_SERVER_VARIABLE "=", for_agent, NULL);

	mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, on_host, SOCKET_IN_SANDBOX });
	mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, program, RELAY_IN_SANDBOX });
	g_strv_builder_add(env, variable);
}

/* Some agents pass on almost none of their own variables, so the entry repeats ours. */
cJSON *tool_server_for_acp(const struct worker_context *work)
{
	g_autofree char *relay = relay_for_agent(work);
	g_autofree char *path = socket_for_agent(work);
	cJSON *entry = json_object("name", TOOL_SERVER_NAME, "command", relay, NULL);

	json_push(entry, "args", cJSON_CreateString("mcp"));
	json_push(entry, "env", json_object("name", TOOL_SERVER_VARIABLE, "value", path, NULL));
	return entry;
}

void tool_server_explain(const struct worker_context *work, GString *prompt)
{
	g_autoptr(GString) text = g_string_new(embedded_text("prompts/agent-tools.txt"));
	g_autofree char *relay = relay_for_agent(work);
	g_autofree char *quoted = g_shell_quote(relay);

	g_string_replace(text, "{relay}", quoted, 0);
	g_string_append_printf(prompt, "\n%s", text->str);
}
