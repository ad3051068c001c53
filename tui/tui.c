#include "tui/tui.h"

bool tui_run(const char *dir, const char *extra_config, GError **err)
{
	(void)dir, (void)extra_config;
	return fail(err, ERR_USAGE, "name a command");
}
