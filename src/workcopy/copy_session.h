/* The shell session in which a worker's commands run in its copy; see sandbox/shell/shell.h. */
#pragma once

#include "sandbox/shell/shell.h"
#include "workcopy/copy.h"

enum session_start {
	SESSION_FAILED,
	SESSION_STARTED,
	SESSION_GOES_ON,
};

/* Call this before each command. A session that has to be started gets `mounts` too. */
enum session_start copy_session_start(struct copy *copy, const struct mount_list *mounts,
				      GError **err);
/* As shell_run(). The copy supplies the order's `log` and `cancel`. */
bool copy_session_run(struct copy *copy, struct shell_order order, struct capture *capture,
		      struct shell_outcome *outcome, GError **err);
/* The session's working folder, from the copy's root if it is below it; NULL for the root itself.
 */
const char *copy_session_folder(const struct copy *copy);
/* As shell_open_folder(). */
int copy_session_open_folder(const struct copy *copy, const char *path, GError **err);
/* Returns once every process of the session is gone. Do this before the files are collected. */
void copy_session_stop(struct copy *copy);
