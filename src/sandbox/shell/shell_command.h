/* Our side of one command of a shell session: it reads the output and the keeper's reports. */
#pragma once

#include "base/event.h"
#include "base/log.h"
#include "sandbox/output/capture.h"

enum shell_ending {
	SHELL_EXITED,
	SHELL_IN_BACKGROUND, /* it has started, and is not waited for */
	SHELL_TIMED_OUT,
	SHELL_INTERRUPTED,
	SHELL_CANCELLED,
	SHELL_FLOODED, /* it printed more than EXEC_MAX_OUTPUT */
	SHELL_LOST,    /* its keeper died first */
};

struct shell_order {
	const char *script;
	bool in_background;
	gint64 time_limit; /* ms */
	const struct event *cancel, *interrupt;
	struct job_log *log; /* takes what it prints while it is waited for */
};

struct shell_outcome {
	enum shell_ending ending;
	int status; /* after SHELL_EXITED */
	int group;  /* its process group, as the session's commands see it */
	struct captured output;
	int save_failure; /* as capture_failure() */
	bool prints_more; /* a process of it still holds the output, which goes to the file */
};

void shell_outcome_clear(struct shell_outcome *outcome);
AUTOCLEAR(ShellOutcome, shell_outcome, shell_outcome_clear)

struct shell_command;

/* Hands a command to the supervisor behind `socket`. It takes `capture`, also if it fails. */
struct shell_command *shell_command_start(int socket, int script_file, int state_file,
					  struct capture *capture, GError **err);
/*
 * Waits for it as `order` says, and ends its processes unless it exits by itself. A thread then
 * follows what is still running. Returns false if the keeper has died or does not obey.
 */
bool shell_command_wait(struct shell_command *command, const struct shell_order *order,
			struct shell_outcome *outcome);
/* Whether none of its processes is left. */
bool shell_command_is_over(const struct shell_command *command);
/* Has its processes ended, without waiting for that. */
void shell_command_hang_up(const struct shell_command *command);
void shell_command_free(struct shell_command *command);
