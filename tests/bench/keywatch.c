/*
 * Usage: keywatch [NAME COUNT KEYS TEXT]... -- COMMAND...
 * Starts the interface on a pseudo-terminal of 160x45, and for each step types KEYS and waits until
 * TEXT is drawn, COUNT times. So unlike ptywatch it can time a screen that never rests. It prints
 * NAME, the median and 99th percentile in ms, and the resident MB so far.
 */
#include "base/file.h"
#include "base/text.h"
#include "tests/bench/median.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 120000
#define STEP_WORDS 4
#define IDLE_KEY "~" /* it only clears the message, so that the next one is drawn whole */

/* Reads until `text` is drawn, if there is one, or the time is up. */
static bool await(int terminal, const char *text, double ms)
{
	g_autoptr(GString) seen = g_string_new(NULL);
	const double deadline = now_ms() + ms;
	char block[1 << 16];

	while (!text || !memmem(seen->str, seen->len, text, strlen(text))) {
		const int left = (int)(deadline - now_ms());
		if (left <= 0 || poll(&(struct pollfd){ terminal, POLLIN, 0 }, 1, left) <= 0)
			return false;
		const ssize_t got = read(terminal, block, sizeof(block));
		if (got <= 0)
			return false;
		g_string_erase(seen, 0, (gssize)(seen->len - MIN(seen->len, 256)));
		g_string_append_len(seen, block, got);
	}
	return true;
}

static double peak_memory(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", drawing_process(pid));
	g_autofree char *text = file_read_text(path, 1 << 16, NULL);
	const char *at = text ? strstr(text, "VmHWM:") : NULL;

	return at ? g_ascii_strtod(at + strlen("VmHWM:"), NULL) / 1024 : 0;
}

/* If the board read the next keys along with this one, its message would not be drawn again. */
static void clear_message(int terminal)
{
	autofd int board_side = ioctl(terminal, TIOCGPTPEER, O_RDONLY | O_NOCTTY);
	struct pollfd unread = { board_side, POLLIN, 0 };

	file_write_all(terminal, span_of(IDLE_KEY));
	do
		await(terminal, NULL, g_random_double_range(30, 60));
	while (poll(&unread, 1, 0) > 0 && unread.revents == POLLIN);
}

static bool time_step(pid_t pid, int terminal, char **step)
{
	const size_t count = MAX(g_ascii_strtoull(step[1], NULL, 10), 1);
	g_autofree double *times = g_new(double, count);

	for (size_t i = 0; i < count; i++) {
		if (*step[2])
			clear_message(terminal);
		const double pressed = now_ms();
		file_write_all(terminal, span_of(step[2]));
		if (!await(terminal, step[3], PATIENCE_MS)) {
			fprintf(stderr, "keywatch: '%s' was never drawn\n", step[3]);
			return false;
		}
		times[i] = now_ms() - pressed;
	}
	const double middle = median(times, count);
	printf("%s %.1f %.1f %.1f\n", step[0], middle, times[(count * 99 + 99) / 100 - 1],
	       peak_memory(pid));
	return true;
}

int main(int argc, char **argv)
{
	const int split = text_index("--", text_list(argv));
	int terminal = -1;
	bool ok = true;

	if (split % STEP_WORDS != 1 || split == argc - 1) {
		fputs("usage: keywatch [NAME COUNT KEYS TEXT]... -- COMMAND...\n", stderr);
		return 2;
	}
	const pid_t pid = forkpty(&terminal, NULL, NULL, &(struct winsize){ 45, 160, 0, 0 });
	if (pid == 0)
		execvp(argv[split + 1], argv + split + 1);
	if (pid <= 0) {
		perror(argv[split + 1]);
		_exit(1);
	}
	for (int i = 1; ok && i < split; i += STEP_WORDS)
		ok = time_step(pid, terminal, argv + i);
	kill(pid, SIGTERM);
	await(terminal, NULL, PATIENCE_MS);
	waitpid(pid, NULL, 0);
	return !ok;
}
