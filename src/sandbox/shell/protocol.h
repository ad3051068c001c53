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

#include <stdbool.h>
#include <stddef.h>

enum command_fd {
	COMMAND_REPORTS, /* the command's own socket */
	COMMAND_OUTPUT,	 /* a pipe */
	COMMAND_SCRIPT,	 /* a file; see shell_state.h */
	COMMAND_STATE,	 /* likewise */
	COMMAND_FDS,
};

/* These pass up to COMMAND_FDS descriptors in one message. Those received close on exec. */
bool protocol_send_descriptors(int socket, const int *fds, size_t count);
bool protocol_receive_descriptors(int socket, int *fds, size_t count);

enum keeper_news {
	KEEPER_STARTED,
	KEEPER_EXITED,
	KEEPER_EXITED_WITH_CHILDREN, /* the command has left processes running */
};

struct keeper_report {
	enum keeper_news news;
	int number; /* the command's process group at its start; then its exit status */
};
