/*
 * Usage: ptywatch TEXT [NAME=KEYS]... -- COMMAND...
 * Starts a full-screen program several times on a pseudo-terminal, and prints lines of a name and
 * a figure: `frame`, the median ms until TEXT is drawn; `memory`, its resident MB then; `idle`, how
 * often its threads ran in two seconds; and for each NAME the median ms from a key to output,
 * with the longest as `worst-NAME`. A thread that does not run makes no system call.
 */
#include "base/file.h"
#include "base/text.h"
#include "tests/bench/median.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define STARTS 5
#define PATIENCE_MS 120000
#define QUIET_MS 150

struct child {
	pid_t pid;
	int terminal;
};

static void stop(const struct child *child)
{
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	close(child->terminal);
}

/* False if nothing came within `ms`. */
static bool take_output(const struct child *child, GString *seen, int ms)
{
	char block[1 << 16];

	if (poll(&(struct pollfd){ child->terminal, POLLIN, 0 }, 1, ms) <= 0)
		return false;
	const ssize_t got = read(child->terminal, block, sizeof(block));
	if (got > 0 && seen)
		g_string_append_len(seen, block, got);
	/* A terminal answers this request for its attributes, and a program may wait for that. */
	if (got > 0 && memmem(block, (size_t)got, "\033[c", 3))
		file_write_all(child->terminal, span_of("\033[?62c"));
	return got > 0;
}

static void await_output(const struct child *child, GString *seen)
{
	if (take_output(child, seen, PATIENCE_MS))
		return;
	fputs("ptywatch: the program ended or drew nothing\n", stderr);
	stop(child);
	exit(1);
}

static void await_quiet(const struct child *child, int ms)
{
	while (take_output(child, NULL, ms))
		;
}

static double start(struct child *child, char **command, const char *text)
{
	g_autoptr(GString) seen = g_string_new(NULL);
	const double began = now_ms();

	child->pid = forkpty(&child->terminal, NULL, NULL, &(struct winsize){ 40, 160, 0, 0 });
	if (child->pid == 0)
		execvp(*command, command);
	if (child->pid <= 0) {
		perror(*command);
		_exit(1);
	}
	while (!memmem(seen->str, seen->len, text, strlen(text)))
		await_output(child, seen);
	return now_ms() - began;
}

static double status_field(const char *path, const char *name)
{
	g_autofree char *text = file_read_text(path, 1 << 16, NULL);
	const char *at = text ? strstr(text, name) : NULL;

	return at ? g_ascii_strtod(at + strlen(name), NULL) : 0;
}

static double count_switches(const struct child *child)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", drawing_process(child->pid));
	g_auto(GStrv) threads = file_list(folder);
	double count = 0;

	for (char **thread = threads; *thread; thread++) {
		g_autofree char *path = g_build_filename(folder, *thread, "status", NULL);
		count += status_field(path, "\nvoluntary_ctxt_switches:") +
			 status_field(path, "\nnonvoluntary_ctxt_switches:");
	}
	return count;
}

static void watch_idle(const struct child *child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", drawing_process(child->pid));

	await_quiet(child, 1000);
	const double before = count_switches(child);
	g_usleep(2 * (gulong)G_USEC_PER_SEC);
	printf("idle %.0f\n", count_switches(child) - before);
	printf("memory %.1f\n", status_field(path, "VmHWM:") / 1024);
}

static void time_keys(const struct child *child, const char *name, const char *keys)
{
	g_autofree double *times = g_new0(double, strlen(keys) + 1);

	for (size_t i = 0; keys[i]; i++) {
		await_quiet(child, QUIET_MS);
		const double pressed = now_ms();
		file_write_all(child->terminal, (struct span){ keys + i, 1 });
		await_output(child, NULL);
		times[i] = now_ms() - pressed;
	}
	printf("%s %.2f\n", name, median(times, strlen(keys)));
	printf("worst-%s %.2f\n", name, times[MAX(strlen(keys), 1) - 1]);
}

int main(int argc, char **argv)
{
	const int split = text_index("--", text_list(argv));
	struct child child;
	double frames[STARTS];

	if (split < 2 || split == argc - 1) {
		fputs("usage: ptywatch TEXT [NAME=KEYS]... -- COMMAND...\n", stderr);
		return 2;
	}
	for (int i = 0; i < STARTS; i++) {
		if (i)
			stop(&child);
		frames[i] = start(&child, argv + split + 1, argv[1]);
	}
	printf("frame %.1f\n", median(frames, STARTS));
	watch_idle(&child);
	for (int i = 2; i < split; i++) {
		char *keys = argv[i];
		const char *name = strsep(&keys, "=");
		time_keys(&child, name, text_or(keys, ""));
	}
	stop(&child);
	return 0;
}
