#include "base/foreground.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* From the child to the stand-in. Its value is the status to exit with. */
#define SIGNAL_LEAVING SIGUSR1

static pid_t stand_in;
static GArray *inherited; /* the descriptors that we were started with, beyond the first three */
static bool hung_up_while_stopped; /* in the stand-in */

/* Has a blocked signal take its default action on this process. */
static void take_default_action(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

/* Stops or ends in the same way as the child, if that has stopped or ended. */
static void follow_child(pid_t child)
{
	int status;

	if (waitpid(child, &status, WNOHANG | WUNTRACED) != child)
		return;
	if (WIFSTOPPED(status)) {
		take_default_action(WSTOPSIG(status));
		hung_up_while_stopped = !isatty(STDIN_FILENO);
		return;
	}
	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	/* A core dump of this process would overwrite the child's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	take_default_action(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}

/*
 * The terminal signals the whole process group, as does the child, so the child has those signals
 * already. Only a hang-up, and the SIGCONT with it, may go to the session's leader alone.
 */
static bool child_needs(const siginfo_t *info, pid_t child)
{
	/* A shell that loses its terminal terminates its stopped jobs, but the work is to go on. */
	if (info->si_signo == SIGTERM && hung_up_while_stopped)
		return false;
	if (info->si_code == SI_KERNEL)
		return info->si_signo == SIGHUP || info->si_signo == SIGCONT;
	return info->si_pid != child;
}

static _Noreturn void stand_in_for(pid_t child, const sigset_t *blocked)
{
	for (;;) {
		siginfo_t info;
		const int number = sigwaitinfo(blocked, &info);

		if (number < 0)
			continue;
		if (number == SIGNAL_LEAVING && info.si_pid == child)
			_exit(info.si_value.sival_int);
		if (number == SIGCHLD)
			follow_child(child);
		else if (child_needs(&info, child))
			kill(child, number);
	}
}

/* Our own descriptors close on exec. Those of libraries may not, so this is done at the start. */
static GArray *list_inherited(void)
{
	g_auto(GStrv) names = file_list("/proc/self/fd");
	GArray *list = g_array_new(FALSE, FALSE, sizeof(int));

	for (char **name = names; *name; name++) {
		const int fd = (int)g_ascii_strtoll(*name, NULL, 10);
		if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
			g_array_append_val(list, fd);
	}
	return list;
}

bool foreground_fork(GError **err)
{
	sigset_t all, before;

	/* Blocking comes first, so that the stand-in misses no signal. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	signal(SIGCHLD, SIG_DFL);
	stand_in = getpid();
	fflush(NULL);

	const pid_t child = fork();
	if (child > 0)
		stand_in_for(child, &all);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		return fail_errno(err, "cannot start a process");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The stand-in may have been killed before that call. */
	if (getppid() != stand_in)
		raise(SIGKILL);
	inherited = list_inherited();
	return true;
}

/* ssh, or the reader of a pipe, waits until nobody has these open any more. */
static void give_up_descriptors(const char *log)
{
	for (guint i = 0; i < inherited->len; i++)
		close(g_array_index(inherited, int, i));
	g_clear_pointer(&inherited, g_array_unref);

	autofd int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	autofd int opened = file_open_log(log, NULL);
	const int output = opened >= 0 ? opened : nothing;

	fflush(NULL);
	dup2(nothing, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
}

void foreground_leave(int status, const char *log)
{
	prctl(PR_SET_PDEATHSIG, 0);
	give_up_descriptors(log);
	setsid();
	sigqueue(stand_in, SIGNAL_LEAVING, (union sigval){ .sival_int = status });
}
