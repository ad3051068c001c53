#include "forge/state_files.h"

#include "base/text.h"

#include <errno.h>
#include <sys/file.h>

#define LOCK_POLL_MS 50

char *sync_state_path(const struct workspace *workspace, const char *prefix, const char *name)
{
	g_autofree char *board = store_real_path(workspace->store);
	g_autofree char *folder = state_sync_folder(workspace->state, text_or(board, ""));

	return g_strdup_printf("%s/%s%s", folder, prefix, name);
}

static bool wait_for_lock(int fd, const char *path, const struct observer *observer, GError **err)
{
	bool announced = false;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return fail_errno(err, "cannot lock %s", path);
		if (!announced)
			observer->progress(observer, "waiting for another sync to end");
		announced = true;
		if (event_wait(observer->cancel, LOCK_POLL_MS))
			return fail(err, ERR_FAILED, "cancelled");
	}
	return true;
}

int sync_state_lock(const struct workspace *workspace, const struct observer *observer,
		    GError **err)
{
	g_autofree char *path = sync_state_path(workspace, "lock", "");
	int fd = file_open_log(path, err);

	if (fd >= 0 && !wait_for_lock(fd, path, observer, err))
		file_close(&fd);
	return fd;
}
