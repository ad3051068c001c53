/*
 * What dshboard and the supervisor of a shell session say to each other.
 *
 * The supervisor's standard input is a socket. It sends one byte there when it is ready. Each
 * message to it then holds the descriptors of one command, for which it forks a keeper. The keeper
 * reports on the command's own socket. Shutting a socket down ends all the processes behind it, so
 * they also end when dshboard dies. No command can write to a socket by way of /proc.
 */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

enum command_fd {
	COMMAND_REPORTS, /* the command's own socket */
	COMMAND_OUTPUT,	 /* a pipe */
	COMMAND_SCRIPT,	 /* a file; see shell_state.h */
	COMMAND_STATE,	 /* likewise */
	COMMAND_FDS,
};

/* Room for the descriptors in a message. */
union command_rights {
	char bytes[CMSG_SPACE(sizeof(int[COMMAND_FDS]))];
	struct cmsghdr header;
};

enum keeper_news {
	KEEPER_STARTED,
	KEEPER_EXITED,
	KEEPER_EXITED_WITH_CHILDREN, /* the command has left processes running */
};

struct keeper_report {
	enum keeper_news news;
	int number; /* the command's process group at its start; then its exit status */
};
