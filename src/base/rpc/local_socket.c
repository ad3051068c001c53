#include "base/rpc/local_socket.h"

#include "base/file.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/*
 * An address holds about a hundred bytes, so it names the socket through a descriptor of its
 * folder. This returns that descriptor, which must stay open while the address is used.
 */
static int open_address(const char *path, struct sockaddr_un *address)
{
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	const int folder = file_open_folder(parent);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	g_snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s", folder,
		   name);
	return folder;
}

int local_socket_listen(const char *path, GError **err)
{
	struct sockaddr_un address;
	autofd int folder = open_address(path, &address);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlink(path);
	if (folder < 0 || fd < 0 ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) != 0 ||
	    listen(fd, SOMAXCONN) != 0) {
		fail_errno(err, "cannot listen at %s", path);
		file_close(&fd);
	}
	return fd;
}

int local_socket_accept(int listener)
{
	return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

int local_socket_connect(const char *path, GError **err)
{
	struct sockaddr_un address;
	autofd int folder = open_address(path, &address);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (folder < 0 || fd < 0 ||
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) != 0) {
		fail_errno(err, "cannot connect to %s", path);
		file_close(&fd);
	}
	return fd;
}

/* Room for the descriptors in a message. */
union rights {
	char bytes[CMSG_SPACE(sizeof(int[LOCAL_SOCKET_MAX_FDS]))];
	struct cmsghdr header;
};

bool local_socket_send_fds(int socket, const int *fds, size_t count)
{
	const size_t size = count * sizeof(int);
	union rights rights = { .bytes = { 0 } };
	char byte = 0;
	struct iovec data = { &byte, 1 };
	const struct msghdr message = { .msg_iov = &data,
					.msg_iovlen = 1,
					.msg_control = &rights,
					.msg_controllen = CMSG_SPACE(size) };

	rights.header.cmsg_len = CMSG_LEN(size);
	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&rights.header), fds, size);
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

bool local_socket_receive_fds(int socket, int *fds, size_t count)
{
	const size_t size = count * sizeof(int);
	union rights rights = { .bytes = { 0 } };
	char byte;
	struct iovec data = { &byte, 1 };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_SPACE(size) };

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) <= 0)
		return false;
	if (rights.header.cmsg_len != CMSG_LEN(size))
		return false;
	memcpy(fds, CMSG_DATA(&rights.header), size);
	return true;
}
