/*
 * What dshboard and the supervisor of a shell session say to each other.
 *
 * The supervisor's standard input is a socket. When it is ready, it sends a descriptor of its root
 * folder there. Each message to it then holds the descriptors of one command, for which it forks a
 * keeper. The keeper reports on the command's own socket. Shutting a socket down ends all the
 * processes behind it, so they also end when dshboard dies. No command can write to a socket by way
 * of /proc.
 */
#pragma once

#include "base/rpc/local_socket.h"

enum command_fd {
	COMMAND_REPORTS, /* the command's own socket */
	COMMAND_OUTPUT,	 /* a pipe */
	COMMAND_SCRIPT,	 /* a file; see shell_state.h */
	COMMAND_STATE,	 /* likewise */
	COMMAND_FDS,
};

_Static_assert(COMMAND_FDS <= LOCAL_SOCKET_MAX_FDS, "one message holds them all");

enum keeper_news {
	KEEPER_STARTED,
	KEEPER_EXITED,
	KEEPER_EXITED_WITH_CHILDREN, /* the command has left processes running */
};

struct keeper_report {
	enum keeper_news news;
	int number; /* the command's process group at its start; then its exit status */
};
