#include "sandbox/shell/protocol.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <errno.h>

/* Room for the descriptors in a message. */
union rights {
	char bytes[CMSG_SPACE(sizeof(int[COMMAND_FDS]))];
	struct cmsghdr header;
};

bool protocol_send_descriptors(int socket, const int *fds, size_t count)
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

bool protocol_receive_descriptors(int socket, int *fds, size_t count)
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
