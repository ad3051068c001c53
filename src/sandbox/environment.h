/* The environment of a sandboxed command. Only listed variables pass from ours into it. */
#pragma once

#include "sandbox/sandbox.h"

/* `has_launcher` says that a launcher really starts the command. Free with g_strfreev(). */
char **sandbox_environment(const struct config *config, const struct sandbox_spec *spec,
			   bool has_launcher);
