#include "base/xdg.h"

#include <glib.h>

char *xdg_state_folder(void)
{
	const char *given = g_getenv("XDG_STATE_HOME");

	if (given && g_path_is_absolute(given))
		return g_strconcat(given, "/" PACKAGE_NAME, NULL);
	return g_build_filename(g_get_home_dir(), ".local", "state", PACKAGE_NAME, NULL);
}
