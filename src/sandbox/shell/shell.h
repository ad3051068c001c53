/*
 * A shell session: one sandbox in which commands run one after another. Its /tmp, its network and
 * the processes that commands leave running last until shell_stop(). The working folder and the
 * exported variables, and in bash all variables and functions, last until shell_free(). The thread
 * that starts it must use and stop it.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "sandbox/shell/shell_command.h"

struct shell;

struct shell *shell_new(void);
/* Stops it first. */
void shell_free(struct shell *shell);

/* The spec's `argv` is not used. If the sandbox does not start, this fails with ERR_WAITING. */
bool shell_start(struct shell *shell, struct sandbox *sandbox, struct sandbox_spec spec,
		 const struct event *cancel, GError **err);
/* False before the start, after a stop, and once a command has killed the session. */
bool shell_is_running(const struct shell *shell);
/* Returns once every process of the session is gone. */
void shell_stop(struct shell *shell);

/* Runs a command in a session that has been started. It takes `capture`. */
bool shell_run(struct shell *shell, const struct shell_order *order, struct capture *capture,
	       struct shell_outcome *outcome, GError **err);
/* The folder in which the next command starts, as commands see it; NULL before the first. */
const char *shell_folder(const struct shell *shell);
/*
 * Opens a folder of a started session by its absolute path, following no symlink, or returns -1.
 * All below it is as commands see it. Close it before the session is stopped.
 */
int shell_open_folder(const struct shell *shell, const char *path);
