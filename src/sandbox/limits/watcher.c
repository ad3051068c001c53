#include "sandbox/limits/watcher.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/bwrap.h"
#include "sandbox/kernel_file.h"
#include "sandbox/limits/cgroup.h"
#include "sandbox/limits/filter.h"
#include "sandbox/limits/usage.h"
#include "sandbox/shell/descendants.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEAST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 2000
#define PAUSE_PER_WORK 20 /* so measuring takes at most a twentieth of a core */
#define SPARE_PROCESSES 4096
/* With this oom_score_adj, a machine that runs out of memory ends the user's own programs last. */
#define KILLED_FIRST "500"

struct watcher {
	struct limit_order order;
	pid_t child;
	char *cgroup; /* its folder, or NULL if we have to measure memory and processes ourselves */
	char *root;   /* as in usage.h; NULL until the sandbox is set up */
	struct disk_meter disk;
};

/* By default a task may take three quarters of what there is. */
static gint64 default_limit_mb(gint64 available_bytes)
{
	return MAX(available_bytes / 4 * 3 / BYTES_PER_MB, 1);
}

static void fill_in_defaults(struct watcher *watcher)
{
	struct limit_order *order = &watcher->order;

	if (order->memory_mb == 0)
		order->memory_mb =
			default_limit_mb(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
	if (order->disk_mb == 0)
		order->disk_mb = default_limit_mb(watcher->disk.free);
}

static bool open_memory_file(int number, struct span content, GError **err)
{
	autofd int file = memfd_create("sandbox", MFD_CLOEXEC);

	if (file < 0 || !file_write_all(file, content) || lseek(file, 0, SEEK_SET) != 0 ||
	    dup2(file, number) < 0)
		return fail_errno(err, "cannot make a file for the sandbox");
	return true;
}

/*
 * Processes can multiply faster than we count them, so the kernel stops them a little above the
 * limit. It counts the user's other processes too, which cannot be more than the machine's.
 */
static void cap_processes(gint64 limit)
{
	g_autofree char *load = kernel_file_read("/proc", "loadavg");
	const char *running_and_all = strchr(load, '/');
	struct rlimit cap;

	if (!running_and_all || getrlimit(RLIMIT_NPROC, &cap) != 0)
		return;

	const gint64 on_machine = g_ascii_strtoll(running_and_all + 1, NULL, 10);
	cap.rlim_max = MIN(cap.rlim_max, (rlim_t)(on_machine + limit + SPARE_PROCESSES));
	cap.rlim_cur = MIN(cap.rlim_cur, cap.rlim_max);
	setrlimit(RLIMIT_NPROC, &cap);
}

static bool prepare_child(const struct watcher *watcher, pid_t parent, GError **err)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		return fail(err, ERR_FAILED, "the sandbox's watcher is gone");
	kernel_file_write("/proc/self", "oom_score_adj", KILLED_FIRST);
	if (!watcher->cgroup)
		cap_processes(watcher->order.processes);
	else if (!cgroup_enter(watcher->cgroup))
		return fail_errno(err, "cannot enter the cgroup %s", watcher->cgroup);
	return true;
}

static char *find_root(void)
{
	char status[512] = "";

	if (pread(BWRAP_STATUS_FD, status, sizeof(status) - 1, 0) <= 0)
		return NULL;
	return usage_find_root(bwrap_first_process(status));
}

static bool passes_memory_limit(const struct watcher *watcher)
{
	if (watcher->cgroup)
		return cgroup_ran_out_of_memory(watcher->cgroup);
	return watcher->root && usage_exceeds_memory(watcher->root, &watcher->order);
}

static bool passes_process_limit(const struct watcher *watcher)
{
	if (watcher->cgroup)
		return cgroup_ran_out_of_processes(watcher->cgroup);
	return watcher->root && usage_exceeds_processes(watcher->root, &watcher->order);
}

/* Returns the words for a limit that has been passed, or NULL. The caller frees. */
static char *find_passed_limit(struct watcher *watcher)
{
	const struct limit_order *order = &watcher->order;

	if (passes_process_limit(watcher))
		return g_strdup_printf("ended for running more than %" G_GINT64_FORMAT
				       " processes and threads (maxProcesses)",
				       order->processes);
	if (passes_memory_limit(watcher))
		return g_strdup_printf("ended for using more than %" G_GINT64_FORMAT
				       " MB of memory (maxMemoryMb)",
				       order->memory_mb);
	if (usage_exceeds_disk(&watcher->disk, watcher->root, order))
		return g_strdup_printf("ended for writing more than %" G_GINT64_FORMAT
				       " MB to disk (maxDiskMb)",
				       order->disk_mb);
	return NULL;
}

