#include "run/scheduler_lock.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LOCK_FILE SCHEDULER_FOLDER "/lock"

/* Each of these bytes of the file is locked by itself. */
enum lock_byte {
	BYTE_HOLDER,
	BYTE_WAITERS,
	BYTE_STANDBY,
};

static bool lock_byte(int fd, enum lock_byte byte, short type)
{
	return fcntl(fd, F_OFD_SETLK,
		     &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 }) == 0;
}

static bool is_taken(int fd, enum lock_byte byte)
{
	struct flock probe = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

static void forget_live(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, SCHEDULER_LIVE_FILE);

	unlink(path);
}

bool scheduler_lock_try(struct scheduler_lock *lock, const struct workspace *workspace,
			GError **err)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);
	const bool waited = lock->waiting;

	if (lock->fd < 0)
		lock->fd = file_open_log(path, err);
	if (lock->fd < 0)
		return false;
	lock->held = lock_byte(lock->fd, BYTE_HOLDER, F_WRLCK);
	if (!lock->held && errno != EAGAIN && errno != EACCES)
		return fail_errno(err, "cannot lock %s", path);
	lock->waiting = !lock->held;
	lock_byte(lock->fd, BYTE_WAITERS, lock->waiting ? F_RDLCK : F_UNLCK);
	if (lock->held) {
		forget_live(workspace);
		if (ftruncate(lock->fd, 1) != 0)
			return fail_errno(err, "cannot write %s", path);
	}
	if (lock->held || !waited)
		futimens(lock->fd, NULL);
	return true;
}

void scheduler_lock_release(struct scheduler_lock *lock, const struct workspace *workspace)
{
	if (lock->waiting)
		lock_byte(lock->fd, BYTE_WAITERS, F_UNLCK);
	if (lock->held) {
		forget_live(workspace);
		lock_byte(lock->fd, BYTE_HOLDER, F_UNLCK);
		futimens(lock->fd, NULL);
	}
	lock->held = lock->waiting = false;
}

bool scheduler_lock_has_waiters(const struct scheduler_lock *lock)
{
	return is_taken(lock->fd, BYTE_WAITERS);
}

bool scheduler_lock_is_lost(const struct scheduler_lock *lock, const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);
	struct stat ours, there;

	if (lock->fd < 0 || fstat(lock->fd, &ours) != 0)
		return false;
	if (stat(path, &there) != 0)
		return errno == ENOENT;
	return there.st_ino != ours.st_ino;
}

bool scheduler_lock_is_held(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);

	return is_taken(fd, BYTE_HOLDER);
}

void scheduler_lock_attend(struct scheduler_lock *lock, const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);

	lock->fd = file_open_log(path, NULL);
	lock_byte(lock->fd, BYTE_STANDBY, F_RDLCK);
}

bool scheduler_lock_is_attended(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);

	return is_taken(fd, BYTE_HOLDER) || is_taken(fd, BYTE_STANDBY);
}

/* The lock's file is one byte long from the moment it is taken until the cards are in line. */
bool scheduler_lock_left_cards(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);
	struct stat st;

	return stat(path, &st) == 0 && st.st_size && !scheduler_lock_is_held(workspace);
}

bool scheduler_lock_forget_cards(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, LOCK_FILE);

	return scheduler_lock_left_cards(workspace) && truncate(path, 0) == 0;
}
