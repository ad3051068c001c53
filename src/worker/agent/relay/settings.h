/*
 * The user's variables and files in which an agent finds its keys and URLs, and the changed ones
 * that the agent gets in their stead. Reading always gives what the user has.
 *
 * A place is a variable, as in "MY_KEY"; or a path in a file, as in "~/.my/auth.json#main.key"; or
 * a path in a variable that holds JSON. settings_text.h explains paths, and their `name`.
 */
#pragma once

#include "base/json.h"

struct agent_settings;

/* `agent` is its entry, and must outlive the result. */
struct agent_settings *agent_settings_new(const cJSON *agent);
void agent_settings_free(struct agent_settings *settings);

/* Adds to `names`, which owns them, each new name for which the "*" of `place` finds a value. */
void agent_settings_list(struct agent_settings *settings, const char *place, GPtrArray *names);
/*
 * NULL if it is absent or empty; the caller frees. A value such as "$NAME", "{env:NAME}" or
 * "{file:PATH}" gives what it refers to.
 */
char *agent_settings_get(struct agent_settings *settings, const char *place, const char *name);
/* A place that is absent is made, unless it is in a file and not at the top of a TOML file. */
void agent_settings_put(struct agent_settings *settings, const char *place, const char *name,
			const char *value);
/* Writes JSON in the place of a value of a file, if that has one there. */
void agent_settings_replace(struct agent_settings *settings, const char *place, const cJSON *value);

/* A variable or a file that has been read. */
struct settings_source {
	char *name; /* of the variable; or the file's path, where the agent sees it */
	bool is_file;
	GString *original; /* NULL if it is absent */
	GString *changed;  /* NULL unless something was put in it */
};

/* Of struct settings_source. */
const GPtrArray *agent_settings_sources(const struct agent_settings *settings);
