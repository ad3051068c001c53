#include "workcopy/copy_session.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/copy_private.h"

#include <errno.h>

/* A secret can only be hidden in a layer while that is not mounted. */
static bool may_go_on(const struct copy *copy)
{
	if (!shell_is_running(copy->shell))
		return false;
	return !copy->build_state || !build_state_shows_secret(copy->build_state);
}

enum session_start copy_session_start(struct copy *copy, const struct mount_list *mounts,
				      GError **err)
{
	struct sandbox_spec spec = { .network = copy->order.network, .mounts = mounts };

	if (!copy->shell)
		copy->shell = shell_new();
	if (may_go_on(copy))
		return SESSION_GOES_ON;
	shell_stop(copy->shell);
	if (!copy_prepare(copy, &spec, err))
		return SESSION_FAILED;
	if (!shell_start(copy->shell, copy->pool->sandbox, spec, copy->order.cancel, err))
		return SESSION_FAILED;
	return SESSION_STARTED;
}

bool copy_session_run(struct copy *copy, struct shell_order order, struct capture *capture,
		      struct shell_outcome *outcome, GError **err)
{
	order.log = copy->order.log;
	order.cancel = copy->order.cancel;
	log_print(order.log, LOG_COMMAND, "%s", order.script);
	if (!shell_run(copy->shell, &order, capture, outcome, err))
		return false;
	errno = log_failure(order.log);
	if (errno != 0)
		return fail_errno(err, "cannot write the log");
	if (outcome->ending == SHELL_EXITED && outcome->status != 0)
		copy_remove_emptied_folder(copy, outcome->output.text);
	return true;
}

const char *copy_session_folder(const struct copy *copy)
{
	const struct workspace *workspace = copy->pool->workspace;
	g_autofree char *real_files = file_real_path(copy->dir->files);
	const char *root = workspace->config->sandbox ? workspace->root : real_files;
	const char *folder = shell_folder(copy->shell);

	if (!folder || text_is(folder, root))
		return NULL;
	if (file_is_within(folder, root))
		return folder + strlen(root) + 1;
	return folder;
}

int copy_session_open_folder(const struct copy *copy, const char *path, GError **err)
{
	const int fd = shell_open_folder(copy->shell, path);

	if (fd < 0)
		error_set_errno(err, "cannot open %s", path);
	return fd;
}

void copy_session_stop(struct copy *copy)
{
	if (copy->shell)
		shell_stop(copy->shell);
}
