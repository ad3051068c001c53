#include "mcp/mcp.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/copy_git.h"
#include "worker/agent/tool_server.h"

#include <unistd.h>

static int choose(const char *word, const char *const *names, const char *flag, GError **err)
{
	const int index = text_index(word, names);
	g_autofree char *valid = text_join(names, ", ");

	if (index < 0)
		error_set(err, ERR_USAGE, "--%s takes one of %s, not '%s'", flag, valid, word);
	return index;
}

static bool print_setup(const char *client_name, const struct mcp_options *options, GError **err)
{
	const int client = choose(client_name, mcp_client_names, "setup", err);

	if (client < 0)
		return false;
	g_autofree char *text = mcp_setup((enum mcp_client)client, options, err);
	if (!text)
		return false;
	if (!file_write_all(STDOUT_FILENO, span_of(text)))
		return fail_errno(err, "cannot write the configuration");
	return true;
}

bool mcp_run(const char *dir, const char *config, const cJSON *args, GError **err)
{
	const char *client_name = json_string(args, "setup");
	const char *tools_name = text_or(json_string(args, "tools"), tool_set_names[TOOLS_ALL]);
	const int tools = choose(tools_name, tool_set_names, "tools", err);

	if (tools < 0)
		return false;
	struct mcp_options options = { .config = config, .tools = (enum tool_set)tools };
	if (!text_is(dir, "."))
		options.dir = dir;
	if (client_name)
		return print_setup(client_name, &options, err);

	const char *socket_path = g_getenv(TOOL_SERVER_VARIABLE);
	if (!text_empty(socket_path))
		return mcp_relay(socket_path, err);
	/* A board that is made there would only end up in the task's diff. */
	if (copy_git_encloses(dir))
		return fail(err, ERR_FAILED,
			    "this is a task's copy of the project, which has no board; a worker "
			    "says what it has to say in its report");
	return mcp_serve(&options, err);
}
