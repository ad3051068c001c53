#include "sandbox/shell/supervisor.h"

#include "base/file.h"
#include "sandbox/shell/descendants.h"
#include "sandbox/shell/protocol.h"
#include "sandbox/shell/shell_state.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_RUN 126 /* the shell's own status for that */

/* The shell opens these files through its keeper, so the command inherits no descriptor of them. */
static char *path_in_keeper(int fd)
{
	return g_strdup_printf("/proc/%d/fd/%d", (int)getppid(), fd);
}

static _Noreturn void become_shell(const char *shell, const int fds[COMMAND_FDS])
{
	const char *const argv[] = { g_path_get_basename(shell),
				     "-c",
				     SHELL_STATE_RUNNER,
				     g_path_get_basename(shell),
				     path_in_keeper(fds[COMMAND_SCRIPT]),
				     path_in_keeper(fds[COMMAND_STATE]),
				     NULL };
	sigset_t none;

	setsid();
	dup2(fds[COMMAND_OUTPUT], STDOUT_FILENO);
	dup2(fds[COMMAND_OUTPUT], STDERR_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execve(shell, (char *const *)argv, (char *[]){ NULL });
	perror(shell);
	_exit(CANNOT_RUN);
}

static void report(int socket, enum keeper_news news, int number)
{
	const struct keeper_report message = { news, number };

	send(socket, &message, sizeof(message), MSG_NOSIGNAL);
}

/* Reaps the children that have ended, and reports the shell's end. Returns whether any is left. */
static bool reap_and_report(pid_t shell, int socket)
{
	int status = 0, of_shell = -1;
	pid_t reaped;

	while ((reaped = waitpid(-1, &status, WNOHANG)) > 0)
		if (reaped == shell)
			of_shell =
				WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);

	const bool has_children = reaped == 0;
	if (of_shell >= 0)
		report(socket, has_children ? KEEPER_EXITED_WITH_CHILDREN : KEEPER_EXITED,
		       of_shell);
	return has_children;
}

/* Returns when no child is left, or when the socket is shut down. */
static void watch_children(pid_t shell, int socket)
{
	struct signalfd_siginfo info;
	sigset_t child_ended;

	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);

	autofd int signals = signalfd(-1, &child_ended, SFD_CLOEXEC);
	struct pollfd fds[] = { { socket, POLLIN, 0 }, { signals, POLLIN, 0 } };
	while (signals >= 0 && reap_and_report(shell, socket)) {
		if (TEMP_FAILURE_RETRY(poll(fds, COUNT(fds), -1)) < 0 || fds[0].revents)
			return;
		if (read(signals, &info, sizeof(info)) < 0)
			return;
	}
}

/* A keeper holds all the processes of one command, so that they can be ended and no others. */
static _Noreturn void become_keeper(const char *shell, const int fds[COMMAND_FDS])
{
	const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	dup2(nothing, STDIN_FILENO);
	signal(SIGCHLD, SIG_DFL);
	descendants_adopt();

	const pid_t pid = fork();
	if (pid == 0)
		become_shell(shell, fds);
	if (pid < 0)
		_exit(CANNOT_RUN);
	close(fds[COMMAND_OUTPUT]);
	report(fds[COMMAND_REPORTS], KEEPER_STARTED, pid);
	watch_children(pid, fds[COMMAND_REPORTS]);
	descendants_end();
	_exit(0);
}

static void announce_start(void)
{
	autofd int root = file_open_folder("/");

	if (!local_socket_send_fds(STDIN_FILENO, &root, 1))
		_exit(CANNOT_RUN);
}

void supervisor_run(void)
{
	char *bash = g_find_program_in_path("bash");
	int fds[COMMAND_FDS];
	sigset_t all;

	/* Whoever ends processes by name, dshboard's or a server's, must leave us to clean up. */
	prctl(PR_SET_NAME, "dsh-keeper");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_IGN);
	descendants_adopt();
	announce_start();
	while (local_socket_receive_fds(STDIN_FILENO, fds, COMMAND_FDS)) {
		if (fork() == 0)
			become_keeper(bash ? bash : "/bin/sh", fds);
		for (int i = 0; i < COMMAND_FDS; i++)
			close(fds[i]);
	}
	descendants_end();
	_exit(0);
}