/* The report comes first, so that it is there for whoever sees the sandbox die. */
static bool report_passed_limit(struct watcher *watcher)
{
	g_autofree char *words = find_passed_limit(watcher);
	const char *report = watcher->order.report;

	if (!words)
		return false;
	if (!report || !file_save(report, span_of(words), FILE_CACHED, NULL))
		dprintf(STDERR_FILENO, "%s\n", words);
	return true;
}

enum watch_end {
	WATCH_CHILD_ENDED,
	WATCH_SIGNALLED,
	WATCH_LIMIT_PASSED,
};

static enum watch_end watch(struct watcher *watcher, const sigset_t *signals)
{
	gint64 pause = LEAST_PAUSE_MS;

	for (;;) {
		const struct timespec time = { pause / 1000, pause % 1000 * 1000000 };
		const int taken = sigtimedwait(signals, NULL, &time);
		if (taken == SIGCHLD)
			return WATCH_CHILD_ENDED;
		if (taken > 0)
			return WATCH_SIGNALLED;

		const gint64 began = clock_ticks();
		if (!watcher->root)
			watcher->root = find_root();
		if (report_passed_limit(watcher))
			return WATCH_LIMIT_PASSED;
		pause = (clock_ticks() - began) * PAUSE_PER_WORK;
		pause = CLAMP(pause, LEAST_PAUSE_MS, LONGEST_PAUSE_MS);
	}
}

static _Noreturn void watch_and_exit(struct watcher *watcher, const sigset_t *signals)
{
	int status = 0;

	/* Whoever started us may wait for the sandbox to close what it was handed. */
	close_range(STDERR_FILENO + 1, BWRAP_FILTER_FD, 0);

	enum watch_end end = watch(watcher, signals);
	if (end != WATCH_CHILD_ENDED)
		kill(watcher->child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(watcher->child, &status, 0));
	/* The sandbox dies with bubblewrap only once it is set up, so it may have been left. */
	if (WIFSIGNALED(status))
		descendants_kill();
	g_clear_pointer(&watcher->root, g_free);
	if (end == WATCH_CHILD_ENDED && report_passed_limit(watcher))
		end = WATCH_LIMIT_PASSED;
	if (watcher->cgroup)
		rmdir(watcher->cgroup);
	if (end == WATCH_LIMIT_PASSED)
		_exit(128 + SIGKILL);
	if (WIFSIGNALED(status))
		_exit(128 + WTERMSIG(status));
	_exit(WEXITSTATUS(status));
}

/* Blocks the signals that the watcher waits for. One of them comes when its own parent dies. */
static void take_signals(sigset_t *taken, sigset_t *blocked_before)
{
	static const int numbers[] = { SIGCHLD, SIGTERM, SIGHUP, SIGINT };

	sigemptyset(taken);
	for (size_t i = 0; i < COUNT(numbers); i++)
		sigaddset(taken, numbers[i]);
	sigprocmask(SIG_BLOCK, taken, blocked_before);
	/* A child that is only stopped has not ended. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
}

char **watcher_start(char **args, GError **err)
{
	const struct span filter = { (const char *)system_call_filter, system_call_filter_size };
	const pid_t self = getpid();
	struct watcher watcher = { 0 };
	sigset_t signals, blocked_before;

	take_signals(&signals, &blocked_before);

	char **rest = limit_order_parse(&watcher.order, args);
	if (!rest)
		return fail_null(err, ERR_USAGE, WATCHER_OPTION " is only for dshboard's own use");
	if (!open_memory_file(BWRAP_FILTER_FD, filter, err) ||
	    !open_memory_file(BWRAP_STATUS_FD, span_of(""), err))
		return NULL;
	disk_meter_init(&watcher.disk, &watcher.order);
	fill_in_defaults(&watcher);

	g_autofree char *membership = kernel_file_read("/proc/self", "cgroup");
	watcher.cgroup = cgroup_make(CGROUP_MOUNT, membership, &watcher.order);
	descendants_adopt();
	watcher.child = fork();
	if (watcher.child > 0)
		watch_and_exit(&watcher, &signals);
	if (watcher.child < 0) {
		error_set_errno(err, "cannot start the sandbox");
		return NULL;
	}
	sigprocmask(SIG_SETMASK, &blocked_before, NULL);
	if (!prepare_child(&watcher, self, err))
		return NULL;
	return rest;
}

char *watcher_take_report(const char *report)
{
	char *words = NULL;

	if (!report || !g_file_get_contents(report, &words, NULL, NULL))
		return NULL;
	unlink(report);
	return words;
}
