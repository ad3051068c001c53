/* The environment of a sandboxed command. Only listed variables pass from ours into it. */
#pragma once

#include "sandbox/sandbox.h"

/* The variables that every command gets. Free with g_strfreev(). */
char **environment_common(const struct config *config);
/* `has_launcher` says that a launcher really starts the command. Free with g_strfreev(). */
char **environment_of_command(const struct config *config, char *const *common,
			      const struct sandbox_spec *spec, bool has_launcher);
