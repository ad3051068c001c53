#include "sandbox/network/step.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_FREE_NUMBER 20

static volatile pid_t started;

/* Whoever ends us waits only for us, and the child needs time to withdraw a job or clean up. */
static void pass_signal_on(int number)
{
	kill(started, number);
}

pid_t step_start(char **argv, const struct passed_descriptor *passed, size_t count, GError **err)
{
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	for (size_t i = 0; i < count; i++)
		posix_spawn_file_actions_adddup2(&actions, passed[i].ours, passed[i].theirs);

	const int cause = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (cause != 0) {
		errno = cause;
		error_set_errno(err, "cannot run %s", argv[0]);
		return -1;
	}
	started = child;
	signal(SIGTERM, pass_signal_on);
	/* This comes after the start, since the child would inherit it. */
	signal(SIGPIPE, SIG_IGN);
	return child;
}

int step_wait(pid_t child)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		return 128 + WTERMSIG(status);
	return WEXITSTATUS(status);
}

bool step_open_pipe(int *read_end, int *write_end, GError **err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return fail_errno(err, "cannot make a pipe");
	*read_end = fcntl(ends[0], F_DUPFD_CLOEXEC, FIRST_FREE_NUMBER);
	*write_end = fcntl(ends[1], F_DUPFD_CLOEXEC, FIRST_FREE_NUMBER);
	close(ends[0]);
	close(ends[1]);
	if (*read_end < 0 || *write_end < 0)
		return fail_errno(err, "cannot make a pipe");
	return true;
}
