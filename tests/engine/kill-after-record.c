/*
 * kill-after-record SEEN COMMAND...
 *
 * Traces a command, and kills it the moment that it has written a journal record of a sort that is
 * not in the file SEEN yet, adding the sort there. A sort is a record's event, job and state.
 */
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char *sort_written(pid_t thread, guint64 address, size_t size)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", (int)thread);
	g_autofree char *text = g_malloc0(size + 1);
	autofd int memory = open(path, O_RDONLY);

	if (pread(memory, text, size, (off_t)address) != (ssize_t)size ||
	    !g_str_has_prefix(text, "{\"e\":"))
		return NULL;
	g_autoptr(cJSON) record = json_parse(span_of(text), NULL);
	return g_strdup_printf("%s %s %s.\n", text_or(json_string(record, "e"), ""),
			       text_or(json_string(record, "job"), ""),
			       text_or(json_string(record, "state"), ""));
}

static bool is_new(const char *seen, const char *sort)
{
	g_autofree char *known = file_read_text(seen, G_MAXINT, NULL);
	autofd int fd = file_open_log(seen, NULL);

	return sort && !(known && strstr(known, sort)) && file_write_all(fd, span_of(sort));
}

static int trace(pid_t child, const char *seen)
{
	pid_t doomed = 0;
	int status = 0;

	waitpid(child, &status, 0);
	ptrace(PTRACE_SETOPTIONS, child, 0L,
	       (long)(PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL));
	ptrace(PTRACE_SYSCALL, child, 0L, 0L);
	for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0;) {
		struct __ptrace_syscall_info call = { 0 };
		if (!WIFSTOPPED(status))
			continue;
		const int stop = WSTOPSIG(status);
		if (stop == (SIGTRAP | 0x80))
			ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(call), &call);
		if (call.op == PTRACE_SYSCALL_INFO_EXIT && thread == doomed)
			kill(child, SIGKILL);
		if (call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_write && !doomed) {
			g_autofree char *sort =
				sort_written(thread, call.entry.args[1], call.entry.args[2]);
			doomed = is_new(seen, sort) ? thread : 0;
		}
		ptrace(PTRACE_SYSCALL, thread, 0L,
		       (long)((stop & 0x7f) == SIGTRAP || stop == SIGSTOP ? 0 : stop));
	}
	return 0;
}

int main(int argc, char **argv)
{
	const pid_t child = argc > 2 ? fork() : -1;

	if (child > 0)
		return trace(child, argv[1]);
	/* The leak checker traces its own process, and so cannot run under us. */
	g_setenv("ASAN_OPTIONS", "detect_leaks=0", TRUE);
	if (!child && ptrace(PTRACE_TRACEME, 0, 0L, 0L) == 0)
		execvp(argv[2], argv + 2);
	perror("usage: kill-after-record SEEN COMMAND...");
	return 1;
}
