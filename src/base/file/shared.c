#include "base/file/shared.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool is_unsupported(int error)
{
	return error == EINVAL || error == ENOSYS || error == ENOTSUP;
}

bool file_exchange(const char *one, const char *other)
{
	if (renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0)
		return true;
	if (is_unsupported(errno))
		errno = ENOTSUP;
	return false;
}

bool file_move_to_new_name(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return true;
	if (!is_unsupported(errno))
		return false;
	/* A link never replaces a file either, and NFS has those. */
	if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0)
		return unlink(from) == 0;
	if (file_exists(to)) {
		errno = EEXIST;
		return false;
	}
	return rename(from, to) == 0;
}
