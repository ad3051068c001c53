/* Makes the help texts from the tables of commands. */
#pragma once

#include "cli/cli.h"

/* Describes the command that `words` start with or, if there are none, lists them all. */
bool help_append(GString *out, const char *const *words, GError **err);
/* The `help` command. */
bool help_run(const struct invocation *invocation, const cJSON *args, GString *out, GError **err);

/* The caller frees the results of the functions below. */

/* The command with its positional arguments, such as "edit ID...". */
char *help_synopsis(const struct op *op);
/* "-s, --status STATUS" or "TITLE"; NULL for an argument that is not on the command line. */
char *help_label(const struct arg *arg);
/* The argument's help, with its choices and how it is given. */
char *help_meaning(const struct arg *arg);
