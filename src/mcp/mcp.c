#include "mcp/mcp.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

static int choose(const char *word, const char *const *names, const char *flag, GError **err)
{
	const int index = text_index(word, names);
	g_autofree char *valid = text_join(names, ", ");

	if (index < 0)
		error_set(err, ERR_USAGE, "--%s takes one of %s, not '%s'", flag, valid, word);
	return index;
}

bool mcp_run(const char *dir, const char *config, const cJSON *args, GError **err)
{
	const char *named = json_string(args, "setup");
	const int tools = choose(text_or(json_string(args, "tools"), tool_set_names[TOOLS_ALL]),
				 tool_set_names, "tools", err);

	if (tools < 0)
		return false;
	const struct mcp_options options = { text_is(dir, ".") ? NULL : dir, config,
					     (enum tool_set)tools };
	if (!named)
		return mcp_serve(&options, err);

	const int client = choose(named, mcp_client_names, "setup", err);
	g_autofree char *text =
		client < 0 ? NULL : mcp_setup((enum mcp_client)client, &options, err);
	return text && (file_write_all(STDOUT_FILENO, span_of(text)) ||
			fail_errno(err, "cannot write the configuration"));
}
