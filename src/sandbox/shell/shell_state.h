/*
 * What lasts from one command of a session to the next: the working folder, the exported variables,
 * and in bash also the other variables and the functions. Each command has a new shell, which takes
 * these up and writes them down as it exits. So no command's options, traps or redirections can
 * break the next.
 */
#pragma once

#include "base/error.h"

/*
 * The shell runs this with two paths as its arguments: that of shell_state_script()'s text, and
 * that of a file for the new state. The state is saved here too, since a command may replace the
 * script's trap. It is one line, so that the shell's messages count the command's own lines.
 */
#define SHELL_STATE_RUNNER                                                                         \
	(". \"$1\"; eval \"$dsh_command\"; { dsh_status=$?; dsh_save; } 2>/dev/null; "             \
	 "command exit \"$dsh_status\"")

struct shell_state {
	char *folder;	 /* NULL for that in which the shell starts */
	char *variables; /* as commands that set them, and the functions */
};

void shell_state_init(struct shell_state *state, char *const *env);
void shell_state_clear(struct shell_state *state);
/* The caller frees. */
char *shell_state_script(const struct shell_state *state, const char *command);
/* Takes the state that a shell has written to `file`, unless it is missing or not whole. */
void shell_state_update(struct shell_state *state, int file);
