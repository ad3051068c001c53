#include "run/project_checks.h"

#include "base/file.h"
#include "base/state_file.h"
#include "base/text.h"
#include "run/check_proposal.h"

#define REMEMBERED_FILE "verify.json"

char **project_checks_configured(const struct config *config)
{
	const cJSON *list = json_get(config->tree, "verify");

	return list ? json_texts(list) : NULL;
}

/* NULL if no person has chosen any. */
static char **read_remembered(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, REMEMBERED_FILE);
	g_autoptr(cJSON) list = state_file_read_json(path);

	return cJSON_IsArray(list) ? json_texts(list) : NULL;
}

struct project_checks project_checks_find(const struct workspace *workspace)
{
	char **commands = project_checks_configured(workspace->config);

	if (commands)
		return (struct project_checks){ commands, CHECKS_CONFIGURED };
	commands = read_remembered(workspace);
	if (commands)
		return (struct project_checks){ commands, CHECKS_REMEMBERED };
	return (struct project_checks){ check_proposal(workspace->root), CHECKS_PROPOSED };
}

void project_checks_clear(struct project_checks *checks)
{
	g_clear_pointer(&checks->commands, g_strfreev);
}

char **project_checks_agreed(const struct workspace *workspace)
{
	char **commands = project_checks_configured(workspace->config);

	if (!commands)
		commands = read_remembered(workspace);
	if (!commands)
		commands = g_new0(char *, 1);
	return commands;
}

bool project_checks_remember(const struct workspace *workspace, const char *const *commands,
			     GError **err)
{
	if (json_has(workspace->config->tree, "verify"))
		return true;

	g_autofree char *path = workspace_path(workspace, REMEMBERED_FILE);
	g_autoptr(cJSON) list = json_from_texts(commands);
	return state_file_save_json(path, list, FILE_CACHED, err);
}
