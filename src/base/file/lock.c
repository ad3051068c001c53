/* Locks on files and folders, and what the file system under them can do. */
#include "base/file.h"

#include "base/clock.h"
#include "base/file/shared.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/statfs.h>
#include <unistd.h>

#define LOCK_FOLDER ".lock"
#define LOCK_FILE LOCK_FOLDER "/.gitignore"
#define LOCK_POLL_MICROSECONDS 100

bool file_lock_within(int fd, int patience_ms)
{
	const gint64 deadline = clock_ticks() + patience_ms;

	if (patience_ms == FILE_WAIT_FOR_EVER)
		return TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0;
	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK || clock_ticks() >= deadline)
			return false;
		g_usleep(LOCK_POLL_MICROSECONDS);
	}
	return true;
}

static bool is_on_network(int fd)
{
	struct statfs fs;

	if (fstatfs(fd, &fs) != 0)
		return false;
	const unsigned type = (unsigned)fs.f_type;
	return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC ||
	       type == V9FS_MAGIC;
}

/* The kernel refuses a read lease on such a file. */
bool file_is_open_for_writing(const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);

	/* A writer that comes meanwhile raises a signal here, so it must be one that is ignored. */
	if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) != 0)
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
		return errno == EAGAIN && !is_on_network(fd);
	/* A child that another thread has just forked would keep the lease beyond the close. */
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

bool file_system_keeps_inodes(const char *path)
{
	struct statfs fs;

	if (statfs(path, &fs) != 0)
		return false;
	const unsigned type = (unsigned)fs.f_type;
	return type != MSDOS_SUPER_MAGIC && type != EXFAT_SUPER_MAGIC && type != FUSE_SUPER_MAGIC &&
	       type != CIFS_SUPER_MAGIC && type != SMB2_SUPER_MAGIC && type != V9FS_MAGIC &&
	       type != OVERLAYFS_SUPER_MAGIC;
}

/*
 * The file to lock in a folder's place, or -1 if the folder itself will do. Once the file exists
 * it is used on any file system, so that the server takes turns with its clients.
 */
static int open_lock_file(int folder)
{
	const int flags = O_RDWR | O_NONBLOCK | O_NOFOLLOW;
	int fd = file_open_beneath(folder, LOCK_FILE, flags, 0);

	if (fd >= 0 || errno != ENOENT || !is_on_network(folder))
		return fd;
	mkdirat(folder, LOCK_FOLDER, 0777);
	fd = file_open_beneath(folder, LOCK_FILE, flags | O_CREAT, 0666);
	if (fd >= 0)
		file_write_all(fd, span_of("*\n"));
	return fd;
}

static int lock_path(const char *path, int patience_ms)
{
	autofd int opened = open(path, O_RDONLY | O_CLOEXEC);

	if (opened < 0)
		return -1;
	int fd = open_lock_file(opened);
	if (fd < 0) {
		fd = opened;
		opened = -1;
	}
	if (!file_lock_within(fd, patience_ms))
		file_close(&fd);
	return fd;
}

int file_lock(const char *path, GError **err)
{
	const int fd = lock_path(path, FILE_WAIT_FOR_EVER);

	if (fd < 0)
		error_set_errno(err, "cannot lock %s", path);
	return fd;
}

int file_try_lock(const char *path)
{
	return lock_path(path, 0);
}

int file_lock_public(const char *folder, int *also, GError **err)
{
	int own = open(folder, O_RDONLY | O_CLOEXEC);

	*also = -1;
	if (own < 0 || !file_lock_within(own, FILE_WAIT_FOR_EVER)) {
		error_set_errno(err, "cannot lock %s", folder);
		file_close(&own);
		return -1;
	}
	int fd = open_lock_file(own);
	if (fd < 0)
		return own;
	if (file_lock_within(fd, FILE_WAIT_FOR_EVER)) {
		*also = own;
		return fd;
	}
	error_set_errno(err, "cannot lock %s/" LOCK_FILE, folder);
	file_close(&fd);
	file_close(&own);
	return -1;
}
