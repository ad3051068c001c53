/* Operations on the workspace itself. */
#include "ops/handlers.h"

static bool trust(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	const struct config *config = session->workspace->config;

	(void)args;
	if (!config->guarded->len) {
		g_string_append(reply->text, "nothing in this workspace needs trust\n");
		return true;
	}
	g_string_append_printf(reply->text, "trusted in %s, until they change:\n%s",
			       session->workspace->root, config->guarded->str);
	return workspace_trust(session->workspace, err);
}

const struct op upkeep_ops[] = {
	{ "trust", NULL, "Show the workspace's settings that need trust, and put them in effect",
	  .least = ACTOR_PERSON, .run = trust },
	{ 0 },
};
