#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_MS 3000 /* between SIGTERM and SIGKILL */
#define DRAIN_MS 1000 /* for output after the exit, since a grandchild may hold the pipe */

static bool spawn(pid_t *pid, const struct command *command, const int streams[3], GError **err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	const int grouping = command->in_session ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID;
	posix_spawnattr_setflags(
		&attributes, (short)(grouping | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	int first_unused = 3;
	if (command->extra_fd > 0)
		posix_spawn_file_actions_adddup2(&actions, command->extra_fd, first_unused++);
	posix_spawn_file_actions_addclosefrom_np(&actions, first_unused);
	if (command->dir)
		posix_spawn_file_actions_addchdir_np(&actions, command->dir);

	const int cause = posix_spawnp(pid, command->argv[0], &actions, &attributes,
				       (char *const *)command->argv,
				       command->env ? (char *const *)command->env : environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = cause;
	if (cause)
		return fail_errno(err, "cannot run %s", command->argv[0]);
	return true;
}

/* The values are indexes into what pipe() fills. */
enum pipe_end {
	READ_END,
	WRITE_END,
};

static bool open_pipe(int *ours, int *theirs, enum pipe_end our_end)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	*ours = ends[our_end];
	*theirs = ends[our_end == READ_END ? WRITE_END : READ_END];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

static bool open_input(int *ours, int *theirs, const struct command *command)
{
	int ends[2];

	if (!command->input_is_socket)
		return open_pipe(ours, theirs, WRITE_END);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	*ours = ends[0];
	*theirs = ends[1];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

static void close_all(struct process *process)
{
	file_close(&process->in);
	file_close(&process->out);
	file_close(&process->errors);
	file_close(&process->exited);
	file_close(&process->lifeline);
}

/* The guard's input ends only if we die, since process_end() kills it first. */
static bool start_guard(struct process *process, GError **err)
{
	g_autofree char *script = g_strdup_printf("read -r _; kill -TERM %d", (int)process->pid);
	const struct command guard = { (const char *[]){ "/bin/sh", "-c", script, NULL }, "/" };
	autofd int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	autofd int in = -1;

	if (nowhere < 0 || !open_pipe(&process->lifeline, &in, WRITE_END))
		return fail_errno(err, "cannot watch a launcher");
	return spawn(&process->guard, &guard, (int[]){ in, nowhere, nowhere }, err);
}

bool process_start(struct process *process, const struct command *command, GError **err)
{
	autofd int in = -1;
	autofd int out = -1;
	autofd int errors = -1;

	*process =
		(struct process){ .in = -1, .out = -1, .errors = -1, .exited = -1, .lifeline = -1 };
	if (!open_input(&process->in, &in, command) || !open_pipe(&process->out, &out, READ_END) ||
	    (!command->sink && !open_pipe(&process->errors, &errors, READ_END))) {
		close_all(process);
		return fail_errno(err, "cannot run %s", command->argv[0]);
	}
	if (!spawn(&process->pid, command, (int[]){ in, out, command->sink ? out : errors }, err)) {
		close_all(process);
		return false;
	}
	process->exited = (int)syscall(SYS_pidfd_open, process->pid, 0);
	if (process->exited < 0) {
		error_set_errno(err, "cannot watch %s", command->argv[0]);
		process_end(process);
		return false;
	}
	if (command->queued && !start_guard(process, err)) {
		process_end(process);
		return false;
	}
	return true;
}

static bool readable(int fd, int ms)
{
	struct pollfd wait = { .fd = fd, .events = POLLIN };

	return fd >= 0 && TEMP_FAILURE_RETRY(poll(&wait, 1, ms)) > 0;
}

/* The group's id is not reused before its leader is reaped, so no other group is signalled. */
int process_end(struct process *process)
{
	const bool running = !readable(process->exited, 0);
	struct pollfd hangup = { .fd = process->out };
	int status = 0;

	file_close(&process->in);
	if (running) {
		kill(-process->pid, SIGTERM);
		readable(process->exited, GRACE_MS);
	}
	kill(-process->pid, SIGKILL);
	/* The processes inside a sandbox die a moment after it, and only then close the pipe. */
	if (running && process->out >= 0)
		TEMP_FAILURE_RETRY(poll(&hangup, 1, DRAIN_MS));
	if (process->guard) {
		kill(process->guard, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(process->guard, NULL, 0));
	}
	TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	close_all(process);
	if (WIFSIGNALED(status))
		return 128 + WTERMSIG(status);
	return WEXITSTATUS(status);
}

static bool is_worth_retrying(int cause)
{
	return cause == EAGAIN || cause == EINTR;
}

/* Writes as much of `input` as the pipe takes, and closes the pipe once nothing is left. */
static void write_input(int *fd, struct span *input)
{
	if (input->len) {
		const ssize_t put = write(*fd, input->start, input->len);
		if (put > 0)
			*input = (struct span){ input->start + put, input->len - (size_t)put };
		else if (put < 0 && !is_worth_retrying(errno))
			file_close(fd);
	}
	if (!input->len)
		file_close(fd);
}

bool process_take_mark(char *block, size_t *len)
{
	char *mark = memchr(block, '\036', *len);
	const char *end = block + *len;

	if (!mark)
		return false;
	const char *rest = mark + 1;
	if (rest < end && *rest == '\n')
		rest++;
	memmove(mark, rest, (size_t)(end - rest));
	*len -= (size_t)(rest - mark);
	return true;
}

size_t process_read(int *fd, char *block, size_t size)
{
	const ssize_t got = read(*fd, block, size);

	if (got > 0)
		return (size_t)got;
	if (got == 0 || !is_worth_retrying(errno))
		file_close(fd);
	return 0;
}

/* Reads one block. It returns false if the sink wants no more. */
static bool read_output(int *fd, GString *collected, const struct sink *sink, bool *queued)
{
	char block[65536];
	size_t len = process_read(fd, block, sizeof(block));

	if (queued && *queued)
		*queued = !process_take_mark(block, &len);
	if (collected)
		g_string_append_len(collected, block, (gssize)len);
	if (len && sink)
		return sink->write(sink, (struct span){ block, len });
	return true;
}

static enum ending exchange_until_end(struct process *process, const struct command *command)
{
	enum {
		IN,
		OUT,
		ERRORS,
		EXITED,
		CANCEL,
		FDS
	};
	struct span input = command->input;
	gint64 deadline = G_MAXINT64;
	bool exited = false, queued = command->queued;

	write_input(&process->in, &input);
	while (!exited || process->out >= 0 || process->errors >= 0) {
		struct pollfd fds[FDS] = {
			[IN] = { process->in, POLLOUT, 0 },
			[OUT] = { process->out, POLLIN, 0 },
			[ERRORS] = { process->errors, POLLIN, 0 },
			[EXITED] = { exited ? -1 : process->exited, POLLIN, 0 },
			[CANCEL] = { event_fd(command->cancel), POLLIN, 0 },
		};
		if (deadline == G_MAXINT64 && command->time_limit && !queued)
			deadline = clock_ticks() + command->time_limit;
		const gint64 left = deadline - clock_ticks();
		if (left <= 0)
			return exited ? ENDED_BY_ITSELF : ENDED_TIME_LIMIT;
		poll(fds, FDS, (int)MIN(left, G_MAXINT));
		if (fds[CANCEL].revents)
			return ENDED_CANCELLED;
		if (fds[IN].revents)
			write_input(&process->in, &input);
		if (fds[OUT].revents &&
		    !read_output(&process->out, command->out, command->sink, &queued))
			return ENDED_BY_SINK;
		if (fds[ERRORS].revents)
			read_output(&process->errors, command->errors, NULL, NULL);
		if (fds[EXITED].revents) {
			exited = true;
			deadline = clock_ticks() + DRAIN_MS;
		}
	}
	return ENDED_BY_ITSELF;
}

bool process_run(const struct command *command, struct exit *exit, GError **err)
{
	struct process process;

	if (!process_start(&process, command, err))
		return false;
	exit->ending = exchange_until_end(&process, command);
	exit->status = process_end(&process);
	return true;
}

/* A shell that exits at once stands between, so the program is never our zombie. */
bool process_detach(const struct command *command, const char *log, GError **err)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	autofd int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
	autofd int out = file_open_log(log, err);
	struct command shell = *command;
	pid_t pid;

	g_strv_builder_add_many(builder, "/bin/sh", "-c", "\"$@\" &", "sh", NULL);
	g_strv_builder_addv(builder, (const char **)command->argv);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	shell.argv = (const char *const *)argv;
	if (out < 0 || !spawn(&pid, &shell, (int[]){ in, out, out }, err))
		return false;
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return true;
}

/* On Linux each thread has its own niceness. */
void process_give_way(void)
{
	setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, (id_t)gettid()) + 10);
}

char *process_self(void)
{
	char *path = g_file_read_link("/proc/self/exe", NULL);

	if (path && g_str_has_suffix(path, " (deleted)"))
		*strrchr(path, ' ') = '\0';
	return path;
}
