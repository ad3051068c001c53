/* Shell completion. The scripts hold no lists: they ask `completion candidates`. */
#pragma once

#include "cli/cli.h"

/* NULL-terminated. */
extern const char *const complete_shells[];

bool complete_script(const struct invocation *invocation, const cJSON *args, GString *out,
		     GError **err);
/*
 * What the last of the words may become, as lines of "word<TAB>description". The single line
 * ":files" asks the shell to offer paths.
 */
bool complete_candidates(const struct invocation *invocation, const cJSON *args, GString *out,
			 GError **err);
