#include "sandbox/shell/descendants.h"

#include "base/clock.h"
#include "base/file.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_MS 1000
#define LOOK_EVERY_NS 20000000 /* no signal tells us that we have adopted a process */

void descendants_adopt(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* `name` is an entry of /proc. Returns 0 if it is no process. */
static pid_t parent_of(const char *name)
{
	g_autofree char *path = g_build_filename("/proc", name, "stat", NULL);
	g_autofree char *stat = NULL;

	if (!g_ascii_isdigit(*name) || !g_file_get_contents(path, &stat, NULL, NULL))
		return 0;

	/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
	const char *name_end = strrchr(stat, ')');
	if (!name_end)
		return 0;
	return (pid_t)g_ascii_strtoll(name_end + strlen(") S "), NULL, 10);
}

/*
 * Only children and the groups that they lead are signalled, since their ids cannot be reused until
 * we reap them. A program may take a second SIGTERM as an order to skip its clean-up.
 */
static void signal_children(int signal_number, GHashTable *warned)
{
	g_auto(GStrv) names = file_list("/proc");

	for (char **name = names; *name; name++) {
		if (parent_of(*name) != getpid())
			continue;

		const pid_t child = (pid_t)g_ascii_strtoll(*name, NULL, 10);
		if (signal_number == SIGTERM) {
			if (g_hash_table_contains(warned, GINT_TO_POINTER(getpgid(child))))
				continue;
			if (!g_hash_table_add(warned, GINT_TO_POINTER(child)))
				continue;
		}
		if (kill(-child, signal_number) != 0 || getpgid(child) != child)
			kill(child, signal_number);
	}
}

/* Returns whether any child is left. */
static bool reap_children(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
		continue;
	return reaped == 0;
}

static void end_all(gint64 grace_ms)
{
	const gint64 deadline = clock_ticks() + grace_ms;
	g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
	sigset_t child_ended;

	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);
	signal(SIGCHLD, SIG_DFL);
	while (reap_children()) {
		signal_children(clock_ticks() < deadline ? SIGTERM : SIGKILL, warned);
		sigtimedwait(&child_ended, NULL, &(struct timespec){ .tv_nsec = LOOK_EVERY_NS });
	}
}

void descendants_end(void)
{
	end_all(GRACE_MS);
}

void descendants_kill(void)
{
	end_all(0);
}
